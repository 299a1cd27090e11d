"""The public function for centre lines."""

import math
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, as_pairs, means, offsets_of
from ..._compute.checks import one_of, positive
from ..._compute.threads import count_workers, curve_chunks, join_rows, map_chunks
from ...image.checking import CheckedImage, check_image
from ...image.pyramid import Octave, build_pyramid
from ...image.quantization import ROUNDING
from ...results.curves import Curves
from ...results.joining import concatenate
from .channels import Channel, list_channels
from .ends import END, find_ends
from .evidence import Model, count_tests, log_nfa, needed_score
from .graph import Network, join
from .profiles import fit_profiles
from .scale_space import Reader, sample
from .selection import keep_lines, keep_networks
from .strokes import Strokes, cut_paths
from .tracing import trace

SIGNS = {None: (-1.0, 1.0), "dark": (-1.0,), "bright": (1.0,)}
MODEL = Model()


def _measure(channel: Channel, read: Reader, sign: float, steps: Array, workers: int) -> Strokes:
    """The strokes of the paths, with their centres, widths and ends."""
    first, starts = channel.pyramid[0], np.append(np.flatnonzero(steps["parent"] < 0), len(steps))
    noise = max(first.noise.spread, ROUNDING / 2)

    def measure(start: int, stop: int) -> Strokes:
        points, offsets = cut_paths(
            read, steps[starts[start] : starts[stop]], noise, MODEL.branch_cost
        )
        points["path"] += start
        if not len(points):
            return Strokes(points, offsets, np.empty((0, 2), END))
        fit_profiles(channel.pyramid, sign, points, offsets)
        return Strokes(points, offsets, find_ends(read, first, points, offsets, noise))

    parts = map_chunks(measure, curve_chunks(starts, workers, 1 << 8), workers)
    points, offsets, ends = zip(*parts, strict=True)
    counts = np.concatenate([np.diff(each) for each in offsets])
    return Strokes(join_rows(points), offsets_of(counts), join_rows(ends))


def _find_network(
    channel: Channel, sign: float, needed: float, is_alone: bool, workers: int
) -> Network:
    """The lines of one polarity. The `gain` of their points becomes the score of their path."""
    read = partial(sample, channel.space, sign)
    steps = trace(channel.space, channel.seeds, sign, MODEL, needed)
    strokes = _measure(channel, read, sign, steps, workers)
    strokes = keep_lines(read, strokes, is_alone=is_alone, is_print=channel.is_print)
    # A path cannot count on a spot that it went through.
    paths, gains = strokes.points["path"], strokes.points["gain"]
    scores = steps["score"][steps["parent"] < 0]
    gains[:] = np.minimum(scores, np.bincount(paths, gains, len(scores)))[paths]
    strokes = keep_networks(strokes, gains[strokes.offsets[:-1]] >= needed)
    return join(strokes, read)


def _as_curves(network: Network, first: Octave, checked: CheckedImage, tests: int) -> Curves:
    """A network that was found in the pixels of the octave `first`, in those of the image."""
    points, offsets, nodes = network
    places = first.to_image(as_pairs(points["point"].copy()))
    scores = np.maximum.reduceat(points["gain"], offsets[:-1]).astype(float)
    scales = first.scale * 2 ** (means(points["level"], offsets).round() // 2)
    return Curves(
        places.clip(-0.5, np.subtract(checked.shape[::-1], 0.5), places),
        offsets,
        point_columns={"widths": first.scale * points["width"].astype(float)},
        log_nfa=log_nfa(np.maximum(scores, 0), tests),
        nodes=nodes,
        scales=np.ceil(scales).astype(np.int64),
        contrasts=abs(means(points["contrast"], offsets)) * checked.scale.unit,
        heights=means(points["contrast"] * (1 - abs(points["imbalance"])), offsets)
        * checked.scale.unit,
        copy=False,
        **checked.frame,
    )


def ridges_in_pyramids(
    pyramids: list[list[Octave]],
    checked: CheckedImage,
    polarity: str | None,
    epsilon: float,
    workers: int,
    widest: float = math.inf,
) -> Curves:
    """`ridges` on the `channels` of a checked image, without the octaves for lines above `widest` px.

    The lines also have `heights`, their contrast with the side that is more like them.
    """
    signs = SIGNS[polarity]
    channels = list_channels(pyramids, signs, widest, workers)
    pixels = sum(octave.valid_pixels for channel in channels for octave in channel.pyramid)
    tests, tasks = count_tests(2 * pixels, len(signs)), [*product(range(len(channels)), signs)]
    needed, own_workers = needed_score(tests, epsilon), max(workers // len(signs), 1)

    def find(task: int, _: int) -> Curves:
        index, sign = tasks[task]
        network = _find_network(channels[index], sign, needed, len(signs) == 1, own_workers)
        lines = _as_curves(network, channels[index].pyramid[0], checked, tests)
        return lines._replace(
            nodes=len(tasks) * lines.nodes + task,
            is_bright=np.full(len(lines), sign > 0),
            channels=np.full(len(lines), index),
        )

    found = map_chunks(find, [(k, k + 1) for k in range(len(tasks))], workers)
    channels.clear()  # to make room for the copy
    lines = concatenate(found)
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
    lines = ridges_in_pyramids([pyramid], checked, polarity, epsilon, workers)
    return lines.with_columns(channels=None, heights=None)
