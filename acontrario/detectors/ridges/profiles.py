"""The centre and width of a line, from a blurred bar fitted to the pixels across it."""

import math

import numpy as np

from ..._compute.arrays import Array, Floats, Integers
from ..._compute.jit import integer, kernel, subkernel, unsigned

BLOCK = 4  # consecutive points that share one bar
ACROSS, SPAN = 10, 3.5  # the pixels read across each point, and how far they go each way, in σ
MOST_ITERATIONS = 12
SHARPEST = 0.3  # the blur that a pixel's own area gives
UNKNOWNS = BASE, RISE, FALL, CENTRE, HALF_WIDTH, BLUR = range(6)

_REACH, _PER_UNIT = 5, 64
_X = np.arange(-_REACH * _PER_UNIT, _REACH * _PER_UNIT + 2) / _PER_UNIT
_NORMAL = np.array([(math.erfc(-x / 2**0.5) / 2, math.exp(-x * x / 2) / math.tau**0.5) for x in _X])


@subkernel
def _normal_law(x: float) -> tuple[float, float]:
    """Φ(x) and its derivative."""
    place = (min(max(x, -_REACH), _REACH) + _REACH) * _PER_UNIT
    k = unsigned(integer(place + 0.5))
    return _NORMAL[k, 0] + (place - k) / _PER_UNIT * _NORMAL[k, 1], _NORMAL[k, 1]


@subkernel
def _read_across(plane: Array, zoom: float, points: Array, sign: float, samples: Floats) -> int:
    """List the signed distance and the value of pixels across some points. None is interpolated."""
    count = 0
    for k in range(len(points)):
        point, normal = points[k]["point"], 1j * points[k]["tangent"]
        x, y = (point.real + 0.5) * zoom - 0.5, (point.imag + 0.5) * zoom - 0.5
        spacing = 2 * SPAN / ACROSS * points[k]["sigma"] * zoom
        for j in range(ACROSS):
            distance = (j - ACROSS / 2 + (k + 0.5) / len(points)) * spacing
            column, row = np.rint(x + distance * normal.real), np.rint(y + distance * normal.imag)
            if 0 <= column < plane.shape[1] and 0 <= row < plane.shape[0]:
                value = sign * plane[unsigned(integer(row)), unsigned(integer(column))]
                samples[count, 0] = ((column - x) * normal.real + (row - y) * normal.imag) / zoom
                samples[count, 1] = value
                count += value == value
    return count


@subkernel
def _first_guess(samples: Floats, sigma: float, bar: Floats) -> None:
    left = top = right = 0.0
    lefts = tops = rights = 1e-9
    for k in range(len(samples)):
        distance, value = samples[k, 0] / sigma, samples[k, 1]
        left, lefts = left + value * (distance < -2), lefts + (distance < -2)
        top, tops = top + value * (abs(distance) < 0.8), tops + (abs(distance) < 0.8)
        right, rights = right + value * (distance > 2), rights + (distance > 2)
    left, top, right = left / lefts, top / tops, right / rights
    if lefts < 1 or rights < 1:
        left = right = left + right
    bar[BASE], bar[RISE], bar[FALL] = left, 1.1 * (top - left), 1.1 * (top - right)
    bar[CENTRE], bar[HALF_WIDTH] = 0.0, 1.2 * sigma


@subkernel
def _linearize(samples: Floats, sigma: float, bar: Floats, slopes: Floats, system: Floats) -> None:
    """The normal equations of one bar, in triangular form, so that the last is of the blur alone."""
    base, rise, fall, centre, half_width = (
        bar[BASE],
        bar[RISE],
        bar[FALL],
        bar[CENTRE],
        bar[HALF_WIDTH],
    )
    sharpness, count = 1 / bar[BLUR], len(samples)
    for k in range(count):
        first = (samples[k, 0] - centre + half_width) * sharpness
        second = first - 2 * half_width * sharpness
        (risen, rising), (fallen, falling) = _normal_law(first), _normal_law(second)
        rising, falling = rise * rising * sharpness, fall * falling * sharpness
        slopes[k, BASE], slopes[k, RISE], slopes[k, FALL] = 1.0, risen, -fallen
        slopes[k, CENTRE], slopes[k, HALF_WIDTH] = falling - rising, falling + rising
        slopes[k, BLUR] = falling * second - rising * first
        slopes[k, 6] = samples[k, 1] - (base + rise * risen - fall * fallen)
    for i in range(7):
        a = b = c = d = e = f = g = 0.0
        for k in range(count):
            own = slopes[k, i]
            a, b, c, d = (
                a + own * slopes[k, 0],
                b + own * slopes[k, 1],
                c + own * slopes[k, 2],
                d + own * slopes[k, 3],
            )
            e, f, g = e + own * slopes[k, 4], f + own * slopes[k, 5], g + own * slopes[k, 6]
        (
            system[i, 0],
            system[i, 1],
            system[i, 2],
            system[i, 3],
            system[i, 4],
            system[i, 5],
            system[i, 6],
        ) = a, b, c, d, e, f, g
    variance = system[6, 6] / max(count, 1) + 0.01
    for i in range(6):
        for j in range(7):
            system[i, j] /= variance
    # Where noise hides the bar, it stays about where the path put it, and as wide as its scale.
    for i, usual, deviation in ((CENTRE, 0.0, 0.3 * sigma), (HALF_WIDTH, 1.2 * sigma, 0.4 * sigma)):
        system[i, i] += 1 / deviation**2
        system[i, 6] += (usual - bar[i]) / deviation**2
    for i in range(5):
        system[i, i] += 1e-6 / variance if i > FALL else 0.002 / variance
        for row in range(i + 1, 6):
            factor = system[i, row] / system[i, i]
            for j in range(row, 7):
                system[row, j] -= factor * system[i, j]


@subkernel
def _improve(system: Floats, blur_change: float, sigma: float, bar: Floats) -> float:
    """Take the Gauss-Newton step, cut to a safe length. Returns how far the bar's edges moved."""
    change = system[6]
    change[BLUR] = blur_change
    for i in range(4, -1, -1):
        change[i] = system[i, 6]
        for j in range(i + 1, 6):
            change[i] -= system[i, j] * change[j]
        change[i] /= system[i, i]
    moved = (abs(change[CENTRE]) + abs(change[HALF_WIDTH])) / sigma
    for i in range(5):
        bar[i] += change[i] * min(1.0, 0.5 / moved)
    bar[BLUR] += blur_change
    bar[CENTRE] = min(max(bar[CENTRE], -1.5 * sigma), 1.5 * sigma)
    bar[HALF_WIDTH] = min(max(bar[HALF_WIDTH], 0.3 * sigma), 3 * sigma)
    return moved


@kernel
def fit_bars(
    plane: Array,
    zoom: float,
    sign: float,
    points: Array,
    blocks: Integers,
    firsts: Integers,
    lines: Integers,
    bars: Floats,
) -> None:
    """Fit a bar to each block of the given lines. The bars of a line share one blur."""
    slopes = np.empty((2 * BLOCK * ACROSS, 8))
    for line in lines:
        first, size = firsts[line], firsts[line + 1] - firsts[line]
        samples, systems = np.empty((size, 2 * BLOCK * ACROSS, 2)), np.empty((size, 7, 8))
        counts, sigmas, scale = np.empty(size, np.int64), np.empty(size), 0.0
        for k in range(size):
            own = points[blocks[first + k] : blocks[first + k + 1]]
            counts[k], sigmas[k] = (
                _read_across(plane, zoom, own, sign, samples[k]),
                own[len(own) // 2]["sigma"],
            )
            _first_guess(samples[k, : counts[k]], sigmas[k], bars[first + k])
            scale += sigmas[k] / size
        for k in range(size):
            bars[first + k, BLUR] = 0.6 * scale
        for _ in range(MOST_ITERATIONS):
            blur, weight = bars[first, BLUR], 1 / (0.2 * scale) ** 2
            pull = (0.6 * scale - blur) * weight
            for k in range(size):
                _linearize(samples[k, : counts[k]], sigmas[k], bars[first + k], slopes, systems[k])
                weight, pull = weight + systems[k, BLUR, BLUR], pull + systems[k, BLUR, 6]
            change = min(
                max(pull / weight, -0.4 * blur, SHARPEST / zoom - blur),
                0.3 * blur,
                1.5 * scale - blur,
            )
            moved = 0.0
            for k in range(size):
                moved += _improve(systems[k], change, sigmas[k], bars[first + k]) / size
            if moved < 0.03:
                break
