"""Good continuations and their breakings."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, Complexes, Floats, as_pairs
from ..._compute.checks import non_negative, one_of, positive, whole_number
from ..._compute.threads import count_workers, join_rows
from ...geometry.pieces import cut_pieces, inherited_columns, list_pieces, vertex_indices
from ...geometry.sampling import IMAGE_DELTA, Samples, Sampling, map_samples, prepare_sampling
from ...nfa.runs import RUN, fewest_items, maximal_runs
from ...results.breakings import Breakings
from ...results.curves import Curves, as_curves
from .fast import clearing, clusters
from .fast.gaps import BREAKING, GapTest, find_breakings, new_gap_test
from .paper import NO_PRECISION, theta_max

PRECISION, COARSEST_PRECISION = 0.1, 2.0  # radians
FIXED_ANGLES = {"corrected": 2, "published": 0}
NOISE_STATISTICS = ("noise_sigma", "noise_blur", "noise_spacing", "quantization")
IMAGE_SCALES, TRACK_SCALES, MOST_SCALES = 4, 5, 16
FINEST_DELTA = 1.5  # of several in an image: their vertices are means, which calms the pixel grid
# A corner's lines span this many times Q, which blocks of JPEG do not, and this share of all the
# levels. `benchmarks/corners.py` shows how count and repeatability trade against it.
CLUSTER_STEPS, CLUSTER_SHARE = 6, 0.1

AnyCurves = Curves | Sequence[ArrayLike] | Array


class Settings(NamedTuple):
    """The arguments that both detectors share, checked and with their defaults resolved."""

    epsilon: float
    delta: float
    max_step: float | None
    max_angle: float
    precision: Any  # an angle, or "auto" for one that follows the noise
    exponent: str
    published: bool

    @property
    def finest_precision(self) -> float:
        return PRECISION if self.precision == "auto" else float(self.precision)


def right_angle_limit(delta: float) -> float:
    """The turning that a right angle shows at least, once interpolated and sampled (Section 4).

    Parameters
    ----------
    delta
        The sample length δ, in pixels.

    Returns
    -------
    float
        arccos(1/2δ), in radians.

    Examples
    --------
    >>> round(right_angle_limit(2), 2)
    1.32
    """
    return theta_max(positive("delta", delta))


def _check_angle(name: str, angle: Any) -> float:
    if not non_negative(name, angle) < math.pi:
        raise ValueError(f"{name} must be in radians, under π, not {angle}")
    return float(angle)


def _check_arguments(
    given: Curves,
    workers: int,
    *,
    epsilon: float,
    delta: float | None,
    max_step: float | None,
    max_angle: float | None,
    precision: Any,
    exponent: str | None,
    published: bool,
) -> tuple[Sampling, Settings]:
    if delta is None and published and given.in_pixels:
        delta = IMAGE_DELTA
    sampling = prepare_sampling(given, delta, max_step, workers)
    if max_angle is None:
        in_pixels = sampling.delta if given.in_pixels else IMAGE_DELTA
        max_angle = theta_max(in_pixels if published else min(in_pixels, IMAGE_DELTA))
    if not isinstance(precision, str):
        precision = max(_check_angle("precision", precision or 0), NO_PRECISION)
    elif one_of("precision", precision, ["auto"]) and published:
        precision = NO_PRECISION
    elif given.contrasts is None or "noise_sigma" not in given.statistics:
        precision = PRECISION
    if exponent is None:
        exponent = "published" if published else "corrected"
    return sampling, Settings(
        positive("epsilon", epsilon),
        sampling.delta,
        sampling.max_step,
        _check_angle("max_angle", max_angle),
        precision,
        one_of("exponent", exponent, FIXED_ANGLES),
        bool(published),
    )


def _count_tests(sampling: Sampling) -> dict[str, int]:
    """The paper's Ns and Nc."""
    counts = sampling.count_samples()[1]
    return {"samples": int(counts.sum()), "subcurves": int(counts @ counts)}


def _precisions(sampling: Sampling, samples: Samples, settings: Settings) -> Floats:
    """For each curve, the angle to which the direction of a sample is known."""
    if settings.precision != "auto":
        return np.full(len(samples.curves), settings.precision)
    lines, delta = sampling.given, sampling.coarser(samples.scale).delta
    sigma, blur, spacing, quantization = (lines.statistics[name] for name in NOISE_STATISTICS)
    # A change of grey level moves a line by change / |∇u|. Rounding may move both ends of a sample.
    change = 2 * quantization
    if sampling.delta < max(
        spacing, IMAGE_DELTA
    ):  # a longer δ makes the noise a random walk anyway
        correlation = math.exp(-((delta / (2 * blur)) ** 2)) if blur else 0.0
        averaged = max(delta / spacing, 1)
        change = max(change, sigma * math.sqrt(2 * (1 - correlation) / averaged))
    contrasts = np.maximum(lines.contrasts[sampling.sources(samples.curves)], 1e-300)
    return np.clip(change / delta / contrasts, PRECISION, COARSEST_PRECISION)


def _maximal_continuations(
    samples: Samples, precisions: Floats, max_angle: float, rows: Array, tests: int, epsilon: float
) -> Array:
    """Definition 3, between those of the breakings in `rows` that have ε = 1."""
    p = np.maximum(samples.turnings, np.repeat(precisions, np.diff(samples.offsets))) / math.pi
    p[samples.turnings > max_angle] = np.inf
    curves, firsts = (rows[name][rows["log_nfa"] <= 0] for name in ("curve", "sample"))
    p[vertex_indices(samples, curves, firsts, np.full(len(curves), 2))] = np.inf
    log_tests = math.log10(max(tests, 1))
    return maximal_runs(p, samples.offsets, samples.closed, log_tests, math.log10(epsilon), 1)


def _fewest_samples(settings: Settings, tests: int, epsilon: float) -> int:
    """Equation (3): no curve of fewer samples has a meaningful continuation."""
    smallest_p = settings.finest_precision / math.pi
    return fewest_items(math.log10(max(tests, 1)), math.log10(epsilon), smallest_p)


def good_continuations(
    curves: AnyCurves,
    *,
    epsilon: float = 1.0,
    delta: float | None = None,
    max_step: float | None = None,
    max_angle: float | None = None,
    precision: float | Literal["auto"] | None = "auto",
    exponent: str | None = None,
    split: bool = True,
    published: bool = False,
    workers: int | None = None,
) -> Curves:
    """Find the pieces of curves that are too regular to be random walks.

    A piece of n + 1 samples that never turns by more than θ has NFA = Nc (θ/π)^n, where Nc counts
    the pieces of all the curves given. The maximal meaningful ones are returned, and do not overlap.

    Parameters
    ----------
    curves
        `Curves`, such as `level_lines(image)`, a list of (n, 2) arrays, or one such array. A NaN
        point splits its curve.
    epsilon
        How many false detections random walks may give in all, on average.
    delta
        The sample length. For curves from an image, the default is 2 px, or longer if the image's
        noise is correlated further. A contour from a coarse scale counts it in that scale's pixels.
        For other curves, it is about twice the spacing of their points, or longer if they jitter.
    max_step
        A longer step is a gap in the recording, and a lone point that far out is left out. The
        default is 2δ where δ comes from the spacing of the points, and otherwise no limit.
    max_angle
        No piece turns by more, in radians. The default keeps right angles out.
    precision
        Smaller angles count as this one. "auto" is 0.1 radians, or more on a level line so faint that
        rounding or noise could turn it further. 0 or None is the paper's setting, which fails on
        pixel grids.
    exponent, split
        With `split`, no piece runs across a breaking of the same δ; see `breakings` for `exponent`.
        Without, this is Definition 3 alone.
    published
        Take the paper's settings as defaults: δ = 2 px, no precision, its `max_angle` and exponent.
    workers
        The number of threads. The default is every core.

    Returns
    -------
    Curves
        With `log_nfa`, `sources`, `sample_counts` and `thetas` (at least the precision). The columns
        of the given curves, such as `levels` or your own, follow their pieces.

    References
    ----------
    Cao, Contrast Invariant Detection of Good Continuations, Corners and Terminators, 2002.
    https://inria.hal.science/inria-00072046

    Examples
    --------
    >>> from acontrario import random_walk
    >>> line = np.column_stack([np.arange(41), np.zeros(41)])
    >>> good = good_continuations([random_walk(1000, seed=0), line])
    >>> good.sources, good.lengths.round()
    (array([1]), array([40.]))
    """
    threads = count_workers(workers)
    sampling, settings = _check_arguments(
        as_curves(curves),
        threads,
        epsilon=epsilon,
        delta=delta,
        max_step=max_step,
        max_angle=max_angle,
        precision=precision,
        exponent=exponent,
        published=published,
    )
    tests, fixed = _count_tests(sampling), FIXED_ANGLES[settings.exponent]
    test = new_gap_test(settings.finest_precision, fixed, tests["samples"], 1)

    def find(samples: Samples) -> Array:
        precisions, rows = _precisions(sampling, samples, settings), np.empty(0, BREAKING)
        if split:
            rows = find_breakings(sampling.curves, samples, precisions, test)
        runs = _maximal_continuations(
            samples, precisions, settings.max_angle, rows, tests["subcurves"], epsilon
        )
        counts = np.minimum(runs["count"] + 1, np.diff(samples.offsets)[runs["curve"]] - 1)
        pieces = list_pieces(sampling, samples, runs, runs["first"] - 1, counts)
        pieces["value"] = runs["p"] * math.pi
        return pieces

    fewest = _fewest_samples(settings, tests["subcurves"], epsilon)
    pieces = join_rows(map_samples(find, sampling, fewest, threads))
    return cut_pieces(
        sampling,
        pieces,
        sample_counts=pieces["samples"].copy(),
        thetas=pieces["value"].copy(),
        kind="good continuations",
        parameters=settings._asdict() | {"split": bool(split)},
        statistics=tests,
    )


def _find_breakings(
    sampling: Sampling,
    settings: Settings,
    test: GapTest,
    subcurves: list[int],
    clear: bool,
    workers: int,
) -> Array:
    """The breakings of each scale, cleared against its continuations.

    The finest of several scales borrows those of the next, which halves the time and the memory.
    """
    scales = len(subcurves)
    clearers = [max(scale, min(scales - 1, 1)) for scale in range(scales)]

    def find(samples: Samples) -> tuple[Array, Complexes, Complexes]:
        precisions, scale = _precisions(sampling, samples, settings), samples.scale
        rows, runs = find_breakings(sampling.curves, samples, precisions, test), np.empty(0, RUN)
        if clear and clearers[scale] == scale:
            runs = _maximal_continuations(
                samples, precisions, settings.max_angle, rows, subcurves[scale], 1
            )
        firsts, counts = rows["sample"] - rows["size"], 2 * rows["size"] + 2
        on_pieces = vertex_indices(samples, rows["curve"], firsts, counts)
        on_runs = vertex_indices(samples, runs["curve"], runs["first"] - 1, runs["count"] + 2)
        rows["curve"] = samples.curves[rows["curve"]]
        return rows, samples.vertices[on_pieces], samples.vertices[on_runs]

    fewest, kept = min(_fewest_samples(settings, min(subcurves), 1), test.shortest), []
    batches = map_samples(find, sampling, fewest, workers, scales)
    found = {scale: batches[scale::scales] for scale in range(scales)}
    del batches
    # Only in an image do level sets end inside an edge, and call for more than the paper's rules.
    as_published = settings.published or not sampling.given.in_pixels
    for _, group in itertools.groupby(range(scales), clearers.__getitem__):
        rows, pieces, continuations = map(
            join_rows, zip(*(batch for scale in group for batch in found.pop(scale)), strict=True)
        )
        kept.append(clearing.clear(rows, pieces, continuations, as_published) if clear else rows)
    return join_rows(kept)


def _default_scales(given: Curves) -> int:
    """In a large image, δ goes up to a 32nd of its smaller side."""
    if not given.in_pixels:
        return TRACK_SCALES
    return max(int(min(given.image_shape or [0]) / 32 / FINEST_DELTA).bit_length(), IMAGE_SCALES)


def _levels_needed(lines: Curves) -> int:
    """How many levels must report a corner: those that span well over rounding, and over shading."""
    quantization = lines.statistics.get("quantization", 0)
    levels: Any = np.unique(lines.levels) if quantization and lines.levels is not None else []
    if len(levels) < 2:
        return 1
    span = max(CLUSTER_STEPS * quantization, CLUSTER_SHARE * np.ptp(levels))
    return min(math.ceil(span / np.median(np.diff(levels)) - 1e-6), len(levels))


def breakings(
    curves: AnyCurves,
    *,
    epsilon: float = 1.0,
    delta: float | None = None,
    scales: int | None = None,
    max_step: float | None = None,
    max_angle: float | None = None,
    precision: float | Literal["auto"] | None = "auto",
    exponent: str | None = None,
    clear: bool = True,
    drop_isolated: bool = False,
    merge: bool | None = None,
    min_levels: int | None = None,
    published: bool = False,
    workers: int | None = None,
) -> Breakings:
    """Find corners, junctions and terminators: where the direction of a curve jumps.

    If the l directions before a sample and the l after it leave a gap of a share r of their range,
    NFA = Ns (1 - r)^(2l - 2). It is a terminator if its two sides also stay together.

    Parameters
    ----------
    curves, epsilon, delta, max_step, max_angle, precision, workers
        As for `good_continuations`.
    scales
        How many sample lengths to try, each twice the last: a blurred or noisy corner needs a long
        one. The default is 5 on a track. In an image it is 4, from δ = 1.5 px, or more in a large
        one. But it is 1 if `delta` is given or nothing is merged.
    exponent
        "corrected", the default, is 2l - 2, since two of the angles define the range. "published"
        is the paper's 2l, which gives dozens of false corners in noise.
    clear
        Apply Section 6.2: keep a breaking only near a good continuation or another breaking, and
        drop the terminators that point into a good continuation.
    drop_isolated
        Drop those with no other within δ/2, as in Figure 15. A single curve has only isolated ones.
    merge
        Report each corner once, where its sides meet, which is the default. With False, every sample
        of every curve reports its own, on the curve.
    min_levels
        How many levels must report a merged corner, where a very meaningful one counts twice. For
        level lines, the default is a tenth of the levels given, or as many as span 12 steps of the
        image if that is more. It is 1 for a single level, and for other curves, which each count as a
        level. With 1 there are more corners, and fainter ones, but they are less steady.
    published
        Take the paper's settings as defaults, with its clearing, one δ and no merging.

    Returns
    -------
    Breakings
        With `log_nfa`, `is_terminator`, `angles`, `directions` and `sizes`. `turns` is the signed
        angle, positive from the x axis toward the y axis. `sources` is the curve that reports each
        best, and `indices` that curve's nearest point. The columns of both follow.

    References
    ----------
    Cao, Contrast Invariant Detection of Good Continuations, Corners and Terminators, 2002, Section 6.

    Examples
    --------
    >>> square = [(0, 0), (50, 0), (50, 50), (0, 50), (0, 0)]
    >>> sorted((breakings(square, delta=2).points.round(2) + 0).tolist())
    [[0.0, 0.0], [0.0, 50.0], [50.0, 0.0], [50.0, 50.0]]
    """
    threads, merge = count_workers(workers), bool(not published if merge is None else merge)
    given = as_curves(curves)
    if scales is None:
        several = delta is None and merge and not published
        scales = _default_scales(given) if several else 1
    scales = whole_number("scales", scales, minimum=1, maximum=MOST_SCALES)
    if delta is None and given.in_pixels and scales > 1:
        delta = FINEST_DELTA
    if min_levels is None:
        min_levels = _levels_needed(given) if merge and not published else 1
    min_levels = whole_number("min_levels", min_levels, minimum=1)
    sampling, settings = _check_arguments(
        given,
        threads,
        epsilon=epsilon,
        delta=delta,
        max_step=max_step,
        max_angle=max_angle,
        precision=precision,
        exponent=exponent,
        published=published,
    )
    tests = [_count_tests(sampling.coarser(scale)) for scale in range(scales)]
    samples = sum(each["samples"] for each in tests)
    test = new_gap_test(
        settings.finest_precision, FIXED_ANGLES[settings.exponent], samples, max(epsilon, 1)
    )
    subcurves = [each["subcurves"] for each in tests]
    rows = _find_breakings(sampling, settings, test, subcurves, clear, threads)
    if drop_isolated:
        rows = clearing.drop_isolated(rows)
    if merge:
        rows = clusters.merge(rows, sampling, min_levels, test.log_tests)
        if given.image_shape is not None:  # sides may meet outside the picture
            halves = np.array(given.image_shape[::-1]) / 2
            inside = abs(as_pairs(rows["corner"].copy()) + 0.5 - halves) <= halves + 0.5
            rows = rows.compress(inside.all(axis=1))
    rows = rows.take(np.argsort(rows["log_nfa"], kind="stable"))
    rows = rows.compress(rows["log_nfa"] <= math.log10(epsilon))

    sources, points = sampling.sources(rows["curve"].copy()), sampling.given_points(rows["point"])
    steps = {"clear": bool(clear), "drop_isolated": bool(drop_isolated), "merge": merge}
    columns: dict[str, Any] = {
        "is_terminator": rows["is_terminator"] > 0,
        "angles": abs(rows["turn"]),
        "turns": rows["turn"],
        "sizes": rows["size"] * rows["delta"],
        "log_nfa": rows["log_nfa"],
        "directions": rows["direction"],
        "indices": points - given.offsets[sources],
    }
    inherited = inherited_columns(given, sources, Breakings) | given._point_columns_at(points)
    columns |= {name: each for name, each in inherited.items() if name not in columns}
    return Breakings(
        as_pairs(rows["corner" if merge else "tip"].copy()),
        kind="breakings",
        parameters=settings._asdict() | {"scales": scales, "min_levels": min_levels} | steps,
        statistics=tests[0] | {"samples": samples},
        **columns,
        **given.frame,
    )
