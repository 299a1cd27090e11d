"""Results to files, and back from `.npz`. `docs/formats.md` describes each format."""

import html
import io
import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import orjson

from .._compute.arrays import Array, Floats, as_complex
from ..results.breakings import Breakings
from ..results.curves import Curves, split_at_gaps
from ..results.result import HEADER, Result
from .files import replacing
from .overlay import (
    CORNER_COLOR,
    MARKER_RADIUS,
    TERMINATOR_COLOR,
    Layer,
    displayable,
    render,
    view_of,
)

NPZ_VERSION = 2
WITH_TRANSFORM, WITH_IMAGE = ("csv", "geojson", "txt"), ("png", "pdf")
BLOCK = 4096  # points turned into text at once, within the CPU's cache
PAGE_SIZE = 1000  # pixels across a picture of curves that come from no image


class Export(NamedTuple):
    result: Curves | Breakings
    title: str = ""
    image: Array | None = None
    transform: Sequence[float] | None = None


def _json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def _write_pairs(
    file: BinaryIO, head: bytes, points: Floats, within: bytes, between: bytes, tail: bytes
) -> None:
    """Write points as text. orjson prints floats exactly, and many times faster than `repr`."""
    for start in range(0, len(points), BLOCK):
        text = _json(points[start : start + BLOCK])[2:-2].replace(b"],[", between)
        text = text if within == b"," else text.replace(b",", within)
        file.writelines((between if start else head, text, tail * (start + BLOCK >= len(points))))


def check_transform(transform: Any) -> Floats:
    """GDAL's six numbers, from themselves or from an `affine.Affine`."""
    numbers = np.asarray(transform.to_gdal() if hasattr(transform, "to_gdal") else transform, float)
    if (
        numbers.shape != (6,)
        or not np.isfinite(numbers).all()
        or numbers[1] * numbers[5] == numbers[2] * numbers[4]
    ):
        raise ValueError(
            "transform must be GDAL's six numbers (left, pixel width, row rotation, top, column "
            f"rotation, pixel height) of an invertible map, not {transform!r}"
        )
    return numbers.reshape(2, 3)


def _items(export: Export, *, keep_arcs: bool = False) -> tuple[Curves, dict[str, list[Any]]]:
    """The geometry as gapless curves, with one point for a breaking, and the values of each."""
    result = export.result
    if isinstance(result, Breakings):
        curves, columns = Curves(result.points, np.arange(len(result) + 1)), result.columns
    else:
        curves = result if keep_arcs else result.polylines()
        curves = curves if np.isfinite(curves.points).all() else split_at_gaps(curves)
        columns = {"closed": curves.closed} | curves.columns
    if export.transform is not None:
        matrix = check_transform(export.transform)
        # GDAL counts from the corner of the first pixel, and we from its centre.
        curves = Curves((curves.points + 0.5) @ matrix[:, 1:].T + matrix[:, 0], curves.offsets)
    return curves, {name.removesuffix("s"): column.tolist() for name, column in columns.items()}


def _rows(columns: dict[str, list[Any]]) -> Iterator[tuple[Any, ...]]:
    return zip(*columns.values(), strict=True)


def _write_text(export: Export, file: BinaryIO) -> None:
    curves, _ = _items(export)
    if (as_complex(curves.points) == -1 - 1j).any():
        raise ValueError("a point is at (-1, -1), which ends a curve in this format: save as .csv")
    for curve in curves:
        _write_pairs(file, b"", curve, b" ", b"\n", b"\n-1 -1\n")


def _write_csv(export: Export, file: BinaryIO) -> None:
    curves, columns = _items(export)
    item = "breaking" if isinstance(export.result, Breakings) else "curve"
    file.write(",".join([item, "x", "y", *columns]).encode() + b"\n")
    for number, (curve, row) in enumerate(zip(curves, _rows(columns), strict=True)):
        head, tail = b"%d," % number, b"," + _json(row)[1:-1] + b"\n"
        _write_pairs(file, head, curve, b",", tail + head, tail)


def _write_geojson(export: Export, file: BinaryIO) -> None:
    curves, columns = _items(export)
    file.write(b'{"type":"FeatureCollection","features":[')
    for number, (curve, row) in enumerate(zip(curves, _rows(columns), strict=True)):
        properties = _json(dict(zip(columns, row, strict=True)))
        file.write(
            b'%b\n{"type":"Feature","id":%d,"properties":%b,"geometry":'
            % (b"," * (number > 0), number, properties)
        )
        if len(curve) > 1:
            _write_pairs(
                file, b'{"type":"LineString","coordinates":[[', curve, b",", b"],[", b"]]}}"
            )
        else:
            file.write(
                _json({"type": "Point", "coordinates": curve[0]} if len(curve) else None) + b"}"
            )
    file.write(b"\n]}\n")


def _path_with_arcs(points: Floats, bulges: list[float]) -> bytes:
    joints = points.tolist()
    commands = [b"%r %r" % tuple(joints[0])]
    for (x0, y0), (x, y), bulge in zip(joints, joints[1:], bulges, strict=False):
        if bulge:
            radius = abs(complex(x - x0, y - y0) * (bulge + 1 / bulge)) / 4
            commands.append(
                b"A%r %r 0 %d %d %r %r" % (radius, radius, abs(bulge) > 1, bulge > 0, x, y)
            )
        else:
            commands.append(b"L%r %r" % (x, y))
    return b"".join(commands)


def _write_svg(export: Export, file: BinaryIO) -> None:
    result, view = export.result, view_of(export.result)
    curves, columns = _items(export, keep_arcs=True)
    pixel = 1.0 if result.image_shape is not None else max(view.width, view.height) / PAGE_SIZE
    title = "".join(letter if letter.isprintable() else "?" for letter in export.title)
    file.write(
        '<?xml version="1.0" encoding="UTF-8"?>\n<svg xmlns="http://www.w3.org/2000/svg" '
        f'width="{view.width / pixel:g}" height="{view.height / pixel:g}" '
        f'viewBox="{" ".join(map(repr, view))}">\n<title>{html.escape(title)}</title>\n'
        f'<g fill="none" stroke="black" stroke-width="{0.7 * pixel:g}" stroke-linejoin="round" '
        'stroke-linecap="round">\n'.encode()
    )
    template = "".join(f' data-{name.replace("_", "-")}="%b"' for name in columns).encode()
    # A ten-thousandth of a pixel shows at no zoom, and halves the file.
    points = curves.points.round(4 - int(np.floor(np.log10(pixel))))
    bounds = curves.offsets.tolist()
    for start, stop, row in zip(bounds, bounds[1:], _rows(columns), strict=False):
        data = template % tuple(_json(row)[1:-1].split(b","))
        if isinstance(result, Breakings):
            color = (TERMINATOR_COLOR if row[0] else CORNER_COLOR).encode()
            tail = b'" r="%g" stroke="%b"%b/>\n' % (MARKER_RADIUS * pixel, color, data)
            _write_pairs(file, b'<circle cx="', points[start:stop], b'" cy="', b"", tail)
            continue
        head, tail = b'<path d="M', b'%b"%b/>\n' % (b"Z" * row[0], data)
        if curves.bulges is None:
            _write_pairs(file, head, points[start:stop], b",", b" ", tail)
        elif stop > start:
            bulges = curves.bulges[start:stop].tolist()
            file.write(head + _path_with_arcs(curves.points[start:stop], bulges) + tail)
    file.write(b"</g>\n</svg>\n")


def _write_png(export: Export, file: BinaryIO) -> None:
    view = view_of(export.result)
    zoom = (
        1.0 if export.result.image_shape is not None else PAGE_SIZE / max(view.width, view.height)
    )
    render([Layer(export.result)], view, zoom, export.image).save(file, "PNG", compress_level=1)


def _write_pdf(export: Export, file: BinaryIO) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    from .plot import draw

    left, top, width, height = view_of(export.result)
    inches = 8 / max(width, height)
    figure = Figure(figsize=(max(width * inches, 0.1), max(height * inches, 0.1)))
    figure.set_layout_engine("none")  # whatever the caller's style says
    ax = figure.add_axes((0, 0, 1, 1))
    ax.set_axis_off()
    if export.image is not None and np.size(export.image):
        ax.imshow(
            displayable(export.image),
            cmap="gray",
            vmin=0,
            vmax=255,
            interpolation="none",
            alpha=0.65,
        )
    is_plain = export.image is None and isinstance(export.result, Curves)
    draw(export.result, ax, **({"color": "black", "linewidth": 0.5} if is_plain else {}))
    ax.set(xlim=(left, left + width), ylim=(top + height, top))
    for line in ax.lines:  # matplotlib would drop the detail that does not show at this size
        line.get_path().should_simplify = False
    with rc_context({"pdf.compression": 1}):  # the default takes three quarters of the time
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})


def _write_npz(export: Export, file: BinaryIO) -> None:
    fields = export.result._arguments()
    fields |= {f"point.{name}": values for name, values in fields.pop("point_columns", {}).items()}
    header = {name: fields.pop(name) for name in HEADER}
    header["type"] = type(export.result).__name__
    arrays = {name: array for name, array in fields.items() if array is not None}
    np.savez(file, format_version=NPZ_VERSION, header=_json(header).decode(), **arrays)


WRITERS: dict[str, Callable[[Export, BinaryIO], None]] = {
    "svg": _write_svg,
    "pdf": _write_pdf,
    "png": _write_png,
    "csv": _write_csv,
    "geojson": _write_geojson,
    "txt": _write_text,
    "npz": _write_npz,
}


def _writer(export: Export, suffix: str) -> Callable[[Export, BinaryIO], None]:
    if suffix not in WRITERS:
        raise ValueError(f"path must end in one of .{', .'.join(WRITERS)}, not {'.' + suffix!r}")
    for name, value, formats in (
        ("transform", export.transform, WITH_TRANSFORM),
        ("image", export.image, WITH_IMAGE),
    ):
        if value is not None and suffix not in formats:
            raise ValueError(f"{name} applies to {', '.join(formats)}, not to {suffix}")
    if export.image is not None and np.shape(export.image)[:2] != export.result.image_shape:
        raise ValueError(
            f"image has shape {np.shape(export.image)}, "
            f"but the result is from one of shape {export.result.image_shape}"
        )
    return WRITERS[suffix]


def encode(export: Export, suffix: str) -> bytes:
    buffer = io.BytesIO()
    _writer(export, suffix)(export, buffer)
    return buffer.getvalue()


def save(
    result: Result,
    path: str | os.PathLike[str],
    *,
    image: Array | None = None,
    transform: Sequence[float] | None = None,
) -> None:
    """Write a result, whole or not at all, as .svg, .pdf, .png, .csv, .geojson, .txt or .npz.

    `image` goes under the curves in a PNG or PDF. `transform` maps CSV, GeoJSON and text to world
    coordinates. It is a GDAL geotransform t, or a rasterio `Affine`, and counts from the corner of
    the first pixel: X = t[0] + (x + 0.5) t[1] + (y + 0.5) t[2], and Y likewise with t[3:].
    """
    assert isinstance(result, Curves | Breakings)
    path = Path(path)
    export = Export(result, path.stem, image, transform)
    write = _writer(export, path.suffix.lower().removeprefix("."))
    with replacing(path) as file:
        write(export, file)


def load(path: str | os.PathLike[str]) -> Curves | Breakings:
    """Read a result back from the `.npz` that its `save` wrote. Nothing in the file is executed."""
    with Path(path).open("rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            version = int(arrays.pop("format_version"))
            if version <= NPZ_VERSION:
                header = orjson.loads(str(arrays.pop("header")))
                for name in [name for name in arrays if name.startswith("point.")]:
                    header.setdefault("point_columns", {})[name[6:]] = arrays.pop(name)
                result_type: Any = {"Curves": Curves, "Breakings": Breakings}[header.pop("type")]
                return result_type(**arrays, **header)
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError) as error:
            raise ValueError(
                f"cannot load {path}: it is not a whole .npz written by save ({error})"
            ) from error
    raise ValueError(f"cannot load {path}: its format version is {version}, so upgrade acontrario")
