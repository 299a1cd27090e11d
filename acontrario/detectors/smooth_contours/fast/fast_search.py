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
    count_points,
    lay_out,
    new_search,
    next_unvalidated,
    validate,
    z_needed_at,
)
from .smoothness import circle_through, deviation, is_smooth, largest_deviation
from .validation import ArcTest

FIRST_SPAN, LONGEST_SPAN = 64, 256  # in pixels, for the first sweep and the second
SHORTEST = 0.9  # of the minimal length: regions can hold more pixels than Equation (12) counts
SPARSE_SPACING = 3.0  # a user's curve with points further apart is sampled too thinly to estimate
ENDS = 8  # segments from one start that are looked at together, in vector instructions
BITS = np.array([1 << k for k in range(ENDS)], np.int32)
HIGHEST_BIT = np.array([bits.bit_length() - 1 for bits in range(1 << ENDS)])
NEARBY = 5  # points on either side of a failed segment's end, whose estimates it lowers


class Tuning(NamedTuple):
    """The fitted constants. `benchmarks/fast_search.py` finds them, by trading tests for points."""

    sharp_gain: float = 1.15  # by which the sharp tail raises z
    margin: float = 2.0  # by which a segment's z may pass its estimate
    short_cost: float = 2.5  # taken off that margin at the minimal length, and less as 1 / L²
    local_margin: float = 0.1  # the margin once a test has shown the estimate's error
    drift: float = 1.1  # what that margin grows by, for each point that an end moves
    roughness: float = 1.5  # in σ: beyond segments this far from their arcs, none is smooth


# Under these, every smooth segment is tested.
UNLIMITED = Tuning(margin=1e6, local_margin=1e7, roughness=1e6)


class Spans(NamedTuple):
    """Numbers of steps in the segments of one curve."""

    fewest: int
    first_sweep: int  # the most that it tries
    most: int


class Estimates(NamedTuple):
    """What the search knows of one curve. The arrays run a little past its end."""

    sums: Array  # as `sum_shares` gives them
    z_needed: Array  # by number of steps
    # Rows of x and y in single precision: of each point, and at i + j of the middle from i to j.
    points: Array
    middles: Array
    promising: Booleans  # by first point: whether any segment may be worth a test
    tried: Integers  # by first point: how far the first sweep looked
    errors: Array  # by last point: a bound on z less its estimate, less `drift` per first point
    screened: Integers  # from one start: what `_screen` gave for each group of ends


@subkernel
def _z_wanted(search: Search, tuning: Tuning, length: float) -> float:
    """The z that a segment needs, and more if it is short."""
    return z_needed_at(search, length) + tuning.short_cost * (search.minimal_length / length) ** 2


@subkernel
def _sum_wanted(search: Search, tuning: Tuning, length: float) -> float:
    return (_z_wanted(search, tuning, length) - tuning.margin) * math.sqrt(length)


@subkernel
def _line_under_sums(
    search: Search, tuning: Tuning, shortest: float, longest: float
) -> tuple[float, float]:
    """The slope and intercept of a line under the sum that segments of these lengths need."""
    rise = _sum_wanted(search, tuning, longest) - _sum_wanted(search, tuning, shortest)
    slope, least = rise / (longest - shortest), math.inf
    # That sum is concave beyond a few minimal lengths, so it can sag under its chord only before.
    for factor in (1.0, 1.3, 1.7, 2.3, 3.0):
        length = min(factor * shortest, longest)
        least = min(least, _sum_wanted(search, tuning, length) - slope * length)
    return slope, least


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
def _surplus(known: Estimates, i: int, j: int) -> float:
    """By how much a segment's estimate passes the z that it needs."""
    return estimate_z(known.sums, i, j) - known.z_needed[unsigned(j - i)]  # type: ignore[no-any-return]


@subkernel
def _is_promising(known: Estimates, tuning: Tuning, i: int, j: int) -> bool:
    error = known.errors[unsigned(j)] + np.float32(tuning.drift * i)
    return bool(_surplus(known, i, j) + min(error, np.float32(tuning.margin)) >= np.float32(0))


@subkernel
def _point(rows: Array, index: int) -> complex:
    return complex(rows[0, unsigned(index)], rows[1, unsigned(index)])


@subkernel
def _screen(known: Estimates, tuning: Tuning, i: int, j: int) -> int:
    """Look at the segments from i to j and the next few ends, at four of their points each.

    Bit k is set if the one to j + k may be smooth and meaningful. Bit ENDS is set if any is near
    enough to smooth for a longer one to be.
    """
    real, points, start, steps = np.float32, known.points, _point(known.points, i), j - i
    a, b = _point(points, i + (steps + 4) // 7), _point(points, i + (steps + 3) // 3)
    c, d = _point(points, i + (2 * steps + 2) // 3), _point(points, j - steps // 12)
    roughness, bits, zero = real(tuning.roughness**2), np.int32(0), np.int32(0)
    for k in range(ENDS):
        end, middle = _point(points, j + k), _point(known.middles, i + j + k)
        circle = circle_through(end - start, middle - start, real(SIGMA))
        limit = largest_deviation(circle)
        worst = max(deviation(circle, a - start), deviation(circle, b - start))
        worst = max(worst, deviation(circle, c - start), deviation(circle, d - start))
        own = BITS[k] if (worst < limit) & _is_promising(known, tuning, i, j + k) else zero
        bits = np.int32(bits | own | (np.int32(1 << ENDS) if worst < roughness * limit else zero))
    return int(bits)


@subkernel
def _note_failure(known: Estimates, tuning: Tuning, i: int, j: int, lack: float) -> None:
    """The segment from i to j lacked so much z. Its estimate's error now bounds those around it."""
    error = -lack - _surplus(known, i, j)
    for k in range(max(j - NEARBY, 0), min(j + NEARBY + 1, len(known.errors))):
        bound = error + tuning.local_margin + tuning.drift * (abs(k - j) - i)
        known.errors[unsigned(k)] = min(known.errors[unsigned(k)], bound)


@subkernel
def _sweep(
    search: Search, curve: Curve, known: Estimates, tuning: Tuning, spans: Spans, second: bool
) -> bool:
    """Go once along a curve. Returns whether a second sweep would have anything to try.

    The first starts only from points not yet validated, so it crosses a clean curve in long strides.
    The second tries the rest: longer segments, and those that reach out of a validated stretch.
    """
    fewest, most = spans.fewest, spans.most if second else spans.first_sweep
    total = len(curve.points)
    for k in range(total):
        known.errors[k] = np.inf
    unvalidated, unfinished = 0, False
    for i in range(min(curve.size, total - fewest)):
        if not known.promising[i]:
            continue
        unvalidated = next_unvalidated(curve, max(unvalidated, i))
        nearest = max(i + fewest, unvalidated, known.tried[i] + 1)
        farthest = min(i + most, total - 1)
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
            first_end = nearest + ENDS * groups
            bits = known.screened[groups] & (1 << min(ENDS, farthest + 1 - first_end)) - 1
            while bits and not found:
                j, bits = first_end + HIGHEST_BIT[bits], bits ^ 1 << HIGHEST_BIT[bits]
                if _is_promising(known, tuning, i, j) and is_smooth(curve.points, i, j):
                    lack = validate(search, curve, i, j)
                    found = not lack
                    if lack:
                        _note_failure(known, tuning, i, j, lack)
        unfinished |= found
    return unfinished


@subkernel
def _fill_in(
    search: Search, curve: Curve, known: Estimates, tuning: Tuning, spacing: float, spans: Spans
) -> None:
    """Fill in what is known of a promising curve, whose points are `spacing` apart."""
    for k in range(len(curve.points)):
        point = curve.points[k] - curve.points[0]
        known.points[0, k] = known.middles[0, 2 * k] = known.middles[0, 2 * k + 1] = point.real
        known.points[1, k] = known.middles[1, 2 * k] = known.middles[1, 2 * k + 1] = point.imag
        known.tried[k] = 0
    for steps in range(spans.fewest, spans.most + 1):
        known.z_needed[steps] = _z_wanted(search, tuning, steps * spacing)


@subkernel
def _search_curves(
    search: Search,
    points: Complexes,
    offsets: Integers,
    shares: Array,
    known: Estimates,
    tuning: Tuning,
) -> None:
    minimal = search.minimal_length
    shortest, gain = SHORTEST * minimal, tuning.sharp_gain if search.test.sharp_tail else 1.0
    for number in range(len(offsets) - 1):
        own = points[offsets[number] : offsets[number + 1]]
        size, total = count_points(own, True)
        sum_shares(shares, offsets[number], size, total, gain, known.sums)
        length = np.float64(known.sums[LENGTH, size])
        if not shortest <= length < np.inf:
            continue
        spacing = length / (len(own) - 1)
        chosen = tuning if spacing <= SPARSE_SPACING else UNLIMITED
        stretch = max(1.0, 4 * minimal / FIRST_SPAN) / min(spacing, 1.0)
        fewest, most = max(int(shortest / spacing), 1), min(int(LONGEST_SPAN * stretch), size - 1)
        slope, least = _line_under_sums(search, chosen, shortest, max(most * spacing, shortest + 1))
        if not _mark_promising(known, total, fewest, slope, least):
            continue
        curve = lay_out(search, number, own, True)
        spans = Spans(fewest, min(int(FIRST_SPAN * stretch), most), most)
        _fill_in(search, curve, known, chosen, spacing, spans)
        for second in (False, True):
            if not _sweep(search, curve, known, chosen, spans, second):
                break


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
    search = new_search(difference, test, z_needed, offsets)
    shares = estimate_shares(difference, test.offset, points, offsets)
    n = len(search.points) + ENDS + 1
    known = Estimates(
        np.zeros((4, n), np.float32),
        np.zeros(n, np.float32),
        np.zeros((2, n), np.float32),
        np.zeros((2, 2 * n), np.float32),
        np.empty(n, np.bool_),
        np.empty(n, np.int64),
        np.zeros(n, np.float32),
        np.empty(n, np.int64),
    )
    _search_curves(search, points, offsets, shares, known, tuning)
    return search.arcs[: search.counts[0]], search.counts[1]
