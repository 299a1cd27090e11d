"""Beyond the paper: curves as few connected lines and circular arcs."""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import (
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
from ..detectors.continuations.detect import AnyCurves
from ..geometry.arcs import Arc, power_at, power_of, projects_onto, to_frame
from ..results.curves import Curves, as_curves, split_at_gaps
from .joints import mark_corners

# A joint may sit beside the curve, by these shares of the tolerance, if that saves a piece.
SIDESTEPS = (0.0, 0.7, -0.7)
# Blur rounds a corner, and its joint goes back out toward where the sides meet, by this share of the
# tolerance. A polygon in an image may need more to keep its sides straight: up to 1.4, and 0.7 px.
REACH, FURTHEST_SHARE, FURTHEST_PIXELS = 0.999, 1.4, 0.7
WIDEST_HALF_ANGLE = 0.75 * math.pi
NO_FIT = math.inf


class _Joints(NamedTuple):
    """For each number of pieces and each sidestep, the furthest joint that they can reach."""

    indices: Integers
    positions: Complexes
    bulges: Floats  # of the piece that ends there
    parents: Integers  # the sidestep of the joint before


@subkernel
def _arc_between(start: complex, end: complex, half_angle: float) -> Arc:
    middle, chord = (start + end) * 0.5, end - start
    length = math.sqrt(chord.real**2 + chord.imag**2)
    curvature = 2 * math.sin(half_angle) / length
    return Arc(
        middle.real,
        middle.imag,
        chord.real / length,
        chord.imag / length,
        length / 2,
        curvature,
        math.cos(half_angle),
    )


@subkernel
def _covers(arc: Arc, points: Complexes, tolerance: float) -> bool:
    """Whether a polyline, between its points too, stays within the tolerance of the arc."""
    low, high = power_at(arc, -tolerance), power_at(arc, tolerance)
    last_u, last_v = to_frame(arc, points[0].real, points[0].imag)
    last_power = power_of(arc, last_u, last_v)
    for point in points:
        u, v = to_frame(arc, point.real, point.imag)
        power = power_of(arc, u, v)
        # Along a step, the power is a parabola that sags toward the centre.
        sag = arc.curvature / 2 * ((u - last_u) ** 2 + (v - last_v) ** 2)
        t = min(max(0.5 - (power - last_power) / (2 * sag), 0.0), 1.0) if sag else 0.0
        deepest = last_power + t * (power - last_power) - sag * t * (1 - t)
        beside = projects_onto(arc, u, v) or (abs(u) - arc.half_chord) ** 2 + v * v <= tolerance**2
        # A step across the chord of a wide arc would skip the arc altogether.
        skips = u * last_u < 0 and arc.curvature * (v + last_v) < 0 and arc.cosine < 0
        if skips or not (beside and low <= min(power, deepest) and max(power, deepest) <= high):
            return False
        last_u, last_v, last_power = u, v, power
    return True


@subkernel
def _fit(points: Complexes, start: complex, end: complex, tolerance: float) -> float:
    """The bulge of a piece from `start` to `end` that stands for these points: a line if one can."""
    if start == end:
        return NO_FIT
    line = _arc_between(start, end, 0.0)
    if _covers(line, points, tolerance):
        return 0.0
    middle = points[len(points) >> 1]
    u, v = to_frame(line, middle.real, middle.imag)
    angle = math.atan2(2 * line.half_chord * v, line.half_chord**2 - u * u - v * v)
    # Each point allows a range of angles, to first order around the arc through the middle one.
    sine, cosine, low, high = math.sin(angle), math.cos(angle), -1.0, 1.0
    for point in points:
        u, v = to_frame(line, point.real, point.imag)
        bend = (u * u + v * v - line.half_chord**2) / (2 * line.half_chord)
        power, per_angle = bend * sine + v * cosine, 1 / (bend * cosine - v * sine + 1e-300)
        one, other = (-tolerance - power) * per_angle, (tolerance - power) * per_angle
        low, high = max(low, min(one, other)), min(high, max(one, other))
    angle += (low + high) / 2
    # Around a circle hardly larger than the tolerance, a curve could pass behind the centre.
    is_round = line.half_chord >= 2 * tolerance * abs(math.sin(angle))
    if not (low <= high and abs(angle) <= WIDEST_HALF_ANGLE and is_round):
        return NO_FIT
    fits = _covers(_arc_between(start, end, angle), points, tolerance)
    return -math.tan(angle / 2) if fits else NO_FIT


@subkernel
def _joint(points: Complexes, index: int, sidestep: float, end: complex) -> complex:
    if index == len(points) - 1 and end == end:
        return end
    tangent = (
        points[unsigned(min(index + 2, len(points) - 1))] - points[unsigned(max(index - 2, 0))]
    )
    return points[unsigned(index)] + tangent * complex(0, sidestep / (abs(tangent) + 1e-300))


@subkernel
def _advance(
    points: Complexes,
    end: complex,
    tolerance: float,
    joints: _Joints,
    step: int,
    side: int,
    parent: int,
) -> None:
    """Move one joint as far as a piece from one of the joints before can go, by doubling and halving."""
    first, start = joints.indices[step - 1, parent], joints.positions[step - 1, parent]
    # A sidestep is worth having only if it gets at least as far as the joint on the curve.
    good = max(joints.indices[step, side], joints.indices[step, 0] - 1, first)
    bad, stride = len(points), 1 if parent or side else 8
    while good + 1 < bad:
        last = min(good + stride, bad - 1) if stride else (good + bad) >> 1
        position = _joint(points, last, SIDESTEPS[side] * tolerance, end)
        bulge = _fit(points[first : last + 1], start, position, tolerance)
        if bulge == NO_FIT:
            bad, stride = last, 0
            continue
        good, stride = last, 2 * stride
        joints.indices[step, side], joints.positions[step, side] = last, position
        joints.bulges[step, side], joints.parents[step, side] = bulge, parent


@subkernel
def _cut_section(
    points: Complexes, start: complex, end: complex, tolerance: float, joints: _Joints
) -> tuple[int, int]:
    """Find few pieces from `start` to `end`; NaN leaves one free. Returns the count and last sidestep."""
    for side in range(len(SIDESTEPS)):
        joints.indices[0, side] = 0
        joints.positions[0, side] = (
            start if start == start else _joint(points, 0, SIDESTEPS[side] * tolerance, end)
        )
    step = 0
    while True:
        step += 1
        for side in range(len(SIDESTEPS)):
            joints.indices[step, side] = -1
            for parent in range(len(SIDESTEPS)):
                if joints.indices[step - 1, parent] >= 0:
                    _advance(points, end, tolerance, joints, step, side, parent)
            if side == 0 and joints.indices[step, 0] <= joints.indices[step - 1, 0]:
                # Both ends of one step are within the tolerance, so a line always serves.
                following = joints.indices[step - 1, 0] + 1
                joints.indices[step, 0], joints.positions[step, 0] = (
                    following,
                    _joint(points, following, 0.0, end),
                )
                joints.bulges[step, 0], joints.parents[step, 0] = 0.0, 0
            if joints.indices[step, side] == len(points) - 1:
                return step, side


@subkernel
def _loop_start(points: Complexes, corners: Complexes) -> int:
    """A corner or, failing one, the point furthest from the centre, which on a polygon is a vertex."""
    centre, start = 0j, 0
    for k in range(len(points) - 1):
        if corners[k] == corners[k]:
            return k
        centre += points[k] * (1 / (len(points) - 1))
    for k in range(len(points) - 1):
        start = k if abs(points[k] - centre) > abs(points[start] - centre) else start
    return start


@subkernel
def _toward(apex: complex, corner: complex, reach: float) -> complex:
    return apex + (corner - apex) * min(reach / (abs(corner - apex) + 1e-300), 1.0)


@subkernel
def _polygon_reach(loop: Complexes, corners: Complexes, tolerance: float, furthest: float) -> float:
    """The least reach at which lines from corner to corner stand for a loop, or else the least of all."""
    for step in range(5):
        first, reach = 0, REACH * tolerance + (furthest - REACH * tolerance) * step / 4
        for last in range(1, len(loop) if corners[0] == corners[0] else 0):
            if corners[last] == corners[last]:
                start, end = (
                    _toward(loop[first], corners[first], reach),
                    _toward(loop[last], corners[last], reach),
                )
                if not _covers(_arc_between(start, end, 0.0), loop[first : last + 1], tolerance):
                    break
                first = last
        if first == len(loop) - 1:
            return reach
    return REACH * tolerance


@kernel
def _vectorize(
    points: Complexes,
    offsets: Integers,
    closed: Booleans,
    corners: Complexes,
    tolerance: float,
    furthest: float,
) -> tuple[Complexes, Floats, Integers]:
    longest = 1
    for curve in range(len(closed)):
        longest = max(longest, offsets[curve + 1] - offsets[curve])
    shape = longest + 1, len(SIDESTEPS)
    joints = _Joints(
        np.empty(shape, np.int64),
        np.empty(shape, np.complex128),
        np.empty(shape),
        np.empty(shape, np.int64),
    )
    chain, fixed = np.empty(longest, np.complex128), np.empty(longest, np.complex128)
    out, bulges = (
        np.empty(offsets[-1] - offsets[0], np.complex128),
        np.zeros(offsets[-1] - offsets[0]),
    )
    counts, total = np.zeros(len(closed), np.int64), 0
    for curve in range(len(closed)):
        own, own_corners = (
            points[offsets[curve] : offsets[curve + 1]],
            corners[offsets[curve] : offsets[curve + 1]],
        )
        shift, size = _loop_start(own, own_corners) if closed[curve] else 0, len(own)
        for k in range(size):
            source = (k + shift) % (size - closed[curve])
            chain[k], fixed[k] = own[source], own_corners[source]
        reach = REACH * tolerance
        if closed[curve] and furthest > reach:
            reach = _polygon_reach(chain[:size], fixed, tolerance, furthest)
        for k in range(size):
            if fixed[k] == fixed[k]:
                fixed[k] = _toward(chain[k], fixed[k], reach)
        if closed[curve]:
            fixed[0] = fixed[size - 1] = fixed[0] if fixed[0] == fixed[0] else chain[0]
        at, first = total, 0
        if size:
            out[at] = chain[0]
        for last in range(1, size):
            if last == size - 1 or fixed[last] == fixed[last]:
                pieces, side = _cut_section(
                    chain[first : last + 1], fixed[first], fixed[last], tolerance, joints
                )
                for step in range(pieces, 0, -1):
                    out[at + step], bulges[at + step - 1] = (
                        joints.positions[step, side],
                        joints.bulges[step, side],
                    )
                    side = joints.parents[step, side]
                out[at], at, first = joints.positions[0, side], at + pieces, last
        counts[curve] = at + 1 - total if size else 0
        total += counts[curve]
    return out[:total].copy(), bulges[:total].copy(), counts


def vectorize(curves: AnyCurves, *, tolerance: float = 0.5, workers: int | None = None) -> Curves:
    """Replace each curve by connected lines and circular arcs within `tolerance`, broken at corners.

    Every point of a curve is within `tolerance` of the result, and every point of the result within
    it of the curve. The one exception is a polygon in an image, whose corners blur has rounded: to get
    one line a side, its vertices may stand 1.4 tolerances out, though never more than 0.7 px.

    The result's `points` are the joints. `bulges[k]` is tan(angle / 4) of the piece that starts at
    point k, as in DXF: 0 for a line, and positive for an arc that turns clockwise on screen. SVG
    export writes real arcs, and `polylines()` gives chords again. A NaN point splits its curve.

    >>> from acontrario import smooth_contours
    >>> from acontrario.lab import scenes
    >>> circle = vectorize(smooth_contours(scenes.disk()))
    >>> circle.piece_counts, circle.lengths.round()
    (array([2]), array([190.]))
    """
    tolerance, workers = positive("tolerance", tolerance), count_workers(workers)
    given = as_curves(curves)
    pieces = split_at_gaps(given)
    marked, corners = mark_corners(pieces, workers)
    points, closed = as_complex(marked.points), marked.closed
    furthest = min(FURTHEST_SHARE * tolerance, FURTHEST_PIXELS) if given.in_pixels else 0.0

    def convert(start: int, stop: int) -> tuple[Complexes, Floats, Integers]:
        offsets = marked.offsets[start : stop + 1]
        return _vectorize(points, offsets, closed[start:stop], corners, tolerance, furthest)

    parts = map_chunks(convert, curve_chunks(marked.offsets, workers), workers)
    joints, bulges, counts = (np.concatenate(each) for each in zip(*parts, strict=True))
    offsets, columns = offsets_of(counts), dict(pieces.columns)
    if given.sources is not None:
        columns["sources"] = given.sources[columns["sources"]]
    kept = np.diff(joints, append=np.nan) != 0  # repeated points give pieces of no length
    kept[offsets[1:][counts > 0] - 1] = True
    return Curves(
        as_pairs(joints[kept]),
        offsets_of(kept)[offsets],
        bulges=bulges[kept],
        kind=given.kind,
        parameters=given.parameters | {"tolerance": tolerance},
        **given.frame | columns,
    )
