"""PNG, JPEG, PGM and all else that Pillow knows.

Pillow's limit on size is lower than ours, and belongs to the whole process, so we leave it alone.
Its plugins are called directly, since `Image.open` would apply it.
"""

import io
import re
import struct
from collections.abc import Callable, Mapping
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
from PIL import Image, JpegImagePlugin, UnidentifiedImageError

from ..._compute.arrays import Array
from ..checking import pixels_of
from ..placed import Placement
from .base import INCH, ORIENTATION, Decoder, Page, size_of_pixel, tagged_pixel_size

JPEG_MARKER = re.compile(rb"\xff[^\x00\xff]")
JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def read_exif(info: Mapping[Any, Any]) -> dict[int, Any]:
    """The EXIF tags in a picture's `info`. Damaged ones do not make its pixels unreadable."""
    holder = Image.Image()
    holder.info = dict(info)
    try:
        return dict(holder.getexif())
    except (SyntaxError, ValueError, TypeError, OSError, struct.error):
        return {}


def _page(pixels: Array, info: Mapping[Any, Any]) -> Page:
    exif = read_exif(info)
    pixel_size = size_of_pixel(info.get("dpi"), INCH) or tagged_pixel_size(exif.get)
    return Page(pixels, exif.get(ORIENTATION), Placement(pixel_size=pixel_size))


def _open(file: BinaryIO) -> Any:
    start = file.read(16)
    failure: Exception = NotImplementedError(
        "it is not a PNG, JPEG, TIFF, PGM or other known image format"
    )
    for register_plugins in (Image.preinit, Image.init):
        register_plugins()
        for plugin, accepts in list(Image.OPEN.values()):
            try:
                if accepts and accepts(start.ljust(16)) is True:
                    file.seek(0)
                    return plugin(file, "")
            except SyntaxError as error:  # another format may have the same signature
                failure = error
    try:
        return Image.open(file)  # the few formats that have no signature
    except UnidentifiedImageError:
        raise failure from None


def _decode_netpbm(content: bytes, picture: Any) -> Array:
    """The numbers of a PGM or PPM as they stand, which Pillow would stretch or cut to 8 bits."""
    _, _, offset, arguments = picture.tile[0]
    largest = (
        arguments[1] if isinstance(arguments, tuple) else 65535 if picture.mode == "I" else 255
    )
    dtype = np.dtype(">u2" if largest > 255 else "u1")
    shape = picture.height, picture.width, len(picture.getbands())
    if content.startswith((b"P2", b"P3")):
        samples = np.array(re.sub(rb"#.*", b"", content[offset:]).split(), dtype)
    else:
        samples = np.frombuffer(content, dtype, int(np.prod(shape)), offset)
    return samples[: np.prod(shape)].reshape(shape)


def _decode_png(content: bytes, picture: Any) -> Array:
    """libpng gets only the chunks that make pixels, since it complains of many colour profiles."""
    kept, start = [content[:8]], 8
    while start + 8 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, start)
        chunk, start = content[start : start + length + 12], start + length + 12
        if kind == b"eXIf":  # Pillow has not seen it if it follows the pixels
            picture.info["exif"] = chunk[8:-4]
        elif kind in (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND"):
            kept.append(chunk)
    return imagecodecs.png_decode(b"".join(kept))


# Pillow has no deep colour, so it reads only the headers of these formats.
FULL_DEPTH: dict[str, Callable[[bytes, Any], Array]] = {
    "PNG": _decode_png,
    "PPM": _decode_netpbm,
    "JPEG2000": lambda content, _: imagecodecs.jpeg2k_decode(content),
    "AVIF": lambda content, _: imagecodecs.avif_decode(content),
}
LEFT_TO_PILLOW = {("JPEG2000", "CMYK"), ("PPM", "1"), ("PPM", "F")}


class Pillow(Decoder):
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._picture = file, _open(file)
        self.page_count = getattr(self._picture, "n_frames", 1)

    def shape(self, page: int) -> tuple[int, int]:
        return self._picture.height, self._picture.width

    def decode(self, page: int) -> Page:
        picture = self._picture
        is_deep = (
            picture.format in FULL_DEPTH and (picture.format, picture.mode) not in LEFT_TO_PILLOW
        )
        if is_deep and self.page_count == 1:
            self._file.seek(0)
            return _page(FULL_DEPTH[picture.format](self._file.read(), picture), picture.info)
        picture.seek(page)
        return _page(pixels_of(picture), picture.info)


class Jpeg(Decoder):
    """The first picture of a JPEG. Any further ones are a camera's previews.

    Pillow's plugin applies the limit on size itself, so it is shown a header of one pixel.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._content = content = file.read()
        start = 2
        while (marker := JPEG_MARKER.search(content, start)) and (
            marker[0][1] not in JPEG_FRAME_MARKERS
        ):
            start = marker.end() + struct.unpack_from(">H", content, marker.end())[0]
        if marker is None:
            raise EOFError("it has no frame")
        self._size_offset = marker.end() + 3

    def shape(self, page: int) -> tuple[int, int]:
        return struct.unpack_from(">HH", self._content, self._size_offset)

    def decode(self, page: int) -> Page:
        small = bytearray(self._content)
        struct.pack_into(">HH", small, self._size_offset, 1, 1)
        header: Any = JpegImagePlugin.JpegImageFile(io.BytesIO(small))
        size, modes = self.shape(page)[::-1], header.tile[0][3]
        picture = Image.frombytes(header.mode, size, self._content, "jpeg", modes)
        if header.info.get("jfif_unit") not in (1, 2):
            header.info.pop("dpi", None)  # Pillow's guess of 72, or EXIF's resolution in x alone
        return _page(pixels_of(picture), header.info)
