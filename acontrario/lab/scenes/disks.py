"""Disks as a lens shows them."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from ..._compute.arrays import Floats
from .shapes import Shape, grid


def blurred_disks(shape: Shape, centres: ArrayLike, radius: float, *, blur: float) -> Floats:
    """The sum of disks of value 1, each convolved exactly with a Gaussian.

    Unlike `disk`, whose edge is merely softened, their middle level line lies inside the true circle.
    """
    (x, y), image = grid(shape), np.zeros(shape)
    for centre in np.asarray(centres, float):
        distances = np.hypot(x - centre[0], y - centre[1])
        near = abs(distances - radius) < 6 * blur
        cover = 1.0 * (distances < radius)
        cover[near] = special.chndtr((radius / blur) ** 2, 2, (distances[near] / blur) ** 2)
        image += cover
    return image
