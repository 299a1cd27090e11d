"""The public functions of Smooth Contours."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Floats
from ..._compute.checks import non_negative, one_of, positive, whole_number
from ..._compute.threads import count_workers
from ...image.channels import build_channels
from ...image.checking import CheckedImage, check_image
from ...image.pyramid import Octave, count_octaves
from ...image.quantization import ROUNDING
from ...results.curves import Curves, as_curves, split_at_gaps
from . import paper
from .closing import close_corners
from .paper import GAPS, OFFSET, WIDTHS
from .plane import SEARCHES, Settings, candidates_of, difference_of
from .scales import detect_in_planes, list_planes

MAX_SCALES = 12


def operator_index(width: float, gap: int) -> int:
    width = positive("width", width)
    matches = [k for k, known in enumerate(WIDTHS) if abs(width - known) < 0.05]
    if not matches:
        raise ValueError(f"width must be √2 (1.41), 2 or 2√2 (2.83), not {width}")
    return 2 * matches[0] + int(one_of("gap", gap, GAPS))


def quantization_in_counts(quantization: float | None, image: CheckedImage) -> float:
    if quantization is None:
        return ROUNDING
    return min(non_negative("quantization", quantization) / image.scale.unit, 1e35)


def smooth_contours(
    image: ArrayLike,
    *,
    epsilon: float = 1.0,
    quantization: float | None = None,
    candidates: Curves | Sequence[ArrayLike] | None = None,
    search: str = "fast",
    scales: int | None = None,
    color: bool | None = None,
    widths: Sequence[float] = WIDTHS,
    gaps: Sequence[int] = GAPS,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Curves:
    """Find the contours that are locally circular arcs with one side significantly brighter.

    The image less its blur, D, is compared on the two sides of each arc by the Mann-Whitney test.
    Every point returned lies in a smooth segment whose operator has NFA <= `epsilon`. This is done
    at every scale and in colour, under the noise measured there, and each edge is reported once.

    Parameters
    ----------
    image
        (H, W) grey, RGB or RGBA, of any real dtype. NaN and masked pixels are missing.
    epsilon
        How many false detections noise may give per image, on average.
    quantization
        The paper's Q, in the image's units: a step this small is rounding, not a contour. The
        default is two steps of 8-bit or integer data, and 2/255 of the range of any other.
    candidates
        Curves to validate instead of `edge_curves(image)`, with the brighter side on their right.
        They are tested at one grey scale, and the result's `sources` index them.
    search
        "fast" takes linear time. "exhaustive" tests every segment that could add a point.
        "published" is the paper's Algorithm 1 exactly: one grey scale, and white noise as the null
        model. The last two are quadratic or worse in a chain's length.
    scales
        The number of octaves to analyse. The default is all that the image has, down to 32 px.
    color
        Whether to analyse red-green and blue-yellow too, as is the default for a colour image.
        `scales=1, color=False` is the paper's single grey scale.
    widths, gaps
        A subset of the operators to try. The number of tests still counts all six.
    mask
        True where the pixel is valid.
    workers
        Threads to use, by default all cores. The result does not depend on it.

    Returns
    -------
    Curves
        Sub-pixel (x, y) chains with the brighter side on their right. `arcs` holds the operators
        that validate them, and `log_nfa` the best of each contour's arcs. `scales` is the size of
        the pixels that a contour was found in: 1, 2, 4... `channels` is 0 for luminance, 1 with red
        on the right and green on the left, and 2 with blue on the right and yellow on the left.

    References
    ----------
    Grompone von Gioi and Randall, Unsupervised Smooth Contour Detection, 2016.
    https://doi.org/10.5201/ipol.2016.175

    Examples
    --------
    >>> image = np.zeros((60, 100))
    >>> image[:, 70:] = 1
    >>> (edge,) = smooth_contours(image)
    >>> edge[[0, -1]].round(3).tolist()
    [[69.5, 57.0], [69.5, 2.0]]
    """
    epsilon, search = positive("epsilon", epsilon), one_of("search", search, SEARCHES)
    widths, gaps = np.atleast_1d(widths).tolist(), np.atleast_1d(gaps).tolist()
    operators = {operator_index(width, gap) for width in widths for gap in gaps}
    if not operators:
        raise ValueError(f"widths and gaps must each hold a value, not {widths} and {gaps}")
    is_single = candidates is not None or search == "published"
    if scales is not None:
        scales = whole_number("scales", scales, minimum=1, maximum=MAX_SCALES)
    color = not is_single if one_of("color", color, (None, False, True)) is None else bool(color)
    if candidates is not None and (scales not in (None, 1) or color):
        raise ValueError(
            "candidates belong to one scale and one channel: leave out scales and color"
        )
    checked, workers = check_image(image, mask, color=color, dtype=None), count_workers(workers)
    scales = scales or (1 if is_single else count_octaves(checked.shape))
    quantum = quantization_in_counts(quantization, checked)
    if search == "published" and quantization is None:
        quantum *= checked.step  # the paper takes the steps between labels for rounding
    pieces = None if candidates is None else split_at_gaps(as_curves(candidates, "candidates"))
    pyramids = build_channels(checked, workers, scales)
    return contours_in_pyramids(
        pyramids, checked, epsilon, workers, quantum, search, operators, pieces
    )


def contours_in_pyramids(
    pyramids: list[list[Octave]],
    checked: CheckedImage,
    epsilon: float,
    workers: int,
    quantum: float = ROUNDING,
    search: str = "fast",
    operators: Collection[int] = range(paper.W),
    candidates: Curves | None = None,
) -> Curves:
    """`smooth_contours` on an image that is already checked, and whose pyramids are built."""
    tried = sum(1 << operator for operator in operators)
    planes = list_planes(
        pyramids, Settings(math.log10(epsilon), OFFSET * quantum, tried, search, workers)
    )
    contours, tested = detect_in_planes(planes, workers, candidates)
    if search != "published" and candidates is None:
        contours = close_corners(contours)
    parameters: dict[str, Any] = {
        "epsilon": epsilon,
        "quantization": quantum * checked.scale.unit,
        "search": search,
        "scales": len(pyramids[0]),
        "color": len(pyramids) > 1,
        "widths": sorted({WIDTHS[operator // 2] for operator in operators}),
        "gaps": sorted({operator % 2 for operator in operators}),
    }
    return contours._replace(
        sources=None if candidates is None else candidates.sources[contours.sources],
        margins=None,
        kind="smooth contours",
        parameters=parameters,
        statistics={"arcs_tested": tested},
        **checked.frame,
    )


def edge_curves(
    image: ArrayLike, *, mask: ArrayLike | None = None, workers: int | None = None
) -> Curves:
    """The candidates of Smooth Contours: Canny's edges with no threshold, chained and sub-pixel.

    Parameters
    ----------
    image, mask, workers
        As for `smooth_contours`.

    Returns
    -------
    Curves
        Chains with the brighter side on their right, at one grey scale.

    Examples
    --------
    >>> noise = np.random.default_rng(0).normal(size=(64, 64))
    >>> len(edge_curves(noise)) > 50, len(smooth_contours(noise))
    (True, 0)
    """
    checked = check_image(image, mask, dtype=np.float32)
    chains = candidates_of(checked.counts, checked.valid_pixels, count_workers(workers))
    return chains._replace(kind="edge curves", **checked.frame)


def difference_image(
    image: ArrayLike, *, mask: ArrayLike | None = None, workers: int | None = None
) -> Floats:
    """D = J - G * J, the image less its blur, on which Smooth Contours tests its arcs.

    Parameters
    ----------
    image, mask, workers
        As for `smooth_contours`.

    Returns
    -------
    numpy.ndarray
        (H, W) floats in the image's units, with NaN where pixels are missing.

    Examples
    --------
    >>> difference_image([[0, 0, 0, 0, 0, 100, 100, 100, 100, 100]])[0, 3:7].round()
    array([ -6., -30.,  30.,   6.])
    """
    checked = check_image(image, mask)
    return checked.scale.unit * difference_of(
        checked.counts, checked.valid_pixels, count_workers(workers)
    )


def minimal_length(pixels: int, *, epsilon: float = 1.0) -> int:
    """Equation (12): the shortest arc that can be meaningful in an image of so many pixels.

    Parameters
    ----------
    pixels
        The image's width times its height.
    epsilon
        How many false detections noise may give per image, on average.

    Returns
    -------
    int
        The length in pixels.

    Examples
    --------
    >>> minimal_length(512 * 512)
    12
    """
    pixels = whole_number("pixels", pixels, minimum=1)
    return paper.minimal_length(pixels, positive("epsilon", epsilon))
