"""A curve cut into its sides: the stretches that each follow one line or one circle."""

from typing import NamedTuple

import numpy as np

from .._compute.arrays import Booleans, Complexes, Floats
from .._compute.jit import integer, kernel, subkernel
from .circles import (
    NO_POINTS,
    Circle,
    Moments,
    best_fits,
    crossing,
    norm,
    passes_within,
    with_point,
)

# What a line and an arc cost, as so many points that are off by the chain's `scatter`.
LINE_COST, ARC_COST = 6.0, 10.0
FEWEST_ON_AN_ARC = 4
# Up to this many spans, blur alone can bend a side.
SHORT_SIDE = 4


# How far the points of a true side stray from it: a share of the tolerance but, in pixels, no less
# than interpolation moves a level line or, in a 1-bit image, than rounding does.
SCATTER_SHARE, TRACED_SCATTER, STAIRS_SCATTER = 0.15, 0.075, 12**-0.5


class Chain(NamedTuple):
    """One curve, and the lengths that say how finely it is to be read."""

    points: Complexes
    along: Floats  # the arc length up to each point
    weights: Floats  # the length that each stands for, in half spans, up to 1
    is_sharp: Booleans
    tolerance: float
    blur: float  # 0 if corners are to stay as they are
    is_stairs: bool  # whether it follows the pixels of a 1-bit image
    scatter: float  # how far the points of a true side stray from it
    span: float  # how far along the curve the rounding of a corner reaches


class Side(NamedTuple):
    """A stretch, and the line or circle that it follows but for its rounded ends."""

    start: int
    stop: int
    first: int  # of the points that were fitted
    last: int
    circle: Circle
    is_straight: bool
    length: float
    is_fillet: bool


@kernel
def chain_of(
    points: Complexes, is_sharp: Booleans, tolerance: float, blur: float, is_stairs: bool
) -> Chain:
    scatter = max(
        SCATTER_SHARE * tolerance, STAIRS_SCATTER if is_stairs else TRACED_SCATTER * (blur > 0)
    )
    span = max(1 + 1.25 * blur if blur else 0, 3 * tolerance)
    along, weights = np.zeros(len(points)), np.zeros(len(points))
    for k in range(1, len(points)):
        along[k] = along[k - 1] + norm(points[k] - points[k - 1])
    for k in range(len(points)):
        length = along[min(k + 1, len(points) - 1)] - along[max(k - 1, 0)]
        weights[k] = min(length / span + 1e-9, 1.0)
    return Chain(points, along, weights, is_sharp, tolerance, blur, is_stairs, scatter, span)


@kernel
def fit(chain: Chain, first: int, last: int) -> tuple[Circle, Circle]:
    """The best line and the best circle of a stretch."""
    sums, origin = NO_POINTS, chain.points[first]
    for k in range(first, last + 1):
        sums = with_point(sums, chain.points[k] - origin, chain.weights[k])
    return best_fits(sums, origin)


@subkernel
def nearest(points: Complexes, point: complex, first: int, last: int) -> int:
    """The nearest of the points from `first` to `last`, around the end of a loop if need be."""
    best = k = first
    while k != last:
        k = k + 1 if k < last or k + 2 < len(points) else 0
        best = k if norm(points[k] - point) < norm(points[best] - point) else best
    return best


@subkernel
def index_at(chain: Chain, start: int, stop: int, length: float) -> int:
    """The point nearest to `length` along the curve from `start`, on the way to `stop`."""
    step, k = 1 if stop > start else -1, start
    while k != stop and abs(chain.along[k] + chain.along[k + step] - 2 * chain.along[start]) < (
        2 * length
    ):
        k += step
    return k


@subkernel
def _trimmed(chain: Chain, start: int, stop: int) -> tuple[int, int]:
    """The part of a stretch that blur has left alone. Of a short one, that is taken to be its middle."""
    share = 0.15 if chain.is_stairs else 0.3
    trim = min(chain.span, share * (chain.along[stop] - chain.along[start]))
    first = index_at(chain, start, stop - 1, trim)
    return first, index_at(chain, stop, first + 1, trim)


@kernel
def side_between(chain: Chain, start: int, stop: int) -> Side:
    first, last = _trimmed(chain, start, stop)
    line, circle = fit(chain, first, last)
    length = chain.along[stop] - chain.along[start]
    is_vague = chain.is_stairs or length < SHORT_SIDE * chain.span
    slack = 3 * chain.scatter if is_vague else 0.4 * chain.tolerance
    is_straight = line.variance <= 2 * circle.variance
    is_straight |= passes_within(line, chain.points[first : last + 1], slack)
    return Side(
        start, stop, first, last, line if is_straight else circle, is_straight, length, False
    )


@subkernel
def _cost(sums: Moments, scatter: float) -> float:
    """What it costs to take these points for one side."""
    line, circle = best_fits(sums, 0j)
    cost = LINE_COST + line.variance * sums.n / scatter**2
    if sums.n < FEWEST_ON_AN_ARC:
        return cost
    return min(cost, ARC_COST + circle.variance * sums.n / scatter**2)


@kernel
def _cheapest_cuts(chain: Chain, start: int, stop: int) -> list[int]:
    """The cuts that make the sides of a stretch cost least, from the last to the first.

    A span about each cut belongs to neither side, since blur rounds their joint.
    """
    points, along = chain.points[start : stop + 1], chain.along[start : stop + 1]
    weights, size = chain.weights[start : stop + 1], stop + 1 - start
    # For each point: the least cost up to it, where its side then starts, and where the side
    # before would end if one started here.
    costs, firsts, ends = np.full(size, np.inf), np.zeros(size, np.int64), np.zeros(size, np.int64)
    # The starts that could still prove best, oldest first.
    live = [(0, with_point(NO_POINTS, 0j, weights[0]), 0.0)]
    for k in range(1, size):
        count = 0
        for j in range(len(live)):
            first, sums, _ = live[j]
            sums = with_point(sums, points[k] - points[first], weights[k])
            cost = _cost(sums, chain.scatter) + (costs[ends[first]] if first else 0.0)
            if cost < costs[k]:
                costs[k], firsts[k] = cost, first
            if not cost < costs[k] + 2 * ARC_COST and count:
                continue
            # Of two starts that are close for their age, one is enough. So a long side costs n log n.
            if count > 1 and 2 * (first - live[count - 2][0]) < k - first:
                if cost >= live[count - 1][2]:
                    continue
                count -= 1
            live[count] = first, sums, cost
            count += 1
        while len(live) > count:
            live.pop()
        if live[0][2] > costs[k] + 2 * ARC_COST:
            live.pop(0)
        ends[k] = ends[k - 1]
        while ends[k] < k and along[ends[k]] + along[ends[k] + 1] < 2 * (along[k] - chain.span):
            ends[k] += 1
        ends[k] = k if along[k] - along[k - 1] > chain.span else ends[k]
        if ends[k]:
            live.append((k, with_point(NO_POINTS, 0j, weights[k]), 0.0))
    cuts, k = [stop], firsts[-1]
    while k:
        cuts.append(index_at(chain, start + k, start + ends[k], chain.span / 2))
        k = firsts[ends[k]]
    return cuts[1:]


@kernel
def _is_one_side(chain: Chain, start: int, stop: int) -> bool:
    side = side_between(chain, start, stop)
    points = chain.points[side.first : side.last + 1]
    is_close = side.is_straight or side.circle.variance <= chain.scatter**2
    return is_close and passes_within(side.circle, points, 3 * chain.scatter)


@subkernel
def _at_crossing(chain: Chain, start: int, cut: int, stop: int) -> int:
    """A cut between two lines, moved to where they cross."""
    before, after = side_between(chain, start, cut), side_between(chain, cut, stop)
    vertex = crossing(before.circle, after.circle, chain.points[cut])
    if before.is_straight and after.is_straight and vertex == vertex:
        return nearest(chain.points, vertex, (start + cut + 1) >> 1, (cut + stop) >> 1)
    return cut


@kernel
def cut_into_sides(chain: Chain) -> list[int]:
    """The first point of each side, and the last point of all. Every sharp point is among them."""
    is_cut, start = chain.is_sharp.copy(), integer(0)
    is_cut[0] = is_cut[-1] = True
    for stop in range(1, len(is_cut)):
        if not is_cut[stop]:
            continue
        if not _is_one_side(chain, start, stop):
            cuts, end = _cheapest_cuts(chain, *_trimmed(chain, start, stop)), stop
            cuts.append(start)
            for k in range(len(cuts) - 1):
                # Errors are much alike from one point to the next, which can pass for a bend.
                if not _is_one_side(chain, cuts[k + 1], end):
                    end = _at_crossing(chain, cuts[k + 1], cuts[k], end)
                    is_cut[end] = True
        start = stop
    return [k for k in range(len(is_cut)) if is_cut[k]]
