"""Measurements that several notebooks make: confidence intervals, distances and times."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, special
from scipy.spatial import KDTree

from .._compute.arrays import Array, Floats
from ..results.breakings import Breakings
from ..results.curves import Curves


class Estimate(NamedTuple):
    """A value and its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if math.isnan(self.high):
            return f"{self.value:.3g} in every trial"
        return f"{self.value:.3g} (95%: {self.low:.3g} to {self.high:.3g})"


def mean_estimate(values: ArrayLike) -> Estimate:
    """The mean of independent trials, with Student's interval.

    Trials that all agree set no upper limit, since a rare one may be far larger: detections come in
    clumps. `high` is then NaN. Use `proportion_estimate` to bound the share of such trials.

    Parameters
    ----------
    values
        One for each trial. The interval of counts stops at zero.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> print(mean_estimate([0, 2, 1, 5, 2]), mean_estimate([0] * 1000), sep="; ")
    2 (95%: 0 to 4.32); 0 in every trial
    """
    values = np.asarray(values)
    trials, mean = values.size, float(values.mean())
    if (values == values.flat[0]).all():
        # A share of at least 0.025^(1/n) of all trials has this value, and no count is negative.
        return Estimate(mean, mean * 0.025 ** (1 / trials) if mean >= 0 else math.nan, math.nan)
    are_counts = values.dtype.kind in "biu" and values.min() >= 0
    half = float(values.std(ddof=1) / math.sqrt(trials) * special.stdtrit(trials - 1, 0.975))
    return Estimate(mean, max(mean - half, 0.0 if are_counts else -math.inf), mean + half)


def proportion_estimate(successes: int, trials: int) -> Estimate:
    """A proportion, with Clopper and Pearson's exact interval.

    Parameters
    ----------
    successes, trials
        Counts of independent trials.

    Returns
    -------
    Estimate
        At 95%.

    Examples
    --------
    >>> print(proportion_estimate(0, 1000))
    0 (95%: 0 to 0.00368)
    """
    from scipy.stats import binomtest  # which is slow to import

    return Estimate(successes / trials, *map(float, binomtest(successes, trials).proportion_ci()))


def distances(points: Any, others: Any) -> Floats:
    """From each point to the nearest of `others`.

    Parameters
    ----------
    points, others
        Each a result or an (n, 2) array.

    Returns
    -------
    ndarray
        One for each of `points`, infinite if there are no others.

    Examples
    --------
    >>> distances([(3, 4)], [(0, 0), (20, 0)]).tolist()
    [5.0]
    """
    points, others = (
        np.reshape(getattr(each, "points", each), (-1, 2)) for each in (points, others)
    )
    return np.asarray(KDTree(others).query(points)[0])


def agreement(points: Any, others: Any, *, tolerance: float) -> float:
    """The share of `points` that are near one of `others`.

    Parameters
    ----------
    points, others
        Each a result or an (n, 2) array.
    tolerance
        The largest distance that is near.

    Returns
    -------
    float
        NaN if there are no points.

    Examples
    --------
    >>> agreement([(0, 1), (0, 9)], [(0, 0)], tolerance=2)
    0.5
    """
    near = distances(points, others) <= tolerance
    return float(near.mean()) if near.size else math.nan


def overlap(
    these: Curves | Array,
    those: Curves | Array,
    *,
    tolerance: float = 2.0,
    above_chance: bool = False,
) -> float:
    """The share of the pixels of `these` that are near a pixel of `those`.

    Counting pixels gives a bundle of level lines the weight of one edge.

    Parameters
    ----------
    these, those
        Curves from an image, or boolean maps of the same shape.
    tolerance
        The largest distance that is near, in pixels.
    above_chance
        Rescale the share so that pixels drawn at random score 0, while 1 stays the best.

    Returns
    -------
    float
        NaN if `these` is empty.

    Examples
    --------
    >>> diagonal, top = np.eye(4, dtype=bool), np.arange(16).reshape(4, 4) < 4
    >>> overlap(diagonal, top, tolerance=1), overlap(diagonal, top, tolerance=1, above_chance=True)
    (0.5, 0.0)
    """
    ours, theirs = (
        each.rasterize() if isinstance(each, Curves) else each for each in (these, those)
    )
    y, x = np.indices((2 * int(tolerance) + 1,) * 2) - int(tolerance)
    near = ndimage.binary_dilation(theirs, np.hypot(x, y) <= tolerance)
    chance = near.mean() if above_chance else 0
    if not ours.any() or chance == 1:
        return math.nan
    return float((near[ours].mean() - chance) / (1 - chance))


def distinct_points(breakings: Breakings, *, radius: float) -> Floats:
    """Reduce breakings to one point for each place.

    The published method reports a corner once for each level line and sample. A score must count it
    once.

    Parameters
    ----------
    breakings, radius
        A breaking hides the less meaningful ones within that distance.

    Returns
    -------
    ndarray
        (n, 2), best first.

    Examples
    --------
    >>> from acontrario import breakings
    >>> square = [(0, 0), (50, 0), (50, 50), (0, 50), (0, 0)]
    >>> len(distinct_points(breakings([square] * 3, delta=2, published=True), radius=5))
    4
    """
    points = breakings.points[np.argsort(breakings.log_nfa, kind="stable")]
    tree, hidden, kept = KDTree(points), np.zeros(len(points), bool), []
    for index, point in enumerate(points):
        if not hidden[index]:
            kept.append(index)
            hidden[tree.query_ball_point(point, radius)] = True
    return np.asarray(points[kept])


def best_time(function: Callable[[], Any], *, repeats: int = 3) -> float:
    """The shortest of a few runs.

    Parameters
    ----------
    function, repeats
        What to call with no argument, and how often.

    Returns
    -------
    float
        Wall-clock seconds.

    Examples
    --------
    >>> best_time(dict) >= 0
    True
    """
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)
