"""Junctions: places from which two, three or four straight arms of curves leave."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._compute.arrays import (
    Array,
    Booleans,
    Complexes,
    Floats,
    Integers,
    as_complex,
    as_pairs,
    owners_of,
)
from ..._compute.jit import kernel, subkernel
from ...geometry.matching import mean_by_curve
from ...geometry.neighbours import Grid, find_near, new_grid
from ...results.breakings import Breakings
from ...results.curves import Curves
from ...results.joining import concatenate
from ..continuations.detect import breakings

# Found by benchmarks/ridge_constants.py.
# An arm crosses the ring between these radii, in pixels of its scale. Blur bends it inside the ring.
INNER, OUTER = 5.0, 8.0
OFF_CENTRE = 0.35  # the furthest that an arm may point past the centre, as a share of INNER
LEAST_TURN = 0.52  # in radians, like the next three: two arms that turn by less continue each other
LOOSE_TURN = 1.05  # so may two loose ends that turn by less
SAME_ARM = 0.26
SHARP, CHANCE = 1.22, 0.05  # a short corner's least turn, and its largest probability

MOST_ARMS = 6
JUNCTION = np.dtype(
    [
        ("centre", np.complex128),
        ("scale", np.float64),
        ("log_nfa", np.float64),  # of its least meaningful arm
        ("is_corner", np.bool_),  # it was found as a breaking of one curve
        ("count", np.int64),
        ("ends", np.int64),  # of curves, inside its ring
        ("arms", np.complex128, MOST_ARMS),  # their unit directions, and then zeros
    ]
)


class _Network(NamedTuple):
    grid: Grid  # of all the points
    owners: Integers  # the curve of each
    offsets: Integers
    closed: Booleans
    log_nfa: Floats


@subkernel
def _follow(
    network: _Network, start: int, step: int, centre: complex, scale: float
) -> tuple[complex, complex]:
    """The ends of the arm that leaves the inner disk after this point; equal if there is none."""
    points, curve = network.grid.points, network.owners[start]
    first, last = network.offsets[curve], network.offsets[curve + 1] - 1
    inner, index = points[start], start
    for count in range(last - first):
        if index == (last if step > 0 else first):
            if not network.closed[curve]:
                break
            index = first + last - index
        index += step
        offset = points[index] - centre
        square = offset.real**2 + offset.imag**2
        if square <= (INNER * scale) ** 2:
            break
        inner = points[index] if count == 0 else inner
        if square >= (OUTER * scale) ** 2:
            return inner, points[index]
    return 0j, 0j


@subkernel
def _gather_arms(network: _Network, junction: Any, tolerance: float, found: Array) -> None:
    """List the directions of a junction's arms, and move it to where their lines meet."""
    centre, scale, count = junction["centre"], junction["scale"], 0
    # The normal equations of the least squares, with a small pull toward the present centre.
    weight, squares, pull, worst = 0.01, 0j, 0j, -np.inf
    junction["ends"] = 0
    for start in found[: find_near(network.grid, centre, INNER * scale, found)]:
        curve = network.owners[start]
        is_end = start == network.offsets[curve] or start == network.offsets[curve + 1] - 1
        junction["ends"] += is_end and not network.closed[curve]
        for step in (-1, 1):
            inner, outer = _follow(network, start, step, centre, scale)
            if inner == outer or count == MOST_ARMS:
                continue
            direction = (outer - inner) * (1 / abs(outer - inner))
            aside = ((inner - centre) * direction.conjugate()).imag
            is_new = abs(aside) <= tolerance * INNER * scale
            for other in junction["arms"][:count]:
                is_new &= (direction * other.conjugate()).real < math.cos(SAME_ARM)
            if is_new:
                junction["arms"][count], count = direction, count + 1
                weight, squares = weight + 0.5, squares - 0.5 * direction * direction
                pull += 1j * direction * aside
                worst = max(worst, network.log_nfa[curve])
    junction["arms"][count:] = 0
    shift = (weight * pull - squares * pull.conjugate()) * (1 / (weight**2 - abs(squares) ** 2))
    junction["centre"] = centre + shift
    junction["count"], junction["log_nfa"] = count * (abs(shift) <= INNER * scale), worst


@kernel
def _examine(network: _Network, junctions: Array) -> None:
    found = np.empty(1024, np.int32)
    for index in range(len(junctions)):
        # A candidate is only near the centre, so it is first moved there.
        for tolerance in (1.0, OFF_CENTRE):
            _gather_arms(network, junctions[index], tolerance, found)


@kernel
def _first_of_each(centres: Complexes, radii: Floats) -> Booleans:
    """Whether each disk is the first of those that hold one another's centres."""
    widest = radii.max()
    grid, found = new_grid(centres, widest), np.empty(len(centres) + 1, np.int32)
    kept = np.ones(len(centres), np.bool_)
    for index in range(len(centres)):
        if not kept[index]:
            continue
        for other in found[: find_near(grid, centres[index], widest, found)]:
            apart = abs(centres[other] - centres[index]) > max(radii[index], radii[other])
            kept[other] &= other <= index or apart
    return kept


def _candidates(curves: Curves, epsilon: float) -> Array:
    """The corners and the ends of the curves, at their own scale and, for blur, at twice that."""
    # The arms bring the evidence, so a sharp breaking may have sides too short to be meaningful.
    lax = max(CHANCE * (curves.lengths / (2 * curves.scales)).sum(), epsilon)
    corners = breakings(curves, delta=2, scales=2, epsilon=lax, workers=1).corners
    least_turns = np.where(corners.log_nfa <= math.log10(epsilon), LEAST_TURN, SHARP)
    corners = corners[corners.angles > least_turns]
    is_open = ~curves.closed
    ends = np.append(curves.offsets[:-1][is_open], curves.offsets[1:][is_open] - 1)
    junctions = np.zeros(len(corners) + len(ends), JUNCTION)
    junctions["centre"] = as_complex(np.vstack([corners.points, curves.points[ends]]))
    junctions["scale"] = np.append(corners.scales, np.tile(curves.scales[is_open], 2))
    junctions["is_corner"][: len(corners)] = True
    wider = junctions.copy()
    wider["scale"] *= 2
    return np.concatenate([junctions, wider])


def _with_arms(curves: Curves, candidates: Array) -> Array:
    """The candidates that have at least two arms, moved to where those meet."""
    points, owners, parts = as_complex(curves.points), owners_of(curves.offsets), [candidates[:0]]
    for scale in np.unique(candidates["scale"]).tolist():
        rows, grid = candidates[candidates["scale"] == scale], new_grid(points, INNER * scale)
        _examine(_Network(grid, owners, curves.offsets, curves.closed, curves.log_nfa), rows)
        parts.append(rows[rows["count"] > 1])
    return np.concatenate(parts)


def _widest_pairs(arms: Complexes) -> tuple[Complexes, Complexes, Floats]:
    """The two arms of each junction that are furthest apart, and the turn from one into the other."""
    products = (arms[:, :, None] * arms[:, None].conj()).reshape(-1, MOST_ARMS**2)
    pair = np.divmod(np.where(products == 0, 1, products.real).argmin(axis=1), MOST_ARMS)
    one, other = (arms[np.arange(len(arms)), each] for each in pair)
    return one, other, abs(np.angle(-one * other.conj()))


def _choose(rows: Array, shape: tuple[int, int]) -> Array:
    """The true junctions. Of those in one place, the finest with the most arms stays."""
    turns = _widest_pairs(rows["arms"])[2]
    is_l = (rows["is_corner"] & (turns > LEAST_TURN)) | ((rows["ends"] > 1) & (turns > LOOSE_TURN))
    # Where the border hides the way on from a T's stem, it may as well be an X.
    stems = np.exp(1j * np.angle(rows["arms"].sum(axis=1)))
    ahead = as_pairs(rows["centre"] - (INNER + OUTER) * rows["scale"] * stems)
    is_seen = ((ahead > 0) & (ahead < shape[::-1])).all(axis=1)
    rows = rows[np.select([rows["count"] == 2, rows["count"] == 3], [is_l, is_seen], True)]
    rows = rows[np.lexsort((rows["scale"], -rows["count"]))]
    return rows[_first_of_each(rows["centre"].copy(), INNER * rows["scale"])] if len(rows) else rows


def find_junctions(edges: Curves, lines: Curves, epsilon: float) -> Breakings:
    """The L, T and X junctions of edges and lines."""
    # Strokes merge within their own width of a junction, so they are looked at from further away.
    octaves = np.ceil(np.log2(mean_by_curve(lines, lines.widths) / INNER)).clip(0).astype(int)
    curves = concatenate(
        Curves(each.points, each.offsets, log_nfa=each.log_nfa, scales=scales, **each.frame)
        for each, scales in ((edges, edges.scales), (lines, 2**octaves))
    )
    rows = _choose(_with_arms(curves, _candidates(curves, epsilon)), curves.image_shape or (0, 0))
    # The bar of a T is the outline of what is in front, and its stem passes behind that.
    (one, other, turns), sums = _widest_pairs(rows["arms"]), rows["arms"].sum(axis=1)
    across, stem = 1j * (one - other), sums - one - other
    fronts = np.angle(-across * np.sign((across * stem.conj()).real))
    return Breakings(
        as_pairs(rows["centre"].copy()),
        shapes=np.array(["L", "T", "X"])[np.minimum(rows["count"] - 2, 2)],
        fronts=np.where((rows["count"] == 3) & (turns < LEAST_TURN), fronts, np.nan),
        is_terminator=np.zeros(len(rows), bool),
        angles=turns,
        directions=np.angle(-sums),
        sizes=OUTER * rows["scale"],
        log_nfa=rows["log_nfa"],
        kind="junctions",
        **curves.frame,
    )
