"""From pixels to world coordinates, and to millimetres."""

from typing import Any

import numpy as np

from .._compute.arrays import Floats
from .._compute.checks import positive
from .formats import Export


def check_transform(transform: Any) -> Floats:
    """GDAL's six numbers as a 2 × 3 matrix, from themselves or from an `affine.Affine`."""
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


def to_world(export: Export, points: Floats) -> Floats:
    """Points through the transform that was asked for, or else the result's own, if it has one."""
    transform = export.result.transform if export.transform is None else export.transform
    if transform is None:
        return points
    matrix = check_transform(transform)
    # GDAL counts from the corner of the first pixel, and we from its centre.
    return (points + 0.5) @ matrix[:, 1:].T + matrix[:, 0]


def world_system(export: Export) -> str | None:
    """The system of `to_world`. The result's own is known to hold only for its own transform."""
    if export.crs is not None:
        return str(export.crs)
    own, given = export.result.transform, export.transform
    if given is None or (own and np.allclose(check_transform(given).flat, own, rtol=1e-9, atol=0)):
        return export.result.crs
    return None


def pixel_size(export: Export) -> Floats:
    """The width and height of a pixel in millimetres, or ones if the file is to be in pixels."""
    size: Any = 1 if export.pixel_size is None else export.pixel_size
    if isinstance(size, str) and size == "file":
        size = export.result.pixel_size
        if size is None:
            raise ValueError("the image's file gives no resolution: give pixel_size in millimetres")
    if isinstance(size, str) or np.shape(size) not in ((), (1,), (2,)):
        raise ValueError(f'pixel_size must be a number, an (x, y) pair or "file", not {size!r}')
    return np.array([positive("pixel_size", side) for side in np.broadcast_to(size, 2).tolist()])
