"""One detection for each cluster of breakings, as the paper's conclusion proposes.

Each level line through a corner reports it, at one sample or two and at one δ or several. Only
breakings of ε = 1 move or take over a cluster, so the results nest as ε falls.
"""

import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Floats, Integers
from ...._compute.jit import kernel, subkernel
from ....geometry.neighbours import Grid, find_near, new_grid
from ....geometry.sampling import Sampling
from .clearing import U_TURN

# A cluster starts as the breakings within the finest δ of its centre, or within this share of the δ
# of its best one, up to twice as far.
COARSE_CLUSTER = 1 / 8
SAME_CORNER = 1.5  # it hides the breakings that are this many times further
# A sharp corner's level lines fan out along its bisector, up to this many times further.
WIDEST_FAN = 2.0
# Blur fans them out further still. A cluster grows by half, up to seven times, while that brings in
# two levels that it lacks, or growing twice would bring in four. A neighbouring corner only repeats
# the same levels.
GROWTH, GROWTHS, NEW_LEVELS = 1.5, 7, 2
ALONG_BISECTOR = 0.1  # the weight of a distance along a corner's bisector, against one across it
SHIFTS = 4  # of a cluster's centre toward its members
PASSAGE = 2.0  # in δ along a track: further on, it passes the same place again
PARALLEL = math.radians(170)  # sides that turn back this far are those of one stroke


class _Members(NamedTuple):
    """The breakings, best first."""

    corners: Complexes
    axes: Complexes  # the square of each one's direction, which opposite directions share
    levels: Integers
    votes: Integers
    meaningful: int  # how many have ε = 1
    seen: Booleans  # room for a mark on each level


@subkernel
def _is_within(offset: complex, radius: float) -> bool:
    return offset.real**2 + offset.imag**2 <= radius**2


@subkernel
def _list_free(
    rows: Array, along: Complexes, best: int, taken: Booleans, found: Array, count: int
) -> int:
    """Keep the breakings found that no cluster has taken, and that are not from another passage."""
    kept = 0
    for k in found[:count]:
        apart = not _is_within(
            along[k] - along[best], PASSAGE * max(rows[k]["delta"], rows[best]["delta"])
        )
        found[kept] = k
        kept += not (taken[k] or (apart and rows[k]["curve"] == rows[best]["curve"]))
    return kept


@subkernel
def _centre_of(members: _Members, near: Array, centre: complex, radius: float) -> complex:
    """Move to the point that is nearest to the members' corners, and above all to their bisectors.

    That is the mean for a single fan, and the crossing for several. In complex numbers, the weighted
    least squares are a c - b conj(c) = s.
    """
    skew = (1 - ALONG_BISECTOR) / (1 + ALONG_BISECTOR)
    for _ in range(SHIFTS):
        a, b, s = 0, 0j, 0j
        for k in near:
            offset = members.corners[k] - centre
            if k < members.meaningful and _is_within(offset, radius):
                axis = skew * members.axes[k]
                a, b, s = a + 1, b + axis, s + offset - axis * offset.conjugate()
        if a:
            centre += (a * s + b * s.conjugate()) * (1 / (a * a - b.real**2 - b.imag**2))
    return centre


@subkernel
def _count_levels(members: _Members, near: Array, centre: complex, radius: float) -> int:
    count, levels, seen = 0, members.levels, members.seen
    for k in near:
        seen[levels[k]] = False
    for k in near:
        if k < members.meaningful and _is_within(members.corners[k] - centre, radius):
            count, seen[levels[k]] = count + (not seen[levels[k]]), True
    return count


@subkernel
def _deciding_vote(
    members: _Members, near: Array, centre: complex, radius: float, needed: int
) -> int:
    """Hear each level once, best first. Returns the breaking that completes the votes, or -1."""
    levels, seen, last = members.levels, members.seen, -1
    for k in near:
        seen[levels[k]] = False
    while needed > 0:
        last = len(levels)
        for k in near:
            if k < last and not seen[levels[k]] and _is_within(members.corners[k] - centre, radius):
                last = k
        if last == len(levels):
            return -1
        needed, seen[levels[last]] = needed - members.votes[last], True
    return last


@kernel
def _merge(
    rows: Array,
    members: _Members,
    deltas: Floats,
    along: Complexes,
    needed: int,
    grids: tuple[Grid, Grid],
) -> Floats:
    """Move each cluster's best breaking to its centre. Returns its log NFA, and inf for the others."""
    taken, hidden = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.bool_)
    found, log_nfas = np.empty(len(rows), np.int32), np.full(len(rows), np.inf)
    for index in range(len(rows)):
        if hidden[index]:
            continue
        best, delta = rows[index], deltas[index]
        fan = 1.0 if best["width"] else 1 / max(math.cos(best["turn"] / 2), 1 / WIDEST_FAN)
        radius = fan * delta
        count = find_near(grids[0], best["corner"], 2 * WIDEST_FAN * delta, found)
        near = found[: _list_free(rows, along, index, taken, found, count)]
        centre = _centre_of(members, near, best["corner"], radius)
        # Noise slides the tip of a level set along its stroke, so a U-turn needs one more vote.
        more = needed > 1 and abs(best["turn"]) > U_TURN
        last = _deciding_vote(members, near, centre, delta, needed + more)
        log_nfas[index] = rows[max(last, index)]["log_nfa"] if last >= 0 else np.inf
        meaningful = log_nfas[index] <= 0
        if meaningful:
            count = find_near(grids[1], centre, GROWTH**GROWTHS * radius, found)
            near = found[: _list_free(rows, along, index, taken, found, count)]
            for _ in range(GROWTHS):
                inside = _count_levels(members, near, centre, radius)
                next_ring = _count_levels(members, near, centre, GROWTH * radius) - inside
                two_rings = _count_levels(members, near, centre, GROWTH**2 * radius) - inside
                if next_ring < NEW_LEVELS and two_rings < 2 * NEW_LEVELS:
                    break
                radius *= GROWTH
                centre = _centre_of(members, near, centre, radius)
        # A stroke's end also stands for the tips of its inner lines, and for its two square corners.
        reach = SAME_CORNER * delta * (WIDEST_FAN if best["width"] else fan) + best["width"] / 2
        reach = max(radius, reach) if meaningful else radius
        for k in near:
            offset = members.corners[k] - centre
            taken[k] = meaningful and _is_within(offset, radius)
            # A longer δ places the same corner less well.
            hidden[k] |= _is_within(offset, max(reach, meaningful * SAME_CORNER * rows[k]["delta"]))
            if taken[k] and k < members.meaningful and abs(best["turn"]) > U_TURN:
                best["is_terminator"] |= rows[k]["is_terminator"]
        best["corner"] = centre
    return log_nfas


def _positions_along(rows: Array, sampling: Sampling) -> Complexes:
    """Points as far apart as the breakings are along their track. In an image, only place counts."""
    if sampling.given.in_pixels:
        return np.zeros(len(rows), np.complex128)
    lengths, closed = sampling.lengths[rows["curve"]], sampling.curves.closed[rows["curve"]]
    counts = np.floor(lengths / rows["delta"])
    shares = (rows["sample"] + 1) / counts
    return np.asarray(lengths * np.where(closed, np.exp(2j * np.pi * shares) / (2 * np.pi), shares))


def merge(rows: Array, sampling: Sampling, needed: int, log_tests: float) -> Array:
    """Let the best breaking of each cluster stand for it, at its centre.

    Each level has one vote. It has two if it would be meaningful even among Ns² tests, unless it is
    a U-turn, whose wide gap makes that easy. A cluster has the NFA at which it gets the votes `needed`.
    """
    if not len(rows):
        return rows
    rows = rows.take(np.argsort(rows["log_nfa"], kind="stable"))
    curves, given = rows["curve"].copy(), sampling.given
    levels = curves if given.levels is None else given.levels[sampling.sources(curves)]
    finest = sampling.deltas(curves)
    deltas = np.clip(COARSE_CLUSTER * rows["delta"], finest, 2 * finest)
    along = _positions_along(rows, sampling)
    numbers = np.unique(levels, return_inverse=True)[1]
    meaningful = int(np.count_nonzero(rows["log_nfa"] <= 0))
    votes = 1 + ((rows["log_nfa"] <= -log_tests) & (abs(rows["turn"]) <= U_TURN))
    corners, axes = rows["corner"].copy(), np.exp(2j * rows["direction"])
    members = _Members(corners, axes, numbers, votes, meaningful, np.empty(len(rows), bool))
    reach = WIDEST_FAN * deltas.max()
    grids = new_grid(corners, 2 * reach), new_grid(corners, GROWTH**GROWTHS * reach)
    rows["log_nfa"] = _merge(rows, members, deltas, along, needed, grids)
    rows["is_terminator"] |= abs(rows["turn"]) > PARALLEL
    return rows.compress(rows["log_nfa"] < np.inf)
