"""Section 6.2: drop the breakings that nothing supports, and the terminators inside an edge.

Only breakings and continuations of ε = 1 are evidence for others, so the results nest as ε falls.
"""

import cmath
import math

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Integers, offsets_of
from ...._compute.jit import kernel, subkernel
from ....geometry.neighbours import Grid, find_near, new_grid
from ..paper import AHEAD, AROUND, CLOSE_TO_BREAKING, CLOSE_TO_CONTINUATION, SAME_PIXEL

# A turn this sharp is the end of a level set inside an edge just as a terminator is, however wide.
U_TURN = 5 * math.pi / 6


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
    order: Integers,
    pieces: Complexes,
    offsets: Integers,
    in_grid: Integers,
    continuations: Grid,
    breakings: Grid,
    published: bool,
) -> Booleans:
    stays, found = np.empty(len(rows), np.bool_), np.empty(len(pieces) + 1, np.int32)
    for index in order:
        row, own = rows[index], (in_grid[index], in_grid[index + 1])
        piece, delta = pieces[offsets[index] : offsets[index + 1]], row["delta"]
        close = CLOSE_TO_CONTINUATION * delta
        if row["is_terminator"] or (abs(row["turn"]) > U_TURN and not published):
            ahead = row["tip"] + cmath.rect(AHEAD * delta, row["direction"])
            goes_on = find_near(continuations, ahead, AROUND * delta, found[:1])
            # A stroke's sides run along continuations. A wisp of noise only brushes against one.
            enough = 1 if published else len(piece) // 2
            stays[index] = not goes_on and _touches(
                continuations, piece, close, (0, 0), enough, found
            )
        else:
            stays[index] = _touches(continuations, piece, close, (0, 0), 1, found) or _touches(
                breakings, piece, CLOSE_TO_BREAKING * delta, own, 1, found
            )
    return stays


def clear(rows: Array, pieces: Complexes, continuations: Complexes, published: bool) -> Array:
    """The breakings that stay, given the vertices of their pieces and of the continuations."""
    counts, delta = 2 * rows["size"] + 2, rows["delta"].max(initial=1e-300)
    meaningful = rows["log_nfa"] <= 0
    evidence, in_grid = pieces[np.repeat(meaningful, counts)], offsets_of(counts * meaningful)
    grids = new_grid(continuations, AROUND * delta), new_grid(evidence, CLOSE_TO_BREAKING * delta)
    order = np.argsort(rows["tip"].imag)  # neighbours in turn, so that the grids stay in the cache
    return rows.compress(
        _clear(rows, order, pieces, offsets_of(counts), in_grid, *grids, published)
    )


def drop_isolated(rows: Array) -> Array:
    """Keep the breakings that have another within δ/2, as in Figure 15."""
    from scipy.spatial import KDTree

    tips, meaningful = np.column_stack([rows["tip"].real, rows["tip"].imag]), rows["log_nfa"] <= 0
    near = KDTree(tips[meaningful]).query_ball_point(
        tips, SAME_PIXEL * rows["delta"], return_length=True
    )
    return rows.compress(near > meaningful)
