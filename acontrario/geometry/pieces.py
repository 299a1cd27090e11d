"""From runs of samples back to pieces of the given curves, with the columns that follow them."""

from typing import Any

import numpy as np

from .._compute.arrays import Array, Complexes, Integers, as_complex, as_pairs, cyclic_ranges
from .._compute.jit import kernel, unsigned
from ..results.curves import Curves
from ..results.result import Result
from .sampling import Samples, Sampling

# A piece goes from one tip to the other, through the points of its curve from `first` to `last`.
# On a loop, `last` may be past the curve's end.
PIECE = np.dtype(
    [(name, np.int64) for name in ("curve", "first", "last", "samples")]
    + [("tips", np.complex128, 2), ("log_nfa", np.float64), ("value", np.float64)]
)
# These describe how a curve itself was detected, and say nothing of a detection on it.
NOT_INHERITED = ("log_nfa", "sample_counts", "thetas", "contrasts")


def vertex_indices(
    samples: Samples, curves: Integers, firsts: Integers, counts: Integers
) -> Integers:
    """`count` vertices from `first` on each curve, end to end, across a loop's start if need be."""
    bases = samples.offsets[curves]
    periods = samples.offsets[curves + 1] - bases - samples.closed[curves]
    return cyclic_ranges(bases, firsts, counts, periods)


def list_pieces(
    sampling: Sampling, samples: Samples, runs: Array, firsts: Integers, counts: Integers
) -> Array:
    """For each run, the piece of `count` samples from vertex `first`."""
    rows, bounds = runs["curve"], sampling.curves.offsets
    curves, bases = samples.curves[rows], samples.offsets[rows]
    periods = samples.offsets[rows + 1] - bases - samples.closed[rows]
    laps, ends = np.divmod(np.column_stack([firsts, firsts + counts]), periods[:, None])
    ends += bases[:, None]
    pieces = np.empty(len(runs), PIECE)
    pieces["curve"], pieces["samples"], pieces["log_nfa"] = curves, counts, runs["log_nfa"]
    pieces["tips"], (pieces["first"], pieces["last"]) = (
        samples.vertices[ends],
        samples.segments[ends].T,
    )
    pieces["first"] += 1
    pieces["last"] += (laps[:, 1] - laps[:, 0]) * (bounds[curves + 1] - bounds[curves] - 1)
    return pieces


@kernel
def _cut(
    points: Complexes, bounds: Integers, pieces: Array, out: Complexes, origins: Integers
) -> Integers:
    """Write the pieces without repeats, and each point's origin if there is room. Returns offsets."""
    offsets, count = np.zeros(len(pieces) + 1, np.int64), 0
    for row, piece in enumerate(pieces):
        first, last, end = piece["first"], piece["last"], bounds[piece["curve"] + 1] - 1
        period, previous = end - bounds[piece["curve"]], complex(np.nan)
        for k in range(first - 1, last + 2):
            index = k - period if k > end else k
            point = points[unsigned(index)]
            if k < first or k > last:
                point = piece["tips"][0 if k < first else 1]
                other = index + 1 if k < first else index - 1
                index = other if abs(points[other] - point) < abs(points[index] - point) else index
            out[unsigned(count)] = point
            if len(origins):
                origins[count] = index
            count += (point.real != previous.real) | (point.imag != previous.imag)
            previous = point
        offsets[row + 1] = count
    return offsets


def inherited_columns(given: Curves, sources: Integers, kind: type[Result]) -> dict[str, Any]:
    """The values of the given curves that follow detections on them, and the `sources` themselves."""
    left_out = {*NOT_INHERITED, *given.INDEX_COLUMNS, *dir(kind)}
    columns = {name: each[sources] for name, each in given.columns.items() if name not in left_out}
    return columns | {"sources": sources}


def cut_pieces(sampling: Sampling, pieces: Array, **fields: Any) -> Curves:
    """The pieces as curves. At each tip, a point column has the value of the nearest given point."""
    given, curves = sampling.given, sampling.curves
    points = np.empty((pieces["last"] - pieces["first"] + 3).sum(), np.complex128)
    origins = np.empty(len(points) if given.point_columns else 0, np.int64)
    offsets = _cut(as_complex(curves.points), curves.offsets, pieces, points, origins)
    return Curves(
        as_pairs(points[: offsets[-1]]),
        offsets,
        point_columns=given._point_columns_at(sampling.given_points(origins[: offsets[-1]])),
        copy=False,
        **inherited_columns(given, sampling.sources(pieces["curve"].copy()), Curves)
        | {"log_nfa": pieces["log_nfa"].copy()}
        | given.frame
        | fields,
    )
