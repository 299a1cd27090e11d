"""Curves sampled every δ of arc length, with the direction and turning at each sample (Section 4)."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._compute.arrays import Array, Booleans, Complexes, Floats, Integers, offsets_of
from .._compute.checks import positive
from .._compute.threads import count_workers, curve_chunks, map_chunks
from ..results.curves import Curves, as_curves, measure
from .resampling import sample_curves
from .tracks import default_delta, split_at_jumps

IMAGE_DELTA = 2.0  # Shannon's rate, in pixels
# δ over the noise's spacing. 1 is enough for Gaussian noise, but JPEG leaves some blocks smoother than
# the rest. `benchmarks/false_alarms.py` finds it.
NOISE_MARGIN = 4 / 3
MAX_SAMPLES, MAX_SAMPLES_PER_CURVE = 200_000_000, 30_000_000

Found = TypeVar("Found")


def _whole_samples(lengths: Floats, deltas: Floats) -> Integers:
    return (lengths / deltas * (1 + 1e-9)).astype(np.int64)


class Sampling(NamedTuple):
    """Curves without gaps, and the δ at which to sample them."""

    given: Curves
    curves: Curves  # the given ones, or their pieces between gaps
    origins: Integers | None  # for the pieces, the index of each point among the given ones
    lengths: Floats
    delta: float
    max_step: float | None

    def given_points(self, points: Integers) -> Integers:
        """Indices among the points of `curves` as indices among the given points."""
        return points if self.origins is None else self.origins[points]

    def sources(self, chosen: Integers) -> Integers:
        """The given curves that some of `curves` come from."""
        if self.origins is None:
            return chosen
        firsts = self.origins[self.curves.offsets[chosen]]
        return np.searchsorted(self.given.offsets, firsts, side="right") - 1

    def deltas(self, chosen: Integers) -> Floats:
        """δ for some of `curves`. A contour from a coarse scale counts it in that scale's pixels."""
        if self.given.scales is None or not self.given.in_pixels:
            return np.full(len(chosen), self.delta)
        return np.asarray(self.delta * self.given.scales[self.sources(chosen)], np.float64)

    def coarser(self, scale: int) -> "Sampling":
        return self._replace(delta=self.delta * 2**scale)

    def count_samples(self, fewest: int = 1) -> tuple[Integers, Integers]:
        """The curves that have at least `fewest` samples, and how many each has."""
        chosen = np.flatnonzero(self.lengths >= fewest * self.delta * (1 - 2e-9))
        counts = _whole_samples(self.lengths[chosen], self.deltas(chosen))
        return chosen[counts >= fewest], counts[counts >= fewest]


class Samples(NamedTuple):
    """A curve of L samples has L + 1 vertices, and sample i is the chord from vertex i to the next."""

    scale: int  # how many times δ was doubled
    curves: Integers  # which of the sampling's curves these are
    closed: Booleans
    deltas: Floats
    offsets: Integers  # where each curve's vertices start
    vertices: Complexes
    segments: Integers  # for each vertex, the point of the curves that it follows
    directions: Floats  # unwrapped; at a loop's last vertex, the first one's plus the whole turn
    turnings: Floats  # largest |Δθ| near each vertex, over the offsets; infinite at an open end


def prepare_sampling(
    given: Curves, delta: float | None, max_step: float | None, workers: int
) -> Sampling:
    """Choose δ if it is not given, and cut the curves at their gaps."""
    if delta is not None:
        delta = positive("delta", delta)
    elif given.in_pixels:
        delta = max(IMAGE_DELTA, NOISE_MARGIN * given.statistics.get("noise_spacing", 0.0))
    else:
        delta = default_delta(given)
        max_step = 2 * delta if max_step is None else max_step
    max_step = None if max_step is None else positive("max_step", max_step)
    curves, origins = (given, None) if max_step is None else split_at_jumps(given, max_step)
    lengths = measure(curves, workers)[0].copy()
    if not np.isfinite(lengths).all():
        curves, origins = split_at_jumps(given, max_step)
        lengths = measure(curves, workers)[0]
    if not np.isfinite(lengths).all():
        raise ValueError("curves have coordinates too large to measure: keep them under 1e150")
    total, longest = float(lengths.sum()), float(lengths.max(initial=0))
    if total > MAX_SAMPLES * delta or longest > MAX_SAMPLES_PER_CURVE * delta:
        raise ValueError(
            f"delta={delta:g} gives {total / delta:.3g} samples, over the limit of {MAX_SAMPLES:,} "
            f"in all or {MAX_SAMPLES_PER_CURVE:,} on one curve: pass a larger delta"
        )
    return Sampling(given, curves, origins, lengths, delta, max_step)


def _sample(sampling: Sampling, curves: Integers, fewest: int, scales: int) -> Iterator[Samples]:
    deltas = np.outer(2.0 ** np.arange(scales), sampling.deltas(curves))
    closed = sampling.curves.closed[curves]
    counts = _whole_samples(sampling.lengths[curves], deltas)
    counts -= (scales > 1) & ~closed  # means leave out half a sample at each end
    sizes = (counts + 1) * (counts >= fewest)
    vertices = sample_curves(sampling.curves, curves, deltas, sizes)
    for scale, (low, high) in enumerate(itertools.pairwise(offsets_of(sizes.sum(axis=1)))):
        kept = np.flatnonzero(sizes[scale])
        own = curves[kept], closed[kept], deltas[scale, kept], offsets_of(sizes[scale, kept])
        parts: list[Array] = [each[low:high] for each in vertices]
        yield Samples(scale, *own, *parts)


def map_samples(
    function: Callable[[Samples], Found],
    sampling: Sampling,
    fewest: int,
    workers: int,
    scales: int = 1,
) -> list[Found]:
    """Sample the curves that have at least `fewest` samples, and pass them to `function` in batches.

    A batch stays in the processor's cache, and all the samples are never in memory at once. With
    several `scales`, each batch comes at each δ in turn, and its vertices are means.

    Reversing a curve, or starting a loop elsewhere, gives the same vertices. An open curve has the
    same length left over at each end. A loop's δ grows a little to fit it, and one sample is centred
    on its point that is furthest from its centroid.
    """
    fewest = max(fewest, 2)
    chosen, counts = sampling.count_samples(fewest)
    sampling.curves.closed  # noqa: B018, cached here rather than by each thread

    def sample_batch(start: int, stop: int) -> list[Found]:
        return list(map(function, _sample(sampling, chosen[start:stop], fewest, scales)))

    batches = map_chunks(sample_batch, curve_chunks(offsets_of(counts), workers), workers)
    return [found for batch in batches for found in batch]


def turning_angles(
    curves: Any, *, delta: float | None = None, workers: int | None = None
) -> Floats:
    """Measure the signed Δθ between successive chords of length δ, on all the curves.

    Cao's null model says that they are independent and uniform. This is how to check it on your data.

    Parameters
    ----------
    curves, delta, workers
        As for `good_continuations`.

    Returns
    -------
    numpy.ndarray
        The angles of one curve after those of another, in (-π, π].

    Examples
    --------
    >>> turning_angles([(0, 0), (2, 0), (2, 1)], delta=1).round(2)
    array([0.  , 1.57])
    """

    def turnings(samples: Samples) -> Array:
        inner = np.isfinite(samples.turnings)
        inner[samples.offsets[:-1]] = False
        return np.diff(samples.directions)[inner[1:]]

    threads = count_workers(workers)
    sampling = prepare_sampling(as_curves(curves), delta, None, threads)
    return np.concatenate(map_samples(turnings, sampling, 2, threads))
