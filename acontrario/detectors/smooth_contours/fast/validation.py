"""Algorithm 2: the Mann-Whitney U and the NFA of the six operators of an arc, counted together."""

import math
from typing import NamedTuple

import numpy as np

from ...._compute.arrays import Array, Floats, Integers
from ...._compute.jit import kernel, subkernel, unsigned
from ....image.blur import SIGMA
from ....nfa.tails import mann_whitney_bound, mann_whitney_z, normal_tail, z_of_tail
from .regions import FIRST_BRIGHT_ZONE, GAPS, WIDTHS, Band

W = len(WIDTHS) * len(GAPS)  # Equation (13). Operator k has width k // 2 and gap k % 2.
OFFSET = math.erfc(0.5 / (SIGMA * math.sqrt(2)))  # Equation (14), for Q = 1
FEWEST_PIXELS = 8  # on each side, for the normal approximation of U
BINS = 64
ALL_RINGS = 0x0001_0001_0001_0001  # a product with it adds four counts of 16 bits into the highest


class Test(NamedTuple):
    """What an operator is tested on and against."""

    difference: Floats  # D, with NaN for missing pixels
    offset: float
    log_tests: float  # log10 of Equation (9), without its factor L²
    log_epsilon: float
    longest: float  # √(XY), the longest arc that Equation (9) counts
    operators: int  # bit k is set if operator k is tried
    sharp_tail: bool  # beyond the paper: where it is lower, bound the tail of U by counting


class Tally(NamedTuple):
    """Scratch space for counting the pairs of pixels, ring by ring."""

    sizes: Integers  # of the eight zones
    doubled_u: Integers  # (4, 4), for each bright ring against each dark ring
    bins: Array  # of each pixel
    histogram: Integers  # of the dark pixels, with 16 bits for each ring
    ranked: Floats  # the values, bin after bin
    lanes: Integers  # for each of those, where its ring's 16 bits start
    places: Integers  # where each bin ends among them


class Verdict(NamedTuple):
    z: float
    operator: int  # -1 if none has enough pixels
    n: int
    m: int
    u: float


def log_number_of_tests(pixels: int) -> float:
    """log10 of Equation (9), for L = 1."""
    return math.log10((4 + math.pi**2) / 3 * W * max(pixels, 1) ** 1.5)


@subkernel
def log_nfa_of(test: Test, length: float, verdict: Verdict) -> float:
    """Equation (10)."""
    log_p = 0.0
    if verdict.operator >= 0:
        log_p = normal_tail(mann_whitney_z(verdict.u, float(verdict.n), float(verdict.m)))
    if test.sharp_tail:
        log_p = min(log_p, mann_whitney_bound(verdict.u, verdict.n, verdict.m))
    return test.log_tests + 2 * math.log10(length) + log_p


@kernel
def new_scratch(longest: float) -> tuple[Band, Tally]:
    """Room for the operators of arcs up to that length."""
    size = int(16 * longest) + 256
    band = Band(np.empty(size), np.empty(size, np.int32), np.empty(size, np.int32), np.empty(size))
    return band, Tally(
        np.empty(8, np.int64),
        np.empty((4, 4), np.int64),
        np.empty(size, np.int32),
        np.empty(3 * BINS, np.int64),
        np.empty(size),
        np.empty(size, np.int64),
        np.empty(3 * BINS, np.int64),
    )


@subkernel
def bound_u(band: Band, count: int, offset: float, tally: Tally) -> None:
    """Bound U from above without sorting: a bright pixel beats the dark ones up to its own bin."""
    values, zones, bins, histogram = band.values, band.zones, tally.bins, tally.histogram
    spread = 1e-100
    for k in range(0, count, 5):
        spread += abs(values[unsigned(k)] - offset / 2)
    per_unit = BINS / 20 * count / spread
    for k in range(count):
        values[k] += offset if zones[k] < FIRST_BRIGHT_ZONE else 0.0
        position = (values[k] - offset / 2) * per_unit + BINS / 2
        bins[k] = np.int32(min(max(position, 0.0), BINS - 1.0)) + BINS * (zones[k] >> 2)
    for index in range(2 * BINS):
        histogram[index] = 0
    for k in range(count):
        histogram[unsigned(bins[k])] += 1 << 16 * np.int64(zones[k] & 3)
    dark = bright = 0
    for index in range(BINS):
        dark += histogram[index]
        bright += histogram[BINS + index]
        histogram[2 * BINS + index] = dark
    for ring in range(4):
        tally.sizes[ring] = dark >> 16 * ring & 0xFFFF
        tally.sizes[4 + ring] = bright >> 16 * ring & 0xFFFF
        even = odd = 0  # two dark rings each, in lanes wide enough for the products
        for index in range(BINS):
            winners = histogram[BINS + index] >> 16 * ring & 0xFFFF
            even += winners * (histogram[2 * BINS + index] & 0xFFFF0000FFFF)
            odd += winners * (histogram[2 * BINS + index] >> 16 & 0xFFFF0000FFFF)
        tally.doubled_u[ring, 0], tally.doubled_u[ring, 2] = (
            2 * (even & 0xFFFFFFFF),
            2 * (even >> 32),
        )
        tally.doubled_u[ring, 1], tally.doubled_u[ring, 3] = 2 * (odd & 0xFFFFFFFF), 2 * (odd >> 32)


@subkernel
def settle_u(band: Band, count: int, tally: Tally) -> None:
    """Turn the bound into Equation (2), by comparing the pairs that share a bin."""
    values, zones, bins, histogram = band.values, band.zones, tally.bins, tally.histogram
    places, ranked, lanes = tally.places, tally.ranked, tally.lanes
    place = 0
    for index in range(2 * BINS):
        places[index] = place
        place += histogram[index] * ALL_RINGS >> 48 & 0xFFFF
    for index in range(2 * BINS, 3 * BINS):
        places[index] = place
    for k in range(count):
        at = unsigned(places[unsigned(bins[k])])
        ranked[at], lanes[at] = values[k], 16 * (zones[k] & 3)
        places[unsigned(bins[k])] += 1
    for index in range(BINS):
        if (histogram[index] == 0) | (histogram[BINS + index] == 0):
            continue
        start, stop = places[index - 1] if index else 0, places[index]
        for b in range(places[BINS + index - 1], places[BINS + index]):
            value, ring, losses = ranked[unsigned(b)], unsigned(lanes[unsigned(b)] >> 4), 0
            for a in range(stop - start):
                dark = ranked[unsigned(start + a)]
                losses += (
                    np.int64(dark > value) + np.int64(dark >= value) << lanes[unsigned(start + a)]
                )
            for dark_ring in range(4):
                tally.doubled_u[ring, dark_ring] -= losses >> 16 * dark_ring & 0xFFFF


@subkernel
def best_operator(tally: Tally, test: Test, fewest: int) -> Verdict:
    """The operator with the largest z. They share L, so it also has the smallest NFA."""
    best = Verdict(-math.inf, -1, 0, 0, 0.0)
    for gap in range(2):
        n = m = doubled = 0
        for ring in range(gap, 4):
            n, m = n + tally.sizes[ring], m + tally.sizes[4 + ring]
            doubled += tally.doubled_u[ring, ring]
            for inner in range(gap, ring):
                doubled += tally.doubled_u[ring, inner] + tally.doubled_u[inner, ring]
            operator = 2 * (ring - 1) + gap
            if ring and test.operators >> operator & 1 and min(n, m) >= fewest:
                z = mann_whitney_z(doubled / 2, float(n), float(m))
                log_p = mann_whitney_bound(doubled / 2, n, m) if test.sharp_tail else 0.0
                if log_p < -3:
                    z = max(z, z_of_tail(log_p))
                if z > best.z:
                    best = Verdict(z, operator, n, m, doubled / 2)
    return best
