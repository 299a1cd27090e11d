"""Curves sampled every δ of arc length, with the direction and turning at each sample (Section 4)."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._compute.arrays import Array, Booleans, Complexes, Floats, Integers, as_complex, offsets_of
from .._compute.checks import positive
from .._compute.jit import integer, kernel, subkernel, unsigned
from .._compute.threads import count_workers, curve_chunks, map_chunks
from ..results.curves import Curves, as_curves, measure
from .tracks import length_over_jitter, spacing_of, split_at_jumps

OFFSETS = 5  # starting points tried within each sample length
IMAGE_DELTA = 2.0  # Shannon's rate, in pixels
MAX_SAMPLES, MAX_SAMPLES_PER_CURVE = 200_000_000, 30_000_000
MARGIN = (
    3 * OFFSETS
)  # points copied to each side of a loop, so that it can be read across its start

Found = TypeVar("Found")


class Sampling(NamedTuple):
    """Curves without gaps, and the δ at which to sample them."""

    given: Curves
    curves: Curves  # the given ones, or their pieces between gaps
    origins: Integers | None  # for the pieces, the index of each point among the given ones
    lengths: Floats
    delta: float
    max_step: float | None
    smoothing: int = 0  # each point is averaged with this many on each side, δ/5 apart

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

    def count_samples(self, fewest: int = 1) -> tuple[Integers, Integers]:
        """The curves that have at least `fewest` samples, and how many each has."""
        chosen = np.flatnonzero(self.lengths >= fewest * self.delta * (1 - 2e-9))
        counts = (self.lengths[chosen] / self.deltas(chosen) * (1 + 1e-9)).astype(np.int64)
        return chosen[counts >= fewest], counts[counts >= fewest]


class Samples(NamedTuple):
    """A curve of L samples has L + 1 vertices, and sample i is the chord from vertex i to the next."""

    curves: Integers  # which of the sampling's curves these are
    closed: Booleans
    deltas: Floats
    offsets: Integers  # where each curve's vertices start
    vertices: Complexes
    segments: Integers  # for each vertex, the point of the curves that it follows
    directions: Floats  # unwrapped; at a loop's last vertex, the first one's plus the whole turn
    turnings: Floats  # largest |Δθ| near each vertex, over the offsets; infinite at an open end


class _Scratch(NamedTuple):
    """Room for one curve, sampled at every offset."""

    fine: Complexes
    smooth: Complexes
    segments: Integers
    turns: Floats
    arc: Floats  # for each point of the curve


def prepare_sampling(
    given: Curves, delta: float | None, max_step: float | None, workers: int
) -> Sampling:
    """Choose δ if it is not given, and cut the curves at their gaps."""
    if delta is not None:
        delta = positive("delta", delta)
    elif given.in_pixels:
        delta = max(IMAGE_DELTA, given.statistics.get("noise_spacing", 0.0))
    else:
        # With a shorter δ, each straight step of a random walk would look regular.
        delta = min(max(2 * spacing_of(given), length_over_jitter(given)), 1e300)
        max_step = 2 * delta if max_step is None else max_step
    max_step = None if max_step is None else positive("max_step", max_step)
    curves, origins, lengths = given, None, measure(given, workers)[0].copy()
    if max_step is not None or not np.isfinite(lengths).all():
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


@subkernel
def _measure_arc(points: Complexes, arc: Floats) -> None:
    for k in range(len(points) - 1):
        step = points[k + 1] - points[k]
        arc[k + 1] = math.sqrt(step.real**2 + step.imag**2)
    arc[0] = position = 0.0
    for k in range(1, len(points)):
        arc[k] = position = position + arc[k]


@subkernel
def _furthest_point(loop: Complexes) -> int:
    """From the mean of a loop's points, which does not depend on where it starts."""
    centre = 0j
    for k in range(1, len(loop)):
        centre += loop[k] - loop[0]
    centre = loop[0] + centre * (1 / (len(loop) - 1))
    furthest, largest = 0, 0.0
    for k in range(len(loop) - 1):
        offset = loop[k] - centre
        squared = offset.real**2 + offset.imag**2
        furthest, largest = (k, squared) if squared > largest else (furthest, largest)
    return furthest


@subkernel
def _resample(
    points: Complexes, arc: Floats, start: float, step: float, fine: Complexes, segments: Integers
) -> None:
    """Fill `fine` with the points of a curve at the arc lengths `start`, `start + step`..."""
    count, per_length = len(fine), 1 / step
    for k in range(count):
        segments[k] = 0
    for k in range(len(points) - 1):
        segments[unsigned(min(max(math.ceil((arc[k] - start) * per_length), 0), count))] = k
    segment = 0
    for k in range(count):
        segments[k] = segment = max(segment, segments[k])
        i, j = unsigned(segment), unsigned(segment + 1)
        share = min((start + k * step - arc[i]) / (arc[j] - arc[i] + 1e-300), 1.0)
        chord = points[j] - points[i]
        fine[k] = points[i] + complex(share * chord.real, share * chord.imag)


@subkernel
def _turn(before: complex, here: complex, after: complex) -> float:
    """A number from 0 to 2 that grows with the angle between two chords, and is cheaper."""
    u, v = here - before, after - here
    dot, cross = u.real * v.real + u.imag * v.imag, abs(u.real * v.imag - u.imag * v.real)
    share = cross / (abs(dot) + cross + 1e-300)
    return share if dot > 0 else 2 - share


@subkernel
def _arctangent(y: float, x: float) -> float:
    """`atan2` to within 1e-13, as plain arithmetic that vectorizes."""
    small, large = min(abs(x), abs(y)), max(abs(x), abs(y))
    t = small / (large + math.sqrt(small * small + large * large) + 1e-300)  # tan of half the angle
    t /= 1 + math.sqrt(1 + t * t)  # and of a quarter, which is small enough for the series
    series = 0.0
    for odd in range(17, 0, -2):
        series = 1 / odd - t * t * series
    angle = 4 * t * series
    angle = math.pi / 2 - angle if abs(y) > abs(x) else angle
    return math.copysign(math.pi - angle if x < 0 else angle, y)


@subkernel
def _sample_curve(
    curve: Complexes, first: int, c: int, smoothing: int, samples: Samples, scratch: _Scratch
) -> None:
    """Place the vertices of curve `c`, so that reversing or turning the curve gives the same ones.

    An open curve has the same length left over at each end. On a loop, one sample is centred on the
    point furthest from the middle.
    """
    fine, smooth, segments, turns, arc = scratch
    base, closed = samples.offsets[c], samples.closed[c]
    count = samples.offsets[c + 1] - base - 1
    _measure_arc(curve, arc)
    length, end, shift = arc[len(curve) - 1], OFFSETS * count, 0
    step = length / end if closed else samples.deltas[c] / OFFSETS
    start = max(length - end * step, 0.0) / 2
    if closed:
        phase = (arc[_furthest_point(curve)] / step + OFFSETS / 2) % OFFSETS
        shift = min(integer(phase), OFFSETS - 1)
        start = (phase - shift) * step
    _resample(curve, arc, start, step, fine[MARGIN : MARGIN + end + 1], segments)
    for k in range(MARGIN):
        if closed:
            fine[MARGIN + end + k], fine[MARGIN - 1 - k] = (
                fine[MARGIN + k],
                fine[MARGIN + end - 1 - k],
            )
        elif k < smoothing:  # a straight curve stays as it is
            fine[MARGIN - 1 - k] = 2 * fine[MARGIN] - fine[MARGIN + 1 + k]
            fine[MARGIN + end + 1 + k] = 2 * fine[MARGIN + end] - fine[MARGIN + end - 1 - k]
    if smoothing:
        weight = 1 / (2 * smoothing + 1)
        for k in range(smoothing, end + 2 * MARGIN - smoothing):
            total = 0j
            for j in range(k - smoothing, k + smoothing + 1):
                total += fine[unsigned(j)]
            smooth[unsigned(k)] = complex(total.real * weight, total.imag * weight)
        fine = smooth

    zero = MARGIN + shift
    low, high = (-2, end + 3) if closed else (OFFSETS, end - OFFSETS + 1)
    behind, here, ahead = (
        fine[zero + low - OFFSETS :],
        fine[zero + low :],
        fine[zero + low + OFFSETS :],
    )
    out = turns[low + 2 :]
    for k in range(high - low):
        out[k] = _turn(behind[k], here[k], ahead[k])
    segments[end + shift] = segments[shift if closed else end]
    for i in range(count + 1):
        largest, at = 0.0, unsigned(base + i)
        for k in range(OFFSETS * i - 2, OFFSETS * i + 3):
            largest = max(largest, turns[unsigned(min(max(k, low), high - 1) + 2)])
        samples.turnings[at], samples.vertices[at] = largest, fine[unsigned(zero + OFFSETS * i)]
        samples.segments[at] = first + segments[unsigned(shift + OFFSETS * i)]


@kernel
def _sample(
    points: Complexes, offsets: Integers, smoothing: int, samples: Samples, scratch: _Scratch
) -> None:
    for c, curve in enumerate(samples.curves):
        first, last = offsets[curve], offsets[curve + 1]
        _sample_curve(points[first:last], first, c, smoothing, samples, scratch)

    vertices, turnings, directions = samples.vertices, samples.turnings, samples.directions
    for k in range(len(vertices)):
        turnings[k] = _arctangent(min(turnings[k], 2 - turnings[k]), 1 - turnings[k])
    for k in range(len(vertices) - 1):
        chord = vertices[k + 1] - vertices[k]
        directions[k] = _arctangent(chord.imag, chord.real)
    for c in range(len(samples.curves)):
        first, last = samples.offsets[c], samples.offsets[c + 1] - 1
        directions[last], previous, winding = directions[first], directions[first], 0.0
        for k in range(first + 1, last + 1):
            direction = directions[unsigned(k)]
            change = direction - previous
            winding += integer(change < -math.pi) - integer(change > math.pi)
            directions[unsigned(k)], previous = direction + 2 * math.pi * winding, direction
        if not samples.closed[c]:
            turnings[first] = turnings[last] = np.inf


def map_samples(
    function: Callable[[Samples], Found], sampling: Sampling, fewest: int, workers: int
) -> list[Found]:
    """Sample the curves that have at least `fewest` samples, and pass them to `function` in batches.

    A batch stays in the processor's cache, and all the samples are never in memory at once. A loop's
    δ grows a little, to fit it.
    """
    chosen, counts = sampling.count_samples(max(fewest, 2))
    points, bounds = as_complex(sampling.curves.points), sampling.curves.offsets
    closed = sampling.curves.closed

    def sample_batch(start: int, stop: int) -> Found:
        curves, offsets = chosen[start:stop], offsets_of(counts[start:stop] + 1)
        kinds = np.complex128, np.int64, np.float64, np.float64
        arrays = [np.empty(offsets[-1], kind) for kind in kinds]
        samples = Samples(curves, closed[curves], sampling.deltas(curves), offsets, *arrays)
        size = OFFSETS * counts[start:stop].max(initial=0) + 2 * MARGIN
        arc = np.empty((bounds[curves + 1] - bounds[curves]).max(initial=0))
        scratch = _Scratch(*(np.empty(size, kind) for kind in (np.complex128, *kinds[:3])), arc)
        _sample(points, bounds, sampling.smoothing, samples, scratch)
        return function(samples)

    return map_chunks(sample_batch, curve_chunks(offsets_of(counts), workers), workers)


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
