"""Where a straight side goes over into an arc without a corner."""

import numpy as np

from .._compute.jit import kernel, subkernel
from .circles import NOWHERE, centre, distance, dot, fillet, norm, normal, project, tangent
from .sides import SHORT_SIDE, Chain, Side, fit, nearest

# In spans: a shorter line keeps its ends only if it touches a fillet.
SHORTEST_SIDE = 5


@kernel
def fillet_between(chain: Chain, before: Side, start: int, stop: int, after: Side) -> Side:
    """A stretch between two lines as an arc that touches both. `is_fillet` says whether it fits."""
    points, weights = chain.points[start : stop + 1], chain.weights[start : stop + 1]
    circle = fit(chain, start, stop)[1]
    middle = project(circle, points[len(points) >> 1])
    arriving = tangent(before.circle, middle, middle - chain.points[before.first])
    leaving = tangent(after.circle, middle, chain.points[after.last] - middle)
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
    is_long = (
        0.5 / circle.a * np.arccos(max(dot(arriving, leaving), -1.0)) > 2 * SHORT_SIDE * chain.span
    )
    allowed = (1.2 * is_long if chain.is_stairs else 2.0 if is_long else 1.2) * chain.scatter
    fits = squares < total * allowed**2
    # The steps of a 1-bit arc can be sharp points, but those of any other are corners.
    fits &= chain.is_stairs or not (chain.is_sharp[start:stop].any() or chain.is_sharp[after.start])
    return Side(start, stop, start, stop, circle, False, length, fits)


@subkernel
def end_of_line(chain: Chain, before: Side, after: Side, cut: int) -> tuple[int, complex]:
    """The point and the joint at which a long straight side goes over into a curve."""
    line, other = (before, after) if before.is_straight else (after, before)
    if other.is_straight or not line.is_straight:
        return cut, NOWHERE
    if line.length < SHORTEST_SIDE * chain.span and not other.is_fillet:
        return cut, NOWHERE
    # The two are so close there that the cut is uncertain, but the foot of the arc's centre is not.
    foot = project(line.circle, centre(other.circle))
    if abs(distance(other.circle, foot)) <= 2 * chain.scatter:
        first, last = (before.first + before.last) >> 1, (after.first + after.last + 1) >> 1
        beside = nearest(chain.points, foot, first, last)
        if norm(chain.points[beside] - foot) <= 2 * chain.tolerance:
            return beside, foot
    return cut, project(line.circle, chain.points[cut])
