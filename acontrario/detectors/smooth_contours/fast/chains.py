"""From edge points to chains: the candidate curves of Section 4."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Floats, Integers, offsets_of
from ...._compute.jit import integer, kernel, subkernel, unsigned
from ...._compute.threads import map_chunks
from .edge_points import (
    END_BITS,
    LENGTH_SHIFT,
    EdgePoints,
    find_edge_points,
    new_edge_points,
)

# Bands of rows are linked apart. A link depends on those around it, but only through ever shorter
# ones, so with a margin of a few rows a band gets the links that the whole image would give it.
BAND_ROWS, MARGIN = 128, 8


class Chains(NamedTuple):
    """Chain k is `positions[order[offsets[k]:offsets[k + 1]]]`. A loop ends with its first point."""

    positions: Complexes
    order: Array
    offsets: Integers


@subkernel
def _sort_by_column(columns: Array, starts: Array, order: Array) -> None:
    for column in columns:
        starts[unsigned(column + 1)] += 1
    for x in range(1, len(starts)):
        starts[x] += starts[x - 1]
    for point in range(len(columns)):
        column = unsigned(columns[point])
        order[unsigned(starts[column])] = point
        starts[column] += 1


@subkernel
def _link(nearest: Integers, order: Array, links: Integers) -> None:
    """Each end in turn links to its nearest neighbour, unless that has a link that is no longer.

    A link holds only while its two ends name each other, so a new one need not undo the old ones.
    Free ends name the spare end after the real ones. It also takes the writes of a link that is
    refused, which is cheaper than a branch.
    """
    spare = len(links) - 1
    for end in range(len(links)):
        links[end] = spare
    for point in order:
        for side in range(2):
            end = 2 * point + side
            link = nearest[unsigned(end)]
            other, length = min(link & END_BITS, spare), link >> LENGTH_SHIFT << LENGTH_SHIFT
            rival = links[unsigned(other)]
            holds = links[unsigned(rival & END_BITS)] & END_BITS == other
            refused = -integer(holds & (length >= rival >> LENGTH_SHIFT << LENGTH_SHIFT))
            links[unsigned(end)] = links[unsigned(end)] & refused | (length | other) & ~refused
            links[unsigned(other)] = rival & refused | (length | end) & ~refused


@subkernel
def _alignment(u: complex, v: complex) -> float:
    """The signed square of the cosine between two steps, which falls as their angle grows."""
    dot = u.real * v.real + u.imag * v.imag
    return dot * abs(dot) / ((u.real**2 + u.imag**2) * (v.real**2 + v.imag**2))


@subkernel
def _next(steps: Array, point: int) -> int:
    """The point after this one, or the same if there is none."""
    return integer(point + steps[unsigned(2 * point)])


@subkernel
def _doubles_back(positions: Complexes, steps: Array, a: int) -> bool:
    """Whether four points follow `a`, and the first and the third are under 2 px apart."""
    b = _next(steps, a)
    d = _next(steps, _next(steps, b))
    across = positions[unsigned(d)] - positions[unsigned(b)]
    return (across.real**2 + across.imag**2 < 4) & (_next(steps, d) != d)


@subkernel
def _drop_spurs(positions: Complexes, steps: Array, suspects: Array) -> None:
    """Drop the middle one of five points if the chain steps aside there and comes straight back."""
    for a in range(len(positions)):  # this first pass has no branch to wait for
        suspects[a] = _doubles_back(positions, steps, a)
    for a in range(len(positions)):
        if not (suspects[a] and _doubles_back(positions, steps, a)):
            continue
        b = _next(steps, a)
        c = _next(steps, b)
        d = _next(steps, c)
        first, last = positions[b] - positions[a], positions[_next(steps, d)] - positions[d]
        turn_at_b = _alignment(first, positions[c] - positions[b])
        turn_at_d = _alignment(positions[d] - positions[c], last)
        if (c != a) & (d != a) & (_alignment(first, last) > max(turn_at_b, turn_at_d)):
            steps[2 * b], steps[2 * d + 1] = d - b, b - d
            steps[2 * c] = steps[2 * c + 1] = 0
            suspects[b] = True


@kernel
def _link_band(points: EdgePoints, count: int, width: int) -> Array:
    """For each end, how far in the numbering its partner is from its point, or 0 if it is free."""
    order, steps = np.empty(count, np.int32), np.empty(2 * count, np.int32)
    _sort_by_column(points.columns[:count], np.zeros(width + 1, np.int32), order)
    links = points.links[: 2 * count + 1]
    _link(points.nearest, order, links)
    for end in range(2 * count):
        other = links[end] & END_BITS
        holds = (links[unsigned(other)] & END_BITS == end) & (other < 2 * count)
        steps[end] = ((other >> 1) - (end >> 1)) * holds
    _drop_spurs(points.positions[:count], steps, order)
    return steps


@subkernel
def _is_linked(steps: Array, point: int, side: int) -> bool:
    """Between two bands, a link counts only if both have made it."""
    step = steps[unsigned(2 * point + side)]
    return (step != 0) & (steps[unsigned(2 * (point + step) + 1 - side)] == -step)


@kernel
def _follow(
    steps: Array, seen: Booleans, fewest: int, loops: bool, start: int, stop: int
) -> tuple[Array, Array]:
    """The points and sizes of the chains that start in a range and have at least `fewest` points.

    Once the open chains have been followed, every linked point not yet seen is on a loop.
    """
    heads, count = np.empty(stop - start + 1, np.int32), 0
    for point in range(start, stop):
        heads[unsigned(count)] = point
        count += ~seen[unsigned(point)] if loops else ~_is_linked(steps, point, 1)
    order, sizes = np.empty(len(seen) + count, np.int32), np.empty(count + 1, np.int32)
    total = chains = 0
    for head in heads[:count]:
        if loops and seen[head]:
            continue
        point, size = integer(head), 0
        while True:
            order[unsigned(total + size)] = point
            size += 1
            if seen[unsigned(point)]:
                break
            seen[unsigned(point)] = True
            if not _is_linked(steps, point, 0):
                break
            point = _next(steps, point)
        sizes[unsigned(chains)] = size
        total += size * (size >= fewest)
        chains += size >= fewest
    return order[:total].copy(), sizes[:chains].copy()


def chain_edge_points(
    plane: Array, given_blur: Floats, weakest: float, fewest: int, workers: int
) -> tuple[Array, Chains]:
    """D, and the chains of at least `fewest` points whose gradient is above `weakest`."""
    height, width = plane.shape
    difference = np.empty(plane.shape, np.float32)
    # The bands depend on the image alone, and their number is even for the sake of two threads.
    count = 2 * math.ceil(height / (2 * BAND_ROWS)) if height >= BAND_ROWS else 1
    bands = list(itertools.pairwise(height * k // count for k in range(count + 1)))
    size = min(height // count + 1 + 2 * MARGIN, height) * width
    # Fresh memory is slow, so a band takes over the room of one that is done.
    rooms = [new_edge_points(size) for _ in range(min(workers, count))]

    def link(start: int, stop: int) -> tuple[Complexes, Array]:
        points = rooms.pop()
        first, last, total = find_edge_points(
            plane, given_blur, difference, weakest, (start, stop), MARGIN, points
        )
        steps = _link_band(points, total, width)[2 * first : 2 * last]
        positions = points.positions[first:last].copy()
        rooms.append(points)
        return positions, steps

    linked = map_chunks(link, bands, workers)
    ranges = list(itertools.pairwise(offsets_of([len(each) for each, _ in linked]).tolist()))
    positions, steps = map(np.concatenate, zip(*linked, strict=True))
    rooms.clear()
    linked.clear()
    seen = np.zeros(len(positions), bool)
    found = map_chunks(lambda *heads: _follow(steps, seen, fewest, False, *heads), ranges, workers)
    found.append(_follow(steps, seen, fewest, True, 0, len(seen)))
    order, sizes = map(np.concatenate, zip(*found, strict=True))
    return difference, Chains(positions, order, offsets_of(sizes))
