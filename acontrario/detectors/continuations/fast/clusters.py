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
from .clearing import U_TURN

SAME_CORNER = 1.5  # in δ
# A sharp corner's level lines fan out along its bisector, up to this many times further.
WIDEST_FAN = 2.0
# Blur fans them out further still. A cluster grows by half, up to four times, while that brings in
# three levels that it lacks. A neighbouring corner only repeats the same levels.
GROWTH, GROWTHS, NEW_LEVELS = 1.5, 4, 3
ALONG_BISECTOR = 0.1  # the weight of a distance along a corner's bisector, against one across it
SHIFTS = 4  # of a cluster's centre toward its members
PARALLEL = math.radians(170)  # sides that turn back this far are those of one stroke


class _Members(NamedTuple):
    """The breakings, best first."""

    corners: Complexes
    axes: Complexes  # the square of each one's direction, which opposite directions share
    levels: Integers
    meaningful: int  # how many have ε = 1
    seen: Booleans  # room for a mark on each level


@subkernel
def _is_within(offset: complex, radius: float) -> bool:
    return offset.real**2 + offset.imag**2 <= radius**2


@kernel
def _list_free(grid: Grid, centre: complex, radius: float, taken: Booleans, found: Array) -> Array:
    count = 0
    for k in found[: find_near(grid, centre, radius, found)]:
        found[count] = k
        count += not taken[k]
    return found[:count]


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
    members: _Members, near: Array, centre: complex, radius: float, doubles: int, needed: int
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
        needed, seen[levels[last]] = needed - 1 - (last < doubles), True
    return last


@kernel
def _merge(
    rows: Array,
    members: _Members,
    radii: Floats,
    doubles: int,
    needed: int,
    grids: tuple[Grid, Grid],
) -> Floats:
    """Move each cluster's best breaking to its centre. Returns its log NFA, and inf for the others."""
    taken, hidden = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.bool_)
    found, log_nfas = np.empty(len(rows), np.int32), np.full(len(rows), np.inf)
    for index in range(len(rows)):
        if hidden[index]:
            continue
        best = rows[index]
        fan = 1.0 if best["width"] else 1 / max(math.cos(best["turn"] / 2), 1 / WIDEST_FAN)
        radius = fan * radii[index]
        near = _list_free(grids[0], best["corner"], 2 * WIDEST_FAN * radii[index], taken, found)
        centre = _centre_of(members, near, best["corner"], radius)
        last = _deciding_vote(members, near, centre, radii[index], doubles, needed)
        log_nfas[index] = rows[max(last, index)]["log_nfa"] if last >= 0 else np.inf
        meaningful = log_nfas[index] <= 0
        if meaningful:
            near = _list_free(grids[1], centre, GROWTH**GROWTHS * radius, taken, found)
            for _ in range(GROWTHS):
                inside = _count_levels(members, near, centre, radius)
                if _count_levels(members, near, centre, GROWTH * radius) < inside + NEW_LEVELS:
                    break
                radius *= GROWTH
                centre = _centre_of(members, near, centre, radius)
        if best["width"]:  # the tips of a stroke's lines, and both corners of a square end
            radius = max(radius, WIDEST_FAN * radii[index], best["width"] * meaningful)
        for k in near:
            offset = members.corners[k] - centre
            if _is_within(offset, radius):
                hidden[k], taken[k] = True, meaningful
                if k < members.meaningful and abs(best["turn"]) > U_TURN:
                    best["is_terminator"] |= rows[k]["is_terminator"]
            # A longer δ places the same corner less well.
            hidden[k] |= meaningful and _is_within(offset, SAME_CORNER * rows[k]["delta"])
        best["corner"] = centre
    return log_nfas


def merge(rows: Array, deltas: Floats, levels: Array, needed: int, log_tests: float) -> Array:
    """Let the best breaking of each cluster stand for it, at its centre. Best rows come first.

    `deltas` has the finest δ of each breaking's curve, and `levels` its level. Each level has one
    vote, or two if it would be meaningful even among Ns² tests. A cluster has the NFA at which it
    gets the votes `needed`.
    """
    if not len(rows):
        return rows
    numbers = np.unique(levels, return_inverse=True)[1]
    meaningful, doubles = np.searchsorted(rows["log_nfa"], [0, -log_tests], side="right")
    corners, axes = rows["corner"].copy(), np.exp(2j * rows["direction"])
    members = _Members(corners, axes, numbers, meaningful, np.empty(len(rows), bool))
    radii = SAME_CORNER * deltas
    reach = WIDEST_FAN * radii.max()
    grids = new_grid(corners, 2 * reach), new_grid(corners, GROWTH**GROWTHS * reach)
    rows["log_nfa"] = _merge(rows, members, radii, doubles, needed, grids)
    rows["is_terminator"] |= abs(rows["turn"]) > PARALLEL
    return rows.compress(rows["log_nfa"] < np.inf)
