"""The explorer of one arc operator, which tells why an edge is kept or rejected."""

from types import SimpleNamespace
from typing import Any

import ipywidgets as widgets
import numpy as np
from PIL import Image, ImageDraw

from ..._compute.arrays import Array
from ...detectors.smooth_contours.detect import edge_curves, smooth_contours
from ...detectors.smooth_contours.operator import ArcOperator, arc_operator
from ...output.overlay import BLACK, BLUE, ORANGE, VERMILION, Layer, View, view_of
from ...results.curves import Curves, as_curves
from .charts import histograms
from .frame import CANVAS, Frame, Stage, call, checkbox, slider
from .pictures import ImageExplorer, ImageOrName

FEWEST_POINTS = 5
PANEL = CANVAS // 2 - 3


def _longest_first(candidates: Curves) -> tuple[Array, Curves]:
    order = np.argsort(-candidates.point_counts, kind="stable")
    order = order[candidates.point_counts[order] >= FEWEST_POINTS]
    if not len(order):
        raise ValueError("this image has no candidate curve to test")
    return order, candidates[order]


def _view_around(segment: Array, shape: tuple[int, ...]) -> View:
    low, high = segment.min(axis=0), segment.max(axis=0)
    size = np.minimum(np.ceil((high - low).max()) + 12, shape[1::-1])
    corner = np.rint((low + high - size) / 2).clip(0, shape[1::-1] - size)
    return View(*(corner - 0.5).tolist(), *size.tolist())


class OperatorExplorer(ImageExplorer):
    def __init__(self, image: ImageOrName) -> None:
        self.chain, self.sort, self.detect = (
            Stage(edge_curves),
            Stage(_longest_first),
            Stage(smooth_contours),
        )
        widths = [("√2", 1.41), ("2", 2.0), ("2√2", 2.83)]
        super().__init__(
            image,
            x=slider("go to x, %", 50, 0, 100, 0.2),
            y=slider("go to y, %", 50, 0, 100, 0.2),
            curve=slider("curve", 0, 0, 100),
            position=slider("along it, %", 50, 0, 100, 0.5),
            points=slider("points", 25, 3, 120),
            width=widgets.SelectionSlider(options=widths, value=2.83, description="width"),
            gap=checkbox("gap of 1 px"),
        )

    def refresh(self, change: Any = None) -> None:
        moved = change and change.owner
        if moved in (self.controls["x"], self.controls["y"]) and not self.held and self.result:
            self._go_to_nearest_candidate()
        else:
            super().refresh()

    def _go_to_nearest_candidate(self) -> None:
        _, curves = self.sort(self.chain(self.source.image))
        shares = np.array([self.controls[axis].value for axis in "xy"]) / 100
        nearest = np.argmin(
            ((curves.points - shares * self.source.image.shape[1::-1]) ** 2).sum(axis=1)
        )
        curve = int(np.searchsorted(curves.offsets, nearest, side="right") - 1)
        self.set(
            curve=curve, position=100 * (nearest - curves.offsets[curve]) / (len(curves[curve]) - 1)
        )

    def _picture(
        self, image: Array, curve: Array, segment: Array, operator: ArcOperator
    ) -> Image.Image:
        contours, near = self.detect(image), _view_around(segment, image.shape)
        whole, zoom = view_of(contours), PANEL / max(near.width, near.height)
        overview = self.draw(
            image, [Layer(contours, VERMILION), Layer(as_curves(curve), BLACK)], whole, PANEL
        )
        box = (np.array([near[:2], np.add(near[:2], near[2:])]) + 0.5) * PANEL / max(whole[2:])
        ImageDraw.Draw(overview).rectangle(box.ravel().tolist(), outline=BLUE, width=2)

        layers = [
            Layer(as_curves(curve), BLACK),
            Layer(as_curves(operator.arc), "white", width=2),
        ]
        detail = self.draw(image, layers, near, PANEL)
        pen = ImageDraw.Draw(detail)
        for pixels, color in ((operator.pixels_a, BLUE), (operator.pixels_b, ORANGE)):
            for x, y in ((pixels - near[:2]) * zoom).tolist():
                pen.rectangle(
                    (x - 0.27 * zoom, y - 0.27 * zoom, x + 0.27 * zoom, y + 0.27 * zoom), fill=color
                )
        picture = Image.new("RGB", (CANVAS, PANEL), "white")
        picture.paste(overview)
        picture.paste(detail, (CANVAS - PANEL, 0))
        return picture

    def compute(self, values: SimpleNamespace) -> Frame:
        image, code = self.source.image, self.source.code
        self.result = None  # until this image proves to have candidates
        order, curves = self.sort(self.chain(image))
        self.controls["curve"].max = len(curves) - 1
        rank = min(values.curve, len(curves) - 1)
        curve = curves[rank]
        count = min(values.points, len(curve) - int(curves.closed[rank]))
        first = min(
            max(round(values.position / 100 * (len(curve) - 1)) - count // 2, 0), len(curve) - count
        )
        options = {"width": values.width, "gap": int(values.gap)}
        operator = arc_operator(image, segment=curve[first : first + count], **options)

        stretch = f"segment=ac.edge_curves(image)[{order[rank]}][{first}:{first + count}]"
        code = f"image = {code}\n" * (code != "image") + call(
            "ac.arc_operator", "image", stretch, **options
        )
        rejection = operator.rejection()
        counts = (
            f"{'Arc' if operator.curvature else 'Line'} of {operator.length:.1f} px: n = {operator.n}, "
            f"m = {operator.m}, U = {operator.u:,g} of {operator.n * operator.m:,}, z = {operator.z:.2f}, "
            f"log NFA = {operator.log_nfa:.1f}\n"
            + (f"Rejected, {rejection}" if rejection else "Meaningful at ε = 1")
        )
        a, b = operator.values_a + operator.offset, operator.values_b
        reach = float(abs(np.concatenate([a, b])).max(initial=0)) or 1.0
        series = {"A, dark side, plus the offset": (a, BLUE), "B, bright side": (b, ORANGE)}
        chart = histograms(series, -reach, reach, "D, the image less its blur")
        return Frame(
            self._picture(image, curve, curve[first : first + count], operator),
            counts,
            code,
            operator,
            chart,
        )


def explore_operator(image: ImageOrName = "camera") -> OperatorExplorer:
    """Sliders that lay one operator on a candidate curve, and show its regions, U and NFA."""
    return OperatorExplorer(image)
