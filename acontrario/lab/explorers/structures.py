"""The explorers of objects, of centre lines and of the primal sketch."""

import dataclasses
import math
from types import SimpleNamespace
from typing import Any

import ipywidgets as widgets
import numpy as np

from ..._compute.arrays import as_complex, as_pairs
from ...output.overlay import BLUE, GREEN, Layer, shaded_layers
from ...results.breakings import Breakings
from ...results.curves import Curves
from ...results.sketch import Sketch
from .controls import AUTO, checkbox, epsilon_of, epsilon_slider
from .evidence import describe, nfa, selection
from .explorer import Shown
from .images import ImageExplorer, ImageOrName, degraded, degrading_controls
from .missed_contours import explain_missed_contour
from .scene import Explanation, Hit, Scene, around, in_view
from .script import Script

LENIENT_LOG_EPSILON = 6  # at which the detector runs again, to show what it nearly found


def _polarity_menu() -> Any:
    options = [("both", AUTO), ("bright", "bright"), ("dark", "dark")]
    return widgets.Dropdown(options=options, description="polarity")


def _bold(result: Any) -> list[Layer]:
    return [each._replace(width=1.5) if each.width == 1 else each for each in shaded_layers(result)]


class StructureExplorer(ImageExplorer):
    """The explorer of a detector that takes an image, ε and the controls named in `OPTIONS`."""

    NAME, FUNCTION = "", ""
    OPTIONS: tuple[str, ...] = ()
    NOTHING = ""  # why the detector may have had nothing to test

    def __init__(self, image: ImageOrName, **controls: Any) -> None:
        super().__init__(image, log_epsilon=epsilon_slider(), **degrading_controls(), **controls)

    def layers(self, values: SimpleNamespace, script: Script, result: Any) -> list[Layer]:
        return list(script.derive(_bold, result))

    def compute(self, values: SimpleNamespace, script: Script) -> Scene:
        image, scene = degraded(values, script)
        options: dict[str, Any] = {name: getattr(values, name) or None for name in self.OPTIONS}
        epsilon = epsilon_of(values.log_epsilon)
        result = script.run(self.NAME, self.FUNCTION, image, epsilon=epsilon, **options)
        return dataclasses.replace(
            scene,
            layers=self.layers(values, script, result),
            fade=self.FADE,
            counts=result.summary(),
            result=result,
            detections=list(result.layers.values())[::-1],
            downloads={self.NAME: result},
        )

    def explain_miss(self, shown: Shown, point: tuple[float, float], reach: float) -> Explanation:
        """Run the detector again with both polarities and a far larger ε, and see what is there."""
        values, script = shown.values, Script(shown.source)
        epsilon = 10.0 ** max(LENIENT_LOG_EPSILON, values.log_epsilon)
        lenient = script.run("lenient", self.FUNCTION, degraded(values, script)[0], epsilon=epsilon)
        hit = self.find(lenient, point, reach)
        if hit is None:
            return Explanation(f"Nothing is found here, even at ε = {epsilon:,.0f}. {self.NOTHING}")
        log_nfa, is_bright = lenient.log_nfa[hit.item], lenient.is_bright[hit.item]
        if values.polarity not in (None, "bright" if is_bright else "dark"):
            reason = f"only {values.polarity} ones are asked for"
        elif log_nfa > values.log_epsilon:
            reason = f"noise does as well too often. It needs log ε of about {math.ceil(2 * log_nfa) / 2:g}"
        else:
            reason = "at this ε it gives way to a detection that overlaps it"
        return Explanation(
            f"Not found. The best candidate here has {nfa(log_nfa)}, but {reason}. {describe(hit)}",
            [selection(lenient, hit.item, "candidate")],
        )


class ObjectExplorer(StructureExplorer):
    NAME, FUNCTION, OPTIONS = "objects", "ac.objects", ("polarity", "separate")
    NOTHING = "No closed level line around this point stands out of the noise."
    PREVIEW_PIXELS = 150_000

    def find(self, result: Any, point: tuple[float, float], reach: float) -> Hit | None:
        """The outline at the point or, failing that, the smallest one around it."""
        from matplotlib.path import Path

        around_it = [
            k for k in in_view(result, around(point, 0)) if Path(result[k]).contains_point(point)
        ]
        inside = (
            [Hit(0, result, min(around_it, key=result.areas.__getitem__))] if around_it else [None]
        )
        return super().find(result, point, reach) or inside[0]


def _sides(lines: Curves) -> Curves:
    """The two borders of each line, from its widths."""
    points, ends = as_complex(lines.points), lines.offsets
    steps = np.diff(points, prepend=0, append=0)
    steps[ends] = 0  # no step leads from one line to the next
    half = 0.5j * lines.widths * np.exp(1j * np.angle(steps[:-1] + steps[1:]))
    both = np.concatenate([points + half, points - half])
    return Curves(as_pairs(both), np.concatenate([ends, ends[1:] + ends[-1]]))


def _branch_points(lines: Curves) -> Breakings:
    ends = lines.points[np.column_stack([lines.offsets[:-1], lines.offsets[1:] - 1]).ravel()]
    _, firsts, degrees = np.unique(lines.nodes.ravel(), return_index=True, return_counts=True)
    return Breakings(ends[firsts[degrees > 2]])


class RidgeExplorer(StructureExplorer):
    NAME, FUNCTION, OPTIONS = "lines", "ac.ridges", ("polarity",)
    NOTHING = "A line must be brighter than both of its sides, or darker than both: a step is none."
    PREVIEW_PIXELS = 200_000

    def layers(self, values: SimpleNamespace, script: Script, result: Any) -> list[Layer]:
        return [
            *[Layer(script.derive(_sides, result), GREEN, "their widths")] * values.widths,
            *super().layers(values, script, result),
            *[Layer(script.derive(_branch_points, result), BLUE, "branch points", "o")]
            * values.nodes,
        ]


class SketchExplorer(StructureExplorer):
    NAME, FUNCTION = "sketch", "ac.primal_sketch"
    FADE, PREVIEW_PIXELS = 0.7, 100_000  # pale ink needs a pale picture

    def layers(self, values: SimpleNamespace, script: Script, result: Any) -> list[Layer]:
        layers = super().layers(values, script, result)
        return [layer for layer in layers if getattr(values, layer.label.split()[-1])]

    def explain_miss(self, shown: Shown, point: tuple[float, float], reach: float) -> Explanation:
        return explain_missed_contour(
            shown.image, shown.scene.result.edges.parameters, point, reach
        )


def explore_objects(image: ImageOrName = "coins") -> ObjectExplorer:
    """Explore `objects` with sliders and the mouse.

    Parameters
    ----------
    image
        A sample's name, the path of a file, or an array.

    Returns
    -------
    Explorer
        A widget. Its `result` is the objects, and `set` takes `image`, `log_epsilon`, `noise`,
        `blur`, `polarity` and `separate`.

    Examples
    --------
    >>> explorer = explore_objects("coins")
    >>> explorer.set(polarity="bright")
    >>> print(explorer.code.splitlines()[-2])
    shown_objects = ac.objects(shown_image, polarity='bright')
    """
    separate = checkbox("separate", "Cuts objects that touch at their necks")
    return ObjectExplorer(image, polarity=_polarity_menu(), separate=separate)


def explore_ridges(image: ImageOrName = "text") -> RidgeExplorer:
    """Explore `ridges` with sliders and the mouse.

    Parameters
    ----------
    image
        A sample's name, the path of a file, or an array.

    Returns
    -------
    Explorer
        A widget. Its `result` is the centre lines, and `set` takes `image`, `log_epsilon`, `noise`,
        `blur`, `polarity`, `widths` and `nodes`.

    Examples
    --------
    >>> explorer = explore_ridges("text")
    >>> explorer.set(polarity="dark")
    >>> bool(explorer.result.is_bright.any())
    False
    """
    return RidgeExplorer(
        image,
        polarity=_polarity_menu(),
        widths=checkbox("widths", "Shows the two borders of each line"),
        nodes=checkbox("branch points", "Shows where three lines or more meet", True),
    )


def explore_sketch(image: ImageOrName = "camera") -> SketchExplorer:
    """Explore `primal_sketch` with sliders and the mouse.

    Parameters
    ----------
    image
        A sample's name, the path of a file, or an array.

    Returns
    -------
    Explorer
        A widget. Its `result` is the sketch, and `set` takes `image`, `log_epsilon`, `noise`, `blur`,
        and `edges`, `lines`, `spots` and `junctions`, which show or hide those layers.

    Examples
    --------
    >>> list(explore_sketch("text").result.layers)
    ['edges', 'lines', 'spots', 'junctions']
    """
    shown = {name: checkbox(name, f"Shows the {name}", True) for name in Sketch.LAYERS}
    return SketchExplorer(image, **shown)
