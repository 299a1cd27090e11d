"""The circular arc of a curve segment, and the pixels of its two lateral regions (Figure 8)."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Complexes, Floats
from ..jit import subkernel, unsigned
from .blur import SIGMA

WIDTHS = (math.sqrt(2), 2.0, 2 * math.sqrt(2))
GAPS = (0, 1)
# Half the gap and the three widths cut each side into four rings. An operator is a range of rings.
RING_LIMITS = (0.5, *WIDTHS)
# A zone is 4 * side + ring, with the dark side first.
FIRST_BRIGHT_ZONE, OUTSIDE = 4, 8
# Straight edges put whole rows of pixels exactly on a limit, where rounding must not decide.
SLACK = 1e-9
REACH = WIDTHS[-1] + 1e-6


class Arc(NamedTuple):
    """An arc in the frame of its chord: u runs along the chord, and v toward the bright side.

    A straight line is the arc of curvature 0, so the same formulas serve both.
    """

    x: float  # the middle of the chord
    y: float
    ux: float  # the chord's direction
    uy: float
    half_chord: float
    curvature: float  # positive when the arc bulges toward the bright side
    cosine: float  # of half the angle that the arc spans


class Band(NamedTuple):
    """The pixels on both sides of an arc, with some near them that are marked OUTSIDE."""

    values: Floats
    zones: Array
    pixels: Array  # their indices in the flattened image


@subkernel
def to_frame(arc: Arc, x: float, y: float) -> tuple[float, float]:
    dx, dy = x - arc.x, y - arc.y
    return dx * arc.ux + dy * arc.uy, dy * arc.ux - dx * arc.uy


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
def arc_length(arc: Arc) -> float:
    if arc.curvature == 0:
        return 2 * arc.half_chord
    return 2 * math.atan2(abs(arc.curvature) * arc.half_chord, arc.cosine) / abs(arc.curvature)


@subkernel
def power_of(arc: Arc, u: float, v: float) -> float:
    """d + curvature * d² / 2 for a point at signed distance d. It rises with d and needs no root."""
    return arc.curvature / 2 * (u * u + v * v - arc.half_chord**2) + arc.cosine * v


@subkernel
def power_at(arc: Arc, distance: float) -> float:
    if arc.curvature * distance <= -1:  # past the centre, where there is no point
        return math.copysign(math.inf, distance)
    return distance + arc.curvature * distance * distance / 2


@subkernel
def _strays(arc: Arc, point: complex, low: float, high: float) -> bool:
    u, v = to_frame(arc, point.real, point.imag)
    power = power_of(arc, u, v)
    return not (low <= power) & (power <= high)


@subkernel
def stays_within(arc: Arc, points: Complexes, first: int, last: int, tolerance: float) -> bool:
    """Whether every point of a segment is near the arc. With tolerance σ, the segment is smooth."""
    low, high = power_at(arc, -tolerance), power_at(arc, tolerance)
    strays = 0
    # The arc meets the ends and the middle, so a segment strays most between them, or at a hook.
    for inset in ((last - first) >> 2, min(3, last - first)):
        strays += _strays(arc, points[unsigned(first + inset)], low, high)
        strays += _strays(arc, points[unsigned(last - inset)], low, high)
    if strays:
        return False
    for k in range(last - first):
        strays += _strays(arc, points[unsigned(first + k)], low, high)
    return strays == 0


@subkernel
def projects_onto(arc: Arc, u: float, v: float) -> bool:
    return (abs(u) - arc.half_chord) * arc.cosine <= arc.curvature * arc.half_chord * v + SLACK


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
def _list_span(cells: Array, count: int, row: int, low: float, high: float) -> int:
    """Append the cells of a row from `low` to `high`, eight at a time to spare branches."""
    first = math.ceil(low)
    cell, stop = (row << 16) + first, count + max(math.floor(high) + 1 - first, 0)
    while True:
        for k in range(8):
            cells[unsigned(count + k)] = cell + k
        count, cell = count + 8, cell + 8
        if count >= stop:
            return stop


@subkernel
def _list_cells(arc: Arc, rows: int, right: float, cells: Array) -> int:
    """The pixels of a box that are within reach of the arc's line or circle, as row << 16 | column."""
    count = 0
    if arc.curvature == 0:
        inverse = 1 / (arc.uy if abs(arc.uy) > 1e-14 else 1e-14)
        slope, half = arc.ux * inverse, REACH * abs(inverse)
        for y in range(rows):
            x = arc.x + (y - arc.y) * slope
            count = _list_span(cells, count, y, max(x - half, 0.0), min(x + half, right))
        return count
    (x, centre_y), radius = _centre(arc), 1 / abs(arc.curvature)
    for y in range(rows):
        outer = math.sqrt(max((radius + REACH) ** 2 - (y - centre_y) ** 2, 0.0))
        inner = math.sqrt(max(max(radius - REACH, 0.0) ** 2 - (y - centre_y) ** 2, 0.0))
        if x - inner >= 0:
            count = _list_span(cells, count, y, max(x - outer, 0.0), min(x - inner, right))
        if x + inner <= right:
            low = max(x + inner, math.floor(x - inner) + 1.0, 0.0)
            count = _list_span(cells, count, y, low, min(x + outer, right))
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
    values, zones, pixels = band
    count = _list_cells(arc, math.floor(bottom) + 1 - y0, right - x0, pixels)

    listed, count = count, count + 7 & ~7  # whole vectors, with the spare cells marked OUTSIDE
    for k in range(8):
        pixels[unsigned(listed + k)] = 0

    dark, bright = _ring_limits(arc, -1), _ring_limits(arc, 1)
    for k in range(count):
        x, y = np.int32(pixels[k] & 0xFFFF), np.int32(pixels[k] >> 16)
        u, v = to_frame(arc, np.float64(x), np.float64(y))
        power = power_of(arc, u, v)
        zone = FIRST_BRIGHT_ZONE * np.int32(power > 0)
        zone += (power > bright[0]) | (power < dark[0])
        zone += (power > bright[1]) | (power < dark[1])
        zone += (power > bright[2]) | (power < dark[2])
        inside = (dark[3] <= power) & (power <= bright[3]) & (abs(power) > SLACK)
        zones[k] = zone if inside & projects_onto(arc, u, v) & (k < listed) else OUTSIDE
        pixels[k] = (y0 + y) * width + x0 + x
    for k in range(count):
        values[k] = difference.flat[unsigned(pixels[k])]
    for k in range(count):
        known = (values[k] == values[k]) & (zones[k] != OUTSIDE)
        values[k], zones[k] = (values[k], zones[k]) if known else (0.0, OUTSIDE)
    return count
