"""Results painted into a picture's pixels, far faster than matplotlib draws them."""

import base64
import io
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageColor, ImageDraw

from .._compute.arrays import Array, as_complex
from ..geometry.raster import label_pixels
from ..image.checking import check_image
from ..image.quantization import robust_range
from ..results.breakings import Breakings
from ..results.curves import Curves
from ..results.result import Result

# Okabe and Ito's palette, which colour-blind readers can tell apart.
VERMILION, BLUE, GREEN, ORANGE = "#D55E00", "#0072B2", "#009E73", "#E69F00"
SKY, PURPLE, BLACK = "#56B4E9", "#CC79A7", "#000000"
CURVE_COLOR, CORNER_COLOR, TERMINATOR_COLOR = VERMILION, BLUE, GREEN
MARKER_RADIUS = 4


class View(NamedTuple):
    """A rectangle of the plane. An image's own starts at (-0.5, -0.5), its first pixel's corner."""

    left: float
    top: float
    width: float
    height: float


class Layer(NamedTuple):
    result: Curves | Breakings
    color: str | None = None
    bold: bool = False  # curves two pixels wide


def view_of(result: Curves | Breakings) -> View:
    """The image that a result comes from or, without one, a box around its points."""
    if result.image_shape is not None:
        return View(-0.5, -0.5, max(result.image_shape[1], 1), max(result.image_shape[0], 1))
    points = (result.polylines() if isinstance(result, Curves) else result).points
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


def render(
    layers: Sequence[Layer],
    view: View,
    zoom: float = 1.0,
    image: ArrayLike | None = None,
    fade: float = 0.35,
) -> Image.Image:
    """Paint layers over a part of an image, at `zoom` pixels per unit of length."""
    size = max(round(view.width * zoom), 1), max(round(view.height * zoom), 1)
    pixels = None if image is None else displayable(image)
    if pixels is None or pixels.size == 0:
        picture = Image.new("RGB", size, "white")
    else:
        left, top = view.left + 0.5, view.top + 0.5
        box = (
            left,
            top,
            min(left + view.width, pixels.shape[1]),
            min(top + view.height, len(pixels)),
        )
        resample = Image.Resampling.NEAREST if zoom >= 1 else Image.Resampling.BOX
        picture = Image.fromarray(pixels).resize(size, resample, box)
        picture = picture.point(lambda value: round(value + fade * (255 - value))).convert("RGB")
    origin = complex(view.left + 0.5 / zoom, view.top + 0.5 / zoom)
    for result, color, bold in layers:
        if isinstance(result, Curves):
            painted = label_pixels(result, size[::-1], origin=origin, zoom=zoom) >= 0
            if bold:
                painted[1:] |= painted[:-1]
                painted[:, 1:] |= painted[:, :-1]
            picture.paste(ImageColor.getrgb(color or CURVE_COLOR), mask=Image.fromarray(painted))
            continue
        pen, centres = ImageDraw.Draw(picture), (result.points - (origin.real, origin.imag)) * zoom
        for (x, y), ends in zip(centres.tolist(), result.is_terminator, strict=True):
            marker, default = (
                (pen.rectangle, TERMINATOR_COLOR) if ends else (pen.ellipse, CORNER_COLOR)
            )
            box = x - MARKER_RADIUS, y - MARKER_RADIUS, x + MARKER_RADIUS, y + MARKER_RADIUS
            marker(box, outline=color or default, width=2)
    return picture


def thumbnail_uri(result: Result) -> str:
    assert isinstance(result, Curves | Breakings)
    view, buffer = view_of(result), io.BytesIO()
    render([Layer(result)], view, 480 / max(view.width, view.height)).save(buffer, "PNG")
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
