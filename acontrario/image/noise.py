"""The null model of an image: how strong its noise is, and how far it is correlated.

The noise is taken to be white noise, blurred by a Gaussian. It is measured on D, the image less its
blur, by medians and signs, so that shading and a minority of edges do not count.
"""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Floats, Integers, read_only
from .._compute.jit import integer, kernel
from .blur import RADIUS, TAPS
from .quantization import ROUNDING as ROUNDING

PATCH, MOST_PATCHES_ACROSS = 8, 32  # D is sampled in a grid of square patches
NORMAL_MEDIAN = 0.6745  # of |Z|
FLAT = 1e-3  # in counts: a smaller D is an error of arithmetic, and has no sign


class Noise(NamedTuple):
    """The noise of one plane, in its counts and pixels."""

    spread: float = 0.0  # standard deviation of D
    correlation: float = 0.0  # of D at neighbouring pixels
    blur: float = 0.0  # σ of the Gaussian that gives white noise this correlation
    sigma: float = 0.0  # standard deviation of the pixels, under that blur

    @property
    def spacing(self) -> float:
        """The distance along a curve that is worth one independent sample, in pixels."""
        return max(1.0, 2 * math.sqrt(math.pi) * self.blur)


def _tabulate_blurs() -> tuple[Floats, Floats, Floats]:
    """Blurs of white noise, the correlation of D under each, and D's share of the deviation."""
    blurs = np.linspace(0.2, 8, 79)
    frequencies, lags = np.pi * (np.arange(64) + 0.5) / 64, np.arange(-32, 33)
    cosines = np.cos(np.outer(lags, frequencies))
    gaussians = np.exp(-0.5 * (lags / blurs[:, None]) ** 2)
    power = np.einsum("bl,lf->bf", gaussians, cosines) ** 2
    response = np.einsum("l,lf->f", np.array(TAPS[:0:-1] + TAPS), cosines[abs(lags) <= RADIUS])

    def covariance(lag: int) -> Floats:
        # The filter of D has the power 1 - 2G + G², and each term is a product over the two axes.
        terms = [power * response**k for k in range(3)]
        products = [term.sum(1) * (term * np.cos(lag * frequencies)).sum(1) for term in terms]
        return products[0] - 2 * products[1] + products[2]

    blurs[0] = 0  # so little blur leaves the pixels as they are
    return blurs, covariance(1) / covariance(0), np.sqrt(covariance(0)) / power.sum(1)


_BLURS, _CORRELATIONS, _SHARES = _tabulate_blurs()


@kernel
def _sample_difference(
    plane: Array, tops: Integers, lefts: Integers, sizes: Array
) -> tuple[int, float]:
    """List |D| in the patches. Returns how many, and the mean product of neighbours' signs."""
    side = PATCH + 2 * RADIUS
    lines, d = np.empty((PATCH, side)), np.empty((PATCH, PATCH))
    count = pairs = agreements = 0
    for top in tops:
        for left in lefts:
            for y in range(PATCH):
                for x in range(side):
                    lines[y, x] = TAPS[0] * plane[top + y + RADIUS, left + x]
                for k in range(1, RADIUS + 1):
                    above, below = (
                        plane[top + y + RADIUS - k, left:],
                        plane[top + y + RADIUS + k, left:],
                    )
                    for x in range(side):
                        lines[y, x] += TAPS[k] * (np.float64(above[x]) + below[x])
                for x in range(PATCH):
                    d[y, x] = (
                        plane[top + y + RADIUS, left + x + RADIUS] - TAPS[0] * lines[y, x + RADIUS]
                    )
                    for k in range(1, RADIUS + 1):
                        d[y, x] -= TAPS[k] * (lines[y, x + RADIUS - k] + lines[y, x + RADIUS + k])
                    sizes[count] = abs(d[y, x])
                    count += d[y, x] == d[y, x]
                    d[y, x] = integer(d[y, x] > FLAT) - integer(d[y, x] < -FLAT)
            for y in range(PATCH):
                for x in range(PATCH - 1):
                    across, down = integer(d[y, x] * d[y, x + 1]), integer(d[x, y] * d[x + 1, y])
                    agreements += across + down
                    pairs += abs(across) + abs(down)
    return count, agreements / max(pairs, 1)


def _patch_starts(size: int) -> Integers:
    """Evenly spread, and the same from either end, so that a flipped image has the same noise."""
    room = size - PATCH - 2 * RADIUS
    count = min(room // (2 * PATCH) + 1, MOST_PATCHES_ACROSS // 2)
    half = np.arange(1, 2 * count, 2) * room // (4 * count)
    return np.concatenate([half, room - half])


def measure_noise(plane: Array) -> Noise:
    """The noise of a plane of counts, with NaN where it is missing. A drawing has none."""
    if min(plane.shape) < PATCH + 2 * RADIUS:
        plane = np.pad(plane, PATCH, mode="symmetric") if plane.size else np.zeros((16, 16))
    tops, lefts = map(_patch_starts, plane.shape)
    sizes = np.empty(len(tops) * len(lefts) * PATCH**2, np.float32)
    count, signs = _sample_difference(read_only(plane), tops, lefts, sizes)
    median = float(np.partition(sizes[:count], count // 2)[count // 2]) if count else 0.0
    if not median > FLAT:
        return Noise()
    correlation = math.sin(math.pi / 2 * signs)  # Sheppard's formula for a normal pair
    blur, share = (float(np.interp(correlation, _CORRELATIONS, each)) for each in (_BLURS, _SHARES))
    return Noise(median / NORMAL_MEDIAN, correlation, blur, median / NORMAL_MEDIAN / share)
