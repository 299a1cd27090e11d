"""Objects fitted so that they stay valid polygons, of about the same area."""

import numpy as np

from .._compute.arrays import Complexes, Floats, as_complex, as_pairs, offsets_of, ranges
from ..geometry.crossings import crossed_points
from ..geometry.polygons import owners_of
from ..results.curves import Curves
from ..results.joining import concatenate
from ..results.objects import Objects
from .curves import Settings, fit_curves

AREA_CHANGE = 0.1  # the share by which an outline's area may change
ATTEMPTS = 6  # the last of which keeps the whole outline as it is
LARGEST_GRID = 8000  # steps across, in the search for crossings


def _crossings(chords: Curves, step: float) -> Floats:
    """Points within a step of each place where loops cross."""
    starts = as_complex(chords.points)
    moves: Complexes = np.diff(starts, append=0)
    moves[chords.offsets[1:] - 1] = 0
    counts = (abs(moves) // step + 1).astype(np.int64)
    shares = ranges(np.zeros_like(counts), counts)
    points = as_pairs(np.repeat(starts, counts) + shares * np.repeat(moves / counts, counts))
    cells = (points - points.min(axis=0)) / step
    width, height = np.ceil(cells.max(axis=0) + 1).astype(int).tolist()
    offsets = offsets_of(counts)[chords.offsets]
    return points[crossed_points(as_complex(cells), offsets, (height, width))]


def fit_objects(objects: Objects, settings: Settings, tolerance: float, workers: int) -> Curves:
    """`fit_curves`, with the outlines kept as they are around any place where they would cross."""
    pinned, owners = np.zeros(len(objects.points), bool), owners_of(objects.offsets)
    fitted = fit_curves(objects, settings, pinned, workers)
    if not objects.areas.any():
        return fitted
    step = max(2 * tolerance, np.ptp(objects.points) / LARGEST_GRID)
    for attempt in range(ATTEMPTS):
        chords = fitted.polylines(tolerance=tolerance / 50)  # as an export will hold them
        is_wrong = abs(chords.areas - objects.areas) > AREA_CHANGE * objects.areas
        settings.tolerances[is_wrong] /= 2
        if attempt:  # the corners had one more chance
            settings.blurs[is_wrong], settings.is_stairs[is_wrong] = 0, False
        if len(crossings := _crossings(chords, step)):
            from scipy.spatial import KDTree

            reach = step * 1.6**attempt
            is_near = KDTree(crossings).query(objects.points, distance_upper_bound=reach)[0] < reach
            pinned |= is_near
            is_wrong[owners[is_near]] = True
        if not is_wrong.any():
            break
        if attempt == ATTEMPTS - 1:
            pinned |= is_wrong[owners]
        own = Settings._make(each[is_wrong] for each in settings)
        again = fit_curves(objects[is_wrong], own, pinned[is_wrong[owners]], workers)
        order = np.where(is_wrong, len(objects) + np.cumsum(is_wrong) - 1, np.arange(len(objects)))
        fitted = concatenate([fitted, again])[order]
    return fitted
