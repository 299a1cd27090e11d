"""`Breakings`, the result type for corners and terminators."""

import dataclasses
from collections.abc import Iterator
from typing import Any, ClassVar, Self, overload

import numpy as np

from .arrays import Array, Booleans, Floats, Integers
from .results import Result, counted


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Breakings(Result):
    """Points where a good continuation breaks. An integer index gives one (x, y) position.

    A slice, an index array or a boolean array gives `Breakings`.
    """

    points: Floats  # (n, 2)
    _: dataclasses.KW_ONLY
    is_terminator: Booleans  # the end of a stroke; otherwise a corner or a junction
    angles: Floats  # the unsigned turn, in radians
    sizes: Floats  # the length of each side that makes it meaningful, in the points' units
    log_nfa: Floats
    sources: Integers  # index of the input curve
    directions: Floats  # in which it points, away from its two sides, in radians from the x axis
    levels: Floats | None = None

    COLUMNS: ClassVar = (
        *("is_terminator", "angles", "sizes", "log_nfa"),
        *("sources", "directions", "levels"),
    )

    def __len__(self) -> int:
        return len(self.points)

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
        columns: dict[str, Any] = {name: column[chosen] for name, column in self.columns.items()}
        return dataclasses.replace(self, points=self.points[chosen], **columns)

    @property
    def corners(self) -> Self:
        return self[~self.is_terminator]

    @property
    def terminators(self) -> Self:
        return self[self.is_terminator]

    def summary(self) -> str:
        terminators = int(self.is_terminator.sum())
        return (
            f"{counted(len(self) - terminators, 'corners')}, {counted(terminators, 'terminators')}"
        )
