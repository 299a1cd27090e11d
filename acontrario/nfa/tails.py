"""Tail probabilities in base-10 logs, exact where the probabilities themselves would underflow."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Floats
from .._compute.checks import whole_number
from .._compute.jit import in_python, kernel, subkernel

LN_10 = math.log(10)


@subkernel
def normal_tail(z: float) -> float:
    """log10 P(Z >= z) for a standard normal Z."""
    if z < 0:
        return math.log1p(-0.5 * math.erfc(-z / math.sqrt(2))) / LN_10
    if z < 30:
        return math.log10(0.5 * math.erfc(z / math.sqrt(2)))
    # erfc underflows near 38; by 30 the asymptotic series is exact to rounding.
    t = 1 / (z * z)
    series = 1 - t * (1 - 3 * t * (1 - 5 * t * (1 - 7 * t * (1 - 9 * t))))
    return (-z * z / 2 + math.log(series / (z * math.sqrt(2 * math.pi)))) / LN_10


@subkernel
def mann_whitney_z(u: float, n: float, m: float) -> float:
    """U in standard deviations above its mean under the null hypothesis, with no tie correction."""
    return (u - n * m / 2) / math.sqrt(n * m * (n + m + 1) / 12)


def _log_partitions_up_to(size: int) -> Floats:
    """log10 of the number of partitions of all the integers up to each d."""
    partitions = np.ones(size)
    for part in range(2, size):
        for start in range(part, size, part):
            partitions[start : start + part] += partitions[start - part : start][: size - start]
    return np.log10(np.cumsum(partitions))


TABULATED = 256
_LOG_PARTITIONS = _log_partitions_up_to(TABULATED)
_LOG_FACTORIALS = np.array([math.lgamma(k + 1) / LN_10 for k in range(TABULATED)])


@kernel
def mann_whitney_bound(u: float, n: int, m: int) -> float:
    """An upper bound on log10 P(U >= u) that is tight near u = nm, where the normal law is far above.

    An ordering that loses d pairs is a partition of d, and there are C(n + m, n) orderings in all.
    """
    lost = math.ceil(n * m - u)
    if max(lost, n + m) >= TABULATED:
        return 0.0
    orderings = _LOG_FACTORIALS[n + m] - _LOG_FACTORIALS[n] - _LOG_FACTORIALS[m]
    return min(float(_LOG_PARTITIONS[lost] - orderings), 0.0)


@subkernel
def z_of_tail(log_p: float) -> float:
    """About the z whose normal tail has this log10, for a small tail."""
    square = -2 * LN_10 * log_p
    return math.sqrt(square - math.log(2 * math.pi * (square - 5)))


@subkernel
def _falling_binomial_tail(n: float, k: float, log_p: float, log_q: float) -> float:
    """ln P(B >= k) for a k above the mean, from where the terms only fall."""
    log_choose = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
    odds, term, total, j = math.exp(log_p - log_q), 1.0, 1.0, k
    while j < n and term > 1e-18 * total:
        term *= odds * (n - j) / (j + 1)
        total += term
        j += 1
    return log_choose + k * log_p + (n - k) * log_q + math.log(total)


@kernel
def _binomial_tails(tails: Floats, ns: Floats, ks: Floats, ps: Floats) -> None:
    for index in range(len(tails)):
        n, k, p = ns[index], ks[index], ps[index]
        if k > n or (p == 0 and k > 0):
            tails[index] = -np.inf
        elif k <= 0 or p == 1:
            tails[index] = 0.0
        elif k > n * p:
            tails[index] = _falling_binomial_tail(n, k, math.log(p), math.log1p(-p)) / LN_10
        else:
            below = _falling_binomial_tail(n, n - k + 1, math.log1p(-p), math.log(p))
            tails[index] = math.log1p(-math.exp(below)) / LN_10


def log_normal_tail(z: ArrayLike) -> Any:
    """The tail of the standard normal law.

    Parameters
    ----------
    z
        A number or an array.

    Returns
    -------
    float or numpy.ndarray
        log10 P(Z >= z).

    Examples
    --------
    >>> print(f"{log_normal_tail(100):.3f}")
    -2173.872
    """
    from scipy import special

    return special.log_ndtr(-np.asarray(z, np.float64)) / LN_10


def log_binomial_tail(n: ArrayLike, k: ArrayLike, p: ArrayLike) -> Any:
    """The tail of the binomial law, exact far beyond where the probability would underflow.

    Parameters
    ----------
    n, k, p
        The number of independent trials, of successes, and the probability of each. Arrays broadcast.

    Returns
    -------
    float or numpy.ndarray
        log10 P(at least k successes).

    Examples
    --------
    >>> print(f"{log_binomial_tail(10_000, 9_000, 0.5):.3f}")
    -1600.308
    """
    n, k, p = (np.asarray(value, np.float64) for value in (n, k, p))
    for name, value, valid, wanted in (
        ("n", n, (n >= 0) & (n <= 1e12) & (n == np.floor(n)), "a whole number from 0 to 1e12"),
        ("k", k, k == np.floor(k), "a whole number"),
        ("p", p, (p >= 0) & (p <= 1), "a probability, from 0 to 1"),
    ):
        if not valid.all():
            raise ValueError(f"{name} must be {wanted}, not {value[~valid].flat[0]}")
    arrays = np.broadcast_arrays(n, k, p)
    tails = np.empty(arrays[0].shape)
    _binomial_tails(tails.reshape(-1), *(array.flatten() for array in arrays))
    return tails[()]


def log_mann_whitney_tail(u: ArrayLike, n: int, m: int, *, exact: bool = False) -> Any:
    """The tail of the Mann-Whitney statistic, for two samples from one continuous law.

    Parameters
    ----------
    u
        The number of pairs that the second sample wins, or an array of such numbers.
    n, m
        The sizes of the samples.
    exact
        Count the orderings, for samples of up to 300 values. The default is the normal
        approximation that Smooth Contours uses.

    Returns
    -------
    float or numpy.ndarray
        log10 P(U >= u).

    Examples
    --------
    >>> print(f"{10 ** log_mann_whitney_tail(9, 3, 3, exact=True):.3f}")  # 1 ordering in 20
    0.050
    """
    largest = 300 if exact else math.inf
    n, m = (whole_number(*named, minimum=1, maximum=largest) for named in (("n", n), ("m", m)))
    u = np.asarray(u, np.float64)
    if np.isnan(u).any():
        raise ValueError("u must be a number, not nan")
    if not exact:
        return log_normal_tail(in_python(mann_whitney_z)(u, n, m))
    # The orderings with U = u number the coefficient of q^u in the Gaussian binomial coefficient.
    # Python's integers keep its alternating sums exact.
    orderings = np.zeros(n * m + 1, object)
    orderings[0] = 1
    for k in range(1, n + 1):
        orderings[m + k :] = orderings[m + k :] - orderings[: -(m + k)]
        for residue in range(k):
            orderings[residue::k] = np.cumsum(orderings[residue::k])
    at_least = np.cumsum(orderings[::-1])[::-1]
    tails = np.array([math.log10(count / at_least[0]) for count in at_least] + [-math.inf])
    return tails[np.clip(np.ceil(u), 0, n * m + 1).astype(np.int64)][()]
