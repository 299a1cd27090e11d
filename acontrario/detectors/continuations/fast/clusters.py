"""One detection for each cluster of breakings, as the paper's conclusion proposes.

Each level line through a corner reports it, at one sample or two and at one δ or several. Only
breakings of ε = 1 move or take over a cluster, so the results nest as ε falls.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ...._compute.arrays import Array, Booleans, Complexes, Floats, Integers, as_pairs
from ...._compute.jit import kernel, subkernel
from ....geometry.neighbours import Grid, find_near, new_grid
from ....geometry.sampling import Sampling
from ....results.curves import Curves
from .clearing import U_TURN

# A corner's lines span this many times Q, which blocks of JPEG do not, and this share of all the
# levels. `benchmarks/corners.py` shows how count and repeatability trade against these.
CLUSTER_STEPS, CLUSTER_SHARE, U_TURN_VOTE = 6, 0.08, 0.55
# A cluster starts as the breakings within the finest δ of its centre, or within this share of the δ
# of its best one, up to twice as far.
COARSE_CLUSTER = 1 / 8
# A sharp corner's level lines fan out along its bisector, up to this many times further.
WIDEST_FAN = 2.0
# Blur fans them out further still. A cluster grows by half, up to seven times, while that brings in
# two levels that it lacks. A neighbouring corner only repeats the same levels.
GROWTH, GROWTHS, NEW_LEVELS = 1.5, 7, 2
# The weight of a squared distance along a corner's bisector, against one across it.
ALONG_BISECTOR = 0.2
SHIFTS = 4  # of a cluster's centre toward its members
PASSAGE = 2.0  # in δ along a track: further on, it passes the same place again
PARALLEL = math.radians(170)  # sides that turn back this far are those of one stroke


class _Members(NamedTuple):
    """The breakings, best first."""

    corners: Complexes
    axes: Complexes  # the square of each one's direction, which opposite directions share
    levels: Integers
    votes: Floats
    meaningful: int  # how many have ε = 1
    heard: Floats  # room for the vote of each level


class _Cluster(NamedTuple):
    centre: complex
    radius: float
    slack: float  # by how much the bisector of a member may miss the centre


@subkernel
def _is_within(offset: complex, radius: float) -> bool:
    return offset.real**2 + offset.imag**2 <= radius**2


@subkernel
def _squared_distances(members: _Members, k: int, centre: complex) -> tuple[float, float]:
    """From a breaking to a point, across its bisector and along it."""
    offset = members.corners[k] - centre
    squared = offset.real**2 + offset.imag**2
    excess = (offset * offset * members.axes[k].conjugate()).real
    return (squared - excess) / 2, (squared + excess) / 2


@subkernel
def _belongs(members: _Members, k: int, cluster: _Cluster) -> bool:
    """Whether a breaking is near a centre, and points at it. The end of the next stripe does not."""
    across, along = _squared_distances(members, k, cluster.centre)
    points_at_it = across <= cluster.slack**2 + ALONG_BISECTOR * along
    return points_at_it & (across + along <= cluster.radius**2)


@subkernel
def _resized(cluster: _Cluster, radius: float) -> _Cluster:
    return _Cluster(cluster.centre, radius, cluster.slack)


@subkernel
def _list_free(
    rows: Array, along: Complexes, best: int, taken: Booleans, found: Array, count: int
) -> int:
    """Keep the breakings found that no cluster has taken, and that are not from another passage."""
    kept = 0
    for k in found[:count]:
        reach = PASSAGE * max(rows[k]["delta"], rows[best]["delta"])
        apart = not _is_within(along[k] - along[best], reach)
        found[kept] = k
        kept += not (taken[k] or (apart and rows[k]["curve"] == rows[best]["curve"]))
    return kept


@subkernel
def _centred(members: _Members, near: Array, cluster: _Cluster) -> _Cluster:
    """Move to the point that is nearest to the members' corners, and above all to their bisectors.

    That is the mean for a single fan, and the crossing for several. In complex numbers, the weighted
    least squares are a c - b conj(c) = s.
    """
    skew = (1 - ALONG_BISECTOR) / (1 + ALONG_BISECTOR)
    for _ in range(SHIFTS):
        a, b, s = 0, 0j, 0j
        for k in near:
            if k < members.meaningful and _belongs(members, k, cluster):
                offset, axis = members.corners[k] - cluster.centre, skew * members.axes[k]
                a, b, s = a + 1, b + axis, s + offset - axis * offset.conjugate()
        shift = (a * s + b * s.conjugate()) * (1 / (a * a - b.real**2 - b.imag**2)) if a else 0j
        cluster = _Cluster(cluster.centre + shift, cluster.radius, cluster.slack)
    return cluster


@subkernel
def _count_levels(members: _Members, near: Array, cluster: _Cluster, growths: int) -> int:
    """How many levels report a cluster, once it has grown so many times."""
    count, levels, heard = 0, members.levels, members.heard
    grown = _resized(cluster, GROWTH**growths * cluster.radius)
    for k in near:
        heard[levels[k]] = 0
    for k in near:
        if k < members.meaningful and _belongs(members, k, grown):
            count, heard[levels[k]] = count + (heard[levels[k]] == 0), 1
    return count


@subkernel
def _grown(members: _Members, near: Array, cluster: _Cluster) -> _Cluster:
    for _ in range(GROWTHS):
        inside = _count_levels(members, near, cluster, 0)
        # The first ring may be the gap between the fans of a crossing, so the second is tried too.
        first = _count_levels(members, near, cluster, 1)
        second = _count_levels(members, near, cluster, 2)
        if max(first - inside, (second - inside) / 2) < NEW_LEVELS:
            break
        cluster = _centred(members, near, _resized(cluster, GROWTH * cluster.radius))
    return cluster


@subkernel
def _deciding_vote(
    members: _Members, near: Array, centre: complex, delta: float, needed: int
) -> int:
    """Hear the breakings, best first. Returns the one that completes the votes, or -1.

    A level gives the largest of its votes. Each fades with distance, as a Gaussian of σ = δ/2, so
    that a small move changes little. The total is rounded.
    """
    levels, heard, last, total = members.levels, members.heard, -1, 0.5
    for k in near:
        heard[levels[k]] = 0
    while total < needed:
        previous, last = last, len(levels)
        for k in near:
            last = k if previous < k < last else last
        if last == len(levels):
            return -1
        across, along = _squared_distances(members, last, centre)
        vote = members.votes[last] * math.exp(-2 * (across + ALONG_BISECTOR * along) / delta**2)
        gain = max(vote - heard[levels[last]], 0)
        total, heard[levels[last]] = total + gain, heard[levels[last]] + gain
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
        count = find_near(grids[0], best["corner"], 2 * WIDEST_FAN * delta, found)
        near = found[: _list_free(rows, along, index, taken, found, count)]
        cluster = _Cluster(best["corner"], fan * delta, delta + best["width"] / 2)
        cluster = _centred(members, near, cluster)
        last = _deciding_vote(members, near, cluster.centre, delta, needed) if needed > 1 else index
        log_nfas[index] = rows[max(last, index)]["log_nfa"] if last >= 0 else np.inf
        meaningful = log_nfas[index] <= 0
        if meaningful:
            count = find_near(grids[1], cluster.centre, GROWTH**GROWTHS * cluster.radius, found)
            near = found[: _list_free(rows, along, index, taken, found, count)]
            cluster = _grown(members, near, cluster)
        # A stroke's end also stands for the tips of its inner lines, and for its two square corners.
        end = WIDEST_FAN * delta + best["width"] / 2 if best["width"] and meaningful else 0.0
        covered = _resized(cluster, max(cluster.radius, end))
        for k in near:
            taken[k] = meaningful and _belongs(members, k, cluster)
            # A longer δ places the same corner less well.
            coarse = _is_within(members.corners[k] - cluster.centre, meaningful * rows[k]["delta"])
            hidden[k] |= coarse or _belongs(members, k, covered)
            if taken[k] and k < members.meaningful and abs(best["turn"]) > U_TURN:
                best["is_terminator"] |= rows[k]["is_terminator"]
        best["corner"] = cluster.centre
    return log_nfas


def _positions_along(rows: Array, sampling: Sampling) -> Complexes:
    """Points as far apart as the breakings are along their track. In an image, only place counts."""
    if sampling.given.in_pixels:
        return np.zeros(len(rows), np.complex128)
    lengths, closed = sampling.lengths[rows["curve"]], sampling.curves.closed[rows["curve"]]
    counts = np.floor(lengths / rows["delta"])
    shares = (rows["sample"] + 1) / counts
    return np.asarray(lengths * np.where(closed, np.exp(2j * np.pi * shares) / (2 * np.pi), shares))


def levels_needed(lines: Curves) -> int:
    """How many levels must report a corner: those that span well over rounding, and over shading."""
    quantization = lines.statistics.get("quantization", 0)
    levels: Any = np.unique(lines.levels) if quantization and lines.levels is not None else []
    if len(levels) < 2:
        return 1
    span = max(CLUSTER_STEPS * quantization, CLUSTER_SHARE * np.ptp(levels))
    return min(math.ceil(span / np.median(np.diff(levels)) - 1e-6), len(levels))


def merge(rows: Array, sampling: Sampling, needed: int, log_tests: float) -> Array:
    """Give each cluster's best breaking its centre and NFA, and the others an infinite NFA.

    Rows come and go best first. A cluster has the NFA at which it gets the votes `needed`. A corner
    has one, or two if it would be meaningful even among Ns² tests. A U-turn has less, since level
    sets end all along a stroke, and its wide gap is easily meaningful.
    """
    curves, given = rows["curve"].copy(), sampling.given
    levels = curves if given.levels is None else given.levels[sampling.sources(curves)]
    numbers = np.unique(levels, return_inverse=True)[1]
    u_turns = (abs(rows["turn"]) > U_TURN) | (rows["is_terminator"] > 0)
    votes = np.where(u_turns, U_TURN_VOTE, 1.0 + (rows["log_nfa"] <= -log_tests))
    corners, axes = rows["corner"].copy(), np.exp(2j * rows["direction"])
    meaningful = int(np.count_nonzero(rows["log_nfa"] <= 0))
    members = _Members(corners, axes, numbers, votes, meaningful, np.empty(len(rows)))
    finest = sampling.deltas(curves)
    deltas = np.clip(COARSE_CLUSTER * rows["delta"], finest, 2 * finest)
    reach = WIDEST_FAN * deltas.max()
    grids = new_grid(corners, 2 * reach), new_grid(corners, GROWTH**GROWTHS * reach)
    rows["log_nfa"] = _merge(rows, members, deltas, _positions_along(rows, sampling), needed, grids)
    rows["is_terminator"] |= abs(rows["turn"]) > PARALLEL
    if given.image_shape is not None:  # sides may meet outside the picture
        halves = np.array(given.image_shape[::-1]) / 2
        outside = abs(as_pairs(rows["corner"].copy()) + 0.5 - halves) > halves + 0.5
        rows["log_nfa"][outside.any(axis=1)] = np.inf
    return rows.take(np.argsort(rows["log_nfa"], kind="stable"))
