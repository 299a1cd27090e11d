"""Check by simulation that a detector keeps its promise: at most ε detections in noise, on average."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy import special

from .._compute.arrays import Array
from .._compute.checks import positive, whole_number
from .measures import Estimate, mean_estimate

MISTAKE = 1e-3  # the highest chance that a detector which keeps its promise is said to break it
STAKES = 0.9 * 0.4 ** np.arange(8)  # large ones suit a gross excess, and small ones rare clumps


def _log_p_value(counts: Array, epsilons: Sequence[float]) -> float:
    """A bound on log10 of the chance that a right detector gives such counts, a row for each trial.

    If a count X has a mean of at most ε, then 1 + s (X/ε - 1) has a mean of at most 1. So has the
    product over independent trials, and its average over the stakes s and over ε. By Markov's
    inequality it reaches 1/p with probability at most p, however the detections clump.
    """
    log_products = np.log1p(STAKES[:, None, None] * (counts / np.array(epsilons) - 1)).sum(axis=1)
    return min(-float(special.logsumexp(log_products, b=1 / log_products.size)) / math.log(10), 0)


class Promise(NamedTuple):
    """The mean number of false detections at each ε, and the evidence that any is too high."""

    epsilons: list[float]
    means: list[Estimate]
    log_p_value: float

    @property
    def kept(self) -> bool:
        """False only if a right detector would do as badly less than once in 1,000 checks."""
        return self.log_p_value > math.log10(MISTAKE)

    def __str__(self) -> str:
        pairs = list(zip(self.epsilons, self.means, strict=True))
        if not self.kept:
            verdict = f"The promise is broken: p < 10^{math.ceil(self.log_p_value)}."
        elif any(mean.low > epsilon for epsilon, mean in pairs):
            verdict = "A mean is above its ε, but chance could do that: run more trials."
        else:
            verdict = "No sign that the promise is broken."
        lines = [f"ε = {epsilon:g}: {mean} false detections" for epsilon, mean in pairs]
        return "\n".join([*lines, verdict])

    def plot(self, ax: Axes | None = None, *, label: str = "measured") -> Axes:
        """Draw the means and their intervals beside the promise, on axes that show 0 too."""
        ax = plt.gca() if ax is None else ax
        if not ax.has_data():
            ax.plot(self.epsilons, self.epsilons, "k--", label="promised, at most")
        value, low, high = np.transpose(self.means)
        ax.errorbar(
            self.epsilons,
            value,
            np.nan_to_num([value - low, high - value]),
            marker="o",
            label=label,
        )
        ax.set_yscale(
            "symlog", linthresh=10 ** np.floor(np.log10(min(self.epsilons))), linscale=0.5
        )
        ax.set(xscale="log", xlabel="ε", ylabel="False detections per trial")
        ax.autoscale()
        ax.set_ylim(bottom=0)
        ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
        return ax


def check_promise(
    detector: Callable[[Any], ArrayLike],
    noise: Callable[[np.random.Generator], Any],
    *,
    epsilons: Sequence[float] = (0.1, 1, 10),
    trials: int = 200,
    seed: int = 0,
) -> Promise:
    """Run a detector on fresh noise `trials` times, and count its detections at each ε.

    Parameters
    ----------
    detector
        `detector(data)` returns the log10 NFA of its tests, or at least of all those that pass the
        largest ε.
    noise
        `noise(random)` draws one set of data from a NumPy generator.
    epsilons
        The values of ε at which to count.
    trials, seed
        How many sets of data to draw, and the seed of the generator.

    Returns
    -------
    Promise
        It prints and plots the `means`, with their 95% intervals. `kept` is False only on real
        evidence: whatever the law of the counts, a right detector is blamed at most once in 1,000
        checks. A slight excess takes more trials to prove.

    Examples
    --------
    >>> def largest(values):  # 100 tests, each of whether one uniform value is too large
    ...     return np.log10(100 * (1 - values))
    >>> check_promise(largest, lambda random: random.uniform(size=50)).kept
    True
    >>> check_promise(largest, lambda random: random.uniform(size=500)).kept
    False
    """
    epsilons = sorted(positive("each of epsilons", epsilon) for epsilon in epsilons)
    if not epsilons:
        raise ValueError("epsilons must hold at least one value")
    random, counts = np.random.default_rng(seed), []
    for _ in range(whole_number("trials", trials, minimum=2)):
        log_nfa = np.asarray(detector(noise(random)), np.float64).reshape(-1, 1)
        if np.isnan(log_nfa).any():
            raise ValueError("detector must return log10 NFAs, but one of them is NaN")
        counts.append((log_nfa <= np.log10(epsilons)).sum(axis=0))
    means = [mean_estimate(column) for column in np.transpose(counts)]
    return Promise(epsilons, means, _log_p_value(np.array(counts), epsilons))
