"""The explorer of one arc operator, which tells why an edge is kept or rejected."""

from types import SimpleNamespace

import ipywidgets as widgets
import numpy as np

from ..._compute.arrays import Array, Floats, Integers, as_complex, as_pairs
from ...detectors.smooth_contours.operator import ArcOperator
from ...output.overlay import BLUE, GREEN, MARKERS, ORANGE, VERMILION, Layer, View, as_png
from ...results.curves import Curves, as_curves
from .captions import histograms, paragraphs
from .controls import checkbox, slider
from .evidence import ARC_COLOR, SELECTED, arc_at, arc_layer, describe_arc, nfa
from .explorer import Shown
from .images import ImageExplorer, ImageOrName
from .scene import Explanation, Scene, around, boxes_of, hits, in_view
from .script import Script
from .viewer import RATIO

FEWEST_POINTS = 5
SAME_POINT = 0.7  # pixels, between a candidate and the contour that keeps it: under one step
DETAIL = 110  # pixels across the enlarged operator


def _longest_first(candidates: Curves) -> Integers:
    order = np.argsort(-candidates.point_counts, kind="stable")
    order = order[candidates.point_counts[order] >= FEWEST_POINTS]
    if not len(order):
        raise ValueError("this image has no candidate curve to test")
    boxes_of(candidates)  # here, since it is too slow to do at a click
    return order


def _squares(pixels: Integers) -> Curves:
    """A small square in each pixel."""
    points = (as_complex(pixels.astype(float))[:, None] + 0.22 * MARKERS["s"]).ravel()
    return Curves(as_pairs(points), np.arange(0, len(points) + 1, len(MARKERS["s"])))


def _steepness(image: Array, point: Floats) -> float:
    """The range of the 3 x 3 pixels around a point, summed over the channels."""
    x, y = np.rint(point - 1).clip(0).astype(int)
    return float(np.ptp(image[y : y + 3, x : x + 3].astype(float), axis=(0, 1)).sum())


def _verdict(
    operator: ArcOperator, stretch: Floats, contours: Curves, box: View
) -> tuple[str, list[Layer]]:
    """What this operator says of the stretch, and what the detector does with it."""
    nearby, rejection = contours[in_view(contours, box)], operator.rejection()
    kept = [near[0] for point in stretch if (near := hits(nearby, point, SAME_POINT))]
    if not kept and rejection:
        return f"Rejected, {rejection}. No other arc keeps this stretch.", []
    if not kept:
        return (
            "Meaningful at ε = 1 on its own. The detector does not keep it, since it shares ε among "
            "its scales and also allows for correlated noise.",
            [],
        )
    hit = kept[len(kept) // 2]
    arc, scale = arc_at(hit), nearby.scales[hit.item]
    share = (
        "this stretch"
        if len(kept) == len(stretch)
        else f"{len(kept)} of these {len(stretch)} points"
    )
    own = (
        f"This operator alone would not: {rejection}."
        if rejection
        else "This one is meaningful too."
    )
    return (
        f"The detector keeps {share}, at scale {scale}, by {describe_arc(arc)}. {own}",
        [arc_layer(arc, GREEN, "the arc that keeps it")],
    )


class OperatorExplorer(ImageExplorer):
    PREVIEW_PIXELS = 0  # a reduced image would have other candidates

    def __init__(self, image: ImageOrName) -> None:
        widths = [("√2", 1.41), ("2", 2.0), ("2√2", 2.83)]
        super().__init__(
            image,
            curve=slider("curve", "The candidate, from the longest to the shortest", 0, 0, 100),
            position=slider(
                "along it", "The middle of the stretch, in % of the curve", 50, 0, 100, 0.5
            ),
            points=slider("points", "The length of the stretch", 25, 3, 120),
            width=widgets.SelectionSlider(options=widths, value=2.83, description="width"),
            gap=checkbox("gap of 1 px", "Leaves out the pixels next to the arc"),
        )

    def compute(self, values: SimpleNamespace, script: Script) -> Scene:
        image = script.source.data
        contours = script.run("contours", "ac.smooth_contours", image)
        candidates = script.run("candidates", "ac.edge_curves", image)
        order = script.derive(_longest_first, candidates)
        index = int(order[min(values.curve, len(order) - 1)])
        size = len(candidates[index])
        count = min(values.points, size - int(candidates.closed[index]))
        first = min(max(round(values.position / 100 * (size - 1)) - count // 2, 0), size - count)
        stretch = script.stretch(candidates, index, first, first + count)
        options = {"segment": stretch, "width": values.width, "gap": int(values.gap)}
        operator = script.run("operator", "ac.arc_operator", image, quick=True, **options)

        low, high = stretch.min(axis=0), stretch.max(axis=0)
        box = around(((low + high) / 2).tolist(), float((high - low).max()) / 2 + 6)
        verdict, keeping = _verdict(operator, stretch, contours, box)
        scene = Scene(
            [
                Layer(candidates[[index]], SELECTED, "candidate", "", 4),
                Layer(contours, VERMILION, "contours"),
                *keeping,
                Layer(_squares(operator.pixels_a), BLUE, "A"),
                Layer(_squares(operator.pixels_b), ORANGE, "B"),
                Layer(as_curves(operator.arc), ARC_COLOR, "this arc"),
            ],
            f"{'Arc' if operator.curvature else 'Line'} of {operator.length:.1f} px: n = {operator.n}, "
            f"m = {operator.m}, U = {operator.u:,g} of {operator.n * operator.m:,}, "
            f"z = {operator.z:.2f}, {nfa(operator.log_nfa)}\n{verdict}",
            result=operator,
            tested=(candidates, order),
            downloads={"contours": contours},
            limits={"curve": len(order) - 1},
        )
        assert script.source.picture is not None
        box = box.within(script.source.picture.extent)
        detail, _ = scene.draw(script.source.picture, box, DETAIL / max(box[2:]), RATIO)
        a, b = operator.values_a + operator.offset, operator.values_b
        reach = float(abs(np.concatenate([a, b])).max(initial=0)) or 1.0
        series = {"A, dark, plus the offset": (a, BLUE), "B, bright": (b, ORANGE)}
        scene.details = (
            f'<div class="acontrario-chart"><img width="{detail.width // RATIO}" alt="The operator, '
            f'enlarged" src="data:image/png;base64,{as_png(detail)}">'
            f"{histograms(series, -reach, reach, 'D, the image less its blur')}"
            f"{paragraphs('Click an edge to test it.')}</div>"
        )
        return scene

    def explain(self, shown: Shown, point: tuple[float, float], reach: float) -> Explanation:
        """Lay the operator on the steepest candidate at the click: faint ones are everywhere."""
        candidates, order = shown.scene.tested
        near = [
            hit
            for hit in hits(candidates, point, reach)
            if len(candidates[hit.item]) >= FEWEST_POINTS
        ]
        if not near:
            return Explanation(f"No candidate of {FEWEST_POINTS} points or more passes here.")
        hit = max(near, key=lambda hit: _steepness(shown.image, candidates[hit.item][hit.along]))
        position = 100 * hit.along / (len(candidates[hit.item]) - 1)
        self.move(curve=int(np.argmax(order == hit.item)), position=position)
        return Explanation(self._shown.scene.counts)


def explore_operator(image: ImageOrName = "camera") -> OperatorExplorer:
    """Lay one arc operator on a candidate curve, and see its regions, its U and its NFA.

    Parameters
    ----------
    image
        A sample's name, the path of a file, or an array.

    Returns
    -------
    Explorer
        A widget. Its `result` is an `ArcOperator`, and `set` takes `image`, `curve`, `position`,
        `points`, `width` and `gap`.

    Examples
    --------
    >>> explorer = explore_operator("coins")
    >>> explorer.set(points=30, width=2)
    >>> explorer.result.width
    2.0
    """
    return OperatorExplorer(image)
