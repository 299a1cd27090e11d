"""The values of a plane on both sides of curves."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Complexes, Floats, Integers, as_complex, read_only
from .._compute.jit import integer, kernel, subkernel, unsigned
from ..geometry.tangents import unit_tangents
from ..results.curves import Curves


@subkernel
def clamp(value: float, low: float, high: float) -> float:
    """The nearest number from `low` to `high`. NaN gives `low`, so that it is safe as an index."""
    value = value if value > low else low
    return value if value < high else high


@subkernel
def interpolate_flat(pixels: Any, start: int, shape: tuple[int, ...], position: complex) -> float:
    """`interpolate` on a plane whose rows lie end to end in `pixels`, from `start`."""
    height, width = shape
    x, y = clamp(position.real, 0.0, width - 1.001), clamp(position.imag, 0.0, height - 1.001)
    column, row = integer(x), integer(y)
    k = start + row * width + column
    a, b = pixels[unsigned(k)], pixels[unsigned(k + 1)]
    c, d = pixels[unsigned(k + width)], pixels[unsigned(k + width + 1)]
    above, below = a + (x - column) * (b - a), c + (x - column) * (d - c)
    return float(above + (y - row) * (below - above))


@subkernel
def interpolate(plane: Array, position: complex) -> float:
    """The bilinear value at x + iy, or at the nearest point of a plane of at least 2 x 2 pixels."""
    return interpolate_flat(plane.flat, 0, plane.shape, position)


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
