"""Where loops cross themselves or each other."""

import numpy as np

from .._compute.arrays import Array, Booleans, Complexes, Integers
from .._compute.jit import integer, kernel, subkernel

CELL = 4  # px: only steps that reach the same cell are compared


@subkernel
def _straddles(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether c and d are on opposite sides of the line through a and b."""
    line = (b - a).conjugate()
    return (line * (c - a)).imag * (line * (d - a)).imag < 0


@subkernel
def _reach(one: float, other: float) -> range:
    return range(integer(min(one, other) + 1) // CELL, integer(max(one, other) + 1) // CELL + 1)


@kernel
def _mark_crossings(
    points: Complexes, is_step: Booleans, moved: Booleans, latest: Array, crossed: Booleans
) -> None:
    """`latest` starts at -1, and gets the last entry of each cell that a moved step reaches."""
    count = 1
    for k in range(len(points) - 1):
        a, b = points[k], points[k + 1]
        rows, columns = _reach(a.imag, b.imag), _reach(a.real, b.real)
        count += len(rows) * len(columns) * is_step[k]
        if is_step[k] & (moved[k] | moved[k + 1]):
            for y in rows:
                for x in columns:
                    latest[y, x] = 0
    steps, earlier, count = np.empty(count, np.uint32), np.empty(count, np.uint32), 0
    for k in range(len(points) - 1):
        a, b = points[k], points[k + 1]
        for y in _reach(a.imag, b.imag) if is_step[k] else range(0):
            for x in _reach(a.real, b.real):
                if latest[y, x] >= 0:
                    entry, count = np.uint32(latest[y, x]), count + 1
                    steps[count], earlier[count], latest[y, x] = k, entry, count
                    while entry:
                        j, entry = steps[entry], earlier[entry]
                        c, d = points[j], points[j + 1]
                        if _straddles(a, b, c, d) & _straddles(c, d, a, b):
                            crossed[j] = crossed[j + 1] = crossed[k] = crossed[k + 1] = True


def crossed_points(
    points: Complexes, offsets: Integers, shape: tuple[int, int], moved: Booleans | None = None
) -> Booleans:
    """True at both ends of each step that crosses another. The points are within the image.

    Only the steps near the points that have `moved` are looked at, by default all.
    """
    crossed, is_step = np.zeros(len(points), bool), np.ones(len(points), bool)
    firsts, lasts = offsets[:-1], offsets[1:] - 1
    is_step[lasts] = False
    latest = np.full((shape[0] // CELL + 2, shape[1] // CELL + 2), -1, np.int32)
    _mark_crossings(points, is_step, is_step if moved is None else moved, latest, crossed)
    crossed[firsts] = crossed[lasts] = crossed[firsts] | crossed[lasts]
    return crossed
