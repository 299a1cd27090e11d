"""The "Helmholtz edges" that Cao compares with: pieces of level lines that are too contrasted."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Complexes, Floats, Integers
from .._compute.checks import positive
from .._compute.jit import kernel
from .._compute.threads import count_workers
from ..geometry.sampling import IMAGE_DELTA, cut_pieces, sample, take_census
from ..image.checking import CheckedImage, check_image
from ..nfa.runs import maximal_runs
from ..results.curves import Curves
from ..topographic_map.level_lines import level_lines_of


@kernel
def _key_cells(image: Floats, keys: Integers) -> int:
    """For each cell of four pixels, the bits of its gradient norm as a float32, then its index.

    Such keys sort by norm, many times faster than an argsort. Flat cells and those with a missing
    pixel get no key. Returns the number of keys.
    """
    height, width = image.shape
    count = 0
    for y in range(height - 1):
        for x in range(width - 1):
            falling, rising = image[y + 1, x + 1] - image[y, x], image[y, x + 1] - image[y + 1, x]
            norm = np.float32(math.sqrt((falling * falling + rising * rising) / 2))
            keys[count] = np.int64(np.float32(norm).view(np.int32)) << 32 | y * width + x
            count += int(norm > 0)
    return count


@kernel
def _shares_at(
    keys: Integers, population: int, height: int, width: int, vertices: Complexes, p: Floats
) -> None:
    """For each vertex, the share of the population whose norm is at least that of its cell."""
    at_least, weaker = np.zeros(height * width, np.int32), 0
    for k in range(len(keys)):
        weaker = k if keys[k] >> 32 != keys[weaker] >> 32 else weaker
        at_least[keys[k] & 0xFFFFFFFF] = len(keys) - weaker
    for k in range(len(p)):
        x, y = min(int(vertices[k].real), width - 2), min(int(vertices[k].imag), height - 2)
        count = at_least[y * width + x]
        p[k] = count / population if count else math.inf


def _population(image: CheckedImage, non_zero: int) -> int:
    """All the gradients of a mask are on its outline, which stands out only against flat pixels."""
    two_values = np.count_nonzero(image.counts == 0) + np.count_nonzero(image.counts == 255)
    return max(image.valid_pixels, non_zero) if two_values == image.valid_pixels else non_zero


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

    keys, p = np.empty(checked.counts.size, np.int64), np.empty(len(samples.vertices))
    keys = keys[: _key_cells(checked.counts, keys)]
    keys.sort()
    population = _population(checked, len(keys))
    _shares_at(keys, population, *checked.shape, samples.vertices, p)

    sizes = np.where(lines.closed, census.counts, census.counts + 1)
    tests = int(np.where(lines.closed, sizes**2, sizes * (sizes + 1) // 2).sum())
    log_tests = math.log10(max(tests, 1))
    runs = maximal_runs(p, samples.offsets, samples.closed, log_tests, math.log10(epsilon), workers)
    runs = runs[runs["count"] > 1]  # one sample is no curve
    whole_loop = samples.closed[runs["curve"]] & (
        runs["count"] == sizes[samples.curves[runs["curve"]]]
    )
    weakest = keys[len(keys) - np.rint(runs["p"] * population).astype(np.int64)] >> 32
    return cut_pieces(
        lines,
        census,
        samples,
        runs,
        runs["first"].copy(),
        runs["first"] + runs["count"] - 1 + whole_loop,
        sample_counts=runs["count"].copy(),
        contrasts=weakest.astype(np.int32).view(np.float32).astype(np.float64) * checked.scale.unit,
        kind="contrasted edges",
        parameters={"epsilon": epsilon} | lines.parameters,
        statistics={"subcurves": tests},
    )
