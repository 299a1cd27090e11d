"""Beyond the papers: the shape that a curve outlines, as few connected lines and circular arcs."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import (
    Array,
    Booleans,
    Complexes,
    Floats,
    Integers,
    as_complex,
    as_pairs,
    offsets_of,
)
from .._compute.checks import non_negative, positive
from .._compute.jit import kernel
from .._compute.threads import count_workers, curve_chunks, map_chunks
from ..results.curves import Curves, as_curves, split_at_gaps
from ..results.objects import Objects
from ..results.sketch import Sketch
from .joints import FREE, find_joints
from .pieces import cut_into_pieces

TOLERANCE = 0.5
# In pixels, for curves that do not say: the blur of an image in good focus, the same once Smooth
# Contours has added its own, and that of interpolating a 1-bit image.
BLUR, CONTOUR_BLUR, STAIRS_BLUR = 0.8, 1.2, 0.4
# The steps of a 1-bit outline are no part of its shape, so it may be followed less closely, in pixels.
STAIRS_SLACK = 0.25

Shapes = TypeVar("Shapes", bound=Curves | Sketch)


class _Settings(NamedTuple):
    """How to read each curve."""

    is_loop: Booleans  # closed, and free to start anywhere
    keeps_ends: Booleans
    is_stairs: Booleans
    tolerances: Floats
    blurs: Floats


@kernel
def _vectorize(
    points: Complexes, offsets: Integers, settings: _Settings, start: int, stop: int
) -> tuple[Complexes, Floats, Integers, Integers]:
    """The joints, their bulges, the point that each stands for, and how many each curve has."""
    size = offsets[stop] - offsets[start]
    joints, bulges, rows = np.empty(size, np.complex128), np.empty(size), np.empty(size, np.int64)
    counts, total = np.zeros(stop - start, np.int64), 0
    for curve in range(start, stop):
        own = points[offsets[curve] : offsets[curve + 1]]
        if len(own) == 0:
            continue
        tolerance, blur = settings.tolerances[curve], settings.blurs[curve]
        if len(own) > 2:
            is_loop, is_stairs = settings.is_loop[curve], settings.is_stairs[curve]
            shape, given, order = find_joints(own, is_loop, tolerance, blur, is_stairs)
        else:
            shape, given, order = own.copy(), np.full(len(own), FREE), np.arange(len(own))
        if settings.keeps_ends[curve]:
            given[0], given[-1] = own[0], own[-1]
        tolerance += min(tolerance, STAIRS_SLACK) * settings.is_stairs[curve]
        out = joints[total:], bulges[total:], rows[total:]
        counts[curve - start] = cut_into_pieces(shape, given, tolerance, out)
        for k in range(total, total + counts[curve - start]):
            rows[k] = offsets[curve] + order[rows[k]]
        total += counts[curve - start]
    return joints[:total], bulges[:total], rows[:total], counts


def _default_tolerance(curves: Curves) -> float:
    """Half a pixel or, in units that make that coarse, as degrees do, a hundredth of the extent."""
    if curves.in_pixels or not len(curves.points):
        return TOLERANCE
    return min(TOLERANCE, max(np.ptp(axis) for axis in curves.points.T) / 100 or TOLERANCE)


def _are_stairs(curves: Curves) -> Booleans:
    """Whether each curve passes midway between the pixels that it parts, as in a 1-bit image."""
    x, y = abs(curves.points - np.rint(curves.points)).T
    between, aside = np.minimum(x, y) < 0.05, np.maximum(x, y) < 0.3
    total, others = (
        np.diff(offsets_of(each)[curves.offsets]) for each in (between, between & aside)
    )
    return np.asarray((50 * others < total) & (4 * total > curves.point_counts))


def _settings(curves: Curves, tolerance: float, blur: float | None, is_contour: bool) -> _Settings:
    is_traced = curves.in_pixels and blur != 0
    is_stairs = _are_stairs(curves) & is_traced
    if blur is not None or not is_traced:
        blurs = np.full(len(curves), blur or 0.0)
    elif isinstance(curves, Objects) and "blurs" in curves.columns:
        # Their outlines are corrected for blur, which leaves corners about half its variance.
        blurs = np.fmax(curves.blurs / np.sqrt(2), STAIRS_BLUR, dtype=float)
        is_stairs |= curves.blurs == 0
    else:
        blurs = np.where(is_stairs, STAIRS_BLUR, CONTOUR_BLUR if is_contour else BLUR)
    # A loop keeps its form however small it is, and an object its inside however thin.
    sizes = curves.areas / curves.lengths if isinstance(curves, Objects) else curves.lengths / 12
    tolerances = np.where(curves.closed & (sizes > 0), np.fmin(tolerance, sizes / 2), tolerance)
    has_nodes = np.full(len(curves), "nodes" in curves.columns)
    return _Settings(curves.closed & ~has_nodes, has_nodes, is_stairs, tolerances, blurs)


def _mean_around(values: Array, rows: Integers, offsets: Integers) -> Floats:
    """For each of these rows, the mean of the values that are nearer to it than to the others."""
    starts = np.union1d(offsets, (np.unique(rows)[:-1] + np.unique(rows)[1:] + 1) // 2)
    groups = np.searchsorted(starts, rows, side="right") - 1
    return np.asarray((np.add.reduceat(values, starts[:-1]) / np.diff(starts))[groups])


@overload
def vectorize(
    curves: Shapes,
    *,
    tolerance: float | None = None,
    blur: float | None = None,
    workers: int | None = None,
) -> Shapes: ...
@overload
def vectorize(
    curves: ArrayLike | Sequence[ArrayLike],
    *,
    tolerance: float | None = None,
    blur: float | None = None,
    workers: int | None = None,
) -> Curves: ...
def vectorize(
    curves: Any,
    *,
    tolerance: float | None = None,
    blur: float | None = None,
    workers: int | None = None,
) -> Any:
    """Replace curves by the shapes that they outline, as few connected lines and circular arcs.

    Straight sides become lines, fillets become arcs that touch them, and a corner that blur has
    rounded goes back to where its sides meet. `docs/methods/vectors.md` has the method.

    Parameters
    ----------
    curves
        `Curves`, `Objects`, a `Sketch`, or your own (n, 2) arrays. A NaN point splits its curve.
    tolerance
        Every point of a curve is within this of the result, and every point of the result within it
        of the curve. Curves in pixels have two exceptions, unless `blur` is 0: a restored corner
        stands out from its curve, and the steps of a 1-bit image are levelled. The default is 0.5 or,
        for curves that are not in pixels, a hundredth of their extent if that is less. A loop
        gets a smaller one if it needs that to keep its form.
    blur
        The standard deviation of the blur that rounded the corners, in pixels. By default it is the
        `blurs` of objects, that of an image in focus for other curves in pixels, and 0 for the rest.
    workers
        The number of threads. The default is every core.

    Returns
    -------
    Curves, Objects or Sketch
        Of the type and with the columns that were given. The `points` are the joints. `bulges[k]` is
        tan(angle / 4) of the piece that starts at point k, as in DXF: 0 for a line, and positive for
        an arc that turns clockwise on screen. SVG and DXF hold true arcs, and `polylines()` gives
        chords again. A joint has the values of the point that it stands for, and the mean of the
        `widths` around it. Curves with `nodes` keep their ends.

    References
    ----------
    G. Taubin, "Estimation of planar curves, surfaces, and nonplanar space curves defined by implicit
    equations", IEEE Transactions on Pattern Analysis and Machine Intelligence 13(11), 1991.

    Examples
    --------
    >>> from acontrario import level_lines
    >>> from acontrario.lab import scenes
    >>> image = scenes.paint(np.zeros((40, 60)), [(5, 5), (55, 5), (5, 35)], 255)
    >>> triangle = vectorize(level_lines(image, levels=[127.5]))
    >>> triangle, sorted(triangle.points[1:].round().tolist())
    (<Curves: 1 level line, 3 lines, 0 arcs>, [[5.0, 5.0], [5.0, 35.0], [55.0, 5.0]])
    """
    if isinstance(curves, Sketch):
        options: dict[str, Any] = {"tolerance": tolerance, "blur": blur, "workers": workers}
        layers = {
            name: vectorize(layer, **options) if isinstance(layer, Curves) else layer
            for name, layer in curves.layers.items()
        }
        return Sketch(**layers, parameters=curves.parameters)
    tolerance = None if tolerance is None else positive("tolerance", tolerance)
    blur, workers = None if blur is None else non_negative("blur", blur), count_workers(workers)
    whole = as_curves(curves)
    parts = whole if isinstance(whole, Objects) else split_at_gaps(whole)
    if whole.sources is not None and parts is not whole:
        parts = parts._replace(sources=whole.sources[parts.sources])
    tolerance = tolerance or _default_tolerance(parts)
    points, settings = (
        as_complex(parts.points),
        _settings(parts, tolerance, blur, whole.arcs is not None),
    )

    def convert(start: int, stop: int) -> tuple[Complexes, Floats, Integers, Integers]:
        return _vectorize(points, parts.offsets, settings, start, stop)

    chunks = map_chunks(convert, curve_chunks(parts.offsets, workers), workers)
    joints, bulges, rows, counts = (np.concatenate(each) for each in zip(*chunks, strict=True))
    offsets = offsets_of(counts)
    kept = np.diff(joints, append=np.nan) != 0  # repeated points give pieces of no length
    kept[offsets[1:][counts > 0] - 1] = True
    point_columns = parts._point_columns_at(rows[kept])
    if (
        len(rows)
        and np.ndim(widths := parts.point_columns.get("widths")) == 1
        and widths.dtype.kind == "f"
    ):
        point_columns["widths"] = _mean_around(widths, rows[kept], parts.offsets)
    return parts._replace(
        points=as_pairs(joints[kept]),
        offsets=offsets_of(kept)[offsets],
        bulges=bulges[kept],
        arcs=None,
        point_columns=point_columns,
        kind=whole.kind,
        parameters=whole.parameters | {"tolerance": tolerance, "blur": blur},
        statistics=whole.statistics,
    )
