"""The direction of a curve at each of its points."""

import numpy as np

from .._compute.arrays import Array, Complexes, Integers
from .._compute.jit import kernel, unsigned


@kernel
def unit_tangents(points: Complexes, offsets: Integers) -> Array:
    """At each point, the direction from two points before it to two after."""
    tangents = np.empty(len(points), np.complex64)
    for curve in range(len(offsets) - 1):
        start, stop = offsets[curve], offsets[curve + 1]
        for k in range(start, stop):
            before, after = unsigned(max(k - 2, start)), unsigned(min(k + 2, stop - 1))
            tangents[unsigned(k)] = points[after] - points[before]
    for k in range(len(points)):
        dx, dy = tangents[k].real, tangents[k].imag
        scale = np.float32(1) / np.sqrt(dx * dx + dy * dy + np.float32(1e-20))
        tangents[k] = complex(dx * scale, dy * scale)
    return tangents
