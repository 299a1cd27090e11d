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
from .tracks import default_delta, split_at_jumps

OFFSETS = 5  # starting points tried within each sample length
IMAGE_DELTA = 2.0  # Shannon's rate, in pixels
# δ over the noise's spacing. 1 is enough for Gaussian noise, but JPEG leaves some blocks smoother than
# the rest. `benchmarks/false_alarms.py` finds it.
NOISE_MARGIN = 4 / 3
MAX_SAMPLES, MAX_SAMPLES_PER_CURVE = 200_000_000, 30_000_000
MARGIN = (
    3 * OFFSETS
)  # points copied to each side of a loop, so that it can be read across its start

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


class _Arcs(NamedTuple):
    """A batch of curves, measured once for every δ."""

    points: Complexes  # of all the curves
    firsts: Integers  # where each curve of the batch starts among them
    offsets: Integers  # and where it starts in the next two
    arcs: Floats  # the arc length up to each point
    integrals: Complexes  # of the position, from the curve's first point, over that length
    anchors: Floats  # the arc length of each loop's furthest point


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
def _scaled(point: complex, factor: float) -> complex:
    """In two multiplications, where `*` would take four."""
    return complex(point.real * factor, point.imag * factor)


@kernel
def _measure_arcs(batch: _Arcs) -> None:
    for c, first in enumerate(batch.firsts):
        low, high = batch.offsets[c], batch.offsets[c + 1]
        points, arc = batch.points[first : first + high - low], batch.arcs[low:high]
        integrals, origin = batch.integrals[low:high], points[0]
        for k in range(len(points) - 1):
            step = points[k + 1] - points[k]
            arc[k + 1] = math.sqrt(step.real**2 + step.imag**2)
        arc[0], integrals[0], position, integral = 0.0, 0j, 0.0, 0j
        for k in range(len(points) - 1):
            integral += _scaled((points[k] - origin) + (points[k + 1] - origin), arc[k + 1] / 2)
            position += arc[k + 1]
            arc[k + 1], integrals[k + 1] = position, integral
        centre, anchor, largest = origin + _scaled(integral, 1 / position), 0.0, 0.0
        for k in range(len(points) if points[-1] == origin else 0):
            offset = points[k] - centre
            squared = offset.real**2 + offset.imag**2
            anchor, largest = (arc[k], squared) if squared > largest else (anchor, largest)
        batch.anchors[c] = anchor


@subkernel
def _resample(
    points: Complexes, arc: Floats, start: float, step: float, out: Complexes, segments: Integers
) -> None:
    """Fill `out` with the points of a curve at the arc lengths `start`, `start + step`..."""
    count, per_length = len(out), 1 / step
    if len(points) > 12 * count:  # few are wanted, so bisect for each
        for k in range(count):
            low, size = 0, len(points) - 1
            while size > 1:
                half = size >> 1
                low += half * (arc[unsigned(low + half)] <= start + k * step)
                size -= half
            segments[k] = low
    else:
        for k in range(count):
            segments[k] = 0
        for k in range(len(points) - 1):
            segments[unsigned(min(max(math.ceil((arc[k] - start) * per_length), 0), count))] = k
    segment = 0
    for k in range(count):
        segments[k] = segment = max(segment, segments[k])
        i, j = unsigned(segment), unsigned(segment + 1)
        share = min((start + k * step - arc[i]) / (arc[j] - arc[i] + 1e-300), 1.0)
        out[k] = points[i] + _scaled(points[j] - points[i], share)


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


@kernel
def _sample_points(
    batch: _Arcs,
    chosen: Integers,
    samples: Samples,
    fine: Complexes,
    segments: Integers,
    turns: Floats,
) -> None:
    """The paper's vertices, which are points of the curve, with the largest turning near each."""
    for c, row in enumerate(chosen):
        first, base, closed = batch.firsts[row], samples.offsets[c], samples.closed[c]
        arc, count = (
            batch.arcs[batch.offsets[row] : batch.offsets[row + 1]],
            samples.offsets[c + 1] - base - 1,
        )
        end, shift = OFFSETS * count, 0
        step = arc[-1] / end if closed else samples.deltas[c] / OFFSETS
        start = max(arc[-1] - end * step, 0.0) / 2
        if closed:
            phase = (batch.anchors[row] / step + OFFSETS / 2) % OFFSETS
            shift = min(integer(phase), OFFSETS - 1)
            start = (phase - shift) * step
        points = batch.points[first : first + len(arc)]
        _resample(points, arc, start, step, fine[MARGIN : MARGIN + end + 1], segments)
        for k in range(MARGIN * closed):
            fine[MARGIN + end + k] = fine[MARGIN + k]
            fine[MARGIN - 1 - k] = fine[MARGIN + end - 1 - k]
        segments[end + shift] = segments[shift if closed else end]

        low, high = (-2, end + 3) if closed else (OFFSETS, end - OFFSETS + 1)
        at, out = MARGIN + shift + low, turns[low + 2 :]
        behind, here, ahead = fine[at - OFFSETS :], fine[at:], fine[at + OFFSETS :]
        for k in range(high - low):
            out[k] = _turn(behind[k], here[k], ahead[k])
        for i in range(count + 1):
            largest, vertex = 0.0, unsigned(base + i)
            for k in range(OFFSETS * i - 2, OFFSETS * i + 3):
                largest = max(largest, turns[unsigned(min(max(k, low), high - 1) + 2)])
            samples.turnings[vertex] = largest
            samples.vertices[vertex] = fine[unsigned(MARGIN + shift + OFFSETS * i)]
            samples.segments[vertex] = first + segments[unsigned(shift + OFFSETS * i)]
    turnings = samples.turnings
    for k in range(len(turnings)):
        turnings[k] = _arctangent(min(turnings[k], 2 - turnings[k]), 1 - turnings[k])


@kernel
def _sample_means(
    batch: _Arcs, chosen: Integers, samples: Samples, ends: Complexes, segments: Integers
) -> None:
    """Vertices that are each the mean of a stretch of length δ, so that noise averages out."""
    for c, row in enumerate(chosen):
        first, base, closed = batch.firsts[row], samples.offsets[c], samples.closed[c]
        low, high = batch.offsets[row], batch.offsets[row + 1]
        arc, integrals = batch.arcs[low:high], batch.integrals[low:high]
        points, count = (
            batch.points[first : first + high - low],
            samples.offsets[c + 1] - base - closed,
        )
        step = arc[-1] / count if closed else samples.deltas[c]
        start = batch.anchors[row] % step if closed else max(arc[-1] - count * step, 0.0) / 2
        _resample(points, arc, start, step, ends[: count + 1], segments)
        for k in range(count + 1):
            i = unsigned(segments[k])
            twice = (points[i] - points[0]) + (ends[k] - points[0])
            ends[k] = integrals[i] + _scaled(twice, (start + k * step - arc[i]) / 2)
        if closed:
            ends[count] = ends[0] + integrals[-1]
        vertices, follows = samples.vertices[base:], samples.segments[base:]
        for k in range(count):
            vertices[k] = points[0] + _scaled(ends[k + 1] - ends[k], 1 / step)
            follows[k] = first + (segments[k] + segments[k + 1] >> 1)
        if closed:
            vertices[count], follows[count] = vertices[0], follows[0]


@kernel
def _find_directions(samples: Samples, averaged: bool) -> None:
    vertices, turnings, directions = samples.vertices, samples.turnings, samples.directions
    for k in range(len(vertices) - 1):
        chord = vertices[k + 1] - vertices[k]
        directions[k] = _arctangent(chord.imag, chord.real)
    for c, closed in enumerate(samples.closed):
        first, last = samples.offsets[c], samples.offsets[c + 1] - 1
        directions[last], previous, winding = directions[first], directions[first], 0
        for k in range(first + 1, last + 1):
            direction = directions[unsigned(k)]
            change = direction - previous
            turn = integer(change < -math.pi) - integer(change > math.pi)
            winding += turn
            directions[unsigned(k)], previous = direction + 2 * math.pi * winding, direction
            if averaged:
                turnings[unsigned(k)] = abs(change + 2 * math.pi * turn)
        turnings[first] = turnings[last] = turnings[last] if closed else np.inf


def _sample_batch(
    sampling: Sampling, curves: Integers, batch: _Arcs, scale: int, fewest: int, averaged: bool
) -> Samples:
    deltas = sampling.coarser(scale).deltas(curves)
    closed, counts = (
        sampling.curves.closed[curves],
        _whole_samples(sampling.lengths[curves], deltas),
    )
    counts -= averaged & ~closed  # means leave out half a sample at each end
    chosen = np.flatnonzero(counts >= fewest)
    offsets, kinds = offsets_of(counts[chosen] + 1), (np.complex128, np.int64, np.float64)
    arrays = [np.empty(offsets[-1], kind) for kind in (*kinds, np.float64)]
    samples = Samples(scale, curves[chosen], closed[chosen], deltas[chosen], offsets, *arrays)
    room = [np.empty(OFFSETS * counts.max(initial=0) + 2 * MARGIN, kind) for kind in kinds]
    if averaged:
        _sample_means(batch, chosen, samples, room[0], room[1])
    else:
        _sample_points(batch, chosen, samples, *room)
    _find_directions(samples, averaged)
    return samples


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
    points, bounds = as_complex(sampling.curves.points), sampling.curves.offsets
    sampling.curves.closed  # noqa: B018, cached here rather than by each thread

    def sample_batch(start: int, stop: int) -> list[Found]:
        curves = chosen[start:stop]
        offsets = offsets_of(bounds[curves + 1] - bounds[curves])
        arcs, integrals = np.empty(offsets[-1]), np.empty(offsets[-1], np.complex128)
        batch = _Arcs(points, bounds[curves], offsets, arcs, integrals, np.empty(len(curves)))
        _measure_arcs(batch)
        return [
            function(_sample_batch(sampling, curves, batch, scale, fewest, scales > 1))
            for scale in range(scales)
        ]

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
