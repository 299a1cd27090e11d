"""Shapes rendered from their signed distance, as a step blurred by a Gaussian of `blur` px."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..._compute.arrays import Array, Floats

Shape = tuple[int, int]


def grid(shape: Shape) -> tuple[Floats, Floats]:
    """The coordinates of every pixel.

    Parameters
    ----------
    shape
        (height, width).

    Returns
    -------
    x, y
        Two float images.

    Examples
    --------
    >>> grid((1, 3))[0].tolist()
    [[0.0, 1.0, 2.0]]
    """
    y, x = np.indices(shape, dtype=np.float64)
    return x, y


def edge(
    distance: ArrayLike, *, blur: float = 0.6, dark: float = 30, contrast: float = 200
) -> Floats:
    """A blurred step, bright where the signed distance is positive.

    Parameters
    ----------
    distance
        From each pixel to the edge.
    blur
        The σ of the Gaussian, in pixels.
    dark, contrast
        The grey of the dark side, and what the bright side adds.

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> edge([-9, 0, 9]).tolist()
    [30.0, 130.0, 230.0]
    """
    return np.asarray(dark + contrast * special.ndtr(np.asarray(distance) / max(blur, 1e-9)))


def disk(
    shape: Shape = (128, 128),
    *,
    centre: tuple[float, float] = (63.7, 64.2),
    radius: float = 30.3,
    **look: float,
) -> Floats:
    """A bright disk on a dark ground.

    Parameters
    ----------
    shape
        (height, width).
    centre, radius
        In pixels. The centre is (x, y).
    **look
        `blur`, `dark` and `contrast`, as for `edge`.

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> disk()[[0, 64], 64].tolist()
    [30.0, 230.0]
    """
    x, y = grid(shape)
    return edge(radius - np.hypot(x - centre[0], y - centre[1]), **look)


def step(
    shape: Shape = (128, 128), *, angle: float = 0.0, shift: float = 0.0, **look: float
) -> Floats:
    """A straight edge.

    Parameters
    ----------
    shape
        (height, width).
    angle
        The direction of the bright side, in radians from the x axis.
    shift
        How far the edge is from the centre in that direction, in pixels.
    **look
        `blur`, `dark` and `contrast`, as for `edge`.

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> step()[0, [0, -1]].tolist()
    [30.0, 230.0]
    """
    x, y = grid(shape)
    x, y = x - (shape[1] - 1) / 2, y - (shape[0] - 1) / 2
    return edge(x * np.cos(angle) + y * np.sin(angle) - shift, **look)


def spiral(size: int = 256, *, pitch: float = 12, **look: float) -> Floats:
    """An Archimedean spiral that fills the image: the longest chain that fits.

    Parameters
    ----------
    size, pitch
        The image's side, and the distance between turns, in pixels.
    **look
        `blur`, `dark` and `contrast`, as for `edge`.

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> spiral(64).shape
    (64, 64)
    """
    x, y = (axis - (size - 1) / 2 for axis in grid((size, size)))
    turns = np.hypot(x, y) / pitch - np.arctan2(y, x) / (2 * np.pi)
    return edge(pitch * (abs(turns % 1 - 0.5) - 0.25), **look)


def soft_cone(size: int = 512) -> Array:
    """A gradient so soft that rounding it leaves rings, one grey level and 25 px apart.

    Parameters
    ----------
    size
        The image's side. The tip is at (200, 200).

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> soft_cone()[200, 200:251:25].tolist()
    [0.0, 1.0, 2.0]
    """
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
    """Stripes that undulate across the image: many chains as long as its side.

    Parameters
    ----------
    shape
        (height, width).
    pitch, amplitude, period
        The distance between stripes, and the height and length of their waves, in pixels.
    **look
        `blur`, `dark` and `contrast`, as for `edge`.

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> wavy_stripes((40, 60)).shape
    (40, 60)
    """
    x, y = grid(shape)
    phase = (y + amplitude * np.sin(2 * np.pi * x / period)) / pitch
    return edge(pitch * (abs(phase % 1 - 0.5) - 0.25), **look)
