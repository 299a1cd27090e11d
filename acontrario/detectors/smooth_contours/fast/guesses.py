"""A cheap guess of any segment's z, from six samples of D across each point of a curve."""

import math

import numpy as np

from ...._compute.arrays import Array, Complexes, Floats, Integers
from ...._compute.jit import kernel, subkernel, unsigned
from ....geometry.tangents import unit_tangents
from .validation import Test

# The nearest one, two or three samples on each side stand for a narrow, a middle and a wide
# operator. A thin or faint contour shows in one of them only, so the guess is the best of the three.
DISTANCES = (1.0, 1.5, 2.3)
EFFECTIVE_WIDTHS = (1.1, 2.0, 2.5)
# z = (share of wins - 1/2) √(6 width length), and a point brings 1, 4 or 9 pairs of samples.
WEIGHTS = tuple(math.sqrt(6 * w) / (2 * (k + 1) ** 2) for k, w in enumerate(EFFECTIVE_WIDTHS))
# Bright samples meet the dark ones of a later point: their own were chosen to differ from them.
LAG = 3
BLOCK = 256


@kernel
def _sample(difference: Floats, points: Complexes, offsets: Integers) -> Array:
    """D at the three distances on the dark side of each point, then on its bright side."""
    height, width = difference.shape
    tangents = unit_tangents(points, offsets)
    samples = np.zeros((6, len(points) + LAG), np.float32)
    pixels, frame = np.empty((6, BLOCK), np.int32), np.empty((4, BLOCK), np.float32)
    xs, ys, normal_xs, normal_ys = frame[0], frame[1], frame[2], frame[3]
    last_pixel = np.int32(difference.size - 1)
    for start in range(0, len(points), BLOCK):
        block, directions = points[start : start + BLOCK], tangents[start : start + BLOCK]
        for k in range(len(block)):
            normal_xs[k], normal_ys[k] = -directions[k].imag, directions[k].real
        for k in range(len(block)):
            xs[k] = min(max(block[k].real + 0.5, 2.4), width - 2.4)
            ys[k] = min(max(block[k].imag + 0.5, 2.4), height - 2.4)
        for sample in range(6):
            distance = np.float32(DISTANCES[sample % 3] * (1 if sample >= 3 else -1))
            indices = pixels[sample]
            for k in range(len(block)):
                x, y = xs[k] + distance * normal_xs[k], ys[k] + distance * normal_ys[k]
                pixel = np.int32(np.int32(y) * width + np.int32(x))
                indices[k] = min(max(pixel, np.int32(0)), last_pixel)
        for k in range(len(block)):
            for sample in range(6):
                samples[sample, unsigned(start + k)] = difference.flat[unsigned(pixels[sample, k])]
    return samples


@kernel
def count_losses(test: Test, points: Complexes, offsets: Integers) -> Array:
    """For each point, the pairs of samples that its bright side loses: a byte for each width."""
    samples, offset = _sample(test.difference, points, offsets), np.float32(test.offset)
    losses = np.empty(len(points), np.int32)
    for k in range(len(points)):
        a0, a1, a2 = samples[0, k + LAG], samples[1, k + LAG], samples[2, k + LAG]
        b0, b1, b2 = samples[3, k] - offset, samples[4, k] - offset, samples[5, k] - offset
        narrow = np.int32(b0 < a0)
        middle = narrow + (b0 < a1) + (b1 < a0) + (b1 < a1)
        wide = middle + (b0 < a2) + (b1 < a2) + (b2 < a0) + (b2 < a1) + (b2 < a2)
        losses[k] = narrow | middle << 8 | wide << 16
    return losses


@subkernel
def sum_scores(losses: Array, size: int, total: int, scores: Floats) -> None:
    """Prefix sums of wins less losses along a chain as it is laid out, for each width."""
    scores[0, 0] = scores[1, 0] = scores[2, 0] = 0.0
    narrow = middle = wide = 0
    last = max(len(losses) - 1 - LAG, 0)  # later points met the samples of the next curve
    for k in range(total):
        lost = losses[unsigned(min(k if k < size else k - size, last))]
        narrow += 1 - 2 * (lost & 255)
        middle += 4 - 2 * (lost >> 8 & 255)
        wide += 9 - 2 * (lost >> 16)
        scores[0, k + 1] = narrow * WEIGHTS[0]
        scores[1, k + 1] = middle * WEIGHTS[1]
        scores[2, k + 1] = wide * WEIGHTS[2]


@subkernel
def score_of(scores: Floats, first: int, last: int) -> float:
    """The guess of a segment's z, times √(points / spacing)."""
    i, j = unsigned(first), unsigned(last + 1)
    narrow, middle = scores[0, j] - scores[0, i], scores[1, j] - scores[1, i]
    return float(max(narrow, middle, scores[2, j] - scores[2, i]))
