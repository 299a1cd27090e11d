"""The centre and width of a line, from a blurred bar fitted to the pixels across it.

At a distance u, the bar is base + rise Φ((u - centre + half) / blur) - fall Φ((u - centre - half) / blur).
Its two sides may differ, so they do not draw the centre, and its blur does not add to its width.
"""

import math

import numpy as np

from ..._compute.arrays import Array, Floats, Integers, means
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ...image.profiles import clamp
from ...image.pyramid import Octave
from .strokes import end_rows, neighbours, split_evenly

# Found by benchmarks/ridge_constants.py.
BLOCK = 4  # consecutive points that share one bar
ACROSS = 10  # the pixels read across each point
SPAN = 3.5  # how far they go each way, in σ
SETTLED = 0.02  # the fit stops when the edges move by this many σ
SOFT = 1.7  # a blur that survives halving
# Where noise hides a bar, it stays near the crest, and near a usual size. All are in σ.
USUAL_HALF, USUAL_BLUR = 1.2, 0.6
CENTRE_DEVIATION, HALF_DEVIATION, BLUR_DEVIATION = 0.3, 0.4, 0.2
SHIFT_DEVIATION = 0.08  # of a point from the centre of its bar

SHARPEST = 0.3  # the blur that a pixel's own area gives, 1 / √12
MOST_ITERATIONS = 12
BASE, RISE, FALL, CENTRE, HALF, BLUR, RESIDUAL = range(7)

_REACH, _PER_UNIT = 5.0, 64
_X = np.arange(-_REACH * _PER_UNIT, _REACH * _PER_UNIT + 1) / _PER_UNIT
_NORMAL = np.array([(math.erfc(-x / 2**0.5) / 2, math.exp(-x * x / 2) / math.tau**0.5) for x in _X])


@subkernel
def _normal_law(x: float) -> tuple[float, float]:
    """Φ(x) and its derivative."""
    place = (clamp(x, -_REACH, _REACH) + _REACH) * _PER_UNIT
    k = integer(place + 0.5)
    below, density = _NORMAL[unsigned(k), 0], _NORMAL[unsigned(k), 1]
    return below + (place - k) / _PER_UNIT * density, density


@subkernel
def _read_pixels(plane: Array, zoom: float, sign: float, points: Array, samples: Floats) -> int:
    """List the distance, value and point of pixels across some points. Interpolation would blur them."""
    count = 0
    for k in range(len(points)):
        # Along a diagonal, points a whole number of pixels apart would all miss the same pixels.
        normal = 1j * points[k]["tangent"]
        point = points[k]["point"] + points[k]["tangent"] * (k % 2 - 0.5) * math.sqrt(0.5) / zoom
        x, y = (point.real + 0.5) * zoom - 0.5, (point.imag + 0.5) * zoom - 0.5
        spacing = 2 * SPAN / ACROSS * points[k]["sigma"] * zoom
        spacing *= 1 + abs(points[k]["imbalance"]) / 2  # unequal sides lead to a finer level
        for j in range(ACROSS):
            distance = (j - ACROSS / 2 + (k + 0.5) / len(points)) * spacing
            column, row = np.rint(x + distance * normal.real), np.rint(y + distance * normal.imag)
            if 0 <= column < plane.shape[1] and 0 <= row < plane.shape[0]:
                value = sign * plane[unsigned(integer(row)), unsigned(integer(column))]
                samples[count, 0] = ((column - x) * normal.real + (row - y) * normal.imag) / zoom
                samples[count, 1], samples[count, 2] = value, k
                count += value == value
    return count


@subkernel
def _first_guess(samples: Floats, sigma: float, bar: Floats) -> float:
    """Start with a bar of the usual width that spans the range of its pixels. Returns that range."""
    low = high = samples[0, 1] if len(samples) else 0.0
    for k in range(len(samples)):
        low, high = min(low, samples[k, 1]), max(high, samples[k, 1])
    bar[BASE], bar[RISE], bar[FALL] = low, high - low, high - low
    bar[CENTRE], bar[HALF] = 0.0, USUAL_HALF * sigma
    return float(high - low)


@subkernel
def _multiply(rows: Floats, system: Floats) -> None:
    """The upper triangle of rowsᵀ rows, seven sums at a time, since scalars stay in registers."""
    for i in range(4):
        # Row i has 7 - i entries, and row 7 - i has the other i.
        a = b = c = d = e = f = g = 0.0
        for k in range(len(rows)):
            row, up, low = rows[k], rows[k, i], rows[k, 7 - i]
            a, b, c, d = a + up * row[6], b + up * row[5], c + up * row[4], d + up * row[3]
            e += up * row[2] if i < 3 else low * row[4]
            f += up * row[1] if i < 2 else low * row[5]
            g += up * row[0] if i < 1 else low * row[6]
        for j, total in enumerate((a, b, c, d, e, f, g)):
            system[(i, 6 - j) if j < 7 - i else (7 - i, j)] = total


@subkernel
def _linearize(samples: Floats, blur: float, bar: Floats, rows: Floats) -> None:
    """For each pixel, the derivatives of the bar by its parameters, and the residual."""
    base, rise, fall, centre, half = bar[BASE], bar[RISE], bar[FALL], bar[CENTRE], bar[HALF]
    sharpness = 1 / blur
    for k in range(len(samples)):
        first = (samples[k, 0] - centre + half) * sharpness
        second = first - 2 * half * sharpness
        (risen, rising), (fallen, falling) = _normal_law(first), _normal_law(second)
        rising, falling = rise * rising * sharpness, fall * falling * sharpness
        rows[k, BASE], rows[k, RISE], rows[k, FALL] = 1.0, risen, -fallen
        rows[k, CENTRE], rows[k, HALF] = falling - rising, falling + rising
        rows[k, BLUR] = falling * second - rising * first
        rows[k, RESIDUAL] = samples[k, 1] - (base + rise * risen - fall * fallen)


@subkernel
def _eliminate(rows: Floats, sigma: float, ceiling: float, bar: Floats, system: Floats) -> float:
    """The normal equations of one bar, made triangular, so that the last is of the blur alone.

    Returns by how much χ² would fall at this blur.
    """
    _multiply(rows, system)
    variance = system[RESIDUAL, RESIDUAL] / max(len(rows), 1) + 0.01
    for i, usual, weight in (
        (CENTRE, 0.0, variance / (CENTRE_DEVIATION * sigma) ** 2),
        (HALF, USUAL_HALF * sigma, variance / (HALF_DEVIATION * sigma) ** 2),
        # A sharp bar could narrow and deepen without end between two rows of pixels.
        (RISE, ceiling, 1.0 * len(rows) * (bar[RISE] > ceiling)),
        (FALL, ceiling, 1.0 * len(rows) * (bar[FALL] > ceiling)),
    ):
        system[i, i] += weight
        system[i, RESIDUAL] += weight * (usual - bar[i])
    # A side may have no pixel, so a step may not change the three levels by more than their range.
    damping, improvement = variance / (bar[RISE] ** 2 + bar[FALL] ** 2 + variance), 0.0
    for i in range(BLUR):
        system[i, i] = 1 / (system[i, i] + damping * (i <= FALL))
        improvement += system[i, RESIDUAL] ** 2 * system[i, i]
        for row in range(i + 1, RESIDUAL):
            factor = system[i, row] * system[i, i]
            for j in range(row, 7):
                system[row, j] -= factor * system[i, j]
    # A bar that fits badly, as at a junction, has little say in the blur.
    system[BLUR, BLUR] /= variance
    system[BLUR, RESIDUAL] /= variance
    return float(improvement / variance)


@subkernel
def _straighten(samples: Floats, rows: Floats, sigma: float, sums: Floats, shifts: Floats) -> None:
    """Let each point of a block move a little from the bar's centre, as its own residuals ask."""
    pull, weight, squares = 0.0, 1e-9, 0.0
    for k in range(len(shifts)):
        sums[k, 0] = sums[k, 1] = 0.0
    for k in range(len(samples)):
        own, slope, residual = unsigned(integer(samples[k, 2])), rows[k, CENTRE], rows[k, RESIDUAL]
        sums[own, 0] += slope * residual
        sums[own, 1] += slope * slope
        pull, weight = pull + slope * residual, weight + slope * slope
        squares += residual**2
    prior = (squares / max(len(samples), 1) + 0.01) / (SHIFT_DEVIATION * sigma) ** 2
    for k in range(len(shifts)):
        own_pull = sums[k, 0] - sums[k, 1] * pull / weight - prior * shifts[k]
        sums[k, 0] = own_pull / (sums[k, 1] + prior)
        shifts[k] += sums[k, 0]
    for k in range(len(samples)):
        samples[k, 0] -= sums[unsigned(integer(samples[k, 2])), 0]


@subkernel
def _improve(system: Floats, blur_change: float, sigma: float, bar: Floats) -> float:
    """Take the Gauss-Newton step, cut to a safe length. Returns how far it moves the edges, in σ."""
    change = system[RESIDUAL]
    change[BLUR] = blur_change
    for i in range(HALF, -1, -1):
        total = system[i, RESIDUAL]
        for j in range(i + 1, RESIDUAL):
            total -= system[i, j] * change[j]
        change[i] = total * system[i, i]
    moved = (abs(change[CENTRE]) + abs(change[HALF])) / sigma
    for i in range(BLUR):
        bar[i] += change[i] * min(1.0, 0.5 / moved)
    bar[CENTRE] = clamp(bar[CENTRE], -1.5 * sigma, 1.5 * sigma)
    bar[HALF] = clamp(bar[HALF], 0.3 * sigma, 3 * sigma)
    return moved


@kernel
def _fit_bars(
    plane: Array,
    zoom: float,
    sign: float,
    points: Array,
    blocks: Integers,
    spans: Integers,
    bars: Floats,
    shifts: Floats,
) -> None:
    """Fit a bar to each block. The bars from the first to the last of each span share one blur."""
    rows, sums = np.zeros((2 * BLOCK * ACROSS, 8)), np.empty((2 * BLOCK, 2))
    for span in range(len(spans)):
        first, size = spans[span, 0], spans[span, 1] - spans[span, 0] + 1
        samples, systems = np.empty((size, len(rows), 3)), np.empty((size, 7, 7))
        counts, sigmas, seen, scale = np.empty(size, np.int64), np.empty(size), np.empty(size), 0.0
        for k in range(size):
            own = points[blocks[first + k] : blocks[first + k + 1]]
            counts[k] = _read_pixels(plane, zoom, sign, own, samples[k])
            sigmas[k] = own[len(own) // 2]["sigma"]
            seen[k] = _first_guess(samples[k, : counts[k]], sigmas[k], bars[first + k])
            scale += sigmas[k] / size
        blur, shifts[blocks[first] : blocks[first + size]] = USUAL_BLUR * scale, 0.0
        for iteration in range(MOST_ITERATIONS):
            weight = 1 / (BLUR_DEVIATION * scale) ** 2
            pull, improvement = (USUAL_BLUR * scale - blur) * weight, 0.0
            for k in range(size):
                bar, pixels, own_rows = bars[first + k], samples[k, : counts[k]], rows[: counts[k]]
                _linearize(pixels, blur, bar, own_rows)
                # The thinnest line that pixels can show keeps this share of its contrast.
                ceiling = seen[k] * blur * zoom / SHARPEST
                improvement += _eliminate(own_rows, sigmas[k], ceiling, bar, systems[k])
                if iteration > 1:
                    own_shifts = shifts[blocks[first + k] : blocks[first + k + 1]]
                    _straighten(pixels, rows, sigmas[k], sums, own_shifts)
                weight, pull = weight + systems[k, BLUR, BLUR], pull + systems[k, BLUR, RESIDUAL]
            low, high = max(0.6 * blur, SHARPEST / zoom), min(1.3 * blur, 2.5 * scale)
            # The blur waits for the widths, or it would take up their first error.
            change, moved = (clamp(blur + pull / weight, low, high) - blur) * (iteration > 0), 0.0
            for k in range(size):
                moved += _improve(systems[k], change, sigmas[k], bars[first + k]) / size
            blur += change
            is_noise = improvement < size and pull * change < 1  # χ² would hardly fall
            if iteration > 0 and (moved < SETTLED or is_noise):
                break
        bars[first, BLUR] = blur


def _running_medians(bars: Floats, offsets: Integers) -> Floats:
    """Medians of three, which discard a bar that a junction or an end has spoilt, and keep a taper."""

    def median(a: Floats, b: Floats, c: Floats) -> Floats:
        return np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))

    before, after = neighbours(offsets, 1)
    medians, ends = median(bars[before], bars, bars[after]), end_rows(offsets)[np.diff(offsets) > 2]
    near, far = medians[ends + np.array([1, -1])], medians[ends + np.array([2, -2])]
    medians[ends] = median(bars[ends], near, 3 * near - 2 * far)
    return medians


def fit_profiles(pyramid: list[Octave], sign: float, points: Array, offsets: Integers) -> None:
    """Centre the points of strokes, and fill in their width, contrast, background and imbalance."""
    counts = np.diff(offsets)
    sizes = np.maximum(counts // BLOCK, 1)
    blocks, firsts = split_evenly(offsets, sizes)
    spans, bars = end_rows(firsts), np.zeros((firsts[-1], BLUR + 1))
    shifts = np.zeros(len(points))
    # An octave finer than the line's own shows both of its edges. An enlarged one shows no more.
    octaves = np.maximum((means(points["level"], offsets) - 1.5) // 2, pyramid[0].scale < 1)
    for index, octave in enumerate(pyramid):
        is_due = octaves == index
        zoom = pyramid[0].scale / octave.scale
        _fit_bars(octave.plane, zoom, sign, points, blocks, spans[is_due], bars, shifts)
        # A soft line is fitted again on the next octave, where each pixel read stands for four.
        octaves += is_due & (bars[firsts[:-1], BLUR] > SOFT / zoom)

    medians = _running_medians(bars, firsts)
    middles = end_rows(blocks).mean(axis=1)
    places = np.arange(len(points)).clip(*middles[spans].T.repeat(counts, axis=1))
    base, rise, fall, half = (
        np.interp(places, middles, medians[:, k]) for k in (BASE, RISE, FALL, HALF)
    )
    shifts += bars[:, CENTRE].repeat(np.diff(blocks))
    before, after = neighbours(offsets, 1)
    points["point"] += 1j * points["tangent"] * (shifts[before] + 2 * shifts + shifts[after]) / 4
    points["width"], points["contrast"] = 2 * half, (rise + fall) / 2
    points["background"] = base + np.maximum(rise - fall, 0)
    points["imbalance"] = (rise - fall) / (abs(rise) + abs(fall) + 1e-9)
