"""Lines and circles fitted to points by least squares, from running sums."""

from typing import NamedTuple

import numpy as np

from .._compute.complexes import dot, norm, times, unit
from .._compute.jit import subkernel
from .circles import Circle


class Moments(NamedTuple):
    """Weighted sums over points z, with r = |z|². They give the best line and circle in constant time."""

    n: float
    z: complex
    zz: complex
    r: float
    zr: complex
    rr: float


NO_POINTS = Moments(0.0, 0j, 0j, 0.0, 0j, 0.0)


@subkernel
def with_point(sums: Moments, z: complex, weight: float) -> Moments:
    (n, first, zz, second, zr, rr), wz, r = sums, times(z, weight), dot(z, z)
    wr = weight * r
    return Moments(n + weight, first + wz, zz + wz * z, second + wr, zr + times(z, wr), rr + wr * r)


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
