"""Join strokes where they touch, into curves that run from node to node."""

import math

import numpy as np

from ..._compute.arrays import Array, Complexes, Floats, Integers, offsets_of, ranges
from ..._compute.jit import kernel
from ...geometry.neighbours import find_near, new_grid
from .measuring import Strokes

SHORTEST_LOOP = 10  # in points


@kernel
def _touch(
    strokes: Strokes,
    places: Complexes,
    rows: Integers,
    radius: float,
    contacts: Integers,
    costs: Floats,
) -> None:
    """Let each end choose, among some points, the one nearest to straight ahead whose ink it reaches."""
    grid, near = new_grid(places, radius), np.empty(256, np.int64)
    for stroke in range(len(strokes.ends)):
        start, stop = strokes.offsets[stroke], strokes.offsets[stroke + 1]
        for side in range(2):
            end, last = strokes.ends[stroke, side], stop - 1 if side else start
            sigma = strokes.points[last]["sigma"]
            for probe in range(math.ceil(end["reach"] / radius) + 1):
                centre = end["anchor"] + end["direction"] * min(probe * radius, end["reach"])
                for k in near[: find_near(grid, centre, radius, near)]:
                    row = rows[k]
                    if start <= row < stop and (abs(row - last) < SHORTEST_LOOP):
                        continue
                    offset = (places[k] - end["anchor"]) * end["direction"].conjugate()
                    beyond = offset.real - min(max(offset.real, 0.0), end["reach"])
                    other = strokes.points[row]
                    allowed = (min(other["width"], 6 * sigma) + max(other["sigma"], sigma) + 1) / 2
                    if not sigma / 6 < other["sigma"] < 10 * sigma:
                        continue
                    cost = abs(offset.imag) + 0.2 * abs(offset.real)
                    if beyond**2 + offset.imag**2 < allowed**2 and cost < costs[stroke, side]:
                        contacts[stroke, side], costs[stroke, side] = row, cost


def last_rows(offsets: Integers) -> Integers:
    return np.column_stack([offsets[:-1], offsets[1:] - 1])


def find_contacts(strokes: Strokes) -> Integers:
    """For both ends of each stroke, the point that it runs into, or -1."""
    rows = np.append(np.arange(len(strokes.points)), last_rows(strokes.offsets))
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


def _meeting_points(
    nodes: Integers, anchors: Complexes, directions: Complexes, guesses: Complexes, radii: Floats
) -> Complexes:
    """The point nearest to the tangents of each node's arms, by least squares."""
    count, turns, offsets = len(guesses), directions**2, anchors - guesses[nodes]
    # Twice the part of z across a direction d is z - d² conj(z).
    a, b = np.bincount(nodes, minlength=count) + 0.05, _sums(nodes, turns, count)
    c = _sums(nodes, offsets - turns * offsets.conj(), count)
    moves = (a * c + b * c.conj()) / (a * a - abs(b) ** 2)
    return guesses + moves * np.minimum(1, radii / (abs(moves) + 1e-9))


def _chain(nodes: Integers) -> tuple[Integers, Integers]:
    """Order the edges into curves that pass through nodes of degree 2.

    Arm 2k is the start of edge k, and 2k + 1 its end. Returns the arm by which each edge is entered,
    and where each curve starts among them.
    """
    order = np.argsort(nodes, kind="stable")
    pairs = order[np.bincount(nodes)[nodes[order]] == 2].reshape(-1, 2)
    partners = np.full(len(nodes), -1)
    partners[pairs] = pairs[:, ::-1]
    following, seen = partners.tolist(), [False] * (len(nodes) // 2)
    arms, starts = [], []
    for arm in np.argsort(partners >= 0, kind="stable").tolist():  # loops come last
        if not seen[arm // 2]:
            starts.append(len(arms))
            while arm >= 0 and not seen[arm // 2]:
                seen[arm // 2] = True
                arms.append(arm)
                arm = following[arm ^ 1]
    return np.array(arms, np.int64), np.array([*starts, len(arms)])


def join(strokes: Strokes, contacts: Integers) -> tuple[Array, Integers, Integers]:
    """The points of the curves, where each starts, and its two nodes."""
    points, lasts, is_joined = strokes.points, last_rows(strokes.offsets), contacts >= 0
    places = points["point"]
    # A stroke is cut into edges at its stations: its ends, and wherever another touches it.
    stations = np.unique(np.append(lasts, contacts[is_joined]))
    ends, touched = np.searchsorted(stations, lasts), np.searchsorted(stations, contacts[is_joined])
    spots, is_shared = places[stations], np.zeros(len(stations), bool)
    spots[ends] = strokes.ends["tip"]
    spots[ends[is_joined]] = spots[touched]
    is_shared[touched] = is_shared[ends[is_joined]] = True
    sizes = (points["width"] / 2 + points["sigma"])[stations].astype(float)
    covered = np.zeros(len(stations))
    np.maximum.at(covered, touched, sizes[ends[is_joined]])
    covered[ends[is_joined]] = np.maximum(
        covered[ends[is_joined]], np.minimum(sizes[touched], covered[touched])
    )
    firsts = np.delete(np.arange(len(stations)), ends[:, 1])
    # An edge that lies within the ink of a junction is part of that junction.
    is_short = (
        abs(spots[firsts + 1] - spots[firsts])
        < 1.5 * np.maximum(covered[firsts], covered[firsts + 1])
    ) & (np.diff(stations)[firsts] < SHORTEST_LOOP)
    short, count = firsts[is_short], len(stations)
    labels = label_groups(count, np.append(ends[is_joined], short), np.append(touched, short + 1))
    arms = (firsts[~is_short, None] + np.arange(2)).ravel()
    nodes, weights = labels[arms], np.where(is_shared, 1, 1e-6)
    guesses = _sums(labels, spots * weights, count) / (np.bincount(labels, weights, count) + 1e-30)
    radii = np.zeros(count)
    np.maximum.at(radii, labels, sizes)

    # Near a node the profile is not a bar's, so each arm runs straight to it from further out.
    rows, inward = stations[arms], np.tile([1, -1], len(arms) // 2)
    room = np.repeat(rows[1::2] - rows[::2], 2)
    is_free = np.bincount(nodes)[nodes] == 1
    ahead = rows[:, None] + inward[:, None] * np.minimum(np.arange(8), room[:, None] // 2)
    clear = abs(places[ahead] - guesses[nodes, None]) > 1.3 * radii[nodes, None]
    clear[:, -1] = True
    skipped = np.minimum(np.argmax(clear, axis=1), (room - 1) // 2)
    rows = rows + inward * skipped
    chords = places[rows] - places[rows + inward * np.minimum(4, room - skipped)]
    directions = chords / (abs(chords) + 1e-9)
    meetings = _meeting_points(
        nodes[~is_free], places[rows[~is_free]], directions[~is_free], guesses, radii
    )

    entered, starts = _chain(nodes)
    counts = abs(rows[entered ^ 1] - rows[entered]) + 2
    is_last = np.zeros(len(entered), bool)
    is_last[starts[1:] - 1] = True
    bounds = offsets_of(counts + is_last)
    edge = np.repeat(np.arange(len(entered)), counts + is_last)
    along = (np.arange(bounds[-1]) - bounds[edge] - 1).clip(0, counts[edge] - 2)
    joined = points.take(rows[entered][edge] + inward[entered][edge] * along)
    curve_nodes = np.column_stack([nodes[entered[starts[:-1]]], nodes[entered[is_last] ^ 1]])
    joined["point"][bounds[:-1]] = meetings[nodes[entered]]
    joined["point"][bounds[starts[1:]] - 1] = meetings[curve_nodes[:, 1]]
    return joined, bounds[starts], curve_nodes
