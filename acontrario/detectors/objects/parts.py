"""From pixels that are joined into parts to the outlines of those parts."""

import numpy as np

from ..._compute.arrays import Array, Complexes, Integers
from ..._compute.jit import kernel, subkernel

CLEARANCE = 1e-4  # px from the true seam, so that the outlines on its two sides never touch


@subkernel
def root(links: Array, pixel: int) -> int:
    """The end of the links from a pixel, which names its part."""
    while links[pixel] != pixel:
        links[pixel] = links[links[pixel]]
        pixel = links[pixel]
    return pixel


@subkernel
def _label(labels: Array, x: int, y: int) -> int:
    return int(labels[y, x]) if 0 <= x < labels.shape[1] and 0 <= y < labels.shape[0] else -1


@kernel
def trace_parts(
    labels: Array, heights: Array, starts: Integers
) -> tuple[Complexes, Integers, Integers]:
    """The outlines of the labels at `starts`, which are pixels of their top rows.

    An outline passes between two pixels in the ratio of their `heights`, as a level line would.
    Returns the points, the pixel beyond each or -1 if it is missing, and each outline's point count.
    """
    (height, width), counts = labels.shape, np.zeros(len(starts), np.int64)
    points, beyond = [0j][:0], [0][:0]
    for part, start in enumerate(starts):
        (y, x), dx, dy = divmod(start, width), 0, -1
        label = labels[y, x]
        while _label(labels, x - 1, y) == label:
            x -= 1
        first = x, y, dx, dy
        while True:
            u, v, share = x + dy, y - dx, 0.5
            known = 0 <= u < width and 0 <= v < height and heights[v, u] == heights[v, u]
            if known and heights[y, x] == heights[y, x]:
                share = (heights[y, x] + 1e-3) / (heights[y, x] + heights[v, u] + 2e-3)
                share *= 1 - CLEARANCE
            points.append(complex(x + share * dy, y - share * dx))
            beyond.append(v * width + u if known else -1)
            counts[part] += 1
            if counts[part] > 1 and (x, y, dx, dy) == first:
                break
            if _label(labels, x + dx, y + dy) != label:
                dx, dy = -dy, dx
            elif _label(labels, u + dx, v + dy) != label:
                x, y = x + dx, y + dy
            else:
                x, y, dx, dy = u + dx, v + dy, dy, -dx
    return np.array(points), np.array(beyond), counts
