"""The kernels of `sampling.py`. A curve is sampled at every δ while it is in the cache."""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Booleans, Complexes, Floats, Integers, as_complex, offsets_of
from .._compute.complexes import times
from .._compute.jit import integer, kernel, subkernel, unsigned
from ..results.curves import Curves

OFFSETS = 5  # starting points tried within each sample length
MARGIN = 3 * OFFSETS  # points copied to each side of a loop, to read it across its start


class Vertices(NamedTuple):
    """Those of all the curves at one δ, end to end, then those at the next. See `Samples`."""

    points: Complexes
    segments: Integers
    directions: Floats
    turnings: Floats


class _Room(NamedTuple):
    """For one curve at a time."""

    arc: Floats  # the arc length up to each point
    integrals: Complexes  # of the position, from the curve's first point, over that length
    resampled: Complexes
    segments: Integers  # the point that each of those follows
    turns: Floats


class _Batch(NamedTuple):
    points: Complexes  # of all the curves
    starts: Integers  # of each curve of the batch among them
    stops: Integers
    closed: Booleans
    deltas: Floats  # a row for each scale
    offsets: Integers  # where the vertices start, for each of those


class _Curve(NamedTuple):
    points: Complexes
    first: int  # the index of its first point among those of all the curves
    closed: bool
    length: float
    anchor: float  # the arc length of a loop's furthest point


@subkernel
def _measure(points: Complexes, first: int, closed: bool, room: _Room) -> _Curve:
    arc, integrals, origin = room.arc, room.integrals, points[0]
    for k in range(len(points) - 1):
        step = points[k + 1] - points[k]
        arc[k + 1] = math.sqrt(step.real**2 + step.imag**2)
    arc[0], integrals[0], length, integral = 0.0, 0j, 0.0, 0j
    for k in range(len(points) - 1):
        integral += times((points[k] - origin) + (points[k + 1] - origin), arc[k + 1] / 2)
        length += arc[k + 1]
        arc[k + 1], integrals[k + 1] = length, integral
    centre, anchor, largest = origin + times(integral, 1 / length), 0.0, 0.0
    for k in range(len(points) * closed):
        offset = points[k] - centre
        squared = offset.real**2 + offset.imag**2
        anchor, largest = (arc[k], squared) if squared > largest else (anchor, largest)
    return _Curve(points, first, closed, length, anchor)


@subkernel
def _resample(points: Complexes, room: _Room, start: float, step: float, out: Complexes) -> None:
    """Fill `out` with the points of a curve at the arc lengths `start`, `start + step`..."""
    arc, segments, count, per_length = room.arc, room.segments, len(out), 1 / step
    for k in range(count):
        segments[k] = 0
    if len(points) > 12 * count:  # few are wanted, so bisect for them, side by side
        size = len(points) - 1
        while size > 1:
            half = size >> 1
            for k in range(count):
                segments[k] += half & -integer(
                    arc[unsigned(segments[k] + half)] <= start + k * step
                )
            size -= half
    else:
        for k in range(len(points) - 1):
            segments[unsigned(min(max(math.ceil((arc[k] - start) * per_length), 0), count))] = k
    segment = 0
    for k in range(count):
        segments[k] = segment = max(segment, segments[k])
        i, j = unsigned(segment), unsigned(segment + 1)
        share = min((start + k * step - arc[i]) / (arc[j] - arc[i] + 1e-300), 1.0)
        out[k] = points[i] + times(points[j] - points[i], share)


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
def _sample_points(curve: _Curve, delta: float, room: _Room, out: Vertices) -> None:
    """The paper's vertices, which are points of the curve, with the largest `_turn` near each."""
    closed, fine, segments, turns = curve.closed, room.resampled, room.segments, room.turns
    end, shift = OFFSETS * (len(out.points) - 1), 0
    step = curve.length / end if closed else delta / OFFSETS
    start = max(curve.length - end * step, 0.0) / 2
    if closed:
        phase = (curve.anchor / step + OFFSETS / 2) % OFFSETS
        shift = min(integer(phase), OFFSETS - 1)
        start = (phase - shift) * step
    _resample(curve.points, room, start, step, fine[MARGIN : MARGIN + end + 1])
    for k in range(MARGIN * closed):
        fine[MARGIN + end + k] = fine[MARGIN + k]
        fine[MARGIN - 1 - k] = fine[MARGIN + end - 1 - k]
    segments[end + shift] = segments[shift if closed else end]

    low, high = (-2, end + 3) if closed else (OFFSETS, end - OFFSETS + 1)
    at, measured = MARGIN + shift + low, turns[low + 2 :]
    behind, here, ahead = fine[at - OFFSETS :], fine[at:], fine[at + OFFSETS :]
    for k in range(high - low):
        measured[k] = _turn(behind[k], here[k], ahead[k])
    for i in range(len(out.points)):
        largest = 0.0
        for k in range(OFFSETS * i - 2, OFFSETS * i + 3):
            largest = max(largest, turns[unsigned(min(max(k, low), high - 1) + 2)])
        out.turnings[i], out.points[i] = largest, fine[unsigned(MARGIN + shift + OFFSETS * i)]
        out.segments[i] = curve.first + segments[unsigned(shift + OFFSETS * i)]


@subkernel
def _sample_means(curve: _Curve, delta: float, room: _Room, out: Vertices) -> None:
    """Vertices that are each the mean of a stretch of length δ, so that noise averages out."""
    (points, first, closed, length, anchor), (arc, integrals, ends, segments, _) = curve, room
    count, origin = len(out.points) - closed, points[0]
    step = length / count if closed else delta
    start = anchor % step if closed else max(length - count * step, 0.0) / 2
    _resample(points, room, start, step, ends[: count + 1])
    for k in range(count + 1):
        i = unsigned(segments[k])
        twice = (points[i] - origin) + (ends[k] - origin)
        ends[k] = integrals[i] + times(twice, (start + k * step - arc[i]) / 2)
    if closed:
        ends[count] = ends[0] + integrals[len(points) - 1]
    for k in range(count):
        out.points[k] = origin + times(ends[k + 1] - ends[k], 1 / step)
        out.segments[k] = first + (segments[k] + segments[k + 1] >> 1)
    if closed:
        out.points[count], out.segments[count] = out.points[0], out.segments[0]


@subkernel
def _sample_curve(batch: _Batch, c: int, room: _Room, vertices: Vertices) -> None:
    (points, segments, directions, turnings), first = vertices, batch.starts[c]
    curve = _measure(batch.points[first : batch.stops[c]], first, batch.closed[c], room)
    for scale in range(len(batch.deltas)):
        row = scale * len(batch.closed) + c
        own = slice(batch.offsets[row], batch.offsets[row + 1])
        out = Vertices(points[own], segments[own], directions[own], turnings[own])
        if len(out.points) and len(batch.deltas) > 1:
            _sample_means(curve, batch.deltas[scale, c], room, out)
        elif len(out.points):
            _sample_points(curve, batch.deltas[scale, c], room, out)


@kernel
def _sample_batch(batch: _Batch, room: _Room, vertices: Vertices) -> None:
    (points, _, directions, turnings), averaged = vertices, len(batch.deltas) > 1
    for c in range(len(batch.closed)):
        _sample_curve(batch, c, room, vertices)
    for k in range(0 if averaged else len(points)):
        turnings[k] = _arctangent(min(turnings[k], 2 - turnings[k]), 1 - turnings[k])
    for k in range(len(points) - 1):
        chord = points[k + 1] - points[k]
        directions[k] = _arctangent(chord.imag, chord.real)
    for row in range(batch.deltas.size):
        first, last = batch.offsets[row], batch.offsets[row + 1] - 1
        if first > last:
            continue
        directions[last], previous, winding = directions[first], directions[first], 0
        for k in range(first + 1, last + 1):
            direction = directions[unsigned(k)]
            change = direction - previous
            turn = integer(change < -math.pi) - integer(change > math.pi)
            winding += turn
            directions[unsigned(k)], previous = direction + 2 * math.pi * winding, direction
            if averaged:
                turnings[unsigned(k)] = abs(change + 2 * math.pi * turn)
        closed = batch.closed[row % len(batch.closed)]
        turnings[first] = turnings[last] = turnings[last] if closed else np.inf


def sample_curves(curves: Curves, chosen: Integers, deltas: Floats, sizes: Integers) -> Vertices:
    """So many vertices of each chosen curve, for each row of `deltas`. Several rows give means."""
    starts, stops = curves.offsets[chosen], curves.offsets[chosen + 1]
    offsets = offsets_of(sizes.ravel())
    batch = _Batch(as_complex(curves.points), starts, stops, curves.closed[chosen], deltas, offsets)
    longest, fine = (stops - starts).max(initial=0), OFFSETS * sizes.max(initial=0) + 2 * MARGIN
    kinds = np.complex128, np.int64, np.float64
    room = _Room(np.empty(longest), np.empty(longest, complex), *(np.empty(fine, k) for k in kinds))
    vertices = Vertices(*(np.empty(offsets[-1], kind) for kind in (*kinds, np.float64)))
    _sample_batch(batch, room, vertices)
    return vertices
