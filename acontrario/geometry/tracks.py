"""Recorded tracks: the sample length that their spacing calls for, their gaps and stray fixes."""

import math

import numpy as np

from .._compute.arrays import Booleans, Complexes, Floats, Integers, as_complex
from .._compute.complexes import norm
from .._compute.jit import kernel, unsigned
from ..results.curves import Curves

NEIGHBOURS = 7  # a run of under half as many long steps is a jump, and not a change of pace
# A sample should advance by this many times the jitter, and may take this many steps to do so.
JITTERS, MOST_STEPS = 4, 16


@kernel
def _list_steps(points: Complexes, offsets: Integers, steps: Complexes, lengths: Floats) -> int:
    """List the steps that move, of one curve after another. Returns how many."""
    count = 0
    for curve in range(len(offsets) - 1):
        for k in range(offsets[curve], offsets[curve + 1] - 1):
            steps[unsigned(count)] = step = points[unsigned(k + 1)] - points[unsigned(k)]
            lengths[unsigned(count)] = length = norm(step)
            count += 0 < length < np.inf
    return count


@kernel
def _running_medians(values: Floats, medians: Floats) -> None:
    """Each is the value that has no more than half of its window on either side. This vectorizes."""
    for k in range(len(medians)):
        median = 0.0
        for i in range(NEIGHBOURS):
            value, smaller = values[unsigned(k + i)], 0
            for j in range(NEIGHBOURS):
                smaller += values[unsigned(k + j)] < value
            median = max(median, value if smaller <= NEIGHBOURS // 2 else 0.0)
        medians[k] = median


def _median(values: Floats) -> float:
    """It reorders the values, and is several times as fast as NumPy's."""
    middle = len(values) // 2
    values.partition(middle)
    return float(values[middle] + values[: len(values) - middle].max()) / 2


def _spacing(lengths: Floats) -> float:
    """The length that nearly all steps are under, jumps aside."""
    paces = np.empty(len(lengths))
    _running_medians(np.pad(lengths, NEIGHBOURS // 2, mode="reflect"), paces)
    rank = math.ceil(0.9 * (len(lengths) - 1))
    usual = float(np.partition(lengths, rank)[rank])
    # A track that mostly rests has few steps that matter: those that make up half of its length.
    fastest = np.sort(paces[paces > usual])[::-1]
    half = np.searchsorted(np.cumsum(fastest), paces.sum() / 2, side="right")
    return float(fastest[half]) if half < len(fastest) else usual


def _length_over_jitter(steps: Complexes, step: float) -> float:
    """The arc length in which a track of this median step goes well beyond its jitter, or 0.

    An error in one fix lengthens a step and shortens the next, but leaves the one after that alone.
    So its variance is how much less successive steps agree than steps two apart.
    """
    x, y = steps.real, steps.imag
    next_, after = (_median(x[k:] * x[:-k] + y[k:] * y[:-k]) for k in (1, 2))
    needed = JITTERS * math.sqrt(max(after - next_, 0))
    if step >= needed:
        return 0.0
    path = np.cumsum(steps)
    for count in range(2, MOST_STEPS):
        if _median(np.abs(path[count:] - path[:-count])) >= needed:
            break
    return count * step


def default_delta(curves: Curves) -> float:
    """With a shorter δ, jitter would hide the track, or each step of a random walk look regular."""
    steps, lengths = np.empty(len(curves.points), np.complex128), np.empty(len(curves.points))
    count = _list_steps(as_complex(curves.points), curves.offsets, steps, lengths)
    steps, lengths = steps[:count], lengths[:count]
    delta = 2 * _spacing(lengths) if count else 1.0
    if count < 4 * MOST_STEPS:
        return delta
    return max(delta, _length_over_jitter(steps, _median(lengths)))


@kernel
def _mark_pieces(
    points: Complexes, offsets: Integers, limit: float, kept: Booleans, starts: Booleans
) -> None:
    for curve in range(len(offsets) - 1):
        last, stop = complex(np.nan), offsets[curve + 1]
        for k in range(offsets[curve], stop):
            point, ahead = points[k], points[min(k + 1, stop - 1)]
            kept[k], starts[k] = True, not norm(point - last) <= limit
            if starts[k]:
                finite = math.isfinite(point.real) and math.isfinite(point.imag)
                stray = norm(ahead - last) <= limit < norm(ahead - point)
                kept[k] = finite and not stray
                point = last if finite and stray else point
            last = point


def split_at_jumps(curves: Curves, max_step: float | None) -> tuple[Curves, Integers | None]:
    """Cut curves at missing points and at longer steps, and leave out stray fixes.

    A long step is straight only because nothing was recorded along it. A fix is stray if it is a
    jump away from two neighbours that are near each other. Also returns each kept point's index,
    or None if the curves stay as they are.
    """
    kept, starts = np.empty((2, len(curves.points)), bool)
    _mark_pieces(as_complex(curves.points), curves.offsets, max_step or math.inf, kept, starts)
    if kept.all() and np.count_nonzero(starts) == np.count_nonzero(curves.point_counts):
        return curves, None
    origins = np.flatnonzero(kept)
    offsets = np.append(np.flatnonzero(starts[kept]), len(origins))
    return Curves(curves.points.take(origins, axis=0), offsets, copy=False), origins
