"""The public function for centre lines."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, Floats, Integers, as_pairs, offsets_of
from ..._compute.checks import one_of, positive
from ..._compute.threads import count_workers, join_rows, map_chunks
from ...image.checking import CheckedImage, check_image
from ...image.pyramid import Octave, build_pyramid
from ...nfa.tails import LN_10
from ...results.curves import Curves
from .graph import find_contacts, join, label_groups, last_rows
from .measuring import Strokes, measure_strokes, prominences
from .scale_space import DIRECTIONS, ScaleSpace, build_scale_space
from .tracing import Model, trace

SIGNS = {None: (-1.0, 1.0), "dark": (-1.0,), "bright": (1.0,)}
LEAST_ELONGATION = 2.5
MOST_IMBALANCE = 0.75
MOST_TAPER = 0.2
LEAST_PROMINENCE = 0.5
MODEL = Model()


def _means(values: Array, offsets: Integers) -> Floats:
    return np.add.reduceat(values, offsets[:-1], dtype=float) / np.diff(offsets)


def _keep_lines(space: ScaleSpace, sign: float, strokes: Strokes) -> Strokes:
    """Drop the strokes that are steps, spots or the corners of filled shapes."""
    points, offsets, ends = strokes
    contacts = find_contacts(strokes)
    tips = np.where(contacts < 0, ends["tip"], points["point"][contacts])
    inner = _means(points["sigma"], offsets) * (np.diff(offsets) - 1)
    beyond = ((tips - points["point"][last_rows(offsets)]) * ends["direction"].conj()).real
    spans = np.maximum.reduceat(points["width"], offsets[:-1]) - np.minimum.reduceat(
        points["width"], offsets[:-1]
    )
    is_long = (
        inner + beyond.sum(axis=1) > LEAST_ELONGATION * _means(points["width"], offsets) + 3 * spans
    )
    is_balanced = abs(_means(points["balance"], offsets)) < MOST_IMBALANCE
    is_line = (
        is_balanced
        & (_means(points["contrast"], offsets) > 0)
        & (is_long | (contacts >= 0).all(axis=1))
    )
    is_line &= prominences(space, sign, strokes) > LEAST_PROMINENCE
    return strokes.take(np.flatnonzero(is_line))


def _network(
    pyramid: list[Octave], space: ScaleSpace, seeds: Array, sign: float, needed: float
) -> tuple[Array, Integers, Integers]:
    steps = trace(space, seeds, sign, MODEL, needed)
    strokes = _keep_lines(space, sign, measure_strokes(pyramid, space, sign, steps))
    points, scores = strokes.points, steps["score"][steps["parent"] < 0]
    scores = np.minimum(scores, np.bincount(points["path"], points["gain"], len(scores)))
    points["gain"] = scores[points["path"]]
    contacts, paths = find_contacts(strokes), points["path"][strokes.offsets[:-1]].astype(np.int64)
    touching, _ = np.nonzero(contacts >= 0)
    groups = label_groups(
        len(scores), paths[touching], points["path"][contacts[contacts >= 0]].astype(np.int64)
    )
    is_carried = np.bincount(groups, scores >= needed)[groups] > 0
    strokes = strokes.take(np.flatnonzero(is_carried[paths]))
    return join(strokes, find_contacts(strokes))


def ridges_in_pyramid(
    pyramid: list[Octave], checked: CheckedImage, polarity: str | None, epsilon: float, workers: int
) -> Curves:
    """`ridges` on an image that is already checked, and whose pyramid is built."""
    signs = SIGNS[polarity]
    if min(checked.shape) < 3:
        pyramid = [Octave(np.zeros((3, 3)), 9)]
    space, seeds = build_scale_space(pyramid, MODEL.seed, workers)
    tests = (
        max(2 * sum(octave.valid_pixels for octave in pyramid), 1)
        * DIRECTIONS
        // 2
        * len(signs)
        * 20
    )
    needed = math.log(tests / epsilon)
    networks = map_chunks(
        lambda k, _: _network(pyramid, space, seeds, signs[k], needed),
        [(k, k + 1) for k in range(len(signs))],
        workers,
    )
    points = join_rows([each[0] for each in networks])
    offsets = offsets_of(np.concatenate([np.diff(each[1]) for each in networks]))
    nodes = np.concatenate([len(signs) * each[2] + k for k, each in enumerate(networks)])
    scores = np.maximum.reduceat(points["gain"], offsets[:-1]).astype(float)
    return Curves(
        as_pairs(points["point"].copy()),
        offsets,
        point_columns={"widths": points["width"].astype(float)},
        log_nfa=math.log10(epsilon) - np.maximum(scores - needed, 0) / LN_10,
        nodes=np.unique(nodes, return_inverse=True)[1].reshape(-1, 2),
        scales=2 ** (_means(points["level"], offsets).round().astype(np.int64) // 2),
        contrasts=_means(points["contrast"], offsets) * checked.scale.unit,
        is_bright=np.repeat(np.array(signs) > 0, [len(each[2]) for each in networks]),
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
    """Find the centre lines of dark and bright lines, with their widths, as a graph."""
    polarity, epsilon = one_of("polarity", polarity, SIGNS), positive("epsilon", epsilon)
    workers = count_workers(workers)
    checked = check_image(image, mask, dtype=np.float32)
    pyramid = build_pyramid(Octave(checked.counts, checked.valid_pixels), workers)
    return ridges_in_pyramid(pyramid, checked, polarity, epsilon, workers)
