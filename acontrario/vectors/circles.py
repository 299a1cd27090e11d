"""Lines and circles under one equation, and where they meet."""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Complexes
from .._compute.complexes import dot, norm, times, unit
from .._compute.jit import subkernel


class Circle(NamedTuple):
    """The points where a |w|² + b·w + c = 0, with w counted from `origin`. A line has a = 0.

    The gradient has length 1 on it, so that near it the left side is about the distance.
    """

    origin: complex
    a: float
    b: complex
    c: float
    variance: float  # of the distances to the points that it was fitted to


NOWHERE = complex(math.nan, math.nan)


@subkernel
def _power(circle: Circle, point: complex) -> float:
    w = point - circle.origin
    return circle.a * dot(w, w) + dot(circle.b, w) + circle.c


@subkernel
def distance(circle: Circle, point: complex) -> float:
    """Positive on the side that `normal` points to."""
    power = _power(circle, point)
    return 2 * power / (1 + np.sqrt(max(1 + 4 * circle.a * power, 0.0)))


@subkernel
def passes_within(circle: Circle, points: Complexes, tolerance: float) -> bool:
    for point in points:  # noqa: SIM110
        if not abs(_power(circle, point) - circle.a * tolerance**2) <= tolerance:
            return False
    return True


@subkernel
def normal(circle: Circle, point: complex) -> complex:
    return unit(times(point - circle.origin, 2 * circle.a) + circle.b)


@subkernel
def tangent(circle: Circle, point: complex, onward: complex) -> complex:
    """The direction of a circle beside a point, taken the way that is nearer to `onward`."""
    direction = 1j * normal(circle, point)
    return direction if dot(direction, onward) > 0 else -direction


@subkernel
def project(circle: Circle, point: complex) -> complex:
    return point - distance(circle, point) * normal(circle, point)


@subkernel
def centre(circle: Circle) -> complex:
    return circle.origin - circle.b * (0.5 / circle.a)


@subkernel
def _solve(first: complex, one: float, second: complex, other: float) -> complex:
    """The vector whose dot products with `first` and `second` are `one` and `other`."""
    return (other * first - one * second) * complex(0, 1 / dot(1j * first, second))


@subkernel
def fillet(one: Circle, other: Circle, near: Circle, point: complex) -> Circle:
    """The circle through a point that touches two lines, by Newton's method from one nearby."""
    middle = centre(near)
    first = one.b * math.copysign(1.0, distance(one, middle))
    second = other.b * math.copysign(1.0, distance(other, middle))
    for _ in range(4):
        radius, ray = dot(first, middle - one.origin), middle - point
        unequal = radius - dot(second, middle - other.origin)
        middle -= _solve(first - second, unequal, unit(ray) - first, norm(ray) - radius)
    radius = norm(middle - point)
    return Circle(middle, 0.5 / radius, 0j, -0.5 * radius, near.variance)


@subkernel
def crossing(one: Circle, other: Circle, near: complex) -> complex:
    """Where two meet, by Newton's method from a point nearby. NaN if they do not."""
    for _ in range(4):
        first, second = normal(one, near), normal(other, near)
        step = _solve(first, distance(one, near), second, distance(other, near))
        near -= step
        if dot(step, step) <= 1e-6 * dot(near - one.origin, near - one.origin):
            return near
    return NOWHERE
