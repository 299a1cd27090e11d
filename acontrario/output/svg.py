"""SVG, with true arcs, in pixels or millimetres."""

import functools
import html
import itertools
import math
import re
import statistics
import unicodedata
from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np

from .._compute.arrays import Floats
from ..results.sketch import Sketch
from .formats import Export
from .overlay import CORNER_COLOR, MARKER_RADIUS, TERMINATOR_COLOR, view_of
from .pictures import PAGE_SIZE, page_pixel
from .tables import Table, named_layers, nesting, table_of
from .text import to_json, write_pairs
from .units import pixel_size

STROKE_WIDTH = 0.7  # in pixels
# A sketch has thin strokes, which fade to this opacity where the scene is faint.
FAINTEST = 0.2
JUNCTION_RADIUS = 1.5  # small enough to leave a sketch legible
FILLS = ("black", "gray")  # in turn, so that an object shows on the one that it lies on
NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
WHITE_SPACE = str.maketrans({letter: f"&#{ord(letter)};" for letter in "\t\n\r"})


def _escaped(text: str) -> str:
    return html.escape(NOT_XML.sub("?", text)).translate(WHITE_SPACE)


@functools.lru_cache
def _attribute(name: str) -> str:
    # Normalising leaves no letter that Python allows in a name and XML does not, such as µ.
    return "data-" + unicodedata.normalize("NFKC", name).replace("_", "-")


def _text(value: Any) -> str:
    """Text and floats as they are, and the rest as JSON."""
    if isinstance(value, float):
        return repr(value)
    text = value if isinstance(value, str) else to_json(value).decode()
    return _escaped(text) if text is value or '"' in text else text


def _data(values: dict[str, Any]) -> str:
    return "".join([f' {_attribute(name)}="{_text(value)}"' for name, value in values.items()])


def _pieces(points: Floats, bulges: Floats, size: Floats) -> bytes:
    """Lines and arcs. On pixels that are not square, a circle becomes an ellipse."""
    joints, (width, height) = points.tolist(), size.tolist()
    commands = [b"M%r %r" % tuple(joints[0])]
    for (x0, y0), (x, y), bulge in zip(joints, joints[1:], bulges.tolist(), strict=False):
        if bulge:
            radius = math.hypot((x - x0) / width, (y - y0) / height) * abs(bulge + 1 / bulge) / 4
            arc = radius * width, radius * height, abs(bulge) > 1, bulge > 0
            commands.append(b"A%r %r 0 %d %d %r %r" % (*arc, x, y))
        else:
            commands.append(b"L%r %r" % (x, y))
    return b"".join(commands)


def _write_markers(file: BinaryIO, table: Table, points: Floats, pixel: float) -> None:
    radius = (JUNCTION_RADIUS if table.layer else MARKER_RADIUS) * pixel
    for row, values in enumerate(table.rows()):
        color = TERMINATOR_COLOR if values.get("is_terminator") else CORNER_COLOR
        tail = f'" r="{radius:g}" stroke="{color}"{_data(values)}/>\n'
        write_pairs(file, b'<circle cx="', points[row : row + 1], b'" cy="', b"", tail.encode())


def _styles(table: Table, scale: float, boldness: Floats | None) -> list[str]:
    """The attributes that say how each curve looks."""
    curves, styles = table.curves, [""] * len(table.curves)
    widths = curves.point_columns.get("widths", np.zeros(0))
    if table.item == "object":
        fills = (FILLS[depth % 2] for depth in nesting(curves).tolist())
        styles = [f' fill="{fill}" fill-rule="evenodd" stroke="none"' for fill in fills]
    elif boldness is None and widths.size and widths.dtype.kind in "uif" and widths.ndim == 1:
        own = (widths[slice(*each)].tolist() or [0] for each in itertools.pairwise(curves.offsets))
        medians = (statistics.median(each) * scale for each in own)
        styles = [f' stroke-width="{width:g}"' * (0 < width < math.inf) for width in medians]
    if boldness is None:
        return styles
    opacities = (FAINTEST + (1 - FAINTEST) * boldness).tolist()
    return [f' opacity="{each:.2f}"{style}' for each, style in zip(opacities, styles, strict=True)]


def _write_paths(
    file: BinaryIO, table: Table, points: Floats, size: Floats, styles: list[str]
) -> None:
    curves = table.curves
    shapes: Iterable[tuple[list[int], dict[str, Any]]] = table.shapes()
    # A single point shows as a dot only if it is closed.
    bounds, closed = curves.offsets.tolist(), (curves.closed | (curves.point_counts == 1)).tolist()
    if table.item == "object":
        depths = nesting(curves)
        shapes = sorted(shapes, key=lambda shape: depths[shape[0][0]])
    for rows, values in shapes:
        if bounds[rows[0]] == bounds[rows[0] + 1]:
            continue
        file.write(b'<path d="')
        for row in rows:
            own, end = slice(bounds[row], bounds[row + 1]), b"Z" if closed[row] else b""
            if curves.bulges is None:
                write_pairs(file, b"M", points[own], b",", b" ", end)
            else:
                file.write(_pieces(points[own], curves.bulges[own], size) + end)
        file.write(f'"{styles[rows[0]]}{_data(values)}/>\n'.encode())


def write_svg(export: Export, file: BinaryIO) -> None:
    size, pixel, view = pixel_size(export), page_pixel(export.result), view_of(export.result)
    box = (np.array(view) * np.tile(size, 2)).tolist()
    width, height = (
        f"{side / pixel:.10g}" if export.pixel_size is None else f"{side:.10g}mm"
        for side in box[2:]
    )
    file.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<svg xmlns="http://www.w3.org/2000/svg" '
        'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape" '
        f'width="{width}" height="{height}" viewBox="{" ".join(map(repr, box))}">\n'
        f"<title>{_escaped(export.title)}</title>\n".encode()
    )
    boldness = export.result.boldness() if isinstance(export.result, Sketch) else {}
    # A sketch is looked at whole, so its strokes grow with the page.
    stroke = STROKE_WIDTH * size.min() * max(pixel, max(view[2:]) / PAGE_SIZE if boldness else 0)
    for name, layer in named_layers(export.result).items():
        label = f' id="{name}" inkscape:groupmode="layer" inkscape:label="{name}"' if name else ""
        file.write(
            f'<g{label} fill="none" stroke="black" stroke-linejoin="round" stroke-linecap="round" '
            f'stroke-width="{stroke:g}">\n'.encode()
        )
        table, scale = table_of(name, layer), math.sqrt(size.prod())
        # A ten-thousandth of a pixel shows at no zoom, and halves the file.
        points = (table.curves.points * size).round(4 - math.floor(math.log10(pixel * size.min())))
        if table.item == "breaking":
            _write_markers(file, table, points, pixel * scale)
        else:
            _write_paths(file, table, points, size, _styles(table, scale, boldness.get(name)))
        file.write(b"</g>\n")
    file.write(b"</svg>\n")
