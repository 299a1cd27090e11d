"""Lines 15 and 16 of Algorithm 1: the circular arc of a curve segment, and whether it is smooth.

Searches ask this of many more segments than they test. So the arc is first found as an equation with
its denominators cleared, which takes no root and no division.
"""

import math
from typing import Any, NamedTuple

from ...._compute.arrays import Complexes
from ...._compute.jit import subkernel, unsigned
from ....geometry.arcs import Arc
from ..paper import SIGMA


class Circle(NamedTuple):
    """A line or circle through 0 and `chord`."""

    chord: complex
    sine: float  # of half the angle that the arc spans, times a positive factor
    cosine: float  # the same
    sigma: float


@subkernel
def circle_through(chord: complex, middle: complex, sigma: Any) -> Circle:
    """The line through 0 and `chord` or, if `middle` is not within σ of it, the circle through all.

    It has the precision of its arguments.
    """
    squared_chord = chord.real * chord.real + chord.imag * chord.imag
    sine = chord.real * middle.imag - chord.imag * middle.real
    cosine = middle.real * (chord.real - middle.real) + middle.imag * (chord.imag - middle.imag)
    is_circle = sine * sine > sigma * sigma * squared_chord
    return Circle(chord, sine * is_circle, cosine if is_circle else sigma, sigma)


@subkernel
def deviation(circle: Circle, point: complex) -> float:
    """A measure of a point's distance from the circle, which is `largest_deviation` at σ."""
    (chord, sine, cosine, sigma), x, y = circle, point.real, point.imag
    a, b = sine * chord.real + cosine * chord.imag, sine * chord.imag - cosine * chord.real
    power = (sine * x - a) * x + (sine * y - b) * y - sine * sigma * sigma
    return power * power


@subkernel
def largest_deviation(circle: Circle) -> float:
    chord, sine, cosine, sigma = circle
    squared_chord = chord.real * chord.real + chord.imag * chord.imag
    return sigma * sigma * squared_chord * (sine * sine + cosine * cosine)


@subkernel
def _circle_of(points: Complexes, first: int, last: int) -> Circle:
    start, middle = points[unsigned(first)], points[unsigned((first + last) >> 1)]
    return circle_through(points[unsigned(last)] - start, middle - start, SIGMA)


@subkernel
def circular_arc(points: Complexes, first: int, last: int) -> Arc:
    """Line 15: the arc through a segment's ends and its middle."""
    chord, sine, cosine, _ = _circle_of(points, first, last)
    length, norm = math.sqrt(chord.real**2 + chord.imag**2), math.sqrt(sine**2 + cosine**2)
    x, y = points[first].real + chord.real / 2, points[first].imag + chord.imag / 2
    ux, uy = chord.real / length, chord.imag / length
    return Arc(x, y, ux, uy, length / 2, 2 * sine / (norm * length), cosine / norm)


@subkernel
def is_smooth(points: Complexes, first: int, last: int) -> bool:
    """Line 16: whether every point of a segment is within σ of its arc."""
    circle, start, far = _circle_of(points, first, last), points[unsigned(first)], 0
    limit = largest_deviation(circle)
    # The arc meets the ends and the middle, so a rough segment is soonest refused between them.
    for quarter in (1, 3):
        point = points[unsigned(first + (quarter * (last - first) >> 2))]
        if not deviation(circle, point - start) < limit:
            return False
    for k in range(last - first):
        far += not deviation(circle, points[unsigned(first + k)] - start) < limit
    return far == 0
