"""`Curves`, the one result type of every curve detector."""

import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self, overload

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import (
    Array,
    Booleans,
    Complexes,
    Floats,
    Integers,
    as_complex,
    as_pairs,
    offsets_of,
    ranges,
    read_only,
)
from .._compute.checks import positive
from .._compute.jit import kernel
from .._compute.threads import curve_chunks, map_chunks
from .result import Result, counted


@kernel
def _measure(points: Complexes, offsets: Integers, measures: Floats, start: int, stop: int) -> None:
    for curve in range(start, stop):
        own, length, area = points[offsets[curve] : offsets[curve + 1]], 0.0, 0.0
        for k in range(len(own) - 1):
            step, offset = own[k + 1] - own[k], own[k] - own[0]
            length += np.sqrt(step.real**2 + step.imag**2)
            area += offset.real * step.imag - offset.imag * step.real
        measures[0, curve], measures[1, curve] = length, abs(area) / 2


def measure(curves: "Curves", workers: int = 1) -> Floats:
    """The length of each polyline, and the area that it would enclose."""
    points, offsets, measures = (
        as_complex(curves.points),
        curves.offsets,
        np.empty((2, len(curves))),
    )
    chunks = curve_chunks(offsets, workers, grain=1 << 16)
    map_chunks(lambda *chunk: _measure(points, offsets, measures, *chunk), chunks, workers)
    return measures


class Curves(Result):
    """A sequence of (n, 2) arrays of (x, y) points, stored end to end in `points`.

    Curve `k` is `points[offsets[k]:offsets[k + 1]]`. An integer index gives one curve. A slice, an
    index array or a boolean array gives `Curves`, with all that belongs to those curves. A value
    per curve that does not apply, such as the `log_nfa` of a level line, is None.

    Parameters
    ----------
    points, offsets
        All the points, and where each curve starts among them, with their total at the end.
    bulges
        For each point, tan(angle / 4) of the circular arc that it starts.
    arcs
        A structured array of the operators that validate the curves, sorted by its field `curve`.
    point_columns
        Values for each point, by name.
    **fields
        Values for each curve, and the arguments of `Result`.

    Examples
    --------
    >>> square = [[0, 0], [2, 0], [2, 2], [0, 2], [0, 0]]
    >>> curves = as_curves([square, [[5, 5], [8, 9]]])
    >>> curves.lengths, curves.closed, curves[curves.closed].areas
    (array([8., 5.]), array([ True, False]), array([4.]))
    """

    OPTIONAL_COLUMNS: ClassVar[tuple[str, ...]] = (
        *("log_nfa", "levels", "sources", "sample_counts"),
        *("thetas", "contrasts", "scales", "channels"),
    )

    def __init__(
        self,
        points: ArrayLike,
        offsets: ArrayLike,
        *,
        bulges: ArrayLike | None = None,
        arcs: Array | None = None,
        point_columns: dict[str, Any] | None = None,
        copy: bool = True,
        **fields: Any,
    ) -> None:
        self.offsets: Integers = read_only(np.array(offsets, np.int64, copy=copy or None, ndmin=1))
        bounds = self.offsets
        if bounds.ndim != 1 or not len(bounds) or bounds[0] or (bounds[1:] < bounds[:-1]).any():
            raise ValueError("offsets must rise from 0 to the number of points")
        super().__init__(points, copy=copy, **fields)
        if bounds[-1] != len(self.points):
            raise ValueError(
                f"offsets must rise from 0 to the number of points, {len(self.points)}"
            )
        given = (point_columns or {}) | {"bulges": bulges}
        self.point_columns = self._checked_columns(given, len(self.points), copy)
        self.bulges = self.point_columns.pop("bulges", None)
        self.arcs = None if arcs is None else np.array(arcs, copy=copy or None)

    def _arguments(self) -> dict[str, Any]:
        own = ("offsets", "bulges", "arcs", "point_columns")
        return super()._arguments() | {name: getattr(self, name) for name in own}

    def with_columns(self, **columns: ArrayLike | None) -> Self:
        self._check_column_names(columns)
        # Where there are as many points as curves, a column is taken to be of the curves.
        given = {name: np.asarray(values) for name, values in columns.items() if values is not None}
        per_point = {name: each for name, each in given.items() if each.shape[:1] != (len(self),)}
        for name, values in per_point.items():
            if values.shape[:1] != (len(self.points),):
                raise ValueError(
                    f"{name} must have a value for each of {len(self):,} curves or of "
                    f"{len(self.points):,} points, not shape {values.shape}"
                )
        kept = {name: column for name, column in self.point_columns.items() if name not in columns}
        return (
            super()
            .with_columns(**columns | dict.fromkeys(per_point))
            ._replace(point_columns=kept | self._checked_columns(per_point, len(self.points), True))
        )

    def _point_columns_at(self, rows: Integers) -> dict[str, Array]:
        return {name: column[rows] for name, column in self.point_columns.items()}

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Floats]:
        bounds = self.offsets.tolist()
        return map(self.points.__getitem__, map(slice, bounds, bounds[1:]))

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Floats: ...
    @overload
    def __getitem__(self, index: slice | Array | list[int]) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            if not -len(self) <= index < len(self):
                raise IndexError(f"index {index} is out of range for {len(self)} curves")
            curve = operator.index(index) % len(self)
            return self.points[self.offsets[curve] : self.offsets[curve + 1]]
        return self._take(self._chosen(index))

    def _take(self, chosen: Integers) -> Self:
        counts = self.offsets[chosen + 1] - self.offsets[chosen]
        rows = ranges(self.offsets[chosen], counts)
        return self._replace(
            points=self.points.take(rows, axis=0),
            offsets=offsets_of(counts),
            arcs=self._arcs_of(chosen),
            bulges=None if self.bulges is None else self.bulges[rows],
            point_columns=self._point_columns_at(rows),
            **self._columns_at(chosen),
        )

    def _arcs_of(self, chosen: Integers) -> Array | None:
        if self.arcs is None:
            return None
        starts, stops = np.searchsorted(self.arcs["curve"], [chosen, chosen + 1])
        arcs = self.arcs.take(ranges(starts, stops - starts))
        arcs["curve"] = np.repeat(np.arange(len(chosen)), stops - starts)
        return arcs

    @property
    def point_counts(self) -> Integers:
        return np.diff(self.offsets)

    @property
    def piece_counts(self) -> Integers:
        """The lines and arcs in each curve."""
        return np.maximum(self.point_counts - 1, 0)

    @cached_property
    def closed(self) -> Booleans:
        """Whether each curve is a loop, that is, repeats its first point."""
        points = as_complex(self.points) if len(self.points) else np.zeros(1)
        firsts, lasts = (
            points.take(ends, mode="clip") for ends in (self.offsets[:-1], self.offsets[1:] - 1)
        )
        return np.asarray((firsts == lasts) & (self.point_counts > 2))

    @cached_property
    def _measures(self) -> tuple[Floats, Floats]:
        lengths, areas = measure(
            self.polylines(tolerance=self.parameters.get("tolerance", 0.5) / 5000)
        )
        return lengths, np.where(self.closed, areas, np.nan)

    @property
    def lengths(self) -> Floats:
        return self._measures[0]

    @property
    def areas(self) -> Floats:
        """The area that each curve encloses; NaN for an open one."""
        return self._measures[1]

    def polylines(self, *, tolerance: float | None = None) -> "Curves":
        """These curves with any circular arcs replaced by chords that stay within `tolerance`.

        The default is a fiftieth of the tolerance that the arcs were fitted to.
        """
        if self.bulges is None:
            return self
        default = self.parameters.get("tolerance", 0.5) / 50
        tolerance = default if tolerance is None else positive("tolerance", tolerance)
        starts = as_complex(self.points)
        chords = np.append(np.diff(starts), 0)[: len(starts)]
        sagittas = abs(self.bulges * chords) / 2
        angles = 4 * np.arctan(self.bulges)
        counts = np.ceil(np.sqrt(2.5 * sagittas / tolerance)).clip(1, 10_000).astype(np.int64)
        # A circle smaller than the tolerance must still look round.
        counts = np.maximum(counts, np.ceil(abs(angles) / np.radians(10)).astype(np.int64))
        piece = np.repeat(np.arange(len(starts)), counts)
        share = ranges(np.zeros_like(counts), counts) / counts[piece]
        # The chord to a point on the way is the whole chord, shortened and turned back.
        half = angles[piece] / 2
        shortened = share * np.sinc(share * half / np.pi) / np.sinc(half / np.pi)
        points = starts[piece] + chords[piece] * shortened * np.exp(1j * half * (share - 1))
        point_columns = self._point_columns_at(piece)
        between = np.flatnonzero(share)
        for name, column in point_columns.items():
            if column.dtype.kind == "f":
                rises = self.point_columns[name][piece[between] + 1] - column[between]
                column[between] += (rises.T * share[between]).T
        return self._replace(
            points=as_pairs(points),
            offsets=offsets_of(counts)[self.offsets],
            bulges=None,
            point_columns=point_columns,
        )

    def rasterize(self, shape: tuple[int, int] | None = None) -> Booleans:
        """A boolean edge map, True in the pixels that the curves pass through."""
        from ..geometry.raster import rasterize

        return rasterize(self, shape)

    def summary(self) -> str:
        parts = counted(len(self.points), "points")
        if self.bulges is not None:
            arcs = int(np.count_nonzero(self.bulges))
            parts = (
                f"{counted(int(self.piece_counts.sum()) - arcs, 'lines')}, {counted(arcs, 'arcs')}"
            )
        return f"{counted(len(self), self.kind or 'curves')}, {parts}"


def _as_points(curve: Any, name: str) -> Floats:
    points = np.asarray(curve)
    if points.dtype.kind not in "buif":
        raise TypeError(
            f"{name} must be an (n, 2) array of real numbers, not a {type(curve).__name__} of {points.dtype}"
        )
    if points.ndim == 2 and points.shape[1] == 2:
        return points if not hasattr(curve, "filled") else curve.astype(float).filled(np.nan)
    if points.shape[1:] == (1, 2):  # as OpenCV holds a contour
        return _as_points(np.asanyarray(curve)[:, 0], name)
    if points.size == 0:
        return np.empty((0, 2))
    hint = "pass one (x, y) per row and no other column or, for an image, call level_lines first"
    raise ValueError(f"{name} must have shape (n, 2), not {points.shape}: {hint}")


def as_curves(
    curves: "Curves | ArrayLike | Sequence[ArrayLike]",
    name: str = "curves",
    *,
    in_pixels: bool = False,
) -> Curves:
    """Gather your own curves as `Curves`.

    Parameters
    ----------
    curves
        `Curves`, a list of (n, 2) arrays, or one such array. Arrays are copied.
    name
        What error messages call them.
    in_pixels
        Say that they were traced in an image. Detectors then sample them as they do level lines.

    Returns
    -------
    Curves
        With chords in place of any circular arcs.

    Examples
    --------
    >>> as_curves([(0, 0), (3, 4)]).lengths
    array([5.])
    """
    if isinstance(curves, Curves):
        return (curves._replace(in_pixels=True) if in_pixels else curves).polylines()
    if isinstance(curves, Result | str | os.PathLike):
        raise TypeError(f"{name} must be Curves or (n, 2) arrays, not {type(curves).__name__}")
    given: Any = curves
    if isinstance(given, Iterable) and getattr(given, "ndim", 1) == 1:
        given = list(given)  # a generator, say, or a pandas Series of tracks
    if isinstance(given, list):
        is_one_curve = len(given) > 0 and np.shape(given[0])[:1] != (0,) and np.ndim(given[0]) < 2
    else:
        shape = np.shape(given)
        is_one_curve = len(shape) != 3 or shape[1] == 1 or shape[2] != 2
    if is_one_curve:
        arrays = [_as_points(given, name)]
    else:
        arrays = [_as_points(curve, f"each of {name}") for curve in given]
    points = np.concatenate([np.empty((0, 2)), *arrays], dtype=np.float64)
    return Curves(
        points, offsets_of([len(array) for array in arrays]), in_pixels=in_pixels, copy=False
    )


def split_at_gaps(curves: Curves) -> Curves:
    """The pieces of the curves between points that are not finite.

    Each has the values of the curve that it comes from, and that curve's index in `sources`.
    """
    finite = np.isfinite(as_complex(curves.points))
    points, offsets, sources = curves.points, curves.offsets, np.arange(len(curves))
    point_columns = curves.point_columns
    if not finite.all():
        kept = np.flatnonzero(finite)
        owners = np.searchsorted(offsets, kept, side="right") - 1
        heads = np.flatnonzero((np.diff(kept, prepend=-2) > 1) | (np.diff(owners, prepend=-1) > 0))
        points, offsets, sources = points[kept], np.append(heads, len(kept)), owners[heads]
        point_columns = curves._point_columns_at(kept)
    fields = curves._columns_at(sources) | {"sources": sources} | curves.frame
    return Curves(points, offsets, point_columns=point_columns, copy=False, **fields)
