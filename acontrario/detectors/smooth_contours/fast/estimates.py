"""A cheap estimate of any segment's z, from six samples of D across each point of a curve.

With a share s of the pairs won by B, an operator of width w and length L has n = m = wL, and so
z = (s - 1/2) √(6wL). Each point gives its own s, weighted by the length of curve that it stands for.
Sums along the curve then give any segment's z from two differences.

The nearest one, two or three samples on each side stand for the narrow, middle and wide operators.
A thin or faint contour shows in one of them only, so the estimate is the best of the three.
"""

import numpy as np

from ...._compute.arrays import Array, Complexes, Integers
from ...._compute.jit import kernel, subkernel, unsigned

# The samples of B meet those of A at a later point, since an edge point lies where its own differ.
LAG = 3
LENGTH = 3  # the row of lengths, after those of the three operators
BLOCK = 512


@kernel
def _sample(
    difference: Array,
    points: Complexes,
    offsets: Integers,
    distances: tuple[float, ...],
    lengths: Array,
) -> Array:
    """D at the three distances into A from each point, then into B. Also fills in `lengths`."""
    (height, width), real, count = difference.shape, np.float32, len(points)
    steps = np.empty(count + 1, np.complex64)
    for k in range(count - 1):
        steps[k + 1] = points[k + 1] - points[k]
    for offset in offsets:
        steps[offset] = 0
    samples = np.empty((6, count + LAG), real)
    pixels, frame = np.empty(BLOCK, np.int32), np.empty((4, BLOCK), real)
    xs, ys, normal_xs, normal_ys = frame[0], frame[1], frame[2], frame[3]
    for start in range(0, count, BLOCK):
        block, around, own = points[start : start + BLOCK], steps[start:], lengths[start:]
        for k in range(len(block)):
            dx, dy = around[k].real + around[k + 1].real, around[k].imag + around[k + 1].imag
            norm = np.sqrt(dx * dx + dy * dy + real(1e-20))
            own[k], normal_xs[k], normal_ys[k] = real(0.5) * norm, -dy / norm, dx / norm
        for k in range(len(block)):
            xs[k], ys[k] = block[k].real + 0.5, block[k].imag + 0.5
        for sample in range(6):
            distance = real(distances[sample % 3] * (1 if sample >= 3 else -1))
            for k in range(len(block)):
                x = _index(xs[k] + distance * normal_xs[k], width)
                pixels[k] = _index(ys[k] + distance * normal_ys[k], height) * width + x
            values = samples[sample, start:]
            for k in range(len(block)):
                values[k] = difference.flat[unsigned(pixels[k])]
    samples[:, count:] = 0
    return samples


@subkernel
def _index(position: float, size: int) -> np.int32:
    inside = min(position, np.float32(size)) if position > np.float32(0) else np.float32(0)
    return min(np.int32(inside), np.int32(size - 1))


@kernel
def estimate_shares(
    difference: Array,
    offset: float,
    points: Complexes,
    offsets: Integers,
    distances: tuple[float, ...],
) -> Array:
    """At each point, s - 1/2 for the three operators, and the length that it stands for."""
    shares, real = np.empty((4, len(points)), np.float32), np.float32
    samples, shift = _sample(difference, points, offsets, distances, shares[LENGTH]), real(offset)
    for k in range(len(points)):
        a0, a1, a2 = samples[0, k + LAG], samples[1, k + LAG], samples[2, k + LAG]
        b0, b1, b2 = samples[3, k] - shift, samples[4, k] - shift, samples[5, k] - shift
        narrow = np.int32(b0 < a0)  # losses are counted, so that a missing pixel loses nothing
        middle = np.int32(narrow + (b0 < a1) + (b1 < a0) + (b1 < a1))
        wide = np.int32(middle + (b0 < a2) + (b1 < a2) + (b2 < a0) + (b2 < a1) + (b2 < a2))
        shares[0, k] = real(0.5) - real(narrow)
        shares[1, k] = real(0.5) - real(middle) * real(1 / 4)
        shares[2, k] = real(0.5) - real(wide) * real(1 / 9)
    return shares


@subkernel
def sum_shares(
    shares: Array, start: int, size: int, total: int, factors: tuple[float, ...], sums: Array
) -> None:
    """Sum (s - 1/2) √(6w) and the length along a curve of `size` points, laid out as `total`."""
    narrow = middle = wide = length = 0.0
    last = max(size - 1 - LAG, 0)  # later points met the samples of the next curve
    for k in range(total):
        sums[0, k], sums[1, k], sums[2, k], sums[LENGTH, k] = narrow, middle, wide, length
        point = k if k < size else k - size
        step, at = shares[LENGTH, unsigned(start + point)], unsigned(start + min(point, last))
        narrow += factors[0] * (step * shares[0, at])
        middle += factors[1] * (step * shares[1, at])
        wide += factors[2] * (step * shares[2, at])
        length += step
    sums[0, total], sums[1, total], sums[2, total], sums[LENGTH, total] = (
        narrow,
        middle,
        wide,
        length,
    )


@subkernel
def estimate_z(sums: Array, first: int, last: int) -> float:
    i, j = unsigned(first), unsigned(last + 1)
    best = max(sums[0, j] - sums[0, i], sums[1, j] - sums[1, i], sums[2, j] - sums[2, i])
    return best / np.sqrt(sums[LENGTH, j] - sums[LENGTH, i])  # type: ignore[no-any-return]
