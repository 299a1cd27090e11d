"""The public function for centre lines."""

import math
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, as_pairs, means, offsets_of
from ..._compute.checks import one_of, positive
from ..._compute.threads import count_workers, curve_chunks, join_rows, map_chunks
from ...image.checking import CheckedImage, check_image
from ...image.noise import ROUNDING
from ...image.pyramid import Octave, build_pyramid
from ...results.curves import Curves
from .ends import END, find_ends
from .evidence import Model, count_tests, log_nfa, needed_score
from .graph import Network, join
from .profiles import fit_profiles
from .scale_space import Reader, build_scale_space, sample
from .selection import keep_lines, keep_networks
from .strokes import Strokes, cut_paths
from .tracing import trace

SIGNS = {None: (-1.0, 1.0), "dark": (-1.0,), "bright": (1.0,)}
MODEL = Model()
SMALLEST_SIDE = 8  # of an octave, which then has room for a line and its two sides
WIDEST_SCALE = 8  # a small image is halved up to this, for lines of some 30 px


def _measure(
    pyramid: list[Octave], read: Reader, sign: float, steps: Array, workers: int
) -> Strokes:
    """The strokes of the paths, with their centres, widths and ends."""
    shape = pyramid[0].plane.shape
    noise = max(pyramid[0].noise.spread, ROUNDING / 2)
    starts = np.append(np.flatnonzero(steps["parent"] < 0), len(steps))

    def measure(first: int, stop: int) -> Strokes:
        own = steps[starts[first] : starts[stop]]
        points, offsets = cut_paths(read, own, noise, MODEL.branch_cost)
        points["path"] += first
        if not len(points):
            return Strokes(points, offsets, np.empty((0, 2), END))
        fit_profiles(pyramid, sign, points, offsets)
        return Strokes(points, offsets, find_ends(read, shape, points, offsets, noise))

    points, offsets, ends = zip(
        *map_chunks(measure, curve_chunks(starts, workers, 1 << 10), workers), strict=True
    )
    counts = np.concatenate([np.diff(each) for each in offsets])
    return Strokes(join_rows(points), offsets_of(counts), join_rows(ends))


def _find_networks(
    pyramid: list[Octave], signs: tuple[float, ...], needed: float, workers: int
) -> list[Network]:
    """The lines of each polarity. The `gain` of their points becomes the score of their path."""
    space, seeds = build_scale_space(pyramid, signs, workers)

    def find(index: int, _: int) -> Network:
        sign, own_workers = signs[index], max(workers // len(signs), 1)
        read, steps = partial(sample, space, sign), trace(space, seeds, sign, MODEL, needed)
        strokes = _measure(pyramid, read, sign, steps, own_workers)
        strokes = keep_lines(read, strokes, both_polarities=len(signs) > 1)
        # A path cannot count on a spot that it went through.
        points, scores = strokes.points, steps["score"][steps["parent"] < 0]
        scores = np.minimum(scores, np.bincount(points["path"], points["gain"], len(scores)))
        points["gain"] = scores[points["path"]]
        return join(keep_networks(strokes, points["gain"][strokes.offsets[:-1]] >= needed), read)

    return map_chunks(find, [(k, k + 1) for k in range(len(signs))], workers)


def _choose_octaves(pyramid: list[Octave], widest: float, workers: int) -> list[Octave]:
    if min(pyramid[0].plane.shape) < 3:
        return [Octave(np.zeros((3, 3)), 9)]
    pyramid = list(pyramid)
    while pyramid[-1].scale < WIDEST_SCALE and min(pyramid[-1].plane.shape) >= 2 * SMALLEST_SIDE:
        pyramid.append(pyramid[-1].halved(workers))
    return pyramid[:1] + [octave for octave in pyramid[1:] if 2 * octave.scale <= widest]


def ridges_in_pyramid(
    pyramid: list[Octave],
    checked: CheckedImage,
    polarity: str | None,
    epsilon: float,
    workers: int,
    widest: float = math.inf,
) -> Curves:
    """`ridges` on a checked image and its pyramid, without the octaves for lines above `widest` px."""
    pyramid, signs = _choose_octaves(pyramid, widest, workers), SIGNS[polarity]
    tests = count_tests(2 * sum(octave.valid_pixels for octave in pyramid), len(signs))
    networks = _find_networks(pyramid, signs, needed_score(tests, epsilon), workers)
    points = join_rows([each.points for each in networks])
    offsets = offsets_of(np.concatenate([np.diff(each.offsets) for each in networks]))
    nodes = np.concatenate([len(signs) * each.nodes + k for k, each in enumerate(networks)])
    scores = np.maximum.reduceat(points["gain"], offsets[:-1]).astype(float)
    return Curves(
        as_pairs(points["point"].copy()).clip(-0.5, np.subtract(checked.shape[::-1], 0.5)),
        offsets,
        point_columns={"widths": points["width"].astype(float)},
        log_nfa=np.minimum(log_nfa(np.maximum(scores, 0), tests), math.log10(epsilon)),
        nodes=np.unique(nodes, return_inverse=True)[1].reshape(-1, 2),
        scales=2 ** (means(points["level"], offsets).round().astype(np.int64) // 2),
        contrasts=abs(means(points["contrast"], offsets)) * checked.scale.unit,
        is_bright=np.repeat(np.array(signs) > 0, [len(each.nodes) for each in networks]),
        kind="centre lines",
        parameters={"polarity": polarity, "epsilon": epsilon},
        statistics={"tests": tests},
        copy=False,
        **checked.frame,
    )


def ridges(
    image: ArrayLike,
    *,
    polarity: str | None = None,
    epsilon: float = 1.0,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Curves:
    """Find the centre lines of vessels, cracks, fibres and pen strokes, with their widths.

    A line is a path that stays darker, or brighter, than both of its sides for longer than the
    noise around it would allow. Each is found once, at its own scale. An edge is no line, and
    neither is a spot or the corner of a filled shape.

    Parameters
    ----------
    image
        (H, W) grey, RGB or RGBA, of any real dtype. NaN and masked pixels are missing.
    polarity
        "dark" or "bright" for lines of that kind alone. By default, both.
    epsilon
        How many false lines noise may give per image, on average.
    mask
        True where the pixel is valid.
    workers
        Threads to use, by default all cores. The result does not depend on it.

    Returns
    -------
    Curves
        Sub-pixel (x, y) curves that run from one junction or free end to the next, with `widths` in
        pixels at every point. `nodes` numbers the two ends of each curve, so that curves which meet
        have a number in common. A curve also has `is_bright`, `contrasts` in the image's units,
        `scales` (1, 2, 4...) and `log_nfa`, which is log10(`epsilon`) for a faint branch that is
        meaningful only as a part of its network.

    References
    ----------
    The bar with two unequal sides is from Steger, An Unbiased Detector of Curvilinear Structures,
    IEEE Transactions on Pattern Analysis and Machine Intelligence 20(2), 1998.

    Examples
    --------
    >>> image = np.full((80, 120), 200)
    >>> image[38:42, 10:110] = image[10:70, 58:62] = 50
    >>> lines = ridges(image)
    >>> print(len(lines), lines.lengths.sum().round(), np.median(lines.widths).round())
    4 160.0 4.0
    >>> print(np.sort(np.bincount(lines.nodes.ravel())))  # four free ends and a crossing
    [1 1 1 1 4]
    """
    polarity, epsilon = one_of("polarity", polarity, SIGNS), positive("epsilon", epsilon)
    workers = count_workers(workers)
    checked = check_image(image, mask, dtype=np.float32)
    pyramid = build_pyramid(Octave(checked.counts, checked.valid_pixels), workers)
    return ridges_in_pyramid(pyramid, checked, polarity, epsilon, workers)
