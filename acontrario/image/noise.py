"""The null model of an image: how strong its noise is, and how far it is correlated.

The noise is taken to be white noise, blurred by a Gaussian. It is measured on D, the image less its
blur, by medians and signs, so that shading and a minority of edges do not count.
"""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Floats, Integers, read_only
from .._compute.jit import integer, kernel, subkernel, unsigned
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


_WEIGHTS = np.array(TAPS[:0:-1] + TAPS, np.float32)


@kernel
def _sample_difference(plane: Array, top: int, lefts: Integers, d: Array) -> None:
    """D in a row of patches. The patch is the last axis, so that the loops over it vectorize."""
    side, count = PATCH + 2 * RADIUS, len(lefts)
    pixels, line = np.empty((side, side * count), np.float32), np.empty(side * count, np.float32)
    for y in range(side):
        for k in range(count):
            # Measured from the patch's own value, a flat patch gives exactly 0 at any grey level.
            row, base = plane[top + y, lefts[k] :], plane[top + RADIUS, lefts[k] + RADIUS]
            for x in range(side):
                pixels[y, unsigned(x * count + k)] = row[x] - base
    for y in range(PATCH):
        line[:], out, own = 0, d[y], pixels[y + RADIUS, RADIUS * count :]
        for tap in range(len(_WEIGHTS)):
            source = pixels[y + tap]
            for k in range(len(line)):
                line[k] += _WEIGHTS[tap] * source[k]
        for k in range(len(out)):
            out[k] = own[k]
        for tap in range(len(_WEIGHTS)):
            source = line[tap * count :]
            for k in range(len(out)):
                out[k] -= _WEIGHTS[tap] * source[k]


@subkernel
def _agreement(one: float, other: float) -> int:
    """1 if two values of D have the same sign, -1 if not, and 0 if either has none."""
    return integer(min(abs(one), abs(other)) > FLAT) * (
        integer(one * other > 0) - (one * other < 0)
    )


@kernel
def _measure_patches(
    plane: Array, tops: Integers, lefts: Integers, d: Array, isotropic: Array
) -> float:
    """Fill in D and each patch's isotropic part. Returns the mean product of neighbours' signs.

    That part is the deviation of D, times the root of the share that has no main direction.
    """
    count, pairs, agreements = len(lefts), 0, 0
    for row in range(len(tops)):
        _sample_difference(plane, tops[row], lefts, d[row])
        values, (power, along, across, mixed) = (
            d[row].reshape(PATCH**2, count),
            np.zeros((4, count)),
        )
        for cell in range(PATCH**2):
            # Past the patch's edge, a neighbour is the cell itself, and is not counted.
            right, down = (
                integer(cell % PATCH < PATCH - 1),
                PATCH * integer(cell < PATCH**2 - PATCH),
            )
            a, b, c, e = (
                values[cell],
                values[cell + right],
                values[cell + down],
                values[cell + down + right],
            )
            for k in range(count):
                power[k] += a[k] * a[k]
                one, other = _agreement(a[k], b[k]) * right, _agreement(a[k], c[k]) * (down > 0)
                agreements, pairs = agreements + one + other, pairs + abs(one) + abs(other)
            for k in range(count * right * (down > 0)):
                falling, rising = e[k] - a[k], c[k] - b[k]
                along[k] += falling * falling
                across[k] += rising * rising
                mixed[k] += falling * rising
        for k in range(count):
            oriented = math.hypot(along[k] - across[k], 2 * mixed[k]) / (
                along[k] + across[k] + 1e-300
            )
            isotropic[row, k] = math.sqrt(power[k] * abs(1 - oriented)) / PATCH
    return agreements / max(pairs, 1)


def _median(values: Array) -> float:
    middle = np.count_nonzero(values == values) // 2  # NaN is sorted last
    return float(np.fmin(np.partition(values, middle, axis=None)[middle], math.inf))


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
    d = np.empty((len(tops), PATCH, PATCH * len(lefts)), np.float32)
    isotropic = np.empty((len(tops), len(lefts)))
    signs = _measure_patches(read_only(plane), tops, lefts, d, isotropic)
    # Stripes or a chessboard can fill the image, but unlike noise they have a direction in each patch.
    overall = _median(abs(d)) / NORMAL_MEDIAN
    spread = min(overall, _median(isotropic) / LEAST_ISOTROPY)
    if not FLAT < spread < math.inf:
        return Noise()
    correlation = math.sin(math.pi / 2 * signs)  # Sheppard's formula for a normal pair
    blur, share = (float(np.interp(correlation, _CORRELATIONS, each)) for each in (_BLURS, _SHARES))
    return Noise(spread, correlation, blur, spread / share, spread < overall / 2)
