"""A cheap estimate of any segment's z, from six samples of D across each point of a curve.

With a share s of the pairs won by B, an operator of width w and length L has n = m = wL, and so
z = (s - 1/2) √(6wL). Each point gives its own s, weighted by the length of curve that it stands for.
Sums along the curve then give any segment's z from two differences.

The nearest one, two or three samples on each side stand for the narrow, middle and wide operators.
A thin or faint contour shows in one of them only, so the estimate is the best of the three.
"""

import math
from typing import Any

import numpy as np

from ...._compute.arrays import Array, Complexes, Integers
from ...._compute.jit import kernel, subkernel, unsigned
from ..paper import WIDTHS

# The nearest is under 1 px, so that it meets the first pixel beside a step along the grid.
DISTANCES = (0.95, 1.6, 2.3)
FACTORS = tuple(math.sqrt(6 * width) for width in WIDTHS)
LENGTH = 3  # the row of lengths, after those of the three operators
BLOCK = 512


@subkernel
def _index(position: float, size: int) -> np.int32:
    inside: Any = min(position, np.float32(size)) if position > np.float32(0) else np.float32(0)
    return min(np.int32(inside), np.int32(size - 1))


@subkernel
def _sample(difference: Array, frame: Array, distance: float, pixels: Array, values: Array) -> None:
    """D at a distance from each point along its normal."""
    (height, width), along = difference.shape, np.float32(distance)
    for k in range(len(pixels)):
        x, y = frame[0, k] + along * frame[2, k], frame[1, k] + along * frame[3, k]
        pixels[k] = _index(y, height) * width + _index(x, width)
    for k in range(len(pixels)):
        values[k] = difference.flat[unsigned(pixels[k])]


@kernel
def estimate_shares(
    difference: Array, offset: float, points: Complexes, offsets: Integers
) -> Array:
    """At each point, s - 1/2 for the three operators, and the length that it stands for."""
    real, count = np.float32, len(points)
    steps, shares = np.empty(count + 1, np.complex64), np.empty((4, count), real)
    for k in range(count - 1):
        steps[k + 1] = points[k + 1] - points[k]
    for start in offsets:
        steps[start] = 0
    pixels, frame = np.empty(BLOCK, np.int32), np.empty((4, BLOCK), real)
    a, b = np.empty((3, BLOCK), real), np.empty((3, BLOCK), real)
    for start in range(0, count, BLOCK):
        block, around, lengths = (
            points[start : start + BLOCK],
            steps[start:],
            shares[LENGTH, start:],
        )
        for k in range(len(block)):
            dx, dy = around[k].real + around[k + 1].real, around[k].imag + around[k + 1].imag
            norm = np.sqrt(dx * dx + dy * dy + real(1e-20))
            lengths[k], frame[2, k], frame[3, k] = real(0.5) * norm, -dy / norm, dx / norm
        for k in range(len(block)):
            frame[0, k], frame[1, k] = block[k].real + 0.5, block[k].imag + 0.5
        for k in range(6):
            side, values = (-1, a[k]) if k < 3 else (1, b[k - 3])
            _sample(difference, frame, side * DISTANCES[k % 3], pixels[: len(block)], values)
        narrow, middle, wide = shares[0, start:], shares[1, start:], shares[2, start:]
        for k in range(len(block)):
            a0, a1, a2 = a[0, k] + real(offset), a[1, k] + real(offset), a[2, k] + real(offset)
            b0, b1, b2 = b[0, k], b[1, k], b[2, k]
            # Losses are counted, so that a missing pixel loses nothing.
            of_1 = np.int32(b0 < a0)
            of_4 = np.int32(of_1 + (b0 < a1) + (b1 < a0) + (b1 < a1))
            of_9 = np.int32(of_4 + (b0 < a2) + (b1 < a2) + (b2 < a0) + (b2 < a1) + (b2 < a2))
            narrow[k] = real(0.5) - real(of_1)
            middle[k] = real(0.5) - real(of_4) * real(1 / 4)
            wide[k] = real(0.5) - real(of_9) * real(1 / 9)
    return shares


@subkernel
def sum_shares(shares: Array, start: int, size: int, total: int, gain: float, sums: Array) -> None:
    """Sum (s - 1/2) √(6w) and the length along a curve of `size` points, laid out as `total`."""
    narrow = middle = wide = length = 0.0
    factors = gain * FACTORS[0], gain * FACTORS[1], gain * FACTORS[2]
    sums[0, 0] = sums[1, 0] = sums[2, 0] = sums[LENGTH, 0] = 0
    for k in range(total):
        point = unsigned(start + (k if k < size else k - size))
        step = shares[LENGTH, point]
        narrow += factors[0] * (step * shares[0, point])
        middle += factors[1] * (step * shares[1, point])
        wide += factors[2] * (step * shares[2, point])
        length += step
        sums[0, k + 1], sums[1, k + 1], sums[2, k + 1] = narrow, middle, wide
        sums[LENGTH, k + 1] = length


@subkernel
def estimate_z(sums: Array, first: int, last: int) -> Any:
    i, j = unsigned(first), unsigned(last + 1)
    best = max(sums[0, j] - sums[0, i], sums[1, j] - sums[1, i], sums[2, j] - sums[2, i])
    return best / np.sqrt(sums[LENGTH, j] - sums[LENGTH, i])
