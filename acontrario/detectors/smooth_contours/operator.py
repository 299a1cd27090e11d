"""One arc operator laid open: its regions, its U and its NFA."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, Complexes, Floats, Integers, as_complex
from ..._compute.checks import MAX_PIXELS, positive
from ..._compute.jit import in_python, kernel
from ..._compute.threads import count_workers
from ...geometry.arcs import Arc, arc_length
from ...image.blur import RADIUS
from ...image.checking import check_image
from ...nfa.tails import log_normal_tail
from ...results.curves import Curves, as_curves
from .detect import operator_index, quantization_in_counts
from .fast.regions import FIRST_ZONE_OF_B, extent, gather_regions, holds_ring
from .fast.smoothness import circular_arc, is_smooth
from .fast.validation import (
    ArcTest,
    Statistic,
    best_operator,
    bound_u,
    count_u,
    log_nfa_of,
    new_room,
)
from .paper import FEWEST_PIXELS, OFFSET, SIGMA, WIDTHS, mann_whitney_u
from .plane import Settings, difference_of, new_test, single_precision


@dataclasses.dataclass(frozen=True, eq=False)
class ArcOperator:
    """One test of Smooth Contours, as `arc_operator` returns it.

    Region A is the side that should be dark, on the left of the segment. B is on its right.
    """

    width: float
    gap: int
    length: float
    curvature: float  # 0 for a line; positive if it bulges toward B
    smooth: bool  # every point of the segment is within σ of the arc
    counted: bool  # its length is among those that the tests cover, from 1 to √(XY)
    u: float
    z: float
    log_nfa: float
    offset: float  # added to A for the test, in the image's units
    arc: Floats = dataclasses.field(repr=False)  # points along it, to draw
    pixels_a: Integers = dataclasses.field(repr=False)  # (n, 2), as (x, y)
    pixels_b: Integers = dataclasses.field(repr=False)
    values_a: Floats = dataclasses.field(repr=False)  # D at those pixels, without the offset
    values_b: Floats = dataclasses.field(repr=False)
    log_tests: float = dataclasses.field(repr=False)  # log10 N, by Equation (9) for this length
    longest: float = dataclasses.field(repr=False)  # √(XY), the longest arc that the tests cover

    @property
    def n(self) -> int:
        return len(self.values_a)

    @property
    def m(self) -> int:
        return len(self.values_b)

    def rejection(self, epsilon: float = 1.0) -> str | None:
        """Say why the detector rejects this operator.

        Parameters
        ----------
        epsilon
            How many false detections noise may give per image, on average.

        Returns
        -------
        str or None
            A reason in words, with its numbers, or None if the operator is meaningful.

        Examples
        --------
        >>> image = np.zeros((60, 100))
        >>> image[:, 70:] = 1
        >>> arc_operator(image, segment=[(69.5, 21), (69.5, 40)]).rejection()
        'B is not the brighter side: it wins 0% of the pairs, and no length would help'
        """
        log_epsilon = math.log10(positive("epsilon", epsilon))
        if not self.smooth:
            return f"not smooth: a point lies more than σ = {SIGMA:.2f} px from the arc"
        if not self.counted:
            return (
                "not counted: the tests cover arcs from 1 px long to the root of the image's area"
            )
        if min(self.n, self.m) < FEWEST_PIXELS:
            return f"too few pixels: each side needs {FEWEST_PIXELS}"
        if self.log_nfa <= log_epsilon:
            return None
        pairs = self.n * self.m
        wins = f"wins {self.u / pairs:.0%} of the pairs"
        if self.u <= pairs / 2:
            if mann_whitney_u(self.values_a, self.values_b) <= pairs / 2:
                return f"B is not the brighter side: it {wins}, and no length would help"
            return f"no step above the offset: B {wins}, and no length would help"
        # With the same share of wins, z grows as the root of the length, and N as its square.
        lengths = np.arange(math.floor(self.length) + 1, math.floor(self.longest) + 1)
        ratios = lengths / self.length
        log_nfas = self.log_tests + 2 * np.log10(ratios) + log_normal_tail(self.z * np.sqrt(ratios))
        enough = lengths[log_nfas <= log_epsilon]
        evidence = f"B {wins}, and the NFA is 10^{self.log_nfa:.1f}"
        if not len(enough):
            return f"too faint: {evidence}. No arc that the image has room for would be long enough"
        cause = "too short" if self.u > 0.95 * pairs else "too short for its contrast"
        return f"{cause}: {evidence}. It would need about {enough[0]} px"


@kernel
def _fit(points: Complexes) -> tuple[Arc, float, bool, tuple[float, ...]]:
    """The arc, its length, whether it is smooth, and the box of its regions."""
    arc = circular_arc(points, 0, len(points) - 1)
    box = -extent(arc, -1, 0), -extent(arc, 0, -1), extent(arc, 1, 0), extent(arc, 0, 1)
    return arc, arc_length(arc), is_smooth(points, 0, len(points) - 1), box


@kernel
def _apply(
    difference: Array, test: ArcTest, arc: Arc, length: float
) -> tuple[Array, Array, Statistic, float]:
    regions, pairs = new_room(length)
    count = gather_regions(arc, difference, regions)
    bound_u(regions, count, test.offset, pairs)
    count_u(regions, count, pairs)
    best = best_operator(pairs, test, FEWEST_PIXELS)
    if best.operator < 0:
        best = best_operator(pairs, test, 1)
    return regions.pixels[:count], regions.zones[:count], best, log_nfa_of(test, length, best)


def lay_operator(
    plane: Array, valid_pixels: int, settings: Settings, points: Floats
) -> ArcOperator:
    """The best of the settings' operators on the arc of these points, with values in counts.

    Only a window around the arc is blurred, so the time does not depend on the plane's size.
    """
    arc, length, smooth, box = _fit(as_complex(np.array(points, np.float64, order="C")))
    if not length**2 <= MAX_PIXELS:
        raise ValueError(f"segment makes an arc of {length:.4g} px, longer than any image allows")
    left, top = (max(math.floor(edge) - RADIUS, 0) for edge in box[:2])
    right, bottom = (max(math.ceil(edge) + RADIUS + 1, 0) for edge in box[2:])
    window = single_precision(plane[top:bottom, left:right])
    difference = difference_of(window, int((window == window).sum()), settings.workers)
    difference, test = difference.astype(np.float32), new_test(valid_pixels, settings)
    shifted = arc._replace(x=arc.x - left, y=arc.y - top)
    pixels, zones, best, log_nfa = _apply(difference, test, shifted, length)

    operator = best.operator if best.operator >= 0 else settings.operators.bit_length() - 1
    rings = in_python(holds_ring)(operator, zones % FIRST_ZONE_OF_B)
    a, b = (pixels[rings & (zones // FIRST_ZONE_OF_B == side)] for side in (0, 1))
    pixels_a, pixels_b = (
        np.column_stack(np.unravel_index(each, window.shape)[::-1]) + np.array([left, top])
        for each in (a, b)
    )
    half_angle = math.atan2(arc.curvature * arc.half_chord, arc.cosine)
    bulges = np.array([-math.tan(half_angle / 2), 0.0])
    return ArcOperator(
        width=WIDTHS[operator // 2],
        gap=operator % 2,
        length=length,
        curvature=arc.curvature,
        smooth=smooth,
        counted=1 <= length <= test.longest,
        u=best.u,
        z=best.z if best.operator >= 0 else 0.0,
        log_nfa=log_nfa,
        offset=test.offset,
        arc=Curves(points[[0, -1]], np.array([0, 2]), bulges=bulges).polylines().points,
        pixels_a=pixels_a,
        pixels_b=pixels_b,
        values_a=difference.take(a).astype(np.float64),
        values_b=difference.take(b).astype(np.float64),
        log_tests=test.log_tests + 2 * math.log10(length),
        longest=test.longest,
    )


def arc_operator(
    image: ArrayLike,
    *,
    segment: ArrayLike,
    width: float = WIDTHS[-1],
    gap: int = 0,
    quantization: float | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> ArcOperator:
    """Apply one operator to the arc through the first, middle and last points of `segment`.

    This is Algorithm 2, exactly as `smooth_contours` runs it at one grey scale.

    Parameters
    ----------
    image
        (H, W) grey, RGB or RGBA, of any real dtype. NaN and masked pixels are missing.
    segment
        Two or more (x, y) points, with the side that should be brighter on their right.
    width
        Of each region, in pixels: √2, 2 or 2√2.
    gap
        Between the two regions, in pixels: 0 or 1.
    quantization
        The paper's Q, as for `smooth_contours`.
    mask
        True where the pixel is valid.
    workers
        Threads to use, by default all cores. The result does not depend on it.

    Returns
    -------
    ArcOperator
        The two regions, U, the NFA, and the reason for a rejection.

    References
    ----------
    Grompone von Gioi and Randall, Unsupervised Smooth Contour Detection, 2016.
    https://doi.org/10.5201/ipol.2016.175

    Examples
    --------
    >>> image = np.zeros((60, 100))
    >>> image[:, 70:] = 1
    >>> operator = arc_operator(image, segment=[(69.5, 40), (69.5, 21)], width=2, quantization=0)
    >>> operator.n, operator.m, operator.u, operator.rejection()
    (40, 40, 1600.0, None)
    """
    index = operator_index(width, gap)
    checked = check_image(image, mask, dtype=np.float32)
    quantum = quantization_in_counts(quantization, checked)
    settings = Settings(0.0, OFFSET * quantum, 1 << index, "fast", count_workers(workers))
    points = as_curves(segment, "segment").points
    if len(points) < 2 or not (abs(points) < 1e9).all() or (points[0] == points[-1]).all():
        raise ValueError("segment must be two or more finite (x, y) points, with distinct ends")
    found = lay_operator(checked.counts, checked.valid_pixels, settings, points)
    in_counts = ("offset", "values_a", "values_b")
    scaled = {name: checked.scale.unit * getattr(found, name) for name in in_counts}
    return dataclasses.replace(found, **scaled)
