"""What every result has in common: its parameters, its columns, and how it shows itself."""

import html
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Floats, Integers, read_only

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Where the points are. A result that is made from another passes these on.
FRAME = ("in_pixels", "image_shape", "transform", "crs", "pixel_size")
HEADER = ("kind", "parameters", "statistics", *FRAME)


def counted(count: int, plural: str) -> str:
    return f"{count:,} {plural.removesuffix('s') if count == 1 else plural}"


class Presentable:
    """What can be plotted, saved and shown in a notebook: a result, or several as layers."""

    kind: str
    parameters: dict[str, Any]
    statistics: dict[str, Any]
    in_pixels: bool
    image_shape: tuple[int, int] | None
    transform: tuple[float, ...] | None
    crs: str | None
    pixel_size: tuple[float, ...] | None

    def summary(self) -> str:
        """What it holds, in a few words."""
        raise NotImplementedError

    @property
    def layers(self) -> dict[str, Any]:
        """The results to draw, by name. A single result is its own only layer."""
        return {self.kind: self}

    @property
    def frame(self) -> dict[str, Any]:
        """Where the points are, as keyword arguments for another result."""
        return {name: getattr(self, name) for name in FRAME}

    def plot(self, ax: "Axes | None" = None, **style: Any) -> "Axes":
        """Draw on matplotlib axes, the current ones by default. `style` goes to `Axes.plot`."""
        from ..output.plot import draw

        return draw(self, ax, **style)

    def save(self, path: str | os.PathLike[str], **options: Any) -> None:
        """Write a file in the format of its suffix. `acontrario.output.formats.save` has the options."""
        from ..output.formats import save

        save(self, path, **options)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.summary()}>"

    def _repr_html_(self) -> str:
        from ..output.overlay import thumbnail_uri

        summary = html.escape(self.summary())
        return f'<div><img src="{thumbnail_uri(self)}" alt="{summary}"><p>{summary}</p></div>'


class Result(Presentable):
    """Items made of (x, y) points, with any number of named values for each item.

    Parameters
    ----------
    points
        An (n, 2) array.
    kind
        What the items are, in words, as in "smooth contours".
    parameters, statistics
        The arguments of the call with their defaults resolved, and what it counted or measured.
    in_pixels
        Whether the points are in pixels, as they are wherever `image_shape` is given.
    image_shape
        (height, width) of the image that the points come from.
    transform, crs
        GDAL's six numbers from pixels to world coordinates, and the name of their system.
    pixel_size
        The width and height of a pixel in millimetres.
    copy
        False lets the result take the arrays over, which the caller must then leave alone.
    **columns
        A value, or a row of values, for each item. Each becomes an attribute.
    """

    # The manual lists these columns for every result of the class, so they are None when absent.
    OPTIONAL_COLUMNS: ClassVar[tuple[str, ...]] = ()
    # These hold the index of another item, or -1, and are renumbered with the items.
    INDEX_COLUMNS: ClassVar[tuple[str, ...]] = ()

    def __init__(
        self,
        points: ArrayLike,
        *,
        kind: str = "",
        parameters: dict[str, Any] | None = None,
        statistics: dict[str, Any] | None = None,
        in_pixels: bool = False,
        image_shape: Sequence[int] | None = None,
        transform: Sequence[float] | None = None,
        crs: str | None = None,
        pixel_size: Sequence[float] | None = None,
        copy: bool = True,
        **columns: Any,
    ) -> None:
        # Read-only, so that cached lengths and areas stay true.
        self.points: Floats = read_only(np.array(points, np.float64, copy=copy or None, ndmin=1))
        if self.points.ndim != 2 or self.points.shape[1] != 2:
            raise ValueError(f"points must have shape (n, 2), not {self.points.shape}")
        self.kind = kind
        self.parameters, self.statistics = dict(parameters or {}), dict(statistics or {})
        self.in_pixels = bool(in_pixels) or image_shape is not None
        self.image_shape = None if image_shape is None else (image_shape[0], image_shape[1])
        self.transform = None if transform is None else tuple(transform)
        self.crs = crs
        self.pixel_size = None if pixel_size is None else tuple(pixel_size)
        self.columns = self._checked_columns(columns, len(self), copy)

    def _checked_columns(self, given: dict[str, Any], size: int, copy: bool) -> dict[str, Array]:
        columns = {
            name: np.array(values, copy=copy or None)
            for name, values in given.items()
            if values is not None
        }
        for name, column in columns.items():
            if column.dtype == object and all(isinstance(value, str) for value in column.flat):
                columns[name] = column = column.astype(str)  # as pandas holds text
            if column.dtype.kind not in "buifU":
                raise TypeError(f"{name} must hold numbers, booleans or text, not {column.dtype}")
            if column.ndim not in (1, 2) or len(column) != size:
                raise ValueError(f"{name} must have shape ({size},), not {column.shape}")
        return columns

    def __getattr__(self, name: str) -> Any:
        for columns in ("columns", "point_columns"):
            if name in vars(self).get(columns, ()):
                return vars(self)[columns][name]
        if name in self.OPTIONAL_COLUMNS:
            return None
        raise AttributeError(f"{type(self).__name__} has no attribute or column {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.columns, *vars(self).get("point_columns", ())]

    def __len__(self) -> int:
        return len(self.points)

    def summary(self) -> str:
        return counted(len(self), self.kind or "points")

    def _arguments(self) -> dict[str, Any]:
        """The keyword arguments that make this result again."""
        return (
            {"points": self.points} | {name: getattr(self, name) for name in HEADER} | self.columns
        )

    def _replace(self, **changes: Any) -> Self:
        """This result with some arguments changed. It takes over the arrays that it is given."""
        return type(self)(**self._arguments() | changes, copy=False)

    def _check_column_names(self, names: Any) -> None:
        taken = {*super().__dir__(), "x", "y", "curve", "breaking", "object", "layer"}
        taken |= {"holes", "copy", "self", "header", "format_version"}
        for name in names:
            if not name.isidentifier() or name.startswith("_") or name in taken:
                raise ValueError(f"{name!r} cannot name a column: choose another identifier")

    def with_columns(self, **columns: ArrayLike | None) -> Self:
        """A result with more values, which follow their items through selection and exports.

        Parameters
        ----------
        **columns
            Numbers, booleans or text, one for each item or, on curves, one for each point. They
            are copied. None removes a column.

        Examples
        --------
        >>> from acontrario import as_curves
        >>> curves = as_curves([[(0, 0), (1, 0)], [(0, 5), (3, 9)]])
        >>> curves = curves.with_columns(votes=[3, 8], times=[0, 1, 10, 15])
        >>> curves[curves.votes > 5].times
        array([10, 15])
        """
        self._check_column_names(columns)
        copies = self._checked_columns(columns, len(self), copy=True)
        return self._replace(**dict.fromkeys(columns) | copies)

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

    def _columns_at(self, chosen: Integers) -> dict[str, Any]:
        columns = {name: column[chosen] for name, column in self.columns.items()}
        for name in self.INDEX_COLUMNS:
            renumbered = np.full(len(self) + 1, -1)
            renumbered[chosen] = np.arange(len(chosen))
            columns[name] = renumbered[columns[name]]
        return columns
