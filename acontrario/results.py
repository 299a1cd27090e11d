"""What every result has in common: its parameters, its columns, and how it shows itself."""

import dataclasses
import html
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from .arrays import Array, Integers

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Result:
    kind: str = ""  # in words, as in "smooth contours"
    parameters: dict[str, Any] = dataclasses.field(default_factory=dict)
    statistics: dict[str, Any] = dataclasses.field(default_factory=dict)  # counts of tests
    image_shape: tuple[int, int] | None = None  # None if the curves do not come from an image

    COLUMNS: ClassVar[tuple[str, ...]] = ()

    def __post_init__(self) -> None:
        for name, column in self.columns.items():
            if np.shape(column) != (len(self),):
                raise ValueError(f"{name} must have shape ({len(self)},), not {np.shape(column)}")

    def __len__(self) -> int:
        raise NotImplementedError

    def summary(self) -> str:
        raise NotImplementedError

    @property
    def columns(self) -> dict[str, Any]:
        """The values per item that this result has, by name."""
        columns = {name: getattr(self, name) for name in self.COLUMNS}
        return {name: column for name, column in columns.items() if column is not None}

    def _chosen(self, index: Any) -> Integers:
        """The items that a slice, an index array or a boolean array selects."""
        if isinstance(index, slice):
            return np.arange(*index.indices(len(self)))
        index = np.asarray(index)
        if index.ndim != 1 or (index.size and index.dtype.kind not in "biu"):
            raise TypeError(
                "index must be an integer, a slice, or a 1-D array of integers or booleans, "
                f"not {index.dtype} values of shape {index.shape}"
            )
        if index.dtype == bool:
            if len(index) != len(self):
                raise IndexError(f"boolean index has {len(index)} values for {len(self)} items")
            return np.flatnonzero(index)
        if index.size and not -len(self) <= index.min() <= index.max() < len(self):
            raise IndexError(f"index is out of range for {len(self)} items")
        return index.astype(np.int64) % max(len(self), 1)

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw on matplotlib axes, the current ones by default. See `acontrario.plot.draw`."""
        from .plot import draw

        return draw(self, ax, **style)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        image: Array | None = None,
        transform: Sequence[float] | None = None,
    ) -> None:
        """Write a file in the format of its suffix. See `acontrario.formats.save`."""
        from .formats import save

        save(self, path, image=image, transform=transform)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"

    def _repr_html_(self) -> str:
        from .overlay import thumbnail_uri

        summary = html.escape(self.summary())
        return f'<div><img src="{thumbnail_uri(self)}" alt="{summary}"><p>{summary}</p></div>'
