"""Recorded tracks: the sample length that their spacing calls for, their gaps and stray fixes."""

import math

import numpy as np

from .._compute.arrays import Array, Floats, Integers, as_complex, as_pairs, offsets_of
from ..results.curves import Curves

NEIGHBOURS = 7  # a run of under half as many long steps is a jump, and not a change of pace
# A sample should advance by this many times the jitter, and may take this many steps to do so.
JITTERS, MOST_STEPS = 4, 16


def step_lengths(curves: Curves) -> Floats:
    """From each point to the next of its curve; 0 at a curve's end or beside a missing point."""
    with np.errstate(all="ignore"):
        steps: Array = abs(np.diff(as_complex(curves.points), append=0))
    steps[~np.isfinite(steps)] = 0
    steps[curves.offsets[curves.offsets > 0] - 1] = 0
    return steps


def spacing_of(curves: Curves) -> float:
    """The length that nearly all steps are under, jumps aside. It is ½ if there are none."""
    from scipy import ndimage

    steps = step_lengths(curves)
    steps = steps[steps > 0]
    if not len(steps):
        return 0.5
    # A track that mostly rests has few steps that matter: those that make up half of its length.
    paces = np.sort(ndimage.median_filter(steps, NEIGHBOURS, mode="mirror"))
    travelled = np.cumsum(paces)
    moving = paces[np.searchsorted(travelled, travelled[-1] / 2)]
    return float(max(np.sort(steps)[math.ceil(0.9 * (len(steps) - 1))], moving))


def length_over_jitter(curves: Curves) -> float:
    """The arc length in which a track goes well beyond the jitter of its fixes; 0 if it has none.

    An error in one fix lengthens a step and shortens the next, but leaves the one after that alone.
    So its variance is how much less successive steps agree than steps two apart.
    """
    points, lengths = as_complex(curves.points), step_lengths(curves)
    if np.count_nonzero(lengths) < 4 * MOST_STEPS:
        return 0.0
    with np.errstate(all="ignore"):
        steps = np.diff(points, append=0)[lengths > 0]
        next_, after = (np.median((steps[k:] * steps[:-k].conj()).real) for k in (1, 2))
        jitter, path = math.sqrt(max(after - next_, 0)), np.cumsum(steps)
        for count in range(1, MOST_STEPS):
            if np.median(abs(path[count:] - path[:-count])) >= JITTERS * jitter:
                break
    return count * float(np.median(abs(steps))) if count > 1 else 0.0


def split_at_jumps(curves: Curves, max_step: float | None) -> tuple[Curves, Integers]:
    """Cut curves at missing points and at longer steps, and leave out stray fixes.

    A long step is straight only because nothing was recorded along it. A fix is stray if it is a
    jump away from two neighbours that are near each other. Also returns each kept point's index.
    """
    points, limit = as_complex(curves.points), math.inf if max_step is None else max_step
    jumps, stray = step_lengths(curves) > limit, np.zeros(len(points), bool)
    with np.errstate(all="ignore"):
        stray[1:-1] = jumps[:-2] & jumps[1:-1] & (abs(points[2:] - points[:-2]) <= limit)
    stray[1:] &= ~stray[:-1]
    finite = np.isfinite(points)
    ends = ~finite | (jumps & ~stray & ~np.roll(stray, -1))
    ends[curves.offsets[curves.offsets > 0] - 1] = True
    kept = np.flatnonzero(finite & ~stray)
    pieces: Array = (np.cumsum(ends) - ends)[kept]
    counts = np.bincount(pieces)
    return Curves(as_pairs(points[kept]), offsets_of(counts[counts > 0]), copy=False), kept
