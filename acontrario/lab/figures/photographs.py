"""Photographs made ready for their topographic map, and comparisons of the curves found in them."""

from collections.abc import Sequence

import numpy as np

from ..._compute.arrays import Array
from ...output.overlay import displayable
from ...results.curves import Curves
from ..measures import agreement
from ..samples import load_image
from ..scenes import zoom_out


def load_photograph(image: str, *, side: int) -> Array:
    """A sample or a file as 8-bit grey, so that a step between levels means the same for all.

    One with more than `side` pixels either way is zoomed out to that size, and a line says so.

    >>> load_photograph("coffee", side=300).shape
    coffee is reduced from 600 x 400 to 300 x 200 pixels.
    (200, 300)
    """
    pixels = displayable(load_image(image))
    factor = min(max(pixels.shape) / side, min(pixels.shape) / 2)
    if factor <= 1:
        return pixels
    reduced = np.rint(zoom_out(pixels, factor)).astype(np.uint8)
    before, after = (f"{each.shape[1]} x {each.shape[0]}" for each in (pixels, reduced))
    print(f"{image} is reduced from {before} to {after} pixels.")
    return reduced


def window_of(shape: Sequence[int], shares: Sequence[float]) -> tuple[float, float, float, float]:
    """The (left, right, top, bottom) in pixels of a window given as shares of the image's sides.

    >>> window_of((100, 200), [0, 0.5, 0.5, 1])
    (-0.5, 99.5, 49.5, 99.5)
    """
    left, right, top, bottom = shares
    height, width = shape[:2]
    return left * width - 0.5, right * width - 0.5, top * height - 0.5, bottom * height - 0.5


def overlap(these: Curves | Array, those: Curves | Array, *, tolerance: float = 2.0) -> float:
    """The share of the pixels of `these` within `tolerance` of one of `those`, or NaN if empty.

    Each is curves from an image, or a boolean map. Counting pixels gives a bundle of level lines
    the weight of one edge.

    >>> overlap(np.eye(4, dtype=bool), np.ones((1, 4), bool), tolerance=1)
    0.5
    """
    ours, theirs = (
        np.argwhere(each.rasterize() if isinstance(each, Curves) else each)
        for each in (these, those)
    )
    return agreement(ours, theirs, tolerance=tolerance)
