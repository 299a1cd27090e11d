"""Beyond the paper: close the outlines that are open only at sharp corners.

At an acute tip, or where two shapes touch, the gradients on the two sides oppose each other. The
edge points there cannot be linked, and the outline has a gap of about 2 px.
"""

import numpy as np

from ..._compute.arrays import Complexes, Integers, as_complex, offsets_of, ranges
from ..._compute.jit import kernel, subkernel
from ...geometry.neighbours import find_near, new_grid
from ...results.curves import Curves

WIDEST_GAP = 4.0  # in pixels of a contour's plane: one more than the reach of a link
# The sides of a tip draw apart, unlike those of a thin line that fades or leaves the image.
SIDE_POINTS, LEAST_OPENING = 30, 0.25


@subkernel
def _draw_apart(before: Complexes, after: Complexes, scale: int) -> bool:
    """Whether two contours are further apart some way from the gap between them than at it."""
    back = min(SIDE_POINTS, len(before) // 3, len(after) // 3)
    return bool(
        abs(after[back] - before[-1 - back]) > abs(after[0] - before[-1]) + LEAST_OPENING * scale
    )


@kernel
def _find_outlines(
    points: Complexes, offsets: Integers, scales: Integers, channels: Integers, largest: int
) -> tuple[Integers, Integers]:
    """For each contour, the one that leads its outline or -1, and its place after that one."""
    count = len(scales)
    starts, ends = points[offsets[:-1]], points[offsets[1:] - 1]
    grid, near = new_grid(starts, WIDEST_GAP * largest), np.empty(count, np.int32)
    following = np.full(count, -1)
    for k in range(count):
        least = WIDEST_GAP * scales[k] * (starts[k] != ends[k])
        for other in near[: find_near(grid, ends[k], least, near)]:
            gap = abs(starts[other] - ends[k])
            is_alike = scales[other] == scales[k] and channels[other] == channels[k]
            if gap < least and is_alike and starts[other] != ends[other]:
                own, theirs = (
                    points[offsets[k] : offsets[k + 1]],
                    points[offsets[other] : offsets[other + 1]],
                )
                if _draw_apart(own, theirs, scales[k]):
                    following[k], least = other, gap

    # Each walk marks its way. If it meets its own marks, it has gone round a cycle.
    walks, leaders = np.full(count, -1), np.full(count, -1)
    places = np.zeros(count, np.int64)
    for first in range(count):
        k = first
        while k >= 0 and walks[k] < 0:
            walks[k], k = first, following[k]
        leader, place = k, 0
        while k >= 0 and walks[k] == first and leaders[k] < 0:
            leaders[k], places[k], place, k = leader, place, place + 1, following[k]
    return leaders, places


def close_corners(contours: Curves) -> Curves:
    """Join the contours of one plane that follow each other round an outline, across small gaps.

    No point is added or moved, and contours that would not close are left as they are.
    """
    if not len(contours):
        return contours
    scales, channels = (
        np.array(column, np.int64) for column in (contours.scales, contours.channels)
    )
    leaders, places = _find_outlines(
        as_complex(contours.points), contours.offsets, scales, channels, int(scales.max())
    )
    if (leaders < 0).all():
        return contours
    order = np.lexsort((places, np.where(leaders < 0, np.arange(len(leaders)), leaders)))
    counts, is_first = contours.point_counts[order], places[order] == 0
    firsts, outlines = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    rows, bounds = ranges(contours.offsets[order], counts), offsets_of(counts)
    starts, sizes = bounds[firsts], np.add.reduceat(counts, firsts)
    closes = leaders[order[firsts]] >= 0
    rows = np.insert(rows, (starts + sizes)[closes], rows[starts[closes]])

    arcs = contours._arcs_of(order)
    assert arcs is not None
    shifts = (bounds[:-1] - starts[outlines])[arcs["curve"]]
    arcs["first"] += shifts
    arcs["last"] += shifts
    arcs["curve"] = outlines[arcs["curve"]]
    columns = contours._columns_at(order[firsts])
    columns["log_nfa"] = np.minimum.reduceat(contours.log_nfa[order], firsts)
    points = contours.points.take(rows, axis=0)
    return contours._replace(
        points=points, offsets=offsets_of(sizes + closes), arcs=arcs, **columns
    )
