"""From edge points and their proposals to chains: the candidate curves of Section 4."""

import numpy as np

from ...._compute.arrays import Array, Floats, Integers
from ...._compute.jit import integer, kernel, subkernel, unsigned
from .edge_points import END_BITS, LENGTH_SHIFT, NO_PROPOSAL, EdgePoints

# Proposals are heard column by column, as the authors do, within bands that fit the CPU's cache.
BAND_ROWS = 512
FREE_LENGTH = NO_PROPOSAL >> LENGTH_SHIFT


@subkernel
def _sort_by_column(columns: Array, first: int, stop: int, starts: Array, order: Array) -> None:
    for x in range(len(starts)):
        starts[x] = 0
    for point in range(first, stop):
        starts[unsigned(columns[unsigned(point)] + 1)] += 1
    for x in range(1, len(starts)):
        starts[x] += starts[x - 1]
    for point in range(first, stop):
        column = unsigned(columns[unsigned(point)])
        order[unsigned(starts[column])] = point
        starts[column] += 1


@kernel
def _link(points: EdgePoints, width: int, partners: Array, lengths: Array, order: Array) -> None:
    """Give each end its partner. A proposal wins over a longer link, and undoes those in its way.

    A free end is linked to the two spare ends that follow the real ones.
    """
    height, spare = len(points.row_offsets) - 1, len(points.proposals)
    for end in range(len(partners)):
        partners[end], lengths[end] = spare, FREE_LENGTH
    starts = np.empty(width + 1, np.int32)
    for top in range(0, height, BAND_ROWS):
        first, stop = points.row_offsets[top], points.row_offsets[min(top + BAND_ROWS, height)]
        _sort_by_column(points.columns, first, stop, starts, order)
        for k in range(stop - first):
            for side in range(2):
                end = 2 * order[k] + side
                proposal = points.proposals[unsigned(end)]
                length, other = proposal >> LENGTH_SHIFT, min(proposal & END_BITS, spare)
                # A losing proposal is played out on the spare end, which is cheaper than a branch.
                wins = integer(length < lengths[unsigned(other)])
                a = unsigned(spare + wins * (end - spare))
                b = unsigned(spare + wins * (other - spare))
                left_by_a, left_by_b = unsigned(partners[a]), unsigned(partners[b])
                partners[left_by_a] = partners[left_by_b] = spare
                lengths[left_by_a] = lengths[left_by_b] = FREE_LENGTH
                partners[a], partners[b] = b, a
                lengths[a] = lengths[b] = length
    partners[spare] = partners[spare + 1] = spare


@subkernel
def _next(partners: Array, point: int) -> int:
    return integer(partners[unsigned(2 * point)] >> 1)


@subkernel
def _step(positions: Floats, start: int, end: int) -> complex:
    p, q = unsigned(start), unsigned(end)
    return complex(positions[q, 0] - positions[p, 0], positions[q, 1] - positions[p, 1])


@subkernel
def _alignment(u: complex, v: complex) -> float:
    """The signed square of the cosine between two steps, which falls as their angle grows."""
    dot = u.real * v.real + u.imag * v.imag
    return dot * abs(dot) / ((u.real**2 + u.imag**2) * (v.real**2 + v.imag**2))


@subkernel
def _doubles_back(positions: Floats, partners: Array, a: int) -> bool:
    """Whether the first and the third point after `a` are under 2 px apart."""
    b, last = _next(partners, a), len(positions) - 1
    d = _next(partners, _next(partners, b))
    across = _step(positions, min(b, last), min(d, last))
    return (across.real**2 + across.imag**2 < 4) & (d <= last)


@kernel
def _drop_spurs(positions: Floats, partners: Array) -> None:
    """Drop the middle one of five points if the chain steps aside there and comes straight back."""
    count = len(positions)
    suspects = np.empty(count + 1, np.bool_)  # a first pass finds them, with no branch to wait for
    for a in range(count):
        suspects[a] = _doubles_back(positions, partners, a)
    for a in range(count):
        if not (suspects[a] and _doubles_back(positions, partners, a)):
            continue
        b = _next(partners, a)
        c = _next(partners, b)
        d = _next(partners, c)
        e = _next(partners, d)
        if (e < count) & (c != a) & (d != a):
            first, last = _step(positions, a, b), _step(positions, d, e)
            turn_at_b = _alignment(first, _step(positions, b, c))
            turn_at_d = _alignment(_step(positions, c, d), last)
            if _alignment(first, last) > max(turn_at_b, turn_at_d):
                partners[2 * b], partners[2 * d + 1] = 2 * d + 1, 2 * b
                partners[2 * c] = partners[2 * c + 1] = 2 * count
                suspects[b] = suspects[partners[2 * a + 1] >> 1] = True


@kernel
def _walk(partners: Array, fewest: int, order: Array, offsets: Integers) -> int:
    """List the chains of at least `fewest` points: the open ones, then the loops."""
    count = len(partners) // 2 - 1
    seen, heads = np.zeros(count + 1, np.bool_), np.empty(count + 1, np.int32)
    chains = total = offsets[0] = 0
    for loops in (False, True):
        head_count = 0
        for point in range(count):
            heads[unsigned(head_count)] = point
            is_head = ~seen[point] if loops else partners[2 * point + 1] == 2 * count
            head_count += is_head & (partners[2 * point] < 2 * count)
        for head in heads[:head_count]:
            point, size = integer(head), 0
            while point < count and not seen[unsigned(point)]:
                seen[unsigned(point)] = True
                order[unsigned(total + size)] = point
                size += 1
                point = _next(partners, point)
            if loops and size:
                order[total + size] = head
                size += 1
            kept = size >= fewest
            total += size * kept
            chains += kept
            offsets[chains] = total
    return chains


def chain(points: EdgePoints, width: int, fewest: int = 2) -> tuple[Floats, Integers]:
    """The points and offsets of the chains that have at least `fewest` points."""
    count = len(points.positions)
    partners, lengths = np.empty(2 * count + 2, np.int32), np.empty(2 * count + 2, np.int32)
    order = np.empty(count + count // 2 + 1, np.int32)
    _link(points, width, partners, lengths, order)
    del lengths
    _drop_spurs(points.positions, partners)
    offsets = np.empty(len(order) // fewest + 2, np.int64)
    offsets = offsets[: _walk(partners, fewest, order, offsets) + 1].copy()
    return points.positions.take(order[: offsets[-1]], axis=0), offsets
