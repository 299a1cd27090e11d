"""Image files to arrays, as a viewer shows them and at their full depth."""

import contextlib
import io
import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from .._compute.arrays import Array
from .._compute.checks import check_size, whole_number
from .checking import flatten_alpha
from .decoders.base import Decoder, Page, is_nodata
from .placed import place

Source = str | os.PathLike[str] | bytes | bytearray | memoryview

# The files that a search for images takes. Their content, and not the suffix, decides their format.
SUFFIXES = (
    *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".heic", ".heif", ".hif", ".avif"),
    *(".tif", ".tiff", ".btf", ".pgm", ".ppm", ".pbm", ".pnm", ".pfm", ".jp2", ".j2k", ".jpx"),
    *(".bmp", ".gif", ".webp", ".tga"),
)
# For each EXIF orientation, the axes to flip. From 5 on, the rows and columns are swapped first.
FLIPS = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}


def _decoder_for(file: BinaryIO) -> Decoder:
    start = file.read(32)
    file.seek(0)
    if start[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"):
        from .decoders.tiff import Tiff

        return Tiff(file)
    if start[4:8] == b"ftyp" and b"avi" not in start:  # AVIF has the same container
        from .decoders.heif import Heif

        return Heif(file)
    from .decoders.pillow import Jpeg, Pillow

    return Jpeg(file) if start.startswith(b"\xff\xd8\xff") else Pillow(file)


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    """Each library has its own errors for a bad file, and they seldom say what is wrong."""
    try:
        yield
    except (ImportError, MemoryError, NotImplementedError, Warning):
        raise
    except Exception as error:
        raise ValueError(f"it is truncated or damaged ({error})") from error


def _open(path: Source) -> BinaryIO:
    if isinstance(path, bytes | bytearray | memoryview):
        return io.BytesIO(path)
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be a file's name or its bytes, not {type(path).__name__}")
    if stat.S_IFMT(Path(path).stat().st_mode) not in (stat.S_IFREG, stat.S_IFDIR):
        raise ValueError("it is a pipe or a device, not a file")  # which could wait for ever
    return Path(path).open("rb")


@contextlib.contextmanager
def _opened(path: Source) -> Iterator[Decoder]:
    """The file's decoder. Every refusal from within names the file."""
    try:
        with _open(path) as file:
            with _decoding():
                decoder = _decoder_for(file)
            yield decoder
    except (ValueError, NotImplementedError) as error:
        name = path if isinstance(path, str | os.PathLike) else "the image"
        raise ValueError(f"cannot read {name}: {error}") from error


def _choose(name: str, number: int | None, count: int) -> int:
    if number is None and count > 1:
        raise ValueError(f"it holds {count} {name}s: choose one, as in {name}=0")
    return whole_number(name, 0 if number is None else number, minimum=0, maximum=count - 1)


def _assemble(page: Page, band: int | None, nodata: float | None) -> Array:
    pixels, missing, placement = np.atleast_3d(page.pixels), page.missing, page.placement
    if band is not None:
        bands = pixels if page.bands is None else page.bands
        pixels = bands[..., [_choose("band", band, bands.shape[2])]]
        missing = missing[..., [band]] if missing is not None and missing.shape[2] > 1 else missing
    if pixels.shape[2] in (2, 4):
        colour = pixels[..., :3] if pixels.shape[2] == 4 else pixels[..., 0]
        pixels = np.atleast_3d(flatten_alpha(colour, pixels[..., -1]))
    missing = missing if nodata is None else is_nodata(pixels, nodata)
    is_sideways = page.orientation in (5, 6, 7, 8)
    if is_sideways and placement.pixel_size:
        placement = placement._replace(pixel_size=placement.pixel_size[::-1])

    def upright(array: Array) -> Array:
        array = array.swapaxes(0, 1) if is_sideways else array
        array = np.flip(array, FLIPS.get(page.orientation, ()))
        array = array[..., 0] if array.shape[2] == 1 else array
        return np.require(array, array.dtype.newbyteorder("="), ["C", "W"])

    image = upright(pixels)
    if missing is not None and (everywhere := missing.all(axis=2, keepdims=True)).any():
        image = np.ma.masked_array(image, upright(np.broadcast_to(everywhere, pixels.shape)))
    return place(image, placement)


def read_image(
    path: Source, *, page: int | None = None, band: int | None = None, nodata: float | None = None
) -> Array:
    """Read a picture as a viewer shows it, at the file's full depth.

    It is turned upright, palettes and CMYK become RGB, and transparent parts get a background that
    contrasts with the rest.

    Parameters
    ----------
    path
        The name of a file, or its content as bytes.
    page
        Which page of a stack or frame of an animation to read, from 0.
    band
        Which band or colour channel to read, from 0.
    nodata
        Pixels that have this value in every channel are missing. By default it is the value that a
        GeoTIFF declares. NaN sets that aside.

    Returns
    -------
    numpy.ndarray
        (H, W) or (H, W, 3), in the file's own dtype, and masked if any pixel holds no data. If the
        file has a georeference or a resolution, the array has the attributes `transform`, `crs` and
        `pixel_size` (millimetres in x and y), which detectors pass on to their results. Copies,
        `astype` and arithmetic keep them; crops, flips and all else drop them.

    Raises
    ------
    ValueError
        If the file is damaged or too large, or has several pages or bands and none is chosen.
    OSError
        If it cannot be opened.

    Examples
    --------
    >>> read_image(b"P2 3 2 15  0 5 10  15 10 5")
    array([[ 0,  5, 10],
           [15, 10,  5]], dtype=uint8)
    """
    with _opened(path) as decoder:
        page = _choose("page", page, decoder.page_count)
        with _decoding():
            shape, bands = decoder.shape(page), decoder.count_bands(page)
        check_size(*shape)
        band = _choose("band", band, bands) if bands else band
        with _decoding():
            decoded = decoder.decode(page)
        return _assemble(decoded, band, nodata)


def list_images(path: Source) -> list[dict[str, int]]:
    """The `page` and `band` with which `read_image` gives each image in a file; [{}] for just one."""
    with _opened(path) as decoder, _decoding():
        pages = [{"page": page} for page in range(decoder.page_count)]
        return [
            (page if len(pages) > 1 else {}) | band
            for page in pages
            for band in [{"band": band} for band in range(decoder.count_bands(**page))] or [{}]
        ]
