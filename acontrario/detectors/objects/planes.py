"""The planes to search: each octave of each channel that has something of its own to show."""

import math
from itertools import pairwise

import numpy as np

from ..._compute.arrays import Array
from ...image.pyramid import Octave
from ...image.quantization import ROUNDING
from .null_model import SAMPLED_ROWS, Plane, block_deviation
from .shading import without_shading

MOST_REPETITION = 12  # fitted: px. Larger flat squares are things, as in a colour chart
MOST_INKS = 32  # fitted: pixel art and printed codes have no more greys


def _steepest(octave: Octave) -> float:
    return max(np.fmax.reduce(abs(np.diff(octave.plane, axis=axis)), None) for axis in (0, 1))


def _repetition(plane: Array) -> int:
    """How many times each pixel of a picture of many greys has been repeated to enlarge it, or 1."""
    rows = plane[:: len(plane) // SAMPLED_ROWS + 1]
    steps = np.diff(rows.ravel())
    runs = np.diff(np.flatnonzero(steps))
    if len(runs) * MOST_REPETITION < rows.size or 10 * np.count_nonzero(runs == 1) > len(runs):
        return 1
    shortest, median = np.quantile(runs, [0.1, 0.5])
    is_shading = np.median(abs(steps[steps != 0])) <= ROUNDING
    is_even = median <= shortest + 1 and len(np.unique(rows)) > MOST_INKS
    return int(median) if is_even and not is_shading else 1


def _native_scale(pyramid: list[Octave]) -> int:
    """That of the first octave whose noise, or one of whose edges, is as sharp as a pixel."""
    repetition = _repetition(pyramid[0].plane)
    if repetition > 1:
        repetition = min(repetition, _repetition(pyramid[0].plane.T))
    for octave, coarser in pairwise(pyramid):
        is_soft = octave.noise.blur > 1 and _steepest(coarser) > _steepest(octave)
        if octave.scale >= repetition and not is_soft:
            return octave.scale
    return pyramid[-1].scale


def list_planes(
    pyramids: list[list[Octave]], epsilon: float, tests: int, *, shaded: bool
) -> list[Plane]:
    """From the finest to the coarsest, and grey before colour."""
    grey, *colours = pyramids
    # A step of one count in grey has the length √3 in RGB, and colour is measured by the same rule.
    colours = [
        [Octave(each.plane / math.sqrt(3), each.valid_pixels, each.scale) for each in pyramid]
        for pyramid in colours
    ]
    blocks = 0.0
    native, logs, planes = _native_scale(grey), (math.log10(epsilon), math.log10(tests)), []
    for channel, pyramid in enumerate([grey, *colours]):
        blocks = max(blocks, block_deviation(pyramid[0].plane), block_deviation(pyramid[0].plane.T))
        flat = without_shading(pyramid) if shaded else [each.plane for each in pyramid]
        for k, octave in enumerate(pyramid):
            if octave.scale >= native:
                plane = Plane.of(flat[k], pyramid[: k + 1], channel, blocks, *logs)
                planes.append(plane._replace(finest=flat[0]) if plane.scale == native else plane)
    # A tint must compare with the edges in grey. Thin strokes are far steeper than their own dots,
    # so the edges of the next octave will do too.
    in_grey = {plane.scale: plane.typical for plane in planes if not plane.channel}
    for k, plane in enumerate(planes):
        typical = min(in_grey[plane.scale], in_grey.get(2 * plane.scale, math.inf))
        planes[k] = plane._replace(typical=max(typical, plane.typical * (plane.channel > 0)))
    return sorted(planes, key=lambda plane: plane.scale)
