"""Touching objects, cut where the distance to their outline has a saddle."""

import math
from collections.abc import Iterator

import numpy as np

from ..._compute.arrays import (
    Array,
    Booleans,
    Complexes,
    Floats,
    Integers,
    as_complex,
    as_pairs,
    offsets_of,
    owners_of,
)
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ...geometry.polygons import Spans, spans_of
from ...image.pyramid import Octave
from ...results.curves import Curves
from ...results.joining import concatenate
from ...topographic_map.loops import draw_loops, measure_loops
from .maximal import to_octave
from .nesting import FEWEST_POINTS, inclusion_tree

NECK = 0.9  # a neck is narrower than this share of the widths on both sides
LEAST_DENT = 0.3  # of a pixel, or of the blur if that is more: noise can make it in any outline
GRID_DENT = 0.75  # px, by which the deepest pixels across a stroke of even width can differ

Part = tuple[
    Complexes, Booleans, bool
]  # an outline, its points that must stay, and whether it is cut


def _is_dented(outlines: Curves) -> Booleans:
    """Whether each outline passes inside one of its chords, as it must at a neck."""
    points, owners = as_complex(outlines.points), owners_of(outlines.offsets)
    every = np.arange(0, len(points), 2, dtype=np.int64)
    owners = owners[every]
    firsts, sizes = outlines.offsets[owners], outlines.point_counts[owners] - 1
    dented = np.zeros(len(outlines), bool)
    spans: Integers = np.array([np.full_like(sizes, 4), sizes // 12])
    for span in spans:
        before, after = (points[firsts + (every - firsts + k) % sizes] for k in (-span, span))
        depths = ((after - before).conj() * (points[every] - before)).imag
        least = 2 * LEAST_DENT * outlines.scales[owners] * abs(after - before)
        dented[owners[depths > least]] = True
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
    for way in (
        1,
        -1,
        1,
    ):  # each pixel takes over its neighbours' points, as in Danielsson's method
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


@subkernel
def _root(links: Integers, pixel: int) -> int:
    while links[pixel] != pixel:
        links[pixel] = links[links[pixel]]
        pixel = links[pixel]
    return pixel


@kernel
def _flood(depths: Floats, width: int, order: Integers, neck: float, dent: float) -> Integers:
    """For each pixel, the deepest pixel of its part, or -1. `order` has the deepest first."""
    links = np.full(len(depths), -1)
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
                own, steepest = _root(links, other), depths[other]
        links[pixel] = own
        for other in neighbours:
            part = _root(links, other) if links[other] >= 0 else own
            if part != own:
                lower, higher = (part, own) if depths[part] < depths[own] else (own, part)
                if depths[pixel] > min(neck * depths[lower] - dent, depths[lower] - GRID_DENT):
                    links[lower] = own = higher
    for pixel in order:
        links[pixel] = _root(links, pixel)
    return links


def _trace_parts(labels: Array, heights: Array) -> Iterator[Part]:
    """Each label's outline. It is a level line where the label ends on the ground, of label 0.

    `heights` is each pixel's distance from that level. Other labels count as missing pixels.
    """
    from scipy import ndimage

    framed = labels.shape[0] + 2, labels.shape[1] + 2
    field, owners = np.full(framed, np.nan, np.float32), np.zeros(framed, np.int32)
    field[1:-1, 1:-1], owners[1:-1, 1:-1] = np.where(labels, heights, -heights), labels
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        box = np.s_[rows.start : rows.stop + 2, columns.start : columns.stop + 2]
        own = owners[box] == label
        alone = np.where(own | (owners[box] == 0), field[box], np.float32(np.nan))
        loop = measure_loops(alone, np.array([2 * (own.argmax() - 1)]), np.zeros(1), 1, np.zeros(1))
        if loop["points"][0] >= FEWEST_POINTS:
            part, fixed = draw_loops(alone, loop)
            # Along a cut, unlike the image's rim, the pixels on both sides are there.
            x, y = as_pairs(np.append(part[fixed], part[fixed] + (0.5 + 0.5j))).astype(int).T
            is_cut = bool(np.isnan(field[box][y, x]).any())
            yield part + complex(columns.start - 1, rows.start - 1), fixed, is_cut


def _cut(
    octave: Octave, clumps: Curves, spans: Spans, rings: Integers, points: Complexes
) -> list[Part]:
    """The outlines of the parts of one object, or none if it is a single part."""
    rows = [slice(*clumps.offsets[ring : ring + 2]) for ring in rings]
    edge = np.concatenate([points[own][~clumps.fixed[own]] for own in rows])
    every = np.concatenate([points[rows[0]], edge])
    low = [max(math.floor(axis.min()), 0) for axis in (every.real, every.imag)]
    high = [math.ceil(axis.max()) + 1 for axis in (every.real, every.imag)]
    values = octave.plane[low[1] : high[1], low[0] : high[0]]
    (height, width), corner = values.shape, complex(*low)
    depths = np.zeros((height, width))
    _depths(spans, rings, octave.plane.shape[1], corner, edge, depths)
    inside = np.flatnonzero(depths > 0)
    order = inside[np.argsort(-depths.ravel()[inside])]
    parts = _flood(
        depths.ravel(), width, order, NECK, LEAST_DENT * max(clumps.blurs[rings[0]], 1.0)
    )
    peaks = inside[parts[inside] == inside]
    if len(peaks) < 2:
        return []
    numbers = np.zeros(len(parts) + 1, np.int32)
    numbers[peaks] = np.arange(1, len(peaks) + 1)
    heights = abs(values - np.float32(clumps.levels[rings[0]])) + np.float32(1e-3)
    traced = _trace_parts(numbers[parts].reshape(height, width), heights)
    return [
        (part + corner, fixed, is_cut and clumps.is_cut[rings[0]]) for part, fixed, is_cut in traced
    ]


def cut_at_necks(outlines: Curves, pyramid: list[Octave]) -> Curves:
    """Replace each object that has necks by its parts, which keep its values."""
    holes = np.flatnonzero(outlines.is_hole)
    suspects = _is_dented(outlines)
    suspects[outlines.parents[holes]] = True
    suspects &= ~outlines.is_hole
    sources, parts = [], []
    for octave in pyramid:
        here = np.flatnonzero(suspects & (outlines.scales == octave.scale))
        if not len(here):
            continue
        pierced = holes[np.isin(outlines.parents[holes], here)]
        clumps = outlines[np.append(here, pierced)]
        points = to_octave(clumps.points, octave.scale)
        spans = spans_of(points, clumps.offsets, octave.plane.shape)
        objects = np.append(here, outlines.parents[pierced])
        order = np.argsort(objects, kind="stable")
        for source, rings in zip(
            here, np.split(order, np.searchsorted(objects[order], here[1:])), strict=True
        ):
            for part, fixed, is_cut in _cut(octave, clumps, spans, rings, points):
                sources.append(source)
                parts.append((octave.to_image(as_pairs(part)), fixed, is_cut))
    if not parts:
        return outlines
    pierced_any = np.isin(outlines.parents[holes], sources).any()
    loops, rims, cuts = zip(*parts, strict=True)
    pieces = Curves(
        np.concatenate(loops),
        offsets_of([len(loop) for loop in loops]),
        point_columns={"fixed": np.concatenate(rims)},
        copy=False,
        **outlines._columns_at(np.array(sources)) | {"is_cut": np.array(cuts)},
    )
    outlines = concatenate([outlines[~np.isin(np.arange(len(outlines)), sources)], pieces])
    if not pierced_any:
        return outlines
    # A gap among the parts is now outside all of them, and is no hole.
    _, _, parents, shares = inclusion_tree(outlines, pyramid[0].plane.shape)
    return outlines[~outlines.is_hole | ((parents >= 0) & (shares == 1))]
