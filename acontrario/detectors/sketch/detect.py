"""The public function for the primal sketch."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Booleans, Floats, as_complex
from ..._compute.checks import positive
from ..._compute.threads import count_workers, map_chunks
from ...geometry.matching import mean_by_curve
from ...geometry.polygons import moments
from ...geometry.zooming import zoomed
from ...image.channels import build_channels
from ...image.checking import CheckedImage, check_image
from ...image.profiles import mean_profiles
from ...image.pyramid import Octave
from ...results.curves import Curves
from ...results.joining import concatenate
from ...results.objects import Objects
from ...results.sketch import Sketch
from ..objects.detect import find_objects
from ..ridges.detect import ridges_in_pyramids
from ..smooth_contours.detect import contours_in_pyramids
from . import masking
from .junctions import find_junctions

# These define what is meant by a line and a spot, and are not fitted.
# A line or a spot is at most this share of the image's diagonal across, or this many pixels. Anything
# wider is a region, and is drawn by its edges.
THIN_SHARE, THIN_PIXELS = 1 / 40, 16
LONG = 8  # widths: a line of over half that size must be so long
ROUND = 0.6  # the least 4π area / perimeter² of a spot: an equilateral triangle has π / √27

Pyramids = list[list[Octave]]


def _steps(edges: Curves, pyramids: Pyramids) -> Floats:
    """The rise to the left of each edge, across it and to its right, in the counts of its own plane."""
    steps, bare = np.zeros((len(edges), 3)), edges._replace(arcs=None)
    for channel, pyramid in enumerate(pyramids):
        for octave in pyramid:
            own = (edges.scales == octave.scale) & (edges.channels == channel)
            if own.any():
                chosen = zoomed(bare[own], 1 / octave.scale)
                steps[own] = np.diff(mean_profiles(octave.plane, chosen, (-6, -2, 2, 6)))
    return steps


def _thin(checked: CheckedImage) -> float:
    return max(THIN_SHARE * math.hypot(*checked.shape), THIN_PIXELS)


def _is_spot(outlines: Curves, checked: CheckedImage) -> Booleans:
    is_round = 4 * math.pi * outlines.areas >= ROUND * outlines.lengths**2
    return is_round & (outlines.lengths <= math.pi * _thin(checked))


def _as_spots(loops: Curves, checked: CheckedImage) -> Objects:
    """Closed edges of colour as objects. Grey is about the same on both of their sides."""
    origin, unit = checked.scale[:2]
    greys = origin + unit * mean_profiles(checked.counts, loops, [0])[:, 0]
    never = np.zeros(len(loops), bool)
    return Objects(
        loops.points,
        loops.offsets,
        parents=np.full(len(loops), -1),
        mean_intensities=greys,
        levels=greys,
        blurs=np.full(len(loops), np.nan),
        is_bright=moments(as_complex(loops.points), loops.offsets)[0] > 0,
        is_hole=never,
        is_cut=never,
        log_nfa=loops.log_nfa,
        contrasts=loops.contrasts,
    )


def _find_edges(pyramids: Pyramids, checked: CheckedImage, epsilon: float, workers: int) -> Curves:
    edges = contours_in_pyramids(pyramids, checked, epsilon, workers)
    steps = checked.scale.unit * _steps(edges, pyramids)
    return masking.edges_without_halos(edges.with_columns(contrasts=abs(steps[:, 1])), steps)


def _find_lines(pyramids: Pyramids, checked: CheckedImage, epsilon: float, workers: int) -> Curves:
    thin = _thin(checked)
    lines = ridges_in_pyramids(pyramids, checked, None, epsilon, workers, widest=thin)
    widths = mean_by_curve(lines, lines.widths)
    return lines[(widths <= thin / 2) | ((widths <= thin) & (lines.lengths >= LONG * widths))]


def _find_spots(pyramids: Pyramids, checked: CheckedImage, epsilon: float, workers: int) -> Objects:
    spots = find_objects(
        checked, pyramids[0], epsilon=epsilon, largest=_thin(checked), workers=workers
    )
    spots = spots[_is_spot(spots, checked) & ~spots.is_cut & ~spots.is_hole]
    return spots.with_columns(contrasts=2 * abs(spots.mean_intensities - spots.levels))


def primal_sketch(
    image: ArrayLike,
    *,
    epsilon: float = 1.0,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Sketch:
    """Describe an image as edges, lines, spots and junctions, with each structure once.

    A thin stroke is a line and not two edges, and a dot is a spot, also if they differ from their ground
    only in colour. Where the curves meet, a junction says whether they form an L, a T or an X, and
    a T says which side is in front.

    Parameters
    ----------
    image
        (H, W) grey, RGB or RGBA, of any real dtype. NaN and masked pixels are missing.
    epsilon
        How many false detections of all four kinds noise may give per image, on average.
    mask
        True where the pixel is valid.
    workers
        Threads for the lines, by default all cores. If there are several, half as many more find
        the edges and spots meanwhile. The result does not depend on it.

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
    checked = checked._replace(counts=pyramids[0][0].plane)

    def find(index: int, _: int) -> Any:
        finder = (_find_lines, _find_edges, _find_spots)[index]
        return finder(pyramids, checked, share, max(workers // 2, 1) if index else workers)

    # Each detector has serial steps, which the others fill. Lines take the longest, so they may use
    # every core once the other two are done.
    lines, edges, spots = map_chunks(find, [(0, 1), (1, 2), (2, 3)], min(workers, 2))
    lines = masking.lines_once(masking.lines_without_halos(lines, edges))
    loops = masking.edges_off_spots(edges[_is_spot(edges, checked) & (edges.channels > 0)], spots)
    spots = masking.spots_off_lines(concatenate([spots, _as_spots(loops, checked)]), lines)
    edges = masking.edges_off_spots(masking.edges_without_sides(edges, lines), spots)
    return Sketch(edges, lines, spots, find_junctions(edges, lines, share), {"epsilon": epsilon})
