"""`objects`: from an image to its closed outlines."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, Booleans, Floats, Integers, as_pairs
from ..._compute.checks import one_of, positive
from ..._compute.jit import kernel
from ..._compute.threads import count_workers, map_chunks
from ...geometry.polygons import Spans, moments
from ...image.channels import build_channels
from ...image.checking import CheckedImage, check_image
from ...image.profiles import interpolate
from ...image.pyramid import Octave
from ...results.objects import Objects
from .maximal import add_plane
from .meaningful import meaningful_loops
from .necks import cut_at_necks
from .nesting import nest
from .outlines import NO_OUTLINES, Outlines
from .placing import place_outlines
from .planes import list_planes
from .regions import flat_regions

SOFTEST = 4  # px between a profile's samples in the last octave: REACH of them span most of it
WIDEST_SPOT = 12  # fitted: px of one octave. A wider spot is left to the next
SIGNS = {None: 0, "bright": 1, "dark": -1}


@kernel
def _read_values(
    plane: Array, canvas: Array, spans: Spans, points: Array, fixed: Booleans, offsets: Integers
) -> tuple[Floats, Floats]:
    """For each outline, the mean of its own pixels, and the mean along it."""
    count = len(offsets) - 1
    means, levels = np.empty(count), np.empty(count)
    values, owners = plane.reshape(-1), canvas.reshape(-1)
    for index in range(count):
        total, size = 0.0, 0
        for span in range(spans.offsets[index], spans.offsets[index + 1]):
            for pixel in range(spans.starts[span], spans.stops[span]):
                if owners[pixel] == index and values[pixel] == values[pixel]:
                    total, size = total + values[pixel], size + 1
        means[index], total, size = total / size, 0.0, 0
        for k in range(offsets[index], offsets[index + 1] - 1):
            value = interpolate(plane, points[k])
            if not fixed[k] and value == value:
                total, size = total + value, size + 1
        levels[index] = total / size if size else means[index]
    return means, levels


def _measure(outlines: Outlines, checked: CheckedImage, grey: Array, **header: Any) -> Objects:
    """The outlines in order, with their parents and their values in the image's units.

    One that has been left with no pixel is dropped, and so is a hole that is no longer in an object.
    """
    centres = as_pairs(moments(outlines.points, outlines.offsets)[1]).round(3)
    outlines = outlines.take(np.lexsort((*centres.T, outlines.rows["is_hole"])))
    while True:
        rows, points, offsets = outlines.rows, outlines.points, outlines.offsets
        spans, canvas, parents, shares = outlines.inclusion_tree(grey.shape)
        means, levels = _read_values(grey, canvas, spans, points, outlines.fixed, offsets)
        del canvas
        pierces = (parents >= 0) & ~rows["is_hole"][parents] & (shares == 1)
        sound = (means == means) & (pierces | ~rows["is_hole"])
        if sound.all():
            break
        outlines = outlines.where(sound)
    # Dark outlines are turned round, to have the brighter side on their right.
    is_bright, order = rows["inside"] >= rows["outside"], np.arange(len(points))
    backwards = np.repeat(offsets[:-1] + offsets[1:] - 1, rows["points"]) - order
    origin, unit = checked.scale[:2]
    return Objects(
        as_pairs(points[np.where(np.repeat(is_bright, rows["points"]), order, backwards)]),
        offsets,
        parents=parents,
        mean_intensities=origin + unit * means,
        is_hole=rows["is_hole"],
        is_bright=is_bright,
        is_cut=rows["rim"] > 0,
        levels=origin + unit * levels,
        blurs=rows["blur"],
        log_nfa=rows["log_nfa"],
        copy=False,
        **header | checked.frame,
    )


def find_objects(
    checked: CheckedImage,
    pyramid: list[Octave],
    *,
    colours: Sequence[list[Octave]] = (),
    polarity: str | None = None,
    separate: bool = False,
    epsilon: float = 1.0,
    largest: float = math.inf,
    workers: int = 1,
) -> Objects:
    """`objects` on the pyramids of grey and of any `colours`.

    Looking for spots, no wider than `largest` pixels, is much faster.
    """
    sign, spots, pyramids = SIGNS[polarity], largest < math.inf, [pyramid, *colours]
    tests = max(sum(octave.valid_pixels for each in pyramids for octave in each), 1)
    if min(checked.shape) < 2:  # nothing can be interpolated, or found
        pyramids = [[Octave(np.zeros((2, 2)), 4)]]
    coarsest, grey = max(2 * largest / WIDEST_SPOT, 1), pyramids[0][0].plane
    pyramids = [[octave for octave in each if octave.scale <= coarsest] for each in pyramids]
    planes = list_planes(pyramids, epsilon, tests, shaded=not spots)

    def search(k: int, _: int) -> Array:
        widest = min(WIDEST_SPOT, largest / planes[k].scale) if spots else math.inf
        return meaningful_loops(planes[k], 0 if planes[k].channel else sign, float(widest))

    outlines = NO_OUTLINES if spots else flat_regions(checked, grey, planes[0])
    searches = map_chunks(search, [(k, k + 1) for k in range(len(planes))], workers)
    for k, loops in enumerate(searches):
        is_last = planes[k].scale == planes[-1].scale and not spots
        outlines = add_plane(outlines, planes, k, loops, SOFTEST if is_last else 1, workers)
    outlines = nest(outlines, planes, checked, sign)
    if separate:
        outlines = cut_at_necks(outlines, planes, grey.shape)
    outlines = place_outlines(outlines, planes, grey.shape, workers)
    parameters = {"polarity": polarity, "separate": separate, "epsilon": epsilon}
    return _measure(
        outlines, checked, grey, kind="objects", parameters=parameters, statistics={"tests": tests}
    )


def objects(
    image: ArrayLike,
    *,
    polarity: str | None = None,
    separate: bool = False,
    epsilon: float = 1.0,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Objects:
    """Find the objects of an image, as closed outlines with their holes and their measures.

    An object is a closed level line whose gradient is too strong for the image's noise. Inside
    another object, it must also be too strong for that one's texture. It is reported once, moved to
    half-way between its two sides, and corrected for the shrinking that blur gives a curved edge.

    Parameters
    ----------
    image
        (H, W) grey, RGB or RGBA, of any real dtype. An object may differ from its ground in colour alone.
    polarity
        "bright" or "dark" for only the objects that are so against their ground; None for both.
    separate
        Say that the objects may touch, so that they are cut apart at their necks.
    epsilon
        The most objects that noise alone may give, on average.
    mask
        True where the pixel is valid.
    workers
        The number of threads.

    Returns
    -------
    Objects
        The objects from the top of the image down, and then their holes.

    References
    ----------
    Cao, Contrast Invariant Detection of Good Continuations, Corners and Terminators, 2002,
    Section 3.

    Examples
    --------
    >>> y, x = np.indices((60, 90))
    >>> pair = (np.hypot(x - 30, y - 30) < 16) | (np.hypot(x - 58, y - 30) < 16)
    >>> len(objects(pair)), objects(pair, separate=True).centroids.round()
    (1, array([[30., 30.],
           [58., 30.]]))
    """
    one_of("polarity", polarity, SIGNS)
    separate = bool(one_of("separate", separate, (False, True)))
    epsilon, workers = positive("epsilon", epsilon), count_workers(workers)
    checked = check_image(image, mask, color=True, dtype=None)
    grey, *colours = build_channels(checked, workers)
    return find_objects(
        checked,
        grey,
        colours=colours,
        polarity=polarity,
        separate=separate,
        epsilon=epsilon,
        workers=workers,
    )
