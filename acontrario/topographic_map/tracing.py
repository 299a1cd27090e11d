"""Kernels that follow the level lines of a bilinear image from cell to cell.

The image has a frame of NaN, so a line ends in the same way at the border and at a missing pixel.
A line crosses between a dark pixel on its left and a bright one on its right. A crossing is coded
as 4 * (index of the dark pixel) + heading.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._compute.arrays import Array, Complexes, Floats, Integers
from .._compute.jit import integer, kernel, subkernel, unsigned

UP = 0  # then right, down and left: adding 1 turns right
TOLERANCE = 0.05  # px, between a chord and its hyperbola
MOST_POINTS = 5  # for each crossing: halving twice always brings a hyperbola within the tolerance
# A line keeps this far from a pixel or saddle that is exactly on its level, so that lines never touch.
CLEARANCE = 2.0**-38
SAME_POINT = 1e-9
BATCH = 256  # crossings placed together: most lines are too short for a loop of their own
BENDS = 2


class _Level(NamedTuple):
    """One level, and the flattened image that it cuts."""

    value: float
    values: Array
    width: int
    rounded_step: float  # the largest step up to this level that is drawn without its corners


class _Batch(NamedTuple):
    """The crossings of some lines of one level, end to end."""

    codes: Integers
    shares: Floats  # of the way from the dark pixel to the bright one
    rises: Floats  # from the dark pixel to the bright one
    crossings: Complexes
    cells: Complexes  # the slope along y where the line enters the cell ahead, and leaves it
    steps: Array  # to the next crossing: 0 if there is none to make, 1 if straight, or BENDS


@kernel
def rank_pixels(values: Array, levels: Floats, ranks: Array) -> None:
    """How many levels each pixel is at or above; -1 if it is missing."""
    for start in range(0, len(values), 512):
        # One bisection for a whole block, so that the searches overlap.
        block, found, size = values[start : start + 512], ranks[start : start + 512], len(levels)
        for k in range(len(block)):
            found[k] = 0
        while size > 1:
            half = size >> 1
            for k in range(len(block)):
                found[k] += half & -integer(levels[unsigned(found[k] + half - 1)] <= block[k])
            size -= half
        for k in range(len(block)):
            found[k] += integer(levels[unsigned(found[k])] <= block[k]) - (block[k] != block[k])


@subkernel
def _forward(heading: int, width: int) -> int:
    return (1 if heading & 1 else -width) * (1 - (heading & 2))


@subkernel
def _enters_cell(ranks: Array, dark: int, bright: int, forward: int) -> bool:
    near = ranks[unsigned(dark)] | ranks[unsigned(bright)]
    return bool(near | ranks[unsigned(dark + forward)] | ranks[unsigned(bright + forward)] >= 0)


@kernel
def count_crossings(ranks: Array, width: int, changes: Integers) -> None:
    """How the number of crossings changes from each level to the next."""
    for stride in (1, width):
        for k in range(len(ranks) - stride):
            a, b = ranks[k], ranks[k + stride]
            known = integer(a | b >= 0)
            changes[k & 3, unsigned(min(a, b) * known)] += 1
            changes[k & 3, unsigned(max(a, b) * known)] -= 1


@kernel
def list_entrances(ranks: Array, width: int, rim: Integers) -> Array:
    """The crossings to start from: where lines come in from the rim, then every upward one."""
    entrances, count = np.empty(len(ranks) + 4 * len(rim), np.uint32), 0
    for dark in rim:
        for heading in range(4):
            forward, bright = _forward(heading, width), dark + _forward(heading + 1, width)
            rises = ranks[dark] < ranks[bright] and _enters_cell(ranks, dark, bright, forward)
            if rises and not _enters_cell(ranks, dark, bright, -forward):
                entrances[count] = 4 * dark + heading
                count += 1
    for dark in range(width, len(ranks) - 1):
        entrances[unsigned(count)] = 4 * dark + UP
        rises = ranks[unsigned(dark)] < ranks[unsigned(dark + 1)]
        count += rises & _enters_cell(ranks, dark, dark + 1, -width)
    return entrances[:count]


@kernel
def sort_by_level(
    ranks: Array, width: int, entrances: Array, levels: int
) -> tuple[Array, Integers]:
    """Each level's entrances, end to end, and where each level's start."""
    starts = np.zeros(levels + 3, np.int64)
    for entrance in entrances:
        code = integer(entrance)
        starts[ranks[code >> 2] + 2] += 1
        starts[ranks[(code >> 2) + _forward(code + 1, width)] + 2] -= 1
    for _ in range(2):
        for level in range(1, len(starts)):
            starts[level] += starts[level - 1]
    seeds = np.empty(starts[levels + 1], np.uint32)
    for entrance in entrances:
        code = integer(entrance)
        for level in range(ranks[code >> 2], ranks[(code >> 2) + _forward(code + 1, width)]):
            seeds[unsigned(starts[unsigned(level + 1)])] = code
            starts[unsigned(level + 1)] += 1
    return seeds, starts[: levels + 1]


@subkernel
def _bends(step: complex, slope_from: float, slope_to: float) -> bool:
    """Whether the hyperbola over a chord strays more than the tolerance from it.

    The slopes are those of the image along y, at the chord's ends. The hyperbola strays by
    t |dx dy| / |step|, where t = |√from - √to| / (√from + √to). This tests that without a root.
    """
    area, limit = (step.real * step.imag) ** 2, TOLERANCE**2 * (step.real**2 + step.imag**2)
    spread = (slope_from - slope_to) * (area + limit)
    return (area > limit) & (spread * spread > 4 * limit * area * (slope_from + slope_to) ** 2)


@subkernel
def _halve(
    start: complex, end: complex, slope_from: float, slope_to: float
) -> tuple[complex, float]:
    """The point of the hyperbola that is furthest from its chord, and the slope there."""
    root_from, root_to = math.sqrt(slope_from), math.sqrt(slope_to)
    share = min(max(root_from / (root_from + root_to), CLEARANCE), 1 - CLEARANCE)
    step = end - start
    return start + complex(share * step.real, (1 - share) * step.imag), root_from * root_to


@subkernel
def _refine(
    start: complex, end: complex, slope_from: float, slope_to: float, points: Complexes, count: int
) -> int:
    middle, slope = _halve(start, end, slope_from, slope_to)
    if _bends(middle - start, slope_from, slope):
        points[unsigned(count)] = _halve(start, middle, slope_from, slope)[0]
        count += 1
    points[unsigned(count)] = middle
    count += 1
    if _bends(end - middle, slope, slope_to):
        points[unsigned(count)] = _halve(middle, end, slope, slope_to)[0]
        count += 1
    return count


@subkernel
def _product(level: _Level, one: int, other: int) -> float:
    values, value = level.values, level.value
    return float((values[unsigned(one)] - value) * (values[unsigned(other)] - value))


@subkernel
def _walk(level: _Level, seed: int, met: Array, codes: Integers, count: int) -> int:
    """List the crossings of one line, and note in `met` its upward ones."""
    values, width = level.values, level.width
    dark, heading = seed >> 2, seed & 3
    forward, right = _forward(heading, width), _forward(heading + 1, width)
    codes[unsigned(count)] = seed
    while True:
        left_ahead, right_ahead = dark + forward, dark + forward + right
        on_left, on_right = values[unsigned(left_ahead)], values[unsigned(right_ahead)]
        if math.isnan(on_left + on_right):
            return count + 1
        met[unsigned(dark)] |= heading == UP
        to_left, to_right = integer(on_left >= level.value), integer(on_right < level.value)
        if to_left & to_right:  # a saddle: the bright pixels join if it is at or above the level
            bright = _product(level, left_ahead, dark + right)
            to_left = integer(bright >= _product(level, right_ahead, dark))
            to_right = 1 - to_left
        dark += (forward & to_left - 1) + (right & -to_right)
        turn, straight = to_right - to_left, (to_left | to_right) - 1
        forward, right = (forward & straight) + turn * right, (right & straight) - turn * forward
        heading = heading + turn & 3
        count += 1
        codes[unsigned(count)] = 4 * dark + heading
        if 4 * dark + heading == seed:
            return count + 1


@subkernel
def _place(level: _Level, codes: Integers, batch: _Batch) -> None:
    """Put each crossing on its edge, and see whether the line bends on its way to the next."""
    values, width = level.values, level.width
    per_row, crossings, cells = 1 / width, batch.crossings, batch.cells
    for k in range(len(codes)):
        dark, heading = codes[k] >> 2, codes[k] & 3
        forward, right = _forward(heading, width), _forward(heading + 1, width)
        low, high = np.float64(values[unsigned(dark)]), values[unsigned(dark + right)]
        batch.shares[k], batch.rises[k] = (level.value - low) / (high - low), high - low
        corner = dark + min(forward, 0) + min(right, 0)
        at_left = np.float64(values[unsigned(corner + width)]) - values[unsigned(corner)]
        at_right = np.float64(values[unsigned(corner + width + 1)]) - values[unsigned(corner + 1)]
        cells[k] = complex(at_left, at_right - at_left)
    for k in range(len(codes)):
        dark, heading = np.float64(np.int32(codes[k] >> 2)), np.int32(codes[k] & 3)
        share = min(max(batch.shares[k], CLEARANCE), 1 - CLEARANCE) * (1 - (heading & 2))
        y, vertical = np.floor((dark + 0.5) * per_row), np.float64(heading & 1)
        x = dark - y * width - 1 + share * (1 - vertical)
        crossings[k] = complex(x, y - 1 + share * vertical)
    for k in range(len(codes) - 1):
        start, end, at_left, twist = crossings[k], crossings[k + 1], cells[k].real, cells[k].imag
        left, step = np.floor((start.real + end.real) / 2), end - start
        entering = abs(at_left + twist * (start.real - left))
        slopes = entering, abs(at_left + twist * (end.real - left))
        cells[k] = complex(*slopes)
        moves = abs(step.real) + abs(step.imag) > SAME_POINT
        # Along a plateau that is on the level, the hyperbolas are the corners of a staircase.
        on_plateau = (batch.shares[k] == 1) & (batch.shares[k + 1] == 1)
        rounded = on_plateau & (max(batch.rises[k], batch.rises[k + 1]) <= level.rounded_step)
        batch.steps[k] = np.int32(moves) + np.int32(_bends(step, *slopes) & (not rounded))


@subkernel
def _draw(batch: _Batch, start: int, stop: int, points: Complexes, count: int) -> int:
    """Write a line's crossings, without repeats, and the points between them that the bends need."""
    first, crossings = count, batch.crossings
    points[unsigned(count)] = crossings[start]
    count += 1
    for index in range(start, stop - 1):
        k, following = unsigned(index), unsigned(index + 1)
        if batch.steps[k] == BENDS:
            ends, slopes = (crossings[k], crossings[following]), batch.cells[k]
            count = _refine(ends[0], ends[1], slopes.real, slopes.imag, points, count)
        points[unsigned(count)] = crossings[following]
        count += batch.steps[k] > 0
    closed = batch.codes[start] == batch.codes[stop - 1]
    if closed:
        points[unsigned(count - 1)] = crossings[start]
    # A peak or ridge exactly on the level has a line that encloses nothing.
    return count if count - first >= (4 if closed else 2) else first


class Workspace(NamedTuple):
    """What one thread needs to trace. It is used again, since fresh memory costs as much as tracing."""

    met: Array  # for each pixel, whether the line upward from it was walked
    batch: _Batch


def new_workspace(pixels: int, per_level: int) -> Workspace:
    """Room for levels of at most so many crossings."""
    kinds: Any = np.int64, np.float64, np.float64, np.complex128, np.complex128, np.int32
    batch = _Batch(*(np.empty(per_level + BATCH + 1, kind) for kind in kinds))
    return Workspace(np.zeros(pixels, bool), batch)


@kernel
def trace(
    image: Array,
    levels: Floats,
    start: int,
    stop: int,
    seeds: Array,
    starts: Integers,
    room: Workspace,
    points: Complexes,
) -> tuple[Array, Array, Array]:
    """Write the lines of a range of levels into `points`.

    Returns the number of lines of each level, and for each line its number of points and the mean
    rise between the pixels that it parts.
    """
    values, width, (met, batch) = image.reshape(-1), image.shape[1], room
    codes, bounds = batch.codes, np.zeros(BATCH + 2, np.int64)
    most, totals = starts[stop] - starts[start] + 1, np.zeros(stop - start, np.int64)
    sizes, rises = np.empty(most, np.int32), np.empty(most, np.float32)
    count = lines = walked = 0
    for index in range(start, stop):
        # Cutting a corner would cross the line of a level that is less than a quarter step below.
        apart = index == 0 or levels[index] - levels[index - 1] > 0.25
        level = _Level(levels[index], values, width, 1.0 * apart)
        for at in range(starts[index], starts[index + 1]):
            seed = integer(seeds[at])
            upward, dark, comes_again = seed & 3 == UP, unsigned(seed >> 2), False
            if not (upward & met[dark]):
                end = _walk(level, seed, met, codes, bounds[walked])
                walked += 1
                bounds[walked], comes_again = end, codes[end - 1] != seed
            # Each upward crossing is a seed once, after any entrance from the rim, and is then
            # forgotten, so that `met` is clean for the next level.
            met[dark] &= comes_again | (not upward)
            if bounds[walked] >= BATCH or at == starts[index + 1] - 1:
                _place(level, codes[: bounds[walked]], batch)
                for line in range(walked):
                    first, last = bounds[line], bounds[line + 1]
                    end, rise = _draw(batch, first, last, points, count), 0.0
                    last -= codes[first] == codes[last - 1] and last > first + 1
                    for k in range(first, last):
                        rise += batch.rises[unsigned(k)]
                    sizes[lines], rises[lines] = end - count, rise / (last - first)
                    totals[index - start] += end > count
                    lines, count = lines + (end > count), end
                walked = 0
    return totals, sizes[:lines].copy(), rises[:lines].copy()
