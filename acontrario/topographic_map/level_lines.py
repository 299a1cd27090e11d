"""The topographic map of Section 3: level lines of the bilinear interpolation of an image."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Complexes, Floats, Integers, as_pairs, offsets_of
from .._compute.checks import positive
from .._compute.threads import count_workers, curve_chunks, map_chunks, row_chunks
from ..image.checking import CheckedImage, check_image
from ..image.resolution import measure_image_noise
from ..image.quantization import EXTREME_SHARE, ROUNDING, extremes
from ..results.curves import Curves
from .tracing import (
    MOST_POINTS_PER_CELL,
    count_crossings,
    list_entrances,
    rank_pixels,
    sort_by_level,
    trace,
)

DEFAULT_LEVELS = 50
MAX_LEVELS = 100_000
MAX_CROSSINGS = 200_000_000  # about 4 GB of points
REMEDY = "pass a larger step, fewer levels or a smaller image"


def _requested_levels(levels: ArrayLike | None, step: float | None, image: CheckedImage) -> Floats:
    """Sorted, in the image's units."""
    if levels is not None and step is not None:
        raise ValueError(
            "levels and step were both given: pass one, or neither for about 50 levels"
        )
    if levels is not None:
        values = np.asarray(levels)
        if values.dtype.kind not in "buif" or values.ndim > 1 or not np.isfinite(values).all():
            raise ValueError(f"levels must be a sequence of finite numbers, not {levels!r}")
        if values.size > MAX_LEVELS:
            raise ValueError(f"levels has {values.size:,} values, over the limit of {MAX_LEVELS:,}")
        return np.unique(values.astype(np.float64))
    step = positive("step", step)
    low, high = (
        image.scale.origin + image.scale.unit * end for end in extremes(image.counts.ravel())
    )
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
        high, lower = (
            values[image.valid_pixels - 1 - ignored],
            values[: image.valid_pixels - ignored],
        )
        lower.partition(ignored)
        if lower[ignored] < high:
            return float(lower[ignored]), float(high)
    return extremes(image.counts.ravel())


def _even_levels(image: CheckedImage) -> Floats:
    low, high = _robust_range(image)
    shares = (np.arange(DEFAULT_LEVELS) + 0.5) / DEFAULT_LEVELS - 0.5
    # A pixel on a level counts as above it, in the negative too. Drawing the levels in avoids such ties.
    return (low + high) / 2 + (high - low) * (1 - 1e-7) * shares if low < high else np.empty(0)


def _levels_between_labels(image: CheckedImage) -> Floats:
    """The fewest levels that part every two neighbouring labels, however close their numbers."""
    pairs = []
    for counts in (image.counts, image.counts.T):
        border = abs(counts[1:] - counts[:-1]) > 0
        pairs.append(np.sort([counts[1:][border], counts[:-1][border]], axis=0))
    lows, highs = np.hstack(pairs)
    levels = [-math.inf]
    for pair in np.unique(highs + 1j * lows).tolist():  # in order of the higher label
        if pair.imag >= levels[-1]:
            levels.append(pair.real - min(image.step, pair.real - pair.imag) / 2)
    return np.array(levels[1:])


def _choose_levels(
    levels: ArrayLike | None, step: float | None, image: CheckedImage
) -> tuple[Floats, Floats]:
    """The levels in the image's units, and in counts."""
    origin, unit, whole = image.scale
    if levels is None and step is None:
        counts = _levels_between_labels(image) if image.step > 1 else _even_levels(image)
        return origin + unit * counts, counts
    values = _requested_levels(levels, step, image)
    with np.errstate(over="ignore"):
        counts = ((values - origin) / unit).clip(-1e100, 1e100)
    # A level such as 100/255 means the count 100, whatever the rounding of the division.
    on_count = whole & (
        abs(counts - np.rint(counts)) < 1e-12 * (1 + abs(counts) + abs(origin / unit))
    )
    return values, np.where(on_count, np.rint(counts), counts)


def _rim(ranks: Array, has_holes: bool) -> Integers:
    """The valid pixels next to a missing one or to the frame."""
    height, width = ranks.shape
    if not has_holes:
        index = np.arange(1, width - 1), np.arange(1, height - 1) * width
        return np.unique(
            np.concatenate(
                [index[0] + width, index[0] + index[1][-1], index[1] + 1, index[1] + width - 2]
            )
        )
    missing = ranks < 0
    near = missing | np.roll(missing, 1, 0) | np.roll(missing, -1, 0)
    return np.flatnonzero((near | np.roll(near, 1, 1) | np.roll(near, -1, 1)) & ~missing)


def _trace_levels(
    image: CheckedImage, levels: Floats, workers: int
) -> tuple[Floats, Integers, Integers]:
    """The points and offsets of the lines, and the index of each one's level."""
    framed = np.pad(image.counts, 1, constant_values=np.nan)
    ranks, width = np.empty(framed.shape, np.int32), framed.shape[1]
    map_chunks(
        lambda start, stop: rank_pixels(
            framed[start:stop].ravel(), levels, ranks[start:stop].ravel()
        ),
        row_chunks(framed.shape, workers),
        workers,
    )
    changes = np.zeros((4, len(levels) + 1), np.int64)
    count_crossings(ranks.ravel(), width, changes)
    crossings = np.cumsum(changes.sum(axis=0))[:-1]
    if crossings.sum() > MAX_CROSSINGS:
        raise ValueError(
            f"the lines of these {len(levels):,} levels would cross {crossings.sum():,} pixel edges, "
            f"over the limit of {MAX_CROSSINGS:,}: {REMEDY}"
        )
    entrances = list_entrances(
        ranks.ravel(), width, _rim(ranks, image.valid_pixels < image.counts.size)
    )
    seeds, starts = sort_by_level(ranks.ravel(), width, entrances, len(levels))
    del entrances

    def trace_chunk(start: int, stop: int) -> tuple[Complexes, Integers, Integers]:
        points = np.empty(
            (MOST_POINTS_PER_CELL + 1) * crossings[start:stop].sum() + 1, np.complex128
        )
        most = crossings[start:stop].max()
        ends, indices, rises = trace(
            framed, ranks.ravel(), levels, (start, stop), seeds, starts, most, points
        )
        points.resize(ends[-1] if len(ends) else 0, refcheck=False)
        return points, np.diff(ends, prepend=0), indices, rises

    parts = map_chunks(
        trace_chunk, curve_chunks(offsets_of(crossings), workers, grain=1 << 13), workers
    )
    counts = np.concatenate([part[1] for part in parts])
    indices = np.concatenate([part[2] for part in parts])
    rises = np.concatenate([part[3] for part in parts])
    bounds = offsets_of([len(part[0]) for part in parts])
    points = np.empty(bounds[-1], np.complex128)

    def move(part: int, _: int) -> None:  # each part is freed as it is copied, to halve the peak
        points[bounds[part] : bounds[part + 1]] = parts[part][0]
        parts[part][0].resize(0, refcheck=False)

    map_chunks(move, [(part, part + 1) for part in range(len(parts))], workers)
    return as_pairs(points), offsets_of(counts), indices, rises


def level_lines_of(
    image: CheckedImage, levels: ArrayLike | None, step: float | None, workers: int
) -> Curves:
    values, counts = _choose_levels(levels, step, image)
    low, high = extremes(image.counts.ravel())
    noise = measure_image_noise(image, high - low, workers)
    if len(counts) and min(image.shape) > 1:
        points, offsets, indices, rises = _trace_levels(image, counts, workers)
    else:
        points, offsets, indices, rises = (
            np.empty((0, 2)),
            offsets_of([]),
            np.empty(0, np.int64),
            np.empty(0),
        )
    return Curves(
        points,
        offsets,
        levels=values[indices],
        contrasts=rises * np.float64(image.scale.unit),
        statistics={
            "noise_sigma": noise.sigma * image.scale.unit,
            "noise_blur": noise.blur,
            "noise_spacing": noise.spacing,
            "quantization": ROUNDING * image.scale.unit if image.step == 1 else 0.0,
        },
        kind="level lines",
        parameters={"levels": values.tolist()},
        copy=False,
        **image.frame,
    )


def level_lines(
    image: ArrayLike,
    *,
    levels: Sequence[float] | Array | None = None,
    step: float | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> Curves:
    """The level lines of the image's bilinear interpolation, each with its level in `levels`.

    Lines run with the brighter side on their right, stay within 0.05 px of the true hyperbolas, and
    end at the border and at missing pixels. A pixel equal to the level counts as above it.

    Parameters
    ----------
    levels, step
        The grey levels, or a step whose multiples they are. The default is 50 levels spread evenly
        over the image's range, a few extreme pixels aside, so that dtype and units do not matter.
    mask
        True where the pixel is valid.

    Examples
    --------
    >>> lines = level_lines([[0, 4], [0, 4]], levels=[1, 3])
    >>> lines.levels, lines[0].tolist()
    (array([1., 3.]), [[0.25, 1.0], [0.25, 0.0]])
    """
    return level_lines_of(check_image(image, mask), levels, step, count_workers(workers))
