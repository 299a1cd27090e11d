"""What an explorer shows for one state of its controls, and how any part of that is drawn."""

import dataclasses
import math
import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ..._compute.arrays import Array, Floats, Integers, as_complex
from ...output.overlay import FADE, Layer, View, backdrop, displayable, paint
from ...results.curves import Curves
from ...results.result import Presentable

# A layer with more points in view is thinned: they would take too long, and cover every pixel.
MOST_POINTS, MOST_MARKERS = 1_500_000, 20_000

_boxes: "weakref.WeakKeyDictionary[Curves, Floats]" = weakref.WeakKeyDictionary()


class Crop(NamedTuple):
    """Where a cropped or reduced image lies in the user's own."""

    left: float = 0.0  # in whole pixels cut away
    top: float = 0.0
    factor: float = 1.0  # the size of its pixels

    def inward(self, x: float, y: float) -> tuple[float, float]:
        return (x + 0.5 - self.left) / self.factor - 0.5, (y + 0.5 - self.top) / self.factor - 0.5

    def view_inward(self, view: View) -> View:
        return View(*self.inward(*view[:2]), view.width / self.factor, view.height / self.factor)


class Picture:
    """An image as it is displayed, at every half size, so that any view is quick to cut from it."""

    def __init__(self, image: Array) -> None:
        self.image, self._halves = image, [Image.fromarray(displayable(image))]
        self.mode, self.extent = self._halves[0].mode, View(-0.5, -0.5, *self._halves[0].size)
        while min(self._halves[-1].size) > 256:
            self._halves.append(self._halves[-1].reduce(2))

    def part(self, view: View, zoom: float, fade: float) -> Image.Image:
        level = min(max(math.floor(-math.log2(zoom)), 0), len(self._halves) - 1)
        view = Crop(factor=2**level).view_inward(view)
        return backdrop(self._halves[level], view, zoom * 2**level, fade)

    def value_at(self, x: float, y: float) -> str:
        """The pixel's value in the image's own units, or nothing outside the image."""
        column, row = math.floor(x + 0.5), math.floor(y + 0.5)
        if not (0 <= column < self.extent.width and 0 <= row < self.extent.height):
            return ""
        values = np.ma.masked_invalid(self.image[row, column : column + 1].astype(float)).ravel()
        return "missing" if values.mask.any() else ", ".join(f"{each:.6g}" for each in values)


def boxes_of(curves: Curves) -> Floats:
    """The lowest and the highest corner of each curve, as (2, n, 2)."""
    if curves not in _boxes:
        chords = curves.polylines()
        ends = (np.minimum, np.maximum)
        _boxes[curves] = np.array(
            [end.reduceat(chords.points, chords.offsets[:-1]) for end in ends]
        )
    return _boxes[curves]


def in_view(result: Any, view: View) -> Integers:
    """The items that may reach into a view."""
    low, high = boxes_of(result) if isinstance(result, Curves) else (result.points, result.points)
    return np.flatnonzero(
        (high[:, 0] >= view.left)
        & (high[:, 1] >= view.top)
        & (low[:, 0] <= view.left + view.width)
        & (low[:, 1] <= view.top + view.height)
    )


def around(point: Sequence[float], reach: float) -> View:
    return View(point[0] - reach, point[1] - reach, 2 * reach, 2 * reach)


class Hit(NamedTuple):
    """An item of a result that is near some point."""

    distance: float
    result: Any
    item: int
    along: int = 0  # the index, in its curve, of the nearest point


def hits(result: Any, point: Sequence[float], reach: float) -> list[Hit]:
    """The items that pass within `reach` of a point, the nearest first."""
    found = []
    for item in in_view(result, around(point, reach)).tolist():
        is_bent = getattr(result, "bulges", None) is not None
        points = result[[item]].polylines().points if is_bent else result[item].reshape(-1, 2)
        starts = as_complex(points) - complex(*point)
        steps = np.diff(starts, append=starts[-1])
        shares = (-(starts * steps.conj()).real / np.maximum(abs(steps) ** 2, 1e-300)).clip(0, 1)
        distance = float(abs(starts + shares * steps).min())
        along = np.argmin(abs(as_complex(result[item].reshape(-1, 2)) - complex(*point)))
        found += [Hit(distance, result, item, int(along))] * (distance <= reach)
    return sorted(found, key=lambda hit: hit.distance)


def _visible(layer: Layer, view: View) -> Layer:
    result, chosen = layer.result, in_view(layer.result, view)
    points = result.point_counts[chosen].sum() if isinstance(result, Curves) else len(chosen)
    stride = math.ceil(points / (MOST_MARKERS if layer.marker else MOST_POINTS))
    if stride > 1:
        layer = layer._replace(label=f"{layer.label} (1 in {stride} at this zoom)")
    elif 2 * len(chosen) > len(result) and getattr(result, "bulges", None) is None:
        return layer
    return layer._replace(result=result[chosen[:: max(stride, 1)]])


class Explanation(NamedTuple):
    """The answer to a click: some paragraphs, and what they speak of."""

    text: str = ""
    layers: Sequence[Layer] = ()


@dataclasses.dataclass
class Scene:
    """Layers over a picture, in the coordinates of the image that the detector saw."""

    layers: Sequence[Layer] = ()
    counts: str = ""
    result: Any = None
    detections: Sequence[Any] = ()  # the results that answer a click, by priority
    tested: Any = None  # the curves that the detector chose from, if a click needs them
    downloads: dict[str, Presentable] = dataclasses.field(default_factory=dict)
    picture: Picture | None = None  # if it is not the source's
    fade: float = FADE  # of the picture, toward white
    crop: Crop = dataclasses.field(default_factory=Crop)
    extent: View | None = None  # if there is no picture at all
    details: str = ""  # HTML, such as a chart
    limits: dict[str, int] = dataclasses.field(default_factory=dict)  # sliders' new maxima

    def draw(
        self,
        source: Picture | None,
        view: View,
        zoom: float,
        ratio: float,
        more: Sequence[Layer] = (),
    ) -> tuple[Image.Image, list[Layer]]:
        """A view of the user's image, and the layers as they were drawn in it."""
        inner, inner_zoom = self.crop.view_inward(view), zoom * ratio * self.crop.factor
        if self.picture is not None:
            picture = self.picture.part(inner, inner_zoom, self.fade)
        elif source is not None:
            picture = source.part(view, zoom * ratio, self.fade)
        else:
            picture = backdrop(None, view, zoom * ratio, 0)
        layers = [_visible(layer, inner) for layer in (*self.layers, *more) if len(layer.result)]
        return paint(picture, layers, inner, inner_zoom, ratio), layers
