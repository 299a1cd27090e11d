"""Section 6.2: drop the breakings that nothing supports, and the terminators inside an edge.

Only breakings and continuations of ε = 1 are evidence for others, so the results nest as ε falls.
"""

import cmath
import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Integers, offsets_of
from ...._compute.jit import kernel, subkernel
from ....geometry.neighbours import Grid, find_near, new_grid
from ....geometry.pieces import vertex_indices
from ....geometry.sampling import Samples
from ..paper import AHEAD, AROUND, CLOSE_TO_BREAKING, CLOSE_TO_CONTINUATION, SAME_PIXEL

# A turn this sharp is the end of a level set inside an edge just as a terminator is, however wide.
U_TURN = 5 * math.pi / 6
ALONG = math.cos(math.radians(12))  # a continuation within this angle of a stroke runs along it


class Rule(NamedTuple):
    """How clearing departs from the paper's."""

    of_image: bool  # every U-turn is cleared as a terminator is
    voted: bool  # votes will be the support, so only the U-turns inside a stroke go


def list_evidence(samples: Samples, rows: Array, runs: Array, rule: Rule) -> tuple[Complexes, ...]:
    """The vertices of the breakings' pieces, those of the continuations, and the latter's tangents."""
    firsts, counts = rows["sample"] - rows["size"], _piece_sizes(rows, rule)
    pieces = samples.vertices[vertex_indices(samples, rows["curve"], firsts, counts)]
    firsts, counts = runs["first"] - 1, runs["count"] + 2
    vertices = samples.vertices[vertex_indices(samples, runs["curve"], firsts, counts)]
    chords = np.diff(vertices, prepend=0, append=0)
    chords[offsets_of(counts)] = 0
    return pieces, vertices, chords[:-1] + chords[1:]


def _piece_sizes(rows: Array, rule: Rule) -> Integers:
    return (2 * rows["size"] + 2) * (not rule.voted)


@subkernel
def _touches(
    grid: Grid, piece: Complexes, radius: float, own: tuple[int, int], found: Array
) -> bool:
    """Whether a piece is near a point of the grid outside the range `own`."""
    for point in piece:
        for k in found[: find_near(grid, point, radius, found[: own[1] - own[0] + 1])]:
            if not own[0] <= k < own[1]:
                return True
    return False


@subkernel
def _goes_on(row: Array, grid: Grid, tangents: Complexes, voted: bool, found: Array) -> bool:
    """Whether a breaking points into a continuation or, if voted, along both sides of a stroke."""
    outward, up, down = cmath.rect(1.0, row["direction"]), False, False
    ahead = row["tip"] + outward * (AHEAD * row["delta"])
    count = find_near(grid, ahead, AROUND * row["delta"], found if voted else found[:1])
    for k in found[:count]:
        tangent = tangents[k] * outward.conjugate()
        if tangent.real**2 > ALONG**2 * (tangent.real**2 + tangent.imag**2):
            up, down = up | (tangent.real > 0), down | (tangent.real < 0)
    return up & down if voted else count > 0


@kernel
def _clear(
    rows: Array,
    order: Integers,
    pieces: Complexes,
    offsets: Integers,
    in_grid: Integers,
    grids: tuple[Grid, Grid],
    tangents: Complexes,
    rule: Rule,
) -> Booleans:
    stays, (continuations, breakings) = np.empty(len(rows), np.bool_), grids
    found = np.empty(len(pieces) + len(tangents) + 1, np.int32)
    for index in order:
        row, own = rows[index], (in_grid[index], in_grid[index + 1])
        piece, delta = pieces[offsets[index] : offsets[index + 1]], row["delta"]
        close = CLOSE_TO_CONTINUATION * delta
        kept = rule.voted or _touches(continuations, piece, close, (0, 0), found)
        if row["is_terminator"] or (rule.of_image and abs(row["turn"]) > U_TURN):
            stays[index] = kept and not _goes_on(row, continuations, tangents, rule.voted, found)
        else:
            stays[index] = kept or _touches(breakings, piece, CLOSE_TO_BREAKING * delta, own, found)
    return stays


def clear(
    rows: Array, rule: Rule, pieces: Complexes, vertices: Complexes, tangents: Complexes
) -> Array:
    """The breakings that stay, given what `list_evidence` lists."""
    counts, delta = _piece_sizes(rows, rule), rows["delta"].max(initial=1e-300)
    meaningful = rows["log_nfa"] <= 0
    evidence, in_grid = pieces[np.repeat(meaningful, counts)], offsets_of(counts * meaningful)
    grids = new_grid(vertices, AROUND * delta), new_grid(evidence, CLOSE_TO_BREAKING * delta)
    order = np.argsort(rows["tip"].imag)  # neighbours in turn, so that the grids stay in the cache
    stays = _clear(rows, order, pieces, offsets_of(counts), in_grid, grids, tangents, rule)
    return rows.compress(stays)


def drop_isolated(rows: Array) -> Array:
    """Keep the breakings that have another within δ/2, as in Figure 15."""
    from scipy.spatial import KDTree

    tips, meaningful = np.column_stack([rows["tip"].real, rows["tip"].imag]), rows["log_nfa"] <= 0
    near = KDTree(tips[meaningful]).query_ball_point(
        tips, SAME_PIXEL * rows["delta"], return_length=True
    )
    return rows.compress(near > meaningful)
