"""Beyond the paper: the method on several octaves and colour channels, sharing one ε."""

import dataclasses
import math
from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from ..curves import Curves
from ..images import CheckedImage, luminance
from ..jit import kernel, subkernel
from .merging import merge_planes
from .plane import Settings, detect_in_plane


@subkernel
def _mean_of_valid(a: float, b: float, c: float, d: float) -> float:
    total = count = 0.0
    for value in (a, b, c, d):
        total, count = total + (value if value == value else 0.0), count + (value == value)
    return total / count if count > 2 else math.nan


@kernel
def halve(plane: Floats) -> Floats:
    """The mean of each block of 2 x 2 pixels, if at most one of them is missing.

    Blocks share no pixel, so white noise stays white and the null model holds at every scale. A
    Gaussian pyramid would correlate neighbours.
    """
    half = np.empty((plane.shape[0] // 2, plane.shape[1] // 2))
    for y in range(len(half)):
        upper, lower, out = plane[2 * y], plane[2 * y + 1], half[y]
        for x in range(len(out)):
            out[x] = _mean_of_valid(upper[2 * x], upper[2 * x + 1], lower[2 * x], lower[2 * x + 1])
    return half


def _channels(counts: Floats) -> Iterator[Floats]:
    """Luminance, red less green, and blue less yellow.

    The differences are halved to span the range of luminance, as JPEG's do, so one Q serves all.
    """
    if counts.ndim == 2:
        yield counts
        return
    red, green, blue = np.moveaxis(counts, 2, 0)
    yield luminance(counts)
    yield (red - green) / 2
    yield (blue - (red + green) / 2) / 2


def _in_image(contours: Curves, scale: int, channel: int) -> Curves:
    assert contours.arcs is not None
    shift, arcs = (scale - 1) / 2, contours.arcs
    for name in ("start", "middle", "end"):
        arcs[name] = scale * arcs[name] + shift
    for name in ("length", "width", "gap"):
        arcs[name] *= scale
    arcs["curvature"] /= scale
    return dataclasses.replace(
        contours,
        points=scale * contours.points + shift,
        sources=None,
        scales=np.full(len(contours), scale),
        channels=np.full(len(contours), channel),
    )


def detect_in_pyramid(image: CheckedImage, octaves: int, settings: Settings) -> tuple[Curves, int]:
    """One merged set of contours, and the number of arcs tested."""
    planes = octaves * (1 if image.counts.ndim == 2 else 3)
    settings = settings._replace(log_planes=math.log10(planes))
    complete = image.valid_pixels == math.prod(image.shape)
    found, tested = {}, 0
    for channel, plane in enumerate(_channels(image.counts)):
        for octave in range(octaves):
            coarser = halve(plane) if octave + 1 < octaves else plane
            valid = plane.size if complete else int(np.count_nonzero(plane == plane))
            contours, count = detect_in_plane(plane, valid, settings)
            found[octave, channel] = _in_image(contours, 2**octave, channel)
            plane, tested = coarser, tested + count
    return merge_planes([found[key] for key in sorted(found)]), tested
