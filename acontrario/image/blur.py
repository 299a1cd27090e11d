"""The Gaussian blur J_G that both the candidates and the difference image D come from."""

import math

import numpy as np

from .._compute.arrays import Floats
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


@kernel
def _blur_rows(image: Floats, blurred: Floats, start: int, stop: int) -> None:
    height, width = image.shape
    line = np.empty(width + 2 * RADIUS)
    for y in range(start, stop):
        centre, out = image[y], blurred[y]
        up1, down1 = image[_mirror(y - 1, height)], image[_mirror(y + 1, height)]
        up2, down2 = image[_mirror(y - 2, height)], image[_mirror(y + 2, height)]
        up3, down3 = image[_mirror(y - 3, height)], image[_mirror(y + 3, height)]
        up4, down4 = image[_mirror(y - 4, height)], image[_mirror(y + 4, height)]
        for x in range(width):
            line[x + RADIUS] = (
                TAPS[0] * centre[x]
                + TAPS[1] * (up1[x] + down1[x])
                + TAPS[2] * (up2[x] + down2[x])
                + TAPS[3] * (up3[x] + down3[x])
                + TAPS[4] * (up4[x] + down4[x])
            )
        for k in range(RADIUS):
            line[k] = line[RADIUS + _mirror(k - RADIUS, width)]
            line[RADIUS + width + k] = line[RADIUS + _mirror(width + k, width)]
        for x in range(width):
            out[x] = (
                TAPS[0] * line[x + 4]
                + TAPS[1] * (line[x + 3] + line[x + 5])
                + TAPS[2] * (line[x + 2] + line[x + 6])
                + TAPS[3] * (line[x + 1] + line[x + 7])
                + TAPS[4] * (line[x] + line[x + 8])
            )


def _blur_all(image: Floats, workers: int) -> Floats:
    blurred = np.empty(image.shape)
    if image.size:
        bands = row_chunks(image.shape, workers)
        map_chunks(lambda start, stop: _blur_rows(image, blurred, start, stop), bands, workers)
    return blurred


def blur(image: Floats, valid_pixels: int, workers: int) -> Floats:
    """Blur the valid pixels. Where they hold under half of the kernel's weight, the result is NaN.

    So a dead pixel does not cut a contour, and the rim of a larger hole acts as an image border.
    """
    if valid_pixels == image.size:
        return _blur_all(image, workers)
    valid = ~np.isnan(image)
    blurred = _blur_all(np.where(valid, image, 0.0), workers)
    weights = _blur_all(valid.astype(np.float64), workers)
    weights[weights < 0.5] = np.nan
    blurred /= weights
    return blurred
