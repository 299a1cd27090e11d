"""Which points are near a position: a hashed grid, so that coordinates may have any range."""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Complexes
from .._compute.jit import kernel, subkernel, unsigned


class Grid(NamedTuple):
    points: Complexes
    cell: float  # twice the largest radius of a search, which then meets at most four cells
    heads: Array  # of each bucket's list of points
    tails: Array


@subkernel
def _bucket(grid: Grid, column: int, row: int) -> int:
    return unsigned((column + row * 40507) & (len(grid.heads) - 1))


@kernel
def new_grid(points: Complexes, radius: float) -> Grid:
    """A grid for searches within `radius`."""
    size = 1 << 16
    while size < len(points) // 2:
        size *= 2
    grid = Grid(points, 2 * radius, np.empty(size, np.int32), np.empty(len(points), np.int32))
    for bucket in range(size):
        grid.heads[bucket] = -1
    for k in range(len(points)):
        bucket = _bucket(
            grid, math.floor(points[k].real / grid.cell), math.floor(points[k].imag / grid.cell)
        )
        grid.tails[k], grid.heads[bucket] = grid.heads[bucket], k
    return grid


@subkernel
def find_near(grid: Grid, centre: complex, radius: float, found: Array) -> int:
    """List the points within `radius` of `centre`, until `found` is full. Returns how many."""
    column, row = (
        math.floor(centre.real / grid.cell - 0.5),
        math.floor(centre.imag / grid.cell - 0.5),
    )
    count = 0
    for cell in range(4):
        k = grid.heads[_bucket(grid, column + (cell & 1), row + (cell >> 1))]
        while k >= 0:
            offset = grid.points[unsigned(k)] - centre
            if offset.real**2 + offset.imag**2 <= radius * radius:
                found[count] = k
                count += 1
                if count == len(found):
                    return count
            k = grid.tails[unsigned(k)]
    return count
