"""What both detectors share: their settings, and the precision and continuations that follow."""

import math
from typing import Any, NamedTuple

import numpy as np

from ..._compute.arrays import Array, Floats
from ..._compute.checks import non_negative, one_of, positive
from ...geometry.pieces import vertex_indices
from ...geometry.sampling import IMAGE_DELTA, Samples, Sampling, prepare_sampling
from ...nfa.runs import fewest_items, maximal_runs
from ...results.curves import Curves
from .paper import NO_PRECISION, theta_max

PRECISION, COARSEST_PRECISION = 0.1, 2.0  # radians
FIXED_ANGLES = {"corrected": 2, "published": 0}
NOISE_STATISTICS = ("noise_sigma", "noise_blur", "noise_spacing", "quantization")


class Settings(NamedTuple):
    """The arguments that both detectors take. `resolve` checks them and fills in their defaults."""

    epsilon: float
    delta: Any
    max_step: float | None
    max_angle: Any
    precision: Any  # an angle, or "auto" for one that follows the noise
    exponent: Any
    published: bool

    @property
    def finest_precision(self) -> float:
        return PRECISION if self.precision == "auto" else float(self.precision)


def _check_angle(name: str, angle: Any) -> float:
    if not non_negative(name, angle) < math.pi:
        raise ValueError(f"{name} must be in radians, under π, not {angle}")
    return float(angle)


def resolve(asked: Settings, given: Curves, workers: int) -> tuple[Settings, Sampling]:
    """The settings with which to test these curves, and how to sample them."""
    epsilon, delta, max_step, max_angle, precision, exponent, published = asked
    if delta is None and published and given.in_pixels:
        delta = IMAGE_DELTA
    sampling = prepare_sampling(given, delta, max_step, workers)
    if max_angle is None:
        in_pixels = sampling.delta if given.in_pixels else IMAGE_DELTA
        max_angle = theta_max(in_pixels if published else min(in_pixels, IMAGE_DELTA))
    if not isinstance(precision, str):
        precision = max(_check_angle("precision", precision or 0), NO_PRECISION)
    elif one_of("precision", precision, ["auto"]) and published:
        precision = NO_PRECISION
    elif given.contrasts is None or "noise_sigma" not in given.statistics:
        precision = PRECISION
    if exponent is None:
        exponent = "published" if published else "corrected"
    epsilon, max_angle = positive("epsilon", epsilon), _check_angle("max_angle", max_angle)
    exponent = one_of("exponent", exponent, FIXED_ANGLES)
    lengths = sampling.delta, sampling.max_step
    return Settings(epsilon, *lengths, max_angle, precision, exponent, bool(published)), sampling


def count_tests(sampling: Sampling) -> dict[str, int]:
    """The paper's Ns and Nc."""
    counts = sampling.count_samples()[1]
    return {"samples": int(counts.sum()), "subcurves": int(counts @ counts)}


def list_precisions(sampling: Sampling, samples: Samples, settings: Settings) -> Floats:
    """For each curve, the angle to which the direction of a sample is known."""
    if settings.precision != "auto":
        return np.full(len(samples.curves), settings.precision)
    lines, delta = sampling.given, sampling.coarser(samples.scale).delta
    sigma, blur, spacing, quantization = (lines.statistics[name] for name in NOISE_STATISTICS)
    # A change of grey level moves a line by change / |∇u|. Rounding may move both ends of a sample.
    change = 2 * quantization
    # A δ that is longer than this makes the noise a random walk anyway.
    if sampling.delta < max(spacing, IMAGE_DELTA):
        correlation = math.exp(-((delta / (2 * blur)) ** 2)) if blur else 0.0
        averaged = max(delta / spacing, 1)
        change = max(change, sigma * math.sqrt(2 * (1 - correlation) / averaged))
    contrasts = np.maximum(lines.contrasts[sampling.sources(samples.curves)], 1e-300)
    return np.clip(change / delta / contrasts, PRECISION, COARSEST_PRECISION)


def maximal_continuations(
    samples: Samples, precisions: Floats, breakings: Array, settings: Settings, tests: int
) -> Array:
    """Definition 3, between those of the breakings that have ε = 1."""
    p = np.maximum(samples.turnings, np.repeat(precisions, np.diff(samples.offsets))) / math.pi
    p[samples.turnings > settings.max_angle] = np.inf
    curves, firsts = (breakings[name][breakings["log_nfa"] <= 0] for name in ("curve", "sample"))
    p[vertex_indices(samples, curves, firsts, np.full(len(curves), 2))] = np.inf
    log_tests, log_epsilon = math.log10(max(tests, 1)), math.log10(settings.epsilon)
    return maximal_runs(p, samples.offsets, samples.closed, log_tests, log_epsilon)


def fewest_samples(settings: Settings, tests: int) -> int:
    """Equation (3): no curve of fewer samples has a meaningful continuation."""
    smallest_p = settings.finest_precision / math.pi
    return fewest_items(math.log10(max(tests, 1)), math.log10(settings.epsilon), smallest_p)
