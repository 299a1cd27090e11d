"""Beyond the papers: the shape that a curve outlines, as few connected lines and circular arcs."""

from collections.abc import Sequence
from typing import Any, TypeVar, overload

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Floats, Integers, owners_of
from .._compute.checks import non_negative, positive
from .._compute.threads import count_workers
from ..results.curves import Curves, as_curves, split_at_gaps
from ..results.objects import Objects
from ..results.sketch import Sketch
from .curves import fit_curves, settings_of
from .outlines import fit_objects
from .thresholds import TOLERANCE

Shapes = TypeVar("Shapes", bound=Curves | Sketch)


def _default_tolerance(curves: Curves) -> float:
    """Half a pixel or, in units that make that coarse, as degrees do, a hundredth of the extent."""
    if curves.in_pixels or not len(curves.points):
        return TOLERANCE
    return min(TOLERANCE, max(np.ptp(axis) for axis in curves.points.T) / 100 or TOLERANCE)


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
        layers: dict[str, Any] = {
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
    settings = settings_of(parts, tolerance, blur, is_contour=whole.arcs is not None)
    if isinstance(parts, Objects):
        fitted = fit_objects(parts, settings, tolerance, workers)
    else:
        fitted = fit_curves(parts, settings, np.zeros(len(parts.points), bool), workers)
    rows = parts.offsets[owners_of(fitted.offsets)] + fitted.indices
    point_columns = parts._point_columns_at(rows)
    widths = parts.point_columns.get("widths", np.zeros(0))
    if widths.size and widths.ndim == 1 and widths.dtype.kind == "f":
        point_columns["widths"] = _mean_around(widths, rows, parts.offsets)
    return parts._replace(
        points=fitted.points,
        offsets=fitted.offsets,
        bulges=fitted.bulges,
        arcs=None,
        point_columns=point_columns,
        kind=whole.kind,
        parameters=whole.parameters | {"tolerance": tolerance, "blur": blur},
        statistics=whole.statistics,
    )
