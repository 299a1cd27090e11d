"""Where loops cross themselves or each other."""

import numpy as np

from .._compute.arrays import Booleans, Complexes, Integers
from .._compute.jit import integer, kernel, subkernel

CELL = 4  # px: only steps that reach the same cell are compared


@subkernel
def _straddles(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether c and d are on opposite sides of the line through a and b."""
    line = (b - a).conjugate()
    return (line * (c - a)).imag * (line * (d - a)).imag < 0


@subkernel
def _cells(one: float, other: float) -> range:
    return range(integer(min(one, other) + 1) // CELL, integer(max(one, other) + 1) // CELL + 1)


@kernel
def crossed_points(points: Complexes, offsets: Integers, shape: tuple[int, int]) -> Booleans:
    """True at both ends of each step that crosses another. The points are within the image."""
    entries = 0
    for loop in range(len(offsets) - 1):
        for k in range(offsets[loop], offsets[loop + 1] - 1):
            a, b = points[k], points[k + 1]
            entries += len(_cells(a.real, b.real)) * len(_cells(a.imag, b.imag))
    latest = np.zeros((shape[0] // CELL + 2, shape[1] // CELL + 2), np.int32)
    steps, earlier = np.empty(entries + 1, np.int32), np.empty(entries + 1, np.int32)
    crossed, entries = np.zeros(len(points), np.bool_), 0
    for loop in range(len(offsets) - 1):
        for k in range(offsets[loop], offsets[loop + 1] - 1):
            a, b = points[k], points[k + 1]
            for y in _cells(a.imag, b.imag):
                for x in _cells(a.real, b.real):
                    entry, entries = latest[y, x], entries + 1
                    steps[entries], earlier[entries], latest[y, x] = k, entry, entries
                    while entry:
                        j, entry = steps[entry], earlier[entry]
                        c, d = points[j], points[j + 1]
                        if _straddles(a, b, c, d) & _straddles(c, d, a, b):
                            crossed[j] = crossed[j + 1] = crossed[k] = crossed[k + 1] = True
    for loop in range(len(offsets) - 1):
        first, last = offsets[loop], offsets[loop + 1] - 1
        crossed[first] = crossed[last] = crossed[first] | crossed[last]
    return crossed
