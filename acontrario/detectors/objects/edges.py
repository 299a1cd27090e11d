"""The profile of the image across a loop: whether it is an edge, and how soft."""

import math

import numpy as np

from ..._compute.arrays import Array, Booleans, Complexes, Floats, Integers
from ..._compute.complexes import times
from ..._compute.jit import kernel, subkernel, unsigned
from ...image.profiles import interpolate

REACH = 7  # fitted: px on each side within which an edge levels out, or is the next octave's
MOST_NORMALS = 12  # fitted: on which a profile is read
LEVELLED = math.exp(-2)  # of the slope on the loop: a Gaussian edge falls to it at 2σ
LEAST_STEEPNESS = math.exp(-1 / 2)  # of the steepest slope: a Gaussian edge has it within σ
LEAST_STEEP = 2 / 3  # fitted: of a loop, on which its slope is over half of its mean
HOT = 4.0  # fitted: a loop with this many times the flux that its slope gives passes a hot pixel
ROOT_2_PI = math.sqrt(2 * math.pi)


@subkernel
def chord_at(loop: Complexes, k: int, span: int) -> complex:
    """From the point `span` before the kth of a loop to the one `span` after."""
    size = len(loop) - 1
    span = min(span, len(loop) // 4)
    before, after = k - span, k + span
    before, after = before + size * (before < 0), after - size * (after >= size)
    return complex(loop[unsigned(after)] - loop[unsigned(before)])


@subkernel
def inward(loop: Complexes, k: int, span: int) -> complex:
    """The unit normal to the right of that chord."""
    chord = chord_at(loop, k, span)
    scale = 1 / math.sqrt(chord.real**2 + chord.imag**2 + 1e-30)
    return complex(-chord.imag * scale, chord.real * scale)


@subkernel
def _read_slopes(
    plane: Array, loop: Complexes, fixed: Booleans, sign: float, step: float, scratch: Floats
) -> tuple[float, int]:
    """Write the mean slope at each step across a loop, and its own slope at each of some normals.

    Returns its level and the number of those normals.
    """
    slopes, samples, owns = scratch[0], scratch[1], scratch[2]
    level, normals = 0.0, 0
    for t in range(2 * REACH):
        slopes[t], samples[t] = 0.0, 1e-30
    for k in range(0, len(loop) - 1, len(loop) // MOST_NORMALS + 2):
        if fixed[k]:
            continue
        normal, own = times(inward(loop, k, 2), step), -math.inf
        value = interpolate(plane, loop[k] - REACH * normal)
        for t in range(2 * REACH):
            before, value = value, interpolate(plane, loop[k] + times(normal, t + 1 - REACH))
            slope = sign * (value - before)
            if slope == slope:
                slopes[t], samples[t] = slopes[t] + slope, samples[t] + 1
                level = value if t == REACH - 1 else level
                own = max(own, slope) if REACH - 1 <= t <= REACH else own
        owns[normals] = own
        normals += own > -math.inf
    for t in range(2 * REACH):
        slopes[t] /= samples[t]
    return level, normals


@subkernel
def _read_edge(slopes: Floats, owns: Floats) -> tuple[float, float, float]:
    """The blur of a profile, or NaN if it is no edge's, and its rise before and after the loop."""
    own = steepest = max(slopes[REACH - 1], slopes[REACH])
    first, last, below, above = REACH - 1, REACH, slopes[REACH - 1], slopes[REACH]
    while first > 0 and slopes[first - 1] > LEVELLED * own:
        first -= 1
        below, steepest = below + slopes[first], max(steepest, slopes[first])
    while last < 2 * REACH - 1 and slopes[last + 1] > LEVELLED * own:
        last += 1
        above, steepest = above + slopes[last], max(steepest, slopes[last])
    is_edge = first > 0 and last < 2 * REACH - 1 and own > LEAST_STEEPNESS * steepest > 0
    # A patch of ground that borrows the edges of the objects around it is steep only there.
    steep = 0
    for slope in owns:
        steep += slope > own / 2
    is_edge &= steep >= LEAST_STEEP * len(owns)
    return (below + above) / (ROOT_2_PI * steepest) if is_edge else math.nan, below, above


@kernel
def measure_edges(
    plane: Array, points: Complexes, fixed: Booleans, offsets: Integers, rows: Array, widest: int
) -> None:
    """Write each loop's `blur`, which is NaN if it is on no edge, and its `inside` and `outside`.

    The profile is read in steps of 1 px, and then in doubled steps up to `widest` until it is an edge's.
    """
    scratch = np.empty((3, 2 * REACH))
    for index in range(len(rows)):
        row, own, step = rows[index], slice(offsets[index], offsets[index + 1]), 1
        row["blur"], slope = math.nan, 0.0
        while step <= widest and row["blur"] != row["blur"]:
            level, normals = _read_slopes(
                plane, points[own], fixed[own], row["sign"], step, scratch
            )
            blur, below, above = _read_edge(scratch[0], scratch[2, :normals])
            row["inside"], row["outside"] = level + row["sign"] * above, level - row["sign"] * below
            row["blur"], slope = step * blur, max(scratch[0, REACH - 1], scratch[0, REACH]) / step
            step *= 2
        if row["flux"] > HOT * slope * row["length"]:
            row["merit"] = min(row["merit"], slope * row["length"])
