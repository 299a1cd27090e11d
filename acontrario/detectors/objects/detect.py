"""A first version of `objects`: the closed level lines half-way up the image's range."""

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import as_complex
from ...geometry.polygons import fill, moments, spans_of
from ...image.checking import check_image, to_grey
from ...results.objects import Objects
from ...topographic_map.level_lines import level_lines


def objects(
    image: ArrayLike,
    *,
    polarity: str | None = None,
    separate: bool = False,
    epsilon: float = 1.0,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Objects:
    """The closed lines of one level, with their nesting. They are not validated yet."""
    checked, grey = check_image(image, mask), to_grey(image, mask=mask)
    level = (np.nanmin(grey) + np.nanmax(grey)) / 2 if checked.valid_pixels else 0.0
    lines = level_lines(grey, levels=[level], workers=workers)
    lines = lines[lines.areas > 3]
    points = as_complex(lines.points)
    spans = spans_of(points, lines.offsets, checked.shape)
    canvas, parents, _ = fill(spans, lines.areas, checked.shape)
    is_hole = np.zeros(len(lines), bool)
    for k in np.argsort(-lines.areas):
        is_hole[k] = parents[k] >= 0 and not is_hole[parents[k]]
    sums, sizes = (np.bincount(canvas.ravel() + 1, w, len(lines) + 1) for w in (grey.ravel(), None))
    return Objects(
        lines.points,
        lines.offsets,
        kind="objects",
        parameters={"polarity": polarity, "separate": separate, "epsilon": epsilon},
        parents=parents,
        mean_intensities=sums[1:] / sizes[1:],
        is_hole=is_hole,
        is_bright=moments(points, lines.offsets)[0] > 0,
        is_cut=np.zeros(len(lines), bool),
        levels=lines.levels,
        blurs=np.full(len(lines), 0.5),
        log_nfa=np.zeros(len(lines)),
        **checked.frame,
    )[np.argsort(is_hole, kind="stable")]
