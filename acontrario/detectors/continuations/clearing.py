"""From raw breakings to one detection per corner or stroke end: Section 6.2 and the conclusion.

Only breakings and continuations of ε = 1 are evidence for others, so the results nest as ε falls.
Distances are in sample lengths.
"""

import math

import numpy as np

from ..._compute.arrays import Array, Booleans, Complexes, Integers, cyclic_ranges, offsets_of
from ..._compute.jit import kernel, subkernel
from ...geometry.neighbours import Grid, find_near, new_grid
from ...geometry.sampling import Samples

NEAR_CONTINUATION = 1.0
OVERLAP = 0.5
AHEAD, AROUND = 2.5, 1.5  # the disk in front of a terminator that must hold no continuation
ISOLATION = 0.5
SAME_CORNER = 1.5
# A sharp corner's level lines fan out along its bisector, up to this many times further.
WIDEST_FAN = 2.0
# A turn this sharp is the end of a level set inside an edge just as a terminator is, however wide.
U_TURN = 5 * math.pi / 6


def vertex_indices(
    samples: Samples, curves: Integers, firsts: Integers, counts: Integers
) -> Integers:
    """`count` vertices from `first` on each curve, end to end, across a loop's start if need be."""
    bases = samples.offsets[curves]
    periods = samples.offsets[curves + 1] - bases - samples.closed[curves]
    return cyclic_ranges(bases, firsts, counts, periods)


@subkernel
def _touches(
    grid: Grid, piece: Complexes, radius: float, own: tuple[int, int], enough: int, found: Array
) -> bool:
    """Whether `enough` points of a piece are near points of the grid outside the range `own`."""
    for point in piece:
        for k in found[: find_near(grid, point, radius, found[: own[1] - own[0] + 1])]:
            if not own[0] <= k < own[1]:
                enough -= 1
                break
        if enough == 0:
            return True
    return False


@kernel
def _clear(
    rows: Array,
    pieces: Complexes,
    offsets: Integers,
    on_runs: Grid,
    on_pieces: Grid,
    delta: float,
    published: bool,
) -> Booleans:
    stays, found = np.empty(len(rows), np.bool_), np.empty(len(pieces) + 1, np.int32)
    for index in range(len(rows)):
        row, own = rows[index], (offsets[index], offsets[index + 1])
        piece = pieces[own[0] : own[1]]
        near = NEAR_CONTINUATION * delta
        if row["is_terminator"] or (row["angle"] > U_TURN and not published):
            # A stroke's sides run along continuations. A wisp of noise only brushes against one.
            ahead = row["tip"] + row["outward"] * (AHEAD * delta)
            goes_on = find_near(on_runs, ahead, AROUND * delta, found[:1])
            stays[index] = not goes_on and _touches(
                on_runs, piece, near, (0, 0), 1 if published else len(piece) // 2, found
            )
        else:
            stays[index] = _touches(on_runs, piece, near, (0, 0), 1, found) or _touches(
                on_pieces, piece, OVERLAP * delta, own, 1, found
            )
    return stays


def clear(rows: Array, samples: Samples, runs: Array, delta: float, published: bool) -> Array:
    """Drop the breakings that nothing supports, and the terminators inside an edge. Best rows first."""
    counts = 2 * rows["size"] + 2
    pieces = samples.vertices[
        vertex_indices(samples, rows["curve"], rows["sample"] - rows["size"], counts)
    ]
    offsets, sure = offsets_of(counts), np.count_nonzero(rows["log_nfa"] <= 0)
    on_runs = new_grid(
        samples.vertices[
            vertex_indices(samples, runs["curve"], runs["first"] - 1, runs["count"] + 2)
        ],
        AROUND * delta,
    )
    on_pieces = new_grid(pieces[: offsets[sure]], OVERLAP * delta)
    return rows.compress(_clear(rows, pieces, offsets, on_runs, on_pieces, delta, published))


@kernel
def _has_company(tips: Complexes, sure: Grid, radius: float) -> Booleans:
    company, found = np.empty(len(tips), np.bool_), np.empty(2, np.int32)
    for index in range(len(tips)):
        company[index] = find_near(sure, tips[index], radius, found) > (index < len(sure.points))
    return company


def drop_isolated(rows: Array, delta: float) -> Array:
    """Keep the breakings that have another within δ/2, as in Figure 15. Best rows first."""
    tips = rows["tip"].copy()
    sure = new_grid(tips[rows["log_nfa"] <= 0], ISOLATION * delta)
    return rows.compress(_has_company(tips, sure, ISOLATION * delta))


@kernel
def _merge(rows: Array, grid: Grid, delta: float) -> Booleans:
    taken, leads = np.zeros(len(rows), np.bool_), np.zeros(len(rows), np.bool_)
    found = np.empty(len(rows), np.int32)
    for index in range(len(rows)):
        if taken[index]:
            continue
        leader = rows[index]
        fan = min(1 / max(math.cos(leader["angle"] / 2), 1e-9), WIDEST_FAN)
        radius, centre = SAME_CORNER * delta * fan, leader["corner"]
        # The best level line may be an outer one, so move to the middle of the cluster first.
        for _ in range(3):
            total, members = grid.points[index], 1
            for k in found[: find_near(grid, centre, radius, found)]:
                if k != index and not taken[k] and rows[k]["log_nfa"] <= 0:
                    total, members = total + grid.points[k], members + 1
            centre = total * (1 / members)
        for k in found[: find_near(grid, centre, radius, found)]:
            if not taken[k] and rows[k]["log_nfa"] <= 0:
                leader["is_terminator"] |= rows[k]["is_terminator"] and leader["angle"] > U_TURN
            taken[k] = True
        taken[index], leads[index], leader["corner"] = True, True, centre
    return leads


def merge(rows: Array, delta: float) -> Array:
    """Let the best breaking of each cluster stand for it, at its mean position. Best rows first."""
    grid = new_grid(rows["corner"].copy(), SAME_CORNER * WIDEST_FAN * delta)
    return rows.compress(_merge(rows, grid, delta))
