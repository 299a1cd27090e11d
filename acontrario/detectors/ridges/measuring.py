"""From paths to strokes: sub-pixel points with widths, cut at gaps, and with their true ends."""

from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Booleans, Floats, Integers, offsets_of, ranges
from ..._compute.jit import kernel
from ...geometry.tangents import unit_tangents
from ...image.noise import ROUNDING
from ...image.pyramid import Octave
from .profiles import BASE, BLOCK, BLUR, CENTRE, FALL, HALF_WIDTH, RISE, fit_bars
from .scale_space import HEADINGS, SIDE, STEP_LENGTH, ScaleSpace, sample

POINTS_PER_STEP = 4
LOOK_BACK = 8  # points, for the contrast that a gap falls from
GAP_FALL = 0.55
REACH = 12  # how far an end is followed, in σ

POINT = np.dtype(
    [(name, np.complex128) for name in ("point", "tangent")]
    + [
        (name, np.float32)
        for name in (
            "sigma",
            "gain",
            "width",
            "contrast",
            "background",
            "blur",
            "balance",
            "height",
        )
    ]
    + [(name, np.int32) for name in ("level", "path")]
)
END = np.dtype(
    [(name, np.complex128) for name in ("anchor", "direction", "tip")] + [("reach", np.float64)]
)


class Strokes(NamedTuple):
    points: Array
    offsets: Integers
    ends: Array  # (n, 2)

    def take(self, chosen: Integers) -> "Strokes":
        counts = np.diff(self.offsets)[chosen]
        rows = ranges(self.offsets[chosen], counts)
        return Strokes(self.points.take(rows), offsets_of(counts), self.ends.take(chosen, axis=0))


def _neighbours(offsets: Integers, distance: int) -> tuple[Integers, Integers]:
    """The index of the item that far before and after each, stopping at the ends of its group."""
    own, counts = np.arange(offsets[-1]), np.diff(offsets)
    firsts, lasts = np.repeat(offsets[:-1], counts), np.repeat(offsets[1:] - 1, counts)
    return np.maximum(own - distance, firsts), np.minimum(own + distance, lasts)


def _blocks(offsets: Integers, sizes: Integers) -> tuple[Integers, Integers]:
    """Cut group k evenly into `sizes[k]` blocks. Returns the offsets of the blocks, and of the groups among them."""
    firsts, group = offsets_of(sizes), np.repeat(np.arange(len(sizes)), sizes)
    within = (np.arange(len(group)) - firsts[group]) * np.diff(offsets)[group] // sizes[group]
    return np.append(offsets[group] + within, offsets[-1]), firsts


def _subdivide(space: ScaleSpace, steps: Array) -> tuple[Array, Integers, Booleans]:
    """Points σ apart along the paths, where each path starts, and which an earlier line explains."""
    rows = np.repeat(np.arange(len(steps)), POINTS_PER_STEP)
    sigmas = space.levels["sigma"][steps["level"]]
    along = STEP_LENGTH * ((np.arange(POINTS_PER_STEP) + 0.5) / POINTS_PER_STEP - 0.5)
    points = np.zeros(len(rows), POINT)
    points["point"] = (
        steps["middle"][:, None] + np.outer(HEADINGS[steps["heading"]] * sigmas, along)
    ).ravel()
    points["level"], points["gain"] = steps["level"][rows], steps["gain"][rows] / POINTS_PER_STEP
    points["height"] = np.maximum(steps["contrast"], 1e-3)[rows]
    points["sigma"], points["path"] = sigmas[rows], (np.cumsum(steps["parent"] < 0) - 1)[rows]
    return points, offsets_of(np.bincount(points["path"])), steps["is_explained"][rows] > 0


def _climb_to_crest(space: ScaleSpace, sign: float, points: Array, offsets: Integers) -> Floats:
    """Move the points sideways onto the crest. Returns the image at the crest and its two sides."""
    before, after = _neighbours(offsets, 1)
    far_before, far_after = _neighbours(offsets, 3)
    places = points["point"].copy()
    for _ in range(2):
        across = 1j * unit_tangents(places, offsets) * points["sigma"]
        profile = places[:, None] + across[:, None] * np.array([-2.5, -1, 0, 1, 2.5])
        values = sign * sample(space, points["level"], profile)
        _, left, centre, right, _ = values.T
        # A difference between the two sides would draw the crest to one of them.
        tilt = np.nan_to_num(values[:, 4] - values[:, 0])
        tilt = (tilt[far_before] + tilt + tilt[far_after]) / 3
        slope = np.nan_to_num(right - left - 0.4 * tilt) / 2
        bend = np.fmax(2 * centre - left - right, abs(slope)) + 1e-6
        bend = np.nan_to_num(bend, nan=1e-6)
        slope, bend = (each[before] + 2 * each + each[after] for each in (slope, bend))
        inner = (before < np.arange(len(places))) & (after > np.arange(len(places)))
        places += np.where(inner, (places[before] + places[after]) / 2 - places, 0) / 2
        places += across * slope / bend
    points["point"], points["tangent"] = places, unit_tangents(places, offsets)
    profile = places[:, None] + SIDE * across[:, None] * np.array([-1, 0, 1])
    return sign * sample(space, points["level"], profile)


@kernel
def _mark_gaps(
    crests: Floats,
    contrasts: Floats,
    gains: Floats,
    noise: float,
    needed: float,
    offsets: Integers,
    gaps: Booleans,
) -> None:
    """Mark where a line plainly stops: it loses most of its contrast, and more than noise could.

    The gap lasts until the contrast is back, unless what lies there is a fainter line in its own right.
    """
    for path in range(len(offsets) - 1):
        first = k = offsets[path]
        while k < offsets[path + 1]:
            peak = k
            for j in range(max(k - LOOK_BACK, first), k):
                peak = j if contrasts[j] > contrasts[peak] else peak
            fall, end = max(GAP_FALL * contrasts[peak], noise), k
            while (
                end < offsets[path + 1]
                and min(crests[peak] - crests[end], contrasts[peak] - contrasts[end]) > fall
            ):
                end += 1
            gain = 0.0
            for j in range(k + POINTS_PER_STEP, end - POINTS_PER_STEP):
                gain += gains[j]
            if gain > needed:
                first = k = k + 2
            else:
                gaps[k:end] = True
                k = max(end, k + 1)


def _find_gaps(
    profiles: Floats, gains: Array, offsets: Integers, noise: float, needed: float
) -> Booleans:
    rows = np.array([profiles[:, 1], profiles[:, 1] - (profiles[:, 0] + profiles[:, 2]) / 2, gains])
    forward, backward = np.zeros((2, len(gains)), bool)
    _mark_gaps(*rows, noise, needed, offsets, forward)
    _mark_gaps(*rows[:, ::-1].copy(), noise, needed, offsets[-1] - offsets[::-1], backward)
    return np.asarray(forward | backward[::-1])


def _cut(points: Array, kept: Booleans) -> tuple[Array, Integers]:
    """The runs of at least two kept points of one path."""
    goes_on = kept[1:] & kept[:-1] & (points["path"][1:] == points["path"][:-1])
    follows, leads = np.append(False, goes_on), np.append(goes_on, False)
    rows = np.flatnonzero(follows | leads)
    return points.take(rows), np.append(np.flatnonzero(~follows[rows]), len(rows))


def _fit_profiles(pyramid: list[Octave], sign: float, points: Array, offsets: Integers) -> None:
    counts = np.diff(offsets)
    sizes = np.maximum(counts // BLOCK, 1)
    (blocks, firsts), line = _blocks(offsets, sizes), np.repeat(np.arange(len(counts)), sizes)
    bars = np.empty((len(line), 6))
    # An octave finer than the line's own shows both of its edges.
    octaves = np.maximum(np.add.reduceat(points["level"], offsets[:-1]) // counts // 2 - 1, 0)
    for index in range(octaves.max() + 1):
        octave, lines = pyramid[index], np.flatnonzero(octaves == index)
        fit_bars(octave.plane, 1 / octave.scale, sign, points, blocks, firsts, lines, bars)
    # A median of three discards the bar that a junction or an end has spoilt.
    own, (before, after) = np.arange(len(line)), _neighbours(firsts, 1)
    middle = np.where(sizes[line] < 3, own, own + (before == own) - (after == own))
    a, b, c = bars[before[middle]], bars[middle], bars[after[middle]]
    bars = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    middles = (blocks[:-1] + blocks[1:] - 1) / 2
    places = np.arange(len(points)).clip(
        np.repeat(middles[firsts[:-1]], counts), np.repeat(middles[firsts[1:] - 1], counts)
    )
    base, rise, fall, centre, half_width, blur = (
        np.interp(places, middles, each) for each in bars.T
    )
    points["point"] += 1j * points["tangent"] * centre
    points["width"], points["blur"], points["contrast"] = 2 * half_width, blur, (rise + fall) / 2
    points["background"] = base + np.maximum(rise - fall, 0)
    points["balance"] = (rise - fall) / (abs(rise) + abs(fall) + 1e-9)


def prominences(space: ScaleSpace, sign: float, strokes: Strokes) -> Floats:
    """How far each stroke stands out from the median of its wider surroundings, over its height."""
    counts = np.diff(strokes.offsets)
    rows, firsts = _blocks(strokes.offsets, np.minimum(counts, 4 + counts // 16))
    own = strokes.points.take(rows[:-1])
    across = np.outer(1j * own["tangent"] * own["sigma"], np.arange(-7, 8) * 1.2)
    values = sign * sample(space, np.maximum(own["level"] - 6, 0), own["point"][:, None] + across)
    medians = np.sort(np.where(np.isnan(values), -np.inf, values))[:, 7]
    shares = np.fmin(values[:, 7] - medians, 2 * own["height"])
    return np.add.reduceat(shares, firsts[:-1]) / np.add.reduceat(own["height"], firsts[:-1])


def _first_below(values: Floats, level: Floats) -> Floats:
    """The real index at which each row first falls below its level, or its last index."""
    excess = values - level[..., None]
    excess[..., -1] = np.nan
    after = np.argmin(excess > 0, axis=-1)[..., None]
    low, high = (
        np.take_along_axis(excess, k, -1)[..., 0] for k in (after, np.maximum(after - 1, 0))
    )
    with np.errstate(all="ignore"):
        return np.asarray(after[..., 0] + np.nan_to_num(low / (high - low), neginf=0))


def _find_ends(
    space: ScaleSpace, sign: float, points: Array, offsets: Integers, noise: float
) -> Array:
    """Go straight on from each end, to where the line has lost half of its contrast."""
    inward, room = np.tile([1, -1], len(offsets) - 1), np.repeat(np.diff(offsets) - 1, 2)
    last = np.column_stack([offsets[:-1], offsets[1:] - 1]).ravel()
    skipped = np.minimum(room // 3, 2)
    own = points.take(last + inward * skipped)
    chord = own["point"] - points["point"][last + inward * np.minimum(skipped + 4, room)]
    ends = np.empty(len(own), END)
    ends["anchor"], ends["direction"] = own["point"], chord / np.maximum(abs(chord), 1e-9)
    stride = ends["direction"] * own["sigma"] / 2
    ray = own["point"][:, None] + stride[:, None] * np.arange(-2, 2 * REACH)
    values = sign * sample(space, own["level"], ray)
    height, width = space.levels[0]["height"], space.levels[0]["width"]
    values[
        (abs(ray.real - (width - 1) / 2) > width / 2)
        | (abs(ray.imag - (height - 1) / 2) > height / 2)
    ] = np.nan
    half = (np.fmax.reduce(values[:, :4], axis=1) + own["background"]) / 2
    tip = _first_below(values[:, 2:], half)
    ends["reach"] = _first_below(values[:, 2:], half - noise / own["sigma"]) * abs(stride)
    is_found = tip < 2 * REACH - 1
    length = np.where(is_found, tip * abs(stride) - 0.4 * own["width"], skipped * own["sigma"])
    ends["tip"] = own["point"] + ends["direction"] * length
    return ends.reshape(-1, 2)


def measure_strokes(pyramid: list[Octave], space: ScaleSpace, sign: float, steps: Array) -> Strokes:
    points, offsets, taken = _subdivide(space, steps)
    noise = max(pyramid[0].noise.spread, ROUNDING / 2)
    gaps = _find_gaps(
        _climb_to_crest(space, sign, points, offsets), points["gain"], offsets, 4 * noise, 6.6
    )
    points, offsets = _cut(points, ~(gaps | taken))
    if not len(points):
        return Strokes(points, offsets, np.empty((0, 2), END))
    _fit_profiles(pyramid, sign, points, offsets)
    return Strokes(points, offsets, _find_ends(space, sign, points, offsets, noise))
