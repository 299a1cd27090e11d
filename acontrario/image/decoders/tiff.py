"""TIFF and GeoTIFF, through tifffile, which gives samples of any depth as they are stored."""

import warnings
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from ..._compute.arrays import Array
from ..placed import Placement
from .base import ORIENTATION, Decoder, Page, is_nodata, tagged_pixel_size

FAX = (2, 3, 4)  # the CCITT compressions, whose names differ between versions of tifffile
JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
IMAGEJ_UNITS = {"mm": 1.0, "micron": 1e-3, "um": 1e-3, "\\u00B5m": 1e-3, "nm": 1e-6}
GDAL_NODATA, USER_DEFINED, PIXEL_IS_POINT, GEOGRAPHIC = 42113, 32767, 2, 2


def _transform(geo: dict[str, Any]) -> tuple[float, ...] | None:
    if "ModelTransformation" in geo:
        matrix = np.array(geo["ModelTransformation"])[:2, [3, 0, 1]]
    elif "ModelPixelScale" in geo and "ModelTiepoint" in geo:
        column, row, _, x, y = np.ravel(geo["ModelTiepoint"])[:5]
        width, height = geo["ModelPixelScale"][:2]
        matrix = np.array([[x - column * width, width, 0], [y + row * height, 0, -height]])
    else:
        return None
    if geo.get("GTRasterTypeGeoKey") == PIXEL_IS_POINT:  # GDAL's origin is the pixel's corner
        matrix[:, 0] -= matrix[:, 1:].sum(axis=1) / 2
    return tuple(matrix.ravel().tolist()) if np.linalg.det(matrix[:, 1:]) else None


def _system(geo: dict[str, Any]) -> str | None:
    in_degrees = geo.get("GTModelTypeGeoKey") == GEOGRAPHIC
    code = geo.get("GeographicTypeGeoKey" if in_degrees else "ProjectedCSTypeGeoKey")
    if code and code != USER_DEFINED:
        return f"EPSG:{int(code)}"
    warnings.warn(
        "the GeoTIFF's coordinate system has no EPSG code, so exports cannot name it", stacklevel=4
    )
    return None


def _has_alpha(page: tifffile.TiffPage) -> bool:
    return page.extrasamples[:1] in ((EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,))


def _as_shown(samples: Array, page: tifffile.TiffPage, is_tinted: bool) -> Array:
    """Grey or RGB, and then alpha, at the depth of the samples."""
    kind, dtype = page.photometric, samples.dtype
    if kind == PHOTOMETRIC.CIELAB or (kind == PHOTOMETRIC.YCBCR and page.compression not in JPEG):
        raise NotImplementedError("it is in Lab or YCbCr colour: save it as RGB")
    count = page.samplesperpixel - len(page.extrasamples)
    if count == 1 and not _has_alpha(page):  # three bands are shown as red, green and blue
        count = page.samplesperpixel
    colour, alpha = samples[..., :count], samples[..., count : count + _has_alpha(page)]
    white = 2**page.bitspersample - 1 if dtype.kind == "u" else 0
    if page.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
        colour = colour * ((white or 1) / np.where(alpha > 0, alpha, np.inf))
        colour = (np.rint(colour).clip(0, white) if white else colour).astype(dtype)
    if kind == PHOTOMETRIC.PALETTE and page.colormap is not None and not is_tinted:
        table = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        colour = table.astype(np.uint8)[colour[..., 0].astype(np.intp)]
    elif kind == PHOTOMETRIC.MINISWHITE:
        colour = ~colour if dtype.kind == "b" else white - colour
    elif kind == PHOTOMETRIC.SEPARATED:
        colour = np.rint((white - colour[..., :3]) * (1 - colour[..., 3:4] / white)).astype(dtype)
    return np.concatenate([colour, alpha], axis=2) if alpha.size else colour


class Tiff(Decoder):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._tiff: Any = tifffile.TiffFile(file, is_ome=False)  # or it would open other files
        self._pages: Any = self._tiff.pages
        if not self._tiff.is_uniform:  # thumbnails, overviews and masks are not further pictures
            every = [page.aspage() for page in self._pages]
            self._pages = [page for page in every if not (page.is_reduced or page.is_mask)]
        file.seek(self._tiff.pages.next_page_offset or 0)
        if not self._pages or any(file.read(self._tiff.tiff.offsetsize)):
            raise EOFError("a page is missing")
        self.page_count = len(self._pages)
        # A volume, or an ImageJ stack of over 4 GB, has one header for all of its planes.
        self._volume: Any = None
        if self.page_count == 1:
            first, series = self._header(0), self._tiff.series[0]
            if (planes := series.size // first.size * first.imagedepth) > 1:
                self._volume, self.page_count = series, planes

    def _header(self, page: int) -> Any:
        return self._pages[page if self._volume is None else 0].aspage()

    def count_bands(self, page: int) -> int:
        header = self._header(page)
        is_grey = header.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
        is_picture = header.samplesperpixel in ((2,) if _has_alpha(header) else (1, 3))
        is_picture |= not is_grey and len(header.extrasamples) <= 1
        return 0 if is_picture else header.samplesperpixel

    def shape(self, page: int) -> tuple[int, int]:
        return self._header(page).shaped[2:4]

    def _samples(self, page: int) -> Array:
        header = self._header(page)
        separate, depth, height, width, together = header.shaped
        if self._volume is not None:
            stored = self._volume.asarray(out="memmap").reshape(-1, *header.shaped)
            samples = np.array(stored[page // depth, :, page % depth])
        elif header.compression in FAX:  # tifffile's own decoder can stop early with no error
            self._file.seek(0)
            samples = imagecodecs.tiff_decode(self._file.read(), header.index)
        else:
            samples = header.asarray()
        planes = samples.reshape(separate, height, width, together)
        return np.moveaxis(planes, 0, -1).reshape(height, width, -1)

    def decode(self, page: int) -> Page:
        header, samples = self._header(page), self._samples(page)
        value_of, imagej = header.tags.valueof, self._tiff.imagej_metadata or {}
        # ImageJ's palettes only tint measured values, which are kept.
        pixels = samples if self.count_bands(page) else _as_shown(samples, header, bool(imagej))
        geo = header.geotiff_tags or {}
        transform = _transform(geo)
        pixel_size = tagged_pixel_size(value_of, IMAGEJ_UNITS.get(imagej.get("unit", "")))
        nodata = value_of(GDAL_NODATA)
        return Page(
            pixels,
            1 if transform else value_of(ORIENTATION),  # a GIS goes by the transform alone
            Placement(transform, _system(geo) if transform else None, pixel_size),
            is_nodata(samples, float(nodata.replace(",", "."))) if nodata else None,
            samples if header.photometric == PHOTOMETRIC.RGB else None,
        )
