"""The public functions of Smooth Contours."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Floats
from ..._compute.checks import non_negative, one_of, positive, whole_number
from ..._compute.threads import count_workers
from ...image.checking import CheckedImage, check_image
from ...results.curves import Curves, as_curves, split_at_gaps
from .fast.regions import GAPS, WIDTHS
from .fast.search import minimal_steps, tabulate_z_needed
from .fast.validation import OFFSET, log_number_of_tests
from .plane import SEARCHES, Settings, candidates_of, detect_in_plane, difference_of
from .scales import detect_in_pyramid

MAX_SCALES = 12
DEFAULT_QUANTIZATION = 2.0  # in counts, as in the paper, to cover compression artifacts


def operator_index(width: float, gap: int) -> int:
    matches = [k for k, known in enumerate(WIDTHS) if abs(positive("width", width) - known) < 0.05]
    if not matches:
        raise ValueError(f"width must be √2 (1.41), 2 or 2√2 (2.83), not {width}")
    return 2 * matches[0] + int(one_of("gap", gap, GAPS))


def quantization_in_counts(quantization: float | None, image: CheckedImage) -> float:
    if quantization is None:
        return DEFAULT_QUANTIZATION
    return min(non_negative("quantization", quantization) / image.scale.unit, 1e35)


def _has_only_small_steps(counts: Floats) -> bool:
    steps = (abs(np.diff(counts, axis=axis)) for axis in (0, 1))
    largest = max(np.fmax.reduce(step, axis=None, initial=0) for step in steps)
    return bool(0 < largest <= DEFAULT_QUANTIZATION)


def _holds_small_labels(counts: Floats) -> bool:
    """Whether each value fills regions, unlike the shades along a blurred edge, and some are 1 or 2."""
    if not ((counts == 1) | (counts == 2)).any():
        return False
    values = np.nan_to_num(counts).clip(0, 255).astype(np.uint8)
    repeats = np.bincount(values[1:][values[1:] == values[:-1]], minlength=256)
    return bool((2 * repeats >= np.bincount(values.ravel(), minlength=256)).all())


def _warn_of_labels(image: CheckedImage) -> None:
    rows = image.counts[:: max(len(image.counts) // 8, 1)]  # which tell most images from labels
    steps = abs(rows[:, 1:] - rows[:, :-1])
    is_soft = not (steps > DEFAULT_QUANTIZATION).any()
    is_flat = np.count_nonzero(steps) < steps.size / 5 and (rows == 0).any()
    if (is_soft and _has_only_small_steps(image.counts)) or (
        is_flat and _holds_small_labels(image.counts)
    ):
        warnings.warn(
            "this image has steps no larger than the default quantization of "
            f"{DEFAULT_QUANTIZATION * image.scale.unit:g}, which are taken for rounding: "
            "if it is a label image, pass quantization=0",
            stacklevel=3,
        )


def smooth_contours(
    image: ArrayLike,
    *,
    epsilon: float = 1.0,
    quantization: float | None = None,
    candidates: Curves | Sequence[ArrayLike] | None = None,
    search: str = "fast",
    scales: int = 1,
    color: bool = False,
    widths: Sequence[float] = WIDTHS,
    gaps: Sequence[int] = GAPS,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Curves:
    """Find the contours that are locally circular arcs with one side significantly brighter.

    The image less its blur, D, is compared on the two sides of each arc by the Mann-Whitney test.
    Every point returned lies in a smooth segment whose operator has NFA <= `epsilon`.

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
        The result's `sources` then index them.
    search
        "fast" takes linear time. "published" is the paper's Algorithm 1. "exhaustive" tests every
        segment that could add a point. The last two are quadratic or worse in a chain's length.
    scales
        The number of octaves to analyse, to find blurred edges too. They share `epsilon`, and each
        edge is kept from the finest scale that finds it well. The result's `scales` are 1, 2, 4...
    color
        Also analyse two opponent-colour channels, which share `epsilon` with luminance. The result's
        `channels` are 0 for luminance, 1 with red on the right and green on the left, and 2 with
        blue on the right and yellow on the left. A noisy JPEG has stripes in its blocks of colour,
        which are found too unless `quantization` is raised.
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
        that validate them, and `log_nfa` the best of each contour's arcs.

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
    scales = whole_number("scales", scales, minimum=1, maximum=MAX_SCALES)
    color = bool(one_of("color", color, (False, True)))
    if candidates is not None and (scales > 1 or color):
        raise ValueError(
            "candidates belong to one scale and one channel: leave out scales and color"
        )
    checked = check_image(image, mask, color=color)
    quantum = quantization_in_counts(quantization, checked)
    settings = Settings(
        math.log10(epsilon),
        OFFSET * quantum,
        sum(1 << operator for operator in operators),
        search,
        count_workers(workers),
    )
    if quantization is None:
        _warn_of_labels(checked)

    pieces = None if candidates is None else split_at_gaps(as_curves(candidates, "candidates"))
    if scales > 1 or color:
        contours, tested = detect_in_pyramid(checked, scales, settings)
    else:
        contours, tested = detect_in_plane(checked.counts, checked.valid_pixels, settings, pieces)
    sources = None if pieces is None else pieces.sources[contours.sources]
    parameters: dict[str, Any] = {
        "epsilon": epsilon,
        "quantization": quantum * checked.scale.unit,
        "search": search,
        "scales": scales,
        "color": color,
        "widths": sorted({WIDTHS[operator // 2] for operator in operators}),
        "gaps": sorted({operator % 2 for operator in operators}),
    }
    return contours._replace(
        sources=sources,
        kind="smooth contours",
        parameters=parameters,
        statistics={"arcs_tested": tested},
        **checked.frame,
    )


def edge_curves(
    image: ArrayLike, *, mask: ArrayLike | None = None, workers: int | None = None
) -> Curves:
    """The candidates of Smooth Contours: Canny's edges with no threshold, chained and sub-pixel.

    >>> noise = np.random.default_rng(0).normal(size=(64, 64))
    >>> len(edge_curves(noise)) > 50, len(smooth_contours(noise))
    (True, 0)
    """
    checked = check_image(image, mask)
    chains = candidates_of(checked.counts, checked.valid_pixels, count_workers(workers))
    return chains._replace(kind="edge curves", **checked.frame)


def difference_image(
    image: ArrayLike, *, mask: ArrayLike | None = None, workers: int | None = None
) -> Floats:
    """D = J - G * J, the image less its blur, in the image's units and NaN where it is missing."""
    checked = check_image(image, mask)
    return checked.scale.unit * difference_of(
        checked.counts, checked.valid_pixels, count_workers(workers)
    )


def minimal_length(pixels: int, *, epsilon: float = 1.0) -> int:
    """Equation (12): the shortest arc that can be meaningful in an image of so many pixels.

    >>> minimal_length(512 * 512)
    12
    """
    log_tests = log_number_of_tests(whole_number("pixels", pixels, minimum=1))
    return minimal_steps(tabulate_z_needed(log_tests, math.log10(positive("epsilon", epsilon))))
