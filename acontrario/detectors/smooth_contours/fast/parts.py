"""Line 23 of Algorithm 1: the validated segments that touch make one contour."""

import numpy as np

from ...._compute.arrays import (
    Array,
    Booleans,
    Complexes,
    Integers,
    as_complex,
    cyclic_ranges,
    offsets_of,
)
from ...._compute.jit import kernel, subkernel
from ....results.curves import Curves
from .regions import WIDTHS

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
PART = np.dtype(
    [("source", np.int64), ("start", np.int64), ("count", np.int64), ("log_nfa", np.float64)]
)


@subkernel
def _first_after_break(found: Array, size: int, closed: bool) -> int:
    """The first of a candidate's segments that touches none before it, or -1 if they fill a loop."""
    covered = -2
    for index in range(len(found) if closed else 0):
        covered = max(covered, found[index]["last"] - size)
    for index in range(len(found)):
        if found[index]["first"] > covered + 1:
            return index
        covered = max(covered, found[index]["last"])
    return -1


@subkernel
def _describe(segment: Array, points: Complexes, size: int, arc: Array) -> None:
    first, last = segment["first"], segment["last"]
    start, middle, end = points[first], points[(first + last) // 2 % size], points[last % size]
    arc["start"][0], arc["start"][1] = start.real, start.imag
    arc["middle"][0], arc["middle"][1] = middle.real, middle.imag
    arc["end"][0], arc["end"][1] = end.real, end.imag
    arc["length"], arc["curvature"] = segment["length"], segment["curvature"]
    arc["width"], arc["gap"] = WIDTHS[segment["operator"] >> 1], segment["operator"] & 1
    arc["n"], arc["m"], arc["u"] = segment["n"], segment["m"], segment["u"]
    arc["log_nfa"] = segment["log_nfa"]


@kernel
def _join(
    points: Complexes, offsets: Integers, closed: Booleans, found: Array, arcs: Array, parts: Array
) -> int:
    """List the parts and their arcs, from segments sorted along each candidate. Returns how many."""
    count = low = high = 0
    while high < len(found):
        low, source = high, found[high]["curve"]
        while high < len(found) and found[high]["curve"] == source:
            high += 1
        size = offsets[source + 1] - offsets[source] - closed[source]
        head = _first_after_break(found[low:high], size, closed[source])
        covered = -2
        for k in range(high - low):
            # On a loop, the segments before the first break come last, one lap later.
            lap, index = divmod(max(head, 0) + k, high - low)
            segment, arc = found[low + index], arcs[low + k]
            first, last = segment["first"] + lap * size, segment["last"] + lap * size
            if k == 0 or (head >= 0 and first > covered + 1):
                part = parts[count]
                part["source"], part["start"], part["log_nfa"] = source, first * (head >= 0), np.inf
                count += 1
            part, covered = parts[count - 1], max(covered, last)
            part["count"] = (covered if head >= 0 else size) + 1 - part["start"]
            part["log_nfa"] = min(part["log_nfa"], segment["log_nfa"])
            arc["curve"], arc["first"], arc["last"] = (
                count - 1,
                first - part["start"],
                last - part["start"],
            )
            _describe(segment, points[offsets[source] :], size, arc)
    return count


def meaningful_parts(candidates: Curves, found: Array) -> Curves:
    """The contours that a search's segments make, across the start of a loop too."""
    found = found.take(np.lexsort((found["first"], found["curve"])))
    offsets, closed = candidates.offsets, candidates.closed
    arcs, parts = np.empty(len(found), ARCS), np.empty(len(found), PART)
    parts = parts[: _join(as_complex(candidates.points), offsets, closed, found, arcs, parts)]
    sources = parts["source"].copy()
    sizes = offsets[sources + 1] - offsets[sources] - closed[sources]
    rows = cyclic_ranges(offsets[sources], parts["start"], parts["count"], sizes)
    return Curves(
        candidates.points.take(rows, axis=0),
        offsets_of(parts["count"]),
        log_nfa=parts["log_nfa"].copy(),
        sources=sources,
        arcs=arcs,
        copy=False,
    )
