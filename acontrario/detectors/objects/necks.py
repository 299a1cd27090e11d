"""Touching objects, cut where the distance to their outline has a saddle."""

from itertools import pairwise

import numpy as np

from ..._compute.arrays import Booleans, Complexes, Floats, Integers
from ..._compute.jit import integer, kernel, unsigned
from ...geometry.polygons import Spans, moments, spans_of
from .null_model import Plane
from .outlines import FEWEST_POINTS, REGION, Outlines, join
from .parts import root, trace_parts

NECK = 0.9  # a neck is narrower than this share of the widths on both sides
LEAST_DENT = 0.3  # of a pixel, or of the blur if that is more: noise can make it in any outline
GRID_DENT = 0.75  # px, by which the deepest pixels across a stroke of even width can differ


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
                dented[index] |= depth * abs(depth) > dents[index] ** 2 * (
                    chord.real**2 + chord.imag**2
                )
    return dented


@kernel
def _depths(
    spans: Spans, rings: Integers, width: int, corner: complex, edge: Complexes, depths: Floats
) -> None:
    """In a box, each pixel's distance to `edge`, if it is inside the first ring and no other."""
    rows, columns = depths.shape
    nearest = np.full((rows + 2, columns + 2), 1e9 + 0j)
    squares = np.full((rows + 2, columns + 2), np.inf)
    for point in edge:
        point += 1 + 1j - corner
        for y in range(integer(point.imag), integer(point.imag) + 2):
            for x in range(integer(point.real), integer(point.real) + 2):
                square = (point.real - x) ** 2 + (point.imag - y) ** 2
                if square < squares[y, x]:
                    nearest[y, x], squares[y, x] = point, square
    for ring in rings:
        for span in range(spans.offsets[ring], spans.offsets[ring + 1]):
            y, x = divmod(spans.starts[span], width)
            y, x = y - integer(corner.imag), x - integer(corner.real)
            if 0 <= y < rows:
                depths[y, max(x, 0) : max(x + spans.stops[span] - spans.starts[span], 0)] = (
                    ring == rings[0]
                )
    # Each pixel takes over its neighbours' points, as in Danielsson's method.
    for way in (1, -1, 1):
        for y in range(1 if way > 0 else rows, rows + 1 if way > 0 else 0, way):
            for x in range(1 if way > 0 else columns, columns + 1 if way > 0 else 0, way):
                if depths[y - 1, x - 1]:
                    for point in (
                        nearest[y, x - way],
                        nearest[y - way, x],
                        nearest[y - way, x + way],
                    ):
                        square = (point.real - x) ** 2 + (point.imag - y) ** 2
                        if square < squares[y, x]:
                            nearest[y, x], squares[y, x] = point, square
                    depths[y - 1, x - 1] = np.sqrt(squares[y, x]) + 1e-9


@kernel
def _flood(depths: Floats, width: int, order: Integers, neck: float, dent: float) -> Integers:
    """For each pixel, the deepest pixel of its part, or -1. `order` has the deepest first."""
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
    for pixel in order:
        links[pixel] = root(links, pixel)
    return links


def _cut(plane: Plane, clumps: Outlines, spans: Spans, rings: Integers) -> Outlines | None:
    """The parts of one object, whose holes are the other rings, if it has several."""
    row, owns = clumps.rows[rings[0]], [slice(*clumps.offsets[ring : ring + 2]) for ring in rings]
    edge = np.concatenate([clumps.points[own][~clumps.fixed[own]] for own in owns])
    every = np.concatenate([clumps.points[owns[0]], edge])
    left, top = max(int(every.real.min()), 0), max(int(every.imag.min()), 0)
    values = plane.values[top : int(every.imag.max()) + 2, left : int(every.real.max()) + 2]
    depths, corner = np.zeros(values.shape), complex(left, top)
    _depths(spans, rings, plane.values.shape[1], corner, edge, depths)
    inside = np.flatnonzero(depths > 0)
    order = inside[np.argsort(-depths.ravel()[inside])]
    dent = LEAST_DENT * max(row["blur"], 1.0)
    labels = _flood(depths.ravel(), values.shape[1], order, NECK, dent)
    if labels[inside].min(initial=labels.size) >= labels.max():
        return None
    starts = inside[np.unique(labels[inside], return_index=True)[1]]
    heights = abs(values - np.float32(row["level"]))
    points, beyond, counts = trace_parts(labels.reshape(values.shape), heights, starts)
    rows = clumps.rows.take(np.full(len(counts), rings[0]))
    rows["points"] = counts
    parts = Outlines(rows, plane.to_image(points + corner), (beyond < 0) | (labels[beyond] >= 0))
    rows["rim"] *= np.logical_or.reduceat(beyond < 0, parts.offsets[:-1])
    return parts


def cut_at_necks(outlines: Outlines, planes: list[Plane], shape: tuple[int, int]) -> Outlines:
    """Replace each object that has necks by its parts, which keep its values."""
    rows = outlines.rows
    owners = np.where(rows["is_hole"], rows["parent"], np.arange(len(rows)))
    suspects = _is_dented(outlines.points, outlines.offsets, 2 * LEAST_DENT * rows["scale"])
    suspects[owners[rows["is_hole"]]] = True
    suspects &= ~rows["is_hole"] & (rows["channel"] != REGION)
    whole, parts = np.ones(len(rows), bool), []
    for number in np.unique(rows["plane"][suspects]):
        chosen = np.flatnonzero((suspects & (rows["plane"] == number))[owners])
        chosen = chosen[np.lexsort((rows["is_hole"][chosen], owners[chosen]))]
        plane, clumps = planes[number], outlines.take(chosen)
        clumps.points = plane.from_image(clumps.points)
        spans = spans_of(clumps.points, clumps.offsets, plane.values.shape)
        for start, stop in pairwise([*np.flatnonzero(~clumps.rows["is_hole"]), len(chosen)]):
            if pieces := _cut(plane, clumps, spans, np.arange(start, stop)):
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
