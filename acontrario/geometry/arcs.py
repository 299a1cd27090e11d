"""Lines and circular arcs under one set of formulas."""

import math
from typing import NamedTuple

from .._compute.jit import subkernel

# Straight edges put whole rows of pixels exactly on a limit, where rounding must not decide.
SLACK = 1e-9


class Arc(NamedTuple):
    """An arc in the frame of its chord: u runs along the chord, and v toward the bright side.

    A straight line is the arc of curvature 0, so the same formulas serve both.
    """

    x: float  # the middle of the chord
    y: float
    ux: float  # the chord's direction
    uy: float
    half_chord: float
    curvature: float  # positive when the arc bulges toward the bright side
    cosine: float  # of half the angle that the arc spans


@subkernel
def to_frame(arc: Arc, x: float, y: float) -> tuple[float, float]:
    dx, dy = x - arc.x, y - arc.y
    return dx * arc.ux + dy * arc.uy, dy * arc.ux - dx * arc.uy


@subkernel
def arc_length(arc: Arc) -> float:
    if arc.curvature == 0:
        return 2 * arc.half_chord
    return 2 * math.atan2(abs(arc.curvature) * arc.half_chord, arc.cosine) / abs(arc.curvature)


@subkernel
def power_of(arc: Arc, u: float, v: float) -> float:
    """d + curvature * d² / 2 for a point at signed distance d. It rises with d and needs no root."""
    return arc.curvature / 2 * (u * u + v * v - arc.half_chord**2) + arc.cosine * v


@subkernel
def power_at(arc: Arc, distance: float) -> float:
    if arc.curvature * distance <= -1:  # past the centre, where there is no point
        return math.copysign(math.inf, distance)
    return distance + arc.curvature * distance * distance / 2


@subkernel
def projects_onto(arc: Arc, u: float, v: float) -> bool:
    return (abs(u) - arc.half_chord) * arc.cosine <= arc.curvature * arc.half_chord * v + SLACK
