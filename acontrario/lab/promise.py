"""Check by simulation that a detector keeps its promise: at most ε detections in noise, on average."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from .._compute.checks import positive, whole_number
from .measures import Estimate, mean_estimate


class Promise(NamedTuple):
    """The mean number of false detections at each ε."""

    epsilons: list[float]
    means: list[Estimate]

    @property
    def kept(self) -> bool:
        """False if, at some ε, the whole confidence interval lies above ε."""
        return all(mean.low <= epsilon for epsilon, mean in zip(*self, strict=True))

    def __str__(self) -> str:
        lines = [
            f"ε = {epsilon:g}: {mean} false detections" for epsilon, mean in zip(*self, strict=True)
        ]
        verdict = "No sign that the promise is broken." if self.kept else "The promise is broken."
        return "\n".join([*lines, verdict])

    def plot(self, ax: Axes | None = None, *, label: str = "measured") -> Axes:
        """Draw the means and their intervals beside the promise, on axes that show 0 too."""
        ax = plt.gca() if ax is None else ax
        if not ax.has_data():
            ax.plot(self.epsilons, self.epsilons, "k--", label="promised, at most")
        value, low, high = np.transpose(self.means)
        ax.errorbar(self.epsilons, value, [value - low, high - value], marker="o", label=label)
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

    `noise(random)` draws one set of data. `detector(data)` returns the log10 NFA of its tests, or at
    least of all those that pass the largest ε. The intervals are at 95%, so a detector that spends
    exactly ε fails each ε about one time in forty: try more trials before you blame it.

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
    return Promise(epsilons, [mean_estimate(column) for column in np.transpose(counts)])
