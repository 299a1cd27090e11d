"""The Smooth Contours explorer."""

import dataclasses
from types import SimpleNamespace

import numpy as np

from ...image.quantization import ROUNDING
from ...output.overlay import BLACK, BLUE, GREEN, VERMILION, Layer
from ...results.breakings import Breakings
from ...results.curves import Curves
from ...results.result import counted
from .controls import automatic_slider, checkbox, epsilon_of, epsilon_slider, slider
from .explorer import Shown
from .images import ImageExplorer, ImageOrName, degraded, degrading_controls
from .missed_contours import explain_missed_contour
from .scene import Explanation, Scene
from .script import Script

SCALE_COLORS = {1: VERMILION, 2: BLUE, 4: GREEN, 8: "#7B2D8E"}
CANDIDATE_COLOR = "#555555"


def _by_scale(contours: Curves, factor: float) -> list[Layer]:
    """`factor` is the size of a preview's pixels, which the legend counts in."""
    coarsest = max(SCALE_COLORS)
    scales = np.minimum(contours.scales, coarsest)
    names = {
        scale: f"scale {scale * factor:g}" + "+" * (scale == coarsest) for scale in SCALE_COLORS
    }
    return [
        Layer(contours[scales == scale], color, names[scale], width=1.5)
        for scale, color in SCALE_COLORS.items()
    ]


class ContourExplorer(ImageExplorer):
    def __init__(self, image: ImageOrName) -> None:
        super().__init__(
            image,
            log_epsilon=epsilon_slider(),
            quantization=slider("Q", "Takes steps this small for rounding", ROUNDING, 0, 10, 0.5),
            scales=automatic_slider("octaves", "How many scales to analyse", range(1, 9)),
            **degrading_controls(),
            scale=slider("reduce", "Zooms the image out before the detection", 1, 1, 8, 0.25),
            tolerance=slider(
                "arcs, px", "Fits lines and arcs, within so many pixels", 0, 0, 3, 0.1
            ),
            color=checkbox("colour edges", "Analyses two differences of colour too", True),
            candidates=checkbox("candidates", "Shows all edge curves of the finest scale"),
        )

    def compute(self, values: SimpleNamespace, script: Script) -> Scene:
        image, scene = degraded(values, script, values.scale)
        is_default = values.quantization == ROUNDING
        result = contours = script.run(
            "contours",
            "ac.smooth_contours",
            image,
            epsilon=epsilon_of(values.log_epsilon),
            quantization=None if is_default else values.quantization * script.source.unit,
            scales=values.scales,
            color=None if values.color else False,
        )
        below, above = [], []
        if tolerance := round(values.tolerance, 6):
            result = script.run("vectors", "ac.vectorize", contours, tolerance=tolerance)
            above.append(Layer(Breakings(result.points), BLACK, "joints", ".", 2))
        counts = f"{result.summary()}, from {counted(contours.parameters['scales'], 'octaves')}"
        if values.candidates:
            candidates = script.run("candidates", "ac.edge_curves", image)
            below.append(Layer(candidates, CANDIDATE_COLOR, "candidates"))
            counts += f"; {counted(len(candidates), 'candidates')}"
        return dataclasses.replace(
            scene,
            layers=[*below, *_by_scale(result, script.source.crop.factor), *above],
            counts=counts,
            result=result,
            detections=[contours],
            downloads={"contours": result},
        )

    def explain_miss(self, shown: Shown, point: tuple[float, float], reach: float) -> Explanation:
        (contours,) = shown.scene.detections
        return explain_missed_contour(shown.image, contours.parameters, point, reach)


def explore_contours(image: ImageOrName = "camera") -> ContourExplorer:
    """Explore `smooth_contours` with sliders and the mouse.

    Parameters
    ----------
    image
        A sample's name, the path of a file, or an array.

    Returns
    -------
    Explorer
        A widget. Its `result` is the contours, and `set` takes `image`, `log_epsilon`,
        `quantization`, `scales`, `noise`, `blur`, `scale`, `tolerance`, `color` and `candidates`.

    Examples
    --------
    >>> explorer = explore_contours("coins")
    >>> explorer.set(scales=2)
    >>> print(explorer.code.splitlines()[-2])
    shown_contours = ac.smooth_contours(shown_image, scales=2)
    """
    return ContourExplorer(image)
