"""Few connected lines and arcs that stay within a tolerance of a curve, between given joints."""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Complexes, Floats, Integers
from .._compute.jit import kernel, subkernel, unsigned
from ..geometry.arcs import Arc, power_at, power_of, projects_onto, to_frame

# A joint may sit beside the curve, by these shares of the tolerance, if that saves a piece.
SIDESTEPS = (0.0, 0.7, -0.7)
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
        # A step from one end of a wide arc to the other, behind its centre, would skip the arc.
        across = (
            (u * last_v - last_u * v) / (u - last_u) if u * last_u <= 0 != u - last_u else np.nan
        )
        skips = arc.curvature * across + arc.cosine < 0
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
    step, last = 0, len(points) - 1
    ending = _joint(points, last, 0.0, end)
    bulge = _fit(points, joints.positions[0, 0], ending, tolerance)
    if bulge != NO_FIT:
        joints.indices[1, 0], joints.positions[1, 0] = last, ending
        joints.bulges[1, 0], joints.parents[1, 0] = bulge, 0
        return 1, 0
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
            if joints.indices[step, side] == last:
                return step, side


@kernel
def cut_into_pieces(
    points: Complexes, given: Complexes, tolerance: float, out: tuple[Complexes, Floats, Integers]
) -> int:
    """Write each joint, the bulge that it starts and its index among the points. Returns how many.

    `given` has a joint for each point, or NaN where none is called for.
    """
    shape = len(points) + 1, len(SIDESTEPS)
    joints = _Joints(
        np.empty(shape, np.int64),
        np.empty(shape, np.complex128),
        np.empty(shape),
        np.empty(shape, np.int64),
    )
    (positions, bulges, indices), at, first = out, 0, 0
    positions[0], indices[0] = points[0], 0
    for last in range(1, len(points)):
        if last == len(points) - 1 or given[last] == given[last]:
            section = points[first : last + 1]
            pieces, side = _cut_section(section, given[first], given[last], tolerance, joints)
            for step in range(pieces, 0, -1):
                positions[at + step] = joints.positions[step, side]
                indices[at + step] = first + joints.indices[step, side]
                bulges[at + step - 1], side = joints.bulges[step, side], joints.parents[step, side]
            positions[at], at, first = joints.positions[0, side], at + pieces, last
    bulges[at] = 0
    return at + 1
