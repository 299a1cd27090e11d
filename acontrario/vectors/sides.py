"""A curve cut into its sides: the stretches that each follow one line or one circle."""

from typing import NamedTuple

import numpy as np

from .._compute.arrays import Booleans, Complexes, Floats
from .._compute.complexes import norm
from .._compute.jit import integer, kernel, subkernel, unsigned
from .circles import Circle, crossing, passes_within
from .moments import NO_POINTS, Moments, best_fits, variances, with_point
from .thresholds import TOLERANCE, Thresholds

FEWEST_ON_AN_ARC = 4  # any three points are on one
STAIRS_SCATTER = 12**-0.5  # that of rounding to whole pixels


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
    limits: Thresholds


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


@subkernel
def measure(chain: Chain) -> None:
    """Fill in `along` and `weights` from the points."""
    points, along, last = chain.points, chain.along, len(chain.points) - 1
    for k in range(last):
        along[k + 1] = along[k] + norm(points[k + 1] - points[k])
    for k in range(last + 1):
        length = along[min(k + 1, last)] - along[max(k - 1, 0)]
        chain.weights[k] = min(length / chain.span + 1e-9, 1.0)


@kernel
def chain_of(
    points: Complexes,
    tolerance: float,
    blur: float,
    span: float,
    is_stairs: bool,
    limits: Thresholds,
) -> Chain:
    # A tolerance below the default does not make the points of an image any better.
    scatter = limits.scatter * max(tolerance, TOLERANCE * (blur > 0))
    scatter, size = max(scatter, STAIRS_SCATTER * is_stairs), len(points)
    span = max(span * (blur > 0), 3 * tolerance)
    arrays = points.copy(), np.zeros(size), np.empty(size), np.zeros(size, np.bool_)
    chain = Chain(*arrays, tolerance, blur, is_stairs, scatter, span, limits)
    measure(chain)
    return chain


@subkernel
def _with_points(sums: Moments, chain: Chain, first: int, last: int, origin: complex) -> Moments:
    for k in range(first, last + 1):
        sums = with_point(sums, chain.points[unsigned(k)] - origin, chain.weights[unsigned(k)])
    return sums


@kernel
def fit(chain: Chain, first: int, last: int) -> tuple[Circle, Circle]:
    """The best line and the best circle of a stretch."""
    origin = chain.points[first]
    return best_fits(_with_points(NO_POINTS, chain, first, last, origin), origin)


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
    step, k, along = 1 if stop > start else -1, start, chain.along
    while k != stop and abs((along[k] + along[k + step]) / 2 - along[start]) < length:
        k += step
    return k


@kernel
def _side_between(chain: Chain, start: int, stop: int) -> Side:
    limits, length = chain.limits, chain.along[stop] - chain.along[start]
    trim = min(chain.span, length * (limits.stairs_trim if chain.is_stairs else limits.trim))
    first = index_at(chain, start, stop - 1, trim)
    last = index_at(chain, stop, first + 1, trim)
    line, circle = fit(chain, first, last)
    # Blur can bend a side between two corners. Elsewhere, a slight bend is more often part of a curve.
    has_corners = chain.is_sharp[start] and chain.is_sharp[stop % (len(chain.points) - 1)]
    slack = limits.stairs_straight if chain.is_stairs else limits.straight
    slack *= chain.scatter * (1.0 if has_corners else limits.smooth)
    points = chain.points[first : last + 1]
    is_straight = line.variance <= 2 * circle.variance or passes_within(line, points, slack)
    circle = line if is_straight else circle
    return Side(start, stop, first, last, circle, is_straight, length, False)


@subkernel
def _is_one_side(chain: Chain, side: Side) -> bool:
    points = chain.points[side.first : side.last + 1]
    is_close = side.is_straight or side.circle.variance <= chain.scatter**2
    return is_close and passes_within(side.circle, points, 3 * chain.scatter)


@subkernel
def _cost(chain: Chain, sums: Moments) -> float:
    """What it costs to take these points for one side."""
    (line, circle), weight = variances(sums), sums.n * (1 / chain.scatter**2)
    line, circle = chain.limits.line_cost + line * weight, chain.limits.arc_cost + circle * weight
    return circle if circle < line and sums.n >= FEWEST_ON_AN_ARC else line


@kernel
def _cheapest_stops(chain: Chain, side: Side) -> list[int]:
    """Where the parts of a side stop if they are to cost least, from the last to the first.

    Parts run between knots about a span apart. Blur rounds each joint, so the stretch from the
    last knot of one part to the next knot belongs to neither.
    """
    points, along, margin = chain.points, chain.along, 2 * chain.limits.arc_cost
    # For a part that starts at each point: the cut before it, and the start of the part before that.
    links, knot, best, least = (
        np.empty((side.last + 1 - side.first, 2), np.int64),
        side.first,
        0,
        0.0,
    )
    # The starts that could still prove best, oldest first, with their sums, the cost of all that
    # comes before them, and their whole cost.
    live = [(knot, with_point(NO_POINTS, 0j, chain.weights[knot]), 0.0, 0.0)]
    for k in range(side.first + 1, side.last + 1):
        if along[k] - along[knot] < chain.limits.knot * chain.span and k < side.last:
            continue
        cut, before, previous, least, count = (knot + k + 1) >> 1, least, best, np.inf, 0
        for j in range(len(live)):
            first, sums, earlier, _ = live[j]
            sums = _with_points(sums, chain, knot + 1, k, points[first])
            cost = earlier + _cost(chain, sums)
            if cost < least or not j:
                least, best = cost, first
            elif not cost < least + margin:
                continue
            # Of two starts that are close for their age, one is enough. So a long side costs n log n.
            if count > 1 and 2 * (first - live[count - 2][0]) < k - first:
                if cost >= live[count - 1][3]:
                    continue
                count -= 1
            live[count] = first, sums, earlier, cost
            count += 1
        while len(live) > count:
            live.pop()
        if not live[0][3] <= least + margin and count > 1:
            live.pop(0)
        if along[k] - along[k - 1] > chain.span:  # so long a step is no rounded joint
            cut, before, previous, knot = k, least, best, k
        if knot > side.first:
            links[k - side.first, 0], links[k - side.first, 1] = cut, previous
            live.append((k, with_point(NO_POINTS, 0j, chain.weights[k]), before, 0.0))
        knot = k
    stops = [side.stop]
    while best > side.first:
        stops.append(links[best - side.first, 0])
        best = links[best - side.first, 1]
    return stops


@subkernel
def _at_crossing(chain: Chain, before: Side, after: Side) -> int:
    """The cut between two sides, moved to where they cross if they are lines."""
    cut = before.stop
    if before.is_straight and after.is_straight:
        vertex = crossing(before.circle, after.circle, chain.points[cut])
        if vertex == vertex:
            return nearest(
                chain.points, vertex, (before.start + cut + 1) >> 1, (cut + after.stop) >> 1
            )
    return cut


@kernel
def _add_parts(chain: Chain, sides: list[Side]) -> None:
    """Replace the last of the sides by its parts."""
    stops = _cheapest_stops(chain, sides[-1])
    sides[-1] = _side_between(chain, sides[-1].start, stops.pop())
    while len(stops):
        stop = stops.pop()
        # Errors are much alike from one point to the next, which can pass for a bend.
        before, both = sides[-1], _side_between(chain, sides[-1].start, stop)
        if _is_one_side(chain, both):
            sides[-1] = both
            continue
        sides.append(_side_between(chain, before.stop, stop))
        cut = _at_crossing(chain, before, sides[-1])
        if cut != before.stop:
            sides[-2] = _side_between(chain, before.start, cut)
            sides[-1] = _side_between(chain, cut, stop)


@kernel
def cut_into_sides(chain: Chain) -> list[Side]:
    """The sides from the first point to the last. One starts at each sharp point."""
    sides = []
    start, last = integer(0), len(chain.points) - 1
    for stop in range(1, last + 1):
        if chain.is_sharp[stop] or stop == last:
            sides.append(_side_between(chain, start, stop))
            if not _is_one_side(chain, sides[-1]):
                _add_parts(chain, sides)
            start = stop
    return sides
