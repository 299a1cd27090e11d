"""Keep each edge once, from the finest scale and first channel that finds it well."""

from collections.abc import Sequence

import numpy as np

from ..._compute.arrays import Array, Booleans, Complexes, as_complex, cyclic_ranges, offsets_of
from ..._compute.jit import kernel, subkernel
from ...geometry.neighbours import find_near, new_grid
from ...geometry.tangents import unit_tangents
from ...results.curves import Curves
from ...results.joining import concatenate

# In pixels of the coarser plane. Blur pushes the two sides of a thin line about one pixel apart.
SAME_EDGE = 1.5
PARALLEL = 0.7  # least |cosine| between two views of one edge
# Contours that barely pass, and find under this share of a coarser one, are mere fragments of it.
WELL, SURE_LOG_NFA = 0.5, -8.0
FEWEST_NEW_POINTS = 4


@subkernel
def _are_parallel(tangent: complex, other: complex) -> bool:
    return abs(tangent.real * other.real + tangent.imag * other.imag) > PARALLEL


@kernel
def _repeats(
    points: Complexes, tangents: Array, others: Complexes, their_tangents: Array, radius: float
) -> Booleans:
    grid = new_grid(others, radius)
    repeats, found = np.zeros(len(points), np.bool_), np.empty(len(others) + 1, np.int32)
    match = 0
    for index in range(len(points)):
        # Two views of one edge advance together, which spares most searches.
        for k in range(max(match - 2, 0), min(match + 5, len(others))):
            offset = others[k] - points[index]
            if offset.real**2 + offset.imag**2 <= radius**2 and _are_parallel(
                tangents[index], their_tangents[k]
            ):
                repeats[index], match = True, k
        if not repeats[index]:
            for k in found[: find_near(grid, points[index], radius, found)]:
                if _are_parallel(tangents[index], their_tangents[k]):
                    repeats[index], match = True, k
    return repeats


def _repeated_points(curves: Curves, others: Curves, radius: float) -> Booleans:
    points, theirs = as_complex(curves.points), as_complex(others.points)
    tangents = unit_tangents(points, curves.offsets), unit_tangents(theirs, others.offsets)
    return _repeats(points, tangents[0], theirs, tangents[1], radius)


def _share(curves: Curves, flags: Booleans) -> np.ndarray:
    return np.add.reduceat(flags, curves.offsets[:-1], dtype=float) / curves.point_counts


def _without(curves: Curves, dropped: Booleans) -> Curves:
    """The stretches that remain, each with the arcs that reach into it."""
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
    arcs = arcs.compress((first < counts[piece]) & (first + spans >= 0))
    log_nfa = np.full(len(pieces), np.inf)
    np.minimum.at(log_nfa, arcs["curve"], arcs["log_nfa"])
    rows = cyclic_ranges(curves.offsets[sources], firsts, counts, sizes)
    return Curves(
        curves.points.take(rows, axis=0),
        offsets_of(counts),
        log_nfa=log_nfa,
        scales=pieces.scales,
        channels=pieces.channels,
        arcs=arcs,
        copy=False,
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
            fragments = covered & (merged.log_nfa > SURE_LOG_NFA)
            if fragments.any():
                merged = merged[~fragments]
                repeated = _repeated_points(new, merged, radius)
        merged = concatenate([merged, _without(new, repeated)])
    return merged
