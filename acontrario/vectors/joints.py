"""The joints that a shape itself has: its corners, and the ends of its straight sides."""

import numpy as np

from .._compute.arrays import Array, Complexes, Integers
from .._compute.complexes import norm
from .._compute.jit import integer, kernel, subkernel
from .circles import NOWHERE, Circle, distance, normal, passes_within, project
from .corners import mark_sharp_points, vertex_of
from .fillets import end_of_line, fillet_between
from .sides import Chain, Side, cut_into_sides, fit, index_at, measure, nearest

# The steps of a 1-bit image can break a fillet into this many sides.
MOST_IN_A_FILLET = 4
# A vertex stops short by this share of its way, so that two corners that touch stay apart.
SHORTFALL = 0.01


@subkernel
def _straighten(
    points: Complexes, cut: int, count: int, step: int, vertex: complex, side: complex
) -> None:
    """Lay the points on one side of a cut along the way from its vertex to that side."""
    for k in range(1, count):
        points[(cut + k * step) % (len(points) - 1)] = vertex + (side - vertex) * (k / count)
    points[cut] = vertex


@subkernel
def _level_stairs(points: Complexes, first: int, count: int, circle: Circle) -> None:
    """Move points toward their side, by up to the half pixel that a 1-bit image leaves open."""
    for step in range(count):
        k = (first + step) % (len(points) - 1)
        move = min(max(distance(circle, points[k]), -0.5), 0.5) * normal(circle, points[k])
        points[k] -= move if move == move else 0j  # the centre has no normal


@subkernel
def _is_tip(chain: Chain, before: Side, side: Side, after: Side) -> bool:
    """Whether a side is no more than the rounded corner between its neighbours."""
    longest = min(chain.limits.tip * chain.span, before.length, after.length)
    if not chain.blur or side.length >= longest:
        return False
    tip = index_at(chain, side.start, side.stop, side.length / 2)
    return not np.isnan(vertex_of(chain, before, after, tip)[0])


@kernel
def _make_fillet(chain: Chain, sides: list[Side], k: int, stop: int) -> None:
    """Join as many as can be of the sides from `k`, short of `stop`, in a fillet."""
    before, start = sides[k - 1], sides[k].start
    for last in range(min(k + MOST_IN_A_FILLET, stop) - 1, k - 1, -1):
        after = sides[(last + 1) % len(sides)]
        # The steps of a 1-bit arc can be sharp points, but those of any other are corners.
        has_corner = chain.is_sharp[after.start]
        for inner in range(k, last + 1):
            has_corner |= chain.is_sharp[sides[inner].start]
        if before.is_straight and after.is_straight and (chain.is_stairs or not has_corner):
            side = fillet_between(chain, before, start, sides[last].stop, after)
            if side.is_fillet:
                sides[k] = side
                for _ in range(last - k):
                    sides.pop(k + 1)
                return


@kernel
def _sides_of(chain: Chain, closed: bool) -> list[Side]:
    """The sides of a curve, less those that are only a rounded corner, and with fillets made tangent."""
    sides, k = cut_into_sides(chain), integer(not closed)
    while k < len(sides) - (not closed):
        if _is_tip(chain, sides[k - 1], sides[k], sides[(k + 1) % len(sides)]):
            sides.pop(k)
        else:
            _make_fillet(chain, sides, k, len(sides) - (not closed))
            k += 1
    return sides


@subkernel
def _join(chain: Chain, before: Side, after: Side, shape: Complexes, joints: Complexes) -> int:
    """Write the joint of two sides, if they have one, and restore its corner. Returns its point."""
    points, period = chain.points, len(chain.points) - 1
    # The two meet at one point, unless a side between them was dropped.
    cut = (before.stop + (after.start - before.stop) % period // 2) % period
    vertex, left, right = vertex_of(chain, before, after, cut)
    if before.is_fillet or after.is_fillet:
        vertex, chain.is_sharp[cut] = NOWHERE, False
    if not chain.blur and (chain.is_sharp[cut] or vertex == vertex):
        cut = cut if chain.is_sharp[cut] else nearest(points, vertex, before.last, after.first)
        joints[cut] = points[cut]
    elif vertex == vertex:
        joints[cut] = vertex = vertex + SHORTFALL * (points[cut] - vertex)
        _straighten(shape, cut, (cut - before.last) % period, -1, vertex, left)
        _straighten(shape, cut, (after.first - cut) % period, 1, vertex, right)
    elif not chain.is_sharp[cut]:
        cut, joint = end_of_line(chain, before, after, cut)
        if chain.blur and joint == joint:  # the point slides along the line, to stand beside it
            line = before.circle if before.is_straight else after.circle
            shape[cut] = joint + distance(line, shape[cut]) * line.b * (not chain.is_stairs)
        joints[cut] = joint if norm(joint - shape[cut]) <= chain.tolerance else NOWHERE
    return cut


@kernel
def _join_sides(chain: Chain, closed: bool) -> tuple[Complexes, Complexes, bool]:
    """The curve with its corners restored, its joints, and whether each sharp point was a corner."""
    sides, period = _sides_of(chain, closed), len(chain.points) - 1
    shape, joints, all_hold = chain.points.copy(), np.full(period + 1, NOWHERE), True
    cuts = [side.start for side in sides]
    for k in range(0 if closed else 1, len(sides)):
        cuts[k] = _join(chain, sides[k - 1], sides[k], shape, joints)
        if chain.is_sharp[cuts[k]] and np.isnan(joints[cuts[k]]):
            chain.is_sharp[cuts[k]] = all_hold = False
    if chain.is_stairs:
        cuts.append(cuts[0] if closed else period)
        for k in range(len(sides)):
            if not np.isnan(joints[cuts[k]] + joints[cuts[k + 1]]):
                count = (cuts[k + 1] - cuts[k] - 1) % period
                _level_stairs(shape, cuts[k] + 1, count, sides[k].circle)
    return shape, joints, all_hold


@kernel
def _start_of_longest_side(chain: Chain) -> int:
    """Where best to open a loop without corners. The two sides at its present start may be one."""
    sides = cut_into_sides(chain)
    best = sides[min(1, len(sides) - 1)]
    for k in range(2, len(sides) - 1):
        best = sides[k] if sides[k].length > best.length else best
    return best.start


@kernel
def _as_circle(chain: Chain) -> tuple[Complexes, Complexes]:
    """A loop and the joints of its two halves, which are NaN unless one circle fits it."""
    shape, last = chain.points.copy(), len(chain.points) - 1
    circle, joints = fit(chain, integer(0), last)[1], np.full(last + 1, NOWHERE)
    if chain.is_stairs:
        _level_stairs(shape, integer(0), last, circle)
        shape[-1] = shape[0]
    if passes_within(circle, shape, chain.tolerance / (1 + chain.is_stairs)):
        for k in (0, (last + 1) >> 1, last):
            joints[k] = project(circle, shape[k])
    return shape, joints


@subkernel
def _reverse(values: Array) -> None:
    for k in range(len(values) >> 1):
        values[k], values[-1 - k] = values[-1 - k], values[k]


@subkernel
def _turn_to(start: int, loop: Array) -> None:
    """Shift the values around a loop, which repeats its first, so that they begin at `start`."""
    _reverse(loop[:start])
    _reverse(loop[start:-1])
    _reverse(loop[:-1])
    loop[-1] = loop[0]


@kernel
def find_joints(chain: Chain, closed: bool) -> tuple[Complexes, Complexes, Integers]:
    """The shape that a curve of three points or more outlines.

    Returns its points, the joint at each or `NOWHERE`, and the index that each had on the curve. A loop
    starts at a joint.
    """
    mark_sharp_points(chain, closed)
    order = np.arange(len(chain.points))
    # A sharp point that proves to be no corner is dropped, and the sides are then found again.
    for _ in range(2):
        if closed and not chain.is_sharp[0]:
            start = int(np.argmax(chain.is_sharp))
            if not start:
                shape, joints = _as_circle(chain)
                if joints[0] == joints[0]:
                    return shape, joints, order
                start = _start_of_longest_side(chain)
            _turn_to(start, order)
            _turn_to(start, chain.is_sharp)
            _turn_to(start, chain.points)
            measure(chain)
            chain.is_sharp[-1] = False
        shape, joints, all_hold = _join_sides(chain, closed)
        if all_hold:
            break
    if closed:
        start = 0
        while start < len(joints) - 2 and np.isnan(joints[start]):
            start += 1
        joints[start] = joints[start] if joints[start] == joints[start] else shape[start]
        _turn_to(start, order)
        _turn_to(start, shape)
        _turn_to(start, joints)
    return shape, joints, order
