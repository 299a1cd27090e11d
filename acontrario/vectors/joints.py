"""Where vector output must break: one joint for each corner that `breakings` would see."""

import numpy as np

from .._compute.arrays import (
    Array,
    Complexes,
    Floats,
    Integers,
    as_complex,
    as_pairs,
    cyclic_ranges,
)
from ..detectors.continuations.clearing import vertex_indices
from ..detectors.continuations.detect import analyse, pose
from ..geometry.sampling import Samples, default_delta
from ..results.curves import Curves


def _best_of_each(groups: Integers, costs: Floats) -> Integers:
    order = np.lexsort((costs, groups))
    return order[np.diff(groups[order], prepend=-1) > 0]


def _one_per_corner(rows: Array, samples: Samples) -> Array:
    """Successive samples report the same corner, across a loop's start too. The best speaks for them."""
    vertices = samples.offsets[rows["curve"]] + rows["sample"]
    groups = np.cumsum(np.diff(vertices, prepend=-2) > 1)
    leading = np.searchsorted(rows["curve"], rows["curve"])
    wraps = (vertices == samples.offsets[rows["curve"] + 1] - 2) & (rows["sample"][leading] == 0)
    renamed = np.arange(len(rows) + 1)
    renamed[groups[wraps]] = groups[leading[wraps]]
    return rows[_best_of_each(renamed[groups], rows["log_nfa"])]


def _bisector_crossings(
    curves: Curves, rows: Array, samples: Samples
) -> tuple[Integers, Complexes]:
    """For each corner, the step of its curve that meets its bisector, and the point where it does."""
    points, owners = as_complex(curves.points), samples.curves[rows["curve"]]
    bases, sizes = curves.offsets[owners], curves.piece_counts[owners]
    around = vertex_indices(samples, rows["curve"], rows["sample"] - 1, np.full(len(rows), 4))
    firsts, lasts = samples.segments[around].reshape(-1, 4).T[[0, 3]] - bases
    counts = (lasts - firsts) % sizes + 1
    steps = cyclic_ranges(bases, firsts, counts, sizes)
    corner, outward = np.repeat(rows["corner"], counts), np.repeat(rows["outward"], counts)
    before, after = (((points[steps + k] - corner) * outward.conj()).imag for k in (0, 1))
    share = (before / np.where(before == after, 1, before - after)).clip(0, 1)
    crossings = points[steps] + share * (points[steps + 1] - points[steps])
    aside = abs(before + share * (after - before))
    best = _best_of_each(
        np.repeat(np.arange(len(rows)), counts), 10 * aside + abs(crossings - corner)
    )
    return steps[best], crossings[best]


def mark_corners(curves: Curves, workers: int) -> tuple[Curves, Complexes]:
    """Gapless curves with points added at each corner, and for each point where its sides meet, or NaN."""
    samples, rows, _ = analyse(
        pose(curves, delta=min(default_delta(curves), 1e300), workers=workers), 1.0, 1.0
    )
    assert rows is not None
    rows, points = _one_per_corner(rows, samples), as_complex(curves.points)
    steps, apexes = _bisector_crossings(curves, rows, samples)
    steps, unique = np.unique(steps, return_index=True)
    rows, apexes = rows[unique], apexes[unique]

    # A spare copy of the point on each side lets a line from the joint come back to the curve.
    places, corners = np.repeat(steps + 1, 3), np.full((len(steps), 3), np.nan, np.complex128)
    corners[:, 1] = rows["corner"]
    offsets = curves.offsets + 3 * np.searchsorted(steps, curves.offsets)
    marked = Curves(as_pairs(np.insert(points, places, np.repeat(apexes, 3))), offsets)
    return marked, np.insert(np.full(len(points), np.nan, np.complex128), places, corners.ravel())
