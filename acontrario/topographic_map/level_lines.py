"""The topographic map of Section 3: level lines of the bilinear interpolation of an image."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Complexes, Floats, Integers, as_pairs, offsets_of
from .._compute.checks import positive
from .._compute.threads import count_workers, curve_chunks, map_chunks, row_chunks
from ..image.checking import CheckedImage, check_image
from ..image.quantization import EXTREME_SHARE, ROUNDING, extremes
from ..image.resolution import measure_image_noise
from ..results.curves import Curves
from .tracing import (
    MOST_POINTS,
    count_crossings,
    list_entrances,
    new_workspace,
    rank_pixels,
    sort_by_level,
    trace,
)

DEFAULT_LEVELS = 50
MAX_LEVELS = 100_000
MAX_CROSSINGS = 200_000_000  # about 4 GB of points
POINTS_PER_CROSSING = 2  # room for the result, which grows in the rare case that it needs more


def _requested_levels(levels: ArrayLike | None, step: float | None, image: CheckedImage) -> Floats:
    """Sorted, in the image's units."""
    if levels is not None and step is not None:
        raise ValueError("levels and step were both given: pass one, or neither for 50 levels")
    if levels is not None:
        values = np.asarray(levels)
        if values.dtype.kind not in "buif" or values.ndim > 1 or not np.isfinite(values).all():
            raise ValueError(f"levels must be a sequence of finite numbers, not {levels!r}")
        if values.size > MAX_LEVELS:
            raise ValueError(f"levels has {values.size:,} values, over the limit of {MAX_LEVELS:,}")
        return np.unique(values.astype(np.float64))
    step = positive("step", step)
    low, high = image.scale.origin + image.scale.unit * np.array(extremes(image.counts.ravel()))
    if not low < high:
        return np.empty(0)
    if not (high - low) / step <= MAX_LEVELS:
        raise ValueError(
            f"step={step:g} gives {(high - low) / step:.3g} levels from {low:g} to {high:g}, "
            f"over the limit of {MAX_LEVELS:,}: pass a larger step"
        )
    return step * (math.floor(low / step) + np.arange(1.0, math.ceil((high - low) / step) + 2))


def _robust_range(image: CheckedImage) -> tuple[float, float]:
    """Without the few extreme pixels. All are ranked, so that a flipped image has the same range."""
    ignored = min(max(int(EXTREME_SHARE * image.valid_pixels), 8), image.valid_pixels // 50)
    if ignored:
        values = np.partition(image.counts, image.valid_pixels - 1 - ignored, axis=None)  # NaN last
        lower = values[: image.valid_pixels - ignored]
        high = lower[-1]
        lower.partition(ignored)
        if lower[ignored] < high:
            return float(lower[ignored]), float(high)
    return extremes(image.counts.ravel())


def _even_levels(image: CheckedImage) -> Floats:
    low, high = _robust_range(image)
    shares = (np.arange(DEFAULT_LEVELS) + 0.5) / DEFAULT_LEVELS - 0.5
    # A pixel on a level counts as above it, in the negative too. Drawing the levels in avoids such ties.
    return (low + high) / 2 + (high - low) * (1 - 1e-7) * shares if low < high else np.empty(0)


def _levels_between_labels(image: CheckedImage, given: Floats) -> Floats:
    """The fewest further levels that part every two neighbouring labels, however close their numbers."""
    pairs = []
    for counts in (image.counts, image.counts.T):
        border = abs(counts[1:] - counts[:-1]) > 0
        pairs.append(np.sort([counts[1:][border], counts[:-1][border]], axis=0))
    ends = np.hstack(pairs)
    lows, highs = ends[:, np.equal(*np.searchsorted(given, ends, side="right"))]
    levels = [-math.inf]
    borders, lengths = np.unique(highs + 1j * lows, return_counts=True)  # by their higher label
    for pair in borders[lengths > 4].tolist():  # a lone pixel is no region
        if pair.imag >= levels[-1]:
            levels.append(pair.real - min(image.step, pair.real - pair.imag) / 2)
    return np.array(levels[1:])


def _choose_levels(
    levels: ArrayLike | None, step: float | None, image: CheckedImage
) -> tuple[Floats, Floats]:
    """The levels in the image's units, and in counts."""
    origin, unit, whole = image.scale
    if levels is None and step is None:
        counts = _even_levels(image)
        if image.step > 1:
            counts = np.union1d(counts, _levels_between_labels(image, counts))
        return origin + unit * counts, counts
    values = _requested_levels(levels, step, image)
    with np.errstate(over="ignore"):
        counts = ((values - origin) / unit).clip(-1e100, 1e100)
    # A level such as 100/255 means the count 100, whatever the rounding of the division.
    error = 1e-12 * (1 + abs(counts) + abs(origin / unit))
    on_count = whole & (abs(counts - np.rint(counts)) < error)
    return values, np.where(on_count, np.rint(counts), counts)


def _rim(ranks: Array, has_holes: bool) -> Integers:
    """The valid pixels next to a missing one or to the frame."""
    height, width = ranks.shape
    if not has_holes:
        columns, rows = np.arange(1, width - 1), np.arange(1, height - 1) * width
        return np.unique(np.r_[columns + width, columns + rows[-1], rows + 1, rows + width - 2])
    missing = ranks < 0
    near = missing | np.roll(missing, 1, 0) | np.roll(missing, -1, 0)
    return np.flatnonzero((near | np.roll(near, 1, 1) | np.roll(near, -1, 1)) & ~missing)


def _find_seeds(
    framed: Array, has_holes: bool, levels: Floats, workers: int
) -> tuple[Integers, Array, Integers]:
    """Each level's number of crossings, the crossings to start from, and where each level's start."""
    ranks, width = np.empty(framed.shape, np.int32), framed.shape[1]

    def rank_rows(start: int, stop: int) -> None:
        rank_pixels(framed[start:stop].ravel(), levels, ranks[start:stop].ravel())

    map_chunks(rank_rows, row_chunks(framed.shape, workers), workers)
    changes = np.zeros((4, len(levels) + 1), np.int64)
    count_crossings(ranks.ravel(), width, changes)
    crossings = np.cumsum(changes.sum(axis=0))[:-1]
    if crossings.sum() > MAX_CROSSINGS:
        raise ValueError(
            f"the lines of these {len(levels):,} levels would cross {crossings.sum():,} pixel edges, "
            f"over the limit of {MAX_CROSSINGS:,}: pass a larger step, fewer levels or a smaller image"
        )
    entrances = list_entrances(ranks.ravel(), width, _rim(ranks, has_holes))
    return crossings, *sort_by_level(ranks.ravel(), width, entrances, len(levels))


def _trace_levels(
    framed: Array, has_holes: bool, levels: Floats, workers: int
) -> tuple[Complexes, list[tuple[Array, Array, Array]]]:
    """The points of all the lines, and what `trace` says of them for each range of levels.

    The threads trace one range each, far enough apart in the result's free room, and the gaps are
    then closed. Memory that is never written costs nothing.
    """
    crossings, seeds, starts = _find_seeds(framed, has_holes, levels, workers)
    chunks = curve_chunks(offsets_of(crossings), workers, grain=1 << 13)
    needs = [MOST_POINTS * crossings[start:stop].sum() + 1 for start, stop in chunks]
    rooms = [new_workspace(framed.size, crossings.max()) for _ in chunks[:workers]]
    size = POINTS_PER_CROSSING * crossings.sum() + len(rooms) * max(needs)
    points, total, lines = np.empty(size, np.complex128), 0, []

    def trace_chunk(chunk: int, place: int) -> tuple[Array, Array, Array]:
        room = rooms[chunk % workers]
        return trace(framed, levels, *chunks[chunk], seeds, starts, room, points[place:])

    for first in range(0, len(chunks), workers):
        *places, end = total + offsets_of(needs[first : first + workers])
        if end > len(points):
            points = np.concatenate([points[:total], np.empty(end, np.complex128)])
        lines += map_chunks(trace_chunk, list(enumerate(places, first)), workers)
        for place, (_, sizes, _) in zip(places, lines[first:], strict=True):
            count = sizes.sum()
            points[total : total + count] = points[place : place + count]
            total += count
    points.resize(total, refcheck=False)
    return points, lines


def level_lines_of(
    image: CheckedImage, levels: ArrayLike | None, step: float | None, workers: int
) -> Curves:
    """`level_lines` of an image that is already checked."""
    if image.scale.whole:  # half the memory, and so more of it in the processor's cache
        image = image._replace(counts=image.counts.astype(np.float32, copy=False))
    values, counts = _choose_levels(levels, step, image)
    noise, unit, frame = measure_image_noise(image, workers), image.scale.unit, image.frame
    statistics = {
        "noise_sigma": noise.sigma * unit,
        "noise_blur": noise.blur,
        "noise_spacing": noise.spacing,
        "quantization": ROUNDING * unit if image.step == 1 else 0.0,  # labels are exact
    }
    points = np.empty(0, np.complex128)
    lines = [(np.zeros(len(values), int), np.empty(0, int), np.empty(0))]
    if len(counts) and min(image.shape) > 1:
        has_holes = image.valid_pixels < image.counts.size
        framed = np.pad(image.counts, 1, constant_values=np.nan)
        del image
        points, lines = _trace_levels(framed, has_holes, counts, workers)
        del framed
    totals, sizes, rises = map(np.concatenate, zip(*lines, strict=True))
    return Curves(
        as_pairs(points),
        offsets_of(sizes),
        levels=np.repeat(values, totals),
        contrasts=rises * np.float64(unit),
        kind="level lines",
        parameters={"levels": values.tolist()},
        statistics=statistics,
        copy=False,
        **frame,
    )


def level_lines(
    image: ArrayLike,
    *,
    levels: Sequence[float] | Array | None = None,
    step: float | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Curves:
    """Trace the level lines of the image's bilinear interpolation.

    Lines run with the brighter side on their right, and end at the border and at missing pixels. They
    stay within 0.05 px of the true hyperbolas, but cut the corners of the staircase that rounding
    leaves at a whole level. A pixel equal to the level counts as above it.

    Parameters
    ----------
    image
        Grey, RGB or RGBA, of any real dtype.
    levels, step
        The grey levels, or a step whose multiples they are. The default is 50 levels spread evenly
        over the image's range, a few extreme pixels aside, so that dtype and units do not matter. A
        label image also gets the levels that part all its neighbouring labels.
    mask
        True where the pixel is valid.
    workers
        The number of threads. The default is every core.

    Returns
    -------
    Curves
        With `levels`, and `contrasts`, the mean step between the pixels that each line parts. Its
        `statistics` hold the image's noise and quantization, which detectors on the lines draw on.

    References
    ----------
    Cao, Contrast Invariant Detection of Good Continuations, Corners and Terminators, 2002, Section 3.

    Examples
    --------
    >>> lines = level_lines([[0, 4], [0, 4]], levels=[1, 3])
    >>> lines.levels, lines[0].tolist()
    (array([1., 3.]), [[0.25, 1.0], [0.25, 0.0]])
    """
    dtype = np.float32 if getattr(image, "dtype", None) in (np.uint8, np.uint16) else np.float64
    threads = count_workers(workers)
    return level_lines_of(check_image(image, mask, dtype=dtype), levels, step, threads)
