"""An image as pyramids of its luminance and of two differences of colour."""

import math

import numpy as np

from .._compute.arrays import Array
from .._compute.jit import kernel
from .checking import CheckedImage, luminance
from .pyramid import Octave, build_pyramid, count_octaves, halve


@kernel
def _opponents(rgb: Array, red_green: Array, blue_yellow: Array) -> None:
    """Both have unit norm in RGB, so that they carry the noise of one channel."""
    for k in range(len(red_green)):
        red, green, blue = rgb[3 * k], rgb[3 * k + 1], rgb[3 * k + 2]
        red_green[k] = (red - green) * np.float32(1 / math.sqrt(2))
        blue_yellow[k] = ((blue - red) + (blue - green)) * np.float32(1 / math.sqrt(6))


def build_channels(
    image: CheckedImage, workers: int, octaves: int | None = None
) -> list[list[Octave]]:
    """The pyramids of luminance and, if the image has any colour, of red-green and blue-yellow.

    Colour starts at the second octave, if there is one: cameras and JPEG record it at half the size.
    """
    counts, octaves = image.counts, octaves or count_octaves(image.shape)
    grey = counts if counts.ndim == 2 else luminance(counts, np.float32, workers)
    pyramids = [build_pyramid(Octave(grey, image.valid_pixels), workers, octaves)]
    if counts.ndim == 2:
        return pyramids
    like = pyramids[0][:2][-1]
    if octaves > 1:
        counts = halve(counts, workers, complete=image.valid_pixels == grey.size)
    colours = np.empty((2, *like.plane.shape), np.float32)
    _opponents(counts.astype(np.float32, copy=False).ravel(), *(each.ravel() for each in colours))
    if any((abs(each) > 0).any() for part in (colours[:, ::16], colours) for each in part):
        for plane in colours:
            first = Octave(plane, like.valid_pixels, like.scale)
            pyramids.append(build_pyramid(first, workers, max(octaves - 1, 1)))
    return pyramids
