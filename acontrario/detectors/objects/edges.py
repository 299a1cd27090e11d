"""The profile of the image across a loop: whether it is an edge, and how soft."""

import math

import numpy as np

from ..._compute.arrays import Array, Booleans, Complexes, Floats, Integers
from ..._compute.jit import kernel, subkernel, unsigned
from ...image.profiles import interpolate

REACH = 7  # px on each side, within which an edge must level out; a softer one is the next octave's
MOST_NORMALS = 12
LEVELLED = 0.15  # of the slope on the loop: a Gaussian edge falls to it at 2σ
LEAST_STEEPNESS = 0.6  # of the steepest slope: a Gaussian edge has it up to one σ from its middle
ROOT_2_PI = math.sqrt(2 * math.pi)


@subkernel
def scaled(vector: complex, factor: float) -> complex:
    """Their product, for which numba would first make the factor complex."""
    return complex(factor * vector.real, factor * vector.imag)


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


@kernel
def measure_edges(
    plane: Array, points: Complexes, fixed: Booleans, offsets: Integers, signs: Floats
) -> tuple[Floats, Floats, Floats]:
    """For each loop, the blur of its edge, or NaN if it is on none, and the values in and around it."""
    count = len(signs)
    blurs, insides, outsides = np.empty(count), np.empty(count), np.empty(count)
    slopes, samples = np.empty(2 * REACH), np.empty(2 * REACH)
    owns = np.empty(2 * MOST_NORMALS)  # the slope on the loop, at each normal
    for index in range(count):
        loop, sign = points[offsets[index] : offsets[index + 1]], signs[index]
        slopes[:], samples[:], level, normals = 0.0, 1e-30, 0.0, 0
        for k in range(0, len(loop) - 1, len(loop) // MOST_NORMALS + 2):
            normal = inward(loop, k, 2)
            if not fixed[offsets[index] + k]:
                value = interpolate(plane, loop[k] - REACH * normal)
                for t in range(2 * REACH):
                    before, value = (
                        value,
                        interpolate(plane, loop[k] + scaled(normal, t + 1 - REACH)),
                    )
                    if value - before == value - before:
                        slopes[t] += sign * (value - before)
                        samples[t] += 1
                        if t == REACH - 1:
                            level, owns[normals], normals = (
                                value,
                                sign * (value - before),
                                normals + 1,
                            )
                        elif t == REACH and normals:
                            owns[normals - 1] = max(owns[normals - 1], sign * (value - before))
        for t in range(2 * REACH):
            slopes[t] /= samples[t]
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
        for slope in owns[:normals]:
            steep += slope > own / 2
        is_edge &= steep >= 2 / 3 * normals
        blurs[index] = (below + above) / (ROOT_2_PI * steepest) if is_edge else math.nan
        insides[index], outsides[index] = level + sign * above, level - sign * below
    return blurs, insides, outsides
