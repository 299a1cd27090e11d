"""Which strokes are lines. These rules only remove detections, so the NFA still holds."""

import numpy as np

from ..._compute.arrays import Booleans, Floats
from .graph import find_contacts, label_groups
from .scale_space import ScaleSpace
from .strokes import Strokes, end_rows, means, read_across, split_evenly

MOST_IMBALANCE = 0.75  # one side has then a seventh of the other's contrast, as an edge's halo may
LEAST_ELONGATION = 2.5  # length over width, under which a stroke is a spot
LEAST_TAPER_LENGTH = 3.0  # for each pixel that the width changes, under which it is a corner
SURROUNDINGS = 1.2 * np.arange(-7, 8)  # in σ


def _stands_out(space: ScaleSpace, sign: float, strokes: Strokes) -> Booleans:
    """Whether a stroke differs from the median of its surroundings, unlike the paper between two."""
    counts, middle = np.diff(strokes.offsets), len(SURROUNDINGS) // 2
    rows, firsts = split_evenly(strokes.offsets, np.minimum(counts, 4 + counts // 16))
    own = strokes.points.take(rows[:-1])
    values, heights = sign * read_across(space, own, SURROUNDINGS, finer=6), abs(own["height"])
    medians = np.sort(np.fmax(values, -np.inf))[:, middle]
    return means(np.fmin(values[:, middle] - medians, 2 * heights) - heights / 2, firsts) > 0


def _is_elongated(strokes: Strokes, tips: Floats) -> Booleans:
    points, offsets, ends = strokes
    lasts, widths, heights = (
        points[end_rows(offsets)],
        points["width"],
        np.maximum(points["height"], 0),
    )
    beyond = np.minimum(
        ((tips - lasts["point"]) * ends["direction"].conj()).real, 2 * lasts["sigma"]
    )
    lengths = means(points["sigma"], offsets) * (np.diff(offsets) - 1) + beyond.sum(axis=1)
    # Only the share of the length that has two sides counts.
    lengths *= means(heights, offsets) ** 2 / (means(heights**2.0, offsets) + 1e-9)
    tapers = np.maximum.reduceat(widths, offsets[:-1]) - np.minimum.reduceat(widths, offsets[:-1])
    return lengths > LEAST_ELONGATION * means(widths, offsets) + LEAST_TAPER_LENGTH * tapers


def keep_lines(space: ScaleSpace, sign: float, strokes: Strokes) -> Strokes:
    """Drop edges, spots, the corners of filled shapes, and the background between lines."""
    (points, offsets, ends), contacts = strokes, find_contacts(strokes)
    is_line = abs(means(points["imbalance"], offsets)) < MOST_IMBALANCE
    is_line &= (means(points["contrast"], offsets) > 0) & _stands_out(space, sign, strokes)
    tips = np.where(contacts < 0, ends["tip"], points["point"][contacts])
    is_long = is_line & _is_elongated(strokes, tips)
    # A stroke from one line to another may be short, as the rung of a ladder is.
    hosts = np.searchsorted(offsets, contacts, side="right") - 1
    is_rung = ((contacts >= 0) & is_long[hosts]).all(axis=1) & (hosts[:, 0] != hosts[:, 1])
    return strokes.take(is_long | (is_line & is_rung))


def keep_meaningful(strokes: Strokes, scores: Floats, needed: float) -> Strokes:
    """Drop the networks in which no path scores `needed`."""
    contacts, paths = find_contacts(strokes), strokes.points["path"].astype(np.int64)
    is_joined, lasts = contacts >= 0, end_rows(strokes.offsets)
    networks = label_groups(len(scores), paths[lasts[is_joined]], paths[contacts[is_joined]])
    is_meaningful = np.bincount(networks, scores >= needed) > 0
    return strokes.take(is_meaningful[networks[paths[lasts[:, 0]]]])
