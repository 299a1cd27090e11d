"""Where a curve turns sharply, and where the sides of such a corner meet."""

import math

import numpy as np

from .._compute.arrays import Complexes
from .._compute.jit import kernel, subkernel
from .circles import (
    NOWHERE,
    Circle,
    crossing,
    distance,
    dot,
    norm,
    project,
    tangent,
)
from .sides import (
    SHORT_SIDE,
    Chain,
    Side,
    fit,
    index_at,
)

# A point is sharp if the curve turns by this much there, and by at most this share of it a span away.
# The steps of a 1-bit line turn by up to 45°.
SHARP_TURN, SHARP_TURN_ON_STAIRS, FLANK_SHARE = math.radians(40), math.radians(46), 0.8
# A corner turns by no more than the greatest of these. The least is enough between two lines, a
# clear turn is needed otherwise, and a sure one makes a corner whatever its sides.
LEAST_TURN, CLEAR_TURN, SURE_TURN, GREATEST_TURN = (math.radians(each) for each in (3, 25, 60, 168))
# In spans: the part of a curved side that says where it heads.
HEADING = 6


@kernel
def _shifted(chain: Chain, values: Complexes, shift: float, closed: bool) -> Complexes:
    """The values at that arc length from each point. Past the end of an open curve they are NaN."""
    along, shifted, step = chain.along, np.full(len(values), NOWHERE), 0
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
def mark_sharp_points(chain: Chain, closed: bool) -> None:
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


@kernel
def vertex_of(
    chain: Chain, before: Side, after: Side, cut: int
) -> tuple[complex, complex, complex]:
    """Where two sides meet, if blur explains what the curve lacks there, and the last point of each."""
    points, apex = chain.points, chain.points[cut]
    one = _heading(chain, before, before.last, before.first)
    other = _heading(chain, after, after.first, after.last)
    vertex = crossing(one, other, apex)
    left, right = project(one, points[before.last]), project(other, points[after.first])
    arriving = tangent(
        one, vertex, points[before.last] - points[max(before.first, before.last - 3)]
    )
    leaving = tangent(other, vertex, points[min(after.last, after.first + 3)] - points[after.first])
    turn = np.arccos(dot(arriving, leaving))
    is_corner = turn >= CLEAR_TURN
    if not chain.is_sharp[cut]:
        is_corner |= before.is_straight and after.is_straight and turn >= LEAST_TURN
        is_corner &= min(before.length, after.length) * turn >= 3 * chain.tolerance
    # The curve passes inside the vertex, at no more than this from the nearer side.
    depth = (0.5 + chain.blur if chain.blur else 0) * math.sin(turn / 2) + 2 * chain.scatter
    longer = max(before.length, after.length)
    is_corner &= (
        turn <= GREATEST_TURN
        and dot(vertex - apex, arriving - leaving) >= -3 * chain.scatter * norm(arriving - leaving)
        and dot(vertex - left, arriving) > -1e-6 * chain.span
        and dot(right - vertex, leaving) > -1e-6 * chain.span
        and norm(vertex - apex) <= min(before.length, after.length, longer / 3)
        and norm(vertex - apex) <= depth / math.cos(turn / 2) + chain.span / 2
    )
    for step in range((after.first - before.last) % (len(points) - 1) + 1):
        point = points[(before.last + step) % (len(points) - 1)]
        is_corner &= min(abs(distance(one, point)), abs(distance(other, point))) <= depth
    # An open curve is a piece of some outline, in which only long straight sides show a corner.
    if points[0] != points[-1] and norm(vertex - apex) > chain.tolerance:
        is_corner &= before.is_straight and after.is_straight
        is_corner &= min(before.length, after.length) >= SHORT_SIDE * chain.span
    return (vertex if is_corner else NOWHERE), left, right


@subkernel
def guess_vertex(
    chain: Chain, before: Side, after: Side, cut: int
) -> tuple[complex, complex, complex]:
    """As `vertex_of`, from the blur alone, where the curve turns too much to have no corner."""
    left, apex, right = chain.points[before.last], chain.points[cut], chain.points[after.first]
    arriving, leaving = (
        (apex - left) * (1 / norm(apex - left)),
        (right - apex) * (1 / norm(right - apex)),
    )
    turn = np.arccos(dot(arriving, leaving))
    if not turn >= SURE_TURN:
        return NOWHERE, left, right
    # An open curve or a small blot is given no tips that it does not show.
    is_shape = chain.points[0] == chain.points[-1]
    is_shape &= max(before.length, after.length) >= 2 * SHORT_SIDE * chain.span
    retreat = chain.blur * min(0.7 * math.tan(turn / 2), 2.0) if is_shape else 0.0
    return apex + (arriving - leaving) * (retreat / norm(arriving - leaving)), left, right
