"""The image at two scales an octave, and how much a line's contrast varies there by chance."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._compute.arrays import Array, Floats, offsets_of, read_only
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ..._compute.threads import join_rows, map_chunks, row_chunks
from ...image.blur import blur
from ...image.noise import ROUNDING
from ...image.profiles import interpolate_flat
from ...image.pyramid import Octave

SIDE = 2.0  # from a line's centre to where its sides are read, in σ
STEP_LENGTH = 4.0  # along a line, in σ
DIRECTIONS = 24
HEADINGS = np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)

CELL = 8  # the noise is measured in squares of this many pixels of a level
SMALLEST_SPREAD = ROUNDING / 5  # or the stripes in a JPEG's blocks would be lines
SEED_Z = 3.0  # a line is traced from a step whose contrast is this many spreads
# The mean size of a Gaussian field's smaller principal curvature, in standard deviations of Lxx.
MEAN_SMALLER_CURVATURE = 0.4945

ZERO, ONE = np.float32(0), np.float32(1)

LEVEL = np.dtype(
    [(name, np.int64) for name in ("start", "height", "width", "cell_start", "cell_width")]
    + [
        ("zoom", np.float64),  # its pixels to one of the image
        ("sigma", np.float64),  # in the image's pixels
        ("weight", np.float64),  # the share of an independent sample that a step is worth
    ]
)
SEED = np.dtype(
    [
        ("middle", np.complex128),
        ("contrast", np.float32),
        ("heading", np.int16),
        ("level", np.int16),
    ]
)


Record = Any  # one row of a structured array
Reader = Callable[[Array, Array], Floats]  # `sample`, for one image and one polarity


class ScaleSpace(NamedTuple):
    """The pixels of every level end to end, so that a kernel can move from one to the next."""

    levels: Array
    values: Array
    spreads: Array  # for dark and bright lines, in each cell: the deviation of a contrast in noise


def sigma_of(levels: Array) -> Floats:
    return np.exp2(levels / 2)


@subkernel
def to_level(level: Record, point: complex) -> complex:
    """A point of the image in the pixels of a level."""
    zoom = level["zoom"]
    return complex((point.real + 0.5) * zoom - 0.5, (point.imag + 0.5) * zoom - 0.5)


@subkernel
def _value_at(values: Array, level: Record, point: complex) -> float:
    return interpolate_flat(values, level["start"], (level["height"], level["width"]), point)


@subkernel
def step_contrast(
    values: Array, level: Record, middle: complex, heading: int
) -> tuple[float, float]:
    """A step's contrast, its centre less the mean of its sides, and its tilt, half their difference."""
    along = HEADINGS[unsigned(heading)] * (level["sigma"] * level["zoom"])
    side, quarter = complex(-SIDE * along.imag, SIDE * along.real), along * (STEP_LENGTH / 4)
    left = centre = right = 0.0
    for point in (middle - quarter, middle + quarter):
        left += _value_at(values, level, point - side)
        centre += _value_at(values, level, point)
        right += _value_at(values, level, point + side)
    return centre / 2 - (left + right) / 4, (right - left) / 4


@subkernel
def spread_at(space: ScaleSpace, sign: float, level: Record, point: complex) -> float:
    column, row = integer(point.real) // CELL, integer(point.imag) // CELL
    cell = level["cell_start"] + row * level["cell_width"] + column
    return float(space.spreads[unsigned(sign > 0), unsigned(cell)])


@kernel
def _sample(space: ScaleSpace, levels: Array, points: Array, values: Floats) -> None:
    for k in range(len(levels)):
        level = space.levels[max(levels[k], 0)]
        for j in range(points.shape[1]):
            values[k, j] = _value_at(space.values, level, to_level(level, points[k, j]))


def sample(space: ScaleSpace, sign: float, levels: Array, points: Array) -> Floats:
    """The image times `sign`, at rows of points x + iy. Row k is read at `levels[k]`, or else at 0."""
    values = np.empty(points.shape)
    _sample(space, levels.astype(np.int64), points, values)
    return sign * values


@subkernel
def _hessian(above: Array, row: Array, below: Array, x: int) -> tuple[float, float, float]:
    """At pixel x + 1: half of Lxx + Lyy, half of Lxx - Lyy, and Lxy."""
    half, quarter = np.float32(0.5), np.float32(0.25)
    across, down, centre = row[x] + row[x + 2], above[x + 1] + below[x + 1], row[x + 1]
    twist = (above[x] + below[x + 2]) - (above[x + 2] + below[x])
    return half * (across + down) - (centre + centre), half * (across - down), quarter * twist


@subkernel
def _sum_cell(columns: Array, cell: int) -> float:
    total = np.float32(0)
    for x in range(CELL):
        total += columns[unsigned(CELL * cell + x)]
    return float(total)


@subkernel
def _fill_with_means(rows: Array, means: Array, counts: Array) -> None:
    """Give each column of a row of cells the mean of its cell. Both arrays start at 0."""
    for row in rows:
        for x in range(len(row)):
            means[x] += row[x] if row[x] == row[x] else ZERO
            counts[x] += ONE if row[x] == row[x] else ZERO
    for cell in range(len(means) // CELL):
        mean = _sum_cell(means, cell) / _sum_cell(counts, cell)
        for x in range(CELL):
            means[unsigned(CELL * cell + x)] = mean


@kernel
def _curvatures(plane: Array, larger: Array, cells: Array, start: int, stop: int) -> None:
    """For rows of cells: the larger curvature near crests, and each cell's sum and count of the smaller.

    That sum is taken twice: as the cell's brighter pixels would give it, and as its darker ones would.
    """
    height, width = plane.shape
    for cell_row in range(start, stop):
        top, columns = CELL * cell_row, np.zeros((7, CELL * cells.shape[2]), np.float32)
        means, smaller, sums, counts = columns[0], columns[1], columns[2], columns[3]
        bright_sums, bright_counts = columns[4], columns[5]
        _fill_with_means(plane[top : top + CELL], means, columns[6])
        for y in range(max(top, 1), min(top + CELL, height - 1)):
            above, row, below, out = plane[y - 1], plane[y], plane[y + 1], larger[y]
            for x in range(width - 2):
                mean, stretch, twist = _hessian(above, row, below, x)
                radius = np.sqrt(stretch * stretch + twist * twist)
                smaller[x], large = abs(abs(mean) - radius), abs(mean) + radius
                # Beside an edge the curvature is as large, but the slope does not vanish nearby.
                dx, dy = row[x + 2] - row[x], below[x + 1] - above[x + 1]
                out[x + 1] = large if dx * dx + dy * dy < np.float32(4) * large * large else ZERO
            for x in range(width - 2):
                small, count = (smaller[x], ONE) if smaller[x] == smaller[x] else (ZERO, ZERO)
                is_bright = ONE if row[x + 1] > means[x + 1] else ZERO
                sums[x + 1] += small
                counts[x + 1] += count
                bright_sums[x + 1] += is_bright * small
                bright_counts[x + 1] += is_bright * count
        for cell in range(cells.shape[2]):
            total, size = _sum_cell(sums, cell), _sum_cell(counts, cell)
            part, share = _sum_cell(bright_sums, cell), _sum_cell(bright_counts, cell) / size
            is_split = 0 < share < 1
            cells[0, cell_row, cell] = complex(part / share if is_split else total, size)
            cells[1, cell_row, cell] = complex(
                (total - part) / (1 - share) if is_split else total, size
            )


@kernel
def _pool_cells(cells: Array, factor: float, spreads: Array) -> None:
    """The larger of the means over 3 x 3 and 7 x 7 cells, since noise may rise or fall abruptly."""
    height, width = cells.shape
    for y in range(height):
        out = spreads[y * width : (y + 1) * width]
        out[:] = SMALLEST_SPREAD
        for reach in (1, 3):
            columns = np.zeros(width + 2 * reach, cells.dtype)
            for row in range(max(y - reach, 0), min(y + reach + 1, height)):
                for x in range(width):
                    columns[unsigned(x + reach)] += cells[unsigned(row), x]
            for x in range(width):
                total = np.complex64(1e-9j)
                for k in range(2 * reach + 1):
                    total += columns[unsigned(x + k)]
                out[x] = max(out[x], factor * total.real / total.imag)


@kernel
def _list_seeds(
    space: ScaleSpace,
    index: int,
    plane: Array,
    larger: Array,
    least: float,
    start: int,
    stop: int,
) -> Array:
    """The steps at the pixels of some rows where the curvature peaks above `least` spreads."""
    level, (height, width) = space.levels[index], plane.shape
    seeds, count = np.empty((stop - start + 1) * (width + 1) // 4, SEED), 0
    floors, is_peak = np.empty(width, np.float32), np.empty(width, np.bool_)
    for y in range(max(start, 1), min(stop, height - 1)):
        if y % CELL == 0 or y == max(start, 1):
            for x in range(0, width, CELL):
                dark = spread_at(space, -1.0, level, complex(x, y))
                floors[x : x + CELL] = least * min(
                    dark, spread_at(space, 1.0, level, complex(x, y))
                )
        above, row, below = larger[y - 1], larger[y], larger[y + 1]
        for x in range(width - 2):
            own = row[x + 1]
            is_peak[x] = (
                ((own > floors[x + 1]) & (own > row[x]) & (own >= row[x + 2]))
                & ((own > above[x]) & (own > above[x + 1]) & (own > above[x + 2]))
                & ((own >= below[x]) & (own >= below[x + 1]) & (own >= below[x + 2]))
            )
        for x in range(width - 2):
            if not is_peak[x]:
                continue
            mean, stretch, twist = _hessian(plane[y - 1], plane[y], plane[y + 1], x)
            sign, middle = (1.0 if mean < 0 else -1.0), complex(x + 1, y)
            if row[x + 1] <= least * spread_at(space, sign, level, middle):
                continue
            angle = math.atan2(sign * twist, sign * stretch) / 2
            heading = round(angle * DIRECTIONS / math.tau) % DIRECTIONS
            contrast, tilt = step_contrast(space.values, level, middle, heading)
            if abs(tilt) > sign * contrast / 2:  # the crest is toward the side that is more like it
                shift = HEADINGS[heading] * (1j if sign * tilt > 0 else -1j)
                middle += complex(np.rint(shift.real), np.rint(shift.imag))
                contrast, tilt = step_contrast(space.values, level, middle, heading)
            if sign * contrast > max(SEED_Z * spread_at(space, sign, level, middle), abs(tilt)):
                seed = seeds[count]
                seed["middle"] = (middle + 0.5 + 0.5j) / level["zoom"] - (0.5 + 0.5j)
                seed["heading"], seed["level"] = heading, index
                seed["contrast"] = contrast - sign * abs(tilt)  # with the nearer side
                count += 1
    return seeds[:count].copy()


def _step_noise(sigma: float, noise_blur: float) -> tuple[float, float]:
    """In blurred white noise: a step's spread over that of Lxx, and the weight of a step."""

    def correlation(distance: float) -> float:
        return math.exp(-(distance**2) / (4 * (sigma**2 + noise_blur**2)))

    def second_difference(spacing: float) -> float:
        return 6 - 8 * correlation(spacing) + 2 * correlation(2 * spacing)

    halves = [correlation(k * STEP_LENGTH / 2 * sigma) for k in range(12)]
    variance = second_difference(SIDE * sigma) / 4 * (1 + halves[1]) / 2
    return math.sqrt(variance / second_difference(1)), (1 + halves[1]) / (2 * sum(halves) - 1)


def _measure_level(
    space: ScaleSpace,
    index: int,
    plane: Array,
    noise_blur: float,
    signs: tuple[float, ...],
    workers: int,
) -> Array:
    """Fill in the noise of a level, and return its seeds."""
    level, larger = space.levels[index], np.zeros(plane.shape, np.float32)
    cells = np.zeros([2, *(-(-size // CELL) for size in plane.shape)], np.complex64)
    bands = row_chunks((cells.shape[1], CELL * plane.shape[1]), workers)
    map_chunks(lambda *band: _curvatures(plane, larger, cells, *band), bands, workers)
    # A line or an edge bends the image one way only, so the other curvature is of the noise alone.
    ratio, level["weight"] = _step_noise(float(level["sigma"] * level["zoom"]), noise_blur)
    for side in (int(sign > 0) for sign in signs):
        spreads = space.spreads[side, level["cell_start"] :]
        _pool_cells(cells[side], ratio / MEAN_SMALLER_CURVATURE, spreads)
    arguments, bands = (
        (space, index, plane, larger, SEED_Z / ratio),
        row_chunks(plane.shape, workers),
    )
    return join_rows(map_chunks(lambda *band: _list_seeds(*arguments, *band), bands, workers))


def build_scale_space(
    pyramid: list[Octave], signs: tuple[float, ...], workers: int
) -> tuple[ScaleSpace, Array]:
    """Each octave blurred by 1 and by √2 of its pixels, and the seeds from which lines are traced."""
    octaves = [octave for octave in pyramid for _ in range(2)]
    heights, widths = np.array([octave.plane.shape for octave in octaves]).T
    levels = np.zeros(len(octaves), LEVEL)
    levels["height"], levels["width"], levels["cell_width"] = heights, widths, -(-widths // CELL)
    starts = offsets_of(heights * widths)
    cell_starts = offsets_of(-(-heights // CELL) * levels["cell_width"])
    levels["start"], levels["cell_start"] = starts[:-1], cell_starts[:-1]
    levels["zoom"] = [pyramid[0].scale / octave.scale for octave in octaves]
    levels["sigma"] = sigma_of(np.arange(len(levels)))
    spreads = np.full((2, cell_starts[-1]), np.inf, np.float32)
    space = ScaleSpace(levels, np.empty(starts[-1], np.float32), spreads)
    seeds, plane = [], pyramid[0].plane
    for index, octave in enumerate(octaves):
        source = read_only(plane if index % 2 else octave.plane)
        plane = space.values[starts[index] : starts[index + 1]].reshape(source.shape)
        blur(source, octave.valid_pixels, workers, plane)
        seeds.append(_measure_level(space, index, plane, octave.noise.blur, signs, workers))
    return space, join_rows(seeds)
