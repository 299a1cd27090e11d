"""Shapes rendered from their signed distance, as a step blurred by a Gaussian of `blur` px."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..._compute.arrays import Array, Floats

Shape = tuple[int, int]


def grid(shape: Shape) -> tuple[Floats, Floats]:
    """The x and y of every pixel."""
    y, x = np.indices(shape, dtype=np.float64)
    return x, y


def edge(
    distance: ArrayLike, *, blur: float = 0.6, dark: float = 30, contrast: float = 200
) -> Floats:
    """A blurred step, bright where the signed distance is positive."""
    return np.asarray(dark + contrast * special.ndtr(np.asarray(distance) / max(blur, 1e-9)))


def disk(
    shape: Shape = (128, 128),
    *,
    centre: tuple[float, float] = (63.7, 64.2),
    radius: float = 30.3,
    **look: float,
) -> Floats:
    x, y = grid(shape)
    return edge(radius - np.hypot(x - centre[0], y - centre[1]), **look)


def step(
    shape: Shape = (128, 128), *, angle: float = 0.0, shift: float = 0.0, **look: float
) -> Floats:
    """A straight edge `shift` px from the centre, bright in the direction `angle`, in radians."""
    x, y = grid(shape)
    x, y = x - (shape[1] - 1) / 2, y - (shape[0] - 1) / 2
    return edge(x * np.cos(angle) + y * np.sin(angle) - shift, **look)


def spiral(size: int = 256, *, pitch: float = 12, **look: float) -> Floats:
    """An Archimedean spiral that fills the image: the longest chain that fits."""
    x, y = (axis - (size - 1) / 2 for axis in grid((size, size)))
    turns = np.hypot(x, y) / pitch - np.arctan2(y, x) / (2 * np.pi)
    return edge(pitch * (abs(turns % 1 - 0.5) - 0.25), **look)


def soft_cone(size: int = 512) -> Array:
    """A gradient so soft that rounding it leaves rings, one grey level apart."""
    x, y = grid((size, size))
    return np.rint(np.hypot(x - 200, y - 200) / 25)


def wavy_stripes(
    shape: Shape = (512, 512),
    *,
    pitch: float = 12,
    amplitude: float = 6,
    period: float = 100,
    **look: float,
) -> Floats:
    x, y = grid(shape)
    phase = (y + amplitude * np.sin(2 * np.pi * x / period)) / pitch
    return edge(pitch * (abs(phase % 1 - 0.5) - 0.25), **look)
