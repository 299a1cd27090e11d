"""Lines 2 and 3 of Algorithm 2: the pixels of an arc's two lateral regions (Figure 8)."""

import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array
from ...._compute.jit import integer, subkernel, unsigned
from ....geometry.arcs import Arc, power_at
from ..paper import SLACK, WIDTHS

# Half the gap and the three widths cut each side into four rings. An operator is a range of rings.
RING_LIMITS = (0.5, *WIDTHS)
# A pixel's zone is its ring in region A, or its ring plus FIRST_ZONE_OF_B, or OUTSIDE.
FIRST_ZONE_OF_B, OUTSIDE = 4, 8
REACH = WIDTHS[-1] + 2 * SLACK


class Regions(NamedTuple):
    """The pixels on both sides of an arc, with some near them that are marked OUTSIDE."""

    pixels: Array  # their indices in the flattened image
    zones: Array
    values: Array  # of D


@subkernel
def holds_ring(operator: int, ring: int) -> bool:
    """Operator k has width k // 2 and gap k % 2."""
    return (operator & 1 <= ring) & (ring <= (operator >> 1) + 1)


@subkernel
def _centre(arc: Arc) -> tuple[float, float]:
    v = -arc.cosine / arc.curvature
    return arc.x - v * arc.uy, arc.y + v * arc.ux


@subkernel
def extent(arc: Arc, dx: float, dy: float) -> float:
    """How far the regions go in the direction (dx, dy)."""
    u, v = dx * arc.ux + dy * arc.uy, dy * arc.ux - dx * arc.uy
    reach, sine = REACH, arc.curvature * arc.half_chord
    middle = arc.x * dx + arc.y * dy
    if arc.curvature * v > abs(arc.curvature) * arc.cosine:  # the arc faces that way somewhere
        return middle - arc.cosine / arc.curvature * v + 1 / abs(arc.curvature) + reach
    end = u * arc.half_chord + reach * abs(v * arc.cosine + u * sine)
    start = -u * arc.half_chord + reach * abs(v * arc.cosine - u * sine)
    return middle + max(start, end) + SLACK


@subkernel
def _whole_vectors(count: int) -> int:
    """Round up to a multiple of 8, so that vector instructions do all of a loop."""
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
        for y in range(_whole_vectors(rows)):
            x = arc.x + (y - arc.y) * slope
            spans[y] = _span(x - half, x + half, right)
        return _list_spans(spans, rows, cells, 0)
    (x, centre_y), radius, count = _centre(arc), 1 / abs(arc.curvature), 0
    for side in range(integer(x < 0), 1 + integer(x <= right)):  # left of the centre, then right
        for y in range(_whole_vectors(rows)):
            outer = math.sqrt(max((radius + REACH) ** 2 - (y - centre_y) ** 2, 0.0))
            inner = math.sqrt(max(max(radius - REACH, 0.0) ** 2 - (y - centre_y) ** 2, 0.0))
            low = max(x + inner, np.floor(x) + 1) if side else x - outer
            spans[y] = _span(low, x + outer if side else x - inner, right)
        count = _list_spans(spans, rows, cells, count)
    return count


@subkernel
def _ring_limits(arc: Arc, side: int) -> tuple[np.float32, ...]:
    return (
        np.float32(power_at(arc, side * (RING_LIMITS[0] + SLACK))),
        np.float32(power_at(arc, side * (RING_LIMITS[1] + SLACK))),
        np.float32(power_at(arc, side * (RING_LIMITS[2] + SLACK))),
        np.float32(power_at(arc, side * (RING_LIMITS[3] + SLACK))),
    )


@subkernel
def _assign_zones(arc: Arc, cells: Array, count: int, zones: Array) -> None:
    """This is `power_of` and `projects_onto` in single precision, for eight pixels at a time."""
    real = np.float32
    x0, y0, ux, uy = real(arc.x), real(arc.y), real(arc.ux), real(arc.uy)
    half, bend, cosine = real(arc.half_chord), real(arc.curvature / 2), real(arc.cosine)
    sine, slack = real(arc.curvature * arc.half_chord), real(SLACK)
    a, b = _ring_limits(arc, -1), _ring_limits(arc, 1)
    for k in range(count):
        x, y = real(np.int32(cells[k] & 0xFFFF)) - x0, real(np.int32(cells[k] >> 16)) - y0
        u, v = x * ux + y * uy, y * ux - x * uy
        power = bend * (u * u + v * v - half * half) + cosine * v
        size, in_b = abs(power), power > real(0)
        zone = np.int32(FIRST_ZONE_OF_B * in_b)
        for ring in range(3):
            zone = np.int32(zone + (size > (b[ring] if in_b else -a[ring])))
        inside = (size > slack) & (size <= (b[3] if in_b else -a[3]))
        projects = (abs(u) - half) * cosine <= sine * v + slack
        zones[k] = zone if inside & projects else np.int32(OUTSIDE)


@subkernel
def gather_regions(arc: Arc, difference: Array, regions: Regions) -> int:
    """Collect the pixels that project onto the arc from a distance d with 0 < d <= 2√2.

    Each pass is a plain loop, which the compiler turns into vector instructions.
    """
    height, width = difference.shape
    left, right = max(-extent(arc, -1, 0), 0.0), min(extent(arc, 1, 0), width - 1.0)
    top, bottom = max(-extent(arc, 0, -1), 0.0), min(extent(arc, 0, 1), height - 1.0)
    if not (left <= right and top <= bottom):
        return 0
    x0, y0 = math.ceil(left), math.ceil(top)
    arc = Arc(arc.x - x0, arc.y - y0, arc.ux, arc.uy, arc.half_chord, arc.curvature, arc.cosine)
    pixels, zones, values = regions
    listed = _list_cells(arc, math.floor(bottom) + 1 - y0, right - x0, zones, pixels)
    count, corner = _whole_vectors(listed), np.int32(y0 * width + x0)
    _assign_zones(arc, pixels, count, zones)
    for k in range(8):
        pixels[unsigned(listed + k)], zones[unsigned(listed + k)] = 0, OUTSIDE
    for k in range(count):
        x, y = np.int32(pixels[k] & 0xFFFF), np.int32(pixels[k] >> 16)
        pixels[k] = np.int32(y * np.int32(width)) + corner + x
    for k in range(count):
        values[k] = difference.flat[unsigned(pixels[k])]
    return count
