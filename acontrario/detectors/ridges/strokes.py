"""From paths to strokes: points on the crest, cut where the line stops or meets an earlier one."""

from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Booleans, Floats, Integers, offsets_of, owners_of, ranges
from ..._compute.jit import kernel
from ...geometry.tangents import unit_tangents
from .null_model import SIDE, STEP_LENGTH
from .scale_space import HEADINGS, Reader, sigma_of
from .tracing import POINT_PLACES, POINTS_PER_STEP

# Found by benchmarks/ridge_constants.py.
FINER = 3  # gaps and ends are read this many levels below the line's, where they are sharper
LOOK_BACK = 8  # points, for the height that a gap falls from
GAP_FALL = 0.6  # a gap loses this share of the contrast
GAP_NOISE = 4.0  # and this many times the noise
TILT_RISE = 0.4  # the share of the difference between its sides by which a step rises under a line

POINT = np.dtype(
    [("point", np.complex128), ("tangent", np.complex64)]
    + [(name, np.float32) for name in ("sigma", "gain", "width", "contrast")]
    + [
        ("height", np.float32),  # of the crest, above the nearer of its sides in brightness
        ("background", np.float32),  # the value of that side
        ("imbalance", np.float32),  # 0 if the sides are alike, and 1 or -1 for a step edge
        ("sway", np.float32),  # how much the crest and both sides all rise, or all fall, along it
        ("path", np.int32),
        ("level", np.int16),
        ("touches", np.uint8, 2),  # whether the points before and after are on an earlier line
    ]
)


class Strokes(NamedTuple):
    """Pieces of lines. Values are times the polarity's sign, so that every line is bright."""

    points: Array
    offsets: Integers
    ends: Array  # two for each stroke

    def take(self, chosen: Booleans) -> "Strokes":
        if chosen.all():
            return self
        counts = np.diff(self.offsets)[chosen]
        rows = ranges(self.offsets[:-1][chosen], counts)
        return Strokes(self.points.take(rows), offsets_of(counts), self.ends[chosen])


def end_rows(offsets: Integers) -> Integers:
    """The first and last index of each group."""
    return np.column_stack([offsets[:-1], offsets[1:] - 1])


def neighbours(offsets: Integers, distance: int) -> tuple[Integers, Integers]:
    """The index of the item that far before and after each, stopping at the ends of its group."""
    own, (firsts, lasts) = (
        np.arange(offsets[-1]),
        end_rows(offsets).T.repeat(np.diff(offsets), axis=1),
    )
    return np.maximum(own - distance, firsts), np.minimum(own + distance, lasts)


def split_evenly(offsets: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """Cut group k into `sizes[k]` blocks. Returns their offsets, and each group's among them."""
    firsts = offsets_of(sizes)
    group = owners_of(firsts)
    within = (np.arange(len(group)) - firsts[group]) * np.diff(offsets)[group] // sizes[group]
    return np.append(offsets[group] + within, offsets[-1]), firsts


def _subdivide(steps: Array) -> Array:
    """Points σ apart along the paths."""
    sigmas = sigma_of(steps["level"])[:, None]
    halves = HEADINGS[steps["heading"], None] * sigmas * STEP_LENGTH / 2
    points = np.zeros((len(steps), POINTS_PER_STEP), POINT)
    points["point"] = steps["middle"][:, None] + halves * POINT_PLACES
    points["sigma"], points["level"] = sigmas, steps["level"][:, None]
    points["gain"] = steps["gain"][:, None] / POINTS_PER_STEP
    points["path"] = np.cumsum(steps["parent"] < 0)[:, None] - 1
    return points.reshape(-1)


def read_across(read: Reader, points: Array, distances: Array, finer: int = 0) -> Floats:
    """The image at those distances across each point, in σ."""
    across = (1j * points["tangent"] * points["sigma"])[:, None] * distances
    return read(points["level"] - finer, points["point"][:, None] + across)


def _climb_to_crest(read: Reader, points: Array, offsets: Integers) -> None:
    """Smooth the paths and move their points sideways onto the crest, by Newton's method."""
    (before, after), (far_before, far_after) = neighbours(offsets, 1), neighbours(offsets, 3)
    places, is_inner = points["point"], after - before == 2
    for _ in range(2):
        points["tangent"] = unit_tangents(places.copy(), offsets)
        profiles = read_across(read, points, np.array([-2.5, -1, 0, 1, 2.5]))
        far_left, left, centre, right, far_right = profiles.T
        # A difference between the sides would draw the crest to one of them.
        tilt = far_right - far_left
        slope = (right - left - TILT_RISE * (tilt[far_before] + tilt + tilt[far_after]) / 3) / 2
        slope[np.isnan(slope)] = 0
        bend = np.fmax(2 * centre - left - right, abs(slope)) + 1e-6
        slope, bend = (each[before] + 2 * each + each[after] for each in (slope, bend))
        places += is_inner * (places[before] + places[after] - 2 * places) / 4
        places += 1j * points["tangent"] * (points["sigma"] * slope / bend)
    points["tangent"] = unit_tangents(places.copy(), offsets)


@kernel
def _find_gaps(rows: Floats, offsets: Integers, noise: float, branch_cost: float) -> Booleans:
    """Going forward along each path, where the line abruptly stops, until it is back."""
    crests, heights, contrasts, gains = rows[0], rows[1], rows[2], rows[3]
    gaps = np.zeros(len(gains), np.bool_)
    for path in range(len(offsets) - 1):
        first, k, stop = offsets[path], offsets[path], offsets[path + 1]
        while k < stop:
            peak = end = lowest = k
            for j in range(max(k - LOOK_BACK, first), k):
                peak = j if heights[j] > heights[peak] else peak
            while end < stop and heights[end] < heights[peak] / 2 - noise:
                end, lowest = end + 1, (end if crests[end] < crests[lowest] else lowest)
            gain = 0.0
            for j in range(k + POINTS_PER_STEP, end - POINTS_PER_STEP * (end < stop)):
                gain += gains[j]
            if gain > branch_cost:  # this is a fainter line in its own right
                first = k = k + 2
                continue
            fall = heights[peak] - heights[lowest]
            if end < stop:  # where another line crosses, the sides rise but the crest stays
                fall = min(fall, crests[peak] - crests[lowest])
            for j in range(k, end):
                gaps[j] = fall > max(GAP_FALL * contrasts[peak], GAP_NOISE * noise)
            k = max(end, k + 1)
    return gaps


def _read_crests(
    read: Reader, points: Array, offsets: Integers, noise: float
) -> tuple[Floats, Floats]:
    """The value and the contrast at each point. Fills in what else its two sides say."""
    left, crests, right = profiles = read_across(read, points, np.array([-SIDE, 0, SIDE]), FINER).T
    points["height"] = np.nan_to_num(crests - np.maximum(left, right))
    contrasts = crests - (left + right) / 2
    # A first estimate, which tells the fit how far to look.
    points["imbalance"] = np.nan_to_num((right - left) / (2 * abs(contrasts) + 1e-9)).clip(-1, 1)
    before, after = neighbours(offsets, 1)
    changes = np.array([each[after] - each[before] for each in profiles])
    allowance = GAP_NOISE * noise / sigma_of(np.maximum(points["level"] - FINER, 0))
    points["sway"] = np.fmax(np.maximum(changes.min(axis=0), -changes.max(axis=0)) - allowance, 0)
    return crests, contrasts


def cut_paths(
    read: Reader, steps: Array, noise: float, branch_cost: float
) -> tuple[Array, Integers]:
    """The points of the strokes, and where each stroke starts."""
    points = _subdivide(steps)
    offsets = offsets_of(np.bincount(points["path"]))
    _climb_to_crest(read, points, offsets)
    crests, contrasts = _read_crests(read, points, offsets, noise)
    rows = np.array([crests, points["height"], contrasts, points["gain"]])
    gaps = _find_gaps(rows, offsets, noise, branch_cost)
    gaps |= _find_gaps(rows[:, ::-1].copy(), offsets[-1] - offsets[::-1], noise, branch_cost)[::-1]
    is_explained = (steps["explained"][:, None] >> np.arange(POINTS_PER_STEP) & 1).ravel() > 0
    points["touches"] = (is_explained & ~gaps)[np.column_stack(neighbours(offsets, 1))]

    kept = ~(gaps | is_explained)
    follows, leads = np.zeros((2, len(points)), bool)
    follows[1:] = leads[:-1] = kept[1:] & kept[:-1] & (np.diff(points["path"]) == 0)
    chosen = np.flatnonzero(follows | leads)
    return points.take(chosen), np.append(np.flatnonzero(~follows[chosen]), len(chosen))
