"""The image at two scales an octave, and how much a line's contrast varies there by chance."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Floats, offsets_of, read_only
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ..._compute.threads import join_rows, map_chunks, row_chunks
from ...image.blur import blur
from ...image.noise import ROUNDING
from ...image.pyramid import Octave

SIDE = 2.0  # from a line's centre to where its sides are read, in σ
STEP_LENGTH = 4.0  # along a line, in σ
DIRECTIONS = 24
HEADINGS = np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)
CELL = 8  # the noise is measured in squares of this many pixels of an octave
SMALLEST_SPREAD = ROUNDING / 8
MEAN_SMALLER_CURVATURE = 0.4945  # of a Gaussian field, in standard deviations of its Lxx

LEVEL = np.dtype(
    [(name, np.int64) for name in ("start", "height", "width", "cell_start", "cell_width")]
    + [(name, np.float64) for name in ("zoom", "sigma", "weight")]
)
SEED = np.dtype(
    [
        ("middle", np.complex128),
        ("contrast", np.float32),
        ("heading", np.int16),
        ("level", np.int16),
    ]
)


class ScaleSpace(NamedTuple):
    """Every level's pixels end to end, so that a kernel can move from one level to the next."""

    levels: Array  # `zoom` is its pixels to one of the image, and `sigma` is in the image's
    values: Array
    spreads: Array  # for each cell, the standard deviation of a step's contrast in noise


@subkernel
def to_level(level: Array, point: complex) -> complex:
    """A point of the image in the pixels of a level."""
    zoom = level["zoom"]
    return complex((point.real + 0.5) * zoom - 0.5, (point.imag + 0.5) * zoom - 0.5)


@subkernel
def value_at(values: Array, level: Array, point: complex) -> float:
    """Bilinear interpolation at a point in the level's pixels, with the border repeated."""
    width = level["width"]
    x = min(max(point.real, 0.0), width - 1.001)
    y = min(max(point.imag, 0.0), level["height"] - 1.001)
    column, row = integer(x), integer(y)
    k = level["start"] + row * width + column
    a, b = values[unsigned(k)], values[unsigned(k + 1)]
    c, d = values[unsigned(k + width)], values[unsigned(k + width + 1)]
    above, below = a + (x - column) * (b - a), c + (x - column) * (d - c)
    return float(above + (y - row) * (below - above))


@subkernel
def step_contrast(
    values: Array, level: Array, middle: complex, heading: int
) -> tuple[float, float]:
    """A step's centre less the mean of its two sides, and half the difference between the sides."""
    along = HEADINGS[unsigned(heading)] * (level["sigma"] * level["zoom"])
    side, quarter = complex(-SIDE * along.imag, SIDE * along.real), along * (STEP_LENGTH / 4)
    left = centre = right = 0.0
    for point in (middle - quarter, middle + quarter):
        left += value_at(values, level, point - side)
        centre += value_at(values, level, point)
        right += value_at(values, level, point + side)
    return centre / 2 - (left + right) / 4, (right - left) / 4


@subkernel
def spread_at(spreads: Array, level: Array, point: complex) -> float:
    column, row = unsigned(integer(point.real)) // CELL, unsigned(integer(point.imag)) // CELL
    return float(spreads[unsigned(level["cell_start"] + row * level["cell_width"] + column)])


@subkernel
def _hessian(above: Array, row: Array, below: Array, x: int) -> tuple[float, float, float]:
    """At pixel x + 1: the mean curvature, half of Lxx - Lyy, and Lxy."""
    half, quarter = np.float32(0.5), np.float32(0.25)
    across, down = row[x] + row[x + 2], above[x + 1] + below[x + 1]
    twist = (above[x] + below[x + 2]) - (above[x + 2] + below[x])
    return (
        half * (across + down) - (row[x + 1] + row[x + 1]),
        half * (across - down),
        quarter * twist,
    )


@kernel
def _curvatures(plane: Array, larger: Array, sums: Array, start: int, stop: int) -> None:
    """For rows of cells: the larger curvature near each crest, and sums of the smaller."""
    height, width = plane.shape
    smaller, counts = np.empty(width, np.float32), np.empty(width, np.float32)
    zero, one = np.float32(0), np.float32(1)
    for cell_row in range(start, stop):
        smaller[:], counts[:] = 0, 0
        for y in range(max(CELL * cell_row, 1), min(CELL * (cell_row + 1), height - 1)):
            above, row, below, out = plane[y - 1], plane[y], plane[y + 1], larger[y]
            for x in range(width - 2):
                mean, stretch, twist = _hessian(above, row, below, x)
                radius = np.sqrt(stretch * stretch + twist * twist)
                small, large = abs(abs(mean) - radius), abs(mean) + radius
                smaller[x + 1] += small if small == small else zero
                counts[x + 1] += one if small == small else zero
                # Beside a step the curvature is as large, but the slope does not vanish nearby.
                dx, dy = row[x + 2] - row[x], below[x + 1] - above[x + 1]
                is_crest = dx * dx + dy * dy < np.float32(4) * large * large
                out[x + 1] = large if is_crest else zero
        for x in range(width):
            sums[0, cell_row, unsigned(x) // CELL] += smaller[x]
            sums[1, cell_row, unsigned(x) // CELL] += counts[x]


@kernel
def _pool_cells(sums: Array, gain: float, spreads: Array) -> None:
    """The larger of the means over 3 x 3 and 7 x 7 cells, since noise may rise or fall abruptly."""
    height, width = spreads.shape
    for y in range(height):
        for x in range(width):
            spread = SMALLEST_SPREAD
            for reach in (1, 3):
                total, count = 0.0, 1e-9
                for row in range(max(y - reach, 0), min(y + reach + 1, height)):
                    for column in range(max(x - reach, 0), min(x + reach + 1, width)):
                        total += sums[0, unsigned(row), unsigned(column)]
                        count += sums[1, unsigned(row), unsigned(column)]
                spread = max(spread, gain * total / count)
            spreads[y, x] = spread


@kernel
def _list_seeds(
    space: ScaleSpace,
    index: int,
    larger: Array,
    least_z: float,
    least: float,
    start: int,
    stop: int,
) -> Array:
    """The pixels of some rows where the curvature peaks, and the contrast is well above noise."""
    level, (height, width) = space.levels[index], larger.shape
    plane = space.values[level["start"] :][: height * width].reshape(height, width)
    seeds, count = np.empty((stop - start + 1) * width // 2, SEED), 0
    floors, is_peak = np.empty(width, np.float32), np.empty(width, np.bool_)
    for y in range(max(start, 1), min(stop, height - 1)):
        if y % CELL == 0 or y == max(start, 1):
            for x in range(width - 2):
                floors[x] = least * spread_at(space.spreads, level, complex(x + 1, y))
        above, row, below = larger[y - 1], larger[y], larger[y + 1]
        for x in range(width - 2):
            before = max(above[x], above[x + 1], above[x + 2], row[x], floors[x])
            after = max(below[x], below[x + 1], below[x + 2], row[x + 2])
            is_peak[x] = (row[x + 1] > before) & (row[x + 1] >= after)
        for x in range(width - 2):
            if not is_peak[x]:
                continue
            mean, stretch, twist = _hessian(plane[y - 1], plane[y], plane[y + 1], x)
            sign, middle = (1.0 if mean < 0 else -1.0), complex(x + 1, y)
            angle = math.atan2(sign * twist, sign * stretch) / 2
            heading = round(angle * DIRECTIONS / math.tau) % DIRECTIONS
            contrast, tilt = step_contrast(space.values, level, middle, heading)
            if sign * contrast > max(least_z * spread_at(space.spreads, level, middle), abs(tilt)):
                seed = seeds[count]
                seed["middle"] = (middle + 0.5 + 0.5j) / level["zoom"] - (0.5 + 0.5j)
                seed["heading"], seed["contrast"], seed["level"] = heading, contrast, index
                count += 1
    return seeds[:count].copy()


def _noise_gains(sigma: float, noise_blur: float) -> tuple[float, float]:
    """A step's spread over the mean smaller curvature, and the steps worth one independent sample."""

    def correlation(distance: float | Floats) -> Floats:
        return np.exp(-np.square(distance) / (4 * (sigma**2 + noise_blur**2)))

    def second_difference(spacing: float) -> float:
        return float(6 - 8 * correlation(spacing) + 2 * correlation(2 * spacing))

    halves = correlation(STEP_LENGTH / 2 * sigma * np.arange(64))
    variance = second_difference(SIDE * sigma) / 4 * (1 + halves[1]) / 2
    gain = math.sqrt(variance / second_difference(1)) / MEAN_SMALLER_CURVATURE
    return gain, float((2 * halves.sum() - 1) / (1 + halves[1]))


def _measure_level(
    space: ScaleSpace, index: int, noise_blur: float, least_z: float, workers: int
) -> Array:
    """Fill in the noise of a level, and return its seeds."""
    level = space.levels[index]
    shape = int(level["height"]), int(level["width"])
    cells = -(-shape[0] // CELL), int(level["cell_width"])
    plane = space.values[level["start"] :][: math.prod(shape)].reshape(shape)
    larger, sums = np.zeros(shape, np.float32), np.zeros((2, *cells), np.float32)
    bands = row_chunks((cells[0], CELL * shape[1]), workers)
    map_chunks(lambda *band: _curvatures(plane, larger, sums, *band), bands, workers)
    gain, steps = _noise_gains(level["sigma"] * level["zoom"], noise_blur)
    level["weight"] = 1 / steps
    _pool_cells(sums, gain, space.spreads[level["cell_start"] :][: math.prod(cells)].reshape(cells))
    least, bands = least_z / gain / MEAN_SMALLER_CURVATURE, row_chunks(shape, workers)
    return join_rows(
        map_chunks(
            lambda *band: _list_seeds(space, index, larger, least_z, least, *band), bands, workers
        )
    )


def build_scale_space(
    pyramid: list[Octave], least_z: float, workers: int
) -> tuple[ScaleSpace, Array]:
    """Each octave blurred by 1 and by √2 of its pixels, and the seeds from which lines are traced."""
    octaves = [octave for octave in pyramid for _ in range(2)]
    levels = np.zeros(len(octaves), LEVEL)
    heights, widths = levels["height"], levels["width"] = np.array(
        [octave.plane.shape for octave in octaves]
    ).T
    levels["cell_width"] = -(-widths // CELL)
    starts = offsets_of(heights * widths)
    cell_starts = offsets_of(-(-heights // CELL) * levels["cell_width"])
    levels["start"], levels["cell_start"] = starts[:-1], cell_starts[:-1]
    levels["zoom"] = [1 / octave.scale for octave in octaves]
    levels["sigma"] = np.sqrt(2) ** np.arange(len(levels))
    space = ScaleSpace(levels, np.empty(starts[-1], np.float32), np.empty(cell_starts[-1]))
    planes = np.split(space.values, starts[1:-1])
    seeds = []
    for index, octave in enumerate(octaves):
        shape = octave.plane.shape
        source = planes[index - 1].reshape(shape) if index % 2 else octave.plane
        blur(read_only(source), octave.valid_pixels, workers, planes[index].reshape(shape))
        seeds.append(_measure_level(space, index, octave.noise.blur, least_z, workers))
    return space, join_rows(seeds)


@kernel
def _sample(space: ScaleSpace, levels: Array, points: Array, values: Floats) -> None:
    for k in range(len(levels)):
        level = space.levels[levels[k]]
        for j in range(points.shape[1]):
            values[k, j] = value_at(space.values, level, to_level(level, points[k, j]))


def sample(space: ScaleSpace, levels: Array, points: Array) -> Floats:
    """The image at points x + iy. All of `points[k]` are read at `levels[k]`."""
    values = np.empty(points.shape)
    rows = len(points), math.prod(points.shape[1:])
    _sample(space, levels.astype(np.int64), points.reshape(rows), values.reshape(rows))
    return values
