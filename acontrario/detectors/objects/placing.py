"""From a level line to the outline of the shape that was blurred."""

import math

import numpy as np

from ..._compute.arrays import (
    Array,
    Booleans,
    Complexes,
    Floats,
    Integers,
    cyclic_ranges,
    offsets_of,
)
from ..._compute.complexes import times
from ..._compute.jit import kernel, subkernel
from ..._compute.threads import curve_chunks, map_chunks
from ...geometry.crossings import crossed_points
from ...image.profiles import interpolate
from .edges import ROOT_2_PI, inward
from .null_model import Plane
from .outlines import REGION, Outlines

STRETCH = 64  # fitted: points of a loop that share one measure of the two sides
NORMALS = 10  # fitted: on which they are measured
MOST_REACH = 31  # points on each side of a crossing that go back to their level line at once
INTERPOLATION = 1 / 6  # the variance that bilinear interpolation adds to the blur
JITTERS = 4  # fitted: px of smoothing for each px by which noise moves a line
SHARPER = 0.75  # fitted: of the blur that was assumed: an edge so much sharper is read again
MOST_GAIN = 3.0  # fitted: which only a loop that is hardly wider than its blur would pass
LEAST_BLUR, ONE_BIT = 0.4, 0.435  # a 1-bit edge has √INTERPOLATION = 0.41, and no bias
# Where the two sides are read, as shares of the edge's reach. A halo is no ground, so the outside
# is read further.
DEPTHS = (0.2, 0.4, 0.6, 0.8, 1.0, -0.2, -0.5, -0.9, -1.4, -2.0)


@subkernel
def _insert(values: Floats, count: int, value: float) -> None:
    """Keep the first values sorted."""
    for k in range(count):  # with no branch, since none could be predicted
        values[k], value = min(values[k], value), max(values[k], value)
    values[count] = value


@kernel
def _read_sides(
    plane: Array, loop: Complexes, fixed: Booleans, sign: float, blur: float
) -> tuple[Floats, Floats]:
    """For each stretch of a loop, the value half-way between its two sides, and their contrast."""
    size, span = len(loop) - 1, 2 + int(blur)
    stretches, reach = size // STRETCH + 1, 3 * blur + 0.5
    middles, contrasts = np.full(stretches, np.nan), np.full(stretches, np.nan)
    profile, samples = np.empty(len(DEPTHS)), np.empty((len(DEPTHS), 2 * NORMALS))
    for stretch in range(stretches):
        count, first, last = 0, stretch * size // stretches, (stretch + 1) * size // stretches
        for k in range(first, last, max((last - first) // NORMALS, 1)):
            normal, total = reach * inward(loop, k, span), 0.0
            for t in range(len(DEPTHS)):
                profile[t] = sign * interpolate(plane, loop[k] + times(normal, DEPTHS[t]))
                total += profile[t]
            if total == total and not fixed[k]:
                for t in range(len(DEPTHS)):
                    _insert(samples[t], count, profile[t])
                count += 1
        # The extremes of the median profile: a thin shape or a narrow gap ends within the reach.
        high, low = -math.inf, math.inf
        for t in range(len(DEPTHS) if count > 2 else 0):
            median = (samples[t, count // 2] + samples[t, (count - 1) // 2]) / 2
            high, low = (max(high, median), low) if DEPTHS[t] > 0 else (high, min(low, median))
        if high > low:
            middles[stretch], contrasts[stretch] = (high + low) / 2, high - low
    return middles, contrasts


@kernel
def _move_to_middle(
    plane: Array, loop: Complexes, fixed: Booleans, sign: float, blur: float, moved: Complexes
) -> float:
    """Move each point to where the image is half-way between its two sides. Returns the blur."""
    middles, contrasts = _read_sides(plane, loop, fixed, sign, blur)
    size, span, stretches = len(loop) - 1, 2 + int(blur), len(middles)
    count, rises = 0, np.empty(2 * NORMALS + 2)
    for k in range(size):
        place = (k + 0.5) * stretches / size + stretches - 0.5
        before, share = int(place) % stretches, place - int(place)
        after = before + 1 if before + 1 < stretches else 0
        middle = middles[before] + share * (middles[after] - middles[before])
        contrast = contrasts[before] + share * (contrasts[after] - contrasts[before])
        moved[k] = loop[k]
        if fixed[k] or middle != middle:
            continue
        normal, shift = inward(loop, k, span), 0.0
        error = middle - sign * interpolate(plane, loop[k])
        run = ROOT_2_PI * blur / contrast  # px for each count, at the middle of the edge
        for _ in range(3 if error == error else 0):
            step = error * run
            left = middle - sign * interpolate(plane, loop[k] + times(normal, shift + step))
            if abs(left) < 0.7 * abs(error) and abs(shift + step) < 2 * blur:
                shift, error = shift + step, left
            elif not left * error < 0:
                break
            run /= 1 + (left * step < 0)  # it overshot, so the edge is sharper than was thought
        moved[k] += shift * normal
        if k % (size // (2 * NORMALS) + 1) == 0:
            ends = moved[k] + blur * normal, moved[k] - blur * normal
            rise = sign * (interpolate(plane, ends[0]) - interpolate(plane, ends[1])) / contrast
            if rise > 0:
                _insert(rises, count, min(rise, 0.99))
                count += 1
    moved[size], measured = moved[0], blur
    # Within `blur` of its middle, a Gaussian edge rises by erf(blur / σ√2) of its contrast.
    for _ in range(10 if count else 0):
        measured *= math.erf(blur / measured / math.sqrt(2)) / rises[count // 2]
    return min(max(measured, LEAST_BLUR), 2 * blur)


@kernel
def _smooth(loop: Complexes, steps: Floats, sigma: float, smoothed: Complexes) -> None:
    """Blur a loop along its length. `steps` has the distance from each point to the next.

    The window (1 - (d / 3σ)²)³ has the variance of the Gaussian, and is faster.
    """
    size, fall = len(steps), 1 / (3 * sigma) ** 2
    shares, weights = np.empty(size), np.empty(size)
    for k in range(size):
        shares[k] = weights[k] = steps[k] + steps[k - 1]
        smoothed[k] = 0
    for k in range(size):
        j, distance = k, 0.0
        for _ in range(size // 2):  # each pair of points is met once, and pulls on both
            distance += steps[j]
            if distance > 3 * sigma:
                break
            j = j + 1 if j + 1 < size else 0
            near, chord = (1 - fall * distance**2) ** 3, loop[j] - loop[k]
            weights[k] += near * shares[j]
            weights[j] += near * shares[k]
            smoothed[k] += times(chord, near * shares[j])
            smoothed[j] -= times(chord, near * shares[k])
    for k in range(size):
        smoothed[k] = loop[k] + smoothed[k] * (1 / max(weights[k], 1e-30))


@kernel
def _place(
    plane: Array,
    deviation: float,
    chosen: Integers,
    rows: Array,
    points: Complexes,
    fixed: Booleans,
    offsets: Integers,
) -> None:
    """Correct the chosen loops and their blurs in place."""
    for index in chosen:
        own, held = points[offsets[index] : offsets[index + 1]], fixed[offsets[index] :]
        row, scale = rows[index], rows[index]["scale"]
        origin, jitter = (scale - 1) * (0.5 + 0.5j), deviation * row["length"] / row["flux"]
        size = len(own) - 1
        line, middle = np.empty(size + 1, np.complex128), np.empty(size + 1, np.complex128)
        once, twice, steps = np.empty_like(line), np.empty_like(line), np.empty(size)
        for k in range(size + 1):
            line[k] = (own[k] - origin) * (1 / scale)
        sign, guess = float(row["sign"]), max(row["blur"], LEAST_BLUR)
        blur = _move_to_middle(plane, line, held, sign, guess, middle)
        if blur < SHARPER * guess:
            blur = _move_to_middle(plane, middle.copy(), held, sign, blur, middle)
        length = 0.0
        for k in range(size):
            step = middle[k + 1] - middle[k]
            steps[k] = math.sqrt(step.real**2 + step.imag**2)
            length += steps[k]
        radius = length / (2 * math.pi)
        sigma = min(blur + JITTERS * jitter, radius / 2) + 1e-9
        _smooth(middle, steps, sigma, once)
        _smooth(once, steps, sigma, twice)
        # Blur leaves a circle of radius r at √(r² - σ²), and each smoothing shrinks it by a known
        # factor. The second smoothing, taken backwards this many times, restores it.
        shrunk = math.exp(-0.5 * (sigma / radius) ** 2)
        gain = (math.sqrt(1 + (blur / radius) ** 2) / shrunk - 1) / (1 - shrunk)
        for k in range(size):
            if not held[k]:
                restored = once[k] + min(gain, MOST_GAIN) * (once[k] - twice[k])
                own[k] = (middle[k] if blur < ONE_BIT else restored) * scale + origin
        own[size] = own[0]
        # Halving adds a variance of 3/4 of the finer pixel squared, so (scale² - 1) / 4 in all.
        variance = (blur**2 - INTERPOLATION) * scale**2 - (scale**2 - 1) / 4
        row["blur"] = math.sqrt(max(variance, 0.0))


def _zoomed(lines: Outlines, zooms: Integers) -> Outlines:
    """The same lines as if from planes that many times finer, and so with that many more points."""
    rows, counts = lines.rows.copy(), np.repeat(zooms, lines.rows["points"])
    counts[lines.offsets[1:] - 1] = 1
    rows["points"], rows["scale"] = (rows["points"] - 1) * zooms + 1, rows["scale"] // zooms
    for name, power in ("blur", 1), ("length", 1), ("area", 2):
        rows[name] *= zooms**power
    known, every = offsets_of(counts)[:-1], np.arange(counts.sum())
    fixed = np.interp(every, known, lines.fixed) == 1
    return Outlines(rows, np.interp(every, known, lines.points), fixed)


def _uncross(placed: Outlines, lines: Complexes, shape: tuple[int, int]) -> Outlines:
    """Put outlines back on their level lines where they cross. If those cross, drop the coarser."""
    reach, moved = 0, None
    while (crossed := crossed_points(placed.points, placed.offsets, shape, moved)).any():
        points, offsets, rows = placed.points, placed.offsets, placed.rows
        owners = np.searchsorted(offsets, np.flatnonzero(crossed), side="right") - 1
        if (points[crossed] != lines[crossed]).any():
            # A crossing can run along two close outlines, so each round goes further than the last.
            bases, periods = offsets[owners], rows["points"][owners] - 1
            firsts = np.flatnonzero(crossed) - bases - reach
            near = cyclic_ranges(bases, firsts, np.minimum(2 * reach + 1, periods), periods)
            points[near], reach = lines[near], min(2 * reach + 1, MOST_REACH)
            points[offsets[1:] - 1] = points[offsets[:-1]]
            moved = crossed
            moved[near] = True
        else:
            ranks, sound = (
                (rows["plane"] + (rows["channel"] != REGION))[owners],
                np.ones(len(rows), bool),
            )
            sound[owners[ranks == ranks.max()]] = False
            kept = np.repeat(sound, rows["points"])
            placed, lines, moved = placed.where(sound), lines[kept], crossed[kept]
    return placed


def place_outlines(
    lines: Outlines, planes: list[Plane], shape: tuple[int, int], workers: int
) -> Outlines:
    """The outlines without the bias of their level and of blur, with `blur` in the image's pixels."""
    zooms = np.array([len(plane.finest) // len(plane.values) for plane in planes])
    zooms = np.minimum(zooms[lines.rows["plane"]], lines.rows["scale"])  # 1 for a region
    lines = _zoomed(lines, zooms) if (zooms > 1).any() else lines
    rows, points = lines.rows.copy(), lines.points.copy()
    numbers = np.where(rows["channel"] == REGION, -1, rows["plane"])

    def place(start: int, stop: int) -> None:
        for number, plane in enumerate(planes):
            chosen = start + np.flatnonzero(numbers[start:stop] == number)
            _place(plane.finest, plane.deviation, chosen, rows, points, lines.fixed, lines.offsets)

    map_chunks(place, curve_chunks(lines.offsets, workers), workers)
    for axis, size in zip((points.imag, points.real), shape, strict=True):
        np.clip(axis, -0.5, size - 0.5, out=axis)
    return _uncross(Outlines(rows, points, lines.fixed), lines.points, shape)
