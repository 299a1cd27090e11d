"""The "Helmholtz edges" that Cao compares with: pieces of level lines that are too contrasted."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Complexes, Floats, Integers, offsets_of
from .._compute.checks import positive
from .._compute.jit import kernel, subkernel, unsigned
from .._compute.threads import count_workers, join_rows
from ..geometry.pieces import cut_pieces, list_pieces, vertex_indices
from ..geometry.sampling import IMAGE_DELTA, Samples, map_samples, prepare_sampling
from ..image.checking import CheckedImage, check_image
from ..image.quantization import ROUNDING
from ..nfa.runs import maximal_runs
from ..results.curves import Curves
from ..topographic_map.level_lines import level_lines_of

DROPPED_BITS = 15  # of a norm as a float32, which leaves bins that are under 0.4% wide
# A level line winds about a clump of noise within this many independent samples.
# `benchmarks/false_alarms.py` finds it: it is the least that keeps every noise well under ε.
CLUMP = 4
LEAST_RISE = ROUNDING + 1  # JPEG turns shading into steps of Q counts, so an edge rises by more


@subkernel
def _gradient_norm(image: Floats, x: int, y: int) -> float:
    """In the cell of four pixels whose first is (x, y). It is NaN if one of them is missing."""
    top, bottom, left, right = unsigned(y), unsigned(y + 1), unsigned(x), unsigned(x + 1)
    falling = image[bottom, right] - image[top, left]
    rising = image[top, right] - image[bottom, left]
    return math.sqrt((falling * falling + rising * rising) / 2)


@kernel
def _count_norms(image: Floats, histogram: Integers) -> None:
    height, width = image.shape
    for y in range(height - 1):
        for x in range(width - 1):
            norm = _gradient_norm(image, x, y)
            if norm == norm:
                histogram[np.float32(norm).view(np.int32) >> DROPPED_BITS] += 1


@subkernel
def _rise(image: Floats, x: int, y: int) -> float:
    """The range of the 4 by 4 pixels around a cell."""
    low, high = np.inf, -np.inf
    for row in range(max(y - 1, 0), min(y + 3, len(image))):
        for value in image[row, max(x - 1, 0) : x + 3]:
            low, high = value if value < low else low, value if value > high else high
    return high - low


@kernel
def _norms_at(image: Floats, vertices: Complexes, least_rise: float, norms: Array) -> None:
    """They are 0 where a pixel is missing, or the image rises by less."""
    height, width = image.shape
    for k, vertex in enumerate(vertices):
        x, y = min(int(vertex.real), width - 2), min(int(vertex.imag), height - 2)
        norm = _gradient_norm(image, x, y)
        rises = norm >= least_rise or (norm > 0 and _rise(image, x, y) >= least_rise)
        norms[k] = norm if rises else 0


def _probabilities(checked: CheckedImage, published: bool) -> Floats:
    """For each bin of gradient norms, the share of cells that reach it; inf for no contrast."""
    histogram = np.zeros(1 << 31 - DROPPED_BITS, np.int64)
    _count_norms(checked.counts, histogram)
    histogram[0] *= not published
    p = np.cumsum(histogram[::-1])[::-1] / max(histogram.sum(), 1)
    # Rounding alone makes a step of one count.
    weakest = np.float32(0 if published else ROUNDING / 2)
    p[: 1 + (weakest.view(np.int32) >> DROPPED_BITS)] = np.inf
    if checked.step > 1 and not published:  # how far apart two labels are says nothing
        p[p < np.inf] = p[p < np.inf][0]
    return p


def _independent_samples(vertices: Complexes, counts: Integers, spacing: float) -> Floats:
    """How many samples of each run count, if noise is independent at this spacing.

    A line that winds about one clump of noise meets the same pixels again and again. So a run counts
    no more than twice the distance that it reaches beyond a clump.
    """
    starts = offsets_of(counts)[:-1]
    centres = np.add.reduceat(vertices, starts) / counts
    diameters = 2 * np.maximum.reduceat(abs(vertices - np.repeat(centres, counts)), starts)
    return np.minimum(counts * IMAGE_DELTA / spacing, 2 * (diameters / spacing - CLUMP))


def contrasted_edges(
    image: ArrayLike,
    *,
    epsilon: float = 1.0,
    levels: Sequence[float] | Array | None = None,
    step: float | None = None,
    published: bool = False,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Curves:
    """Find the pieces of level lines along which the gradient is too strong to be chance.

    Samples are 2 px apart. If a share p of the image's gradients are as strong as a piece's weakest,
    and n of its samples are independent, it has NFA = (number of pieces) p^n. The image must also
    rise across it by more than the steps that JPEG leaves in shading.

    Parameters
    ----------
    image, levels, step, mask, workers
        As for `level_lines`.
    epsilon
        How many false detections noise may give, on average.
    published
        Take every sample to be independent, and p among the non-zero gradients, as the authors do.
        That finds dozens of edges in white noise, and none in a drawing.

    Returns
    -------
    Curves
        With `log_nfa`, `levels`, `sample_counts`, `contrasts` (the weakest gradient norm, in the
        image's units per pixel) and `sources`, which index the level lines.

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
    epsilon, threads = positive("epsilon", epsilon), count_workers(workers)
    checked = check_image(image, mask)
    lines = level_lines_of(checked, levels, step, threads)
    sampling = prepare_sampling(lines, IMAGE_DELTA, None, threads)
    chosen, counts = sampling.count_samples()
    tests = int(np.where(lines.closed[chosen], counts**2, (counts + 1) * (counts + 2) // 2).sum())
    log_tests, log_epsilon = math.log10(max(tests, 1)), math.log10(epsilon)
    p = _probabilities(checked, published)
    spacing = max(IMAGE_DELTA, lines.statistics["noise_spacing"])

    def find(samples: Samples) -> Array:
        norms = np.empty(len(samples.vertices), np.float32)
        _norms_at(checked.counts, samples.vertices, 0.0 if published else LEAST_RISE, norms)
        items = p[norms.view(np.int32) >> DROPPED_BITS]
        runs = maximal_runs(items, samples.offsets, samples.closed, log_tests, log_epsilon)
        curves, firsts, counts = runs["curve"], runs["first"], runs["count"]
        along = vertex_indices(samples, curves, firsts, counts)
        if not published:
            independent = _independent_samples(samples.vertices[along], counts, spacing)
            runs["log_nfa"] = log_tests + independent * np.log10(runs["p"])
        whole_loop = samples.closed[curves] & (counts == np.diff(samples.offsets)[curves] - 1)
        pieces = list_pieces(sampling, samples, runs, firsts, counts - 1 + whole_loop)
        pieces["samples"] = counts
        pieces["value"] = np.minimum.reduceat(norms[along], offsets_of(counts)[:-1])
        return pieces[(counts > 1) & (runs["log_nfa"] <= log_epsilon)]  # one sample is no curve

    pieces = join_rows(map_samples(find, sampling, 2, threads))
    return cut_pieces(
        sampling,
        pieces,
        sample_counts=pieces["samples"].copy(),
        contrasts=pieces["value"] * checked.scale.unit,
        kind="contrasted edges",
        parameters={"epsilon": epsilon, "published": bool(published)} | lines.parameters,
        statistics={"subcurves": tests},
    )
