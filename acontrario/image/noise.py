"""The null model of an image: how strong its noise is, and how far it is correlated.

The noise is taken to be white noise, blurred by a Gaussian. It is measured on D, the image less its
blur, by medians and signs, so that shading and a minority of edges do not count. Where edges are the
majority, it is measured between them.
"""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Floats, Integers, read_only
from .._compute.jit import integer, kernel, subkernel, unsigned
from .blur import RADIUS, TAPS

PATCH, MOST_PATCHES_ACROSS = 8, 32  # D is sampled in a grid of square patches
NORMAL_MEDIAN = 0.6745  # of |Z|
SIDE = PATCH + 2 * RADIUS  # of the pixels that a patch of D comes from
# Noise stays above it, even clipped or enlarged from uniform values, and a wave is at 1/2.
# `benchmarks/noise_constants.py` measures both sides.
LEAST_VARIANCE_RATIO = 0.6
QUIET = 1 / 2  # a patch between edges has at most this share of the median patch's deviation
FEWEST_QUIET = 0.05  # a smaller share of the patches is too few to measure noise in
FLAT = 1e-3  # in counts: a smaller D is an error of arithmetic, and has no sign


class Noise(NamedTuple):
    """The noise of one plane, in its counts and pixels."""

    spread: float = 0.0  # standard deviation of D
    correlation: float = 0.0  # of D at neighbouring pixels
    blur: float = 0.0  # σ of the Gaussian that gives white noise this correlation
    sigma: float = 0.0  # standard deviation of the pixels, under that blur

    @classmethod
    def of(cls, spread: float, correlation: float) -> "Noise":
        """The blurred white noise whose D has this spread and correlation. Without a spread, none."""
        if not FLAT < spread < math.inf:
            return cls()
        blur, share = (float(np.interp(correlation, _CORRELATIONS, y)) for y in (_BLURS, _SHARES))
        return cls(spread, correlation, blur, spread / share)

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


class Patches(NamedTuple):
    """What is measured in each patch. Its column is the last axis, so that loops over it vectorize."""

    d: Array  # (row, cell, column); the others are (row, column)
    deviations: Array  # of D
    agreements: Array  # the sum of the products of neighbours' signs
    pairs: Array  # the neighbours that both have a sign
    variance_ratios: Array


@kernel
def _variance_ratios(pixels: Array, count: int, ratios: Array) -> None:
    """The variance of a patch's values where it is steep, over their plain variance.

    In Gaussian noise, value and gradient are independent, and it is 1. Edges are steep only at the
    values between their two sides.
    """
    size, cells = (SIDE - 1) * count, (SIDE - 1) ** 2
    values, weights = np.empty(size, np.float32), np.empty(size, np.float32)
    sums = np.zeros((5, size), np.float32)
    for y in range(SIDE - 1):
        a, b, c, e = pixels[y], pixels[y, count:], pixels[y + 1], pixels[y + 1, count:]
        for k in range(size):
            values[k] = a[k] + b[k] + c[k] + e[k]
            weights[k] = (e[k] - a[k]) ** 2 + (c[k] - b[k]) ** 2
        first, second, weight, steep_first, steep_second = (
            sums[0],
            sums[1],
            sums[2],
            sums[3],
            sums[4],
        )
        for k in range(size):
            first[k] += values[k]
            second[k] += values[k] * values[k]
        for k in range(size):
            weight[k] += weights[k]
            steep_first[k] += weights[k] * values[k]
            steep_second[k] += weights[k] * values[k] * values[k]
    for k in range(count):
        s = t = w = ws = wt = 0.0
        for j in range(k, size, count):
            s, t, w = s + first[j], t + second[j], w + weight[j]
            ws, wt = ws + steep_first[j], wt + steep_second[j]
        ratios[k] = (wt / w - (ws / w) ** 2) / (t / cells - (s / cells) ** 2)


@subkernel
def _subtract_blur(pixels: Array, count: int, line: Array, d: Array) -> None:
    for y in range(PATCH):
        out, own = d[y], pixels[y + RADIUS, RADIUS * count :]
        for k in range(len(line)):
            line[k] = 0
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
def _compare_neighbours(patches: Patches, row: int) -> None:
    """The deviation of D, and how its signs agree, in a row of patches."""
    d, agreements, pairs = patches.d[row], patches.agreements[row], patches.pairs[row]
    power = patches.deviations[row]
    for cell in range(PATCH**2):
        # Past the patch's edge, a neighbour is the cell itself, and is not counted.
        right, down = integer(cell % PATCH < PATCH - 1), PATCH * integer(cell < PATCH**2 - PATCH)
        a, b, c = d[cell], d[cell + right], d[cell + down]
        for k in range(len(a)):
            power[k] += a[k] * a[k]
            one, other = _agreement(a[k], b[k]) * right, _agreement(a[k], c[k]) * (down > 0)
            agreements[k] += one + other
            pairs[k] += abs(one) + abs(other)
    for k in range(len(power)):
        power[k] = math.sqrt(power[k]) / PATCH


@kernel
def _measure_patches(plane: Array, tops: Integers, lefts: Integers, patches: Patches) -> None:
    count = len(lefts)
    pixels, line = np.empty((SIDE, SIDE * count), np.float32), np.empty(SIDE * count, np.float32)
    for row, top in enumerate(tops):
        for y in range(SIDE):
            for k in range(count):
                # Measured from the patch's own value, a flat patch gives exactly 0 at any grey level.
                source, base = plane[top + y, lefts[k] :], plane[top + RADIUS, lefts[k] + RADIUS]
                for x in range(SIDE):
                    pixels[y, unsigned(x * count + k)] = source[x] - base
        _subtract_blur(pixels, count, line, patches.d[row].reshape(PATCH, PATCH * count))
        _variance_ratios(pixels, count, patches.variance_ratios[row])
        _compare_neighbours(patches, row)


def _median(values: Array) -> float:
    middle = np.count_nonzero(values == values) // 2  # NaN is sorted last
    return float(np.fmin(np.partition(values, middle, axis=None)[middle], math.inf))


def _patch_starts(size: int) -> Integers:
    """Evenly spread, and the same from either end, so that a flipped image has the same noise."""
    room = size - SIDE
    count = min(room // (2 * PATCH) + 1, MOST_PATCHES_ACROSS // 2)
    half = np.arange(1, 2 * count, 2) * room // (4 * count)
    return np.concatenate([half, room - half])


def sample_patches(plane: Array) -> Patches:
    if min(plane.shape) < SIDE:
        plane = np.pad(plane, PATCH, mode="symmetric") if plane.size else np.zeros((SIDE, SIDE))
    tops, lefts = map(_patch_starts, plane.shape)
    d = np.empty((len(tops), PATCH**2, len(lefts)), np.float32)
    patches = Patches(d, *np.zeros((4, len(tops), len(lefts)), np.float32))
    _measure_patches(read_only(plane), tops, lefts, patches)
    return patches


def _fit_noise(patches: Patches) -> Noise:
    signs = float(patches.agreements.sum()) / max(float(patches.pairs.sum()), 1)
    correlation = math.sin(math.pi / 2 * signs)  # Sheppard's formula for a normal pair
    return Noise.of(_median(abs(patches.d)) / NORMAL_MEDIAN, correlation)


def _fit_white_noise(patches: Patches) -> Noise:
    """From the finest detail alone, the mixed difference of D, which edges have little of."""
    mixed = np.diff(np.diff(patches.d.reshape(len(patches.d), PATCH, PATCH, -1), axis=1), axis=2)
    sigma = _median(abs(mixed)) / NORMAL_MEDIAN / 2
    return Noise.of(sigma * float(_SHARES[0]), float(_CORRELATIONS[0]))


def measure_noise(plane: Array) -> Noise:
    """The noise of a plane of counts, with NaN where it is missing. A drawing has none."""
    patches = sample_patches(plane)
    known = np.count_nonzero(patches.deviations >= 0)
    with_edges = np.count_nonzero(patches.variance_ratios < LEAST_VARIANCE_RATIO)
    # The majority must be clear by two standard deviations, since a small plane has few patches.
    if with_edges <= known / 2 + math.sqrt(known):
        return _fit_noise(patches)
    quiet = patches.deviations <= QUIET * _median(patches.deviations)
    if np.count_nonzero(quiet) >= FEWEST_QUIET * known:
        return _fit_noise(Patches(*(np.moveaxis(each, -1, 1)[quiet] for each in patches)))
    # With no room between the edges, correlated noise has nowhere to draw curves of its own.
    return min(_fit_white_noise(patches), _fit_noise(patches), key=lambda noise: noise.spread)
