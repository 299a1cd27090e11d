"""One arc operator laid open: its regions, its U and its NFA."""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, Complexes, Floats, Integers, as_complex
from ..._compute.checks import MAX_PIXELS
from ..._compute.jit import kernel
from ..._compute.threads import count_workers
from ...geometry.arcs import Arc, arc_length
from ...image.blur import SIGMA
from ...image.checking import check_image
from ...results.curves import Curves, as_curves
from .detect import operator_index, quantization_in_counts
from .fast.regions import FIRST_BRIGHT_ZONE, WIDTHS, fit_arc, gather_band
from .fast.smoothness import stays_within
from .fast.validation import (
    FEWEST_PIXELS,
    OFFSET,
    Test,
    Verdict,
    best_operator,
    bound_u,
    log_nfa_of,
    new_scratch,
    settle_u,
)
from .plane import Settings, new_test, difference_of


@dataclasses.dataclass(frozen=True, eq=False)
class ArcOperator:
    """Region A is the side that should be dark, on the left of the segment. B is on its right."""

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

    @property
    def n(self) -> int:
        return len(self.values_a)

    @property
    def m(self) -> int:
        return len(self.values_b)

    def rejection(self, epsilon: float = 1.0) -> str | None:
        """Why the detector rejects this operator, in words; None if it accepts it."""
        if not self.smooth:
            return f"not smooth: a point lies more than σ = {SIGMA:.2f} px from the arc"
        if not self.counted:
            return (
                "not counted: the tests cover arcs from 1 px long to the root of the image's area"
            )
        if min(self.n, self.m) < FEWEST_PIXELS:
            return f"too few pixels: each side needs {FEWEST_PIXELS}"
        if self.log_nfa <= math.log10(epsilon):
            return None
        share = self.u / (self.n * self.m)
        cause = "too short" if share > 0.95 else "too short for its contrast"
        return f"{cause}: B wins {share:.0%} of the pairs, and the NFA is 10^{self.log_nfa:.1f}"


@kernel
def _fit(points: Complexes) -> tuple[Arc, float, bool]:
    arc = fit_arc(points, 0, len(points) - 1)
    return arc, arc_length(arc), stays_within(points, 0, len(points) - 1, SIGMA)


@kernel
def _apply(test: Test, arc: Arc, length: float) -> tuple[Array, Array, Verdict, float]:
    band, tally = new_scratch(length)
    count = gather_band(arc, test.difference, band)
    bound_u(band, count, test.offset, tally)
    settle_u(band, count, tally)
    verdict = best_operator(tally, test, 1)
    return band.pixels[:count], band.zones[:count], verdict, log_nfa_of(test, length, verdict)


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

    This is Algorithm 2, exactly as `smooth_contours` runs it. `width` is √2, 2 or 2√2, and `gap` is
    0 or 1.

    >>> image = np.zeros((60, 100))
    >>> image[:, 70:] = 1
    >>> operator = arc_operator(image, segment=[(69.5, 40), (69.5, 21)], width=2, quantization=0)
    >>> operator.n, operator.m, operator.u, operator.rejection()
    (40, 40, 1600.0, None)
    """
    index = operator_index(width, gap)
    checked = check_image(image, mask)
    quantum = quantization_in_counts(quantization, checked)
    settings = Settings(0.0, OFFSET * quantum, 1 << index, "fast", count_workers(workers))
    points = as_curves(segment, "segment").points
    if len(points) < 2 or not (abs(points) < 1e9).all() or (points[0] == points[-1]).all():
        raise ValueError("segment must be two or more finite (x, y) points, with distinct ends")
    arc, length, smooth = _fit(as_complex(points))
    difference = difference_of(checked.counts, checked.valid_pixels, settings.workers)
    test = new_test(difference, checked.valid_pixels, settings)
    if not length**2 <= MAX_PIXELS:
        raise ValueError(f"segment makes an arc of {length:.4g} px, longer than any image allows")
    pixels, zones, verdict, log_nfa = _apply(test, arc, length)
    rings = np.arange(index % 2, index // 2 + 2)
    a, b = (pixels[np.isin(zones, rings + side)] for side in (0, FIRST_BRIGHT_ZONE))
    half_angle = math.atan2(arc.curvature * arc.half_chord, arc.cosine)
    bulges = np.array([-math.tan(half_angle / 2), 0.0])
    return ArcOperator(
        width=WIDTHS[index // 2],
        gap=index % 2,
        length=length,
        curvature=arc.curvature,
        smooth=smooth,
        counted=1 <= length <= test.longest,
        u=verdict.u,
        z=verdict.z if verdict.operator >= 0 else 0.0,
        log_nfa=log_nfa,
        offset=test.offset * checked.scale.unit,
        arc=Curves(points[[0, -1]], np.array([0, 2]), bulges=bulges).polylines().points,
        pixels_a=np.column_stack(np.unravel_index(a, checked.shape)[::-1]),
        pixels_b=np.column_stack(np.unravel_index(b, checked.shape)[::-1]),
        values_a=checked.scale.unit * difference.take(a),
        values_b=checked.scale.unit * difference.take(b),
    )
