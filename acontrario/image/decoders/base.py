"""What a decoder gives, and the tags that TIFF and EXIF share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..._compute.arrays import Array
from ..placed import Placement

ORIENTATION, X_RESOLUTION, Y_RESOLUTION, RESOLUTION_UNIT = 274, 282, 283, 296
INCH = 25.4  # millimetres
RESOLUTION_UNITS = {2: INCH, 3: 10.0}


class Page(NamedTuple):
    """A page as it is stored, before it is turned upright."""

    pixels: Array  # grey or RGB, with alpha last if there are 2 or 4 channels; or else bands
    orientation: Any = 1
    placement: Placement = Placement()
    missing: Array | None = None  # for each channel, whether it holds the declared no-data value
    bands: Array | None = None  # where there are more to choose from than `pixels` shows


class Decoder(ABC):
    """An open file. It raises NotImplementedError for one that is sound but of an unknown kind."""

    page_count = 1

    def count_bands(self, page: int) -> int:
        """How many separate measurements a pixel holds; 0 if its channels make one picture."""
        return 0

    @abstractmethod
    def shape(self, page: int) -> tuple[int, int]:
        """Height and width, from the header alone."""

    @abstractmethod
    def decode(self, page: int) -> Page: ...


def size_of_pixel(resolution: Any, unit: float | None) -> tuple[float, float] | None:
    """Millimetres in x and y, from the pixels in `unit` millimetres. None if either is unusable."""
    try:
        x, y = (
            each[0] / each[1] if isinstance(each, tuple) else float(each) for each in resolution
        )
    except (TypeError, ValueError, ZeroDivisionError):
        return None
    return (unit / x, unit / y) if unit and 0 < x < math.inf and 0 < y < math.inf else None


def tagged_pixel_size(
    value_of: Callable[[int, Any], Any], unit: float | None = None
) -> tuple[float, float] | None:
    """From the resolution tags, which are in inches unless they say otherwise."""
    resolution = value_of(X_RESOLUTION, None), value_of(Y_RESOLUTION, None)
    return size_of_pixel(resolution, unit or RESOLUTION_UNITS.get(value_of(RESOLUTION_UNIT, 2)))


def is_nodata(values: Array, nodata: float) -> Array:
    with np.errstate(all="ignore"):
        if 1e30 < abs(nodata) < math.inf:  # the largest floats are usually printed to six digits
            return abs(values / np.float64(nodata) - 1) < 1e-5
        return np.equal(values, nodata)
