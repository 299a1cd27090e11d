"""`Breakings`, the result type for corners, junctions and terminators."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self, overload

import numpy as np

from .._compute.arrays import Array, Floats
from .result import Result, counted


class Breakings(Result):
    """Points where a good continuation breaks. An integer index gives one (x, y) position.

    A slice, an index array or a boolean array gives `Breakings`.

    Attributes
    ----------
    points
        (n, 2) positions.
    is_terminator
        True at the end of a stroke, and False at a corner or a junction.
    angles, directions
        The unsigned turn, and where the tip points, in radians from the x axis.
    sizes
        The length of each side that makes it meaningful, in the points' units.
    turns, indices
        The signed turn, and the index of the nearest point in the source curve.
    log_nfa, sources, levels
        As on `Curves`.
    """

    OPTIONAL_COLUMNS: ClassVar = ("levels",)

    def __iter__(self) -> Iterator[Floats]:
        return iter(self.points)

    @overload
    def __getitem__(self, index: int | np.integer[Any]) -> Floats: ...
    @overload
    def __getitem__(self, index: slice | Array | list[int]) -> Self: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            return self.points[index]
        chosen = self._chosen(index)
        return self._replace(points=self.points[chosen], **self._columns_at(chosen))

    @property
    def corners(self) -> Self:
        """Those that end no stroke."""
        return self[np.logical_not(self.is_terminator)]

    @property
    def terminators(self) -> Self:
        """Those that end a stroke."""
        return self[np.asarray(self.is_terminator)]

    def summary(self) -> str:
        terminators = int(self.is_terminator.sum())
        return (
            f"{counted(len(self) - terminators, 'corners')}, {counted(terminators, 'terminators')}"
        )
