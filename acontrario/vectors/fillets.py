"""Where a straight side goes over into an arc without a corner."""

import numpy as np

from .._compute.complexes import dot, norm
from .._compute.jit import kernel, subkernel
from .circles import NOWHERE, centre, distance, fillet, normal, project, tangent
from .sides import Chain, Side, fit, nearest


@subkernel
def _errors(
    chain: Chain, arc: Side, before: Side, after: Side, arriving: complex, leaving: complex
) -> tuple[float, float]:
    """The mean distance of a fillet's points from its circle, and their mean squared error."""
    total = errors = squares = 0.0
    for k in range(arc.start, arc.stop + 1):
        point, weight, is_early = chain.points[k], chain.weights[k], 2 * k <= arc.start + arc.stop
        # Those that lie beyond the two points of contact belong to the lines.
        if dot(point - arc.circle.origin, -arriving if is_early else leaving) > 0:
            error = distance(before.circle if is_early else after.circle, point)
        else:
            error = distance(arc.circle, point)
            errors += weight * error
        total += weight  # long sides must not hide a corner in the mean
        squares += weight * error**2 if abs(error) < chain.tolerance + chain.scatter else np.inf
    return errors / total, squares / total


@kernel
def fillet_between(chain: Chain, before: Side, start: int, stop: int, after: Side) -> Side:
    """A stretch between two lines as an arc that touches both. `is_fillet` says whether it fits."""
    circle, length = fit(chain, start, stop)[1], chain.along[stop] - chain.along[start]
    middle = project(circle, chain.points[(start + stop + 1) >> 1])
    arriving = tangent(before.circle, middle, middle - chain.points[before.first])
    leaving = tangent(after.circle, middle, chain.points[after.last] - middle)
    for _ in range(2):
        circle = fillet(before.circle, after.circle, circle, middle)
        arc = Side(start, stop, start, stop, circle, False, length, False)
        error, variance = _errors(chain, arc, before, after, arriving, leaving)
        middle += error * normal(circle, middle)
    # In a 1-bit image, a short side looks just like a fillet.
    turn, limits = np.arccos(max(dot(arriving, leaving), -1.0)), chain.limits
    fits = not chain.is_stairs or 0.5 / circle.a * turn > 2 * limits.short_side * chain.span
    fits &= variance < (limits.fillet * chain.scatter) ** 2
    return Side(start, stop, start, stop, circle, False, length, fits)


@subkernel
def end_of_line(chain: Chain, before: Side, after: Side, cut: int) -> tuple[int, complex]:
    """The point and the joint at which a long straight side goes over into a curve."""
    line, other = (before, after) if before.is_straight else (after, before)
    if other.is_straight or not line.is_straight:
        return cut, NOWHERE
    if line.length < chain.limits.short_side * chain.span and not other.is_fillet:
        return cut, NOWHERE
    # The two are so close there that the cut is uncertain, but the foot of the arc's centre is not.
    foot = project(line.circle, centre(other.circle))
    if abs(distance(other.circle, foot)) <= 2 * chain.scatter:
        first, last = (before.first + before.last) >> 1, (after.first + after.last + 1) >> 1
        beside = nearest(chain.points, foot, first, last)
        if norm(chain.points[beside] - foot) <= 2 * chain.tolerance:
            return beside, foot
    return cut, project(line.circle, chain.points[cut])
