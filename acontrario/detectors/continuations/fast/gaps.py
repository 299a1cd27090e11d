"""Definitions 5 and 6: samples where the directions before and after leave a meaningful gap."""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Floats, Integers, as_complex
from ...._compute.jit import kernel, subkernel, unsigned
from ....geometry.sampling import Samples
from ....results.curves import Curves
from ..paper import C0, FITTED_SAMPLES
from ..settings import FIXED_ANGLES, Settings

FURTHEST_CORNER = 2.0  # sides meet within δ of the curve, and this many times the finest δ more

BREAKING = np.dtype(
    [
        ("curve", np.int64),
        ("sample", np.int32),
        ("size", np.int32),  # the first l that is meaningful at ε = 1, or else the best
        ("point", np.int64),  # the curve's nearest to `corner`
        ("delta", np.float64),
        ("log_nfa", np.float64),
        ("turn", np.float64),  # signed
        ("tip", np.complex128),  # on the curve
        ("corner", np.complex128),  # where its sides meet
        ("direction", np.float64),
        ("width", np.float64),  # between its sides, if they do not meet
        ("is_terminator", np.int64),
    ]
)


class GapTest(NamedTuple):
    """What Definition 5 needs besides the curves."""

    fixed_angles: int  # those that define the interval, and so are not free: 2, or 0 as published
    log_tests: float  # log10 of Ns
    log_epsilon: float
    shortest: int  # no curve of fewer samples has a meaningful breaking


def new_gap_test(settings: Settings, tests: int, epsilon: float) -> GapTest:
    """The test of a sample, among so many."""
    precision, fixed_angles = settings.finest_precision, FIXED_ANGLES[settings.exponent]
    log_tests, log_epsilon = math.log10(max(tests, 1)), math.log10(epsilon)
    # At best, both sides are straight and the gap is a whole turn.
    free_angles = (log_epsilon - log_tests) / math.log10(precision / (precision + math.pi))
    shortest = 2 * max(math.ceil((free_angles + fixed_angles) / 2 - 1e-9), 2) + 1
    return GapTest(fixed_angles, log_tests, log_epsilon, shortest)


@subkernel
def _vertex_at(vertices: Complexes, index: int) -> complex:
    """A vertex of one curve. On a loop, the index may be up to one turn out of range."""
    count = len(vertices) - 1
    return vertices[unsigned(index + count * (index < 0) - count * (index > count))]


@subkernel
def _widen(
    directions: Floats, i: int, reach: int, precision: float, test: GapTest
) -> tuple[float, int, int]:
    """Try each l around sample i. Returns the best log NFA, its l, and the first l with NFA <= 1."""
    count = len(directions) - 1
    turn = directions[count] - directions[0]
    alpha_1 = alpha_2 = np.inf
    beta_1 = beta_2 = -np.inf
    best, best_l, size = np.inf, 0, 0
    for l in range(1, reach + 1):  # noqa: E741, the paper's name
        # Past the start of a loop, directions differ by its whole turn.
        before = directions[unsigned(i - l + count * (i < l))] - turn * (i < l)
        after = directions[unsigned(i + l - count * (i + l >= count))] + turn * (i + l >= count)
        alpha_1, beta_1 = min(alpha_1, before), max(beta_1, before)
        alpha_2, beta_2 = min(alpha_2, after), max(beta_2, after)
        gap = max(alpha_2 - beta_1, alpha_1 - beta_2)
        spreads = max(beta_1 - alpha_1, precision) + max(beta_2 - alpha_2, precision)
        # r >= 1/2, and no complete loop. Once either fails, it fails for every larger l.
        if (gap < spreads) | (max(beta_1, beta_2) - min(alpha_1, alpha_2) >= 2 * math.pi):
            break
        if 2 * l + 1 < test.shortest:
            continue
        outside = spreads / (spreads + gap)
        log_nfa = test.log_tests + (2 * l - test.fixed_angles) * math.log10(outside)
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
    centre *= 1 / (count + 1 - skipped)
    return origin + centre, direction * (1 / (abs(direction) + 1e-300))


@subkernel
def _describe(vertices: Complexes, i: int, best_l: int, scale: int, row: Array) -> None:
    fitted, delta = min(best_l, FITTED_SAMPLES), row["delta"]
    on_back, back = _fit_side(vertices, i, -1, fitted)
    on_forth, forth = _fit_side(vertices, i + 1, 1, fitted)
    between = forth * back.conjugate()
    outward = -(back + forth)
    outward *= 1 / (abs(outward) + 1e-300)
    # A sample that goes round a tip reaches further out than its chord.
    middle, chord = (vertices[i] + vertices[i + 1]) * 0.5, abs(vertices[i + 1] - vertices[i])
    tip = middle + outward * (max(delta - chord, 0.0) / 2)
    widest = 0.0
    for k in range(row["size"] + 1):
        widest = max(widest, abs(_vertex_at(vertices, i + 1 + k) - _vertex_at(vertices, i - k)))
    corner = on_back + back * (((on_forth - on_back).conjugate() * forth).imag / between.imag)
    row["is_terminator"] = widest <= C0 * delta
    furthest = delta * (1 + FURTHEST_CORNER / (1 << scale))
    sides_meet = abs(corner - tip) <= furthest and not row["is_terminator"]
    if not sides_meet:  # then it is on the line midway between them
        midway = (on_back + on_forth) * 0.5
        corner = midway + outward * ((tip - midway) * outward.conjugate()).real
    row["tip"], row["corner"] = tip, corner
    row["turn"] = math.atan2(-between.imag, -between.real)
    row["direction"] = math.atan2(outward.imag, outward.real)
    row["width"] = 0.0 if sides_meet else max(widest, 1e-300)


@subkernel
def _find_nearest_point(
    points: Complexes, first: int, last: int, own: tuple[int, int], row: Array
) -> None:
    """Among the points from `first` to `last`, which may be across the start of the loop `own`.

    If the sides do not meet, it is the point that goes furthest out, and the corner moves out as far.
    """
    period, least, outward = own[1] - own[0] - 1, np.inf, cmath.rect(1.0, row["direction"])
    for k in range(first, last + 1 if first < last else last + period + 1):
        index = k if k < own[1] else k - period
        offset = (points[index] - row["corner"]) * outward.conjugate()
        cost = -offset.real if row["width"] else offset.real**2 + offset.imag**2
        if cost < least:
            row["point"], least = index, cost
    if row["width"]:
        row["corner"] -= least * outward


@subkernel
def _screen(directions: Floats, far: int, hopeful: Booleans) -> None:
    """Test r >= 1/2 on the nearest few directions, in a loop that vectorizes. Most samples fail."""
    a, b, c = directions, directions[far - 2 :], directions[far - 1 :]
    d, e, f = directions[far + 1 :], directions[far + 2 :], directions[2 * far :]
    out = hopeful[far:]
    for k in range(len(directions) - 2 * far):
        alpha_1, beta_1 = min(a[k], b[k], c[k]), max(a[k], b[k], c[k])
        alpha_2, beta_2 = min(d[k], e[k], f[k]), max(d[k], e[k], f[k])
        out[k] = max(alpha_2 - beta_1, alpha_1 - beta_2) >= (beta_1 - alpha_1) + (beta_2 - alpha_2)


@kernel
def _find(
    points: Complexes,
    bounds: Integers,
    samples: Samples,
    precisions: Floats,
    test: GapTest,
    rows: Array,
) -> int:
    total, hopeful = 0, np.empty(len(samples.directions), np.bool_)
    far = min(test.shortest >> 1, 3)
    _screen(samples.directions, far, hopeful)
    for curve, closed in enumerate(samples.closed):
        low, high = samples.offsets[curve], samples.offsets[curve + 1]
        directions, count = samples.directions[low:high], high - low - 1
        for k in range(far if closed else 0):  # these see across the start of their loop
            hopeful[low + min(k, count)] = hopeful[low + max(count - 1 - k, 0)] = True
        for i in range(count):
            if not hopeful[unsigned(low + i)]:
                continue
            reach = (count - 1) >> 1 if closed else min(i, count - 1 - i)
            if 2 * reach + 1 < test.shortest:
                continue
            log_nfa, best_l, size = _widen(directions, i, reach, precisions[curve], test)
            if log_nfa <= test.log_epsilon:
                row = rows[total]
                row["curve"], row["sample"], row["size"], row["log_nfa"] = curve, i, size, log_nfa
                row["delta"] = samples.deltas[curve]
                _describe(samples.vertices[low:high], i, best_l, samples.scale, row)
                first = samples.segments[low + (i - 1) % count]
                last = samples.segments[low + (i + 1) % count + 1] + 1
                own = bounds[samples.curves[curve]], bounds[samples.curves[curve] + 1]
                _find_nearest_point(points, first, last, own, row)
                total += 1
    return total


def find_breakings(curves: Curves, samples: Samples, precisions: Floats, test: GapTest) -> Array:
    """Every meaningful sample, as rows of `BREAKING` whose `curve` counts among the samples' own."""
    rows = np.empty(len(samples.vertices), BREAKING)
    count = _find(as_complex(curves.points), curves.offsets, samples, precisions, test, rows)
    return rows[:count].copy()
