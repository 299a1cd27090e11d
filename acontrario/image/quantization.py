"""Recognise the steps in which an image's values were recorded, whatever scale they arrive in."""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Floats
from .._compute.jit import kernel

# Share of the pixels, at each end of the range, that may be dead or hot.
EXTREME_SHARE = 0.001
# Floats of single precision hold no larger count, so that beyond it every value looks whole.
LARGEST_COUNT = 2**24
# Fewer distinct values than this may be evenly spaced by design, as in a drawing.
FEWEST_LATTICE_VALUES = 32
# A stray fill value, such as -3.4e38, is brought this near so that nothing overflows.
FURTHEST_COUNT = 1e36
SAMPLE_SIZE = 1 << 14
ROUNDING = 2.0  # the paper's Q, in counts: a step this small may come from rounding or compression
LABEL_STEP = 32  # the counts between two successive labels, which puts them well over that
LARGEST_SMALL_LABEL = 8
JPEG_BLOCK = 8  # px, the side of JPEG's blocks
LARGEST_BAND_STEP = 10  # counts, to which JPEG rounds the mean of a block at quality 10


class Scale(NamedTuple):
    """A pixel's value is `origin + unit * count`. The default Q is two counts."""

    origin: float = 0.0
    unit: float = 1.0
    whole: bool = True  # the counts are integers


def extremes(values: Floats) -> tuple[float, float]:
    """The smallest and largest finite value of a flat array."""
    return range_between(values, -math.inf, math.inf)


@kernel
def range_between(values: Floats, above: float, below: float) -> tuple[float, float]:
    """The smallest and largest of the values that lie strictly between two bounds."""
    low, high = np.inf, -np.inf
    for value in values:
        low = value if above < value < low else low
        high = value if high < value < below else high
    return low, high


@kernel
def _on_lattice(values: Floats, origin: float, unit: float, tolerance: float) -> bool:
    for start in range(0, len(values), 4096):
        strays = 0
        for value in values[start : start + 4096]:
            count = (value - origin) / unit
            strays += abs(count - np.rint(count)) > tolerance
        if strays:
            return False
    return True


@kernel
def convert_to_counts(values: Floats, origin: float, unit: float, whole: bool) -> None:
    for k in range(len(values)):
        count = min(max((values[k] - origin) / unit, -FURTHEST_COUNT), FURTHEST_COUNT)
        values[k] = np.rint(count) if whole else count


def _sample(values: Array, size: int) -> Array:
    # A stride that shares a factor with the width would see only a few columns.
    stride = len(values) // size + 1
    while math.gcd(stride, len(values)) > 1:
        stride += 1
    sample = values[::stride]
    return sample[~np.isnan(sample)]


def robust_range(values: Floats) -> tuple[float, float]:
    """The range of a flat array without its few extreme pixels, unless that leaves no range."""
    sample = np.sort(_sample(values, 4 * SAMPLE_SIZE))
    ignored = min(max(int(EXTREME_SHARE * len(sample)), 8), len(sample) // 50)
    if len(sample) and sample[ignored] < sample[-1 - ignored]:
        return float(sample[ignored]), float(sample[-1 - ignored])
    return extremes(values)


def _evident_unit(values: Floats, span: float) -> float:
    """The spacing of the values if many of them are evenly spaced, else 0."""
    distinct = np.unique(_sample(values, SAMPLE_SIZE))
    if len(distinct) < FEWEST_LATTICE_VALUES:
        return 0.0
    gaps = np.diff(distinct)
    steps = span / gaps[gaps < 1.5 * gaps.min()].mean()
    return span / round(steps) if steps < 2**16 else 0.0


def find_scale(values: Floats, precision: float) -> Scale:
    """The scale of a flat array, by the first rule that applies.

    1. Two values, as in a mask, are the two ends of an 8-bit range.
    2. 8-bit data is counted in its own steps.
    3. So are other integer counts.
    4. Anything else has 255 counts over its range.

    `precision` is the relative rounding error that the values may carry.
    """
    low, high = extremes(values)
    span = high - low
    if not span > 0:
        return Scale(origin=low if span == 0 else 0.0)
    if not 1e-300 < span < 1e300:
        raise ValueError(
            f"image has values from {low:g} to {high:g}, a range that floats cannot divide: "
            "rescale it, or mask the pixels that stand for missing data"
        )
    second, last_but_one = range_between(values, low, high)
    if not second < high:
        return Scale(low, span / 255)

    def fits(origin: float, unit: float, most_steps: int) -> bool:
        if not (unit and 0.5 < span / unit < most_steps + 0.5):
            return False
        tolerance = min(precision * max(abs(low), abs(high)) / unit, 0.07)
        return _on_lattice(values, origin, unit, tolerance)

    def from_zero(unit: float) -> Scale:
        # Values far from 0 are brought near it, or their rounding errors would break ties.
        return Scale(0.0 if low >= 0 and high / unit < 255.5 else round(low / unit) * unit, unit)

    for unit in (257.0, 1.0, 1 / 255):
        if fits(0.0, unit, 255):
            return from_zero(unit)
    unit = _evident_unit(values, span)
    if fits(low, unit, 2**16):
        return Scale(low, unit)
    for unit, most_steps in ((1.0, LARGEST_COUNT), (1 / 65535, 65535)):
        if fits(0.0, unit, most_steps):
            return from_zero(unit)
    # A lone extreme value, far from the rest, says nothing of how finely those were recorded.
    gaps = (second - low, high - last_but_one)
    if 0 < last_but_one - second < max(gaps):
        values = values[values != (low if gaps[0] > gaps[1] else high)]
    low, high = robust_range(values)
    return Scale(low, max(high - low, 1e-300) / 255, whole=False)


class Steps(NamedTuple):
    """How many pairs of neighbours there are of each kind."""

    pairs: int
    jumps: int  # they differ
    alone: int  # jumps between flat runs
    small: int  # jumps of at most Q
    between_blocks: int  # larger ones that JPEG could have made, on its grid


def _count_steps(counts: Array, lines: int) -> Steps:
    """Along so many rows, and as many columns."""
    totals = np.zeros(5, np.int64)
    for view in (counts, counts.swapaxes(0, 1)):
        stride = len(view) // lines + 1
        sample = view[stride // 2 :: stride].astype(np.float32)
        steps = abs(sample[:, 1:] - sample[:, :-1])
        steps = steps if steps.ndim == 2 else np.maximum.reduce([*np.moveaxis(steps, 2, 0)])
        jumps = steps > 0
        alone = jumps[:, 1:-1] & ~jumps[:, 2:] & ~jumps[:, :-2]
        small = jumps & (steps <= ROUNDING)
        _, columns = np.nonzero((steps > ROUNDING) & (steps <= LARGEST_BAND_STEP))
        on_grid = np.bincount(columns % JPEG_BLOCK, minlength=1).max()
        on_grid *= 4 * on_grid > 3 * len(columns)  # fewer are there by chance
        totals += np.array([steps.size, *map(np.count_nonzero, (jumps, alone, small)), on_grid])
    return Steps(*totals.tolist())


def holds_labels(counts: Array) -> bool:
    """Whether the small steps of whole counts are exact, as in a label image, and not from rounding.

    Such an image is made of flat regions. So is a rounded gradient, but nearly all of its steps are
    the smallest, or lie between JPEG's blocks. A few values from 0 upward are always labels.
    """
    if not counts.size:
        return False
    sample = counts[:: len(counts) // 3 + 1, ::7]
    if not (sample > LARGEST_SMALL_LABEL).any():
        low, high = np.fmin.reduce(counts, axis=None), np.fmax.reduce(counts, axis=None)
        if 0 <= low < high <= LARGEST_SMALL_LABEL:
            return True
    steps = _count_steps(counts, 3)  # a quick look rules out most photographs
    if 2 * steps.jumps > steps.pairs:
        return False
    steps = _count_steps(counts, 64)
    if (
        4 * steps.alone < 3 * steps.jumps
        or 3 * (steps.small + steps.between_blocks) > 2 * steps.jumps
    ):
        return False
    return _count_steps(counts, max(counts.shape) + 1).small > 0
