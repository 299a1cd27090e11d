"""Objects fitted so that they stay valid polygons, of about the same area."""

import numpy as np

from .._compute.arrays import (
    Complexes,
    Floats,
    Integers,
    as_complex,
    as_pairs,
    offsets_of,
    owners_of,
    ranges,
)
from ..geometry.crossings import crossed_points
from ..results.curves import Curves
from ..results.joining import concatenate
from ..results.objects import Objects
from .curves import Settings, fit_curves

AREA_CHANGE = 0.1  # the share by which an outline's area may change
ATTEMPTS = 6  # the last of which keeps the whole outline as it is
LARGEST_GRID = 8000  # steps across, in the search for crossings


def _crossings(chords: Curves, step: float) -> tuple[Floats, Integers]:
    """Points within a step of each place where loops cross, and the loop that each is on."""
    starts = as_complex(chords.points)
    moves: Complexes = np.diff(starts, append=0)
    moves[chords.offsets[1:] - 1] = 0
    counts = (abs(moves) // step + 1).astype(np.int64)
    shares = ranges(np.zeros_like(counts), counts)
    points = as_pairs(np.repeat(starts, counts) + shares * np.repeat(moves / counts, counts))
    cells = (points - points.min(axis=0)) / step
    width, height = np.ceil(cells.max(axis=0) + 1).astype(int).tolist()
    offsets = offsets_of(counts)[chords.offsets]
    crossed = crossed_points(as_complex(cells), offsets, (height, width))
    # A loop that doubles back along the image's border touches itself without crossing.
    previous = np.roll(moves, 1)
    previous[chords.offsets[:-1]] = moves[chords.offsets[1:] - 2]
    turns = moves * previous.conj()
    crossed[offsets_of(counts)[:-1]] |= (turns.real < 0) & (abs(turns.imag) < 1e-9)
    return points[crossed], owners_of(offsets)[crossed]


def fit_objects(objects: Objects, settings: Settings, tolerance: float, workers: int) -> Curves:
    """`fit_curves`, with the outlines kept as they are around any place where they would cross."""
    from scipy.spatial import KDTree

    pinned, owners = np.zeros(len(objects.points), bool), owners_of(objects.offsets)
    fitted = fit_curves(objects, settings, pinned, workers)
    if not objects.areas.any():
        return fitted
    is_in_object = objects.is_hole & (objects.parents >= 0)
    shapes = np.where(is_in_object, objects.parents, np.arange(len(objects)))
    step = max(2 * tolerance, np.ptp(objects.points) / LARGEST_GRID)
    for attempt in range(ATTEMPTS):
        chords = fitted.polylines(tolerance=tolerance / 50)  # as an export will hold them
        is_wrong = abs(chords.areas - objects.areas) > AREA_CHANGE * objects.areas
        settings.tolerances[is_wrong] /= 2
        if attempt:  # the corners had one more chance
            settings.blurs[is_wrong], settings.is_stairs[is_wrong] = 0, False
        # Two objects may overlap a little, so each is looked at again with its holes alone.
        for shape in np.unique(shapes[_crossings(chords, step)[1]]):
            outlines = np.flatnonzero(shapes == shape)
            if len(crossings := _crossings(chords[outlines], step)[0]):
                rows = ranges(objects.offsets[outlines], objects.point_counts[outlines])
                near = rows[KDTree(crossings).query(objects.points[rows])[0] < step * 1.6**attempt]
                pinned[near] = is_wrong[owners[near]] = True
        if not is_wrong.any():
            break
        if attempt == ATTEMPTS - 1:
            pinned |= is_wrong[owners]
        own = Settings._make(each[is_wrong] for each in settings)
        again = fit_curves(objects[is_wrong], own, pinned[is_wrong[owners]], workers)
        order = np.where(is_wrong, len(objects) + np.cumsum(is_wrong) - 1, np.arange(len(objects)))
        fitted = concatenate([fitted, again])[order]
    return fitted
