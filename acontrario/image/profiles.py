"""The values of a plane on both sides of curves."""

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Complexes, Floats, Integers, as_complex, read_only
from .._compute.jit import integer, kernel, subkernel, unsigned
from ..geometry.tangents import unit_tangents
from ..results.curves import Curves


@subkernel
def interpolate(plane: Array, position: complex) -> float:
    """The bilinear value at x + iy, or at the nearest point of a plane of at least 2 x 2 pixels."""
    x = min(max(position.real, 0.0), plane.shape[1] - 1.001)
    y = min(max(position.imag, 0.0), plane.shape[0] - 1.001)
    left, top = unsigned(integer(x)), unsigned(integer(y))
    right, bottom, x, y = left + unsigned(1), top + unsigned(1), x - left, y - top
    above = plane[top, left] + x * (plane[top, right] - plane[top, left])
    below = plane[bottom, left] + x * (plane[bottom, right] - plane[bottom, left])
    return float(above + y * (below - above))


@kernel
def _mean_profiles(
    plane: Array, points: Complexes, tangents: Array, offsets: Integers, distances: Floats
) -> Floats:
    means, values = np.zeros((len(offsets) - 1, len(distances))), np.empty(len(distances))
    for curve in range(len(means)):
        count = 0
        for k in range(offsets[curve], offsets[curve + 1], 3):
            total = 0.0
            for j in range(len(values)):
                values[j] = interpolate(plane, points[k] + tangents[k] * complex(0, distances[j]))
                total += values[j]
            if total == total:
                count += 1
                for j in range(len(values)):
                    means[curve, j] += (values[j] - means[curve, j]) / count
    return means


def mean_profiles(plane: Array, curves: Curves, distances: ArrayLike) -> Floats:
    """For each curve, the plane's mean value at each distance to its right, missing pixels aside."""
    points = as_complex(curves.points)
    tangents = unit_tangents(points, curves.offsets)
    return _mean_profiles(
        read_only(plane), points, tangents, curves.offsets, np.array(distances, float)
    )
