"""Few connected lines and arcs that stay within a tolerance of a curve, between given joints."""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Complexes, Floats, Integers
from .._compute.complexes import norm, times, unit
from .._compute.jit import kernel, subkernel, unsigned
from ..geometry.arcs import Arc, power_at, power_of, projects_onto, to_frame

# A joint is on the curve or, if that saves a piece, a sidestep to its left or right.
SIDESTEPS = (0.0, 1.0, -1.0)
LEAST_COSINE = math.cos(0.75 * math.pi)  # of half an arc's angle: a whole circle has no chord
NO_FIT = math.inf
# The furthest joint that some pieces reach, the bulge of the last, and the sidestep of the joint before.
JOINT = np.dtype([("index", "i8"), ("position", "c16"), ("bulge", "f8"), ("parent", "i8")])


class _Section(NamedTuple):
    """The points between two given joints. Where one is NaN, that end is free."""

    points: Complexes
    start: complex
    end: complex
    tolerance: float
    sidestep: float


@subkernel
def _covers(arc: Arc, points: Complexes, tolerance: float) -> bool:
    """Whether a polyline, between its points too, stays within the tolerance of the arc."""
    low, high = power_at(arc, -tolerance), power_at(arc, tolerance)
    last_u, last_v = to_frame(arc, points[0].real, points[0].imag)
    last_power = power_of(arc, last_u, last_v)
    for k in range(len(points)):
        u, v = to_frame(arc, points[k].real, points[k].imag)
        power = power_of(arc, u, v)
        beside = projects_onto(arc, u, v) or (abs(u) - arc.half_chord) ** 2 + v * v <= tolerance**2
        if not (beside and low <= power <= high):
            return False
        # Along a step, the power is a parabola that sags toward the centre.
        sag, rise = arc.curvature / 2 * ((u - last_u) ** 2 + (v - last_v) ** 2), power - last_power
        if abs(rise) < abs(sag) and not low <= last_power - (rise - sag) ** 2 / (4 * sag) <= high:
            return False
        # A step from one end of a wide arc to the other, behind its centre, would skip the arc.
        is_across = u * last_u <= 0 and u != last_u
        if is_across and arc.curvature * (u * last_v - last_u * v) / (u - last_u) < -arc.cosine:
            return False
        last_u, last_v, last_power = u, v, power
    return True


@subkernel
def _fit(points: Complexes, start: complex, end: complex, tolerance: float) -> float:
    """The bulge of a piece from `start` to `end` that stands for these points: a line if one can."""
    if start == end:
        return NO_FIT
    middle, half = times(start + end, 0.5), norm(end - start) / 2
    along, inner = times(end - start, 0.5 / half), points[len(points) >> 1]
    line = Arc(middle.real, middle.imag, along.real, along.imag, half, 0.0, 1.0)
    u, v = to_frame(line, inner.real, inner.imag)
    if abs(v) <= tolerance and _covers(line, points, tolerance):
        return 0.0
    # An arc is known by half its angle, here as cos + i sin. Each point allows a range of angles,
    # to first order around the arc through the middle one.
    angle, low, high = unit(complex(half**2 - u * u - v * v + 1e-150, 2 * half * v)), -1.0, 1.0
    for k in range(len(points)):
        u, v = to_frame(line, points[k].real, points[k].imag)
        bend = (u * u + v * v - half**2) * (0.5 / half)
        power, slope = bend * angle.imag + v * angle.real, bend * angle.real - v * angle.imag
        per_angle = 1 / (slope + 1e-300)
        low = max(low, -power * per_angle - tolerance * abs(per_angle))
        high = min(high, -power * per_angle + tolerance * abs(per_angle))
        if low > high:
            return NO_FIT
    angle = unit(angle * complex(1, (low + high) / 2))
    # Around a circle hardly larger than the tolerance, a curve could pass behind the centre.
    if not (angle.real >= LEAST_COSINE and half >= 2 * tolerance * abs(angle.imag)):
        return NO_FIT
    arc = Arc(line.x, line.y, line.ux, line.uy, half, angle.imag / half, angle.real)
    return -angle.imag / (1 + angle.real) if _covers(arc, points, tolerance) else NO_FIT


@subkernel
def _position(section: _Section, index: int, side: int) -> complex:
    points, last = section.points, len(section.points) - 1
    if index == last and section.end == section.end:
        return section.end
    if not side:
        return points[unsigned(index)]
    tangent = points[unsigned(min(index + 2, last))] - points[unsigned(max(index - 2, 0))]
    sidestep = SIDESTEPS[side] * section.sidestep / (norm(tangent) + 1e-300)
    return points[unsigned(index)] + tangent * complex(0, sidestep)


@subkernel
def _place(joint: Array, index: int, position: complex, bulge: float, parent: int) -> None:
    joint["index"], joint["position"] = index, position
    joint["bulge"], joint["parent"] = bulge, parent


@subkernel
def _advance(section: _Section, joints: Array, step: int, side: int, parent: int) -> None:
    """Move one joint as far as a piece from one of the joints before can go, by doubling and halving."""
    first, start = joints[step - 1, parent]["index"], joints[step - 1, parent]["position"]
    # A sidestep is worth having only if it gets at least as far as the joint on the curve.
    good = max(joints[step, side]["index"], joints[step, 0]["index"] - 1, first)
    bad, stride = len(section.points), 1 if parent or side else 8
    while good + 1 < bad:
        last = min(good + stride, bad - 1) if stride else (good + bad) >> 1
        position = _position(section, last, side)
        bulge = _fit(section.points[first : last + 1], start, position, section.tolerance)
        if bulge == NO_FIT:
            bad, stride = last, 0
        else:
            good, stride = last, 2 * stride
            _place(joints[step, side], last, position, bulge, parent)


@subkernel
def _cut_section(section: _Section, joints: Array) -> tuple[int, int]:
    """Find the joints for each number of pieces and each sidestep. Returns those of the last."""
    start, last = section.start, len(section.points) - 1
    for side in range(len(SIDESTEPS)):
        position = start if start == start else _position(section, 0, side)
        _place(joints[0, side], -1 if side and start == start else 0, position, 0.0, 0)
    step, end = 0, _position(section, last, 0)
    bulge = _fit(section.points, joints[0, 0]["position"], end, section.tolerance)
    if bulge != NO_FIT:
        _place(joints[1, 0], last, end, bulge, 0)
        return 1, 0
    while True:
        step += 1
        # Both ends of one step are within the tolerance, so a line always serves.
        following = joints[step - 1, 0]["index"] + 1
        _place(joints[step, 0], following, _position(section, following, 0), 0.0, 0)
        joints[step, 1]["index"] = joints[step, 2]["index"] = -1
        for side in range(len(SIDESTEPS)):
            for parent in range(len(SIDESTEPS)):
                if joints[step - 1, parent]["index"] >= 0:
                    _advance(section, joints, step, side, parent)
            if joints[step, side]["index"] == last:
                return step, side


@kernel
def cut_into_pieces(
    points: Complexes,
    given: Complexes,
    tolerance: float,
    sidestep: float,
    out: tuple[Complexes, Floats, Integers],
) -> int:
    """Write each joint, the bulge that it starts and its index among the points. Returns how many.

    `given` has a joint for each point, or NaN where none is called for.
    """
    joints = np.empty((len(points) + 1, len(SIDESTEPS)), JOINT)
    (positions, bulges, indices), at, first = out, 0, 0
    positions[0], indices[0] = points[0], 0
    for last in range(1, len(points)):
        if last == len(points) - 1 or given[last] == given[last]:
            own, ends = points[first : last + 1], (given[first], given[last])
            pieces, side = _cut_section(
                _Section(own, *ends, tolerance, sidestep * tolerance), joints
            )
            for step in range(pieces, 0, -1):
                joint = joints[step, side]
                positions[at + step], indices[at + step] = joint["position"], first + joint["index"]
                bulges[at + step - 1], side = joint["bulge"], joint["parent"]
            positions[at], at, first = joints[0, side]["position"], at + pieces, last
    bulges[at] = 0
    return at + 1
