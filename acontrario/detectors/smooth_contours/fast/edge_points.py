"""Canny's maxima of the gradient, at Devernay's sub-pixel positions, and the links they propose.

Points are numbered row by row. Point p has two ends: 2p looks forward and 2p + 1 backward.
"""

from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Floats, Integers, offsets_of
from ...._compute.jit import integer, kernel, subkernel, unsigned
from ...._compute.threads import map_chunks, row_chunks

# A perfect step has two equal gradient norms, which rounding must not tell apart.
TIE = 1e-15
ALONG_X, ALONG_Y = 1, 2

# A proposal packs, from its high bits down: the link's squared length, the partner's cell in the
# 5 x 5 window, and the partner's end. The smallest proposal is then the nearest, first in column order.
LENGTH_SHIFT, CELL_SHIFT, LENGTH_UNIT = 37, 32, 2.0**21
END_BITS = (1 << CELL_SHIFT) - 1
NO_PROPOSAL = (1 << 63) - 1


class EdgePoints(NamedTuple):
    positions: Floats  # (n, 2)
    columns: Array  # of the pixels that hold them
    row_offsets: Integers  # where each row's points start
    proposals: Integers  # for each end


@subkernel
def _gradient_norms(blurred: Floats, y: int, norms: Floats) -> None:
    above, row, below = blurred[y - 1], blurred[y], blurred[y + 1]
    for x in range(len(row) - 2):
        gx, gy = row[x + 2] - row[x], below[x + 1] - above[x + 1]
        norms[x + 1] = np.sqrt(gx * gx + gy * gy)


@kernel
def _mark_maxima(
    image: Floats, blurred: Floats, axes: Array, counts: Integers, start: int, stop: int
) -> None:
    """For each pixel, the axis along which its gradient norm is a maximum, or 0."""
    height, width = blurred.shape
    start, stop = max(start, 2), min(stop, height - 2)
    if start >= stop or width < 5:
        return
    norms = np.empty((3, width))
    _gradient_norms(blurred, start - 1, norms[(start - 1) % 3])
    _gradient_norms(blurred, start, norms[start % 3])
    for y in range(start, stop):
        _gradient_norms(blurred, y + 1, norms[(y + 1) % 3])
        norms_up, norms_here, norms_down = norms[(y - 1) % 3], norms[y % 3], norms[(y + 1) % 3]
        above, row, below, marks = blurred[y - 1], blurred[y], blurred[y + 1], axes[y]
        pixels, count = image[y], 0
        for x in range(width - 4):
            left, norm, right = norms_here[x + 1], norms_here[x + 2], norms_here[x + 3]
            up, down = norms_up[x + 2], norms_down[x + 2]
            gx, gy = abs(row[x + 3] - row[x + 1]), abs(below[x + 2] - above[x + 2])
            tie = TIE * max(255.0, abs(row[x + 2]))
            in_x = (norm - left > tie) & (right - norm <= tie)
            in_y = (norm - up > tie) & (down - norm <= tie)
            sharper_in_x = min(left, right) < min(up, down)
            along_x = in_x & ((in_y & sharper_in_x) | (~in_y & (gx >= gy)))
            along_y = in_y & ((in_x & ~sharper_in_x) | (~in_x & (gx <= gy)))
            known = left + right + up + down + pixels[x + 2]
            valid = known == known
            marks[x + 2] = ALONG_X * (along_x & valid) + ALONG_Y * (along_y & valid)
            count += (along_x | along_y) & valid
        counts[y] = count


class _Rows(NamedTuple):
    """The points of the last rows seen, in a ring: what links need to know about them."""

    norms: Floats  # of the gradient, with row y at y & 3
    values: Floats  # x, y, gx, gy
    cells: Integers  # 5 * column + row, whose differences are cells of the window
    best: Integers  # the best proposal so far, for each end
    mask: int  # point p is at p & mask


@subkernel
def _locate(
    blurred: Floats, marks: Array, y: int, columns: Array, first: int, count: int, rows: _Rows
) -> None:
    """Place each point of a row at the vertex of the parabola through three norms."""
    width, pixels, norms = blurred.shape[1], blurred.reshape(-1), rows.norms.reshape(-1)
    up, here, down = (y - 1 & 3) * width, (y & 3) * width, (y + 1 & 3) * width
    for k in range(count):
        x = integer(columns[k])
        at, along_x = y * width + x, integer(marks[unsigned(x)] == ALONG_X)
        before = norms[unsigned(x + up + along_x * (here - 1 - up))]
        after = norms[unsigned(x + down + along_x * (here + 1 - down))]
        curvature = before - 2 * norms[unsigned(x + here)] + after
        shift = min(max(0.5 * (before - after) / min(curvature, -1e-300), -0.5), 0.5)
        slot = unsigned((first + k) & rows.mask)
        rows.values[slot, 0] = x + shift * along_x
        rows.values[slot, 1] = y + shift * (1 - along_x)
        rows.values[slot, 2] = pixels[unsigned(at + 1)] - pixels[unsigned(at - 1)]
        rows.values[slot, 3] = pixels[unsigned(at + width)] - pixels[unsigned(at - width)]
        rows.cells[slot] = 5 * x + y
        rows.best[slot, 0] = rows.best[slot, 1] = NO_PROPOSAL


@subkernel
def _list_pairs(ranks: Array, y: int, columns: Array, first: int, count: int, pairs: Array) -> int:
    """Pair each point of a row with the earlier points of its window.

    Each range is written at its greatest length and then cut, which leaves no branch to mispredict.
    """
    total = 0
    for k in range(count):
        x, point = integer(columns[k]), first + k
        for back in range(3):
            rank = ranks[(y - back) & 3]
            other = integer(rank[unsigned(x - 2)])
            for j in range(5 if back else 2):
                pairs[unsigned(total + j)] = (point << 32) + other + j
            total += (rank[unsigned(x + 3)] if back else point) - other
    return total


@subkernel
def _propose(pairs: Array, rows: _Rows) -> None:
    """Two points can link when the step between them has the bright side on the same hand at both."""
    for pair in pairs:
        p, q = pair >> 32, pair & END_BITS
        i, j = unsigned(p & rows.mask), unsigned(q & rows.mask)
        dx, dy = rows.values[j, 0] - rows.values[i, 0], rows.values[j, 1] - rows.values[i, 1]
        at_p = rows.values[i, 3] * dx - rows.values[i, 2] * dy
        at_q = rows.values[j, 3] * dx - rows.values[j, 2] * dy
        backward = integer(at_p < 0)
        refused = NO_PROPOSAL * integer(at_p * at_q <= 0)
        length = integer((dx * dx + dy * dy) * LENGTH_UNIT + 0.5) << LENGTH_SHIFT | refused
        cell = rows.cells[j] - rows.cells[i]
        end_p, end_q = unsigned(backward), unsigned(1 - backward)
        from_p = length | (12 + cell) << CELL_SHIFT | 2 * q + 1 - backward
        from_q = length | (12 - cell) << CELL_SHIFT | 2 * p + backward
        rows.best[i, end_p] = min(rows.best[i, end_p], from_p)
        rows.best[j, end_q] = min(rows.best[j, end_q], from_q)


@kernel
def _locate_and_propose(
    blurred: Floats, axes: Array, points: EdgePoints, start: int, stop: int
) -> None:
    height, width = blurred.shape
    offsets = points.row_offsets
    if offsets[start] == offsets[stop]:
        return
    size = 64
    while size < 3 * width:
        size *= 2
    best = np.empty((size, 2), np.int64)
    rows = _Rows(
        np.empty((4, width)), np.empty((size, 4)), np.empty(size, np.int64), best, size - 1
    )
    ranks = np.zeros((4, width + 1), np.int32)  # number of the first point at or after each pixel
    columns, pairs = np.empty(width + 1, np.int32), np.empty(12 * width + 5, np.int64)
    normed = 0  # the last row whose norms are known
    for y in range(max(start - 2, 0), min(stop + 2, height)):
        first, count, marks, rank = offsets[y], 0, axes[y], ranks[y & 3]
        for x in range(width):
            rank[x] = first + count
            columns[unsigned(count)] = x
            count += marks[x] != 0
        rank[width] = first + count
        if count:
            for row in range(max(normed + 1, y - 1), y + 2):
                _gradient_norms(blurred, row, rows.norms[row & 3])
            normed = y + 1
        _locate(blurred, marks, y, columns, first, count, rows)
        _propose(pairs[: _list_pairs(ranks, y, columns, first, count, pairs)], rows)
        if start <= y - 2 < stop:  # that row has now met all of its window
            for point in range(offsets[y - 2], offsets[y - 1]):
                p, slot = unsigned(point), unsigned(point & rows.mask)
                points.positions[p, 0] = rows.values[slot, 0]
                points.positions[p, 1] = rows.values[slot, 1]
                points.columns[p] = unsigned(rows.cells[slot] - (y - 2)) // unsigned(5)
                points.proposals[unsigned(2 * point)] = best[slot, 0]
                points.proposals[unsigned(2 * point + 1)] = best[slot, 1]


def find_edge_points(image: Floats, blurred: Floats, workers: int) -> EdgePoints:
    bands = row_chunks(image.shape, workers)
    axes, counts = np.zeros(image.shape, np.uint8), np.zeros(len(image), np.int64)
    map_chunks(lambda *band: _mark_maxima(image, blurred, axes, counts, *band), bands, workers)
    row_offsets = offsets_of(counts)
    total = row_offsets[-1]
    points = EdgePoints(
        np.empty((total, 2)), np.empty(total, np.int32), row_offsets, np.empty(2 * total, np.int64)
    )
    map_chunks(lambda *band: _locate_and_propose(blurred, axes, points, *band), bands, workers)
    return points
