"""How much a step's contrast varies by chance, in each cell of a level.

A line or an edge bends the image one way only, so the smaller curvature is of the noise alone. Where
lines crowd and meet, that still holds on the ground between them.
"""

import math

import numpy as np

from ..._compute.arrays import Array
from ..._compute.jit import kernel, subkernel, unsigned
from ..._compute.threads import map_chunks, row_chunks
from ...image.quantization import ROUNDING

SIDE = 2.0  # from a line's centre to where its sides are read, in σ
STEP_LENGTH = 4.0  # along a line, in σ
CELL = 8  # the noise is measured in squares of this many pixels of a level

# Means over a Gaussian field, in standard deviations of Lxx: of the size of the smaller curvature, and
# of what a speck of one sign has, which is twice the smaller curvature less the larger.
MEAN_SMALLER = 0.4945
MEAN_SPECK = (math.sqrt(2 / 3) - math.sqrt(3) * math.atan(math.sqrt(2) / 3)) / math.sqrt(math.tau)

# Found by benchmarks/ridge_constants.py.
SMALLEST_SPREAD = 0.2 * ROUNDING  # or the stripes in a JPEG's blocks would be lines
SPECK_SHARE = 0.7  # of the spread that specks give, which is the less certain, since they are few

ZERO, ONE = np.float32(0), np.float32(1)


@subkernel
def hessian(above: Array, row: Array, below: Array, x: int) -> tuple[float, float, float]:
    """At pixel x + 1: half of Lxx + Lyy, half of Lxx - Lyy, and Lxy."""
    half, quarter = np.float32(0.5), np.float32(0.25)
    across, down, centre = row[x] + row[x + 2], above[x + 1] + below[x + 1], row[x + 1]
    twist = (above[x] + below[x + 2]) - (above[x + 2] + below[x])
    return half * (across + down) - (centre + centre), half * (across - down), quarter * twist


@subkernel
def _add_up(columns: Array, cell: int) -> float:
    total = ZERO
    for x in range(CELL):
        total += columns[unsigned(CELL * cell + x)]
    return float(total)


@subkernel
def _add_row(plane: Array, y: int, greys: Array, columns: Array) -> None:
    """Add a row to the sums of each column. The loops are short, so that they vectorize."""
    above, row, below, smaller, specks = (
        plane[y - 1],
        plane[y],
        plane[y + 1],
        columns[6],
        columns[7],
    )
    for x in range(len(row) - 2):
        mean, stretch, twist = hessian(above, row, below, x)
        radius = np.sqrt(stretch * stretch + twist * twist)
        smaller[x + 1] = abs(abs(mean) - radius)
        specks[x + 1] = math.copysign(max(abs(mean) - np.float32(3) * radius, ZERO), mean)
    for side in range(2):
        sums, counts, spots = columns[side], columns[2 + side], columns[4 + side]
        sign = ONE if side else -ONE
        for x in range(1, len(row) - 1):
            size, is_ground = smaller[unsigned(x)], (row[unsigned(x)] > greys[unsigned(x)]) != side
            sums[unsigned(x)] += size if is_ground & (size == size) else ZERO
            counts[unsigned(x)] += ONE if is_ground & (size == size) else ZERO
        for x in range(len(row)):
            spots[x] -= sign * specks[x] if sign * specks[x] < 0 else ZERO


@kernel
def _sum_cells(plane: Array, cells: Array, start: int, stop: int) -> None:
    """For dark and bright lines: each cell's smaller curvature on the ground, the ground's pixels, and
    the specks. The ground of dark lines is what is brighter than the cell's mean.
    """
    height, width = plane.shape
    for cell_row in range(start, stop):
        rows = range(max(CELL * cell_row, 1), min(CELL * (cell_row + 1), height - 1))
        columns = np.zeros((10, CELL * cells.shape[2]), np.float32)
        greys, counts = columns[8], columns[9]
        for y in rows:
            row = plane[y]
            for x in range(width):
                greys[x] += row[x] if row[x] == row[x] else ZERO
                counts[x] += ONE if row[x] == row[x] else ZERO
        for cell in range(cells.shape[2]):
            grey = _add_up(greys, cell) / _add_up(counts, cell)
            for x in range(CELL):
                greys[unsigned(CELL * cell + x)] = grey
        for y in rows:
            _add_row(plane, y, greys, columns)
        for k in range(len(cells)):
            for cell in range(cells.shape[2]):
                cells[k, cell_row, cell] = _add_up(columns[k], cell)


@kernel
def _pool(cells: Array, reach: int) -> Array:
    """In each layer, the sum over the cells within `reach` of each."""
    (layers, height, width), pooled = cells.shape, np.zeros(cells.shape, np.float32)
    for layer, y in np.ndindex((layers, height)):
        columns, out = np.zeros(width + 2 * reach, np.float32), pooled[layer, y]
        for row in cells[layer, max(y - reach, 0) : y + reach + 1]:
            for x in range(width):
                columns[unsigned(x + reach)] += row[x]
        for k in range(2 * reach + 1):
            for x in range(width):
                out[x] += columns[unsigned(x + k)]
    return pooled


def step_noise(sigma: float, noise_blur: float) -> tuple[float, float]:
    """In blurred white noise: a step's spread over that of Lxx, and the weight of a step."""

    def correlation(distance: float) -> float:
        return math.exp(-(distance**2) / (4 * (sigma**2 + noise_blur**2)))

    def second_difference(spacing: float) -> float:
        return 6 - 8 * correlation(spacing) + 2 * correlation(2 * spacing)

    halves = [correlation(k * STEP_LENGTH / 2 * sigma) for k in range(12)]
    variance = second_difference(SIDE * sigma) / 4 * (1 + halves[1]) / 2
    return math.sqrt(variance / second_difference(1)), (1 + halves[1]) / (2 * sum(halves) - 1)


def measure_spreads(plane: Array, ratio: float, is_print: bool, workers: int) -> Array:
    """The spread in each cell for dark and for bright lines, if it is `ratio` times that of Lxx."""
    cells = np.empty([6, *(-(-size // CELL) for size in plane.shape)], np.float32)
    bands = row_chunks((cells.shape[1], CELL * plane.shape[1]), workers)
    map_chunks(lambda *band: _sum_cells(plane, cells, *band), bands, workers)
    sums, counts, specks = cells[:2], cells[2:4], cells[4:]
    sizes = counts[:1] + counts[1:]
    grounds = np.where(counts > 0, sums * sizes / np.maximum(counts, 1), sums[0] + sums[1])
    # Noise may rise or fall abruptly, so it is the larger over 3 x 3 and 7 x 7 cells.
    near, far = (np.maximum(_pool(sizes, reach), 1) for reach in (1, 3))
    smaller = np.maximum(_pool(grounds, 1) / near, _pool(grounds, 3) / far) / MEAN_SMALLER
    spreads = np.maximum(smaller, SPECK_SHARE / MEAN_SPECK * _pool(specks, 3) / far)
    spreads = np.maximum(ratio * spreads, SMALLEST_SPREAD)
    if is_print:  # blurred ink bends the paper too, so go on from ink to paper by as much again
        spreads = np.maximum(spreads**2 / spreads[::-1], SMALLEST_SPREAD)
    return spreads
