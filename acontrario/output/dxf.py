"""DXF, for CAD and cutters: a polyline with true arcs for each curve, with y upward."""

import io
import json
from typing import Any, BinaryIO

import ezdxf.zoom
import numpy as np
from ezdxf.entities import DXFGraphic

from .._compute.arrays import Floats, as_complex
from ..results.curves import Curves
from .formats import Export
from .overlay import view_of
from .tables import Table, named_layers, table_of
from .text import numbers_of
from .units import pixel_size

APPLICATION = "ACONTRARIO"
# Extended data holds 16 kB, in short strings. A record takes whatever may be longer.
LONGEST_STRING, MOST_STRINGS = 255, 60
_to_json = json.JSONEncoder(separators=(",", ":")).encode


class _Polyline(DXFGraphic):
    """Prints its vertices all at once. ezdxf's own makes an object of each, and takes 20 times as long."""

    DXFTYPE = "LWPOLYLINE"
    vertices: Floats  # x, y and perhaps the bulge
    closed: bool
    layer: str

    def export_entity(self, tagwriter: Any) -> None:
        count, columns = self.vertices.shape
        head = f"100\nAcDbEntity\n8\n{self.layer}\n100\nAcDbPolyline\n90\n{count}\n70\n{self.closed:d}\n"
        vertex = b"10\n%b\n20\n%b\n" + b"42\n%b\n" * (columns == 3)
        tagwriter.write_str(
            head + (vertex * count % (*numbers_of(self.vertices.ravel()),)).decode()
        )


def _strings(code: int, values: dict[str, Any]) -> list[tuple[int, str]]:
    """Values as JSON, cut into DXF's strings. Its readers take ^ for an escape, so none is left."""
    text = _to_json(values).replace("^", "\\u005e")
    return [(code, text[k : k + LONGEST_STRING]) for k in range(0, len(text), LONGEST_STRING)]


def _for_stretching(curves: Curves, size: Floats) -> Curves:
    """Each arc cut into short ones, bent so that they follow its ellipse once the points are scaled.

    A polyline holds no ellipse, and cutters take a loop best as one polyline.
    """
    assert curves.bulges is not None
    numbered = curves.point_columns | {"_arcs": np.arange(len(curves.points))}
    tolerance = curves.parameters.get("tolerance", 0.5) / 10
    short = curves._replace(point_columns=numbered).polylines(tolerance=tolerance)
    arcs = short.point_columns.pop("_arcs")
    bulges = np.tan(np.arctan(curves.bulges) / np.bincount(arcs))[arcs]
    # The area between an arc and its chord, which is about bulge × chord², scales as any area.
    chords = np.diff(short.points, axis=0, append=short.points[:1])
    before, after = (abs(as_complex(each)) ** 2 for each in (chords, chords * size))
    np.divide(bulges * size.prod() * before, after, out=bulges, where=bulges != 0)
    return short._replace(bulges=bulges)


def _add_layer(space: Any, table: Table, scale: Floats, origin: Floats) -> None:
    curves, bounds = table.curves, table.curves.offsets.tolist()
    vertices = (curves.points - origin) * scale
    if curves.bulges is not None:
        vertices = np.column_stack([vertices, curves.bulges * np.sign(scale[1])])
    items = zip(curves.closed.tolist(), table.rows(), table.point_rows(), strict=True)
    for row, (closed, values, at_points) in enumerate(items):
        own, layer = vertices[bounds[row] : bounds[row + 1] - closed], table.layer or "0"
        if len(own) > 1:
            entity = _Polyline()
            entity.vertices, entity.closed, entity.layer = own, closed, layer
            space.add_entity(entity)
        elif len(own):
            entity = space.add_point(own[0, :2], dxfattribs={"layer": layer})
        else:
            continue
        strings = _strings(1000, values)
        if len(strings) > MOST_STRINGS:
            strings, at_points = _strings(1000, {}), values | at_points
        entity.set_xdata(APPLICATION, strings)
        if at_points:
            entity.new_extension_dict().add_xrecord(APPLICATION).reset(_strings(1, at_points))


def write_dxf(export: Export, file: BinaryIO) -> None:
    result, size = export.result, pixel_size(export)
    units = 0 if export.pixel_size is None else ezdxf.units.MM
    document = ezdxf.new("R2000", units=units)
    document.appids.add(APPLICATION)
    # An image stands upright, with its bottom-left corner at the origin.
    scale = size * (1, -1) if result.in_pixels else size
    origin = np.array([-0.5, result.image_shape[0] - 0.5] if result.image_shape else [0, 0])
    for name, layer in named_layers(result).items():
        if name:
            document.layers.add(name)
        table = table_of(name, layer)
        if table.curves.bulges is not None and size[0] != size[1]:
            table = table._replace(curves=_for_stretching(table.curves, size))
        _add_layer(document.modelspace(), table, scale, origin)
    left, top, width, height = view_of(result)
    corners = (np.array([(left, top), (left + width, top + height)]) - origin) * scale
    ezdxf.zoom.window(document.modelspace(), corners.min(axis=0), corners.max(axis=0))
    text = io.StringIO()
    document.write(text)
    file.write(document.encode(text.getvalue()))
