"""The insides of closed curves: their moments, their pixels, and which lies in which."""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Complexes, Floats, Integers, owners_of, read_only
from .._compute.jit import kernel


class Spans(NamedTuple):
    """The pixels whose centres are inside some loops, as runs along the rows of an image."""

    starts: Integers  # indices in the flattened image
    stops: Integers
    offsets: Integers  # where the runs of each loop start


def moments(points: Complexes, offsets: Integers) -> tuple[Floats, Complexes]:
    """The area of each loop, positive if it is clockwise on screen, and its centroid."""
    loops, count = owners_of(offsets), len(offsets) - 1
    origins = points[offsets[:-1]]
    # Measured from its own first point, the step from one loop to the next adds nothing.
    own = points - origins[loops]
    following = np.roll(own, -1)
    crosses = (own.conj() * following).imag
    centres = crosses * (own + following) / 3
    doubled, x, y = (np.bincount(loops, w, count) for w in (crosses, centres.real, centres.imag))
    return doubled / 2, origins + (x + 1j * y) / np.where(doubled == 0, 1, doubled)


@kernel
def _crossings(
    points: Complexes, offsets: Integers, height: int, width: int
) -> tuple[Integers, Integers]:
    """Where the loops cross the rows, as keys that sort by loop and pixel, and where each loop's start."""
    rows, bounds = np.empty(len(points), np.int32), np.zeros(len(offsets), np.int64)
    for k in range(len(points)):
        rows[k] = min(max(math.ceil(points[k].imag), 0), height)
    for loop in range(len(offsets) - 1):
        bounds[loop + 1] = bounds[loop]
        for k in range(offsets[loop], offsets[loop + 1] - 1):
            bounds[loop + 1] += abs(rows[k + 1] - rows[k])
    keys, count = np.empty(bounds[-1], np.int64), 0
    for loop in range(len(offsets) - 1):
        for k in range(offsets[loop], offsets[loop + 1] - 1):
            start, step = points[k], points[k + 1] - points[k]
            for y in range(min(rows[k], rows[k + 1]), max(rows[k], rows[k + 1])):
                x = math.ceil(start.real + (y - start.imag) * step.real / step.imag)
                keys[count] = loop * (height * width + 1) + y * width + min(max(x, 0), width)
                count += 1
    return keys, bounds


def spans_of(points: Complexes, offsets: Integers, shape: tuple[int, int]) -> Spans:
    """Scan loops that repeat their first point."""
    keys, bounds = _crossings(read_only(points), read_only(offsets), *shape)
    # A loop crosses each row an even number of times, so its sorted crossings pair up.
    ends = np.sort(keys) - owners_of(bounds) * (shape[0] * shape[1] + 1)
    return Spans(ends[::2].copy(), ends[1::2].copy(), bounds // 2)


@kernel
def _fill(spans: Spans, order: Integers, canvas: Array, parents: Integers, shares: Floats) -> None:
    for loop in order:
        first, last = spans.offsets[loop], spans.offsets[loop + 1]
        parent, lead, pixels, within = -1, 0, 0, 0
        for span in range(first, last):  # Boyer and Moore's vote for a majority
            for below in canvas[spans.starts[span] : spans.stops[span]]:
                parent = below if lead == 0 else parent
                lead += 1 if below == parent else -1
        for span in range(first, last):
            run = canvas[spans.starts[span] : spans.stops[span]]
            pixels += len(run)
            for x in range(len(run)):
                within += run[x] == parent
                run[x] = loop
        parents[loop], shares[loop] = parent, within / max(pixels, 1)


def fill(spans: Spans, areas: Floats, shape: tuple[int, int]) -> tuple[Array, Integers, Floats]:
    """Paint loops from the largest to the smallest.

    Returns the innermost loop around each pixel and around each loop, or -1, and the share of each
    loop's pixels that are in that parent. It is under 1 where loops cross.
    """
    canvas = np.full(shape, -1, np.int32)
    parents, shares = np.empty(len(areas), np.int64), np.empty(len(areas))
    _fill(spans, np.argsort(-areas, kind="stable"), canvas.reshape(-1), parents, shares)
    return canvas, parents, shares
