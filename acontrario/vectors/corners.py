"""Where a curve turns sharply, and where the sides of such a corner meet."""

import math

import numpy as np

from .._compute.arrays import Complexes
from .._compute.complexes import dot, norm, times, unit
from .._compute.jit import kernel, subkernel
from .circles import NOWHERE, Circle, crossing, distance, project, tangent
from .sides import Chain, Side, fit, index_at, nearest

# The mid-level line of a narrow wedge ends where its sides are this many blurs from its axis, which
# is the normal law's quartile. Sampling alone can hide it until they are half a pixel away.
QUARTILE, HALF_PIXEL = 0.674, 0.5


@kernel
def _shifted(chain: Chain, shift: float, closed: bool) -> Complexes:
    """The point at that arc length from each. Past the end of an open curve it is NaN."""
    points, along, step = chain.points, chain.along, 0
    shifted, shift = np.full(len(points), NOWHERE), shift % along[-1] if closed else shift
    for k in range(len(points)):
        target = along[k] + shift
        target -= along[-1] if closed and target > along[-1] else 0.0
        if 0 <= target <= along[-1]:
            step = step if along[step] <= target else 0
            while along[step + 1] < target:
                step += 1
            share = (target - along[step]) / (along[step + 1] - along[step] + 1e-300)
            shifted[k] = points[step] + times(points[step + 1] - points[step], share)
    return shifted


@subkernel
def _turn(first: complex, middle: complex, last: complex) -> float:
    turn = (last - middle) * (middle - first).conjugate()
    return math.atan2(turn.imag, turn.real) if turn == turn else 0.0


@kernel
def mark_sharp_points(chain: Chain, closed: bool) -> None:
    """Mark where the turn between the chords of one span has a narrow peak."""
    points, along, span, limits = chain.points, chain.along, chain.span, chain.limits
    cosine = math.cos(limits.stairs_turn if chain.is_stairs else limits.sharp_turn)
    behind, ahead = _shifted(chain, -span, closed), _shifted(chain, span, closed)
    back, on = _shifted(chain, -2 * span, closed), _shifted(chain, 2 * span, closed)
    turns, first, latest = np.empty(len(points)), -1, -1
    for k in range(len(points) - closed):
        chords = (ahead[k] - points[k]) * (points[k] - behind[k]).conjugate()
        if not chords.real < cosine * norm(chords):
            continue
        turn = _turn(behind[k], points[k], ahead[k])
        earlier, later = _turn(back[k], behind[k], points[k]), _turn(points[k], ahead[k], on[k])
        if max(earlier / turn, later / turn) > limits.flank:
            continue
        # Of two that are close, here or across the start of a loop, the sharper one stays.
        rival, turns[k] = -1, abs(turn)
        if latest >= 0 and along[k] - along[latest] < limits.close * span:
            rival = latest
        elif closed and first >= 0 and along[-1] - along[k] + along[first] < limits.close * span:
            rival = first
        if rival < 0 or turns[k] > turns[rival]:
            chain.is_sharp[rival] = False
            chain.is_sharp[k], latest = True, k
            first = k if first in (-1, rival) else first


@subkernel
def _heading(chain: Chain, side: Side, end: int, other_end: int) -> Circle:
    """What a side follows near one end. One circle fits the whole of a curved side only roughly."""
    spans = chain.limits.stairs_heading if chain.is_stairs else chain.limits.heading
    if not side.is_straight and side.length > spans * chain.span:
        inner = index_at(chain, end, other_end, spans * chain.span)
        if abs(inner - end) >= spans:  # there is a point in each span
            return fit(chain, min(inner, end), max(inner, end))[1]
    return side.circle


@subkernel
def _can_show(
    chain: Chain, before: Side, after: Side, cut: int, turn: float, overhang: float
) -> bool:
    """Whether two sides are long enough to show this turn, and a vertex so far from the curve."""
    limits, are_lines = chain.limits, before.is_straight and after.is_straight
    shorter = min(before.length, after.length)
    # An open curve is a piece of some outline, in which only long straight sides show a corner.
    is_open = chain.points[0] != chain.points[-1]
    are_long_lines = are_lines and shorter >= limits.short_side * chain.span
    if is_open and overhang > chain.tolerance and not are_long_lines:
        return False
    if not chain.is_sharp[cut] and shorter * turn < limits.least_bend * chain.tolerance:
        return False
    return turn >= limits.clear_turn or (are_lines and not chain.is_sharp[cut])


@subkernel
def _deepest(points: Complexes, first: int, last: int, one: Circle, other: Circle) -> float:
    """How far from the nearer of two circles some points get, around the end of a loop if need be."""
    deepest, period = 0.0, len(points) - 1
    for k in range(first, last + 1 if first <= last else last + 1 + period):
        point = points[k if k < period else k - period]
        deepest = max(deepest, min(abs(distance(one, point)), abs(distance(other, point))))
    return deepest


@subkernel
def _bluntness(
    chain: Chain, before: Side, after: Side, turn: float, deepest: float, overhang: float
) -> float:
    """By how much the curve cuts a corner, where 1 is the most that blur explains."""
    limits = chain.limits
    half_width = math.hypot(HALF_PIXEL, QUARTILE * chain.blur) * (chain.blur > 0)
    sine, cosine, spare = math.sin(turn / 2), math.cos(turn / 2), limits.overhang * chain.span
    depth = (half_width + spare * cosine * (chain.blur > 0)) * sine + 2 * chain.scatter
    shorter, longer = min(before.length, after.length), max(before.length, after.length)
    furthest = half_width * sine / cosine + spare + chain.scatter
    return max(deepest / depth, overhang / min(furthest, shorter, limits.reach * longer))


@kernel
def vertex_of(
    chain: Chain, before: Side, after: Side, cut: int
) -> tuple[complex, complex, complex]:
    """Where two sides meet, or NaN if that is no corner of the shape, and the last point of each."""
    points, apex = chain.points, chain.points[cut]
    one = _heading(chain, before, before.last, before.first)
    other = _heading(chain, after, after.first, after.last)
    left, right = project(one, points[before.last]), project(other, points[after.first])
    inward = tangent(one, left, points[before.last] - points[max(before.first, before.last - 3)])
    outward = tangent(other, right, points[min(after.last, after.first + 3)] - points[after.first])
    for attempt in range(1, 2 + chain.is_sharp[cut]):
        vertex = crossing(one, other, apex)
        if not chain.is_sharp[cut]:  # the cut may be a little off
            apex = points[nearest(points, vertex, before.last, after.first)]
        arriving, leaving = tangent(one, vertex, inward), tangent(other, vertex, outward)
        turn, behind = (
            np.arccos(dot(arriving, leaving)),
            dot(apex - vertex, unit(arriving - leaving)),
        )
        if (
            chain.is_stairs
        ):  # a few steps can bend a side either way, so the pixels have the last word
            turn = min(turn, np.arccos(dot(inward, outward)))
            left_turn = math.copysign(1.0, dot(1j * arriving, leaving))
            for direction in (arriving, leaving):
                behind = max(behind, left_turn * dot(vertex - apex, 1j * direction) - chain.scatter)
        # The curve passes inside a vertex, but for its scatter. If neither pair agrees, it is the vertex.
        if behind > attempt * chain.scatter:
            vertex = apex if attempt == 2 else NOWHERE
        overhang = norm(vertex - apex)
        is_ahead = (
            min(dot(vertex - left, arriving), dot(right - vertex, leaving)) > -1e-6 * chain.span
        )
        if is_ahead and _can_show(chain, before, after, cut, turn, overhang):
            # A tip that is much blunter was drawn so. One that is in doubt is restored in part.
            deepest = _deepest(points, before.last, after.first, one, other)
            excess = _bluntness(chain, before, after, turn, deepest, overhang) - 1
            if excess < chain.limits.doubt * chain.is_sharp[cut]:
                return vertex + max(excess, 0.0) / chain.limits.doubt * (apex - vertex), left, right
        # The circles of a narrow notch can curl apart before they meet, so their tangents are tried.
        one = Circle(left, 0.0, 1j * inward, 0.0, 0.0)
        other = Circle(right, 0.0, 1j * outward, 0.0, 0.0)
    return NOWHERE, left, right
