"""Many curves fitted at once, each with the tolerance and the blur that suit it."""

from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Booleans, Complexes, Integers, as_complex, as_pairs, offsets_of
from .._compute.jit import kernel
from .._compute.threads import curve_chunks, map_chunks
from ..results.curves import Curves
from ..results.objects import Objects
from .circles import NOWHERE
from .joints import find_joints
from .pieces import cut_into_pieces
from .sides import chain_of
from .thresholds import BLUR, STAIRS_BLUR, THRESHOLDS, TOLERANCE, Thresholds


class Settings(NamedTuple):
    """How to read each curve."""

    is_loop: Booleans  # closed, and free to start anywhere
    keeps_ends: Booleans
    is_stairs: Booleans
    tolerances: Array
    blurs: Array
    spans: Array


@kernel
def _vectorize(
    points: Complexes,
    offsets: Integers,
    settings: Settings,
    pinned: Booleans,
    limits: Thresholds,
    start: int,
    stop: int,
) -> tuple[Array, ...]:
    """The joints, their bulges, the point that each stands for, and how many each curve has."""
    size = offsets[stop] - offsets[start]
    joints, bulges, rows = np.empty(size, np.complex128), np.empty(size), np.empty(size, np.int64)
    counts, total = np.zeros(stop - start, np.int64), 0
    for curve in range(start, stop):
        own = points[offsets[curve] : offsets[curve + 1]]
        if len(own) == 0:
            continue
        tolerance, is_stairs = settings.tolerances[curve], settings.is_stairs[curve]
        if len(own) > 2:
            lengths = tolerance, settings.blurs[curve], settings.spans[curve]
            chain = chain_of(own, *lengths, is_stairs, limits)
            shape, given, order = find_joints(chain, settings.is_loop[curve])
        else:
            shape, given, order = own.copy(), np.full(len(own), NOWHERE), np.arange(len(own))
        for k in range(len(own)):
            if pinned[offsets[curve] + order[k]]:
                shape[k] = given[k] = own[order[k]]
        if settings.keeps_ends[curve]:
            given[0], given[-1] = own[0], own[-1]
        tolerance += min(tolerance, limits.stairs_slack) * is_stairs
        out = joints[total:], bulges[total:], rows[total:]
        counts[curve - start] = cut_into_pieces(shape, given, tolerance, limits.sidestep, out)
        for k in range(total, total + counts[curve - start]):
            rows[k] = order[rows[k]]
        total += counts[curve - start]
    return joints[:total], bulges[:total], rows[:total], counts


def _are_stairs(curves: Curves) -> Booleans:
    """Whether each curve passes midway between the pixels that it parts, as in a 1-bit image.

    Hardly any point on a row or column is then within 0.3 of a pixel, where chance would put 60%.
    """
    x, y = abs(curves.points - np.rint(curves.points)).T
    between, aside = np.minimum(x, y) < 0.05, np.maximum(x, y) < 0.3
    total, others = (
        np.diff(offsets_of(each)[curves.offsets]) for each in (between, between & aside)
    )
    return np.asarray((50 * others < total) & (4 * total > curves.point_counts))


def settings_of(curves: Curves, tolerance: float, blur: float | None, is_contour: bool) -> Settings:
    is_traced = curves.in_pixels and blur != 0
    is_stairs = _are_stairs(curves) & is_traced
    if blur is not None or not is_traced:
        blurs = np.full(len(curves), blur or 0.0)
    elif isinstance(curves, Objects) and "blurs" in curves.columns:
        blurs = np.fmax(curves.blurs, STAIRS_BLUR, dtype=float)
    else:
        blurs = np.where(is_stairs, STAIRS_BLUR, THRESHOLDS.contour_blur if is_contour else BLUR)
    spans = np.hypot(1, THRESHOLDS.span_per_blur * blurs).clip(THRESHOLDS.contour_span * is_contour)
    # A loop keeps its form however small it is: a circle gets a quarter of its radius at most.
    largest = np.where(curves.closed & (curves.lengths > 0), curves.lengths / 24, np.inf)
    is_stairs &= largest > TOLERANCE
    has_nodes = np.full(len(curves), "nodes" in curves.columns)
    tolerances = np.minimum(tolerance, largest)
    return Settings(curves.closed & ~has_nodes, has_nodes, is_stairs, tolerances, blurs, spans)


def fit_curves(curves: Curves, settings: Settings, pinned: Booleans, workers: int) -> Curves:
    """Lines and arcs, with the index in its curve of the point that each joint stands for.

    The `pinned` points become joints just where they are.
    """
    points = as_complex(curves.points)

    def convert(start: int, stop: int) -> tuple[Array, ...]:
        return _vectorize(points, curves.offsets, settings, pinned, THRESHOLDS, start, stop)

    chunks = map_chunks(convert, curve_chunks(curves.offsets, workers), workers)
    joints, bulges, indices, counts = (np.concatenate(each) for each in zip(*chunks, strict=True))
    offsets = offsets_of(counts)
    kept = np.diff(joints, append=np.nan) != 0  # repeated points give pieces of no length
    kept[offsets[1:][counts > 0] - 1] = True
    return Curves(
        as_pairs(joints[kept]),
        offsets_of(kept)[offsets],
        bulges=bulges[kept],
        point_columns={"indices": indices[kept]},
        copy=False,
    )
