"""The public function for centre lines."""

import itertools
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
from ...results.joining import concatenate
from .ends import END, find_ends
from .evidence import Model, count_tests, log_nfa, needed_score
from .graph import Network, join
from .profiles import fit_profiles
from .scale_space import HEADINGS, SIDE, Reader, ScaleSpace, build_scale_space, sample, sigma_of
from .selection import keep_lines, keep_networks
from .strokes import Strokes, cut_paths
from .tracing import trace

SIGNS = {None: (-1.0, 1.0), "dark": (-1.0,), "bright": (1.0,)}
MODEL = Model()
SMALLEST_SIDE = 8  # of an octave, which then has room for a line and its two sides
WIDEST_SCALE = 8  # a small image is halved up to this, for lines of some 30 px
COLOR_LEAD = 2.0  # JPEG rounds colour this many times as coarsely as grey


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
        *map_chunks(measure, curve_chunks(starts, workers, 1 << 8), workers), strict=True
    )
    counts = np.concatenate([np.diff(each) for each in offsets])
    return Strokes(join_rows(points), offsets_of(counts), join_rows(ends))


def _trace_network(
    pyramid: list[Octave],
    space: ScaleSpace,
    seeds: Array,
    sign: float,
    needed: float,
    is_alone: bool,
    workers: int,
) -> Network:
    """The lines of one polarity. The `gain` of their points becomes the score of their path."""
    read, steps = partial(sample, space, sign), trace(space, seeds, sign, MODEL, needed)
    strokes = keep_lines(
        read, _measure(pyramid, read, sign, steps, workers), both_polarities=not is_alone
    )
    # A path cannot count on a spot that it went through.
    paths, gains, scores = (
        strokes.points["path"],
        strokes.points["gain"],
        steps["score"][steps["parent"] < 0],
    )
    gains[:] = np.minimum(scores, np.bincount(paths, gains, len(scores)))[paths]
    strokes = keep_networks(strokes, gains[strokes.offsets[:-1]] >= needed)
    return join(strokes, read)


def _as_curves(network: Network, first: Octave, checked: CheckedImage, tests: int) -> Curves:
    """A network that was found in the pixels of the octave `first`, in those of the image."""
    points, offsets, nodes = network
    places = first.to_image(as_pairs(points["point"].copy()))
    scores = np.maximum.reduceat(points["gain"], offsets[:-1]).astype(float)
    return Curves(
        places.clip(-0.5, np.subtract(checked.shape[::-1], 0.5), places),
        offsets,
        point_columns={"widths": first.scale * points["width"].astype(float)},
        log_nfa=log_nfa(np.maximum(scores, 0), tests),
        nodes=nodes,
        scales=first.scale * 2 ** (means(points["level"], offsets).round().astype(np.int64) // 2),
        contrasts=abs(means(points["contrast"], offsets)) * checked.scale.unit,
        copy=False,
        **checked.frame,
    )


def _choose_octaves(pyramid: list[Octave], widest: float, workers: int) -> list[Octave]:
    if min(pyramid[0].plane.shape) < 3:
        return [Octave(np.zeros((3, 3)), 9)]
    pyramid = list(pyramid)
    while pyramid[-1].scale < WIDEST_SCALE and min(pyramid[-1].plane.shape) >= 2 * SMALLEST_SIDE:
        pyramid.append(pyramid[-1].halved(workers))
    return pyramid[:1] + [octave for octave in pyramid[1:] if 2 * octave.scale <= widest]


def _unseen_in_grey(seeds: Array, zoom: int, grey: ScaleSpace) -> Array:
    """The seeds of a colour, in pixels `zoom` times as wide, with more contrast than grey has there."""
    across = 1j * HEADINGS[seeds["heading"]] * sigma_of(seeds["level"])
    places = seeds["middle"][:, None] + np.outer(across, [-SIDE, 0, SIDE])
    levels = np.minimum(seeds["level"] + 2 * (zoom - 1), len(grey.levels) - 1)
    contrasts = sample(grey, 1.0, levels, zoom * places + (zoom - 1) * (0.5 + 0.5j)) @ [
        -0.5,
        1,
        -0.5,
    ]
    return seeds[abs(seeds["contrast"]) > COLOR_LEAD * (abs(contrasts) + ROUNDING)]


def ridges_in_pyramids(
    pyramids: list[list[Octave]],
    checked: CheckedImage,
    polarity: str | None,
    epsilon: float,
    workers: int,
    widest: float = math.inf,
) -> Curves:
    """`ridges` on the `channels` of a checked image, without the octaves for lines above `widest` px."""
    pyramids, signs = [_choose_octaves(each, widest, workers) for each in pyramids], SIGNS[polarity]
    tests = count_tests(
        2 * sum(octave.valid_pixels for each in pyramids for octave in each), len(signs)
    )
    spaces = [build_scale_space(pyramid, signs, workers) for pyramid in pyramids]
    tasks = list(itertools.product(range(len(pyramids)), signs))

    def find(index: int, _: int) -> Curves:
        channel, sign = tasks[index]
        pyramid, (space, seeds) = pyramids[channel], spaces[channel]
        seeds = seeds[sign * seeds["contrast"] > 0]
        if channel:
            seeds = _unseen_in_grey(seeds, pyramid[0].scale, spaces[0][0])
        needed, is_alone = needed_score(tests, epsilon), len(signs) == 1
        network = _trace_network(
            pyramid, space, seeds, sign, needed, is_alone, max(workers // len(signs), 1)
        )
        lines = _as_curves(network, pyramid[0], checked, tests)
        return lines._replace(
            nodes=len(tasks) * lines.nodes + index,
            is_bright=np.full(len(lines), sign > 0),
            channels=np.full(len(lines), channel),
        )

    lines = concatenate(map_chunks(find, [(k, k + 1) for k in range(len(tasks))], workers))
    return lines._replace(
        log_nfa=np.minimum(lines.log_nfa, math.log10(epsilon)),
        nodes=np.unique(lines.nodes, return_inverse=True)[1].reshape(-1, 2),
        kind="centre lines",
        parameters={"polarity": polarity, "epsilon": epsilon},
        statistics={"tests": tests},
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
    return ridges_in_pyramids([pyramid], checked, polarity, epsilon, workers)._replace(
        channels=None
    )
