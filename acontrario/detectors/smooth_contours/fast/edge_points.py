"""Canny's maxima of the gradient, at Devernay's sub-pixel positions, and their nearest neighbours.

One pass down a band of rows blurs it, writes D and finds the points, so that J_G and its gradient
never leave the processor's cache. J_G has double precision, since its rounding would break the ties
of a perfect step. What is computed from it has single precision.
"""

from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Complexes, Floats, Integers
from ...._compute.jit import integer, kernel, subkernel, unsigned
from ....image.blur import RADIUS, TAPS, blur_row
from ..paper import TIE

ALONG_X, ALONG_Y = 1, 2

# Point p has two ends: 2p looks forward and 2p + 1 backward. A link from an end is one integer. From
# its high bits down, it holds its squared length, the column of the other end within the 5 x 5
# window, and that end. So the smallest link is the shortest, and then the first in column order.
LENGTH_SHIFT, COLUMN_SHIFT, LENGTH_UNIT = 37, 32, 2.0**21
END_BITS = (1 << COLUMN_SHIFT) - 1
NO_LINK = (1 << 63) - 1


class EdgePoints(NamedTuple):
    """Room for the points of a band, which are numbered row by row."""

    positions: Complexes
    gradients: Array
    columns: Array  # of the pixels that hold them
    nearest: Integers  # for each end, its shortest possible link
    links: Integers  # and the link that it is given


def new_edge_points(size: int) -> EdgePoints:
    """The arrays share one block, which the allocator can hand out again without fresh pages."""
    block = np.empty((4, size + 1), np.complex128)
    gradients, columns = block[1].view(np.complex64).reshape(2, -1)
    nearest, links = block[2:].view(np.int64)
    return EdgePoints(block[0], gradients, columns.view(np.int32), nearest, links)


@subkernel
def _differentiate(blurred: Floats, y: int, gx: Array, gy: Array, norms: Array) -> None:
    above, row, below = blurred[y - 1 & 3], blurred[y & 3], blurred[y + 1 & 3]
    for x in range(len(row) - 2):
        gx[x + 1] = row[x + 2] - row[x]
        gy[x + 1] = below[x + 1] - above[x + 1]
    for x in range(len(row) - 2):
        norms[x + 1] = np.sqrt(gx[x + 1] * gx[x + 1] + gy[x + 1] * gy[x + 1])


@subkernel
def _mark_maxima(
    pixels: Array, gx: Array, gy: Array, norms: Array, y: int, weakest: float, axes: Array
) -> None:
    """For each pixel of a row, the axis along which its gradient's norm is a maximum, or 0."""
    above, here, below = norms[y - 1 & 3], norms[y & 3], norms[y + 1 & 3]
    tie, least = np.float32(TIE), np.float32(weakest)
    for x in range(len(pixels) - 4):
        left, norm, right = here[x + 1], here[x + 2], here[x + 3]
        up, down = above[x + 2], below[x + 2]
        slope_x, slope_y = abs(gx[x + 2]), abs(gy[x + 2])
        in_x = (norm - left > tie) & (right - norm <= tie)
        in_y = (norm - up > tie) & (down - norm <= tie)
        sharper_in_x = min(left, right) < min(up, down)
        along_x = in_x & ((in_y & sharper_in_x) | (~in_y & (slope_x >= slope_y)))
        along_y = in_y & ((in_x & ~sharper_in_x) | (~in_x & (slope_x <= slope_y)))
        known = left + right + up + down + norm + pixels[x + 2] < np.float32(np.inf)
        axes[x + 2] = (ALONG_X * along_x + ALONG_Y * along_y) * (known & (norm > least))


@subkernel
def _number_points(axes: Array, count: int, columns: Array, numbers: Array) -> int:
    """Append a row's points, and note the number of the first point at or after each pixel."""
    for x in range(len(axes)):
        numbers[x] = count
        columns[unsigned(count)] = x
        count += axes[x] != 0
    return count


@subkernel
def _locate(
    gx: Array, gy: Array, norms: Array, axes: Array, y: int, points: EdgePoints, own: range
) -> None:
    """Place each point of a row at the vertex of the parabola through three norms."""
    width, flat = norms.shape[1], norms.reshape(-1)
    up, here, down = (y - 1 & 3) * width, (y & 3) * width, (y + 1 & 3) * width
    for point in own:
        x = integer(points.columns[unsigned(point)])
        along_x = integer(axes[unsigned(x)] & ALONG_X)
        before = np.float64(flat[unsigned(x + up + along_x * (here - 1 - up))])
        after = np.float64(flat[unsigned(x + down + along_x * (here + 1 - down))])
        curvature = before + after - 2 * np.float64(flat[unsigned(x + here)])
        shift = min(max(0.5 * (before - after) / min(curvature, -1e-300), -0.5), 0.5)
        points.positions[unsigned(point)] = complex(x + shift * along_x, y + shift * (1 - along_x))
        points.gradients[unsigned(point)] = complex(gx[unsigned(x)], gy[unsigned(x)])
        points.nearest[unsigned(2 * point)] = points.nearest[unsigned(2 * point + 1)] = NO_LINK


@subkernel
def _list_pairs(numbers: Array, y: int, columns: Array, own: range, pairs: Integers) -> int:
    """Pair each point of a row with the earlier points of its 5 x 5 window.

    Each row of the window is written as if it were full and then cut, which needs no branch.
    """
    total = 0
    for point in own:
        x = integer(columns[unsigned(point)])
        for back in range(3):
            row = numbers[(y - back) & 3]
            other = integer(row[unsigned(x - 2)])
            for k in range(5 if back else 2):
                pairs[unsigned(total + k)] = (point << 32) + other + k
            total += (row[unsigned(x + 3)] if back else point) - other
    return total


@subkernel
def _keep_nearest(pairs: Integers, points: EdgePoints) -> None:
    """Two points can link when the step between them has the bright side on the same hand at both."""
    positions, gradients, columns, nearest, _ = points
    for pair in pairs:
        p, q = pair >> 32, pair & END_BITS
        i, j = unsigned(p), unsigned(q)
        step = positions[j] - positions[i]
        at_p = gradients[i].imag * step.real - gradients[i].real * step.imag
        at_q = gradients[j].imag * step.real - gradients[j].real * step.imag
        backward = integer(at_p < 0)
        length = integer((step.real**2 + step.imag**2) * LENGTH_UNIT + 0.5) << LENGTH_SHIFT
        length |= NO_LINK * integer(at_p * at_q <= 0)
        end_p, end_q = 2 * p + backward, 2 * q + 1 - backward
        column = integer(columns[j] - columns[i])
        from_p = length | (2 + column) << COLUMN_SHIFT | end_q
        from_q = length | (2 - column) << COLUMN_SHIFT | end_p
        nearest[unsigned(end_p)] = min(nearest[unsigned(end_p)], from_p)
        nearest[unsigned(end_q)] = min(nearest[unsigned(end_q)], from_q)


@kernel
def find_edge_points(
    plane: Array,
    given_blur: Floats,
    difference: Array,
    weakest: float,
    rows: tuple[int, int],
    margin: int,
    points: EdgePoints,
) -> tuple[int, int, int]:
    """Write D for these rows, and find their points whose gradient is above `weakest`.

    The points of `margin` more rows on each side are found too. Returns the numbers at which the
    points of the rows themselves start and stop, and the total. `given_blur` is J_G, or is empty.
    """
    (height, width), (start, stop) = plane.shape, rows
    top, bottom = max(start - margin, 2), min(stop + margin, height - 2)
    # These hold the last four rows, with row y at y & 3.
    blurred, numbers = np.empty((4, width)), np.zeros((4, width + 1), np.int32)
    slopes = np.empty((3, 4, width), np.float32)
    gx, gy, norms = slopes[0], slopes[1], slopes[2]
    line, axes = np.empty(width + 2 * RADIUS), np.zeros(width + 1, np.int32)
    pairs = np.empty(12 * width + 5, np.int64)
    first = last = count = 0
    for ahead in range(top - 2, bottom + 2):
        row, y = blurred[ahead & 3], ahead - 2
        if len(given_blur):
            for x in range(width):
                row[x] = given_blur[ahead, x]
        else:
            blur_row(plane, ahead, TAPS, line, row)
        if start <= ahead < stop:
            for x in range(width):
                difference[ahead, x] = plane[ahead, x] - row[x]
        if ahead >= top:
            _differentiate(blurred, y + 1, gx[y + 1 & 3], gy[y + 1 & 3], norms[y + 1 & 3])
        if y < top:
            continue
        _mark_maxima(plane[y], gx[y & 3], gy[y & 3], norms, y, weakest, axes)
        own = range(count, _number_points(axes, count, points.columns, numbers[y & 3]))
        _locate(gx[y & 3], gy[y & 3], norms, axes, y, points, own)
        _keep_nearest(pairs[: _list_pairs(numbers, y, points.columns, own, pairs)], points)
        count = own.stop
        first, last = count if y < start else first, count if y < stop else last
    return first, last, count
