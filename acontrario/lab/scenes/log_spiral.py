"""A logarithmic spiral: a contour of which no part is a circular arc."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Floats
from .shapes import edge, grid


class LogSpiral(NamedTuple):
    """Two arms, r = exp(growth * θ) and its half turn, that part a bright band from a dark one.

    >>> spiral = LogSpiral()
    >>> spiral.image().shape, bool(abs(spiral.distance(*spiral.points().T)).max() < 1e-9)
    ((256, 256), True)
    """

    size: int = 256
    growth: float = 0.2

    def distance(self, x: Floats, y: Floats) -> Floats:
        """The signed distance to the nearest arm, to first order; positive on the bright side."""
        x, y = x - (self.size - 1) / 2, y - (self.size - 1) / 2
        radius = np.hypot(x, y).clip(1e-9)
        phase = np.log(radius) / self.growth - np.arctan2(y, x)
        slope = self.growth / math.hypot(1, self.growth)
        return np.asarray(radius * slope * np.arcsin(np.sin(phase)))

    def image(self) -> Floats:
        return edge(self.distance(*grid((self.size, self.size))))

    def points(self, *, inner: float = 5.0, margin: float = 3.0) -> Floats:
        """Evenly spaced (x, y) on both arms, from radius `inner` to `margin` px from the border."""
        radius, centre = np.arange(inner, self.size, 0.1), (self.size - 1) / 2
        angle = np.log(radius) / self.growth
        arm = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
        arm = arm[abs(arm).max(axis=1) <= centre - margin]
        return np.concatenate([centre + arm, centre - arm])
