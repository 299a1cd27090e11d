"""The image at two scales an octave, and the steps from which lines are traced."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..._compute.arrays import Array, Floats, offsets_of, read_only
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ..._compute.threads import join_rows, map_chunks, row_chunks
from ...image.blur import blur
from ...image.profiles import interpolate_flat
from ...image.pyramid import Octave
from .null_model import CELL, SIDE, STEP_LENGTH, ZERO, hessian, measure_spreads, step_noise

DIRECTIONS = 24
HEADINGS = np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)
# A line is traced from a step of this many spreads. Found by benchmarks/ridge_constants.py.
SEED_Z = 3.0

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
def _crests(plane: Array, y: int, floors: Array, sizes: Array) -> None:
    """In a row, the size of the larger curvature near crests, or 0 under the floor of its sign."""
    above, row, below, dark, bright = plane[y - 1], plane[y], plane[y + 1], floors[0], floors[1]
    for x in range(len(row) - 2):
        mean, stretch, twist = hessian(above, row, below, x)
        size = abs(mean) + np.sqrt(stretch * stretch + twist * twist)
        is_high = ((mean < 0) & (size > bright[x + 1])) | ((mean >= 0) & (size > dark[x + 1]))
        # Beside an edge the curvature is as large, but the slope does not vanish within a pixel.
        dx, dy = row[x + 2] - row[x], below[x + 1] - above[x + 1]
        sizes[x + 1] = size if is_high & (dx * dx + dy * dy < np.float32(4) * size * size) else ZERO


@subkernel
def _make_seed(space: ScaleSpace, index: int, plane: Array, x: int, y: int, seed: Record) -> bool:
    """Write the step along the crest at a pixel. Returns whether it is plain enough for a seed."""
    level, middle = space.levels[index], complex(x, y)
    mean, stretch, twist = hessian(plane[y - 1], plane[y], plane[y + 1], x - 1)
    sign = 1.0 if mean < 0 else -1.0
    angle = math.atan2(sign * twist, sign * stretch) / 2
    heading = integer(angle * (DIRECTIONS / math.tau) + DIRECTIONS + 0.5) % DIRECTIONS
    contrast, tilt = step_contrast(space.values, level, middle, heading)
    if abs(tilt) > sign * contrast / 2:  # the crest is toward the side that is more like it
        shift = HEADINGS[heading] * (1j if sign * tilt > 0 else -1j)
        middle += complex(np.rint(shift.real), np.rint(shift.imag))
        contrast, tilt = step_contrast(space.values, level, middle, heading)
    seed["middle"] = (middle + 0.5 + 0.5j) * (1 / level["zoom"]) - (0.5 + 0.5j)
    seed["heading"], seed["level"] = heading, index
    seed["contrast"] = contrast - sign * abs(tilt)  # with the nearer side
    return sign * contrast > max(SEED_Z * spread_at(space, sign, level, middle), abs(tilt))


@kernel
def _list_seeds(
    space: ScaleSpace, index: int, plane: Array, floors: Array, start: int, stop: int
) -> Array:
    """The steps at the pixels of some rows where the curvature peaks above the floor of its cell."""
    height, width = plane.shape
    seeds, count = np.empty((stop - start + 1) * (width + 1) // 4, SEED), 0
    rows, is_peak = np.zeros((3, width), np.float32), np.empty(width, np.bool_)
    for y in range(max(start - 2, 0), min(stop, height - 1)):
        above, row, below = rows[(y - 1) % 3], rows[y % 3], rows[(y + 1) % 3]
        if y + 2 < height:
            _crests(plane, y + 1, floors[(y + 1) // CELL], below)
        else:
            below[:] = 0
        for x in range(width - 2):
            own = row[x + 1]
            is_peak[x] = (
                ((own > row[x]) & (own >= row[x + 2]))
                & ((own > above[x]) & (own > above[x + 1]) & (own > above[x + 2]))
                & ((own >= below[x]) & (own >= below[x + 1]) & (own >= below[x + 2]))
            )
        for x in range(width - 2 if y >= start else 0):
            if is_peak[x]:
                count += _make_seed(space, index, plane, x + 1, y, seeds[count])
    return seeds[:count].copy()


def _lay_out(octaves: list[Octave]) -> ScaleSpace:
    """Room for a level of the size of each octave."""
    heights, widths = np.array([octave.plane.shape for octave in octaves]).T
    levels = np.zeros(len(octaves), LEVEL)
    levels["height"], levels["width"], levels["cell_width"] = heights, widths, -(-widths // CELL)
    starts = offsets_of(heights * widths)
    cell_starts = offsets_of(-(-heights // CELL) * levels["cell_width"])
    levels["start"], levels["cell_start"] = starts[:-1], cell_starts[:-1]
    levels["zoom"] = [octaves[0].scale / octave.scale for octave in octaves]
    levels["sigma"] = sigma_of(np.arange(len(levels)))
    return ScaleSpace(
        levels, np.empty(starts[-1], np.float32), np.empty((2, cell_starts[-1]), np.float32)
    )


def build_scale_space(
    pyramid: list[Octave], signs: tuple[float, ...], workers: int
) -> tuple[ScaleSpace, Array]:
    """Each octave blurred by 1 and by √2 of its pixels, and the seeds from which lines are traced."""
    octaves = [octave for octave in pyramid for _ in range(2)]
    space, seeds, plane = _lay_out(octaves), [], pyramid[0].plane
    for index, (octave, level) in enumerate(zip(octaves, space.levels, strict=True)):
        source = read_only(plane if index % 2 else octave.plane)
        plane = space.values[level["start"] :][: source.size].reshape(source.shape)
        blur(source, octave.valid_pixels, workers, plane)
        ratio, level["weight"] = step_noise(
            float(level["sigma"] * level["zoom"]), octave.noise.blur
        )
        spreads = measure_spreads(plane, ratio, pyramid[0].scale < 1, workers)
        space.spreads[:, level["cell_start"] :][:, : spreads[0].size] = spreads.reshape(2, -1)
        spreads[[sign not in signs for sign in (-1, 1)]] = np.inf
        floors = (SEED_Z / ratio * spreads).swapaxes(0, 1).repeat(CELL, axis=2)
        list_seeds = partial(_list_seeds, space, index, plane, floors)
        seeds += map_chunks(list_seeds, row_chunks(plane.shape, workers), workers)
    return space, join_rows(seeds)
