"""Arrays that remember where their file puts them: on a map, and on paper.

Only operations that move no pixel pass the placement on, so a crop or a flip never has a stale one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .._compute.arrays import Array


class Placement(NamedTuple):
    transform: tuple[float, ...] | None = None  # GDAL's six numbers
    crs: str | None = None
    pixel_size: tuple[float, float] | None = None  # millimetres, in x and y


def _keeping_placement(name: str) -> Callable[..., Any]:
    def method(self: Any, *arguments: Any, **options: Any) -> Any:
        result = getattr(super(_Placed, self), name)(*arguments, **options)
        is_aligned = isinstance(result, np.ndarray) and result.shape == self.shape
        return place(result, self._placement) if is_aligned and result is not self else result

    return method


class _Placed:
    # These are properties because a masked array copies attributes into each of its crops.
    _placement = Placement()
    transform = property(lambda self: self._placement.transform)
    crs = property(lambda self: self._placement.crs)
    pixel_size = property(lambda self: self._placement.pixel_size)

    def __reduce_ex__(self: Any, protocol: Any) -> Any:
        plain = self.view(np.ma.MaskedArray if np.ma.isMaskedArray(self) else np.ndarray)
        return place, (plain, self._placement)


for _name in (
    *("astype", "copy", "__copy__", "__deepcopy__", "__neg__", "__invert__"),
    *("__add__", "__sub__", "__mul__", "__truediv__", "__radd__", "__rsub__", "__rmul__"),
    *("__lt__", "__le__", "__gt__", "__ge__"),
):
    setattr(_Placed, _name, _keeping_placement(_name))


class PlacedArray(_Placed, np.ndarray):
    """An array with the attributes `transform`, `crs` and `pixel_size`."""

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """NumPy's functions give plain arrays and scalars, as they do for a plain array."""
        if array is self:
            return self
        return np.asarray(array)[()] if return_scalar else np.asarray(array)


class PlacedMaskedArray(_Placed, np.ma.MaskedArray):
    """The same, with missing pixels."""


def place(pixels: Array, placement: Placement) -> Array:
    """A view of `pixels` that carries `placement`, if there is anything to carry."""
    if not any(placement):
        return pixels
    placed: Any = pixels.view(PlacedMaskedArray if np.ma.isMaskedArray(pixels) else PlacedArray)
    placed._placement = placement
    return placed
