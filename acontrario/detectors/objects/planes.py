"""The planes to search: each octave of each channel that has something of its own to show."""

import math

import numpy as np

from ...image.pyramid import Octave
from .null_model import Plane, block_deviation
from .shading import without_shading


def _is_enlarged(octave: Octave) -> bool:
    """Whether neither its noise nor any of its edges is as sharp as a pixel."""
    if octave.noise.blur <= 1:
        return False
    for axis in (0, 1):
        steps = np.diff(octave.plane, axis=axis)
        bends = np.diff(steps, axis=axis)
        if not np.fmax.reduce(abs(bends), None) < np.fmax.reduce(abs(steps), None):
            return False
    return True


def list_planes(
    pyramids: list[list[Octave]], epsilon: float, tests: int, *, shaded: bool
) -> list[Plane]:
    """From the finest to the coarsest, and grey before colour."""
    grey, *colours = pyramids
    finest = next((each for each in grey[:-1] if not _is_enlarged(each)), grey[-1]).scale
    # A step of one count in grey has the length √3 in RGB, and colour is measured by the same rule.
    pyramids = [grey] + [
        [Octave(each.plane / math.sqrt(3), each.valid_pixels, each.scale) for each in pyramid]
        for pyramid in colours
    ]
    blocks = max(block_deviation(grey[0].plane), block_deviation(grey[0].plane.T))
    logs = math.log10(epsilon), math.log10(tests)
    planes, typical = [], dict[int, float]()
    for channel, pyramid in enumerate(pyramids):
        flat = without_shading(pyramid) if shaded else [each.plane for each in pyramid]
        for k, octave in enumerate(pyramid):
            if octave.scale >= finest:
                plane = Plane.of(flat[k], pyramid[: k + 1], channel, blocks, *logs)
                # A tint must compare with the edges in grey, and not only with other tints.
                typical.setdefault(plane.scale, plane.typical)
                planes.append(plane._replace(typical=max(plane.typical, typical[plane.scale])))
    return sorted(planes, key=lambda plane: plane.scale)
