"""Curves sampled every δ of arc length, with the direction and turning at each sample (Section 4)."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._compute.arrays import (
    Array,
    Booleans,
    Complexes,
    Floats,
    Integers,
    as_complex,
    as_pairs,
    offsets_of,
)
from .._compute.checks import positive
from .._compute.jit import kernel, subkernel, unsigned
from .._compute.threads import count_workers, curve_chunks, map_chunks
from ..results.curves import Curves, as_curves, measure, split_at_gaps

OFFSETS = 5  # starting points tried within each sample length
IMAGE_DELTA = 2.0  # Shannon's rate, in pixels
MAX_SAMPLES, MAX_SAMPLES_PER_CURVE = 200_000_000, 30_000_000


class Census(NamedTuple):
    """Curves without gaps, and how many samples each has."""

    curves: Curves
    sources: Integers  # index of each among the curves that the user gave
    delta: float
    lengths: Floats
    counts: Integers


class Samples(NamedTuple):
    """A curve of L samples has L + 1 vertices, and sample i is the chord from vertex i to the next."""

    curves: Integers  # which of the census's curves these are
    closed: Booleans
    offsets: Integers  # where each curve's vertices start
    vertices: Complexes
    segments: Integers  # for each vertex, the point of the curves that it follows
    directions: (
        Floats  # θ of each sample, unwrapped; a loop's last vertex has its first one's, a turn on
    )
    turnings: Floats  # largest |Δθ| near each vertex, over the offsets; infinite at an open end


class _Scratch(NamedTuple):
    """Room for one curve, sampled at every offset."""

    room: Complexes  # with two samples before a loop's start, and two after its end, to wrap into
    segments: Array
    turns: Floats
    arc: Floats  # for each point of the curve


@kernel
def _measure_steps(points: Complexes, steps: Floats) -> None:
    for k in range(len(points) - 1):
        step = points[k + 1] - points[k]
        length = math.sqrt(step.real**2 + step.imag**2)
        steps[k] = length if length < math.inf else 0.0


def _step_lengths(curves: Curves) -> Floats:
    """From each point to the next of its curve; 0 at a curve's end or a gap."""
    steps = np.empty(len(curves.points))
    _measure_steps(as_complex(curves.points), steps)
    steps[curves.offsets[curves.offsets > 0] - 1] = 0
    return steps


def default_delta(curves: Curves) -> float:
    if curves.in_pixels:
        return IMAGE_DELTA * (1 if curves.scales is None else int(curves.scales.max(initial=1)))
    # Below the spacing of the vertices, each straight step of a random walk would look regular.
    steps = _step_lengths(curves)
    steps.sort()
    steps = steps[np.searchsorted(steps, 0, side="right") :]
    if not len(steps):
        return 1.0
    # A track that mostly rests has few steps that matter: those that make up half of its length.
    travelled = np.cumsum(steps)
    by_length = np.searchsorted(travelled, travelled[-1] / 2)
    return 2 * float(steps[max(math.ceil(0.9 * (len(steps) - 1)), int(by_length))])


def _cut_at_jumps(curves: Curves, longest: float) -> Curves:
    """Put a gap in each longer step: it is straight only because nothing was recorded along it."""
    jumps = np.flatnonzero(_step_lengths(curves) > longest)
    if not len(jumps):
        return curves
    points = np.insert(as_complex(curves.points), jumps + 1, np.nan)
    return Curves(as_pairs(points), curves.offsets + np.searchsorted(jumps, curves.offsets))


def take_census(given: Curves, delta: float | None, workers: int) -> Census:
    if delta is None:
        delta = default_delta(given)
        given = given if given.in_pixels else _cut_at_jumps(given, 2 * delta)
    else:
        delta = positive("delta", delta)
    curves, sources = given, np.arange(len(given))
    lengths = measure(curves, workers)[0]
    if not np.isfinite(lengths).all():
        curves = split_at_gaps(given)
        assert curves.sources is not None
        sources, lengths = curves.sources, measure(curves, workers)[0]
        if not np.isfinite(lengths).all():
            raise ValueError("curves have coordinates too large to measure: keep them under 1e150")
    with np.errstate(over="ignore"):
        counts = np.floor(lengths / delta * (1 + 1e-9))
    if counts.sum() > MAX_SAMPLES or counts.max(initial=0) > MAX_SAMPLES_PER_CURVE:
        raise ValueError(
            f"delta={delta:g} gives {counts.sum():.3g} samples, over the limit of {MAX_SAMPLES:,} "
            f"in all or {MAX_SAMPLES_PER_CURVE:,} on one curve: pass a larger delta"
        )
    return Census(curves, sources, delta, lengths, counts.astype(np.int64))


@subkernel
def _resample(
    points: Complexes, spacing: float, fine: Complexes, segments: Integers, arc: Floats
) -> None:
    """Fill `fine` with the points at multiples of `spacing` along a curve."""
    count, per_length = len(fine), 1 / spacing
    for k in range(count):
        segments[k] = 0
    for k in range(len(points) - 1):
        step = points[k + 1] - points[k]
        arc[k + 1] = math.sqrt(step.real**2 + step.imag**2) * per_length
    arc[0] = position = 0.0
    for k in range(len(points) - 1):
        segments[unsigned(min(math.ceil(position), count))] = k
        position += arc[k + 1]
        arc[k + 1] = position
    segment = 0
    for k in range(count):
        segments[k] = segment = max(segment, segments[k])
        i, j = unsigned(segment), unsigned(segment + 1)
        share = min((k - arc[i]) / (arc[j] - arc[i] + 1e-300), 1.0)
        step = points[j] - points[i]
        fine[k] = points[i] + complex(share * step.real, share * step.imag)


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
def _sample(
    points: Complexes,
    offsets: Integers,
    spacings: Floats,
    samples: Samples,
    scratch: _Scratch,
    start: int,
    stop: int,
) -> None:
    room, segments, turns, arc = scratch
    lead = 2 * OFFSETS
    for c in range(start, stop):
        first, base = offsets[samples.curves[c]], samples.offsets[c]
        count = samples.offsets[c + 1] - base - 1
        end = OFFSETS * count
        curve = points[first : offsets[samples.curves[c] + 1]]
        _resample(curve, spacings[c] / OFFSETS, room[lead : lead + end + 1], segments, arc)
        if samples.closed[c]:
            for k in range(lead):
                room[lead + end + k], room[lead - 1 - k] = room[lead + k], room[lead + end - 1 - k]
        low, high = (-2, end + 3) if samples.closed[c] else (OFFSETS, end - OFFSETS + 1)
        behind, here, ahead = (
            room[lead + low - OFFSETS :],
            room[lead + low :],
            room[lead + low + OFFSETS :],
        )
        out = turns[low + 2 :]
        for k in range(high - low):
            out[k] = _turn(behind[k], here[k], ahead[k])
        for i in range(count + 1):
            largest = 0.0
            for k in range(OFFSETS * i - 2, OFFSETS * i + 3):
                largest = max(largest, turns[unsigned(min(max(k, low), high - 1) + 2)])
            at = unsigned(base + i)
            samples.turnings[at], samples.vertices[at] = largest, room[unsigned(lead + OFFSETS * i)]
            samples.segments[at] = first + segments[unsigned(OFFSETS * i)]

    low, high = samples.offsets[start], samples.offsets[stop]
    vertices, turnings, directions = (
        samples.vertices[low:high],
        samples.turnings[low:high],
        samples.directions[low:high],
    )
    for k in range(high - low):
        turnings[k] = _arctangent(
            1 - abs(1 - turnings[k]) if turnings[k] > 1 else turnings[k], 1 - turnings[k]
        )
    for k in range(high - low - 1):
        chord = vertices[k + 1] - vertices[k]
        directions[k] = _arctangent(chord.imag, chord.real)
    for c in range(start, stop):
        first, last = samples.offsets[c] - low, samples.offsets[c + 1] - 1 - low
        directions[last], previous, winding = directions[first], directions[first], 0.0
        for k in range(first + 1, last + 1):
            direction = directions[unsigned(k)]
            winding += np.int64(previous - direction > math.pi) - np.int64(
                direction - previous > math.pi
            )
            directions[unsigned(k)], previous = direction + 2 * math.pi * winding, direction
        if not samples.closed[c]:
            turnings[first] = turnings[last] = np.inf


def sample(census: Census, fewest: int, workers: int) -> Samples:
    """Sample the curves that have at least `fewest` samples. A loop's δ grows a little, to fit it."""
    chosen = np.flatnonzero(census.counts >= max(fewest, 2))
    counts, closed = census.counts[chosen], census.curves.closed[chosen]
    spacings = np.where(closed, census.lengths[chosen] / counts, census.delta)
    offsets = offsets_of(counts + 1)
    total = offsets[-1]
    samples = Samples(
        chosen,
        closed,
        offsets,
        np.empty(total, np.complex128),
        np.empty(total, np.int64),
        np.empty(total),
        np.empty(total),
    )
    points, bounds = as_complex(census.curves.points), census.curves.offsets
    point_counts = bounds[chosen + 1] - bounds[chosen]

    def sample_chunk(start: int, stop: int) -> None:
        # NumPy allocates it: it asks for huge pages, which halves the time of a very long curve.
        size = OFFSETS * (counts[start:stop].max(initial=0) + 5)
        arc = np.empty(point_counts[start:stop].max(initial=0))
        scratch = _Scratch(
            np.empty(size, np.complex128), np.empty(size, np.int64), np.empty(size), arc
        )
        _sample(points, bounds, spacings, samples, scratch, start, stop)

    map_chunks(sample_chunk, curve_chunks(offsets, workers), workers)
    return samples


@kernel
def _cut(points: Complexes, spans: Integers, tips: Complexes, pieces: Complexes) -> Integers:
    """Write each piece without repeats: its first tip, the points of its span, and its last tip.

    A span is the point before the first, the last point, and the end and period of its loop.
    """
    offsets, count = np.zeros(len(spans) + 1, np.int64), 0
    for row in range(len(spans)):
        before, last, end, period = spans[row, 0], spans[row, 1], spans[row, 2], spans[row, 3]
        pieces[count] = previous = tips[row, 0]
        count += 1
        for k in range(before + 1, last + 1):
            pieces[unsigned(count)] = point = points[unsigned(k if k < end else k - period)]
            count += (point.real != previous.real) | (point.imag != previous.imag)
            previous = point
        pieces[count] = tips[row, 1]
        count += tips[row, 1] != previous
        offsets[row + 1] = count
    return offsets


def cut_pieces(
    given: Curves,
    census: Census,
    samples: Samples,
    runs: Array,
    firsts: Integers,
    lasts: Integers,
    **fields: Any,
) -> Curves:
    """The pieces of the given curves between two vertices, for each run."""
    rows, curves = runs["curve"], census.curves
    owners, bases = samples.curves[rows], samples.offsets[rows]
    periods = samples.offsets[rows + 1] - bases - samples.closed[rows]
    laps, ends = np.divmod(np.column_stack([firsts, lasts]), periods[:, None])
    ends += bases[:, None]
    final_points = curves.offsets[owners + 1] - 1
    spans = np.column_stack(
        [samples.segments[ends], final_points, final_points - curves.offsets[owners]]
    )
    spans[:, 1] += (laps[:, 1] - laps[:, 0]) * spans[:, 3]
    pieces = np.empty((spans[:, 1] - spans[:, 0] + 2).sum(), np.complex128)
    offsets = _cut(as_complex(curves.points), spans, samples.vertices[ends], pieces)
    sources = census.sources[owners]
    return Curves(
        as_pairs(pieces[: offsets[-1]]),
        offsets,
        log_nfa=runs["log_nfa"].copy(),
        sources=sources,
        levels=None if given.levels is None else given.levels[sources],
        copy=False,
        **given.frame,
        **fields,
    )


def turning_angles(
    curves: Any, *, delta: float | None = None, workers: int | None = None
) -> Floats:
    """The signed Δθ between successive chords of length δ, on all the curves, in (-π, π].

    The null model says that they are independent and uniform. This is how to check it on your data.

    >>> turning_angles([(0, 0), (2, 0), (2, 1)], delta=1).round(2)
    array([0.  , 1.57])
    """
    threads = count_workers(workers)
    samples = sample(take_census(as_curves(curves), delta, threads), 2, threads)
    inner = np.isfinite(samples.turnings)
    inner[samples.offsets[:-1]] = False
    return np.diff(samples.directions)[inner[1:]]
