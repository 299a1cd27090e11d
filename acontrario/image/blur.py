"""The Gaussian blur J_G that both the candidates and the difference image D come from."""

import math

import numpy as np

from .._compute.arrays import Array, read_only
from .._compute.jit import kernel, subkernel
from .._compute.threads import map_chunks, row_chunks

SIGMA = 0.8 * math.sqrt(1.6**2 - 1)  # Equation (1)
RADIUS = 4
_GAUSSIAN = np.exp(-0.5 * (np.arange(-RADIUS, RADIUS + 1) / SIGMA) ** 2)
TAPS = tuple((_GAUSSIAN / _GAUSSIAN.sum())[RADIUS:].tolist())


@subkernel
def _mirror(index: int, size: int) -> int:
    if not 0 <= index < size:
        index %= 2 * size
    return index if index < size else 2 * size - 1 - index


@subkernel
def blur_row(image: Array, y: int, taps: tuple[float, ...], line: Array, out: Array) -> None:
    """Blur one row into `out`, in the precision of `line`, which has room for two margins."""
    height, width = image.shape
    centre, real = image[y], line.dtype.type
    up1, down1 = image[_mirror(y - 1, height)], image[_mirror(y + 1, height)]
    up2, down2 = image[_mirror(y - 2, height)], image[_mirror(y + 2, height)]
    up3, down3 = image[_mirror(y - 3, height)], image[_mirror(y + 3, height)]
    up4, down4 = image[_mirror(y - 4, height)], image[_mirror(y + 4, height)]
    for x in range(width):
        line[x + RADIUS] = (
            taps[0] * real(centre[x])
            + taps[1] * (real(up1[x]) + down1[x])
            + taps[2] * (real(up2[x]) + down2[x])
            + taps[3] * (real(up3[x]) + down3[x])
            + taps[4] * (real(up4[x]) + down4[x])
        )
    for k in range(RADIUS):
        line[k] = line[RADIUS + _mirror(k - RADIUS, width)]
        line[RADIUS + width + k] = line[RADIUS + _mirror(width + k, width)]
    for x in range(width):
        out[x] = (
            taps[0] * line[x + 4]
            + taps[1] * (line[x + 3] + line[x + 5])
            + taps[2] * (line[x + 2] + line[x + 6])
            + taps[3] * (line[x + 1] + line[x + 7])
            + taps[4] * (line[x] + line[x + 8])
        )


@kernel
def _blur_rows(
    image: Array, taps: tuple[float, ...], blurred: Array, start: int, stop: int
) -> None:
    line = np.empty(image.shape[1] + 2 * RADIUS, blurred.dtype)
    for y in range(start, stop):
        blur_row(image, y, taps, line, blurred[y])


def blur(image: Array, valid_pixels: int, workers: int, out: Array | None = None) -> Array:
    """Blur the valid pixels. Where they hold under half of the kernel's weight, the result is NaN.

    So a dead pixel does not cut a contour, and the rim of a larger hole acts as an image border.
    The result is float64, or else is computed in the precision of `out` and written there.
    """
    blurred = np.empty(image.shape) if out is None else out
    if valid_pixels < image.size:
        valid = ~np.isnan(image)
        blur(np.where(valid, image, 0), image.size, workers, blurred)
        weights = blur(valid.astype(image.dtype), image.size, workers, np.empty_like(blurred))
        weights[weights < 0.5] = np.nan
        blurred /= weights
    elif image.size:
        source, taps = read_only(image), tuple(np.array(TAPS, blurred.dtype))
        bands = row_chunks(image.shape, workers)
        map_chunks(lambda *band: _blur_rows(source, taps, blurred, *band), bands, workers)
    return blurred
