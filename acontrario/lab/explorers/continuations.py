"""The explorer of level lines, good continuations and breakings."""

import math
from types import SimpleNamespace
from typing import Any

import numpy as np

from ...detectors.continuations.detect import good_continuations
from ...output.overlay import VERMILION, Layer, layers_of
from ...results.curves import Curves
from ...results.result import counted
from .controls import automatic_slider, checkbox, epsilon_of, epsilon_slider, slider
from .evidence import ARC_COLOR, describe, nfa, selection
from .explorer import Shown
from .images import ImageExplorer, ImageOrName
from .scene import Explanation, Picture, Scene, boxes_of, hits
from .script import Script

MOST_LINES = 20  # that are tested again around a click


def explain_missed_continuation(
    curves: Curves, good: Curves, point: tuple[float, float], reach: float
) -> Explanation:
    """Find the most regular piece near a point, by running the detector with no bound on the NFA."""
    near = hits(curves, point, reach)[:MOST_LINES]
    if not near:
        return Explanation("No curve passes here, so there is nothing to test.")
    chosen = curves[[hit.item for hit in near]]
    options: dict[str, Any] = good.parameters | {"epsilon": 1e100, "split": False}
    pieces = good_continuations(chosen, **options)
    curve = selection(chosen, 0, "nearest curve")
    if not (tried := hits(pieces, point, reach)):
        return Explanation(
            f"Not found. Sampled every δ = {good.parameters['delta']:.3g}, the curves here are too "
            f"short, or turn by over {math.degrees(good.parameters['max_angle']):.0f}° at a time.",
            [curve],
        )
    best = min(tried, key=lambda hit: pieces.log_nfa[hit.item])
    tests = good.statistics["subcurves"]  # of all the curves, not only of these
    log_nfa = pieces.log_nfa[best.item] + math.log10(tests / pieces.statistics["subcurves"])
    verdict = (
        f"A random walk does as well too often: among {tests:.1e} pieces, {nfa(log_nfa)}."
        if log_nfa > math.log10(good.parameters["epsilon"])
        else f"It has {nfa(log_nfa)}, but a breaking cuts it, or its layer is hidden."
    )
    return Explanation(
        f"Not found. The most regular piece here is marked. {describe(best)} {verdict}",
        [
            selection(chosen, pieces.sources[best.item], "its curve"),
            Layer(pieces[[best.item]], ARC_COLOR, "best piece", "", 1.5),
        ],
    )


class ContinuationExplorer(ImageExplorer):
    PREVIEW_PIXELS = 100_000

    def __init__(self, image: ImageOrName) -> None:
        deltas = [*np.arange(1, 6, 0.25).tolist(), 6.0, 8.0, 12.0]
        super().__init__(
            image,
            step=automatic_slider("level step", "In 255ths of the image's range", range(3, 41)),
            delta=automatic_slider("δ", "The length of a sample, in pixels", deltas),
            log_epsilon=epsilon_slider(-15, 3),
            gamma=slider("gamma", "Changes the contrast before lines are traced", 1, 0.3, 3, 0.1),
            published=checkbox("as published", "Leaves out all that we added to the paper"),
            lines=checkbox("level lines", "Shows all the level lines"),
            continuations=checkbox("good continuations", "Shows the regular pieces", True),
            corners=checkbox("corners", "Shows the corners and junctions", True),
            terminators=checkbox("terminators", "Shows the ends of strokes", True),
        )

    def compute(self, values: SimpleNamespace, script: Script) -> Scene:
        image, picture = script.source.data, None
        if (gamma := round(values.gamma, 6)) != 1:
            image = script.run("changed", "lab.scenes.change_contrast", image, gamma=gamma)
            picture = script.derive(Picture, image)
        step = values.step and float(f"{values.step * script.source.grey_level:.4g}")
        lines = script.run("lines", "ac.level_lines", image, step=step)
        options = {
            "epsilon": epsilon_of(values.log_epsilon),
            "delta": values.delta,
            "published": values.published or None,
        }
        good = script.run("continuations", "ac.good_continuations", lines, **options)
        breaks = script.run("breakings", "ac.breakings", lines, **options)
        script.derive(boxes_of, good)  # here, since it is too slow to do while drawing
        if values.lines:
            script.derive(boxes_of, lines)
        corners, terminators = layers_of(breaks)
        layers = (
            [Layer(lines, "#505050", "level lines", "", 0.5)] * values.lines
            + [Layer(good, VERMILION, "good continuations")] * values.continuations
            + [corners] * values.corners
            + [terminators] * values.terminators
        )
        return Scene(
            layers,
            f"{counted(len(lines), 'level lines')}, {counted(len(good), 'good continuations')}, "
            f"{breaks.summary()}, at δ = {good.parameters['delta']:.3g} px",
            result=(good, breaks),
            detections=[layer.result for layer in layers[::-1] if layer.result is not lines],
            tested=lines,
            downloads={"continuations": good, "breakings": breaks},
            picture=picture,
        )

    def explain_miss(self, shown: Shown, point: tuple[float, float], reach: float) -> Explanation:
        return explain_missed_continuation(shown.scene.tested, shown.scene.result[0], point, reach)


def explore_continuations(image: ImageOrName = "camera") -> ContinuationExplorer:
    """Explore `good_continuations` and `breakings` with sliders and the mouse.

    Parameters
    ----------
    image
        A sample's name, the path of a file, or an array.

    Returns
    -------
    Explorer
        A widget. Its `result` is the pair of results, and `set` takes `image`, `step`, `delta`,
        `log_epsilon`, `gamma`, `published`, `lines`, `continuations`, `corners` and `terminators`.

    Examples
    --------
    >>> explorer = explore_continuations("text")
    >>> explorer.set(delta=3)
    >>> good, breaks = explorer.result
    >>> good.parameters["delta"]
    3.0
    """
    return ContinuationExplorer(image)
