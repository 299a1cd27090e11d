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


def _fragments(faint: Curves, new: Curves, shape: tuple[int, ...]) -> Booleans:
    """Which of these contours a new one holds, as a part of a clearer one."""
    scale = new.scales[0]
    matches = match_points(faint, new, SAME_EDGE * scale)
    margins = np.repeat(new.margins, new.point_counts)[matches]
    held = (matches >= 0) & (margins > np.repeat(faint.margins, faint.point_counts))
    covered = mean_by_curve(faint, held | near_border(faint, shape, scale)) >= COVERED
    return np.asarray(covered & (mean_by_curve(faint, held) > 0))


def merge_planes(planes: Sequence[Curves], shape: tuple[int, ...]) -> Curves:
    """Merge the contours of an image's planes, given from the most to the least preferred."""

    def outline(part: Curves, first: int) -> Curves:
        """Only what matching needs, which is far cheaper to select and to join."""
        numbers = first + np.arange(len(part))
        return Curves(part.points, part.offsets, margins=part.margins, numbers=numbers, copy=False)

    if len(planes) == 1:
        return planes[0]
    parts, kept = [planes[0]], outline(planes[0], 0)
    for new in filter(len, planes[1:]):
        is_fragment = kept.margins < CLEAR_MARGIN
        is_fragment[is_fragment] = _fragments(kept[is_fragment], new, shape)
        kept = kept[~is_fragment] if is_fragment.any() else kept
        repeated = match_points(new, kept, SAME_EDGE * new.scales[0]) >= 0
        if not repeated.all():
            added = remove_points(new, repeated, FEWEST_NEW_POINTS)
            kept = concatenate([kept, outline(added, sum(map(len, parts)))])
            parts.append(added)
    return concatenate(parts)[kept.numbers]
