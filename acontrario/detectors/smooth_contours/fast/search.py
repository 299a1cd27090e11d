"""Which segments of the candidate curves are tested: three searches over one validation."""

import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Floats, Integers
from ...._compute.jit import kernel, subkernel, unsigned
from ....geometry.arcs import arc_length
from ....image.blur import SIGMA
from ....nfa.tails import normal_tail
from .regions import WIDTHS, Band, fit_arc, gather_band
from .smoothness import stays_within
from .validation import (
    FEWEST_PIXELS,
    Tally,
    Test,
    best_operator,
    bound_u,
    log_nfa_of,
    new_scratch,
    settle_u,
)

# What a search records of each arc that validates.
FOUND = np.dtype(
    [(name, np.int64) for name in ("curve", "first", "last", "operator", "n", "m")]
    + [(name, np.float64) for name in ("u", "length", "curvature", "log_nfa")]
)
LONGEST_TABULATED = 256
SHARP_GAIN = 1.25  # by which the sharp tail raises the z of a short, perfect contour


class Chain(NamedTuple):
    """One candidate curve. A loop is laid out twice, so that a segment can run across its start."""

    number: int
    points: Complexes
    size: int  # distinct points
    meaningful: Booleans  # for each of `points`


class Bench(NamedTuple):
    """What one thread tests with, and where it writes what it finds."""

    test: Test
    z_needed: Floats  # by arc length
    band: Band
    tally: Tally
    found: Array
    counts: Integers  # arcs found, and arcs tested


@kernel
def tabulate_z_needed(log_tests: float, log_epsilon: float) -> Floats:
    """For each whole length, a z just below the smallest that gives NFA <= ε."""
    table, z = np.empty(LONGEST_TABULATED + 1), -8.0
    for length in range(1, len(table)):
        log_p = log_epsilon - log_tests - 2 * math.log10(length)
        for step in (1.0, 0.1, 0.01):
            while (length == 1 or step < 1) and normal_tail(z + step) > log_p:
                z += step
        table[length] = z if z > -8 else -1e9
    table[0] = table[1]
    return table


def minimal_steps(z_needed: Floats, sharp_tail: bool = False) -> int:
    """Equation (12): the shortest arc that a perfect contour would validate."""
    n = np.arange(1, len(z_needed)) * WIDTHS[-1]
    enough = np.sqrt(3 * n * n / (2 * n + 1)) * (SHARP_GAIN if sharp_tail else 1) >= z_needed[1:]
    return int(np.argmax(enough)) + 1 if enough.any() else len(z_needed)


@subkernel
def validate(bench: Bench, chain: Chain, first: int, last: int) -> float:
    """Test a smooth segment, and mark and record it if it is meaningful.

    Returns 0 if it is, and else about how much z it lacks.
    """
    test, band, tally = bench.test, bench.band, bench.tally
    arc = fit_arc(chain.points, first, last)
    length = arc_length(arc)
    if not 1 <= length <= test.longest:
        return 1e-9
    bench.counts[1] += 1
    needed = bench.z_needed[int(min(length, LONGEST_TABULATED))]
    count = gather_band(arc, test.difference, band)
    bound_u(band, count, test.offset, tally)
    verdict = best_operator(tally, test, FEWEST_PIXELS)
    if verdict.operator < 0:
        return 1e-9
    if verdict.z < needed:
        return needed - verdict.z
    settle_u(band, count, tally)
    verdict = best_operator(tally, test, FEWEST_PIXELS)
    log_nfa = log_nfa_of(test, length, verdict)
    if log_nfa > test.log_epsilon:
        return 1e-9

    row = bench.found[bench.counts[0]]
    bench.counts[0] += 1
    row["curve"], row["first"], row["last"] = chain.number, first, last
    row["operator"], row["n"], row["m"], row["u"] = (
        verdict.operator,
        verdict.n,
        verdict.m,
        verdict.u,
    )
    row["length"], row["curvature"], row["log_nfa"] = length, arc.curvature, log_nfa
    for k in range(first, last + 1):
        chain.meaningful[k] = True
        twin = k + chain.size if k < chain.size else k - chain.size
        if twin < len(chain.meaningful):
            chain.meaningful[twin] = True
    return 0.0


@subkernel
def next_unvalidated(chain: Chain, start: int) -> int:
    while start < len(chain.points) and chain.meaningful[unsigned(start)]:
        start += 1
    return start


@kernel
def new_bench(
    test: Test, z_needed: Floats, offsets: Integers, found: Array, counts: Integers
) -> tuple[Bench, Complexes, Booleans]:
    """A bench, and room to lay out the longest of these curves."""
    most = 0
    for curve in range(len(offsets) - 1):
        most = max(most, offsets[curve + 1] - offsets[curve])
    band, tally = new_scratch(test.longest)
    bench = Bench(test, z_needed, band, tally, found, counts)
    return bench, np.empty(2 * most, np.complex128), np.empty(2 * most, np.bool_)


@subkernel
def lay_out(
    points: Complexes, cyclic: bool, room: Complexes, meaningful: Booleans
) -> tuple[int, int]:
    """Copy a curve into `room`. Returns its number of distinct points, and of points laid out."""
    size = total = len(points)
    if size > 2 and points[0] == points[-1]:
        size -= 1
        total = 2 * size - 1 if cyclic else total
    for k in range(total):
        room[k], meaningful[k] = points[unsigned(k if k < size else k - size)], False
    return size, total


@kernel
def search_published(
    test: Test,
    z_needed: Floats,
    points: Complexes,
    offsets: Integers,
    minimal: int,
    found: Array,
    counts: Integers,
) -> None:
    """Algorithm 1, with its `used` flags."""
    bench, room, meaningful = new_bench(test, z_needed, offsets, found, counts)
    used = np.empty(len(meaningful), np.bool_)
    for number in range(len(offsets) - 1):
        size, total = lay_out(
            points[offsets[number] : offsets[number + 1]], False, room, meaningful
        )
        chain = Chain(number, room[:total], size, meaningful[:total])
        for k in range(total):
            used[k] = False
        for i in range(total):
            for j in range(total - 1, i + minimal - 1, -1):
                if used[i] and used[j]:
                    continue
                if stays_within(room, i, j, SIGMA):
                    margin = 3 if validate(bench, chain, i, j) else 0
                    for k in range(i + margin, j - margin + 1):
                        used[k] = True


@subkernel
def test_every_segment(bench: Bench, chain: Chain) -> None:
    """Test each smooth segment that could add a point, the longest from each start first."""
    points, unvalidated = chain.points, 0
    for i in range(chain.size):
        unvalidated = next_unvalidated(chain, max(unvalidated, i))
        for j in range(min(len(points), i + chain.size) - 1, max(i, unvalidated - 1), -1):
            chord = points[j] - points[i]
            if chord.real**2 + chord.imag**2 > bench.test.longest**2:
                continue
            if stays_within(points, i, j, SIGMA) and not validate(bench, chain, i, j):
                break


@kernel
def search_exhaustive(
    test: Test,
    z_needed: Floats,
    points: Complexes,
    offsets: Integers,
    minimal: int,
    found: Array,
    counts: Integers,
) -> None:
    """Every segment, even below the minimal length, which is only an estimate."""
    bench, room, meaningful = new_bench(test, z_needed, offsets, found, counts)
    for number in range(len(offsets) - 1):
        size, total = lay_out(points[offsets[number] : offsets[number + 1]], True, room, meaningful)
        test_every_segment(bench, Chain(number, room[:total], size, meaningful[:total]))
