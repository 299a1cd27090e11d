"""Measurements that several notebooks make: confidence intervals, distances and times."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.spatial import KDTree

from .._compute.arrays import Floats


class Estimate(NamedTuple):
    """A value and its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.3g} (95%: {self.low:.3g} to {self.high:.3g})"


def mean_estimate(values: ArrayLike) -> Estimate:
    """The mean of independent trials, with Student's interval.

    Counts that are all zero get the Poisson bound instead, and counts never go below zero.

    >>> print(mean_estimate([0] * 1000))
    0 (95%: 0 to 0.00369)
    """
    values = np.asarray(values)
    trials, mean = values.size, float(values.mean())
    are_counts = values.dtype.kind in "biu" and values.min() >= 0
    if are_counts and mean == 0:
        return Estimate(0.0, 0.0, -math.log(0.025) / trials)
    error = float(values.std(ddof=1)) / math.sqrt(trials) if trials > 1 else math.inf
    half = error * float(special.stdtrit(max(trials - 1, 1), 0.975))
    return Estimate(mean, max(mean - half, 0.0 if are_counts else -math.inf), mean + half)


def proportion_estimate(successes: int, trials: int) -> Estimate:
    """A proportion, with Clopper and Pearson's exact interval."""
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, 0.025) if successes else 0
    high = special.betaincinv(successes + 1, failures, 0.975) if failures else 1
    return Estimate(successes / trials, float(low), float(high))


def distances(points: Any, others: Any) -> Floats:
    """From each point to the nearest of `others`. Either may be a result or an (n, 2) array."""
    points, others = (
        np.reshape(getattr(each, "points", each), (-1, 2)) for each in (points, others)
    )
    return np.asarray(KDTree(others).query(points)[0])


def agreement(points: Any, others: Any, *, tolerance: float) -> float:
    """The share of `points` within `tolerance` of one of `others`; NaN if there are no points."""
    near = distances(points, others) <= tolerance
    return float(near.mean()) if near.size else math.nan


def best_time(function: Callable[[], Any], *, repeats: int = 3) -> float:
    """The shortest of a few runs, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)
