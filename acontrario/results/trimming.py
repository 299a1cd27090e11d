"""Cutting stretches out of contours, which keep the arcs that validate them."""

import numpy as np

from .._compute.arrays import Booleans, cyclic_ranges, offsets_of
from .curves import Curves


def remove_points(curves: Curves, dropped: Booleans, fewest: int) -> Curves:
    """The stretches of at least `fewest` points that remain, each with the arcs that reach into it."""
    assert curves.arcs is not None
    # Whether each point is on one stretch with the point before.
    linked = np.concatenate([[False], ~(dropped[1:] | dropped[:-1]), [False]])
    linked[curves.offsets] = False
    starts = np.flatnonzero(~dropped & ~linked[:-1])
    stops = np.flatnonzero(~dropped & ~linked[1:]) + 1
    sources, counts = np.searchsorted(curves.offsets, starts, side="right") - 1, stops - starts
    firsts, sizes = starts - curves.offsets[sources], (curves.point_counts - curves.closed)[sources]

    # On a loop, the stretch that ends at the repeated point goes on into the one that starts there.
    leading = np.searchsorted(sources, sources)
    joins = (
        curves.closed[sources] & (firsts > 0) & (firsts + counts > sizes) & (firsts[leading] == 0)
    )
    counts[joins] += counts[leading[joins]] - 1
    counts[leading[joins]] = 0
    sources, firsts, counts, sizes = (
        each[counts >= fewest] for each in (sources, firsts, counts, sizes)
    )

    pieces = curves[sources]
    assert pieces.arcs is not None
    arcs, piece = pieces.arcs, pieces.arcs["curve"]
    spans, first = arcs["last"] - arcs["first"], arcs["first"] - firsts[piece]
    looped = pieces.closed[piece]
    first = np.where(looped & (first + spans < 0), first + sizes[piece], first)
    first = np.where(looped & (first >= counts[piece]), first - sizes[piece], first)
    arcs["first"], arcs["last"] = first, first + spans
    arcs = arcs.compress((first < counts[piece]) & (first + spans >= 0))
    log_nfa = np.full(len(pieces), np.inf)
    np.minimum.at(log_nfa, arcs["curve"], arcs["log_nfa"])
    rows = cyclic_ranges(curves.offsets[sources], firsts, counts, sizes)
    points = curves.points.take(rows, axis=0)
    return pieces._replace(points=points, offsets=offsets_of(counts), log_nfa=log_nfa, arcs=arcs)
