"""The planes to search: each octave of each channel that has something of its own to show."""

import math
from itertools import pairwise

import numpy as np

from ...image.pyramid import Octave
from .null_model import Plane, block_deviation
from .shading import without_shading


def _steepest(octave: Octave) -> float:
    return max(np.fmax.reduce(abs(np.diff(octave.plane, axis=axis)), None) for axis in (0, 1))


def _native_scale(pyramid: list[Octave]) -> int:
    """That of the first octave whose noise, or one of whose edges, is as sharp as a pixel."""
    for octave, coarser in pairwise(pyramid):
        if octave.noise.blur <= 1 or not _steepest(coarser) > _steepest(octave):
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
    blocks = max(block_deviation(grey[0].plane), block_deviation(grey[0].plane.T))
    native, logs, planes = _native_scale(grey), (math.log10(epsilon), math.log10(tests)), []
    for channel, pyramid in enumerate([grey, *colours]):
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
