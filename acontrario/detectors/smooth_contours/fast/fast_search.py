"""The default search. It tests few segments, in time linear in the length of the curves.

A segment is tested only if its estimated z comes near the z that it needs. When a test fails, the
estimates of the segments around it are taken to be too high by about as much. Estimates only choose
what to test: every arc returned has passed Algorithm 2.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Floats, Integers
from ...._compute.jit import kernel, subkernel, unsigned
from ..paper import SIGMA
from .estimates import LENGTH, estimate_shares, estimate_z, sum_shares
from .search import (
    Curve,
    Search,
    distinct_points,
    lay_out,
    new_search,
    next_unvalidated,
    try_every_segment,
    validate,
)
from .smoothness import circle_through, deviation, is_smooth, largest_deviation
from .validation import LONGEST_TABULATED, ArcTest, minimal_length

FIRST_SPAN, LONGEST_SPAN = 64, 256  # in pixels, for the first sweep and the second
SHORTEST = (
    0.8  # share of the minimal length: regions can hold more pixels than Equation (12) counts
)
SPARSE_SPACING = 3.0  # a user's curve with points further apart is sampled too thinly to estimate
ENDS = 8  # segments from one start that are looked at together, in vector instructions
NEARBY = 5  # points on either side of a failed segment's end, whose estimates it lowers


class Tuning(NamedTuple):
    """The fitted constants. `benchmarks/fast_search.py` finds them, by trading tests for points."""

    near: float = 0.9  # the distances of the three samples from the curve
    between: float = 1.6
    far: float = 2.4
    narrow: float = 1.4  # the widths w that the three estimates stand for
    middle: float = 1.8
    wide: float = 2.8
    sharp_gain: float = 1.12  # by which the sharp tail raises z
    margin: float = 1.2  # by which a segment's z may pass its estimate
    local_margin: float = 0.5  # the same, once a test beside it has shown the estimate's error
    drift: float = 1.0  # what that margin grows by, for each point that an end moves
    roughness: float = 2.0  # in σ: beyond segments this far from their arcs, none is smooth


class Estimates(NamedTuple):
    """What the search knows of one curve. The arrays run a little past its end."""

    sums: Array  # as `sum_shares` gives them
    z_needed: Array  # by number of steps
    points: Array  # in single precision
    middles: Array  # at i + j, the middle of the segment from i to j
    promising: Booleans  # by first point: whether any segment may be worth a test
    tried: Integers  # by first point: how far the first sweep looked
    errors: Floats  # by last point: a bound on z less its estimate, less `drift` per first point
    screened: Integers  # from one start: what `_screen` gave for each group of ends


@subkernel
def _mark_promising(known: Estimates, total: int, fewest: int, slope: float, least: float) -> bool:
    """Mark the starts of segments whose sum is at least `least + slope * length`, in one pass."""
    sums, any_promising = known.sums, False
    narrow = middle = wide = -np.inf
    for i in range(total - fewest - 1, -1, -1):
        first, last = unsigned(i), unsigned(i + fewest + 1)
        ramp = slope * sums[LENGTH, last]
        narrow = max(narrow, sums[0, last] - ramp)
        middle = max(middle, sums[1, last] - ramp)
        wide = max(wide, sums[2, last] - ramp)
        best = max(narrow - sums[0, first], middle - sums[1, first], wide - sums[2, first])
        known.promising[first] = promising = best + slope * sums[LENGTH, first] >= least
        any_promising |= promising
    return any_promising


@subkernel
def _screen(known: Estimates, tuning: Tuning, i: int, j: int) -> int:
    """Look at the segments from i to j and the next few ends, at four of their points each.

    Bit k is set if the one to j + k may be smooth and meaningful. Bit ENDS is set if any is near
    enough to smooth for a longer one to be.
    """
    real, points, start, steps = np.float32, known.points, known.points[unsigned(i)], j - i
    a, b = points[unsigned(i + (steps + 4) // 7)], points[unsigned(i + (steps + 3) // 3)]
    c, d = points[unsigned(i + (2 * steps + 2) // 3)], points[unsigned(j - steps // 12)]
    margin, roughness, bits = real(tuning.margin), real(tuning.roughness**2), np.int32(0)
    for k in range(ENDS):
        end, middle = points[unsigned(j + k)], known.middles[unsigned(i + j + k)]
        circle = circle_through(end - start, middle - start, real(SIGMA))
        limit = largest_deviation(circle)
        worst = max(deviation(circle, a - start), deviation(circle, b - start))
        worst = max(worst, deviation(circle, c - start), deviation(circle, d - start))
        enough = estimate_z(known.sums, i, j + k) + margin >= known.z_needed[unsigned(steps + k)]
        own = np.int32((worst < limit) & enough) << np.int32(k)
        bits = np.int32(bits | np.int32(own) | np.int32(worst < roughness * limit) << ENDS)
    return int(bits)


@subkernel
def _try_segment(
    search: Search, curve: Curve, known: Estimates, tuning: Tuning, i: int, j: int
) -> bool:
    surplus = estimate_z(known.sums, i, j) - known.z_needed[unsigned(j - i)]
    if surplus + known.errors[unsigned(j)] + tuning.drift * i < 0:
        return False
    if not is_smooth(curve.points, i, j):
        return False
    lack = validate(search, curve, i, j)
    for k in range(max(j - NEARBY, 0), min(j + NEARBY + 1, len(curve.points)) if lack else 0):
        error = tuning.local_margin - lack - surplus + tuning.drift * (abs(k - j) - i)
        known.errors[unsigned(k)] = min(known.errors[unsigned(k)], error)
    return not lack


@subkernel
def _sweep(
    search: Search,
    curve: Curve,
    known: Estimates,
    tuning: Tuning,
    spans: tuple[int, int],
    second: bool,
) -> bool:
    """Go once along a curve. Returns whether a second sweep would have anything to try.

    The first starts only from points not yet validated, so it crosses a clean curve in long strides.
    The second tries the rest: longer segments, and those that reach out of a validated stretch.
    """
    (fewest, most), total = spans, len(curve.points)
    for k in range(total):
        known.errors[k] = np.inf
    unvalidated, unfinished = 0, False
    for i in range(min(curve.size, total - fewest)):
        if not known.promising[i]:
            continue
        unvalidated = next_unvalidated(curve, max(unvalidated, i))
        nearest, farthest = (
            max(i + fewest, unvalidated, known.tried[i] + 1),
            min(i + most, total - 1),
        )
        if farthest < nearest or (i < unvalidated and not second):
            continue
        groups, goes_on = 0, True
        while goes_on and nearest + ENDS * groups <= farthest:
            known.screened[groups] = bits = _screen(known, tuning, i, nearest + ENDS * groups)
            groups, goes_on = groups + 1, bits >> ENDS > 0
        known.tried[i] = farthest if goes_on else total
        unfinished |= goes_on and farthest < total - 1
        # The longest segment goes first.
        found = False
        while groups and not found:
            groups -= 1
            j = nearest + ENDS * groups
            bits = known.screened[groups] & (1 << min(ENDS, farthest + 1 - j)) - 1
            while bits and not found:
                k = HIGHEST_BIT[bits]
                bits ^= 1 << k
                found = _try_segment(search, curve, known, tuning, i, j + k)
        unfinished |= found
    return unfinished


HIGHEST_BIT = np.array([bits.bit_length() - 1 for bits in range(1 << ENDS)])


@kernel
def search_fast(
    difference: Array,
    test: ArcTest,
    z_needed: Floats,
    points: Complexes,
    offsets: Integers,
    tuning: Tuning,
) -> tuple[Array, int]:
    """Returns the meaningful arcs, and the number tested."""
    search, minimal = new_search(difference, test, z_needed, offsets), minimal_length(test)
    shares = estimate_shares(
        difference, test.offset, points, offsets, (tuning.near, tuning.between, tuning.far)
    )
    gain = math.sqrt(6) * (tuning.sharp_gain if test.sharp_tail else 1.0)
    factors = gain * tuning.narrow**0.5, gain * tuning.middle**0.5, gain * tuning.wide**0.5
    n = len(search.points) + ENDS + 1
    known = Estimates(
        np.zeros((4, n), np.float32),
        np.zeros(n, np.float32),
        np.zeros(n, np.complex64),
        np.zeros(2 * n, np.complex64),
        np.empty(n, np.bool_),
        np.empty(n, np.int64),
        np.empty(n),
        np.empty(n, np.int64),
    )
    for number in range(len(offsets) - 1):
        own = points[offsets[number] : offsets[number + 1]]
        size = distinct_points(own)
        total = len(own) if size == len(own) else 2 * size - 1
        sum_shares(shares, offsets[number], size, total, factors, known.sums)
        shortest, length = SHORTEST * minimal, np.float64(known.sums[LENGTH, size])
        if not shortest <= length < np.inf:
            continue
        spacing = length / (len(own) - 1)
        if spacing > SPARSE_SPACING:
            try_every_segment(search, lay_out(search, number, own, True))
            continue
        stretch = max(1.0, 4 * minimal / FIRST_SPAN) / min(spacing, 1.0)
        fewest, most = max(int(shortest / spacing), 1), min(int(LONGEST_SPAN * stretch), size - 1)
        # The sum that a segment needs is concave in its length, so that its chord is a lower bound.
        longest = max(most * spacing, shortest + 1)
        low = (z_needed[int(min(shortest, LONGEST_TABULATED))] - tuning.margin) * shortest**0.5
        high = (z_needed[int(min(longest, LONGEST_TABULATED))] - tuning.margin) * longest**0.5
        slope = (high - low) / (longest - shortest)
        if not _mark_promising(known, total, fewest, slope, low - slope * shortest):
            continue
        curve = lay_out(search, number, own, True)
        for k in range(total):
            known.points[k] = known.middles[2 * k] = known.middles[2 * k + 1] = (
                curve.points[k] - own[0]
            )
            known.tried[k] = 0
        for steps in range(fewest, most + 1):
            known.z_needed[steps] = z_needed[int(min(steps * spacing, LONGEST_TABULATED))]
        for second in (False, True):
            spans = fewest, most if second else min(int(FIRST_SPAN * stretch), most)
            if not _sweep(search, curve, known, tuning, spans, second):
                break
    return search.arcs[: search.counts[0]], search.counts[1]
