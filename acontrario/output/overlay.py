"""Results painted into a picture's pixels, far faster than matplotlib draws them."""

import base64
import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor

from .._compute.arrays import Array, as_complex, as_pairs
from ..geometry.raster import label_pixels
from ..image.checking import check_image
from ..image.quantization import robust_range
from ..results.breakings import Breakings
from ..results.curves import Curves
from ..results.result import Presentable
from ..results.sketch import Sketch

# Okabe and Ito's palette, which colour-blind readers can tell apart.
VERMILION, BLUE, GREEN, ORANGE = "#D55E00", "#0072B2", "#009E73", "#E69F00"
SKY, PURPLE, BLACK = "#56B4E9", "#CC79A7", "#000000"
CURVE_COLOR, CORNER_COLOR, TERMINATOR_COLOR = VERMILION, BLUE, GREEN
SKETCH_COLORS = {"edges": BLACK, "lines": VERMILION, "spots": GREEN, "junctions": BLUE}
SHADES = (
    ("faint", 0.3, 0.5),
    ("medium", 0.6, 1),
    ("", 1, 1),
)  # a name, the share of ink, the width
JUNCTION_MARKERS = {"L": "o", "T": "^", "X": "D"}
FADE = 0.35  # of an image under results, toward white
MARKER_RADIUS = 4
# The outline of each marker, under matplotlib's name for it, around 0 and with y downward.
MARKERS = {
    name: radius * np.exp(1j * (first + 2 * np.pi * np.arange(sides + 1) / sides))
    for name, (sides, radius, first) in {
        "o": (12, 1.0, 0.0),
        "s": (4, 1.3, np.pi / 4),
        "^": (3, 1.4, -np.pi / 2),
        "D": (4, 1.3, 0.0),
        ".": (4, 0.25, 0.0),
    }.items()
}


class View(NamedTuple):
    """A rectangle of the plane. An image's own starts at (-0.5, -0.5), its first pixel's corner."""

    left: float
    top: float
    width: float
    height: float

    def within(self, other: "View") -> "View":
        """The part that another view has too."""
        low = np.maximum(self[:2], other[:2])
        high = np.minimum(np.add(self[:2], self[2:]), np.add(other[:2], other[2:]))
        return View(*low.tolist(), *(high - low).clip(0).tolist())


class Layer(NamedTuple):
    """A result in one style. Without a colour, it takes the styles of `shaded_layers`."""

    result: Any
    color: str | None = None
    label: str = ""  # what a legend calls it
    marker: str = ""  # a key of MARKERS, to mark the points in place of joining them
    width: float = 1  # of the stroke, in pixels


def _layers_of_breakings(points: Breakings) -> list[Layer]:
    if "shapes" in points.columns:
        color = SKETCH_COLORS["junctions"]
        return [
            Layer(points[points.shapes == shape], color, f"{shape} junctions", marker, 2)
            for shape, marker in JUNCTION_MARKERS.items()
        ]
    if "is_terminator" not in points.columns:
        return [Layer(points, CORNER_COLOR, points.kind, "o", 2)]
    return [
        Layer(points.corners, CORNER_COLOR, "corners", "o", 2),
        Layer(points.terminators, TERMINATOR_COLOR, "terminators", "s", 2),
    ]


def layers_of(result: Presentable) -> list[Layer]:
    """Any result as layers in the standard colours and markers, from the bottom up."""
    layers, parts = [], result.layers
    for name, part in parts.items():
        if isinstance(part, Breakings):
            layers += _layers_of_breakings(part)
        elif len(parts) > 1:
            layers.append(Layer(part, SKETCH_COLORS[name], name))
        elif "is_hole" in part.columns:
            layers.append(Layer(part[~part.is_hole], CURVE_COLOR, name))
            layers.append(Layer(part[part.is_hole], BLUE, "holes"))
        else:
            layers.append(Layer(part, CURVE_COLOR, name))
    return layers


def shaded_layers(result: Presentable) -> list[Layer]:
    """The same, with a sketch's fainter curves in paler ink, so that it reads as a drawing."""
    if not isinstance(result, Sketch):
        return layers_of(result)
    layers, boldness = layers_of(result), result.boldness()
    shaded = []
    for shade, (adjective, ink, width) in enumerate(SHADES):
        for layer in layers[: len(boldness)]:
            shades = np.minimum(boldness[layer.label] * len(SHADES), len(SHADES) - 1).astype(int)
            color = bytes(
                round(255 - ink * (255 - c)) for c in ImageColor.getrgb(str(layer.color))
            ).hex()
            label = f"{adjective} {layer.label}".strip()
            shaded.append(Layer(layer.result[shades == shade], f"#{color}", label, "", width))
    return shaded + layers[len(boldness) :]


def view_of(result: Presentable) -> View:
    """The image that a result comes from or, without one, a box around its points."""
    if result.image_shape is not None:
        return View(-0.5, -0.5, max(result.image_shape[1], 1), max(result.image_shape[0], 1))
    parts = [
        (part.polylines() if isinstance(part, Curves) else part).points
        for part in result.layers.values()
    ]
    points = parts[0] if len(parts) == 1 else np.concatenate(parts)
    finite = np.isfinite(as_complex(points))
    if not finite.any():
        return View(0.0, 0.0, 1.0, 1.0)
    axes = (points if finite.all() else points[finite]).T
    low, high = np.array([axis.min() for axis in axes]), np.array([axis.max() for axis in axes])
    margin = 0.03 * (high - low).max() or 0.5
    return View(*(low - margin).tolist(), *(high - low + 2 * margin).tolist())


def displayable(image: ArrayLike) -> Array:
    """Any image as uint8 grey or RGB, with missing pixels white.

    Values that look like a scale of 0 to 255 are kept, and any others are stretched over it.
    """
    is_bytes = type(image) is np.ndarray and image.dtype == np.uint8 and image.ndim > 1
    if is_bytes and np.shape(image)[2:] in ((), (3,)) and np.max(image, initial=0) > 16:
        return np.asarray(image)
    values, scale = check_image(image, color=True)[:2]
    values *= scale.unit
    values += scale.origin
    low, high = robust_range(values.reshape(-1))
    if not (low > -50 and 16 < high < 305) and high > low:
        values = (values - low) * (255 / (high - low))
    return np.nan_to_num(values, copy=False, nan=255).clip(0, 255).round().astype(np.uint8)


def backdrop(image: Image.Image | None, view: View, zoom: float, fade: float) -> Image.Image:
    """A part of an image at `zoom` pixels per pixel, faded toward white; white without an image."""
    size = max(round(view.width * zoom), 1), max(round(view.height * zoom), 1)
    picture = Image.new("RGB", size, "white")
    if image is None:
        return picture
    part = view.within(View(-0.5, -0.5, *image.size))
    if min(part[2:]) > 0:
        corner = np.add(part[:2], 0.5)
        box = np.clip([corner, corner + part[2:]], 0, image.size).ravel().tolist()
        resample = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.BOX
        width, height = (max(round(side * zoom), 1) for side in part[2:])
        shown = image.resize((width, height), resample, tuple(box))
        place = round((part.left - view.left) * zoom), round((part.top - view.top) * zoom)
        picture.paste(shown.point(lambda value: round(value + fade * (255 - value))), place)
    return picture


def _stroke(curves: Curves, picture: Image.Image, view: View, zoom: float, width: int) -> Array:
    """True in the pixels of a picture that the curves cover."""
    # The stroke grows to the right and downward, so it starts half its width the other way.
    origin = complex(view.left, view.top) + width / 2 * (1 + 1j) / zoom
    covered = label_pixels(curves, picture.size[::-1], origin=origin, zoom=zoom) >= 0
    for _ in range(width - 1):
        covered[1:] |= covered[:-1]
        covered[:, 1:] |= covered[:, :-1]
    return covered


def paint(
    picture: Image.Image, layers: Sequence[Layer], view: View, zoom: float, ratio: float = 1
) -> Image.Image:
    """Paint layers into a picture of that view. Strokes and markers are enlarged by `ratio`."""
    for layer in layers:
        for result, color, _, marker, width in (
            [layer] if layer.color else shaded_layers(layer.result)
        ):
            if not len(result.points):
                continue
            if marker:
                outline = MARKERS[marker] * (MARKER_RADIUS * ratio / zoom)
                points = (as_complex(result.points)[:, None] + outline).ravel()
                result = Curves(as_pairs(points), np.arange(0, len(points) + 1, len(outline)))
            covered = _stroke(result, picture, view, zoom, max(round(width * ratio), 1))
            picture.paste(ImageColor.getrgb(color or CURVE_COLOR), mask=Image.fromarray(covered))
    return picture


def render(
    layers: Sequence[Layer],
    view: View,
    zoom: float = 1.0,
    image: ArrayLike | None = None,
    fade: float = FADE,
) -> Image.Image:
    """Paint layers over a part of an image, at `zoom` pixels per unit of length."""
    pixels = None if image is None else Image.fromarray(displayable(image))
    return paint(backdrop(pixels, view, zoom, fade), layers, view, zoom)


def as_png(picture: Image.Image) -> str:
    """A picture as the base64 text that notebooks and pages hold."""
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return base64.b64encode(buffer.getvalue()).decode()


def thumbnail_uri(result: Presentable) -> str:
    view = view_of(result)
    picture = render([Layer(result)], view, 480 / max(view.width, view.height))
    return f"data:image/png;base64,{as_png(picture)}"
