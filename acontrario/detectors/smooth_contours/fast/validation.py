"""Algorithm 2: the Mann-Whitney U and the NFA of the six operators of an arc, counted together.

Most arcs fail, and a histogram is enough to show it. Only the others have their U counted exactly.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Floats, Integers
from ...._compute.jit import kernel, subkernel, unsigned
from ....nfa.tails import mann_whitney_bound, mann_whitney_z, normal_tail, z_of_tail
from ..paper import WIDTHS, W
from .regions import FIRST_ZONE_OF_B, OUTSIDE, Regions, holds_ring

BINS = 64
# A bin of the histogram holds four counts of 16 bits, one for each ring. A product with this number
# adds them into the highest.
ALL_RINGS = 0x0001_0001_0001_0001
LONGEST_TABULATED = 256


class ArcTest(NamedTuple):
    """What the operators of a plane are held to."""

    offset: float
    log_tests: float  # log10 of Equation (9), without its factor L²
    log_epsilon: float
    longest: float  # √(XY), the longest arc that Equation (9) counts
    operators: int  # bit k is set if operator k is tried. It has width k // 2 and gap k % 2.
    sharp_tail: bool  # beyond the paper: where it is lower, bound the tail of U by counting


class PairCounts(NamedTuple):
    """Room to count the pairs of pixels that B wins, for all the operators."""

    totals: Integers  # rows of n, m and 2U, with a column for each operator
    bins: Array  # for each pixel, 4 * bin + ring
    histogram: Integers  # the bins of A, then of B, then of the pixels outside
    sorted_values: Array  # bin after bin
    sorted_rings: Array
    bin_ends: Integers  # among those


class Statistic(NamedTuple):
    """The U of one operator."""

    z: float
    operator: int  # -1 if none has enough pixels
    n: int
    m: int
    u: float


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


@kernel
def minimal_length(test: ArcTest) -> int:
    """Equation (12): the shortest arc that a perfect contour would validate."""
    length = 1
    while True:
        n = length * WIDTHS[-1]
        log_p = normal_tail(mann_whitney_z(n * n, n, n))
        if test.sharp_tail:
            log_p = min(log_p, mann_whitney_bound(float(round(n) ** 2), round(n), round(n)))
        if test.log_tests + 2 * math.log10(length) + log_p <= test.log_epsilon:
            return length
        length += 1


@subkernel
def log_nfa_of(test: ArcTest, length: float, statistic: Statistic) -> float:
    """Equation (10)."""
    _, operator, n, m, u = statistic
    log_p = normal_tail(mann_whitney_z(u, float(n), float(m))) if operator >= 0 else 0.0
    if test.sharp_tail:
        log_p = min(log_p, mann_whitney_bound(u, n, m))
    return test.log_tests + 2 * math.log10(length) + log_p


@kernel
def new_room(longest: float) -> tuple[Regions, PairCounts]:
    """Room for the operators of arcs up to that length."""
    size = int(16 * longest) + 256
    whole, real = np.empty((4, size), np.int32), np.empty((2, size), np.float32)
    return Regions(whole[0], whole[1], real[0]), PairCounts(
        np.empty((3, W), np.int64),
        whole[2],
        np.empty(3 * BINS, np.int64),
        real[1],
        whole[3],
        np.empty(3 * BINS, np.int64),
    )


@subkernel
def _assign_bins(regions: Regions, count: int, offset: float, bins: Array) -> None:
    """Add the offset to A (line 4), and bin the values over twice their mean size on either side."""
    _, zones, values = regions
    real = np.float32
    shift, centre, spread = real(offset), real(offset / 2), real(1e-20)
    for k in range(0, count, 7):
        size = abs(values[unsigned(k)] - centre)
        spread += size if size == size else real(0)
    scale = real(BINS / 4 * count / 7) / spread
    for k in range(count):
        value = values[k] + (shift if zones[k] < FIRST_ZONE_OF_B else real(0))
        zone = zones[k] if value == value else np.int32(OUTSIDE)
        position = (value - centre) * scale + real(BINS / 2)
        position = min(position, real(BINS - 1)) if position > real(0) else real(0)
        values[k], zones[k] = value, zone
        bins[k] = 4 * (np.int32(position) + BINS * (zone >> 2)) + (zone & 3)


@subkernel
def _by_operator(counts: int) -> tuple[np.uint32, ...]:
    """From a count for each ring, 16 bits apart, the count for each of the six operators."""
    whole = np.uint32
    low, high = whole(counts), whole(counts >> 32)
    central, narrow = whole(low & 0xFFFF), whole(low >> 16)
    middle = whole(narrow + (high & 0xFFFF))
    wide = whole(middle + (high >> 16))
    return (
        whole(narrow + central),
        narrow,
        whole(middle + central),
        middle,
        whole(wide + central),
        wide,
    )


@subkernel
def bound_u(regions: Regions, count: int, offset: float, pairs: PairCounts) -> None:
    """Bound U from above without sorting: a pixel of B beats those of A up to its own bin."""
    histogram, by_ring = pairs.histogram, pairs.histogram.view(np.uint16)
    _assign_bins(regions, count, offset, pairs.bins)
    for index in range(2 * BINS):
        histogram[index] = 0
    for k in range(count):
        by_ring[unsigned(pairs.bins[k])] += 1
    in_a = in_b = 0
    for index in range(BINS):
        in_a += histogram[index]
        in_b += histogram[BINS + index]
        histogram[2 * BINS + index] = in_a
    whole = np.uint32
    u0 = u1 = u2 = u3 = u4 = u5 = whole(0)  # a loop over the operators would not be vectorized
    for index in range(BINS):
        a, b = _by_operator(histogram[2 * BINS + index]), _by_operator(histogram[BINS + index])
        u0, u1, u2 = whole(u0 + a[0] * b[0]), whole(u1 + a[1] * b[1]), whole(u2 + a[2] * b[2])
        u3, u4, u5 = whole(u3 + a[3] * b[3]), whole(u4 + a[4] * b[4]), whole(u5 + a[5] * b[5])
    n, m, u = _by_operator(in_a), _by_operator(in_b), (u0, u1, u2, u3, u4, u5)
    for k in range(W):
        pairs.totals[0, k], pairs.totals[1, k], pairs.totals[2, k] = n[k], m[k], 2 * np.int64(u[k])


@subkernel
def count_u(regions: Regions, count: int, pairs: PairCounts) -> None:
    """Turn the bound into Equation (2), by comparing the pairs that share a bin."""
    totals, bins, histogram, values, rings, ends = pairs
    place = 0
    for index in range(3 * BINS):
        ends[index] = place
        place += (histogram[index] * ALL_RINGS >> 48 & 0xFFFF) * (index < 2 * BINS)
    for k in range(count):
        index = unsigned(bins[k] >> 2)
        at = unsigned(ends[index])
        values[at], rings[at] = regions.values[k], bins[k] & 3
        ends[index] += 1
    for index in range(BINS):
        if (histogram[index] == 0) | (histogram[BINS + index] == 0):
            continue
        start, stop = ends[index - 1] if index else 0, ends[index]
        for b in range(ends[BINS + index - 1], ends[BINS + index]):
            value, ring, losses = values[unsigned(b)], rings[unsigned(b)], 0
            for k in range(stop - start):
                a = unsigned(start + k)
                losses += (
                    np.int64(values[a] > value) + np.int64(values[a] >= value) << 16 * rings[a]
                )
            lost = _by_operator(losses)
            for k in range(W):
                totals[2, k] -= np.int64(lost[k]) * holds_ring(k, ring)


@subkernel
def best_operator(pairs: PairCounts, test: ArcTest, fewest: int) -> Statistic:
    """The operator with the largest z. They share L, so it also has the smallest NFA."""
    best = Statistic(-math.inf, -1, 0, 0, 0.0)
    for operator in range(W):
        n, m, u = (
            pairs.totals[0, operator],
            pairs.totals[1, operator],
            pairs.totals[2, operator] / 2,
        )
        if test.operators >> operator & 1 and min(n, m) >= fewest:
            z = mann_whitney_z(u, float(n), float(m))
            log_p = mann_whitney_bound(u, n, m) if test.sharp_tail else 0.0
            if log_p < -3:
                z = max(z, z_of_tail(log_p))
            if z > best.z:
                best = Statistic(z, operator, n, m, u)
    return best
