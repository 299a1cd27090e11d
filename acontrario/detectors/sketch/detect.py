"""The public function for the primal sketch."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.checks import positive
from ..._compute.threads import count_workers
from ...geometry.matching import mean_by_curve
from ...image.channels import build_channels
from ...image.checking import check_image
from ...results.curves import Curves
from ...results.joining import concatenate
from ...results.sketch import Sketch
from ..objects.detect import find_objects
from ..ridges.detect import ridges_in_pyramid
from ..smooth_contours.detect import contours_in_pyramids
from . import masking
from .junctions import INNER, find_junctions

# A line or a spot is at most this share of the image's diagonal across, or this many pixels. Anything
# wider is a region, and is drawn by its edges.
THIN_SHARE, THIN_PIXELS = 1 / 40, 16
LONG = 8  # widths: a line of over half that size must be so long
ROUND = 0.6  # the least 4π area / perimeter² of a spot, which is that of a triangle


def _for_junctions(curves: Curves, scales: np.ndarray) -> Curves:
    return Curves(
        curves.points, curves.offsets, log_nfa=curves.log_nfa, scales=scales, **curves.frame
    )


def primal_sketch(
    image: ArrayLike,
    *,
    epsilon: float = 1.0,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Sketch:
    """Describe an image as edges, lines, spots and junctions, with each structure once.

    A thin stroke is a line and not two edges, and a dot is a spot. Where the curves meet, a junction
    says whether they form an L, a T or an X, and a T says which side is in front.

    Parameters
    ----------
    image
        (H, W) grey, RGB or RGBA, of any real dtype. NaN and masked pixels are missing.
    epsilon
        How many false detections of all four kinds noise may give per image, on average.
    mask
        True where the pixel is valid.
    workers
        Threads to use, by default all cores. The result does not depend on it.

    Returns
    -------
    Sketch
        With `edges` as from `smooth_contours`, `lines` as from `ridges`, `spots` as from `objects`,
        and `junctions`.

    References
    ----------
    The conclusions of Grompone von Gioi and Randall (2016) and of Cao (2002), which ask for it.

    Examples
    --------
    >>> image = np.full((100, 100), 200)
    >>> image[20:60, 20:60] = image[80:82, 10:90] = image[40:45, 80:85] = 40
    >>> primal_sketch(image)
    <Sketch: 1 edge, 1 line, 1 spot, 4 junctions>
    """
    epsilon, workers = positive("epsilon", epsilon), count_workers(workers)
    checked = check_image(image, mask, color=True, dtype=None)
    pyramids, share = build_channels(checked, workers), epsilon / len(Sketch.LAYERS)
    grey, thin = pyramids[0], max(THIN_SHARE * math.hypot(*checked.shape), THIN_PIXELS)
    checked = checked._replace(counts=grey[0].plane)

    edges = contours_in_pyramids(pyramids, checked, share, workers)
    lines = ridges_in_pyramid(grey, checked, None, share, workers, widest=thin)
    spots = find_objects(checked, grey, epsilon=share, largest=thin, workers=workers)

    edges, lines = masking.with_contrasts(edges, lines, pyramids, checked.scale.unit)
    widths = mean_by_curve(lines, lines.widths)
    is_thin = (widths <= thin / 2) | ((widths <= thin) & (lines.lengths >= LONG * widths))
    lines = masking.lines_without_halos(lines[is_thin], edges, workers)
    is_round = 4 * math.pi * spots.areas >= ROUND * spots.lengths**2
    spots = spots[is_round & (spots.lengths <= math.pi * thin) & ~spots.is_cut]
    spots = spots.with_columns(contrasts=2 * abs(spots.mean_intensities - spots.levels))
    spots = masking.spots_off_lines(spots[~spots.is_hole], lines, workers)
    edges = masking.edges_without_sides(edges, lines, workers)
    edges = masking.edges_off_spots(edges, spots, workers)

    # Strokes merge within their own width of a junction, so they are looked at from further away.
    line_scales = 2 ** np.ceil(np.log2(mean_by_curve(lines, lines.widths) / INNER).clip(0)).astype(
        int
    )
    network = concatenate([_for_junctions(edges, edges.scales), _for_junctions(lines, line_scales)])
    return Sketch(edges, lines, spots, find_junctions(network, share), {"epsilon": epsilon})
