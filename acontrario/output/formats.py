"""The formats that results are saved in. `docs/exports.md` describes each.

The command line imports this module to list them, so each writer is imported only when it is used.
"""

import io
import os
import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, NamedTuple

from .files import replacing

if TYPE_CHECKING:
    from ..results.result import Presentable

# Each suffix, and the function that writes it.
FORMATS = {
    "svg": "svg:write_svg",
    "dxf": "dxf:write_dxf",
    "pdf": "pictures:write_pdf",
    "png": "pictures:write_png",
    "csv": "coordinates:write_csv",
    "geojson": "coordinates:write_geojson",
    "txt": "coordinates:write_text",
    "npz": "npz:write_npz",
}
WITH_IMAGE = ("png", "pdf")
WITH_TRANSFORM = ("csv", "geojson", "txt")
WITH_PIXEL_SIZE = ("svg", "dxf")

PixelSize = float | Sequence[float] | Literal["file"]


class Export(NamedTuple):
    """A result with the options of `save`, and a title for the formats that hold one."""

    result: "Presentable"
    title: str = ""
    image: Any = None
    transform: Sequence[float] | None = None
    pixel_size: PixelSize | None = None
    crs: str | None = None


def _writer(export: Export, suffix: str) -> Callable[[Export, BinaryIO], None]:
    if suffix not in FORMATS:
        raise ValueError(f"path must end in one of .{', .'.join(FORMATS)}, not {'.' + suffix!r}")
    for name, suffixes in (
        ("image", WITH_IMAGE),
        ("transform", WITH_TRANSFORM),
        ("pixel_size", WITH_PIXEL_SIZE),
        ("crs", ("geojson",)),
    ):
        if getattr(export, name) is not None and suffix not in suffixes:
            raise ValueError(f"{name} applies to {', '.join(suffixes)}, not to {suffix}")
    return pkgutil.resolve_name(f"{__package__}.{FORMATS[suffix]}")


def encode(export: Export, suffix: str) -> bytes:
    """The file that `save` would write, in memory."""
    buffer = io.BytesIO()
    _writer(export, suffix)(export, buffer)
    return buffer.getvalue()


def save(
    result: "Presentable",
    path: str | os.PathLike[str],
    *,
    image: Any = None,
    transform: Sequence[float] | None = None,
    pixel_size: PixelSize | None = None,
    crs: str | None = None,
) -> None:
    """Write a result to a file, whole or not at all.

    Parameters
    ----------
    result
        Any result, or a sketch.
    path
        Its suffix gives the format: .svg, .dxf, .pdf, .png, .csv, .geojson, .txt or .npz.
    image
        The picture to put under a PNG or PDF.
    transform
        Maps CSV, GeoJSON and text to world coordinates, in place of the result's own. It is a GDAL
        geotransform t, or a rasterio `Affine`, and counts from the corner of the first pixel:
        X = t[0] + (x + 0.5) t[1] + (y + 0.5) t[2], and Y likewise with t[3:].
    pixel_size
        Puts SVG and DXF in millimetres. It is the size of a pixel in millimetres, as one number or
        as (x, y), or "file" for the resolution of the file that the image was read from.
    crs
        The coordinate system that GeoJSON names, such as "EPSG:32633", in place of the result's own.

    Examples
    --------
    >>> import tempfile
    >>> from acontrario import as_curves
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     as_curves([(0, 0), (3, 4)]).with_columns(votes=[7]).save(f"{folder}/line.csv")
    ...     print(Path(folder, "line.csv").read_text().strip())
    curve,x,y,closed,votes
    0,0.0,0.0,false,7
    0,3.0,4.0,false,7
    """
    path = Path(path)
    export = Export(result, path.stem, image, transform, pixel_size, crs)
    write = _writer(export, path.suffix.lower().removeprefix("."))
    with replacing(path) as file:
        write(export, file)
