"""Names for the arrays that pass between modules, and the arithmetic of ragged ones."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Booleans = NDArray[np.bool_]
# Kernels take points as x + iy: their stride is then known, and loops over them vectorize.
Complexes = NDArray[np.complex128]


def as_complex(points: Floats) -> Complexes:
    """A view of contiguous (n, 2) points as x + iy."""
    return points.reshape(-1).view(np.complex128)


def as_pairs(points: Complexes) -> Floats:
    return points.view(np.float64).reshape(-1, 2)


def offsets_of(counts: ArrayLike) -> Integers:
    """Where each group starts in a flat array, and where the last one ends."""
    counts = np.asarray(counts)
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def owners_of(offsets: Integers) -> Integers:
    """For each member of a flat array, the group that it is in."""
    return np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))


def means(values: Array, offsets: Integers) -> Floats:
    """The mean of each group of a flat array. No group is empty."""
    return np.add.reduceat(values, offsets[:-1], dtype=float) / np.diff(offsets)


def ranges(starts: Integers, counts: Integers) -> Integers:
    """The concatenation of `arange(start, start + count)` for each pair."""
    offsets = offsets_of(counts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)


def cyclic_ranges(
    bases: Integers, firsts: Integers, counts: Integers, periods: Integers
) -> Integers:
    """`ranges` within groups that start at `bases`, and start again after `periods` items, as loops do."""
    return np.repeat(bases, counts) + ranges(firsts, counts) % np.repeat(periods, counts)


def read_only(array: Array) -> Array:
    """A contiguous view that cannot be written, so that a kernel compiles for one kind of array."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
