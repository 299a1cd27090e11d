"""The "Helmholtz edges" that Cao compares with: pieces of level lines that are too contrasted."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Floats
from ..checks import positive
from ..curves import Curves
from ..images import check_image
from ..threads import count_workers
from .level_lines import level_lines_of
from .runs import maximal_runs
from .sampling import IMAGE_DELTA, cut_pieces, sample, take_census


def _gradient_norms(image: Floats) -> Floats:
    """At the centre of each cell of four pixels; -1 where one is missing."""
    falling, rising = image[1:, 1:] - image[:-1, :-1], image[:-1, 1:] - image[1:, :-1]
    return np.asarray(np.fmax(np.sqrt((falling**2 + rising**2) / 2), -1))


def contrasted_edges(
    image: ArrayLike,
    *,
    epsilon: float = 1.0,
    levels: Sequence[float] | Array | None = None,
    step: float | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Curves:
    """Find the pieces of level lines along which the gradient is too strong to be chance.

    Samples are 2 px apart. A piece of n samples whose weakest gradient norm is reached by a share p
    of the image's non-zero gradients has NFA = (number of pieces) p^n. In an image of two values, p is
    a share of all the gradients. `levels`, `step` and `mask`
    are those of `level_lines`. The result has `log_nfa`, `levels`, `sample_counts`, `contrasts` (that
    weakest norm, in the image's units per pixel) and `sources`, which index those level lines.

    References
    ----------
    Desolneux, Moisan and Morel, Edge Detection by Helmholtz Principle, JMIV 14(3), 2001.

    Examples
    --------
    >>> image = np.random.default_rng(0).normal(size=(64, 64))
    >>> image[:, 32:] += 20
    >>> contrasted_edges(image, levels=[10]).lengths > 60
    array([ True])
    """
    epsilon, workers = positive("epsilon", epsilon), count_workers(workers)
    checked = check_image(image, mask)
    lines = level_lines_of(checked, levels, step, workers)
    census = take_census(lines, IMAGE_DELTA, workers)
    samples = sample(census, 2, workers)

    norms = _gradient_norms(checked.counts)
    columns = samples.vertices.real.astype(np.int64).clip(0, norms.shape[1] - 1)
    rows = samples.vertices.imag.astype(np.int64).clip(0, norms.shape[0] - 1)
    distinct, ranks, counts = np.unique(norms, return_inverse=True, return_counts=True)
    # All the gradients of a mask are on its outline, which stands out only against the flat pixels.
    is_mask = not (
        (checked.counts > 0) & (checked.counts < 255) | (abs(checked.counts - 127.5) > 127.5)
    ).any()
    at_least = np.cumsum((counts * (distinct >= 0 if is_mask else distinct > 0))[::-1])[::-1]
    shares = np.where(distinct > 0, at_least / at_least.max(initial=1), np.inf)
    p = shares[ranks.reshape(norms.shape)[rows, columns]]

    sizes = np.where(lines.closed, census.counts, census.counts + 1)
    tests = int(np.where(lines.closed, sizes**2, sizes * (sizes + 1) // 2).sum())
    log_tests = math.log10(max(tests, 1))
    runs = maximal_runs(p, samples.offsets, samples.closed, log_tests, math.log10(epsilon), workers)
    runs = runs[runs["count"] > 1]  # one sample is no curve
    whole_loop = samples.closed[runs["curve"]] & (
        runs["count"] == sizes[samples.curves[runs["curve"]]]
    )
    weakest = np.searchsorted(-shares, -runs["p"], side="right") - 1
    return cut_pieces(
        lines,
        census,
        samples,
        runs,
        runs["first"].copy(),
        runs["first"] + runs["count"] - 1 + whole_loop,
        sample_counts=runs["count"].copy(),
        contrasts=distinct[weakest] * checked.scale.unit,
        kind="contrasted edges",
        parameters={"epsilon": epsilon} | lines.parameters,
        statistics={"subcurves": tests},
    )
