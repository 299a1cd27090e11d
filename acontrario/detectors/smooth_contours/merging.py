"""Keep each edge once, from the finest scale and first channel that finds it well."""

from collections.abc import Sequence

import numpy as np

from ..._compute.arrays import Booleans
from ...geometry.matching import match_points, mean_by_curve
from ...results.curves import Curves
from ...results.joining import concatenate
from ...results.trimming import remove_points

# In pixels of the coarser plane. Blur pushes the two sides of a thin line about one pixel apart.
SAME_EDGE = 1.5
BORDER = 4.5  # in those pixels too: the reach of the median and the blur
# Noise seldom breaks an edge whose step is this many times the plane's noise and offset.
# `benchmarks/noise_constants.py` counts how seldom.
CLEAR_MARGIN = 3.5
COVERED = 0.8  # the share of a fragment that lies along the contour that replaces it
FEWEST_NEW_POINTS = 6  # a shorter remainder is a rounded corner or an overshoot, not another edge


def near_border(curves: Curves, shape: tuple[int, ...], scale: int = 1) -> Booleans:
    """The points where a plane of that scale sees its own border."""
    x, y = curves.points.T + 0.5
    return np.asarray(np.minimum.reduce([x, shape[1] - x, y, shape[0] - y]) <= BORDER * scale)


def _fragments(finer: Curves, new: Curves, shape: tuple[int, ...]) -> Booleans:
    """The contours that a plane barely saw, and that a new one holds as a part of a clearer one."""
    scale, faint = new.scales[0], np.flatnonzero(finer.margins < CLEAR_MARGIN)
    pieces, fragments = finer[faint], np.zeros(len(finer), bool)
    matches = match_points(pieces, new, SAME_EDGE * scale)
    wholes = np.searchsorted(new.offsets, matches, side="right") - 1
    own = np.repeat(np.arange(len(pieces)), pieces.point_counts)
    clearer = (matches >= 0) & (new.margins[wholes] > pieces.margins[own])
    covered = mean_by_curve(pieces, clearer | near_border(pieces, shape, scale)) >= COVERED
    fragments[faint] = covered & (mean_by_curve(pieces, clearer) > 0)
    return fragments


def merge_planes(planes: Sequence[Curves], shape: tuple[int, ...]) -> Curves:
    """Merge the contours of an image's planes, given from the most to the least preferred."""
    merged = planes[0]
    for new in filter(len, planes[1:]):
        merged = merged[~_fragments(merged, new, shape)]
        repeated = match_points(new, merged, SAME_EDGE * new.scales[0]) >= 0
        merged = concatenate([merged, remove_points(new, repeated, FEWEST_NEW_POINTS)])
    return merged
