"""Why Smooth Contours found nothing at a point: its own test, tried there on every plane."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..._compute.arrays import Floats
from ..._compute.threads import count_workers
from ...detectors.smooth_contours.operator import ArcOperator, lay_operator
from ...detectors.smooth_contours.paper import OFFSET
from ...detectors.smooth_contours.plane import Settings, candidates_of
from ...detectors.smooth_contours.scales import Plane, list_planes
from ...image.channels import build_channels
from ...image.checking import check_image
from ...output.overlay import Layer
from ...results.curves import as_curves
from .evidence import ARC_COLOR, CHANNELS, SELECTED, nfa
from .scene import Explanation, hits

STRETCHES = (6, 9, 13, 19, 28, 42, 64, 96)  # in points
WINDOW = 112  # pixels on each side of the point, in which candidates are followed
MOST_CANDIDATES = 4  # in each plane, from the nearest on
ALL_OPERATORS = 0b111111


class Attempt(NamedTuple):
    operator: ArcOperator
    plane: Plane
    candidate: Floats  # in the plane's pixels


def _attempts(plane: Plane, point: tuple[float, float], reach: float) -> Iterator[Attempt]:
    """The best operator on each of many stretches of the candidates that pass by the point."""
    octave, settings = plane.prepare(plane.settings.workers)
    centre = (np.add(point, 0.5)) / octave.scale - 0.5
    left, top = corner = (centre - WINDOW).clip(0).astype(int)
    window = octave.plane[top : top + 2 * WINDOW, left : left + 2 * WINDOW]
    candidates = candidates_of(window, int(np.isfinite(window).sum()), 1)
    for hit in hits(candidates, centre - corner, max(reach / octave.scale, 0.5))[:MOST_CANDIDATES]:
        points = candidates[hit.item] + corner
        size = len(points) - int(candidates.closed[hit.item])
        spans = {
            (min(max(hit.along - before, 0), size - count), count)
            for count in np.minimum(STRETCHES, size).tolist()
            for before in (0, count // 2, count - 1)
        }
        for first, count in sorted(spans):
            stretch = points[first : first + count]
            operator = lay_operator(octave.plane, octave.valid_pixels, settings, stretch)
            yield Attempt(operator, plane, points)


def explain_missed_contour(
    image: Any, parameters: dict[str, Any], point: tuple[float, float], reach: float
) -> Explanation:
    """`parameters` are those of the contours that were found in the image."""
    checked, workers = (
        check_image(image, color=parameters["color"], dtype=None),
        count_workers(None),
    )
    epsilon, offset = (
        parameters["epsilon"],
        OFFSET * parameters["quantization"] / checked.scale.unit,
    )
    settings = Settings(math.log10(epsilon), offset, ALL_OPERATORS, "fast", workers)
    planes = list_planes(build_channels(checked, workers, parameters["scales"]), settings)
    attempts = [attempt for plane in planes for attempt in _attempts(plane, point, reach)]
    if not attempts:
        return Explanation("No candidate passes here, at any scale: the gradient has no crest.")

    # The best is the one whose bright side wins most surely, which short stretches never do.
    def rank(each: Attempt) -> tuple[bool, bool, float]:
        operator = each.operator
        return operator.rejection(epsilon) is None, operator.smooth and operator.counted, operator.z

    operator, plane, candidate = max(attempts, key=rank)
    scale = plane.octave.scale
    where = f"at scale {scale}" + f" in {CHANNELS[plane.channel]}" * parameters["color"]
    where += f" and {operator.length:.0f} px long" + " at that scale" * (scale > 1)
    if rejection := operator.rejection(epsilon):
        text = f"Not found. The best arc through here, {where}, is rejected: {rejection}."
        if any(each.candidate is candidate and not each.operator.smooth for each in attempts):
            text += " Longer stretches of its candidate bend away from any arc."
        elif len(candidate) < STRETCHES[-1]:
            text += f" Its candidate has only {len(candidate)} points."
    else:
        text = (
            f"Not reported, although an arc through here, {where}, has {nfa(operator.log_nfa)}. "
            "Such an arc is left out if it repeats a detection beside it, if the image's correlated "
            "noise could make as strong a step, or if the fast search passes over it."
        )
    curve, arc = (as_curves(plane.octave.to_image(each)) for each in (candidate, operator.arc))
    return Explanation(
        text,
        [Layer(curve, SELECTED, "candidate", "", 4), Layer(arc, ARC_COLOR, "best arc", "", 1.5)],
    )
