"""The one door for images: any array in, counts with NaN for missing pixels out."""

import os
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from .._compute.arrays import Array, Floats, read_only
from .._compute.checks import check_size
from .._compute.jit import kernel
from .._compute.threads import map_chunks, row_chunks
from .fill import find_fill_values
from .quantization import LABEL_STEP, Scale, convert_to_counts, find_scale, holds_labels

REC_601 = (0.299, 0.587, 0.114)
PLACEMENT = ("transform", "crs", "pixel_size")  # which an array from `read_image` may carry
PLAIN_MODES = ("1", "L", "I", "F", "RGB", "RGBA")


class CheckedImage(NamedTuple):
    """An image as the detectors see it. Counts that are floats are a copy, free to be overwritten."""

    counts: Array  # (H, W), or (H, W, 3) if colour was asked for
    scale: Scale
    valid_pixels: int
    frame: dict[str, Any]  # where its pixels are, as keyword arguments for a result
    step: int = 1  # the counts between two successive values: more than 1 if those are exact labels

    @property
    def shape(self) -> tuple[int, int]:
        return self.counts.shape[0], self.counts.shape[1]


def pixels_of(image: Any) -> Array:
    """An image as an array. From Pillow's, that is colours, rather than palette indices or inks."""
    if hasattr(image, "getbands") and image.mode.partition(";")[0] not in PLAIN_MODES:
        image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    return np.asanyarray(image.compute() if hasattr(image, "dask") else image)


def _as_array(image: ArrayLike) -> Array:
    if isinstance(image, str | os.PathLike):
        raise TypeError(f"image must be an array, not the path {image!r}: call read_image first")
    check_size(*(*getattr(image, "shape", ()), 1, 1)[:2])  # before a lazy array is computed
    array = pixels_of(image)
    if array.dtype.kind not in "buif":
        given = f"{array.dtype} values" if array.ndim else type(image).__name__
        raise TypeError(f"image must be an array of real numbers, not {given}")
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.ndim != 2 and not (array.ndim == 3 and array.shape[2] in (3, 4)):
        raise ValueError(
            f"image has shape {array.shape}, but must be (H, W) grey, (H, W, 3) RGB or "
            "(H, W, 4) RGBA: pass the planes of a stack one at a time"
        )
    check_size(*array.shape[:2])
    return array


def _missing_pixels(array: Array, mask: ArrayLike | None) -> Array | None:
    """True where a pixel is masked or not finite in any channel; None if there is no such pixel."""
    shape = array.shape[:2]
    causes = []
    if mask is not None:
        mask = np.asarray(mask)
        if mask.dtype.kind not in "buif":
            raise TypeError(f"mask must be boolean, True where valid, not {mask.dtype}")
        if mask.shape != shape:
            raise ValueError(f"mask has shape {mask.shape}, but must have the image's, {shape}")
        causes.append((mask == 0) | (mask != mask))
    if hasattr(array, "filled") and np.ma.is_masked(array):
        causes.append(np.ma.getmaskarray(array))
    if array.dtype.kind == "f":
        causes.append(~np.isfinite(np.asarray(array)))
    causes = [cause.any(axis=2) if cause.ndim == 3 else cause for cause in causes if cause.any()]
    return np.logical_or.reduce(causes) if causes else None


def flatten_alpha(colour: Array, alpha: Array) -> Array:
    """Lay a picture on white, black or grey, whichever its visible pixels resemble least.

    A fixed background would hide a shape of that colour.
    """
    opaque = float(np.max(alpha, initial=0, where=np.isfinite(alpha)))
    if opaque > 0 and (alpha == opaque).all():
        return colour
    white = float(np.max(colour, initial=0, where=np.isfinite(colour)))
    if (
        colour.dtype == np.uint8 or not 0 < white <= opaque / 16
    ):  # else 12-bit data would be swamped
        white = 255.0 if colour.dtype == np.uint8 else max(white, opaque) or 1.0
    opacity = alpha.astype(np.float32) / (opaque or 1.0)
    visible = colour[opacity > 0.5]
    grey = visible @ np.array(REC_601) if colour.ndim == 3 else visible
    backgrounds = [white, 0.0, white / 2]
    background = min(backgrounds, key=lambda b: np.count_nonzero(abs(grey - b) < white / 5))
    if colour.ndim == 3:
        opacity = opacity[..., None]
    blend = opacity * colour + (1 - opacity) * background
    if colour.dtype.kind in "bf":
        return blend
    step = 257 if white == 65535 and not (colour % 257).any() else 1  # 8-bit data stays so
    return (step * np.rint(blend / step)).astype(colour.dtype)


@kernel
def _luminance(channels: Array, grey: Floats) -> None:
    for k in range(len(grey)):
        red, green, blue = 1.0 * channels[3 * k], 1.0 * channels[3 * k + 1], channels[3 * k + 2]
        # Written around green, so that a grey pixel keeps its exact value.
        grey[k] = green + REC_601[0] * (red - green) + REC_601[2] * (blue - green)


def luminance(rgb: Array, dtype: DTypeLike = np.float64, workers: int = 1) -> Array:
    """Rec. 601 grey of a colour image of bytes or floats."""
    grey, source = np.empty(rgb.shape[:2], dtype), read_only(rgb)

    def convert(start: int, stop: int) -> None:
        _luminance(source[start:stop].reshape(-1), grey[start:stop].reshape(-1))

    map_chunks(convert, row_chunks(grey.shape, workers), workers)
    return grey


def _has_many_values(array: Array) -> bool:
    """A quick look, which spares most 8-bit images the search for their scale."""
    return len(set(array[::7, ::61][:64, :8].ravel().tolist())) > 2


def _as_counts(array: Array, missing: Array | None) -> tuple[Floats, Scale]:
    counts = array.astype(np.float64, order="C")
    if missing is not None:
        counts[missing] = np.nan
    for fill in find_fill_values(counts.reshape(-1)):
        counts[counts == fill] = np.nan
    precision = 1e-3 if array.dtype == np.float16 else 2.5e-7 * (array.dtype.kind == "f")
    scale = find_scale(counts.reshape(-1), max(precision, 1e-15))
    convert_to_counts(counts.reshape(-1), *scale)
    return counts, scale


def check_image(
    image: ArrayLike,
    mask: ArrayLike | None = None,
    *,
    color: bool = False,
    dtype: DTypeLike | None = np.float64,
) -> CheckedImage:
    """Check an image and convert it to counts, so that its dtype and units no longer matter.

    The counts have the float `dtype`. With None, they may also be the image's own bytes.
    """
    array = _as_array(image)
    array, missing = np.asarray(array), _missing_pixels(array, mask)
    if array.ndim == 3 and array.shape[2] == 4:
        alpha = array[..., 3] if missing is None else np.where(missing, np.nan, array[..., 3])
        with np.errstate(all="ignore"):
            array = flatten_alpha(array[..., :3], alpha)
        missing = _missing_pixels(array, None if missing is None else ~missing)

    valid, step = array.shape[0] * array.shape[1], 1
    if missing is None and array.dtype == np.uint8 and _has_many_values(array):
        counts, scale = array, Scale()
    else:
        counts, scale = _as_counts(array, missing)
        known = counts == counts
        if not known.all():
            known = known if known.ndim == 2 else known.all(axis=2)
            counts[~known], valid = np.nan, int(np.count_nonzero(known))
    if scale.whole and holds_labels(counts):
        step = LABEL_STEP
        counts, scale = counts * float(step), scale._replace(unit=scale.unit / step)
    if counts.ndim == 3 and not color:
        counts = luminance(counts, dtype or np.float32)
    elif dtype is not None or counts.dtype != np.uint8:
        counts = counts.astype(dtype or np.float32, order="C", copy=False)
    frame = {
        name: getattr(image, name, None) for name in PLACEMENT if isinstance(image, np.ndarray)
    }
    return CheckedImage(counts, scale, valid, frame | {"image_shape": array.shape[:2]}, step)


def to_grey(image: ArrayLike, *, mask: ArrayLike | None = None) -> Floats:
    """The grey image that the detectors see.

    Parameters
    ----------
    image
        (H, W) grey, RGB or RGBA, of any real dtype. Colour is weighed by Rec. 601.
    mask
        True where the pixel is valid.

    Returns
    -------
    numpy.ndarray
        (H, W) floats in the image's units, with NaN where pixels are missing.

    Examples
    --------
    >>> to_grey(np.array([[(255, 0, 0), (9, 9, 9)]], np.uint8)).round(1)
    array([[76.2,  9. ]])
    """
    counts, scale = check_image(image, mask)[:2]
    return scale.origin + scale.unit * counts
