"""Whether a curve segment stays near its arc, as a smooth segment must.

Searches ask this of ten times more segments than they test. So it works on the equation of the arc's
line or circle with the denominators cleared, which takes no root and no division.
"""

from typing import NamedTuple

from ...._compute.arrays import Complexes
from ...._compute.jit import subkernel, unsigned
from ....image.blur import SIGMA

SHORT = 32  # points, which vector instructions go through as fast as a branch could skip them


class _Tube(NamedTuple):
    """The points `start + (x, y)` with (bend (x² + y²) + a x + b y + c)² < limit."""

    start: complex
    bend: float
    a: float
    b: float
    c: float
    limit: float


@subkernel
def _tube_around(points: Complexes, first: int, last: int, tolerance: float) -> _Tube:
    """The points within `tolerance` of the line or circle that `fit_arc` gives."""
    start = points[unsigned(first)]
    chord, middle = points[unsigned(last)] - start, points[unsigned((first + last) >> 1)] - start
    squared_chord = chord.real**2 + chord.imag**2
    bend = chord.real * middle.imag - chord.imag * middle.real
    excess = middle.real * (chord.real - middle.real) + middle.imag * (chord.imag - middle.imag)
    is_circle = bend * bend > SIGMA**2 * squared_chord
    bend, excess = bend * is_circle, excess * is_circle + (not is_circle)
    return _Tube(
        start,
        bend,
        -bend * chord.real - excess * chord.imag,
        -bend * chord.imag + excess * chord.real,
        -bend * tolerance**2,
        tolerance**2 * squared_chord * (excess * excess + bend * bend),
    )


@subkernel
def _strays(tube: _Tube, point: complex) -> bool:
    x, y = point.real - tube.start.real, point.imag - tube.start.imag
    power = (tube.bend * x + tube.a) * x + (tube.bend * y + tube.b) * y + tube.c
    return not power * power < tube.limit


@subkernel
def stays_within(points: Complexes, first: int, last: int, tolerance: float) -> bool:
    """Whether every point of a segment is near its arc. With tolerance σ, the segment is smooth."""
    tube, strays = _tube_around(points, first, last, tolerance), 0
    # The arc meets the ends and the middle, so a long segment is soon refused between them.
    if last - first > SHORT:
        for share in (1, 3):
            if _strays(tube, points[unsigned(first + (share * (last - first) >> 2))]):
                return False
    for k in range(last - first):
        strays += _strays(tube, points[unsigned(first + k)])
    return strays == 0
