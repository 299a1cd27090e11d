"""Beyond the paper: the method on several octaves and colour channels, sharing one ε."""

import math
from collections.abc import Iterator

import numpy as np

from ..._compute.arrays import Floats
from ..._compute.threads import map_chunks
from ...image.blur import blur
from ...image.checking import CheckedImage, luminance
from ...image.quantization import median_magnitude
from ...results.curves import Curves
from .merging import merge_planes
from .plane import Settings, detect_in_plane, difference_of


def _median_filter(plane: Floats, valid_pixels: int) -> Floats:
    """The median of 5 x 5 pixels, where all of them are valid."""
    import cv2

    if valid_pixels == plane.size:
        return cv2.medianBlur(plane.astype(np.float32), 5).astype(np.float64)
    missing = np.isnan(plane)
    medians = cv2.medianBlur(np.where(missing, 0, plane).astype(np.float32), 5)
    return np.where(cv2.dilate(missing.view(np.uint8), np.ones((5, 5), np.uint8)), plane, medians)


def _halve(plane: Floats, valid_pixels: int, workers: int) -> Floats:
    """Subsample by 2, after a median and a Gaussian of σ = 1.5: the method's twice, and a 2 x 2 mean.

    The median removes the thin lines and texture that the finer scale has dealt with, and keeps steps.
    """
    if plane.size == 0:
        return plane
    blurred = blur(_median_filter(plane, valid_pixels), valid_pixels, workers)
    blurred = blur(blurred, valid_pixels, workers)
    height, width = (size // 2 * 2 for size in plane.shape)
    rows = blurred[0:height:2] + blurred[1:height:2]
    return (rows[:, 0:width:2] + rows[:, 1:width:2]) / 4


def _channels(counts: Floats) -> Iterator[Floats]:
    """Luminance, red less green, and blue less yellow.

    The differences have unit norm in RGB, so that they carry the noise and rounding of one channel.
    """
    if counts.ndim == 2:
        yield counts
        return
    red, green, blue = np.moveaxis(counts, 2, 0)
    yield luminance(counts)
    yield (red - green) / math.sqrt(2)
    yield (2 * blue - red - green) / math.sqrt(6)


def _in_image(contours: Curves, scale: int, channel: int) -> Curves:
    assert contours.arcs is not None
    shift, arcs = (scale - 1) / 2, contours.arcs
    for name in ("start", "middle", "end"):
        arcs[name] = scale * arcs[name] + shift
    for name in ("length", "width", "gap"):
        arcs[name] *= scale
    arcs["curvature"] /= scale
    return contours._replace(
        points=scale * contours.points + shift,
        sources=None,
        scales=np.full(len(contours), scale),
        channels=np.full(len(contours), channel),
    )


def _detect_in_octaves(
    plane: Floats, channel: int, octaves: int, complete: bool, settings: Settings
) -> list[tuple[Curves, int]]:
    """The contours of each octave of one channel, and the number of arcs tested."""

    def with_valid_pixels(plane: Floats) -> tuple[Floats, int]:
        return plane, plane.size if complete else int(np.count_nonzero(plane == plane))

    def detect(octave: int, _: int) -> tuple[Curves, int]:
        plane, valid = pyramid[octave]
        noise = 2 * median_magnitude(difference_of(plane, valid, 1)) if octave else 0.0
        own = settings._replace(offset=max(settings.offset, noise), sharp_tail=octave > 0)
        contours, tested = detect_in_plane(plane, valid, own)
        return _in_image(contours, 2**octave, channel), tested

    pyramid = [with_valid_pixels(plane)]
    while len(pyramid) < octaves:
        pyramid.append(with_valid_pixels(_halve(*pyramid[-1], settings.workers)))
    # The small octaves run beside the first, and fill the time in which that uses only one thread.
    return map_chunks(detect, [(k, k + 1) for k in range(octaves)], min(settings.workers, 2))


def detect_in_pyramid(image: CheckedImage, octaves: int, settings: Settings) -> tuple[Curves, int]:
    """One merged set of contours, and the number of arcs tested."""
    planes = octaves * (1 if image.counts.ndim == 2 else 3)
    settings = settings._replace(log_planes=math.log10(planes))
    complete = image.valid_pixels == math.prod(image.shape)
    by_channel = [
        _detect_in_octaves(plane, channel, octaves, complete, settings)
        for channel, plane in enumerate(_channels(image.counts))
    ]
    found = [each for by_octave in zip(*by_channel, strict=True) for each in by_octave]
    return merge_planes([contours for contours, _ in found]), sum(tested for _, tested in found)
