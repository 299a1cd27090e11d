"""Which segments of the candidate curves are tested: what all searches share, and the two slow ones."""

from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Floats, Integers
from ...._compute.jit import kernel, subkernel, unsigned
from ....geometry.arcs import arc_length
from ..paper import FEWEST_PIXELS, WIDTHS
from .regions import Regions, gather_regions
from .smoothness import circular_arc, is_smooth
from .validation import (
    LONGEST_TABULATED,
    ArcTest,
    PairCounts,
    best_operator,
    bound_u,
    count_u,
    log_nfa_of,
    minimal_length,
    new_room,
)

ARCS = np.dtype(
    [
        ("curve", np.int64),
        ("first", np.int64),  # index of the segment's first point in that curve
        ("last", np.int64),  # on a loop, it may run past the end and start again
        ("start", np.float64, 2),  # the three points that define the arc
        ("middle", np.float64, 2),
        ("end", np.float64, 2),
        ("length", np.float64),
        ("curvature", np.float64),  # 0 for a line; positive if it bulges toward the bright side
        ("width", np.float64),
        ("gap", np.float64),
        ("n", np.int64),  # pixels in region A, the dark one
        ("m", np.int64),
        ("u", np.float64),
        ("log_nfa", np.float64),
    ]
)
BARELY = 1e-9  # the z that a failed arc is said to lack when no figure is known


class Curve(NamedTuple):
    """One candidate. A loop may be laid out twice, so that a segment can run across its start."""

    number: int
    points: Complexes
    size: int  # distinct points
    meaningful: Booleans  # for each of `points`


class Search(NamedTuple):
    """What one thread tests arcs with, and what it has found."""

    difference: Array  # D, with NaN for missing pixels
    test: ArcTest
    z_needed: Floats  # by arc length
    minimal_length: int
    regions: Regions
    pairs: PairCounts
    points: Complexes  # room for a curve
    meaningful: Booleans
    arcs: Array
    counts: Integers  # of arcs found, and of arcs tested


@kernel
def new_search(difference: Array, test: ArcTest, z_needed: Floats, offsets: Integers) -> Search:
    most = 0
    for curve in range(len(offsets) - 1):
        most = max(most, offsets[curve + 1] - offsets[curve])
    regions, pairs = new_room(test.longest)
    points, meaningful = np.empty(2 * most, np.complex128), np.empty(2 * most, np.bool_)
    arcs = np.empty(offsets[-1], ARCS)  # each adds a point, so there are no more arcs than points
    counts = np.zeros(2, np.int64)
    minimal = minimal_length(test)
    return Search(
        difference, test, z_needed, minimal, regions, pairs, points, meaningful, arcs, counts
    )


@subkernel
def count_points(points: Complexes, cyclic: bool) -> tuple[int, int]:
    """The number of a curve's distinct points, and of those that are laid out."""
    closed = len(points) > 2 and points[0] == points[-1]
    size = len(points) - closed
    return size, 2 * size - 1 if cyclic and closed else len(points)


@subkernel
def z_needed_at(search: Search, length: float) -> float:
    return float(search.z_needed[int(min(length, LONGEST_TABULATED))])


@subkernel
def lay_out(search: Search, number: int, points: Complexes, cyclic: bool) -> Curve:
    """Only subkernels may call this: a kernel would free the arrays that it returns."""
    size, total = count_points(points, cyclic)
    for k in range(total):
        search.points[k] = points[unsigned(k if k < size else k - size)]
        search.meaningful[k] = False
    return Curve(number, search.points[:total], size, search.meaningful[:total])


@subkernel
def validate(search: Search, curve: Curve, first: int, last: int) -> float:
    """Lines 18 to 21 of Algorithm 1: test a smooth segment, and record it if it is meaningful.

    Returns 0 if it is, and else about how much z it lacks.
    """
    test, regions, pairs, points = search.test, search.regions, search.pairs, curve.points
    arc = circular_arc(points, first, last)
    length = arc_length(arc)
    if not 1 <= length <= test.longest:
        return BARELY
    search.counts[1] += 1
    needed = z_needed_at(search, length)
    count = gather_regions(arc, search.difference, regions)
    bound_u(regions, count, test.offset, pairs)
    best = best_operator(pairs, test, FEWEST_PIXELS)
    if best.operator < 0:
        return BARELY
    if best.z < needed:
        return float(needed - best.z)
    count_u(regions, count, pairs)
    best = best_operator(pairs, test, FEWEST_PIXELS)
    log_nfa = log_nfa_of(test, length, best)
    if log_nfa > test.log_epsilon:
        return float(max(needed - best.z, BARELY))

    row = search.arcs[search.counts[0]]
    search.counts[0] += 1
    row["curve"], row["first"], row["last"] = curve.number, first, last
    for xy, k in ((row["start"], first), (row["middle"], (first + last) // 2), (row["end"], last)):
        xy[0], xy[1] = points[k].real, points[k].imag
    row["length"], row["curvature"] = length, arc.curvature
    row["width"], row["gap"] = WIDTHS[best.operator >> 1], best.operator & 1
    row["n"], row["m"], row["u"], row["log_nfa"] = best.n, best.m, best.u, log_nfa
    for k in range(first, last + 1):
        curve.meaningful[k] = True
        twin = k + curve.size if k < curve.size else k - curve.size
        if twin < len(points):
            curve.meaningful[twin] = True
    return 0.0


@subkernel
def next_unvalidated(curve: Curve, start: int) -> int:
    while start < len(curve.points) and curve.meaningful[unsigned(start)]:
        start += 1
    return start


@subkernel
def _try_as_published(search: Search, number: int, points: Complexes, used: Booleans) -> None:
    curve = lay_out(search, number, points, False)
    for i in range(len(used)):
        for j in range(len(used) - 1, i + search.minimal_length - 1, -1):
            if not (used[i] and used[j]) and is_smooth(curve.points, i, j):
                ends = 3 if validate(search, curve, i, j) else 0
                for k in range(i + ends, j - ends + 1):
                    used[k] = True


@kernel
def search_published(
    difference: Array, test: ArcTest, z_needed: Floats, points: Complexes, offsets: Integers
) -> tuple[Array, int]:
    """Lines 9 to 22 of Algorithm 1. Returns the meaningful arcs, and the number tested."""
    search = new_search(difference, test, z_needed, offsets)
    for number in range(len(offsets) - 1):
        own = points[offsets[number] : offsets[number + 1]]
        _try_as_published(search, number, own, np.zeros(len(own), np.bool_))
    return search.arcs[: search.counts[0]], search.counts[1]


@subkernel
def _try_every_segment(search: Search, number: int, own: Complexes) -> None:
    """Test each smooth segment that could add a point, the longest from each start first."""
    curve = lay_out(search, number, own, True)
    points, unvalidated = curve.points, 0
    for i in range(curve.size):
        unvalidated = next_unvalidated(curve, max(unvalidated, i))
        for j in range(min(len(points), i + curve.size) - 1, max(i, unvalidated - 1), -1):
            chord = points[j] - points[i]
            if chord.real**2 + chord.imag**2 > search.test.longest**2:
                continue
            if is_smooth(points, i, j) and not validate(search, curve, i, j):
                break


@kernel
def search_exhaustive(
    difference: Array, test: ArcTest, z_needed: Floats, points: Complexes, offsets: Integers
) -> tuple[Array, int]:
    """Every segment, even below the minimal length, which is only an estimate."""
    search = new_search(difference, test, z_needed, offsets)
    for number in range(len(offsets) - 1):
        _try_every_segment(search, number, points[offsets[number] : offsets[number + 1]])
    return search.arcs[: search.counts[0]], search.counts[1]
