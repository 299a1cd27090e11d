"""The default search. It tests few segments, in time linear in the length of the chains.

It tests only the segments whose guessed z comes near what they need, and each failure lowers the
hopes of its neighbours. Guesses only choose what to test: every arc returned has passed Algorithm 2.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Floats, Integers
from ...._compute.jit import kernel, subkernel, unsigned
from ....image.blur import SIGMA
from .guesses import count_losses, score_of, sum_scores
from .regions import whole_vectors
from .search import (
    LONGEST_TABULATED,
    SHARP_GAIN,
    Bench,
    Chain,
    lay_out,
    new_bench,
    next_unvalidated,
    test_every_segment,
    validate,
)
from .smoothness import stays_within
from .validation import Test

FIRST_SPAN, LONGEST_SPAN = 64, 256  # in pixels, for the first sweep and the second
OPTIMISM = 1.3  # a segment's z seldom passes its guess by more
# After a failure, the guess is trusted to err likewise nearby, up to WOBBLE + DRIFT per point.
WOBBLE, DRIFT, NEARBY = 0.3, 0.8, 5
HORIZON_TOLERANCE, HORIZON_STRIDE = 2.5 * SIGMA, 3
SPARSE_SPACING = 3.0  # a user's curve with points further apart is sampled too thinly for guesses


class Guide(NamedTuple):
    """What the search knows of one chain."""

    scores: Floats
    needed: Floats  # z, by number of steps
    to_z: Floats  # from a score, by number of steps
    hopeful: Booleans  # by first point: whether any segment may be worth a test
    tried: Integers  # by first point: how far the first sweep looked
    ceiling: Floats  # by last point: bound on the guess's error, less DRIFT per first point


class Spans(NamedTuple):
    """Numbers of steps."""

    fewest: int
    first_sweep: int
    most: int


@subkernel
def _mark_hopeful(guide: Guide, total: int, spans: Spans) -> bool:
    """The score needed is concave in the span, so its chord gives a test that takes one pass."""
    low = (guide.needed[spans.fewest] - OPTIMISM) / guide.to_z[spans.fewest]
    high = (guide.needed[spans.most] - OPTIMISM) / guide.to_z[spans.most]
    slope = (high - low) / max(spans.most - spans.fewest, 1)
    scores, any_hope = guide.scores, False
    narrow = middle = wide = -np.inf
    for i in range(total - spans.fewest - 1, -1, -1):
        first, last, ramp = unsigned(i), unsigned(i + spans.fewest + 1), slope * i
        narrow = max(narrow, scores[0, last] - ramp)
        middle = max(middle, scores[1, last] - ramp)
        wide = max(wide, scores[2, last] - ramp)
        gain = max(narrow - scores[0, first], middle - scores[1, first], wide - scores[2, first])
        guide.hopeful[first] = hope = gain + ramp >= low
        guide.tried[first] = 0
        any_hope |= hope
    return any_hope


@subkernel
def _extend_horizon(points: Complexes, first: int, horizon: int, farthest: int) -> int:
    """About the last point that an arc from `first` can reach. It never moves back."""
    while horizon < farthest:
        probe = min(horizon + max(HORIZON_STRIDE, (horizon - first) >> 3), farthest)
        if not stays_within(points, first, probe, HORIZON_TOLERANCE):
            break
        horizon = probe
    return horizon


@subkernel
def _try_ends(
    bench: Bench, chain: Chain, guide: Guide, i: int, nearest: int, farthest: int
) -> bool:
    """Look for a meaningful segment that starts at point i, the longest first."""
    for j in range(farthest, nearest - 1, -1):
        steps = unsigned(j - i)
        surplus = score_of(guide.scores, i, j) * guide.to_z[steps] - guide.needed[steps]
        if surplus + min(guide.ceiling[unsigned(j)] + DRIFT * i, OPTIMISM) < 0:
            continue
        if not stays_within(chain.points, i, j, SIGMA):
            continue
        lack = validate(bench, chain, i, j)
        if not lack:
            return True
        for k in range(max(j - NEARBY, 0), min(j + NEARBY + 1, len(chain.points))):
            error = WOBBLE - lack - surplus + DRIFT * (abs(k - j) - i)
            guide.ceiling[unsigned(k)] = min(guide.ceiling[unsigned(k)], error)
    return False


@subkernel
def _sweep(bench: Bench, chain: Chain, guide: Guide, spans: Spans, second: bool) -> bool:
    """Go once along a chain. Returns whether a second sweep would have anything to try.

    The first starts only from points not yet validated, so it crosses a clean chain in long strides.
    The second tries the rest: longer segments, and those that reach out of a validated stretch.
    """
    total = len(chain.points)
    for k in range(total):
        guide.ceiling[k] = np.inf
    unvalidated, horizon, unfinished = 0, 0, False
    for i in range(min(chain.size, total - spans.fewest)):
        if not guide.hopeful[i]:
            continue
        unvalidated = next_unvalidated(chain, max(unvalidated, i))
        nearest = max(i + spans.fewest, unvalidated, guide.tried[i] + 1)
        farthest = min(i + (spans.most if second else spans.first_sweep), total - 1)
        if farthest < nearest or (i < unvalidated and not second):
            continue
        horizon = _extend_horizon(chain.points, i, max(horizon, i + spans.fewest), farthest)
        guide.tried[i] = farthest if horizon == farthest else total
        unfinished |= horizon == i + spans.first_sweep
        farthest = min(farthest, horizon + HORIZON_STRIDE - 1)
        unfinished |= _try_ends(bench, chain, guide, i, nearest, farthest)
    return unfinished


@kernel
def search_fast(
    test: Test,
    z_needed: Floats,
    points: Complexes,
    offsets: Integers,
    minimal: int,
    found: Array,
    counts: Integers,
) -> None:
    bench, room, meaningful = new_bench(test, z_needed, offsets, found, counts)
    losses, n = count_losses(test, points, offsets), len(room) + 8
    steps = np.empty(len(points), np.float32)
    for k in range(len(points) - 1):
        step = points[k + 1] - points[k]
        steps[k] = np.sqrt(np.float32(step.real**2 + step.imag**2))
    gain = (1 + SHARP_GAIN) / 2 if test.sharp_tail else 1.0
    hopeful, tried = np.empty(n, np.bool_), np.empty(n, np.int64)
    guide = Guide(np.empty((3, n)), np.empty(n), np.empty(n), hopeful, tried, np.empty(n))

    for number in range(len(offsets) - 1):
        start, stop, length = offsets[number], offsets[number + 1], 0.0
        for k in range(start, stop - 1):
            length += steps[unsigned(k)]
        if not 0.9 * minimal <= length < np.inf:
            continue
        size, total = lay_out(points[start:stop], True, room, meaningful)
        spacing = length / (stop - start - 1)
        if spacing > SPARSE_SPACING:
            test_every_segment(bench, Chain(number, room[:total], size, meaningful[:total]))
            continue
        stretch = max(1.0, 4 * minimal / FIRST_SPAN) / min(spacing, 1.0)
        fewest, most = max(int(0.8 * minimal / spacing), 1), int(LONGEST_SPAN * stretch)
        spans = Spans(fewest, int(FIRST_SPAN * stretch), min(most, size - 1))
        if spans.most < spans.fewest:
            continue
        total = min(total, size + spans.most)
        sum_scores(losses[start:stop], size, total, guide.scores)
        for span in range(spans.fewest, spans.most + 1):
            guide.needed[span] = z_needed[int(min(span * spacing, LONGEST_TABULATED))]
        for span in range(whole_vectors(spans.most + 1)):
            guide.to_z[span] = math.sqrt(spacing / (span + 1)) * gain
        if _mark_hopeful(guide, total, spans):
            chain = Chain(number, room[:total], size, meaningful[:total])
            spans = Spans(spans.fewest, min(spans.first_sweep, spans.most), spans.most)
            for second in (False, True):
                if not _sweep(bench, chain, guide, spans, second):
                    break
