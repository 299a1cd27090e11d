"""Keep each edge once, from the finest scale and first channel that finds it well."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Booleans, Complexes, Integers, as_complex, offsets_of, ranges
from ..curves import Curves, concatenate
from ..jit import kernel
from ..neighbours import Grid, find_near, new_grid

# In pixels of the coarser plane. Blur pushes the two sides of a thin line about one pixel apart.
SAME_EDGE = 1.5
PARALLEL = 0.7  # least |cosine| between two views of one edge
# Contours that barely pass, and find under this share of a coarser one, are mere fragments of it.
WELL, SURE_LOG_NFA = 0.5, -8.0
FEWEST_NEW_POINTS = 4


def _tangents(curves: Curves) -> Complexes:
    points, index, counts = (
        as_complex(curves.points),
        np.arange(len(curves.points)),
        curves.point_counts,
    )
    before = np.maximum(index - 2, np.repeat(curves.offsets[:-1], counts))
    after = np.minimum(index + 2, np.repeat(curves.offsets[1:] - 1, counts))
    steps = points[after] - points[before]
    return np.asarray(steps / (abs(steps) + 1e-300))


@kernel
def _repeats(
    points: Complexes, tangents: Complexes, others: Grid, their_tangents: Complexes
) -> Booleans:
    repeats, found = np.zeros(len(points), np.bool_), np.empty(len(others.points) + 1, np.int32)
    for index in range(len(points)):
        for k in found[: find_near(others, points[index], others.cell / 2, found)]:
            repeats[index] |= abs((tangents[index] * their_tangents[k].conjugate()).real) > PARALLEL
    return repeats


def _repeated_points(curves: Curves, others: Curves, radius: float) -> Booleans:
    grid = new_grid(as_complex(others.points), radius)
    return _repeats(as_complex(curves.points), _tangents(curves), grid, _tangents(others))


def _owners(curves: Curves) -> Integers:
    return np.repeat(np.arange(len(curves)), curves.point_counts)


def _share(curves: Curves, flags: Booleans) -> np.ndarray:
    return np.bincount(_owners(curves), flags, len(curves)) / curves.point_counts


def _without(curves: Curves, dropped: Booleans) -> Curves:
    """The stretches that remain, each with the arcs that reach into it."""
    assert curves.arcs is not None
    owners, kept = _owners(curves), ~dropped
    starts = np.flatnonzero(kept & (np.diff(owners, prepend=-1) > 0) | kept & np.roll(dropped, 1))
    stops = (
        np.flatnonzero(
            kept & (np.diff(owners, append=len(curves)) > 0) | kept & np.roll(dropped, -1)
        )
        + 1
    )
    sources, counts = owners[starts], stops - starts
    firsts, sizes = starts - curves.offsets[sources], (curves.point_counts - curves.closed)[sources]

    # On a loop, the stretch that ends at the repeated point goes on into the one that starts there.
    leading = np.searchsorted(sources, sources)
    joins = (
        curves.closed[sources] & (firsts > 0) & (firsts + counts > sizes) & (firsts[leading] == 0)
    )
    counts[joins] += counts[leading[joins]] - 1
    counts[leading[joins]] = 0
    sources, firsts, counts, sizes = (
        each[counts >= FEWEST_NEW_POINTS] for each in (sources, firsts, counts, sizes)
    )

    pieces = curves[sources]
    assert pieces.arcs is not None
    arcs, piece = pieces.arcs, pieces.arcs["curve"]
    spans, first = arcs["last"] - arcs["first"], arcs["first"] - firsts[piece]
    looped = pieces.closed[piece]
    first = np.where(looped & (first + spans < 0), first + sizes[piece], first)
    first = np.where(looped & (first >= counts[piece]), first - sizes[piece], first)
    arcs["first"], arcs["last"] = first, first + spans
    arcs = arcs[(first < counts[piece]) & (first + spans >= 0)]
    log_nfa = np.full(len(pieces), np.inf)
    np.minimum.at(log_nfa, arcs["curve"], arcs["log_nfa"])
    rows = ranges(firsts, counts) % np.repeat(sizes, counts) + np.repeat(
        curves.offsets[sources], counts
    )
    return Curves(
        curves.points[rows],
        offsets_of(counts),
        log_nfa=log_nfa,
        scales=pieces.scales,
        channels=pieces.channels,
        arcs=arcs,
    )


def merge_planes(planes: Sequence[Curves]) -> Curves:
    """Merge the contours of planes given from the most to the least preferred."""
    merged = planes[0]
    for new in planes[1:]:
        if not len(new):
            continue
        assert new.scales is not None
        radius = SAME_EDGE * float(new.scales[0])
        repeated = _repeated_points(new, merged, radius)
        share = _share(new, repeated)
        better = new[(share > 0) & (share < WELL)]
        if len(better):
            assert merged.log_nfa is not None
            covered = _share(merged, _repeated_points(merged, better, radius)) >= 0.9
            merged = merged[~covered | (merged.log_nfa <= SURE_LOG_NFA)]
            repeated = _repeated_points(new, merged, radius)
        merged = concatenate([merged, _without(new, repeated)])
    return merged
