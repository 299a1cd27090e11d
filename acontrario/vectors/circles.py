"""Lines and circles fitted to points by least squares."""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Complexes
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


class Moments(NamedTuple):
    """Weighted sums over points z, with r = |z|². They give the best line and circle in constant time."""

    n: float
    z: complex
    zz: complex
    r: float
    zr: complex
    rr: float


NOWHERE = complex(math.nan, math.nan)
NO_POINTS = Moments(0.0, 0j, 0j, 0.0, 0j, 0.0)


@subkernel
def dot(one: complex, other: complex) -> float:
    return one.real * other.real + one.imag * other.imag


@subkernel
def norm(z: complex) -> float:
    return np.sqrt(dot(z, z))


@subkernel
def times(z: complex, factor: float) -> complex:
    """Half the work of `z * factor`, for which numba makes the factor complex."""
    return complex(z.real * factor, z.imag * factor)


@subkernel
def unit(z: complex) -> complex:
    return times(z, 1 / norm(z))


@subkernel
def with_point(sums: Moments, z: complex, weight: float) -> Moments:
    wz, r = times(z, weight), dot(z, z)
    return Moments(
        sums.n + weight,
        sums.z + wz,
        sums.zz + wz * z,
        sums.r + weight * r,
        sums.zr + times(wz, r),
        sums.rr + weight * r * r,
    )


@subkernel
def _about_mean(sums: Moments) -> tuple[complex, float, complex, complex, float]:
    """The mean point and, with w counted from it, the means of |w|², w², w |w|² and |w|⁴."""
    share = 1 / sums.n
    mean, zz, zr = times(sums.z, share), times(sums.zz, share), times(sums.zr, share)
    square, r = dot(mean, mean), sums.r * share
    skew = zr - times(mean, 2 * (r - square)) - mean.conjugate() * zz
    fourth = sums.rr * share - 4 * dot(mean, zr) + 2 * dot(mean * mean, zz)
    return mean, r - square, zz - mean * mean, skew, fourth + square * (4 * r - 3 * square)


@subkernel
def variances(sums: Moments) -> tuple[float, float]:
    """Those of `best_fits`, to first order: one step of Newton's method each, which needs no root."""
    _, spread, stretch, skew, fourth = _about_mean(sums)
    area, radial = (spread**2 - dot(stretch, stretch)) / 4, fourth - spread**2
    volume = radial * area - (spread * dot(skew, skew) - dot(skew * skew, stretch)) / 2
    return area / spread, volume / (spread * (4 * area + radial) - dot(skew, skew))


@subkernel
def best_fits(sums: Moments, origin: complex) -> tuple[Circle, Circle]:
    """The line and the circle of points counted from `origin`. The circle is Taubin's (1991)."""
    mean, spread, stretch, skew, fourth = _about_mean(sums)
    # x runs along the best line and y across it. The direction has half the angle of `stretch`.
    excess = norm(stretch)
    along = stretch + excess if stretch.real > 0 else (excess - stretch) * 1j
    along = unit(along) if excess > 0 else 1 + 0j
    xx, yy = (spread + excess) / 2, max(spread - excess, 0.0) / 2
    line = Circle(origin + mean, 0.0, 1j * along, 0.0, yy)

    # With t = (|w|² - spread) / (2 √spread), a circle is a plane in (x, y, t). The best one is
    # across the least eigenvector of their covariance, whose eigenvalue Newton's method finds.
    scale = 0.5 / np.sqrt(spread)
    xt, yt = dot(skew, along) * scale, dot(skew, 1j * along) * scale
    tt, least = (fourth - spread**2) * scale**2, 0.0
    for _ in range(2):
        x, y, t = xx - least, yy - least, tt - least
        slope = x * y + x * t + y * t - xt * xt - yt * yt
        least += (x * y * t - x * yt * yt - y * xt * xt) / slope
    x, y, t = xx - least, yy - least, tt - least
    # The eigenvector is the cross product of two rows, of which the second is the larger of the rest.
    b, a = complex(-xt * y, -x * yt), x * y
    if t > y:
        b, a = complex(-xt * yt, xt * xt - x * t), x * yt
    length = np.sqrt(dot(b, b) + a * a)
    a *= scale / length
    circle = Circle(line.origin, a, b * along * (1 / length), -a * spread, max(least, 0.0))
    return line, circle if a == a else line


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
