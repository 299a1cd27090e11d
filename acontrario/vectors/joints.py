"""The joints that a shape itself has: its corners, and the ends of its straight sides."""

import math

import numpy as np

from .._compute.arrays import Complexes, Integers
from .._compute.jit import kernel, subkernel
from .circles import (
    Circle,
    centre,
    crossing,
    distance,
    dot,
    fillet,
    norm,
    normal,
    passes_within,
    project,
)
from .sides import (
    SHORT_SIDE,
    Chain,
    Side,
    chain_of,
    cut_into_sides,
    fit,
    index_at,
    nearest,
    side_between,
)

FREE = complex(math.nan, math.nan)  # in place of a joint, where the fit may choose

# A point is sharp if the curve turns by this much there, and by at most this share of it a span away.
# The steps of a 1-bit line turn by up to 45°.
SHARP_TURN, SHARP_TURN_ON_STAIRS, FLANK_SHARE = math.radians(40), math.radians(46), 0.8
# A corner turns by no more than the greatest of these. The least is enough between two lines, a
# clear turn is needed otherwise, and a sure one makes a corner whatever its sides.
LEAST_TURN, CLEAR_TURN, SURE_TURN, GREATEST_TURN = (math.radians(each) for each in (3, 25, 60, 168))
# In spans: the part of a curved side that says where it heads, and the shortest side whose ends count.
HEADING, SHORTEST_SIDE = 6, 5
# In spans: the longest side that may be no more than a rounded corner.
LONGEST_TIP = 2.5
# The steps of a 1-bit image can break a fillet into this many sides.
MOST_IN_A_FILLET = 4
# A vertex stops short by this share of its way, so that two corners that touch stay apart.
SHORTFALL = 0.01


@kernel
def _shifted(chain: Chain, values: Complexes, shift: float, closed: bool) -> Complexes:
    """The values at that arc length from each point. Past the end of an open curve they are NaN."""
    along, shifted, step = chain.along, np.full(len(values), FREE), 0
    for k in range(len(values)):
        target = (along[k] + shift) % along[-1] if closed else along[k] + shift
        if 0 <= target <= along[-1]:
            step = step if along[step] <= target else 0
            while along[step + 1] < target:
                step += 1
            share = (target - along[step]) / (along[step + 1] - along[step] + 1e-300)
            shifted[k] = values[step] + share * (values[step + 1] - values[step])
    return shifted


@kernel
def _mark_sharp_points(chain: Chain, closed: bool) -> None:
    """Mark where the turn between the chords of one span has a narrow peak."""
    points, size = chain.points, len(chain.points) - closed
    least_turn = SHARP_TURN_ON_STAIRS if chain.is_stairs else SHARP_TURN
    behind = _shifted(chain, points, -chain.span, closed)
    ahead, turns = _shifted(chain, points, chain.span, closed), np.zeros(len(points), np.complex128)
    for k in range(len(points)):
        turn = (ahead[k] - points[k]) * (points[k] - behind[k]).conjugate()
        turns[k] = math.atan2(turn.imag, turn.real) if turn == turn else 0.0
    behind = _shifted(chain, turns, -chain.span, closed)
    ahead, first, latest = _shifted(chain, turns, chain.span, closed), -1, -1
    for k in range(size):
        turn = turns[k].real
        flank = max(behind[k].real / turn, ahead[k].real / turn)
        if abs(turn) < least_turn or flank > FLANK_SHARE:
            continue
        # Of two that are close, here or across the start of a loop, the sharper one stays.
        rival, along, close = -1, chain.along, 0.75 * chain.span
        if latest >= 0 and along[k] - along[latest] < close:
            rival = latest
        elif closed and first >= 0 and along[-1] - along[k] + along[first] < close:
            rival = first
        if rival < 0 or abs(turn) > abs(turns[rival].real):
            chain.is_sharp[rival] = False
            chain.is_sharp[k], latest = True, k
            first = k if first in (-1, rival) else first


@subkernel
def _heading(chain: Chain, side: Side, end: int, other_end: int) -> Circle:
    """What a side follows near one end. One circle fits the whole of a curved side only roughly."""
    inner = index_at(chain, end, other_end, HEADING * chain.span)
    if side.is_straight or chain.is_stairs or abs(inner - end) < HEADING:
        return side.circle
    return fit(chain, min(inner, end), max(inner, end))[1]


@subkernel
def _tangent(circle: Circle, point: complex, onward: complex) -> complex:
    tangent = 1j * normal(circle, point)
    return tangent if dot(tangent, onward) > 0 else -tangent


@kernel
def _vertex(chain: Chain, before: Side, after: Side, cut: int) -> tuple[complex, complex, complex]:
    """Where two sides meet, if blur explains what the curve lacks there, and the last point of each."""
    points, apex = chain.points, chain.points[cut]
    one = _heading(chain, before, before.last, before.first)
    other = _heading(chain, after, after.first, after.last)
    vertex = crossing(one, other, apex)
    left, right = project(one, points[before.last]), project(other, points[after.first])
    arriving = _tangent(
        one, vertex, points[before.last] - points[max(before.first, before.last - 3)]
    )
    leaving = _tangent(
        other, vertex, points[min(after.last, after.first + 3)] - points[after.first]
    )
    turn = np.arccos(dot(arriving, leaving))
    is_corner = turn >= CLEAR_TURN
    if not chain.is_sharp[cut]:
        is_corner |= before.is_straight and after.is_straight and turn >= LEAST_TURN
        is_corner &= min(before.length, after.length) * turn >= 3 * chain.tolerance
    # The curve passes inside the vertex, at no more than this from the nearer side.
    depth = (0.5 + chain.blur if chain.blur else 0) * math.sin(turn / 2) + 2 * chain.scatter
    is_corner &= (
        turn <= GREATEST_TURN
        and dot(vertex - left, arriving) > -1e-6 * chain.span
        and dot(right - vertex, leaving) > -1e-6 * chain.span
        and norm(vertex - apex) <= min(before.length, after.length)
        and norm(vertex - apex) <= depth / math.cos(turn / 2) + chain.span / 2
    )
    for step in range((after.first - before.last) % (len(points) - 1) + 1):
        point = points[(before.last + step) % (len(points) - 1)]
        is_corner &= min(abs(distance(one, point)), abs(distance(other, point))) <= depth
    # An open curve is a piece of some outline, in which only long straight sides show a corner.
    if points[0] != points[-1] and norm(vertex - apex) > chain.tolerance:
        is_corner &= before.is_straight and after.is_straight
        is_corner &= min(before.length, after.length) >= SHORT_SIDE * chain.span
    return (vertex if is_corner else FREE), left, right


@kernel
def _fillet_between(chain: Chain, before: Side, start: int, stop: int, after: Side) -> Side:
    """A stretch between two lines as an arc that touches both. `is_fillet` says whether it fits."""
    points, weights = chain.points[start : stop + 1], chain.weights[start : stop + 1]
    circle = fit(chain, start, stop)[1]
    middle = project(circle, points[len(points) >> 1])
    arriving = _tangent(before.circle, middle, middle - chain.points[before.first])
    leaving = _tangent(after.circle, middle, chain.points[after.last] - middle)
    for _ in range(2):
        circle = fillet(before.circle, after.circle, circle, middle)
        total = errors = squares = 0.0
        for k in range(len(points)):
            # Those that lie beyond the two points of contact belong to the lines.
            ray, is_early = points[k] - circle.origin, 2 * k < len(points)
            if dot(ray, -arriving if is_early else leaving) > 0:
                error = distance(before.circle if is_early else after.circle, points[k])
            else:
                error = distance(circle, points[k])
                errors += weights[k] * error
            total, squares = total + weights[k], squares + weights[k] * error**2
        middle += errors / total * normal(circle, middle)
    length = chain.along[stop] - chain.along[start]
    # A short side looks much like a fillet once it is blurred, and just like one in a 1-bit image.
    is_long = length > 2 * SHORT_SIDE * chain.span
    allowed = (1.2 * is_long if chain.is_stairs else 2.0 if is_long else 1.2) * chain.scatter
    fits = squares < total * allowed**2
    fits &= not (chain.is_sharp[start:stop].any() or chain.is_sharp[after.start])
    return Side(start, stop, start, stop, circle, False, length, fits)


@subkernel
def _end_of_line(chain: Chain, before: Side, after: Side, cut: int) -> tuple[int, complex]:
    """The point and the joint at which a long straight side goes over into a curve."""
    line, other = (before, after) if before.is_straight else (after, before)
    if other.is_straight or not line.is_straight:
        return cut, FREE
    if line.length < SHORTEST_SIDE * chain.span and not other.is_fillet:
        return cut, FREE
    # The two are so close there that the cut is uncertain, but the foot of the arc's centre is not.
    foot = project(line.circle, centre(other.circle))
    if abs(distance(other.circle, foot)) <= 2 * chain.scatter:
        first, last = (before.first + before.last) >> 1, (after.first + after.last + 1) >> 1
        beside = nearest(chain.points, foot, first, last)
        if norm(chain.points[beside] - foot) <= 2 * chain.tolerance:
            return beside, foot
    return cut, project(line.circle, chain.points[cut])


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
            if not np.isnan(_vertex(chain, before, after, tip)[0]):
                sides.pop(k)
                continue
        for last in range(min(k + MOST_IN_A_FILLET, len(sides) - (not closed)) - 1, k - 1, -1):
            after = sides[(last + 1) % len(sides)]
            if before.is_straight and after.is_straight:
                side = _fillet_between(chain, before, side.start, sides[last].stop, after)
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
    shape, joints, all_hold = points.copy(), np.full(len(points), FREE), True
    period, cuts = len(points) - 1, [side.start for side in sides]
    for k in range(0 if closed else 1, len(sides)):
        before, after = sides[k - 1], sides[k]
        # The two meet at one point, unless a side between them was dropped.
        cut = (before.stop + (after.start - before.stop) % period // 2) % period
        vertex, left, right = _vertex(chain, before, after, cut)
        vertex = FREE if before.is_fillet or after.is_fillet else vertex
        if not chain.blur and (chain.is_sharp[cut] or vertex == vertex):
            if not chain.is_sharp[cut]:
                cut = nearest(points, vertex, before.last, after.first)
            joints[cut] = points[cut]
        elif vertex == vertex:
            joints[cut] = vertex = vertex + SHORTFALL * (points[cut] - vertex)
            _straighten(shape, cut, (cut - before.last) % period, -1, vertex, left)
            _straighten(shape, cut, (after.first - cut) % period, 1, vertex, right)
        elif chain.is_sharp[cut]:
            # Its sides do not say where they meet. It is a corner all the same if it turns enough.
            turn = (points[after.first] - points[cut]) / (
                points[cut] - points[before.last] + 1e-300
            )
            if abs(math.atan2(turn.imag, turn.real)) >= SURE_TURN:
                joints[cut] = points[cut]
            else:
                chain.is_sharp[cut] = all_hold = False
        else:
            cut, joint = _end_of_line(chain, before, after, cut)
            if chain.blur and joint == joint:  # the point slides along the line, to stand beside it
                line = before.circle if before.is_straight else after.circle
                shape[cut] = joint + distance(line, shape[cut]) * line.b * (not chain.is_stairs)
            joints[cut] = joint if norm(joint - shape[cut]) <= chain.tolerance else FREE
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
def _from(start: int, size: int) -> Integers:
    """The points of a loop of `size` points, the first of which is repeated, in turn from `start`."""
    order = np.empty(size, np.int64)
    for k in range(size):
        order[k] = (start + k) % (size - 1)
    return order


@kernel
def find_joints(
    points: Complexes, closed: bool, tolerance: float, blur: float, is_stairs: bool
) -> tuple[Complexes, Complexes, Integers]:
    """The shape that a curve of three points or more outlines.

    Returns its points, the joint at each or `FREE`, and the index that each had on the curve. A loop
    starts at a joint.
    """
    size = len(points)
    chain = chain_of(points.copy(), np.zeros(size, np.bool_), tolerance, blur, is_stairs)
    _mark_sharp_points(chain, closed)
    order = np.arange(size)
    # A sharp point that proves to be no corner is dropped, and the sides are then found again.
    for _ in range(2):
        if closed:
            start = np.argmax(chain.is_sharp)
            if not chain.is_sharp[start]:
                circle = fit(chain, 0, size - 1)[1]
                shape, joints = points.copy(), np.full(size, FREE)
                if is_stairs:
                    _level_stairs(shape, 0, size - 1, circle)
                    shape[-1] = shape[0]
                if passes_within(circle, shape, 0.5 * tolerance if is_stairs else tolerance):
                    for k in (0, size >> 1, size - 1):
                        joints[k] = project(circle, shape[k])
                    return shape, joints, np.arange(size)
                cuts = cut_into_sides(chain)
                start = cuts[
                    np.argmax(np.diff(chain.along[cuts[1:-1]])) + 1 if len(cuts) > 3 else 1
                ]
            turn = _from(start, size)
            order = order[turn]
            chain = chain_of(chain.points[turn], chain.is_sharp[turn], tolerance, blur, is_stairs)
            chain.is_sharp[-1] = False
        shape, joints, all_hold = _join_sides(chain, closed)
        if all_hold:
            break
    if not closed:
        return shape, joints, order
    turn = _from(_first_joint(joints), size)
    shape, joints = shape[turn], joints[turn]
    joints[0] = joints[-1] = joints[0] if joints[0] == joints[0] else shape[0]
    return shape, joints, order[turn]
