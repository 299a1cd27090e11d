"""Image files to arrays. Each format has one decoder, chosen because it keeps the full depth."""

import contextlib
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .._compute.arrays import Array
from .._compute.checks import check_size
from .checking import flatten_alpha, pixels_of

TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
ORIENTATION_TAG = 274

_pillow_limit = threading.Lock()


@contextlib.contextmanager
def _without_pillow_limit() -> Iterator[None]:
    """Pillow's global size limit is lower than ours, which `check_size` applies instead."""
    from PIL import Image

    with _pillow_limit:
        limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def _check_single(pages: int) -> None:
    if pages != 1:
        raise ValueError(f"it holds {pages} pages or frames, not one: save each as its own file")


def _upright(pixels: Array, orientation: int) -> Array:
    """Apply an EXIF or TIFF orientation."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    flips = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}
    return np.flip(pixels, flips.get(orientation, ()))


def _decode_tiff(path: Path) -> Array:
    import tifffile

    logging.getLogger("tifffile").addHandler(_QUIET)
    with tifffile.TiffFile(path) as tiff:
        # Thumbnails, overviews and masks are not further pictures.
        pages = [page.aspage() for page in tiff.pages]
        _check_single(sum(not (page.is_reduced or page.is_mask) for page in pages))
        page = tiff.series[0].keyframe
        _check_single(tiff.series[0].size // page.size * page.imagedepth)
        check_size(page.imagelength, page.imagewidth)
        if page.samplesperpixel > 4:
            raise ValueError(f"it holds {page.samplesperpixel} bands: save one as its own file")
        pixels = page.asarray(squeeze=False)[:, 0]
        pixels = np.moveaxis(pixels, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        kinds, alpha = tifffile.PHOTOMETRIC, {1, 2} & set(page.extrasamples)
        # ImageJ's palettes only tint measured values, which are kept.
        if page.photometric == kinds.PALETTE and page.colormap is not None and not tiff.is_imagej:
            table = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
            pixels = table.astype(np.uint8)[pixels[..., 0].astype(np.intp)]
        elif page.photometric == kinds.MINISWHITE:
            white = 2**page.bitspersample - 1 if pixels.dtype.kind == "u" else 0
            pixels = ~pixels if pixels.dtype == bool else white - pixels
        elif page.photometric == kinds.SEPARATED:
            white = np.iinfo(pixels.dtype).max
            light = (white - pixels[..., :3]) * (1 - pixels[..., 3:4] / white)
            pixels = np.rint(light).astype(pixels.dtype)
        elif page.photometric == kinds.CIELAB or (
            page.photometric == kinds.YCBCR and page.compression not in (6, 7)
        ):  # JPEG converts its own
            raise ValueError("it is in Lab or YCbCr colour: save it as RGB")
        elif pixels.shape[2] in (2, 4) and not alpha:
            if page.photometric != kinds.RGB:
                raise ValueError(f"it holds {pixels.shape[2]} bands: save one as its own file")
            pixels = pixels[..., :3]
        return _upright(pixels, int(page.tags.valueof(ORIENTATION_TAG, 1)))


def _decode_netpbm(path: Path) -> Array:
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    # A plain file may end on its last digit, which OpenCV takes for a cut.
    content = path.read_bytes()
    content += b"\n" if content.startswith((b"P2", b"P3")) else b""
    pixels = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise OSError("its pixels do not match its header")
    return pixels[..., ::-1] if pixels.ndim == 3 else pixels


def _decode_other(path: Path) -> Array:
    from PIL import Image, UnidentifiedImageError

    try:
        with _without_pillow_limit():
            picture = Image.open(path)
    except UnidentifiedImageError:
        raise ValueError("it is not a PNG, JPEG, TIFF, PGM or other known image format") from None
    with picture:
        check_size(picture.height, picture.width)
        if picture.format != "MPO":  # a camera's JPEG, whose further frames are previews
            _check_single(getattr(picture, "n_frames", 1))
        if picture.format == "PPM" and picture.mode not in ("1", "F"):
            pixels = _decode_netpbm(path)
        elif picture.format in ("PNG", "JPEG2000"):
            import imagecodecs

            logging.getLogger("imagecodecs").addHandler(_QUIET)
            decode = (
                imagecodecs.png_decode if picture.format == "PNG" else imagecodecs.jpeg2k_decode
            )
            pixels = decode(path.read_bytes())
        else:
            pixels = pixels_of(picture)
        # The base class reads what the header held; PNG's own method would decode the file again.
        return _upright(pixels, Image.Image.getexif(picture).get(ORIENTATION_TAG, 1))


# What the decoders log, they also raise if it matters.
_QUIET = logging.NullHandler()


def read_image(path: str | os.PathLike[str]) -> Array:
    """Read a picture as a viewer shows it: (H, W) or (H, W, 3), in the file's own dtype.

    It is turned upright, palettes and CMYK become RGB, and transparent parts get a background that
    contrasts with the rest. A file that is damaged, too large or a stack of pages is a ValueError
    that names it and the cause. One that cannot be opened is the usual OSError.
    """
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"path must be the name of a file, not {type(path).__name__}")
    path = Path(path)
    with path.open("rb") as file:
        is_tiff = file.read(4) in TIFF_SIGNATURES
    try:
        pixels = _decode_tiff(path) if is_tiff else _decode_other(path)
    except Exception as error:  # each decoder has its own errors
        explained = type(error) is ValueError and str(error).startswith(("it ", "image has"))
        cause = error if explained else f"it is truncated or damaged ({error})"
        raise ValueError(f"cannot read {path}: {cause}") from error
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4):
        pixels = flatten_alpha(
            pixels[..., :-1] if pixels.shape[2] == 4 else pixels[..., 0], pixels[..., -1]
        )
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    return np.require(pixels, pixels.dtype.newbyteorder("="), ["C", "W"])
