"""Where two detectors see one structure, the simpler description masks the other."""

import numpy as np

from ..._compute.arrays import Array, Booleans, Floats, Integers
from ...geometry.matching import mean_by_curve, nearest_points
from ...results.curves import Curves
from ...results.joining import concatenate
from ...results.objects import Objects
from ...results.trimming import remove_points

# Found by benchmarks/ridge_constants.py.
SPREAD = 2.0  # how far out from a thin stroke its two contours stand, in their plane's pixels
MOSTLY = 0.7  # of a curve's points
STRONGER = 2.0  # an edge with more than this many times a line's contrast is not that line's side
HALO = 3.0  # an edge has this many times the contrast of its halo's other side

FEWEST_POINTS = 8  # that are left of an edge: no shorter contour is meaningful


def _per_point(curves: Curves, values: Array) -> Array:
    return np.repeat(values, curves.point_counts)


def _contrasts_at(curves: Curves, rows: Integers) -> Floats:
    """The contrast of the curve that each point is on. It is NaN at -1, so that any test fails."""
    return np.append(_per_point(curves, curves.contrasts), np.nan)[rows]


def _is_free(curves: Curves, is_covered: Booleans) -> Booleans:
    return mean_by_curve(curves, is_covered) < MOSTLY


def _reach(lines: Curves) -> Floats:
    """How far from each point of the lines their sides may be found."""
    return np.asarray(lines.widths / 2 + SPREAD * _per_point(lines, lines.scales))


def lines_once(lines: Curves) -> Curves:
    """Each colour adds the lines that are mostly new, in place of any fragments of them."""
    kept = lines[lines.channels == 0]
    for channel in range(1, lines.channels.max(initial=0) + 1):
        new = lines[lines.channels == channel]
        new = new[_is_free(new, nearest_points(new, _reach(new), kept)[0] >= 0)]
        kept = concatenate(
            [kept[_is_free(kept, nearest_points(new, _reach(new), kept)[1] >= 0)], new]
        )
    return kept


def edges_without_halos(edges: Curves, steps: Floats) -> Curves:
    """Drop the edges by which an overshoot falls back, given the `steps` beside, across and beside each."""
    across = steps[:, 1]
    return edges[(-np.sign(across)[:, None] * steps).max(axis=1) <= HALO * abs(across)]


def lines_without_halos(lines: Curves, edges: Curves) -> Curves:
    """Drop the lines that run along an edge much stronger than their other side."""
    nearest, _ = nearest_points(lines, _reach(lines), edges, parallel=True)
    is_halo = HALO * _per_point(lines, lines.heights) < _contrasts_at(edges, nearest)
    return lines[_is_free(lines, is_halo)].with_columns(heights=None)


def spots_off_lines(spots: Objects, lines: Curves) -> Objects:
    """Drop the spots that are parts of a line, such as its dashes and crossings."""
    return spots[_is_free(spots, nearest_points(lines, lines.widths + 1, spots)[1] >= 0)]


def edges_without_sides(edges: Curves, lines: Curves) -> Curves:
    """Cut out of the edges what runs along a line that explains them. An edge may still cross one."""

    def is_side(edges: Curves, parallel: bool) -> Booleans:
        _, nearest = nearest_points(lines, _reach(lines), edges, parallel=parallel)
        return _per_point(edges, edges.contrasts) <= STRONGER * _contrasts_at(lines, nearest)

    edges = remove_points(edges, is_side(edges, parallel=True), FEWEST_POINTS)
    return edges[_is_free(edges, is_side(edges, parallel=False))]  # the caps of the strokes' ends


def edges_off_spots(edges: Curves, spots: Curves) -> Curves:
    """Drop the edges that only outline a spot."""
    nearest, _ = nearest_points(edges, SPREAD * _per_point(edges, edges.scales), spots)
    return edges[_is_free(edges, nearest >= 0)]
