"""Which strokes are lines. These rules only remove detections, so the NFA still holds."""

import numpy as np

from ..._compute.arrays import Booleans, Complexes, Floats, Integers, means
from .graph import find_contacts, label_groups
from .scale_space import Reader
from .strokes import FINER, Strokes, end_rows, read_across, split_evenly

# Found by benchmarks/ridge_constants.py.
MOST_IMBALANCE = 0.75  # one side has then a seventh of the other's contrast, as an edge's halo may
MOST_SWAY = 0.2  # in heights: along a chessboard's diagonal, crest and sides rise and fall as one
LEAST_ELONGATION = 2.5  # length over width, under which a stroke is a spot
LEAST_TAPER_LENGTH = 3.0  # for each pixel that the width changes, under which it is a corner
STUB = 0.6  # the share of that length which a branch needs
SURROUNDINGS = 2.0  # in σ, between the 15 places across a stroke that stand for its surroundings
STANDING = 0.35  # the share of its height by which a line stands out from their median
NEXT_PAPER = 1.25  # in widths: if both sides are back this near, they are thinner lines than it is


def _is_ink(read: Reader, strokes: Strokes) -> Booleans:
    """Whether each stroke is more than the paper between two lines of the other polarity."""
    counts = np.diff(strokes.offsets)
    rows, firsts = split_evenly(strokes.offsets, np.minimum(counts, 4 + counts // 16))
    own = strokes.points.take(rows[:-1])
    values = read_across(read, own, SURROUNDINGS * np.arange(-7, 8), 2 * FINER)
    values[np.isnan(values)] = -1e9
    medians = np.sort(values)[:, 7]
    # Between rows of text, the ink on both sides is far deeper than the paper is high.
    depths = medians - np.maximum(values[:, :7].min(axis=1), values[:, 8:].min(axis=1))
    standing, heights = values[:, 7] - medians, np.maximum(abs(own["height"]), depths)
    stands_out = means(np.fmin(standing, 2 * heights) - STANDING * heights, firsts) > 0
    distances = np.outer(NEXT_PAPER * own["width"] / own["sigma"], [-1, 1])
    beyond = read_across(read, own, distances, 2 * FINER).min(axis=1)
    return stands_out & (means(beyond > own["background"] + own["contrast"] / 2, firsts) < 0.5)


def _elongations(strokes: Strokes, tips: Complexes) -> Floats:
    """The length of each stroke, over the least that a line of its width and taper has."""
    points, offsets, ends = strokes
    lasts, widths = points[end_rows(offsets)], points["width"]
    heights = np.maximum(points["height"], 0).astype(float)
    beyond = np.minimum(
        ((tips - lasts["point"]) * ends["direction"].conj()).real, 2 * lasts["sigma"]
    )
    lengths = means(points["sigma"], offsets) * (np.diff(offsets) - 1) + beyond.sum(axis=1)
    # Only the share of the length that has two sides counts.
    lengths *= means(heights, offsets) ** 2 / (means(heights**2, offsets) + 1e-9)
    tapers = np.maximum.reduceat(widths, offsets[:-1]) - np.minimum.reduceat(widths, offsets[:-1])
    return lengths / (LEAST_ELONGATION * means(widths, offsets) + LEAST_TAPER_LENGTH * tapers)


def _hosts(strokes: Strokes, contacts: Integers) -> Integers:
    """The stroke that each end runs into, or -1."""
    return np.searchsorted(strokes.offsets, contacts, side="right") - 1


def keep_lines(read: Reader, strokes: Strokes, *, is_alone: bool, is_print: bool) -> Strokes:
    """Drop edges, spots, the corners of filled shapes, and the background between lines."""
    (points, offsets, ends), contacts = strokes, find_contacts(strokes)
    is_line = abs(means(points["imbalance"], offsets)) < MOST_IMBALANCE
    is_line &= means(points["contrast"], offsets) > 0
    if not is_print:  # where strokes too thin to resolve darken each other as they cross
        heights = means(abs(points["height"]), offsets)
        sways = np.minimum(points["sway"], heights.repeat(np.diff(offsets)))
        is_line &= means(sways, offsets) < MOST_SWAY * heights
    if not is_alone:  # otherwise the caller has said which is the ink
        is_line &= _is_ink(read, strokes)
    tips = np.where(contacts < 0, ends["tip"], points["point"][contacts])
    elongations = is_line * _elongations(strokes, tips)
    # A stroke may be shorter if it leaves a line, and as short as a rung if it joins two.
    hosts = _hosts(strokes, contacts)
    is_held = (contacts >= 0) & (elongations[hosts] > 1)
    is_rung = is_line & is_held.all(axis=1) & (hosts[:, 0] != hosts[:, 1])
    is_stub = (elongations > STUB) & (is_held.sum(axis=1) == 1) & (contacts < 0).any(axis=1)
    return strokes.take((elongations > 1) | is_rung | is_stub)


def keep_networks(strokes: Strokes, is_meaningful: Booleans) -> Strokes:
    """Drop the networks in which no stroke is meaningful by itself."""
    hosts = _hosts(strokes, find_contacts(strokes))
    networks = label_groups(len(hosts), np.nonzero(hosts >= 0)[0].copy(), hosts[hosts >= 0])
    return strokes.take(np.bincount(networks, is_meaningful)[networks] > 0)
