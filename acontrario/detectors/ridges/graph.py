"""Join strokes where they touch, into curves that run from node to node.

An edge is a piece of a stroke between two nodes. Arm 2k is the start of edge k, and 2k + 1 its end.
"""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Complexes, Floats, Integers, offsets_of, owners_of
from ..._compute.jit import kernel, subkernel
from ...geometry.neighbours import find_near, new_grid
from .ends import outward
from .scale_space import Reader, Record
from .strokes import FINER, Strokes, end_rows

# Found by benchmarks/ridge_constants.py.
SHORTEST_LOOP = 10  # in points
MOST_SCALE_RATIO = 8  # between lines that meet: a far thinner one is a detail on the other
TOUCHING = 3.5  # in σ, from a stroke that was cut at an earlier line to that line
AHEAD_COST = 0.2  # of a distance straight ahead, against one to the side
LATER_COST = 3.0  # in σ, for joining a later line than the one that a stroke was cut at
LEAST_SINE = 0.6  # strokes that meet at a smaller angle are taken to hide no more of each other
SAME_NODE = 1.5  # two joints are one if they are nearer than this many times the ink that they hide
ON_INK = 0.7  # the share of its arms' contrast that a node has
LEAST_CORNER = 0.7  # in radians: two arms that turn by less continue one another
CLEARANCE = 1.3  # in radii of a node: its arms run straight to it from this far


class Network(NamedTuple):
    points: Array
    offsets: Integers
    nodes: Integers  # (n, 2)


@subkernel
def _contact_cost(end: Record, last: Record, side: int, other: Record, place: complex) -> float:
    """How far a place on another stroke is from straight ahead; infinite if no ink leads there."""
    sigma, larger = last["sigma"], max(last["sigma"], other["sigma"])
    offset = (place - end["anchor"]) * end["direction"].conjugate()
    beyond = offset - min(max(offset.real, 0.0), end["reach"])
    allowed = (min(other["width"], 6 * sigma) + larger + 1) / 2
    is_reached = beyond.real**2 + beyond.imag**2 < allowed**2 or (
        last["touches"][side] and abs(place - last["point"]) < TOUCHING * larger
    )
    if not is_reached or larger > MOST_SCALE_RATIO * min(sigma, other["sigma"]):
        return np.inf
    # A stroke that was cut at an earlier line joins that line, rather than its own other half.
    is_later = last["touches"][side] and other["path"] >= last["path"]
    aside = max(abs(offset.imag) - other["sigma"] / 2, 0.0)
    return float(aside + AHEAD_COST * abs(offset.real) + LATER_COST * sigma * is_later)


@kernel
def _touch(
    strokes: Strokes,
    places: Complexes,
    rows: Integers,
    radius: float,
    contacts: Integers,
    costs: Floats,
) -> None:
    """Let each end choose the best of some places, which stand for the points `rows`."""
    grid, near = new_grid(places, radius), np.empty(256, np.int64)
    for stroke in range(len(strokes.ends)):
        start, stop = strokes.offsets[stroke], strokes.offsets[stroke + 1]
        for side in range(2):
            end, own = strokes.ends[stroke, side], stop - 1 if side else start
            last = strokes.points[own]
            if not radius / (20 * MOST_SCALE_RATIO) < last["sigma"] < radius * MOST_SCALE_RATIO / 3:
                continue
            for probe in range(math.ceil(max(end["reach"], TOUCHING * last["sigma"]) / radius) + 1):
                centre = end["anchor"] + end["direction"] * probe * radius
                for k in near[: find_near(grid, centre, radius, near)]:
                    if not (start <= rows[k] < stop and abs(rows[k] - own) < SHORTEST_LOOP):
                        cost = _contact_cost(end, last, side, strokes.points[rows[k]], places[k])
                        if cost < costs[stroke, side]:
                            contacts[stroke, side], costs[stroke, side] = rows[k], cost


def find_contacts(strokes: Strokes) -> Integers:
    """For both ends of each stroke, the point that it runs into, or -1."""
    rows = np.append(np.arange(len(strokes.points)), end_rows(strokes.offsets))
    places = np.append(strokes.points["point"], strokes.ends["tip"])
    contacts, costs = np.full(strokes.ends.shape, -1), np.full(strokes.ends.shape, np.inf)
    octaves = strokes.points["level"][rows] // 2
    for octave in np.flatnonzero(np.bincount(octaves)):
        chosen = np.flatnonzero(octaves == octave)
        _touch(strokes, places[chosen], rows[chosen], 5.0 * 2**octave, contacts, costs)
    return contacts


@kernel
def label_groups(count: int, firsts: Integers, seconds: Integers) -> Integers:
    """For each item, the smallest item that the pairs connect it to."""
    labels = np.arange(count)
    for k in range(len(firsts)):
        a, b = firsts[k], seconds[k]
        while labels[a] != labels[b]:
            if labels[a] < labels[b]:
                a, b = b, a
            labels[a], a = labels[b], labels[a]
    for k in range(count):
        labels[k] = labels[labels[k]]
    return labels


def _sums(labels: Integers, values: Complexes, count: int) -> Complexes:
    return np.bincount(labels, values.real, count) + 1j * np.bincount(labels, values.imag, count)


def _cut_into_edges(strokes: Strokes) -> tuple[Integers, Integers, Complexes, Floats]:
    """The row and the node of each arm, and about where each node is and how far its ink goes."""
    points, contacts, lasts = strokes.points, find_contacts(strokes), end_rows(strokes.offsets)
    # A stroke is cut at its stations: its ends, and wherever another runs into it.
    is_joined = contacts >= 0
    stations = np.unique(np.append(lasts, contacts[is_joined]))
    ends, hosts = np.searchsorted(stations, lasts), np.searchsorted(stations, contacts[is_joined])
    guests, places, count = ends[is_joined], points["point"][stations], len(stations)
    places[ends] = strokes.ends["tip"]
    places[guests] = places[hosts]
    sizes = (points["width"] / 2 + points["sigma"])[stations].astype(float)
    covered = np.zeros(count)  # the length of its own stroke that another hides, each way
    sines = abs(
        (strokes.ends["direction"][is_joined].conj() * points["tangent"][stations[hosts]]).imag
    )
    np.maximum.at(covered, hosts, sizes[guests] / np.maximum(sines, LEAST_SINE))
    covered[guests] = np.maximum(covered[guests], np.minimum(sizes[hosts], covered[hosts]))

    # An edge that lies within the ink of a junction is part of that junction.
    firsts = np.delete(np.arange(count), ends[:, 1])
    is_short = abs(np.diff(places)[firsts]) < SAME_NODE * np.maximum(
        covered[firsts], covered[firsts + 1]
    )
    is_short &= np.diff(stations)[firsts] < SHORTEST_LOOP
    short = firsts[is_short]
    labels = label_groups(count, np.append(guests, short), np.append(hosts, short + 1))
    weights, radii = np.where(covered > 0, 1, 1e-6), np.zeros(count)
    guesses = _sums(labels, places * weights, count) / (np.bincount(labels, weights, count) + 1e-30)
    np.maximum.at(radii, labels, sizes)
    is_short |= (labels[firsts] == labels[firsts + 1]) & (np.diff(stations)[firsts] < SHORTEST_LOOP)
    arms = (firsts[~is_short, None] + np.arange(2)).ravel()
    return stations[arms], labels[arms], guesses, radii


def _place_nodes(
    points: Array, rows: Integers, nodes: Integers, guesses: Complexes, radii: Floats, read: Reader
) -> tuple[Complexes, Integers]:
    """Put each node where the tangents of its arms meet. Also returns the row where each arm leaves it.

    Near a node the profile is not a bar's, so each arm runs straight to it from further out.
    """
    places = points["point"]
    count, inward = len(guesses), np.tile([1, -1], len(rows) // 2)
    room, degrees = np.repeat(rows[1::2] - rows[::2], 2), np.bincount(nodes, minlength=count)
    ahead = rows[:, None] + inward[:, None] * np.minimum(np.arange(8), room[:, None] // 2)
    is_near = abs(places[ahead] - guesses[nodes, None]) <= CLEARANCE * radii[nodes, None]
    # A path may run past its true end, so all is skipped up to the last point that is near.
    skipped = np.minimum((is_near[:, :-1] * np.arange(1, 8)).max(axis=1), (room - 1) // 2)
    inner = rows + inward * skipped
    directions = outward(places, inner, inward, room - skipped)

    # Least squares, with a slight pull to the guess. Twice the part of z across d is z - d² conj(z).
    turns, offsets = directions**2, places[inner] - guesses[nodes]
    a, b = degrees + 0.05, _sums(nodes, turns, count)
    c = _sums(nodes, offsets - turns * offsets.conj(), count)
    moves = (a * c + b * c.conj()) / (a * a - abs(b) ** 2)
    meetings = guesses + (degrees > 1) * moves * np.minimum(1, radii / (abs(moves) + 1e-9))
    # The tangents of a bend meet off its ink, and two arms that continue one another have no corner.
    own = points.take(inner)
    crests, meets = read(own["level"] - FINER, np.column_stack([own["point"], meetings[nodes]])).T
    is_off = ~(
        np.bincount(nodes, meets - ON_INK * crests - (1 - ON_INK) * own["background"], count) > 0
    )
    is_smooth = (degrees == 2) & (is_off | (abs(_sums(nodes, directions, count)) < LEAST_CORNER))
    meetings[is_off] = guesses[is_off]
    meetings[is_smooth] = _sums(nodes, places[rows], count)[is_smooth] / 2
    return meetings, np.where(is_smooth[nodes], rows + inward * np.minimum(skipped, 1), inner)


def _chain(nodes: Integers) -> tuple[Integers, Integers]:
    """Order the edges into curves that pass through the nodes of degree 2.

    Returns the arm by which each edge is entered, and the offsets of the curves among them.
    """
    order = np.argsort(nodes, kind="stable")
    pairs = order[np.bincount(nodes)[nodes[order]] == 2].reshape(-1, 2)
    partners = np.full(len(nodes), -1)
    partners[pairs] = pairs[:, ::-1]
    following, seen = partners.tolist(), [False] * (len(nodes) // 2)
    arms: list[int] = []
    offsets = [0]
    for arm in np.argsort(partners >= 0, kind="stable").tolist():  # loops come last
        if not seen[arm // 2]:
            while arm >= 0 and not seen[arm // 2]:
                seen[arm // 2] = True
                arms.append(arm)
                arm = following[arm ^ 1]
            offsets.append(len(arms))
    return np.array(arms, np.int64), np.array(offsets)


def join(strokes: Strokes, read: Reader) -> Network:
    """The curves between junctions and free ends. Those that share a node share its point."""
    rows, nodes, guesses, radii = _cut_into_edges(strokes)
    meetings, rows = _place_nodes(strokes.points, rows, nodes, guesses, radii, read)
    arms, curves = _chain(nodes)
    # Each edge gives its first node and its own points, and the last of a curve its other node too.
    firsts, lasts = rows[arms], rows[arms ^ 1]
    counts = abs(lasts - firsts) + 2
    counts[curves[1:] - 1] += 1
    bounds = offsets_of(counts)
    edge = owners_of(bounds)
    along = (np.arange(bounds[-1]) - bounds[edge] - 1).clip(0, abs(lasts - firsts)[edge])
    points = strokes.points.take(firsts[edge] + np.sign(lasts - firsts)[edge] * along)
    ends = nodes[arms[end_rows(curves)] ^ [0, 1]]
    points["point"][bounds[:-1]] = meetings[nodes[arms]]
    points["point"][bounds[curves[1:]] - 1] = meetings[ends[:, 1]]
    return Network(points, bounds[curves], ends)
