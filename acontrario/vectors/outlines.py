"""Objects fitted so that they stay valid polygons, of about the same area."""

import numpy as np

from .._compute.arrays import Booleans, Floats, Integers, as_complex, as_pairs, offsets_of, ranges
from ..geometry.crossings import crossed_points
from ..results.curves import Curves
from ..results.joining import concatenate
from ..results.objects import Objects
from .curves import Settings, fit_curves

AREA_CHANGE = 0.1  # the share by which an outline's area may change
ATTEMPTS = 6  # the last of which keeps the whole outline as it is
LARGEST_GRID = 4000  # steps across, in the search for crossings


def _crossed(cells: Floats, offsets: Integers) -> Booleans:
    cells = cells - [axis.min() for axis in cells.T]
    width, height = (int(axis.max()) + 2 for axis in cells.T)
    return crossed_points(as_complex(cells), offsets - offsets[0], (height, width))


def _crossings(chords: Curves, shapes: Integers, step: float) -> tuple[Floats, Integers]:
    """Points within half a step of each place where the loops of a shape cross, and that shape.

    `shapes` has a number for each loop, in rising order.
    """
    starts = as_complex(chords.points)
    moves = np.diff(starts, append=0)
    moves[chords.offsets[1:] - 1] = 0
    counts = (abs(moves) // step + 1).astype(np.int64)
    firsts, shares = offsets_of(counts), ranges(np.zeros_like(counts), counts)
    points = as_pairs(np.repeat(starts, counts) + shares * np.repeat(moves / counts, counts))
    offsets, cells = firsts[chords.offsets], points / step
    crossed, owners = _crossed(cells, offsets), np.repeat(shapes, np.diff(offsets))
    # Two objects may overlap a little, so each is looked at again with its holes alone.
    for first, stop in np.searchsorted(shapes, np.unique(owners[crossed])[:, None] + [0, 1]):
        own = slice(offsets[first], offsets[stop])
        crossed[own] = _crossed(cells[own], offsets[first : stop + 1])
    # A loop that doubles back along the image's border touches itself without crossing.
    previous = np.roll(moves, 1)
    previous[chords.offsets[:-1]] = moves[chords.offsets[1:] - 2]
    turns = moves * previous.conj()
    crossed[firsts[:-1]] |= (turns.real < 0) & (abs(turns.imag) < 1e-9)
    return points[crossed], owners[crossed]


def _near(
    objects: Objects, shapes: Integers, crossings: tuple[Floats, Integers], radius: float
) -> Booleans:
    """Whether each point is within the radius of a crossing of its own shape."""
    near = np.repeat(np.isin(shapes, crossings[1]), objects.point_counts)
    if near.any():
        from scipy.spatial import KDTree

        # A third coordinate keeps the shapes apart.
        tree = KDTree(np.column_stack([crossings[0], 2 * radius * crossings[1]]))
        own = objects.points[near], 2 * radius * np.repeat(shapes, objects.point_counts)[near]
        near[near] = tree.query(np.column_stack(own), distance_upper_bound=radius)[0] < radius
    return near


def fit_objects(objects: Objects, settings: Settings, tolerance: float, workers: int) -> Curves:
    """`fit_curves`, with the outlines kept as they are around any place where they would cross."""
    pinned, numbers = np.zeros(len(objects.points), bool), np.arange(len(objects))
    fitted = fit_curves(objects, settings, pinned, workers)
    if not objects.areas.any():
        return fitted
    shapes = np.where(objects.is_hole & (objects.parents >= 0), objects.parents, numbers)
    step = max(4 * tolerance, np.ptp(objects.points) / LARGEST_GRID)
    doubtful = np.argsort(shapes, kind="stable")
    for attempt in range(ATTEMPTS):
        chords = fitted[doubtful].polylines(tolerance=tolerance / 50)  # as an export will hold them
        is_wrong, areas = np.zeros(len(objects), bool), objects.areas[doubtful]
        is_wrong[doubtful] = abs(chords.areas - areas) > AREA_CHANGE * areas
        settings.tolerances[is_wrong] /= 2
        if attempt:  # the corners had one more chance
            settings.blurs[is_wrong], settings.is_stairs[is_wrong] = 0, False
        crossings = _crossings(chords, shapes[doubtful], step)
        near = _near(objects, shapes, crossings, step / 2 * 1.6**attempt)
        is_wrong |= np.logical_or.reduceat(near, objects.offsets[:-1])
        # A restored vertex may cross further from the outline than is near yet.
        doubtful = doubtful[np.isin(shapes[doubtful], np.append(shapes[is_wrong], crossings[1]))]
        if not len(doubtful):
            break
        own_points = np.repeat(is_wrong, objects.point_counts)
        pinned |= own_points if attempt == ATTEMPTS - 1 else near
        own = Settings._make(each[is_wrong] for each in settings)
        again = fit_curves(objects[is_wrong], own, pinned[own_points], workers)
        order = np.where(is_wrong, len(objects) + np.cumsum(is_wrong) - 1, numbers)
        fitted = concatenate([fitted, again])[order]
    return fitted
