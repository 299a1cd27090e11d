"""Line 23 of Algorithm 1: the validated segments that touch make one contour."""

import numpy as np

from ...._compute.arrays import Array, Complexes, Floats, Integers, as_pairs
from ...._compute.jit import kernel, subkernel, unsigned
from ....results.curves import Curves
from .chains import Chains


@subkernel
def _first_after_break(arcs: Array, size: int, closed: bool) -> int:
    """The first of a candidate's segments that touches none before it, or -1 if they fill a loop."""
    covered = -2
    for index in range(len(arcs) if closed else 0):
        covered = max(covered, arcs[index]["last"] - size)
    for index in range(len(arcs)):
        if arcs[index]["first"] > covered + 1:
            return index
        covered = max(covered, arcs[index]["last"])
    return -1


@kernel
def _join(
    positions: Complexes, order: Array, offsets: Integers, found: Array, arcs: Array
) -> tuple[Complexes, Integers, Integers, Floats]:
    """The points, offsets, sources and log NFA of the parts. `found` is sorted along each chain.

    It is copied to `arcs`, where each segment is given its place in its part.
    """
    room = len(found)
    for arc in found:
        room += arc["last"] + 1 - arc["first"]
    points, ends = np.empty(room, np.complex128), np.zeros(len(found) + 1, np.int64)
    sources, log_nfa = np.empty(len(found), np.int64), np.empty(len(found))
    parts = low = high = 0
    while high < len(found):
        low, source = high, found[high]["curve"]
        while high < len(found) and found[high]["curve"] == source:
            high += 1
        chain = order[offsets[source] : offsets[source + 1]]
        closed = len(chain) > 2 and positions[chain[0]] == positions[chain[-1]]
        size = len(chain) - closed
        head = _first_after_break(found[low:high], size, closed)
        start = covered = 0
        for k in range(high - low):
            # On a loop, the segments before the first break come last, one lap later.
            lap, index = divmod(max(head, 0) + k, high - low)
            arcs[low + k] = found[low + index]
            arc = arcs[low + k]
            first, last = arc["first"] + lap * size, arc["last"] + lap * size
            if k == 0 or (head >= 0 and first > covered + 1):
                start = first if head >= 0 else 0
                sources[parts], log_nfa[parts], ends[parts + 1] = source, np.inf, ends[parts]
                parts, covered = parts + 1, start - 1
            arc["curve"], arc["first"], arc["last"] = parts - 1, first - start, last - start
            log_nfa[parts - 1] = min(log_nfa[parts - 1], arc["log_nfa"])
            while covered < (last if head >= 0 else size):
                covered += 1
                points[ends[parts]] = positions[
                    unsigned(chain[covered if covered < size else covered % size])
                ]
                ends[parts] += 1
    return points[: ends[parts]], ends[: parts + 1], sources[:parts], log_nfa[:parts]


def meaningful_parts(chains: Chains, found: Array) -> Curves:
    """The contours that a search's segments make, across the start of a loop too."""
    found = found.take(np.lexsort((found["first"], found["curve"])))
    arcs = np.empty_like(found)
    points, offsets, sources, log_nfa = _join(*chains, found, arcs)
    return Curves(
        as_pairs(points).copy(), offsets, log_nfa=log_nfa, sources=sources, arcs=arcs, copy=False
    )
