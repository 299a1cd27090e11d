"""Follow lines from their seeds by a beam search, and keep the paths that noise would not give."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ..._compute.threads import join_rows
from .evidence import MOST_TURN, Model, line_z, normalizers, raw_gain
from .null_model import STEP_LENGTH
from .scale_space import (
    DIRECTIONS,
    HEADINGS,
    SEED_Z,
    Record,
    ScaleSpace,
    spread_at,
    step_contrast,
    to_level,
)

# Found by benchmarks/ridge_constants.py.
BEAM = 4  # the paths that are followed at once
BEAM_DEPTH = 3.5  # a path this far below the best of its length is dropped
PATIENCE_SHARE = 0.4  # so is one that has lost this share of the best score so far
PATIENCE = 6.5  # or this much of it
LEAST_FIRST_GAIN = 2.5
CONTACT_REWARD = 4.0  # a path gives up this much of its score to end on another line
COARSER_BONUS = 0.05  # of two levels with the same contrast, the coarser has less noise
FADING = 0.7  # a path goes to a coarser level only with this share of its recent contrast
RETURN = 2.4  # in σ: a path that comes this near to itself stops
EXPLAINED_FACTOR = 3.0  # a line explains any contrast up to this many times its own
EXPLAINED_RADIUS = 1.9  # in σ, which is about as far out as its sides
EXPLAINED_DRIFT = (
    1.25  # and this much further at coarser levels, where unequal sides move its crest
)
FINER_EXPLAINED = 6  # levels below its own, down to which it does

MOST_STEPS = 200  # each way from a seed: a longer line is traced in several paths
SEEDS_AT_ONCE = 1 << 14  # so that Ctrl-C is heard
POINTS_PER_STEP = 4
POINT_PLACES = (2 * np.arange(POINTS_PER_STEP) + 1) / POINTS_PER_STEP - 1  # in half steps
# Explained contrast is stored in a byte for each pixel, as an index into this table.
CODES_PER_DOUBLING, CODE_OF_ONE = 8, 32
CONTRASTS = np.append(-np.inf, 2 ** ((np.arange(1, 256) - CODE_OF_ONE) / CODES_PER_DOUBLING))

STEP = np.dtype(
    [("middle", np.complex128), ("score", np.float64)]
    + [(name, np.float32) for name in ("gain", "contrast")]
    + [(name, np.int32) for name in ("heading", "level", "explained", "parent")]
)


class Search(NamedTuple):
    """What every step of a search reads."""

    space: ScaleSpace
    explained: Array  # laid out as `space.values`
    sign: float  # 1 for bright lines, -1 for dark ones
    model: Model
    log_mean: float  # of exp(raw_gain) in noise
    move_cost: float  # of going straight on


@subkernel
def _half(levels: Array, step: Record) -> complex:
    """From the middle of a step to its end."""
    length = STEP_LENGTH / 2 * levels[unsigned(step["level"])]["sigma"]
    return complex(HEADINGS[unsigned(step["heading"])] * length)


@subkernel
def _is_inside(level: Record, point: complex) -> bool:
    return bool(
        -0.5 < point.real < level["width"] - 0.5 and -0.5 < point.imag < level["height"] - 0.5
    )


@subkernel
def _is_explained(search: Search, level: Record, point: complex, contrast: float) -> bool:
    pixel = level["start"] + integer(point.imag + 0.5) * level["width"] + integer(point.real + 0.5)
    return bool(contrast < CONTRASTS[search.explained[unsigned(pixel)]])


@subkernel
def _are_near(first: Record, second: Record, distance: float) -> bool:
    offset = first["middle"] - second["middle"]
    return bool(offset.real**2 + offset.imag**2 < distance**2)


@subkernel
def _weigh(search: Search, step: Record) -> None:
    """Measure the contrast of a step, and its gain. It gains nothing where a line already is."""
    level, model = search.space.levels[unsigned(step["level"])], search.model
    middle = to_level(level, step["middle"])
    contrast, tilt = step_contrast(search.space.values, level, middle, step["heading"])
    step["gain"], step["contrast"], step["explained"] = -np.inf, search.sign * contrast, False
    if _is_inside(level, middle) and contrast == contrast:
        spread = spread_at(search.space, search.sign, level, middle)
        z = line_z(search.sign * contrast, tilt, spread, model)
        if _is_explained(search, level, middle, step["contrast"]):
            step["explained"], z = True, min(z, 0.0)
        step["gain"] = level["weight"] * (raw_gain(z, model) - search.log_mean)


@subkernel
def _next_level(search: Search, step: Record, recent: float) -> int:
    """The level of a step, or a neighbouring one if the step has plainly more contrast there."""
    space, own = search.space, integer(step["level"])
    level = space.levels[own]
    spread = spread_at(space, search.sign, level, to_level(level, step["middle"]))
    best, best_z = own, SEED_Z
    if step["contrast"] < spread:
        return own
    for index in range(max(own - 1, 0), min(own + 2, len(space.levels))):
        level = space.levels[index]
        middle = to_level(level, step["middle"])
        contrast, tilt = step_contrast(space.values, level, middle, step["heading"])
        z = line_z(search.sign * contrast, tilt, spread, search.model)
        z = z * (1 + COARSER_BONUS * (index - own)) + (index == own)
        # A coarser level has more contrast past the end of a dash, though far less than the dash had.
        if z > best_z and (index <= own or search.sign * contrast > FADING * recent):
            best, best_z = index, z
    return best


@subkernel
def _admit(beam: Array, count: int, step: Record, sigma: float) -> int:
    """Insert a step in the beam, best first. It competes with any that is nearly the same."""
    slot = min(count, BEAM - 1)
    for k in range(count):
        if beam[k]["heading"] == step["heading"] and _are_near(beam[k], step, sigma):
            slot = k
    if slot < count and beam[slot]["score"] >= step["score"]:
        return count
    count = max(count, slot + 1)
    while slot > 0 and beam[slot - 1]["score"] < step["score"]:
        beam[slot] = beam[slot - 1]
        slot -= 1
    beam[slot] = step
    return count


@subkernel
def _advance(search: Search, tree: Array, start: int, stop: int, level: int, least: float) -> int:
    """Put after `tree[start:stop]` the best steps that follow those. Returns how many."""
    model, levels, step = search.model, search.space.levels, tree[-1]
    cost = search.move_cost + model.zoom_cost * (level != tree[start]["level"])
    beam, count, step["level"] = tree[stop:], integer(0), level
    for index in range(start, stop):
        parent, step["parent"] = tree[index], index
        joint = parent["middle"] + _half(levels, parent)
        # Go straight on, then turn each way for as long as that gains more, or a strong line is lost.
        lost = parent["gain"] - PATIENCE
        turn, straight, previous = 0, 0.0, 0.0
        while True:
            step["heading"] = unsigned(parent["heading"] + turn + DIRECTIONS) % unsigned(DIRECTIONS)
            step["middle"] = joint + _half(levels, step)
            _weigh(search, step)
            gain = step["gain"]
            step["gain"] -= cost + model.turn_cost * abs(turn)
            step["score"] = parent["score"] + step["gain"]
            if step["score"] > least:
                count = _admit(beam, count, step, levels[level]["sigma"])
                least = max(least, step["score"] - BEAM_DEPTH)
            if turn == 0:
                turn, straight, previous = 1, gain, gain
            elif abs(turn) < MOST_TURN and (gain > previous or max(gain, straight) < lost):
                turn, previous = turn + (1 if turn > 0 else -1), gain
            elif turn > 0:
                turn, previous = -1, straight
            else:
                break
    while count and beam[count - 1]["score"] < least:
        count -= 1
    return count


@subkernel
def _comes_back(levels: Array, tree: Array, head: Record, earlier: Array) -> bool:
    """Whether a step lands on its own path: on its ancestors, or on the half traced earlier."""
    distance, ancestor, found = RETURN * levels[head["level"]]["sigma"], head["parent"], False
    while ancestor > 0:
        ancestor = tree[ancestor]["parent"]
        found |= _are_near(tree[ancestor], head, distance)
    for step in earlier:
        found |= _are_near(step, head, distance)
    return found


@subkernel
def _extend(search: Search, tree: Array, path: Array, length: int) -> int:
    """Turn `path[:length]` around, and add its best continuation. Returns the new length."""
    held = 0.0
    for k in range(length):
        tree[k], held = path[k], held + path[k]["gain"]
    for k in range(length):
        path[k] = tree[length - 1 - k]
        path[k]["heading"] = (path[k]["heading"] + DIRECTIONS // 2) % DIRECTIONS
    tree[0] = path[length - 1]
    tree[0]["score"] = best_score = recent = 0.0
    start, stop, best, added = integer(0), integer(1), 0, 0  # a literal would compile twice
    for depth in range(1, MOST_STEPS + 1):
        recent = max(math.sqrt(FADING) * recent, tree[start]["contrast"])
        level = _next_level(search, tree[start], recent)
        least = best_score - min(1 + (held + best_score) * PATIENCE_SHARE, PATIENCE)
        start, stop = stop, stop + _advance(search, tree, start, stop, level, least)
        for k in range(start, stop):
            score = tree[k]["score"] + CONTACT_REWARD * tree[k]["explained"]
            if score > best_score:
                best, best_score, added = k, score, depth
        if start == stop or _comes_back(search.space.levels, tree, tree[start], path[: length - 1]):
            break
    for k in range(length + added - 1, length - 1, -1):
        path[k], best = tree[best], tree[best]["parent"]
    return length + added


@subkernel
def _explain(search: Search, step: Record, contrast: float) -> None:
    """Mark the contrast that a step accounts for, around it at its own level and at the others."""
    levels, marks, direction = search.space.levels, search.explained, HEADINGS[step["heading"]]
    sigma = levels[step["level"]]["sigma"]
    own = CODE_OF_ONE + CODES_PER_DOUBLING * math.log2(max(EXPLAINED_FACTOR * contrast, 0.1))
    for index in range(max(step["level"] - FINER_EXPLAINED, 0), len(levels)):
        # A line's contrast about halves with each octave away from its own.
        level, octaves = levels[index], max(abs(index - step["level"]) - 1, 0) / 2
        code = integer(min(own - CODES_PER_DOUBLING * octaves, 255.0))
        if code <= 0:
            continue
        middle, half = to_level(level, step["middle"]), STEP_LENGTH / 2 * sigma * level["zoom"]
        widened = level["sigma"] * (EXPLAINED_DRIFT if index > step["level"] + 1 else 1.0)
        radius = EXPLAINED_RADIUS * max(sigma, widened) * level["zoom"]
        reach_x, reach_y = abs(direction.real) * half + radius, abs(direction.imag) * half + radius
        left, right = (
            max(math.ceil(middle.real - reach_x), 0),
            min(integer(middle.real + reach_x + 1), level["width"]),
        )
        for y in range(
            max(math.ceil(middle.imag - reach_y), 0),
            min(integer(middle.imag + reach_y + 1), level["height"]),
        ):
            offset = (complex(left, y) - middle) * direction.conjugate()
            first = level["start"] + y * level["width"]
            for pixel in range(first + left, first + right):
                is_near = max(abs(offset.real) - half, 0.0) ** 2 + offset.imag**2 <= radius**2
                marks[unsigned(pixel)] = max(integer(marks[unsigned(pixel)]), code * is_near)
                offset += direction.conjugate()


@subkernel
def _best_contrast(search: Search, step: Record) -> float:
    """The contrast of a step, or of one beside it, since a path may run off the crest."""
    level, best = search.space.levels[step["level"]], float(step["contrast"])
    across = 1j * HEADINGS[step["heading"]] * level["sigma"]
    for middle in (step["middle"] - across, step["middle"] + across):
        contrast, _ = step_contrast(
            search.space.values, level, to_level(level, middle), step["heading"]
        )
        best = search.sign * contrast if search.sign * contrast > best else best
    return best


@subkernel
def _accept(search: Search, path: Array, score: float) -> None:
    """Note which points of a path were explained before, and explain the others."""
    for k in range(len(path) + 2):
        # The marks trail two steps behind, so that a path which runs over itself counts once.
        if k >= 2 and path[k - 2]["explained"] < (1 << POINTS_PER_STEP) - 1:
            contrast = _best_contrast(search, path[k - 2])
            for step in path[max(k - 3, 0) : k]:
                contrast = max(contrast, step["contrast"])
            _explain(search, path[k - 2], contrast)
        if k < len(path):
            step, level = path[k], search.space.levels[path[k]["level"]]
            step["score"], step["parent"], step["explained"] = score, k - 1, 0
            for j, place in enumerate(POINT_PLACES):
                point = to_level(level, step["middle"] + place * _half(search.space.levels, step))
                if not _is_inside(level, point) or _is_explained(
                    search, level, point, step["contrast"]
                ):
                    step["explained"] += 1 << j


@kernel
def _trace(search: Search, seeds: Array, needed: float, found: Array) -> tuple[int, int]:
    """Fill `found` with paths. Returns how many seeds were used, and how many steps were found."""
    tree, total = np.empty((MOST_STEPS + 2) * BEAM, STEP), 0
    for used, seed in enumerate(seeds):
        if total + 2 * MOST_STEPS >= len(found):
            return used, total
        path, first, length = found[total:], found[total], integer(1)
        first["middle"], first["heading"] = seed["middle"], seed["heading"]
        first["level"] = seed["level"]
        _weigh(search, first)
        if first["gain"] < LEAST_FIRST_GAIN:
            continue
        for _ in range(2):
            length = _extend(search, tree, path, length)
        score, is_branch = 0.0, False
        for step in path[:length]:
            score, is_branch = score + step["gain"], is_branch or step["explained"] > 0
        if score >= needed or (is_branch and score >= search.model.branch_cost):
            _accept(search, path[:length], score)
            total += length
    return len(seeds), total


def trace(space: ScaleSpace, seeds: Array, sign: float, model: Model, needed: float) -> Array:
    """The steps of the paths that score `needed`, and of their branches, from the strongest seed.

    Each step has the score of its whole path, and the first of a path has the `parent` -1. Bit j of
    `explained` says that point j of the step is on an earlier line.
    """
    search = Search(space, np.zeros(len(space.values), np.uint8), sign, model, *normalizers(model))
    seeds = seeds.take(np.flatnonzero(sign * seeds["contrast"] > 0))
    # Seeds of about the same contrast stay in the order of the pixels, which is far faster to read.
    ranks = np.floor(-2 * np.log2(abs(seeds["contrast"]))).astype(np.int16)
    seeds = seeds.take(np.argsort(ranks, kind="stable"))
    found, batches = np.empty(SEEDS_AT_ONCE, STEP), [np.empty(0, STEP)]
    while len(seeds):
        used, total = _trace(search, seeds[:SEEDS_AT_ONCE], needed, found)
        batches.append(found[:total].copy())
        seeds = seeds[used:]
    return join_rows(batches)
