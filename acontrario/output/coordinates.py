"""CSV, GeoJSON and plain text: the formats that list points, in world coordinates if they can."""

import itertools
import re
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from .._compute.arrays import Array, Floats, as_complex
from ..results.curves import Curves
from ..results.objects import Objects
from .formats import Export
from .tables import Table, named_layers, oriented, table_of, with_holes
from .text import numbers_of, to_json, write_pairs
from .units import to_world, world_system

# A spreadsheet would run such a cell as a formula, even in quotes.
FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")


def _tables(export: Export, *, as_polygons: bool = False) -> list[Table]:
    """Each layer with chords for arcs, in world coordinates. Sizes and angles stay in pixels."""
    tables = []
    for name, layer in named_layers(export.result).items():
        table = table_of(name, layer)
        curves = table.curves.polylines()
        curves = curves._replace(points=to_world(export, curves.points))
        if isinstance(layer, Objects):
            curves = oriented(curves) if as_polygons else curves
            table.columns["x"], table.columns["y"] = to_world(export, layer.centroids).T
        tables.append(table._replace(curves=curves))
    return tables


def write_text(export: Export, file: BinaryIO) -> None:
    for table in _tables(export):
        if (as_complex(table.curves.points) == -1 - 1j).any():
            raise ValueError(
                "a point is at (-1, -1), which ends a curve in this format: save as .csv"
            )
        for curve in table.curves:
            write_pairs(file, b"", curve, b" ", b"\n", b"\n-1 -1\n")


def _quoted(text: str) -> bytes:
    text = "'" * bool(FORMULA.match(text)) + text.replace('"', '""')
    return b'"%b"' % text.encode(errors="replace")


def _cells(column: Array) -> list[bytes]:
    is_text = column.dtype.kind == "U"
    return [_quoted(text) for text in column.tolist()] if is_text else numbers_of(column)


def _flat(columns: dict[str, Array]) -> dict[str, Array]:
    """One column for each of those in a 2-D array, named as in scikit-image's tables."""
    flat: dict[str, Array] = {}
    for name, column in columns.items():
        parts = enumerate(column.T)
        flat |= {name: column} if column.ndim == 1 else {f"{name}-{k}": part for k, part in parts}
    return flat


def _one_row_each(table: Table) -> Table:
    """Objects as their centroids. What they have for each point becomes a list in one cell."""
    rows, columns = list(table.point_rows()), dict(table.columns)
    for name in table.point_columns:
        columns[name] = np.array([to_json(row[name]).decode() for row in rows], str)
    kept = [shape[0] for shape in with_holes(table.curves)]
    columns = {name: column[kept] for name, column in columns.items()}
    centroids = np.column_stack([columns.pop("x"), columns.pop("y")])
    return table._replace(curves=Curves(centroids, np.arange(len(kept) + 1)), columns=columns)


def _write_rows(file: BinaryIO, table: Table, names: list[str]) -> None:
    per_item = {name: _cells(column) for name, column in _flat(table.columns).items()}
    per_point, bounds = _flat(table.point_columns), table.curves.offsets.tolist()
    layer = f"{table.layer}," if table.layer else ""
    for number, own in enumerate(map(slice, bounds, bounds[1:])):
        head, points = f"{layer}{number},".encode(), table.curves.points[own]
        same = [per_item[name][number] if name in per_item else b"" for name in names]
        if not per_point:
            tail = b",".join([b"", *same]) + b"\n"
            write_pairs(file, head, points, b",", tail + head, tail)
            continue
        cells: list[Iterable[bytes]] = [
            _cells(per_point[name][own]) if name in per_point else itertools.repeat(cell)
            for name, cell in zip(names, same, strict=True)
        ]
        rows = zip(*map(_cells, points.T), *cells, strict=False)
        file.writelines(b"%b%b\n" % (head, b",".join(row)) for row in rows)


def write_csv(export: Export, file: BinaryIO) -> None:
    tables = [_one_row_each(each) if each.item == "object" else each for each in _tables(export)]
    names = list({name: 0 for each in tables for name in _flat(each.columns | each.point_columns)})
    header = ["layer"] * bool(tables[0].layer) + [tables[0].item, "x", "y", *names]
    file.write(",".join(header).encode() + b"\n")
    for table in tables:
        _write_rows(file, table, names)


def _geometry(item: str, rings: list[Floats]) -> dict[str, Any] | None:
    if item == "object":
        return {"type": "Polygon", "coordinates": rings}
    if len(rings[0]) > 1:
        return {"type": "LineString", "coordinates": rings[0]}
    return {"type": "Point", "coordinates": rings[0][0]} if len(rings[0]) else None


def write_geojson(export: Export, file: BinaryIO) -> None:
    collection: dict[str, Any] = {"type": "FeatureCollection"}
    # Longitude and latitude are the format's default, and EPSG:4326 would have them the other way round.
    if (system := world_system(export)) not in (None, "EPSG:4326"):
        name = re.sub(r"^EPSG:(\d+)$", r"urn:ogc:def:crs:EPSG::\1", str(system))
        collection["crs"] = {"type": "name", "properties": {"name": name}}
    file.write(to_json(collection)[:-1] + b',"features":[')
    separator, first = b"\n", 0
    for table in _tables(export, as_polygons=True):
        layer, curves = {"layer": table.layer} if table.layer else {}, list(table.curves)
        for rows, values in table.shapes():
            feature = {
                "type": "Feature",
                "id": first + rows[0],
                "properties": layer | values,
                "geometry": _geometry(table.item, [curves[row] for row in rows]),
            }
            file.writelines((separator, to_json(feature)))
            separator = b",\n"
        first += len(curves)
    file.write(b"\n]}\n")
