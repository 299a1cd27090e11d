"""Where two detectors see one structure, the simpler description masks the other."""

import numpy as np

from ..._compute.arrays import Booleans, Floats, Integers, as_complex
from ...geometry.matching import PARALLEL, mean_by_curve
from ...geometry.tangents import unit_tangents
from ...geometry.zooming import zoomed
from ...image.profiles import mean_profiles
from ...image.pyramid import Octave
from ...results.curves import Curves
from ...results.objects import Objects
from ...results.trimming import remove_points

# The two contours of a thin stroke stand about this far out from it, in their plane's pixels.
SPREAD = 2.0
MOSTLY = 0.7  # of its points
# A line beside an edge of more than this many times its contrast is that edge's halo or shading.
STRONGER = 2.0
FEWEST_POINTS = 8  # that are left of an edge: no shorter contour is meaningful


def per_point(curves: Curves, values: np.ndarray) -> np.ndarray:
    return np.repeat(values, curves.point_counts)


def _nearest(curves: Curves, others: Curves, reach: float, workers: int) -> tuple[Floats, Integers]:
    """For each point, the distance to the nearest of the others and its index, or infinity and 0."""
    from scipy.spatial import KDTree

    tree = KDTree(others.points, balanced_tree=False, compact_nodes=False)
    distances, indices = tree.query(curves.points, distance_upper_bound=reach, workers=workers)
    return distances, np.where(distances < np.inf, indices, 0)


def _rises(curves: Curves, pyramids: list[list[Octave]], distances: tuple[int, ...]) -> Floats:
    """The differences, in counts, between these distances across each curve in its own plane."""
    rises, channels = np.zeros((len(curves), len(distances) - 1)), curves.columns.get("channels", 0)
    for channel, pyramid in enumerate(pyramids):
        for octave in pyramid:
            own = (curves.scales == octave.scale) & (channels == channel)
            if own.any():
                chosen = zoomed(curves._replace(arcs=None)[own], 1 / octave.scale)
                rises[own] = abs(np.diff(mean_profiles(octave.plane, chosen, distances)))
    return rises


def with_contrasts(
    edges: Curves, lines: Curves, pyramids: list[list[Octave]], unit: float
) -> tuple[Curves, Curves]:
    """Both with contrasts that can be compared. A very thin line's fitted one may be far too low."""
    seen = unit * _rises(lines, pyramids, (-3, 0, 3)).min(axis=1)
    return (
        edges.with_columns(contrasts=unit * _rises(edges, pyramids, (-2, 2))[:, 0]),
        lines.with_columns(contrasts=np.maximum(lines.contrasts, seen)),
    )


def _are_parallel(curves: Curves, others: Curves, indices: Integers) -> Booleans:
    ours, theirs = (
        unit_tangents(as_complex(each.points), each.offsets) for each in (curves, others)
    )
    return np.asarray(abs((ours * theirs[indices].conj()).real) > PARALLEL)


def lines_without_halos(lines: Curves, edges: Curves, workers: int) -> Curves:
    """Drop the lines that run along an edge much stronger than they are."""
    if not (len(lines) and len(edges)):
        return lines
    reach = lines.widths / 2 + SPREAD * per_point(lines, lines.scales)
    distances, nearest = _nearest(lines, edges, reach.max(), workers)
    weaker = (
        STRONGER * per_point(lines, lines.contrasts) < per_point(edges, edges.contrasts)[nearest]
    )
    beside = (distances <= reach) & weaker & _are_parallel(lines, edges, nearest)
    return lines[mean_by_curve(lines, beside) < MOSTLY]


def spots_off_lines(spots: Objects, lines: Curves, workers: int) -> Objects:
    """Drop the spots that are parts of a line, such as its dashes and crossings."""
    if not (len(spots) and len(lines)):
        return spots
    distances, nearest = _nearest(spots, lines, lines.widths.max() + 1, workers)
    return spots[mean_by_curve(spots, distances <= lines.widths[nearest] + 1) < MOSTLY]


def edges_without_sides(edges: Curves, lines: Curves, workers: int) -> Curves:
    """Cut out of the edges what runs along a line that explains them. An edge may still cross one."""
    if not (len(edges) and len(lines)):
        return edges

    def look(edges: Curves) -> tuple[Booleans, Integers]:
        spread = SPREAD * per_point(edges, edges.scales)
        distances, nearest = _nearest(
            edges, lines, lines.widths.max() / 2 + spread.max(initial=0), workers
        )
        strongest = STRONGER * per_point(lines, lines.contrasts)[nearest]
        is_near = distances <= lines.widths[nearest] / 2 + spread
        return is_near & (per_point(edges, edges.contrasts) <= strongest), nearest

    near, nearest = look(edges)
    edges = remove_points(edges, near & _are_parallel(edges, lines, nearest), FEWEST_POINTS)
    return edges[mean_by_curve(edges, look(edges)[0]) < MOSTLY]  # the caps of the strokes' ends


def edges_off_spots(edges: Curves, spots: Curves, workers: int) -> Curves:
    """Drop the edges that only outline a spot."""
    if not (len(edges) and len(spots)):
        return edges
    spread = SPREAD * per_point(edges, edges.scales)
    return edges[
        mean_by_curve(edges, _nearest(edges, spots, spread.max(), workers)[0] <= spread) < MOSTLY
    ]
