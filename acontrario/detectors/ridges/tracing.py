"""Follow lines from their seeds, and keep the paths that noise would not give."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Complexes, Floats
from ..._compute.jit import integer, kernel, subkernel, unsigned
from .scale_space import STEP, ScaleSpace, spread_at, step_contrast, to_level

DIRECTIONS = 24
HEADINGS = np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS)
MOST_STEPS = 200
TURNS = np.array([0, -1, 1, -2, 2, -3, 3, 0, 0])
ZOOMS = np.array([0, 0, 0, 0, 0, 0, 0, -1, 1])

NODE = np.dtype(
    [
        ("point", np.complex128),
        ("score", np.float64),
        ("contrast", np.float64),
        ("gain", np.float64),
    ]
    + [(name, np.int32) for name in ("parent", "heading", "level", "taken")]
)


class Model(NamedTuple):
    slope: float = 2.3
    knee: float = 4.0
    floor: float = -0.5
    turn: float = 1.2
    zoom: float = 2.5
    tilt: float = 1.5
    tilt_cost: float = 1.2
    branch: float = 6.6
    reward: float = 4.0
    drop: float = 8.0
    spread: float = 5.0
    beam: int = 5
    margin: float = 3.0
    radius: float = 1.5
    gamma: float = 1.19
    shift: float = 0.0
    log_mean: float = 0.0


@subkernel
def _gain(z: float, model: Model) -> float:
    if z > model.knee:
        z = model.knee * (1 + math.log(z / model.knee))
    return model.slope * max(z, model.floor)


@subkernel
def _pixel(level: Array, point: complex) -> int:
    return unsigned(
        level["start"] + integer(point.imag + 0.5) * level["width"] + integer(point.real + 0.5)
    )


@subkernel
def _score_step(
    space: ScaleSpace,
    explained: Array,
    sign: float,
    model: Model,
    index: int,
    middle: complex,
    heading: int,
) -> tuple[float, float, bool]:
    level = space.levels[index]
    middle = to_level(level, middle)
    if not (
        -0.5 < middle.real < level["width"] - 0.5 and -0.5 < middle.imag < level["height"] - 0.5
    ):
        return -np.inf, 0.0, False
    along = HEADINGS[heading] * (level["sigma"] * level["zoom"])
    contrast, tilt = step_contrast(space.values, level, middle, along)
    if contrast != contrast:
        return -np.inf, 0.0, False
    contrast *= sign
    spread = spread_at(space.spreads, level, middle)
    z = contrast / spread - model.tilt_cost * max(abs(tilt) / spread - model.tilt, 0.0)
    limit = explained[_pixel(level, middle)]
    taken = limit > 0 and contrast < limit
    return (
        level["weight"] * (_gain(min(z, 0.0) if taken else z, model) - model.log_mean),
        contrast,
        taken,
    )


@subkernel
def _meets(nodes: Array, first: int, point: complex, radius: float) -> bool:
    while first >= 0:
        offset = nodes[first]["point"] - point
        if offset.real**2 + offset.imag**2 < radius * radius:
            return True
        first = nodes[first]["parent"]
    return False


@kernel
def _search(
    space: ScaleSpace,
    explained: Array,
    sign: float,
    model: Model,
    costs: Floats,
    nodes: Array,
    root: int,
    other: int,
) -> int:
    start, stop, best, best_score = root, root + 1, root, 0.0
    for depth in range(MOST_STEPS):
        count, least = 0, best_score - model.drop
        for parent in range(start, stop):
            node = nodes[parent]
            straight = 0.0
            for move in range(len(TURNS)):
                index = node["level"] + ZOOMS[move]
                if not 0 <= index < len(space.levels):
                    continue
                heading = (node["heading"] + TURNS[move] + DIRECTIONS) % DIRECTIONS
                sigma = space.levels[index]["sigma"]
                half = HEADINGS[heading] * (STEP / 2 * sigma)
                evidence, contrast, taken = _score_step(
                    space, explained, sign, model, index, node["point"] + half, heading
                )
                if move == 0:
                    straight = contrast
                score = node["score"] + evidence - costs[move]
                if score <= least or (ZOOMS[move] > 0 and contrast * model.gamma < straight):
                    continue
                point = node["point"] + half + half
                slot = count
                for k in range(count):
                    rival = nodes[stop + k]
                    offset = rival["point"] - point
                    if (
                        rival["heading"] == heading
                        and rival["level"] == index
                        and offset.real**2 + offset.imag**2 < sigma * sigma
                    ):
                        slot = k
                slot = min(slot, model.beam - 1)
                if slot < count and nodes[stop + slot]["score"] >= score:
                    continue
                count = max(count, slot + 1)
                while slot > 0 and nodes[stop + slot - 1]["score"] < score:
                    nodes[stop + slot] = nodes[stop + slot - 1]
                    slot -= 1
                child = nodes[stop + slot]
                child["point"], child["score"], child["contrast"] = point, score, contrast
                child["gain"] = score - node["score"]
                child["parent"], child["heading"], child["level"], child["taken"] = (
                    parent,
                    heading,
                    index,
                    taken,
                )
                least = max(least, score - model.spread)
        while count and nodes[stop + count - 1]["score"] < least:
            count -= 1
        if count == 0:
            break
        start, stop = stop, stop + count
        for k in range(start, stop):
            score = nodes[k]["score"] + model.reward * nodes[k]["taken"]
            if score > best_score:
                best, best_score = k, score
        head = nodes[start]
        radius = 0.6 * STEP * space.levels[head["level"]]["sigma"]
        if depth > 1 and (
            _meets(nodes, nodes[nodes[head["parent"]]["parent"]]["parent"], head["point"], radius)
            or _meets(nodes, other, head["point"], radius)
        ):
            break
    return best


@subkernel
def _explain(
    space: ScaleSpace, explained: Array, model: Model, start: complex, node: Array
) -> None:
    sigma = space.levels[node["level"]]["sigma"]
    for level in space.levels:
        ratio = level["sigma"] / sigma
        if ratio < 0.2:
            continue
        contrast = model.margin * node["contrast"] * min(ratio, 1 / ratio)
        radius = model.radius * max(sigma, level["sigma"]) * level["zoom"]
        a, b = to_level(level, start), to_level(level, node["point"])
        step = b - a
        inverse = 1 / (step.real**2 + step.imag**2)
        for y in range(
            max(math.ceil(min(a.imag, b.imag) - radius), 0),
            min(integer(max(a.imag, b.imag) + radius) + 1, level["height"]),
        ):
            for x in range(
                max(math.ceil(min(a.real, b.real) - radius), 0),
                min(integer(max(a.real, b.real) + radius) + 1, level["width"]),
            ):
                dx, dy = x - a.real, y - a.imag
                share = min(max((dx * step.real + dy * step.imag) * inverse, 0.0), 1.0)
                if (dx - share * step.real) ** 2 + (dy - share * step.imag) ** 2 <= radius * radius:
                    k = unsigned(level["start"] + y * level["width"] + x)
                    explained[k] = max(explained[k], contrast)


@kernel
def _trace(
    space: ScaleSpace,
    explained: Array,
    sign: float,
    model: Model,
    costs: Floats,
    seeds: Array,
    needed: float,
) -> Array:
    nodes = np.empty(2 * (MOST_STEPS + 1) * model.beam, NODE)
    found, total = np.empty(len(seeds) + 2 * MOST_STEPS + 2, NODE), 0
    for seed in seeds:
        heading = round(seed["angle"] * DIRECTIONS / (2 * np.pi)) % DIRECTIONS
        evidence, contrast, taken = _score_step(
            space, explained, sign, model, seed["level"], seed["point"], heading
        )
        if taken or evidence < 0:
            continue
        half = HEADINGS[heading] * (STEP / 2 * space.levels[seed["level"]]["sigma"])
        ahead = behind = -1
        for root in (0, len(nodes) // 2):
            node = nodes[root]
            node["point"], node["score"], node["contrast"] = seed["point"] + half, 0.0, contrast
            node["parent"], node["heading"], node["level"], node["taken"] = (
                -1,
                heading,
                seed["level"],
                0,
            )
            node["gain"] = evidence
            ahead, behind = (
                behind,
                _search(space, explained, sign, model, costs, nodes, root, behind),
            )
            half, heading = -half, (heading + DIRECTIONS // 2) % DIRECTIONS
        score = evidence + nodes[ahead]["score"] + nodes[behind]["score"]
        if score < model.branch - 4:
            continue
        if total + 2 * MOST_STEPS + 2 > len(found):
            found = np.concatenate((found, found))
        end, k, touches = total, behind, 0
        while k >= 0:
            found[end] = nodes[k]
            touches += nodes[k]["taken"]
            end, k = end + 1, nodes[k]["parent"]
        # Each row describes the step that ends at its point.
        for k in range(end - 1, total, -1):
            point = found[k]["point"]
            found[k] = found[k - 1]
            found[k]["point"] = point
        k, first = ahead, end
        while k >= 0:
            touches += nodes[k]["taken"]
            end, k = end + 1, nodes[k]["parent"]
        k = ahead
        for row in range(end - 1, first - 1, -1):
            found[row] = nodes[k]
            k = nodes[k]["parent"]
        if score < (model.branch if touches else needed):
            continue
        for row in range(total, end):
            found[row]["score"], found[row]["parent"] = score, row - total
            if row > total and not found[row]["taken"]:
                _explain(space, explained, model, found[row - 1]["point"], found[row])
        total = end
    return found[:total]


def trace(space: ScaleSpace, seeds: Array, sign: float, model: Model, needed: float) -> Array:
    z = np.linspace(-8, 8, 801)
    gains = model.slope * np.where(
        z > model.knee,
        model.knee * (1 + np.log(np.maximum(z, 1e-9) / model.knee)),
        np.maximum(z, model.floor),
    )
    density = np.exp(-z * z / 2)
    model = model._replace(log_mean=math.log((np.exp(gains) * density).sum() / density.sum()))
    costs = model.turn * abs(TURNS) + model.zoom * abs(ZOOMS)
    costs += np.log(np.exp(-costs).sum())
    seeds = seeds[sign * seeds["contrast"] > 0]
    seeds = seeds[np.argsort(-sign * seeds["contrast"], kind="stable")]
    return _trace(space, np.zeros(len(space.values), np.float32), sign, model, costs, seeds, needed)
