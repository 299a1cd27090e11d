"""The circular arc of a curve segment, and the pixels of its two lateral regions (Figure 8)."""

import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Complexes, Floats
from ...._compute.jit import integer, subkernel, unsigned
from ....geometry.arcs import SLACK, Arc, power_at, power_of, projects_onto, to_frame
from ....image.blur import SIGMA

WIDTHS = (math.sqrt(2), 2.0, 2 * math.sqrt(2))
GAPS = (0, 1)
# Half the gap and the three widths cut each side into four rings. An operator is a range of rings.
RING_LIMITS = (0.5, *WIDTHS)
# A zone is 4 * side + ring, with the dark side first.
FIRST_BRIGHT_ZONE, OUTSIDE = 4, 8
REACH = WIDTHS[-1] + 1e-6


class Band(NamedTuple):
    """The pixels on both sides of an arc, with some near them that are marked OUTSIDE."""

    values: Floats
    zones: Array
    pixels: Array  # their indices in the flattened image
    powers: Floats  # as `power_of` gives them, or 0 past the arc's ends


@subkernel
def fit_arc(points: Complexes, first: int, last: int) -> Arc:
    """The line through a segment's ends or, if its middle is not within σ, the circle through all three."""
    start, end = points[unsigned(first)], points[unsigned(last)]
    middle = points[unsigned((first + last) >> 1)]
    dx, dy = end.real - start.real, end.imag - start.imag
    chord = math.sqrt(dx * dx + dy * dy)
    x, y, half = start.real + dx / 2, start.imag + dy / 2, chord / 2
    line = Arc(x, y, dx / chord, dy / chord, half, 0.0, 1.0)
    u, v = to_frame(line, middle.real, middle.imag)
    if not abs(v) > SIGMA:
        return line
    excess = half * half - u * u - v * v
    scale = 1 / math.sqrt(excess * excess + (chord * v) ** 2)
    return Arc(x, y, line.ux, line.uy, half, 2 * v * scale, excess * scale)


@subkernel
def _centre(arc: Arc) -> tuple[float, float]:
    v = -arc.cosine / arc.curvature
    return arc.x - v * arc.uy, arc.y + v * arc.ux


@subkernel
def _extent(arc: Arc, dx: float, dy: float) -> float:
    """How far the band goes in the direction (dx, dy)."""
    u, v = dx * arc.ux + dy * arc.uy, dy * arc.ux - dx * arc.uy
    reach, sine = REACH, arc.curvature * arc.half_chord
    middle = arc.x * dx + arc.y * dy
    if arc.curvature * v > abs(arc.curvature) * arc.cosine:  # the arc faces that way somewhere
        return middle - arc.cosine / arc.curvature * v + 1 / abs(arc.curvature) + reach
    end = u * arc.half_chord + reach * abs(v * arc.cosine + u * sine)
    start = -u * arc.half_chord + reach * abs(v * arc.cosine - u * sine)
    return middle + max(start, end) + 1e-6


@subkernel
def whole_vectors(count: int) -> int:
    """A loop of this length has no last few turns left over from its vector instructions."""
    return count + 7 & ~7


@subkernel
def _span(low: float, high: float, right: float) -> np.int32:
    """The whole columns from `low` to `high` in a box, as their number << 16 | the first."""
    first, last = np.ceil(min(max(low, 0.0), right + 1)), np.floor(min(high, right))
    return np.int32(max(last + 1 - first, 0.0)) << 16 | np.int32(first)


@subkernel
def _list_spans(spans: Array, rows: int, cells: Array, count: int) -> int:
    """Append the cells of each row's span, eight at a time to spare branches."""
    for y in range(rows):
        cell, stop = y << 16 | spans[y] & 0xFFFF, count + (spans[y] >> 16)
        while True:
            for k in range(8):
                cells[unsigned(count + k)] = cell + k
            count, cell = count + 8, cell + 8
            if count >= stop:
                break
        count = stop
    return count


@subkernel
def _list_cells(arc: Arc, rows: int, right: float, spans: Array, cells: Array) -> int:
    """The pixels of a box that are within reach of the arc's line or circle, as row << 16 | column."""
    if arc.curvature == 0:
        inverse = 1 / (arc.uy if abs(arc.uy) > 1e-14 else 1e-14)
        slope, half = arc.ux * inverse, REACH * abs(inverse)
        for y in range(whole_vectors(rows)):
            x = arc.x + (y - arc.y) * slope
            spans[y] = _span(x - half, x + half, right)
        return _list_spans(spans, rows, cells, 0)
    (x, centre_y), radius, count = _centre(arc), 1 / abs(arc.curvature), 0
    for side in range(integer(x < 0), 1 + integer(x <= right)):  # left of the centre, then right
        for y in range(whole_vectors(rows)):
            outer = math.sqrt(max((radius + REACH) ** 2 - (y - centre_y) ** 2, 0.0))
            inner = math.sqrt(max(max(radius - REACH, 0.0) ** 2 - (y - centre_y) ** 2, 0.0))
            low = max(x + inner, np.floor(x) + 1) if side else x - outer
            spans[y] = _span(low, x + outer if side else x - inner, right)
        count = _list_spans(spans, rows, cells, count)
    return count


@subkernel
def _ring_limits(arc: Arc, side: int) -> tuple[float, float, float, float]:
    return (
        power_at(arc, side * (RING_LIMITS[0] + SLACK)),
        power_at(arc, side * (RING_LIMITS[1] + SLACK)),
        power_at(arc, side * (RING_LIMITS[2] + SLACK)),
        power_at(arc, side * (RING_LIMITS[3] + SLACK)),
    )


@subkernel
def gather_band(arc: Arc, difference: Floats, band: Band) -> int:
    """Collect the valid pixels that project onto the arc from a distance d with 0 < d <= 2√2.

    Each pass is a plain loop, which the compiler turns into vector instructions.
    """
    height, width = difference.shape
    left, right = max(-_extent(arc, -1, 0), 0.0), min(_extent(arc, 1, 0), width - 1.0)
    top, bottom = max(-_extent(arc, 0, -1), 0.0), min(_extent(arc, 0, 1), height - 1.0)
    if not (left <= right and top <= bottom):
        return 0
    x0, y0 = math.ceil(left), math.ceil(top)
    arc = Arc(arc.x - x0, arc.y - y0, arc.ux, arc.uy, arc.half_chord, arc.curvature, arc.cosine)
    values, zones, pixels, powers = band
    count = _list_cells(arc, math.floor(bottom) + 1 - y0, right - x0, zones, pixels)

    listed, count = count, whole_vectors(count)  # the spare cells are marked OUTSIDE
    for k in range(8):
        pixels[unsigned(listed + k)] = 0

    for k in range(count):
        x, y = np.int32(pixels[k] & 0xFFFF), np.int32(pixels[k] >> 16)
        u, v = to_frame(arc, np.float64(x), np.float64(y))
        powers[k] = power_of(arc, u, v) * (projects_onto(arc, u, v) & (k < listed))
        pixels[k] = np.int32(y * np.int32(width)) + np.int32(y0 * width + x0) + x
    for k in range(count):
        values[k] = difference.flat[unsigned(pixels[k])]
    dark, bright = _ring_limits(arc, -1), _ring_limits(arc, 1)
    for k in range(count):
        power = powers[k]
        zone = FIRST_BRIGHT_ZONE * np.int32(power > 0)
        zone += (power > bright[0]) | (power < dark[0])
        zone += (power > bright[1]) | (power < dark[1])
        zone += (power > bright[2]) | (power < dark[2])
        inside = (dark[3] <= power) & (power <= bright[3]) & (abs(power) > SLACK)
        known = inside & (values[k] == values[k])
        values[k], zones[k] = (values[k], zone) if known else (0.0, OUTSIDE)
    return count
