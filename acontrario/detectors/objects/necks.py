"""Touching objects, cut where the distance to their outline has a saddle."""

from itertools import pairwise

import numpy as np

from ..._compute.arrays import Array, Booleans, Complexes, Floats, Integers
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ...geometry.polygons import Spans, moments, spans_of
from .null_model import Plane
from .outlines import FEWEST_POINTS, REGION, Outlines, join
from .parts import root, trace_parts

NECK = 0.9  # fitted: a neck is narrower than this share of the widths on both sides
LEAST_DENT = 0.3  # fitted: of a pixel, or of the blur if that is more, which noise can dent
GRID_DENT = 0.75  # px: over √½, by which a stroke's deepest pixels can miss its middle


@kernel
def _is_dented(points: Complexes, offsets: Integers, dents: Floats) -> Booleans:
    """Whether each outline passes inside one of its chords, as it must at a neck."""
    dented = np.zeros(len(dents), np.bool_)
    for index in range(len(dents)):
        loop = points[offsets[index] : offsets[index + 1] - 1]
        for k in range(0, len(loop), 2):
            for span in (4, len(loop) // 12):
                before = loop[k - span]
                chord = loop[k + span - len(loop)] - before
                depth = (chord.conjugate() * (loop[k] - before)).imag
                least = dents[index] ** 2 * (chord.real**2 + chord.imag**2)
                dented[index] |= depth > 0 and depth**2 > least
    return dented


@subkernel
def _approach(nearest: Complexes, squares: Floats, x: int, y: int, point: complex) -> None:
    square = (point.real - x) ** 2 + (point.imag - y) ** 2
    if square < squares[unsigned(y), unsigned(x)]:
        nearest[unsigned(y), unsigned(x)], squares[unsigned(y), unsigned(x)] = point, square


@kernel
def _depths(
    points: Complexes, fixed: Booleans, spans: Spans, first: int, last: int, shape: tuple[int, int]
) -> tuple[Floats, int, int]:
    """Each pixel's distance to the points not fixed, if it is in the first ring and not the next ones.

    Returns them in a box, with its left and top.
    """
    left, top, right, bottom = shape[1], shape[0], 0, 0
    for point in points:
        left, right = min(left, integer(point.real)), max(right, integer(point.real) + 2)
        top, bottom = min(top, integer(point.imag)), max(bottom, integer(point.imag) + 2)
    rows, columns = min(bottom, shape[0]) - top, min(right, shape[1]) - left
    depths, nearest = np.zeros((rows, columns)), np.full((rows + 2, columns + 2), 1e9 + 0j)
    squares = np.full((rows + 2, columns + 2), np.inf)
    for k in range(len(points)):
        point = points[k] - complex(left - 1, top - 1)
        for y in range(integer(point.imag), integer(point.imag) + 2 * (not fixed[k])):
            for x in range(integer(point.real), integer(point.real) + 2):
                _approach(nearest, squares, x, y, point)
    for span in range(spans.offsets[first], spans.offsets[last]):
        (y, x), size = divmod(spans.starts[span], shape[1]), spans.stops[span] - spans.starts[span]
        for k in range(x - left, x - left + size):
            depths[y - top, k] = span < spans.offsets[first + 1]
    # Each pixel takes over its neighbours' points, as in Danielsson's method.
    for way in (1, -1, 1):
        for y in range(1 if way > 0 else rows, rows + 1 if way > 0 else 0, way):
            for x in range(1 if way > 0 else columns, columns + 1 if way > 0 else 0, way):
                if depths[y - 1, x - 1]:
                    _approach(nearest, squares, x, y, nearest[y, x - way])
                    _approach(nearest, squares, x, y, nearest[y - way, x])
                    _approach(nearest, squares, x, y, nearest[y - way, x + way])
                    depths[y - 1, x - 1] = np.sqrt(squares[y, x]) + 1e-9
    return depths, left, top


@kernel
def _flood(
    depths: Floats, width: int, order: Integers, neck: float, dent: float
) -> tuple[Array, Integers]:
    """Each pixel's part or -1, and the first pixel of each part. `order` has the deepest first."""
    links = np.full(len(depths), -1, np.int32)
    for pixel in order:
        x, own, steepest = unsigned(pixel) % unsigned(width), pixel, 0.0
        neighbours = (
            pixel - (x > 0),
            pixel + (x < width - 1),
            pixel - width * (pixel >= width),
            pixel + width * (pixel + width < len(depths)),
        )
        for other in neighbours:
            if links[other] >= 0 and depths[other] > steepest:
                own, steepest = root(links, other), depths[other]
        links[pixel] = own
        for other in neighbours:
            part = root(links, other) if links[other] >= 0 else own
            if part != own:
                lower, higher = (part, own) if depths[part] < depths[own] else (own, part)
                if depths[pixel] > min(neck * depths[lower] - dent, depths[lower] - GRID_DENT):
                    links[lower] = own = higher
    starts, is_met = [0][:0], np.zeros(len(links), np.bool_)
    for pixel in range(len(links)):
        if links[pixel] >= 0:
            part = links[pixel] = root(links, pixel)
            if not is_met[part]:
                starts.append(pixel)
            is_met[part] = True
    return links, np.array(starts)


def _cut(plane: Plane, clumps: Outlines, spans: Spans, first: int, last: int) -> Outlines | None:
    """The parts of the first of some outlines, whose holes are the others, if it has several."""
    row, own = clumps.rows[first], slice(clumps.offsets[first], clumps.offsets[last])
    shape = plane.values.shape
    depths, left, top = _depths(clumps.points[own], clumps.fixed[own], spans, first, last, shape)
    (height, width), depths = depths.shape, depths.ravel()
    inside = depths.nonzero()[0]
    order = inside[depths[inside].argsort()][::-1].copy()
    labels, starts = _flood(depths, width, order, NECK, LEAST_DENT * max(row["blur"], 1.0))
    if len(starts) < 2:
        return None
    heights = abs(plane.values[top : top + height, left : left + width] - np.float32(row["level"]))
    points, beyond, counts = trace_parts(labels.reshape(height, width), heights, starts)
    rows = clumps.rows[first : first + 1].repeat(len(counts))
    rows["points"], corner = counts, complex(left, top)
    parts = Outlines(rows, plane.to_image(points + corner), (beyond < 0) | (labels[beyond] >= 0))
    rows["rim"] *= np.logical_or.reduceat(beyond < 0, parts.offsets[:-1])
    return parts


def cut_at_necks(outlines: Outlines, planes: list[Plane], shape: tuple[int, int]) -> Outlines:
    """Replace each object that has necks by its parts, which keep its values."""
    rows = outlines.rows
    owners = np.where(rows["is_hole"], rows["parent"], np.arange(len(rows)))
    suspects = _is_dented(outlines.points, outlines.offsets, 2 * LEAST_DENT * rows["scale"])
    suspects &= ~rows["is_hole"] & (rows["channel"] != REGION)
    whole, parts = np.ones(len(rows), bool), []
    for number in np.unique(rows["plane"][suspects]):
        chosen = np.flatnonzero((suspects & (rows["plane"] == number))[owners])
        chosen = chosen[np.lexsort((rows["is_hole"][chosen], owners[chosen]))]
        plane, clumps = planes[number], outlines.take(chosen)
        clumps.points = plane.from_image(clumps.points)
        spans = spans_of(clumps.points, clumps.offsets, plane.values.shape)
        starts = np.flatnonzero(~clumps.rows["is_hole"]).tolist()
        for start, stop in pairwise([*starts, len(chosen)]):
            if pieces := _cut(plane, clumps, spans, start, stop):
                whole[chosen[start]] = False
                parts.append(pieces)
    if not parts:
        return outlines
    pieces = join(*parts)
    pieces.rows["area"] = moments(pieces.points, pieces.offsets)[0] / pieces.rows["scale"] ** 2
    outlines = join(outlines.where(whole), pieces.where(pieces.rows["points"] >= FEWEST_POINTS))
    if whole[owners[rows["is_hole"]]].all():
        return outlines
    # A gap among the parts is now outside all of them, and is no hole.
    _, _, parents, shares = outlines.inclusion_tree(shape)
    return outlines.where(~outlines.rows["is_hole"] | ((parents >= 0) & (shares == 1)))
