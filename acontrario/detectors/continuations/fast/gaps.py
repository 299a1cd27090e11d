"""Definitions 5 and 6: samples where the directions before and after leave a meaningful gap."""

import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Complexes, Floats
from ...._compute.jit import kernel, subkernel, unsigned
from ...._compute.threads import curve_chunks, join_rows, map_chunks
from ....geometry.sampling import Samples

C0 = math.sqrt(5) / 2  # a stroke δ wide, with its two sides sampled half a δ out of step
FITTED_SAMPLES = 8  # at most, on each side, to place a corner
FURTHEST_CORNER = 3.0  # in δ, from the curve

RAW_BREAKING = np.dtype(
    [(name, np.int64) for name in ("curve", "sample", "size")]
    + [("log_nfa", np.float64), ("angle", np.float64)]
    + [(name, np.complex128) for name in ("tip", "corner", "outward")]
    + [("is_terminator", np.int64)]
)


class GapTest(NamedTuple):
    delta: float
    precision: float  # the least spread of a side
    fixed_angles: int  # those that define the interval, and so are not free: 2, or 0 as published
    log_tests: float  # log10 of Ns
    log_epsilon: float
    shortest: int  # no curve of fewer samples has a meaningful breaking


def new_gap_test(
    delta: float, precision: float, fixed_angles: int, log_tests: float, log_epsilon: float
) -> GapTest:
    # At best, both sides are straight and the gap is a whole turn.
    free_angles = (log_epsilon - log_tests) / math.log10(precision / (precision + math.pi))
    shortest = 2 * max(math.ceil((free_angles + fixed_angles) / 2 - 1e-9), 2) + 1
    return GapTest(delta, precision, fixed_angles, log_tests, log_epsilon, shortest)


@subkernel
def _vertex_at(vertices: Complexes, index: int) -> complex:
    """A vertex of one curve. On a loop, the index may be up to one turn out of range."""
    count = len(vertices) - 1
    return vertices[
        unsigned(index + count if index < 0 else index - count if index > count else index)
    ]


@subkernel
def _widen(directions: Floats, i: int, reach: int, test: GapTest) -> tuple[float, int, int]:
    """Try each l around sample i. Returns the best log NFA, its l, and the first l with NFA <= 1."""
    count = len(directions) - 1
    turn = directions[count] - directions[0]  # only a loop reaches past its ends
    alpha_1 = alpha_2 = np.inf
    beta_1 = beta_2 = -np.inf
    best, best_l, size = np.inf, 0, 0
    for l in range(1, reach + 1):  # noqa: E741, the paper's name
        before = (
            directions[unsigned(i - l)] if i >= l else directions[unsigned(i - l + count)] - turn
        )
        after = (
            directions[unsigned(i + l)]
            if i + l < count
            else directions[unsigned(i + l - count)] + turn
        )
        alpha_1, beta_1 = min(alpha_1, before), max(beta_1, before)
        alpha_2, beta_2 = min(alpha_2, after), max(beta_2, after)
        if 2 * l + 1 < test.shortest:
            continue
        gap = max(alpha_2 - beta_1, alpha_1 - beta_2)
        spreads = max(beta_1 - alpha_1, test.precision) + max(beta_2 - alpha_2, test.precision)
        # r >= 1/2, and no complete loop. Once either fails, it fails for every larger l.
        if (gap < spreads) | (max(beta_1, beta_2) - min(alpha_1, alpha_2) >= 2 * math.pi):
            break
        log_nfa = test.log_tests + (2 * l - test.fixed_angles) * math.log10(
            spreads / (spreads + gap)
        )
        if log_nfa < best:
            best, best_l = log_nfa, l
        if log_nfa <= 0 and not size:
            size = l
    return best, best_l, size or best_l


@subkernel
def _fit_side(vertices: Complexes, nearest: int, step: int, count: int) -> tuple[complex, complex]:
    """A point of the line through `count` + 1 vertices, and its direction away from the corner."""
    origin, centre, direction = _vertex_at(vertices, nearest), 0j, 0j
    skipped = 1 if count > 2 else 0  # blur rounds the curve next to the corner
    for k in range(skipped, count + 1):
        offset = _vertex_at(vertices, nearest + step * k) - origin
        centre += offset
        direction += offset * (k - (count + skipped) / 2)
    return origin + centre * (1 / (count + 1 - skipped)), direction * (
        1 / (abs(direction) + 1e-300)
    )


@subkernel
def _describe(vertices: Complexes, i: int, best_l: int, delta: float, row: Array) -> None:
    fitted = min(best_l, FITTED_SAMPLES)
    on_back, back = _fit_side(vertices, i, -1, fitted)
    on_forth, forth = _fit_side(vertices, i + 1, 1, fitted)
    between = forth * back.conjugate()
    outward = -(back + forth)
    outward *= 1 / (abs(outward) + 1e-300)
    # The tip is where the curve goes furthest out, between the sample's two vertices.
    middle, chord = (vertices[i] + vertices[i + 1]) * 0.5, abs(vertices[i + 1] - vertices[i])
    tip = middle + outward * (max(delta - chord, 0.0) / 2)
    widest = 0.0
    for k in range(row["size"] + 1):
        widest = max(widest, abs(_vertex_at(vertices, i + 1 + k) - _vertex_at(vertices, i - k)))
    corner = on_back + back * (((on_forth - on_back).conjugate() * forth).imag / between.imag)
    row["is_terminator"] = widest <= C0 * delta
    sides_meet = abs(corner - tip) <= FURTHEST_CORNER * delta and not row["is_terminator"]
    row["tip"], row["corner"], row["outward"] = tip, corner if sides_meet else tip, outward
    row["angle"] = math.pi - abs(math.atan2(between.imag, between.real))


@kernel
def _find(samples: Samples, test: GapTest, start: int, stop: int, rows: Array) -> int:
    total = 0
    for curve in range(start, stop):
        low, high, closed = (
            samples.offsets[curve],
            samples.offsets[curve + 1],
            samples.closed[curve],
        )
        directions, count = samples.directions[low:high], high - low - 1
        for i in range(count):
            reach = (count - 1) >> 1 if closed else min(i, count - 1 - i)
            if 2 * reach + 1 < test.shortest:
                continue
            log_nfa, best_l, size = _widen(directions, i, reach, test)
            if log_nfa <= test.log_epsilon:
                row = rows[total]
                row["curve"], row["sample"], row["size"], row["log_nfa"] = curve, i, size, log_nfa
                _describe(samples.vertices[low:high], i, best_l, test.delta, row)
                total += 1
    return total


def raw_breakings(samples: Samples, test: GapTest, workers: int) -> Array:
    def find(start: int, stop: int) -> Array:
        rows = np.empty(samples.offsets[stop] - samples.offsets[start], RAW_BREAKING)
        return rows[: _find(samples, test, start, stop, rows)].copy()

    return join_rows(map_chunks(find, curve_chunks(samples.offsets, workers), workers))
