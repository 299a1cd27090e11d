"""The joints that a shape itself has: its corners, and the ends of its straight sides."""

import numpy as np

from .._compute.arrays import Array, Complexes, Integers
from .._compute.jit import integer, kernel, subkernel
from .circles import NOWHERE, Circle, distance, norm, normal, passes_within, project
from .corners import guess_vertex, mark_sharp_points, vertex_of
from .fillets import end_of_line, fillet_between
from .sides import Chain, Side, chain_of, cut_into_sides, fit, index_at, nearest, side_between

# In spans: the longest side that may be no more than a rounded corner.
LONGEST_TIP = 2.5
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


@kernel
def _sides_of(chain: Chain, closed: bool) -> list[Side]:
    """The sides of a curve, less those that are only a rounded corner, and with fillets made tangent."""
    cuts = cut_into_sides(chain)
    sides = [side_between(chain, cuts[k], cuts[k + 1]) for k in range(len(cuts) - 1)]
    k = 0 if closed else 1
    while k < len(sides) - (not closed):
        before, side, after = sides[k - 1], sides[k], sides[(k + 1) % len(sides)]
        if chain.blur and side.length < min(LONGEST_TIP * chain.span, before.length, after.length):
            tip = index_at(chain, side.start, side.stop, side.length / 2)
            if not np.isnan(vertex_of(chain, before, after, tip)[0]):
                sides.pop(k)
                continue
        for last in range(min(k + MOST_IN_A_FILLET, len(sides) - (not closed)) - 1, k - 1, -1):
            after = sides[(last + 1) % len(sides)]
            if before.is_straight and after.is_straight:
                side = fillet_between(chain, before, side.start, sides[last].stop, after)
                if side.is_fillet:
                    sides[k] = side
                    for _ in range(last - k):
                        sides.pop(k + 1)
                    break
        k += 1
    return sides


@kernel
def _join_sides(chain: Chain, closed: bool) -> tuple[Complexes, Complexes, bool]:
    """The curve with its corners restored, its joints, and whether each sharp point was a corner."""
    sides, points = _sides_of(chain, closed), chain.points
    shape, joints, all_hold = points.copy(), np.full(len(points), NOWHERE), True
    period, cuts = len(points) - 1, [side.start for side in sides]
    for k in range(0 if closed else 1, len(sides)):
        before, after = sides[k - 1], sides[k]
        # The two meet at one point, unless a side between them was dropped.
        cut = (before.stop + (after.start - before.stop) % period // 2) % period
        vertex, left, right = vertex_of(chain, before, after, cut)
        if before.is_fillet or after.is_fillet:
            vertex, chain.is_sharp[cut] = NOWHERE, False
        if chain.is_sharp[cut] and vertex != vertex:
            vertex, left, right = guess_vertex(chain, before, after, cut)
        if not chain.blur and (chain.is_sharp[cut] or vertex == vertex):
            if not chain.is_sharp[cut]:
                cut = nearest(points, vertex, before.last, after.first)
            joints[cut] = points[cut]
        elif vertex == vertex:
            joints[cut] = vertex = vertex + SHORTFALL * (points[cut] - vertex)
            _straighten(shape, cut, (cut - before.last) % period, -1, vertex, left)
            _straighten(shape, cut, (after.first - cut) % period, 1, vertex, right)
        elif chain.is_sharp[cut]:
            chain.is_sharp[cut] = all_hold = False
        else:
            cut, joint = end_of_line(chain, before, after, cut)
            if chain.blur and joint == joint:  # the point slides along the line, to stand beside it
                line = before.circle if before.is_straight else after.circle
                shape[cut] = joint + distance(line, shape[cut]) * line.b * (not chain.is_stairs)
            joints[cut] = joint if norm(joint - shape[cut]) <= chain.tolerance else NOWHERE
        cuts[k] = cut
    if chain.is_stairs:
        cuts.append(cuts[0] if closed else period)
        for k in range(len(sides)):
            if not np.isnan(joints[cuts[k]] + joints[cuts[k + 1]]):
                count = (cuts[k + 1] - cuts[k] - 1) % period
                _level_stairs(shape, cuts[k] + 1, count, sides[k].circle)
    return shape, joints, all_hold


@subkernel
def _first_joint(joints: Complexes) -> int:
    for k in range(len(joints)):
        if joints[k] == joints[k]:
            return k
    return 0


@kernel
def _start_of_longest_side(chain: Chain) -> int:
    """Where best to open a loop without corners. The two sides at its present start may be one."""
    cuts, along = cut_into_sides(chain), chain.along
    best = 1
    for k in range(2, len(cuts) - 2):
        if along[cuts[k + 1]] - along[cuts[k]] > along[cuts[best + 1]] - along[cuts[best]]:
            best = k
    return cuts[best]


@kernel
def _from(start: int, loop: Array) -> Array:
    """The values around a loop, which repeats its first, in turn from `start`."""
    turned = loop.copy()
    for k in range(len(loop)):
        turned[k] = loop[(start + k) % (len(loop) - 1)]
    return turned


@kernel
def find_joints(
    points: Complexes, closed: bool, tolerance: float, blur: float, is_stairs: bool
) -> tuple[Complexes, Complexes, Integers]:
    """The shape that a curve of three points or more outlines.

    Returns its points, the joint at each or `NOWHERE`, and the index that each had on the curve. A loop
    starts at a joint.
    """
    size = len(points)
    chain = chain_of(points.copy(), np.zeros(size, np.bool_), tolerance, blur, is_stairs)
    mark_sharp_points(chain, closed)
    order = np.arange(size)
    # A sharp point that proves to be no corner is dropped, and the sides are then found again.
    for _ in range(2):
        if closed:
            start = int(np.argmax(chain.is_sharp))
            if not chain.is_sharp[start]:
                circle = fit(chain, integer(0), size - 1)[1]
                shape, joints = points.copy(), np.full(size, NOWHERE)
                if is_stairs:
                    _level_stairs(shape, integer(0), size - 1, circle)
                    shape[-1] = shape[0]
                if passes_within(circle, shape, 0.5 * tolerance if is_stairs else tolerance):
                    for k in (0, size >> 1, size - 1):
                        joints[k] = project(circle, shape[k])
                    return shape, joints, np.arange(size)
                start = _start_of_longest_side(chain)
            order, is_sharp = _from(start, order), _from(start, chain.is_sharp)
            chain = chain_of(_from(start, chain.points), is_sharp, tolerance, blur, is_stairs)
            chain.is_sharp[-1] = False
        shape, joints, all_hold = _join_sides(chain, closed)
        if all_hold:
            break
    if not closed:
        return shape, joints, order
    start = _first_joint(joints)
    shape, joints = _from(start, shape), _from(start, joints)
    joints[0] = joints[-1] = joints[0] if joints[0] == joints[0] else shape[0]
    return shape, joints, _from(start, order)
