"""Follow lines from their seeds, and keep the paths that noise would not give.

A path is a chain of straight steps. Each step gains the log of an e-value of its contrast, and pays
the log of the prior of its turn, so that a path's score is minus the log of its share of the NFA.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array
from ..._compute.jit import integer, kernel, subkernel, unsigned
from ..._compute.threads import join_rows
from .scale_space import (
    DIRECTIONS,
    HEADINGS,
    STEP_LENGTH,
    ScaleSpace,
    spread_at,
    step_contrast,
    to_level,
)

MOST_STEPS = 200  # each way from a seed: a longer line is traced in several paths
MOST_TURN = 3  # between two steps, in directions
SEEDS_AT_ONCE = 1 << 14  # so that Ctrl-C is heard

# A contrast that earlier lines explain is stored in a byte, as an index into this table.
CODES_PER_OCTAVE, CODE_OF_ONE = 8, 32
EXPLAINED = np.append(-np.inf, 2 ** ((np.arange(1, 256) - CODE_OF_ONE) / CODES_PER_OCTAVE))

STEP = np.dtype(
    [
        ("middle", np.complex128),
        ("score", np.float64),
        ("gain", np.float32),
        ("contrast", np.float32),
    ]
    + [(name, np.int32) for name in ("heading", "level", "is_explained", "parent")]
)


class Model(NamedTuple):
    slope: float = 2.3
    knee: float = 4.0
    floor: float = -0.5
    turn: float = 1.2
    zoom: float = 2.5
    tilt: float = 1.5
    tilt_cost: float = 1.5
    branch: float = 6.6
    reward: float = 4.0
    drop: float = 7.0
    spread: float = 4.0
    beam: int = 4
    margin: float = 3.0
    radius: float = 1.5
    gamma: float = 1.05
    steady: float = 0.5
    seed: float = 3.0
    climb: float = 1.0


class Search(NamedTuple):
    """What every step of a search reads."""

    space: ScaleSpace
    explained: Array  # laid out as `space.values`
    sign: float  # 1 for bright lines, -1 for dark ones
    model: Model
    log_mean: float  # of exp(gain) in noise
    move_cost: float  # of going straight on


@kernel
def raw_gain(z: float, model: Model) -> float:
    """Linear in z, but slower far out, so that one speck is not worth a line."""
    if z > model.knee:
        z = model.knee * (1 + math.log(z / model.knee))
    return model.slope * max(z, model.floor)


@subkernel
def half_step(levels: Array, step: Array) -> complex:
    return complex(
        HEADINGS[unsigned(step["heading"])]
        * (STEP_LENGTH / 2 * levels[unsigned(step["level"])]["sigma"])
    )


@subkernel
def _is_inside(level: Array, point: complex) -> bool:
    return bool(
        (-0.5 < point.real < level["width"] - 0.5) & (-0.5 < point.imag < level["height"] - 0.5)
    )


@subkernel
def _is_explained(search: Search, level: Array, point: complex, contrast: float) -> bool:
    pixel = level["start"] + integer(point.imag + 0.5) * level["width"] + integer(point.real + 0.5)
    return bool(contrast < EXPLAINED[search.explained[unsigned(pixel)]])


@subkernel
def _tilt_penalty(tilt: float, model: Model) -> float:
    """Where the sides differ by more than noise, only the contrast with the nearer side counts."""
    return min(max(model.tilt_cost * (abs(tilt) - model.tilt), 0.0), 1.05 * abs(tilt))


@subkernel
def _weigh(search: Search, step: Array) -> None:
    """Measure the contrast of a step, and its gain. It gains nothing where a line already is."""
    level, model = search.space.levels[unsigned(step["level"])], search.model
    middle = to_level(level, step["middle"])
    contrast, tilt = step_contrast(search.space.values, level, middle, step["heading"])
    step["gain"], step["contrast"], step["is_explained"] = -np.inf, search.sign * contrast, False
    if _is_inside(level, middle) and contrast == contrast:
        spread = spread_at(search.space.spreads, level, middle)
        z = search.sign * contrast / spread - _tilt_penalty(tilt / spread, model)
        if _is_explained(search, level, middle, step["contrast"]):
            step["is_explained"], z = True, min(z, 0.0)
        step["gain"] = level["weight"] * (raw_gain(z, model) - search.log_mean)


@subkernel
def _next_level(search: Search, step: Array) -> int:
    """The level of a step, or a neighbouring one if the step has plainly more contrast there."""
    levels, own = search.space.levels, integer(step["level"])
    spread = spread_at(search.space.spreads, levels[own], to_level(levels[own], step["middle"]))
    best, best_z = own, 2 + search.model.steady
    for index in range(max(own - 1, 0), min(own + 2, len(levels))):
        level = levels[index]
        contrast, tilt = step_contrast(
            search.space.values, level, to_level(level, step["middle"]), step["heading"]
        )
        z = search.sign * contrast / spread - _tilt_penalty(tilt / spread, search.model)
        z = (
            z + search.model.steady
            if index == own
            else z * (search.model.gamma if index > own else 1 / search.model.gamma)
        )
        if z > best_z:
            best, best_z = index, z
    return best


@subkernel
def _admit(beam: Array, count: int, step: Array, sigma: float) -> int:
    """Insert a step in the beam, best first. It competes with any that is nearly the same."""
    slot = min(count, len(beam) - 1)
    for k in range(count):
        offset = beam[k]["middle"] - step["middle"]
        if beam[k]["heading"] == step["heading"] and offset.real**2 + offset.imag**2 < sigma**2:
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
def _advance(search: Search, tree: Array, start: int, stop: int, least: float) -> int:
    """Put after `tree[start:stop]` the best steps that follow those. Returns how many."""
    model, levels, step = search.model, search.space.levels, tree[-1]
    step["level"] = _next_level(search, tree[start])
    cost = search.move_cost + model.zoom * (step["level"] != tree[start]["level"])
    beam, count = tree[stop : stop + model.beam], 0
    for index in range(start, stop):
        parent, step["parent"] = tree[index], index
        joint = parent["middle"] + half_step(levels, parent)
        # Go straight on, then turn each way for as long as that does not lose much.
        turn, straight, previous = 0, 0.0, 0.0
        while True:
            step["heading"] = unsigned(parent["heading"] + turn + DIRECTIONS) % DIRECTIONS
            step["middle"] = joint + half_step(levels, step)
            _weigh(search, step)
            gain = step["gain"]
            step["gain"] -= cost + model.turn * abs(turn)
            step["score"] = parent["score"] + step["gain"]
            if step["score"] > least:
                count = _admit(beam, count, step, levels[step["level"]]["sigma"])
                least = max(least, step["score"] - model.spread)
            if turn == 0:
                turn, straight, previous = 1, gain, gain
            elif abs(turn) < MOST_TURN and gain > previous + model.climb - 1:
                turn, previous = turn + (1 if turn > 0 else -1), gain
            elif turn > 0:
                turn, previous = -1, straight
            else:
                break
    while count and beam[count - 1]["score"] < least:
        count -= 1
    return count


@subkernel
def _comes_back(levels: Array, tree: Array, head: int, earlier: Array) -> bool:
    """Whether a step lands on its own path: on its ancestors, or on the half traced earlier."""
    middle, radius = tree[head]["middle"], 0.6 * STEP_LENGTH * levels[tree[head]["level"]]["sigma"]
    ancestor, found = tree[head]["parent"], False
    while ancestor > 0:
        ancestor = tree[ancestor]["parent"]
        offset = tree[ancestor]["middle"] - middle
        found |= offset.real**2 + offset.imag**2 < radius**2
    for step in earlier:
        offset = step["middle"] - middle
        found |= offset.real**2 + offset.imag**2 < radius**2
    return found


@kernel
def _extend(search: Search, tree: Array, path: Array, length: int) -> int:
    """Turn `path[:length]` around, and add its best continuation. Returns the new length."""
    for k in range(length):
        tree[k] = path[length - 1 - k]
        tree[k]["heading"] = (tree[k]["heading"] + DIRECTIONS // 2) % DIRECTIONS
    for k in range(length):
        path[k] = tree[k]
    tree[0] = path[length - 1]
    tree[0]["score"] = 0.0
    start, stop, best, best_score, added = 0, 1, 0, 0.0, 0
    for depth in range(1, MOST_STEPS + 1):
        start, stop = (
            stop,
            stop + _advance(search, tree, start, stop, best_score - search.model.drop),
        )
        if start == stop:
            break
        for k in range(start, stop):
            score = tree[k]["score"] + search.model.reward * tree[k]["is_explained"]
            if score > best_score:
                best, best_score, added = k, score, depth
        if _comes_back(search.space.levels, tree, start, path[: length - 1]):
            break
    for k in range(length + added - 1, length - 1, -1):
        path[k], best = tree[best], tree[best]["parent"]
    return length + added


@subkernel
def _explain(search: Search, step: Array) -> None:
    """Mark the contrast that a step accounts for, around it at its own level and at the others."""
    levels, model = search.space.levels, search.model
    sigma, direction = levels[step["level"]]["sigma"], HEADINGS[step["heading"]]
    own = CODE_OF_ONE + integer(
        CODES_PER_OCTAVE * math.log2(max(model.margin * step["contrast"], 0.1))
    )
    for index in range(max(step["level"] - 4, 0), len(levels)):
        # A line's contrast about halves with each octave away from its own.
        level, code = (
            levels[index],
            min(own - max(abs(index - step["level"]) - 1, 0) * CODES_PER_OCTAVE // 2, 255),
        )
        if code <= 0:
            continue
        middle, half = to_level(level, step["middle"]), STEP_LENGTH / 2 * sigma * level["zoom"]
        radius = model.radius * max(sigma, level["sigma"]) * level["zoom"]
        across, down = abs(direction.real) * half + radius, abs(direction.imag) * half + radius
        left, right = (
            max(math.ceil(middle.real - across), 0),
            min(integer(middle.real + across) + 1, level["width"]),
        )
        for y in range(
            max(math.ceil(middle.imag - down), 0),
            min(integer(middle.imag + down) + 1, level["height"]),
        ):
            for x in range(left, right):
                offset = (complex(x, y) - middle) * direction.conjugate()
                is_near = max(abs(offset.real) - half, 0.0) ** 2 + offset.imag**2 <= radius**2
                pixel = unsigned(level["start"] + y * level["width"] + x)
                search.explained[pixel] = max(search.explained[pixel], code * is_near)


@kernel
def _trace(search: Search, seeds: Array, needed: float, found: Array) -> tuple[int, int]:
    """Fill `found` with paths. Returns how many seeds were used, and how many steps were found."""
    tree, total = np.empty((MOST_STEPS + 2) * search.model.beam, STEP), 0
    for used, seed in enumerate(seeds):
        if total + 2 * MOST_STEPS >= len(found):
            return used, total
        path = found[total:]
        path[0]["middle"], path[0]["heading"], path[0]["level"] = (
            seed["middle"],
            seed["heading"],
            seed["level"],
        )
        _weigh(search, path[0])
        if path[0]["gain"] < 0:
            continue
        length = integer(1)
        for _ in range(2):
            length = _extend(search, tree, path, length)
        score, is_branch = 0.0, False
        for step in path[:length]:
            score, is_branch = score + step["gain"], is_branch or step["is_explained"] > 0
        if score < (min(search.model.branch, needed) if is_branch else needed):
            continue
        # Marks trail two steps behind, so that a path which runs over itself counts once.
        for k in range(length + 2):
            if k >= 2 and not path[k - 2]["is_explained"]:
                _explain(search, path[k - 2])
            if k < length:
                step, level = path[k], search.space.levels[path[k]["level"]]
                step["is_explained"] = _is_explained(
                    search, level, to_level(level, step["middle"]), step["contrast"]
                )
                step["score"], step["parent"] = score, k - 1
        total += length
    return len(seeds), total


@cache
def normalizers(model: Model) -> tuple[float, float]:
    """The logs that make exp(gain) average 1 in noise, and the priors of the moves sum to 1."""
    z = np.linspace(-8, 8, 321)
    density, gains = np.exp(-z * z / 2), np.array([raw_gain(each, model) for each in z])
    turns = np.exp(-model.turn * abs(np.arange(-MOST_TURN, MOST_TURN + 1))).sum()
    mean = np.average(np.exp(gains), weights=density)
    return math.log(mean), math.log(turns * (1 + 2 * math.exp(-model.zoom)))


def trace(space: ScaleSpace, seeds: Array, sign: float, model: Model, needed: float) -> Array:
    """The steps of the paths that score `needed`, and of their branches, from the strongest seed.

    Each step has the score of its whole path, and the first of a path has the `parent` -1.
    """
    search = Search(space, np.zeros(len(space.values), np.uint8), sign, model, *normalizers(model))
    contrasts = sign * seeds["contrast"]
    seeds = seeds.take(np.argsort(-contrasts, kind="stable")[: np.count_nonzero(contrasts > 0)])
    found, batches = np.empty(SEEDS_AT_ONCE, STEP), [np.empty(0, STEP)]
    while len(seeds):
        used, total = _trace(search, seeds[:SEEDS_AT_ONCE], needed, found)
        batches.append(found[:total].copy())
        seeds = seeds[used:]
    return join_rows(batches)
