"""Polygons and pen strokes, drawn over an image."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..._compute.arrays import Floats
from .shapes import Shape, edge, grid


def regular_polygon(
    sides: int,
    *,
    centre: tuple[float, float] = (128, 128),
    radius: float = 100,
    rotation: float = 0,
) -> Floats:
    """The vertices of a regular polygon, for `paint`.

    Parameters
    ----------
    sides
        Their number.
    centre, radius, rotation
        The circle through the vertices, and the direction of the first, in radians.

    Returns
    -------
    ndarray
        (sides, 2), as (x, y).

    Examples
    --------
    >>> regular_polygon(4)[0].tolist()
    [228.0, 128.0]
    """
    angles = rotation + 2 * np.pi * np.arange(sides) / sides
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radius + centre


def _distance_to_path(shape: Shape, path: Floats, reach: float) -> Floats:
    """The distance from each pixel to a polyline, exact up to `reach`."""
    x, y = grid(shape)
    pixels, distance = x + 1j * y, np.full(shape, reach)
    for start, end in itertools.pairwise(path):
        low = np.floor(np.minimum(start, end) - reach).clip(0).astype(int)
        high = np.ceil(np.maximum(start, end) + reach + 1).clip(0).astype(int)
        box, step = np.s_[low[1] : high[1], low[0] : high[0]], complex(*(end - start))
        offset = pixels[box] - complex(*start)
        along = ((offset * step.conjugate()).real / (abs(step) ** 2 or 1)).clip(0, 1)
        distance[box] = np.minimum(distance[box], abs(offset - along * step))
    return distance


def paint(image: Floats, vertices: ArrayLike, value: float, *, blur: float = 0.6) -> Floats:
    """Fill a polygon. Its corners are blurred as a lens would.

    Parameters
    ----------
    image
        The grey ground, which is not changed.
    vertices, value
        The (n, 2) outline as (x, y), and its grey.
    blur
        The σ of the Gaussian, in pixels.

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> round(paint(np.zeros((256, 256)), regular_polygon(4), 90)[128, 128])
    90
    """
    from skimage.draw import polygon2mask

    fine, vertices = 5, np.asarray(vertices, np.float64)
    margin = 4 * blur + 2
    low = np.floor(vertices.min(axis=0) - margin).clip(0, image.shape[::-1]).astype(int)
    high = np.ceil(vertices.max(axis=0) + margin).clip(0, image.shape[::-1]).astype(int)
    painted = np.array(image, np.float64)
    box = painted[low[1] : high[1], low[0] : high[0]]
    shape = box.shape[0] * fine, box.shape[1] * fine
    outline = (vertices - low) * fine + fine // 2
    inside = polygon2mask(shape, outline[:, ::-1])
    distance = _distance_to_path(shape, np.vstack([outline, outline[:1]]), 0.5)
    cover = ndimage.gaussian_filter(0.5 + np.where(inside, distance, -distance), blur * fine)
    box += (value - box) * cover[fine // 2 :: fine, fine // 2 :: fine]
    return painted


def stroke(
    image: Floats, path: ArrayLike, value: float, *, width: float = 1.0, blur: float = 0.5
) -> Floats:
    """Draw a pen stroke.

    Parameters
    ----------
    image
        The grey ground, which is not changed.
    path, value
        The (n, 2) centre line as (x, y), and the grey of the ink.
    width, blur
        The pen's width, and the σ of the Gaussian, in pixels.

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> round(stroke(np.zeros((20, 20)), [(2, 9), (17, 9)], 90, width=6)[9, 9])
    90
    """
    shape = image.shape[0], image.shape[1]
    distance = _distance_to_path(shape, np.asarray(path, np.float64), width / 2 + 8 * blur + 1)
    outer, inner = (
        edge(side * width / 2 - distance, blur=blur, dark=0, contrast=1) for side in (1, -1)
    )
    return image + (value - image) * (outer - inner)


def line_drawing(*, width: float = 1.5) -> Floats:
    """A house, a sun and a hill in dark strokes on paper.

    Parameters
    ----------
    width
        The pen's, in pixels.

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> line_drawing().shape
    (240, 320)
    """
    x = np.linspace(15, 305, 100)
    paths: Sequence[ArrayLike] = (
        [(50, 170), (50, 105), (100, 55), (150, 105), (150, 170), (50, 170)],
        [(88, 170), (88, 125), (115, 125), (115, 170)],
        np.tile(regular_polygon(90, centre=(245, 65), radius=30), (2, 1))[:91],
        np.column_stack([x, 205 + 12 * np.sin(x / 35)]),
        [(190, 170), (285, 128)],
    )
    image = np.full((240, 320), 235.0)
    for path in paths:
        image = stroke(image, path, 30, width=width)
    return image
