"""Any result as one table for each layer, which is what the writers of values take."""

import operator
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from .._compute.arrays import Array, Integers, as_complex, owners_of
from ..geometry.polygons import moments
from ..results.breakings import Breakings
from ..results.curves import Curves, split_at_gaps
from ..results.objects import Objects
from ..results.result import Presentable

# The columns that the detectors give. Files name these in the singular, and a user's as they are.
OF_CURVES = (*Curves.OPTIONAL_COLUMNS, "nodes")
OF_BREAKINGS = ["angles", "turns", "directions", "sizes", "sources", "levels", "shapes"]
OF_BREAKINGS += ["fronts", "indices"]
OF_POINTS = ("widths",)
IRREGULAR = {"indices": "index"}


def _named(
    columns: dict[str, Array], built_in: Collection[str], taken: Collection[str]
) -> dict[str, Array]:
    named = {}
    for name, column in columns.items():
        singular = IRREGULAR.get(name, name.removesuffix("s"))
        if name in built_in and singular not in columns and singular not in taken:
            name = singular
        named[name] = column.astype(float, copy=False) if column.dtype.kind == "f" else column
    return named


class Table(NamedTuple):
    """The items of one layer, and their values under the names that they have in files."""

    layer: str  # empty for a result that is its own only layer
    item: str  # "curve", "object" or "breaking"
    curves: Curves  # without gaps, and with one point for a breaking
    columns: dict[str, Array]

    @property
    def point_columns(self) -> dict[str, Array]:
        return _named(self.curves.point_columns, OF_POINTS, self.columns)

    def rows(self) -> Iterator[dict[str, Any]]:
        """The values of each item."""
        lists = {name: column.tolist() for name, column in self.columns.items()}
        return ({name: lists[name][k] for name in lists} for k in range(len(self.curves)))

    def point_rows(self) -> Iterator[dict[str, Any]]:
        """For each item, the values at its points as lists."""
        bounds, columns = self.curves.offsets.tolist(), self.point_columns
        for own in map(slice, bounds, bounds[1:]):
            yield {name: column[own].tolist() for name, column in columns.items()}

    def shapes(self) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """The rows that are drawn as one, which are an item and any holes, with all their values."""
        values = map(operator.or_, self.rows(), self.point_rows())
        if self.item != "object":
            yield from (([row], own) for row, own in enumerate(values))
            return
        kept = list(values)
        for first, *holes in with_holes(self.curves):
            more = {"hole-values": [kept[hole] for hole in holes]} if holes else {}
            yield [first, *holes], kept[first] | more


def _holders(objects: Curves) -> Integers:
    """The object that each outline is a hole of, or -1. A hole without one stands for itself."""
    parents = objects.parents
    return np.where(objects.is_hole & (parents >= 0) & ~objects.is_hole[parents], parents, -1)


def with_holes(objects: Curves) -> list[list[int]]:
    """The row of each object, followed by those of its holes."""
    holders = _holders(objects).tolist()
    shapes = {row: [row] for row, holder in enumerate(holders) if holder < 0}
    for row, holder in enumerate(holders):
        if holder >= 0:
            shapes[holder].append(row)
    return list(shapes.values())


def oriented(objects: Curves) -> Curves:
    """Polylines turned so that objects have a positive signed area, and holes a negative one."""
    owners, rows = owners_of(objects.offsets), np.arange(len(objects.points))
    areas = moments(as_complex(objects.points), objects.offsets)[0]
    backward = objects.offsets[owners] + objects.offsets[owners + 1] - 1 - rows
    rows = np.where(((areas > 0) == (_holders(objects) < 0))[owners], rows, backward)
    return objects._replace(
        points=objects.points[rows], point_columns=objects._point_columns_at(rows)
    )


def nesting(objects: Curves) -> Integers:
    """For each outline, how many objects lie under it, less their holes."""
    steps = np.where(_holders(objects) < 0, 1, -1)
    depths, above = np.zeros(len(objects), np.int64), np.array(objects.parents)
    while (inner := np.flatnonzero(above >= 0)).size:
        depths[inner] += steps[above[inner]]
        above[inner] = objects.parents[above[inner]]
    return depths


def table_of(layer: str, result: Curves | Breakings) -> Table:
    if isinstance(result, Breakings):
        points = Curves(result.points, np.arange(len(result) + 1), copy=False)
        return Table(layer, "breaking", points, _named(result.columns, OF_BREAKINGS, ()))
    if isinstance(result, Objects):
        columns = _named(result.table(holes=True), OF_CURVES, result.point_columns)
        return Table(layer, "object", result, columns)
    curves = result if np.isfinite(result.points).all() else split_at_gaps(result.polylines())
    if curves is not result and result.sources is not None:
        curves = curves._replace(sources=result.sources[curves.sources])
    columns = _named({"closed": curves.closed} | curves.columns, OF_CURVES, curves.point_columns)
    return Table(layer, "curve", curves, columns)


def named_layers(result: Presentable) -> dict[str, Any]:
    """The layers of a result. One that is its own only layer has no name."""
    return {"" if layer is result else name: layer for name, layer in result.layers.items()}
