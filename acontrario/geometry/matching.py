"""Which points of some curves lie along other curves."""

import numpy as np

from .._compute.arrays import Array, Complexes, Floats, Integers, as_complex, means
from .._compute.jit import kernel, subkernel, unsigned
from ..results.curves import Curves
from .neighbours import find_near, new_grid
from .tangents import unit_tangents

PARALLEL = 0.7  # the least |cosine| between two views of one edge: they differ by under 45°


@subkernel
def _are_parallel(tangent: complex, other: complex) -> bool:
    return abs(tangent.real * other.real + tangent.imag * other.imag) > PARALLEL


@kernel
def _match(
    points: Complexes, tangents: Array, others: Complexes, their_tangents: Array, radius: float
) -> Integers:
    grid = new_grid(others, radius)
    matches, found = np.empty(len(points), np.int64), np.empty(len(others) + 1, np.int32)
    last = 0
    for index in range(len(points)):
        match = -1
        # Two views of one edge advance together, which spares most searches.
        for k in range(max(last - 2, 0), min(last + 5, len(others))):
            offset = others[unsigned(k)] - points[index]
            near = offset.real**2 + offset.imag**2 <= radius**2
            if near and _are_parallel(tangents[index], their_tangents[unsigned(k)]):
                match = k
        if match < 0:
            for k in found[: find_near(grid, points[index], radius, found)]:
                if _are_parallel(tangents[index], their_tangents[k]):
                    match = k
        matches[index], last = match, match if match >= 0 else last
    return matches


def match_points(curves: Curves, others: Curves, radius: float) -> Integers:
    """For each point of the curves, a point of the others that is near and parallel, or -1."""
    points, theirs = as_complex(curves.points), as_complex(others.points)
    tangents = unit_tangents(points, curves.offsets), unit_tangents(theirs, others.offsets)
    return _match(points, tangents[0], theirs, tangents[1], float(radius))


@kernel
def _pair(
    points: Complexes, tangents: Array, radii: Floats, others: Complexes, their_tangents: Array
) -> tuple[Integers, Integers]:
    ours, our_squares = np.full(len(points), -1), np.full(len(points), np.inf)
    theirs, their_squares = np.full(len(others), -1), np.full(len(others), np.inf)
    found, done, widest, left = np.empty(len(others) + 1, np.int32), -1.0, 4.0, len(points)
    # A grid for each octave of the radii, so that a few wide ones do not slow the rest.
    while left > 0:
        grid = new_grid(others, widest)
        for k in range(len(points)):
            if radii[k] <= done or radii[k] > widest:
                continue
            left -= 1
            for j in found[: find_near(grid, points[k], radii[k], found)]:
                if len(tangents) and not _are_parallel(tangents[k], their_tangents[j]):
                    continue
                square = (others[j] - points[k]).real ** 2 + (others[j] - points[k]).imag ** 2
                if square < our_squares[k]:
                    ours[k], our_squares[k] = j, square
                if square < their_squares[j]:
                    theirs[j], their_squares[j] = k, square
        done, widest = widest, 2 * widest
    return ours, theirs


def nearest_points(
    curves: Curves, radii: Floats, others: Curves, *, parallel: bool = False
) -> tuple[Integers, Integers]:
    """Pair the points of curves with those of others within their `radii`, if asked only in parallel.

    Returns the nearest partner of each point of the curves, and of each of the others, or -1.
    """
    points, theirs = as_complex(curves.points), as_complex(others.points)
    tangents = unit_tangents(points, curves.offsets), unit_tangents(theirs, others.offsets)
    return _pair(points, tangents[0][: parallel * len(points)], radii, theirs, tangents[1])


def mean_by_curve(curves: Curves, values: Array) -> Floats:
    """The mean of a value per point, over each of some curves that all have points."""
    return means(values, curves.offsets)
