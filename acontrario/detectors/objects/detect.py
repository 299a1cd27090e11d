"""`objects`: from an image to its closed outlines."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, Booleans, Floats, Integers, as_complex
from ..._compute.checks import one_of, positive
from ..._compute.jit import kernel
from ..._compute.threads import count_workers, map_chunks
from ...geometry.polygons import Spans
from ...image.checking import CheckedImage, check_image
from ...image.profiles import interpolate
from ...image.pyramid import Octave, build_pyramid
from ...results.curves import Curves
from ...results.objects import Objects
from .maximal import add_octave
from .meaningful import meaningful_loops
from .necks import cut_at_necks
from .nesting import inclusion_tree, nest
from .null_model import NullModel
from .placing import place_outlines
from .shading import without_shading

WIDEST_SPOT = 12  # px of one octave, in a search for spots: a wider one is left to the next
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


def _measure(outlines: Curves, checked: CheckedImage, plane: Array) -> Objects:
    """The outlines with their parents, and their values in the image's units.

    One that has been left with no pixel is dropped, and so is a hole that is no longer in an object.
    """
    while True:
        spans, canvas, parents, shares = inclusion_tree(outlines, plane.shape)
        points = as_complex(outlines.points)
        means, levels = _read_values(plane, canvas, spans, points, outlines.fixed, outlines.offsets)
        del canvas
        pierces = (parents >= 0) & ~outlines.is_hole[parents] & (shares == 1)
        sound = (means == means) & (pierces | ~outlines.is_hole)
        if sound.all():
            break
        outlines = outlines[sound]
    # Dark outlines are turned round, to have the brighter side on their right.
    offsets, counts = outlines.offsets, outlines.point_counts
    rows = np.arange(len(points))
    rows = np.where(
        np.repeat(outlines.signs < 0, counts),
        np.repeat(offsets[:-1] + offsets[1:] - 1, counts) - rows,
        rows,
    )
    origin, unit = checked.scale[:2]
    return Objects(
        outlines.points.take(rows, axis=0),
        offsets,
        parents=parents,
        mean_intensities=origin + unit * means,
        is_hole=outlines.is_hole,
        is_bright=outlines.signs > 0,
        is_cut=outlines.is_cut,
        levels=origin + unit * levels,
        blurs=outlines.blurs,
        log_nfa=outlines.log_nfa,
        copy=False,
    )


def find_objects(
    checked: CheckedImage,
    pyramid: list[Octave],
    *,
    polarity: str | None = None,
    separate: bool = False,
    epsilon: float = 1.0,
    largest: float = math.inf,
    workers: int = 1,
) -> Objects:
    """`objects` on a grey pyramid. Looking for none wider than `largest` pixels is much faster."""
    sign, tests = SIGNS[polarity], max(sum(octave.valid_pixels for octave in pyramid), 1)
    log_limit = math.log10(epsilon) - math.log10(tests)
    if min(checked.shape) < 2:  # nothing can be interpolated, or found
        pyramid = [Octave(np.zeros((2, 2)), 4)]
    if largest < math.inf:  # shading does not hide a spot, and each octave has its own sizes
        flat = [each for each in pyramid if each.scale <= max(2 * largest / WIDEST_SPOT, 1)]
        widths = [float(min(WIDEST_SPOT, largest / each.scale)) for each in flat]
    else:
        flat, widths = without_shading(pyramid), [math.inf] * len(pyramid)

    def search(k: int, _: int) -> tuple[NullModel, Array]:
        null = NullModel.of(flat[k].plane, pyramid[: k + 1], log_limit)
        return null, meaningful_loops(flat[k].plane, null, sign, widths[k])

    outlines = None
    searches = map_chunks(search, [(k, k + 1) for k in range(len(flat))], workers)
    for octave, (null, loops) in zip(flat, searches, strict=True):
        outlines = add_octave(outlines, octave, null, loops)
    assert outlines is not None
    outlines = nest(outlines, flat, sign, log_limit)
    if separate:
        outlines = cut_at_necks(outlines, flat)
    outlines = place_outlines(outlines, flat)
    found = _measure(outlines, checked, pyramid[0].plane)
    return found._replace(
        kind="objects",
        parameters={"polarity": polarity, "separate": separate, "epsilon": epsilon},
        statistics={"tests": tests},
        log_nfa=found.log_nfa + math.log10(tests),
        **checked.frame,
    )[np.lexsort((*found.centroids.round(3).T, found.is_hole))]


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
        (H, W) grey, RGB or RGBA, of any real dtype. Colour is turned to grey.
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
    checked = check_image(image, mask, dtype=np.float32)
    pyramid = build_pyramid(Octave(checked.counts, checked.valid_pixels), workers)
    return find_objects(
        checked, pyramid, polarity=polarity, separate=separate, epsilon=epsilon, workers=workers
    )
