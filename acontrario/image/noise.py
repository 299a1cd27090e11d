"""The null model of an image: how strong its noise is, and how far it is correlated.

The noise is taken to be white noise, blurred by a Gaussian. It is measured on D, the image less its
blur, by medians and signs, so that shading and a minority of edges do not count.
"""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Floats, Integers, read_only
from .._compute.jit import integer, kernel, subkernel
from .blur import RADIUS, TAPS
from .quantization import ROUNDING as ROUNDING

PATCH, MOST_PATCHES_ACROSS = 8, 32  # D is sampled in a grid of square patches
NORMAL_MEDIAN = 0.6745  # of |Z|
# Of noise in a patch, up to a blur of 4 px. `benchmarks/noise_constants.py` finds it.
LEAST_ISOTROPY = 0.5
FLAT = 1e-3  # in counts: a smaller D is an error of arithmetic, and has no sign


class Noise(NamedTuple):
    """The noise of one plane, in its counts and pixels."""

    spread: float = 0.0  # standard deviation of D
    correlation: float = 0.0  # of D at neighbouring pixels
    blur: float = 0.0  # σ of the Gaussian that gives white noise this correlation
    sigma: float = 0.0  # standard deviation of the pixels, under that blur
    patterned: bool = False  # most patches have a direction, so the correlation is a pattern's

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


@subkernel
def _difference(pixels: Array, line: Floats, d: Floats) -> None:
    """D in the patch that starts RADIUS pixels into these."""
    for y in range(PATCH):
        for x in range(len(line)):
            line[x] = TAPS[0] * pixels[y + RADIUS, x]
            for k in range(1, RADIUS + 1):
                line[x] += TAPS[k] * (1.0 * pixels[y + RADIUS - k, x] + pixels[y + RADIUS + k, x])
        for x in range(PATCH):
            d[y, x] = pixels[y + RADIUS, x + RADIUS] - TAPS[0] * line[x + RADIUS]
            for k in range(1, RADIUS + 1):
                d[y, x] -= TAPS[k] * (line[x + RADIUS - k] + line[x + RADIUS + k])


@subkernel
def _isotropic_part(d: Floats) -> float:
    """The deviation of D in a patch, times the root of the share that has no main direction."""
    power = total = 0.0
    oriented = 0j
    for y in range(PATCH - 1):
        for x in range(PATCH - 1):
            gradient = complex(d[y + 1, x + 1] - d[y, x], d[y + 1, x] - d[y, x + 1])
            oriented += gradient * gradient
            total += gradient.real**2 + gradient.imag**2
    for value in d.flat:
        power += value * value / PATCH**2
    return math.sqrt(power * abs(1 - abs(oriented) / (total + 1e-300)))


@kernel
def _sample_difference(
    plane: Array, tops: Integers, lefts: Integers, sizes: Array, isotropic: Floats
) -> float:
    """List |D| and each patch's isotropic part. Returns the mean product of neighbours' signs."""
    line, d = np.empty(PATCH + 2 * RADIUS), np.empty((PATCH, PATCH))
    pairs = agreements = 0.0
    for patch in range(len(isotropic)):
        _difference(plane[tops[patch // len(lefts)] :, lefts[patch % len(lefts)] :], line, d)
        isotropic[patch] = _isotropic_part(d)
        for y in range(PATCH):
            for x in range(PATCH):
                sizes[patch, y, x] = abs(d[y, x])
                d[y, x] = integer(d[y, x] > FLAT) - integer(d[y, x] < -FLAT)
        for y in range(PATCH):
            for x in range(PATCH - 1):
                across, down = d[y, x] * d[y, x + 1], d[x, y] * d[x + 1, y]
                agreements, pairs = agreements + across + down, pairs + abs(across) + abs(down)
    return agreements / max(pairs, 1)


def _median(values: Array) -> float:
    known = values[values == values]
    return float(np.partition(known, len(known) // 2)[len(known) // 2]) if len(known) else math.inf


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
    isotropic = np.empty(len(tops) * len(lefts))
    sizes = np.empty((len(isotropic), PATCH, PATCH), np.float32)
    signs = _sample_difference(read_only(plane), tops, lefts, sizes, isotropic)
    # Stripes or a chessboard can fill the image, but unlike noise they have a direction in each patch.
    overall = _median(sizes) / NORMAL_MEDIAN
    spread = min(overall, _median(isotropic) / LEAST_ISOTROPY)
    if not FLAT < spread < math.inf:
        return Noise()
    correlation = math.sin(math.pi / 2 * signs)  # Sheppard's formula for a normal pair
    blur, share = (float(np.interp(correlation, _CORRELATIONS, each)) for each in (_BLURS, _SHARES))
    return Noise(spread, correlation, blur, spread / share, spread < overall / 2)
