"""The closed level lines of one plane whose gradient is too strong for its noise."""

import math

import numpy as np

from ..._compute.arrays import Array, Floats, Integers
from ..._compute.jit import kernel
from ..._compute.threads import join_rows, row_chunks
from ...topographic_map.loops import LOOP, measure_loops
from .null_model import Plane, usual_gradient

FAINTEST_STRETCH = 1 / 8  # fitted: of its seed's rise, under which a line has left that edge
LEVEL_STEP = 0.8  # fitted: of the rise at a seed, at most
LEAST_RISE = 2.0  # fitted: times the usual gradient. Gentler seeds get no finer steps of level
TWIN_GAP = 0.5  # fitted: px between two lines, on average, under which only the better is kept
TWIN_LENGTH = 0.2  # fitted: the share by which their lengths may differ
GROUND = 0.85  # fitted: a side of a cut line with this share of the pixels is no object
LEAST_SHARE_SEEN = 0.2  # fitted: of an outline, if the rest runs along the border or missing pixels


@kernel
def _find_seeds(
    plane: Array, least: float, widest: float, start: int, stop: int
) -> tuple[Integers, Floats]:
    """The edges that are steepest within 3 px of their row, and steeper than across it, with their rises.

    Under a finite `widest`, an edge must follow one of the other sense that closely.
    """
    height, width = plane.shape
    seeds, rises = np.empty((stop - start) * width, np.int64), np.empty((stop - start) * width)
    steps, peaks, count = np.zeros(width + 5, np.float32), np.empty(width - 1, np.bool_), 0
    for y in range(start, stop):
        row, above, below = plane[y], plane[max(y - 1, 0)], plane[min(y + 1, height - 1)]
        for x in range(width - 1):
            steps[x + 3] = row[x + 1] - row[x]
        for x in range(width - 1):
            step, across = steps[x + 3], (below[x] + below[x + 1]) - (above[x] + above[x + 1])
            beaten = False
            for k in range(7):
                beaten |= steps[x + k] * step > step * step
            peaks[x] = (abs(step) > least) & ~beaten & ~(abs(across) > 4 * abs(step))
        last_rise = last_fall = -math.inf
        for x in range(width - 1):
            if peaks[x]:
                rise = steps[x + 3]
                seeds[count], rises[count] = 2 * (y * width + x), rise
                count += x - (last_fall if rise > 0 else last_rise) <= widest
                last_rise, last_fall = (x, last_fall) if rise > 0 else (last_rise, x)
    return seeds[:count].copy(), rises[:count].copy()


def _seeds_and_rises(plane: Array, least: float, widest: float) -> tuple[Integers, Floats]:
    parts = [_find_seeds(plane, least, widest, *band) for band in row_chunks(plane.shape, 1)]
    if widest == math.inf:  # a level band across the whole image has no edge along any row
        rises = np.diff(plane[:, plane.shape[1] // 2]).astype(float)
        rows = np.flatnonzero(abs(rises) > least)
        parts.append((2 * (rows * plane.shape[1] + plane.shape[1] // 2) + 1, rises[rows]))
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def _levels_for(
    plane: Array, seeds: Integers, rises: Floats, ground: float, usual: float
) -> Floats:
    """For each seed, a round level near its middle, so that many seeds share a line.

    Levels are counted from the ground in steps just under a power of two. So the middle of a 1-bit
    edge falls on the object's side, and an object's pixels that touch at a corner are joined.
    """
    steps = np.ldexp(63 / 128, np.frexp(np.maximum(abs(rises), LEAST_RISE * usual) * LEVEL_STEP)[1])
    middles = plane.reshape(-1)[seeds >> 1] + rises / 2 - ground
    levels = (ground + np.rint(middles / steps) * steps).astype(np.float32)
    nudges = np.spacing(abs(levels) + np.float32(1)).astype(float) / 1024
    return levels + nudges  # which no pixel equals


def _worse_twins(loops: Array, merits: Floats, below: Integers) -> Integers:
    """Of each line and the one `below` it, that of less merit, if they all but coincide."""
    others = loops.take(below)
    shorter = np.minimum(loops["length"], others["length"])
    twins = (below >= 0) & (loops["sign"] == others["sign"])
    twins &= abs(loops["area"] - others["area"]) < TWIN_GAP * shorter
    twins &= abs(loops["length"] - others["length"]) < TWIN_LENGTH * shorter
    return np.where(merits < merits[below], np.arange(len(loops)), below)[twins]


def _best_lines(plane: Plane, lines: Array) -> Array:
    """The closed and meaningful lines that are no worse than their twins, with their true signs."""
    # What has half of the image's border is the ground.
    lengths, rims = lines["length"], lines["rim"]
    seen = (lengths > LEAST_SHARE_SEEN * (lengths + rims)) & (rims < sum(plane.values.shape))
    kept = np.flatnonzero((lines["points"] > 0) & seen & ((rims == 0) | (lines["area"] > 0)))
    loops = lines.take(kept)  # much faster than indexing, for records
    loops["sign"][loops["area"] < 0] *= -1
    loops["area"] = abs(loops["area"])
    passed = (plane.log_nfa(loops) <= plane.log_epsilon) & plane.stand_out(loops, 0.0)
    loops, numbers = loops.compress(passed), np.full(len(lines) + 1, -1)
    numbers[kept[passed]], best = np.arange(len(loops)), np.ones(len(loops), bool)
    best[_worse_twins(loops, plane.merits(loops), numbers[loops["below"]])] = False
    return loops.compress(best)


def meaningful_loops(plane: Plane, sign: int, widest: float) -> Array:
    """The meaningful loops, from the smallest to the largest, each with its inside on its right.

    `sign` is 1 or -1 if loops that meet the rim may only be bright or only dark, and else 0.
    """
    values, usual = plane.values, float(usual_gradient(plane.deviation))
    seeds, rises = _seeds_and_rises(values, usual, widest)
    if not len(seeds):
        return np.zeros(0, LOOP)
    sample = np.sort(values[:: len(values) // 32 + 1, :: values.shape[1] // 32 + 1], axis=None)
    ranks = (np.count_nonzero(sample == sample) * np.array([1 - GROUND, 0.5, GROUND])).astype(int)
    darkest, ground, brightest = sample[ranks].tolist() if sample[0] == sample[0] else (0, 0, 0)
    levels = _levels_for(values, seeds, rises, ground, usual)
    order = np.argsort(levels, kind="stable")
    seeds, levels = seeds[order], levels[order]
    floors = np.maximum(usual, FAINTEST_STRETCH * abs(rises[order]))
    lines = measure_loops(values, seeds, levels, sign or 1, floors, math.pi * widest)
    loops, cut = _best_lines(plane, lines), lines["rim"] > 0
    if not sign and cut.any():  # a line that meets the rim can be closed around either side
        lines = measure_loops(values, seeds[cut], levels[cut], -1, floors[cut], math.pi * widest)
        others = _best_lines(plane, lines)
        loops = join_rows([loops, others.compress(others["rim"] > 0)])
        bright, levels = loops["sign"] > 0, loops["level"]
        is_ground = np.where(bright, levels < darkest, levels > brightest) & (loops["rim"] > 0)
        loops = loops.compress(~is_ground)
    return loops.take(np.argsort(loops["area"], kind="stable"))
