"""Good continuations and their breakings."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, as_pairs
from ..._compute.checks import positive, whole_number
from ..._compute.threads import count_workers, join_rows
from ...geometry.pieces import cut_pieces, inherited_columns, list_pieces
from ...geometry.sampling import IMAGE_DELTA, Samples, Sampling, map_samples
from ...nfa.runs import RUN
from ...results.breakings import Breakings
from ...results.curves import Curves, as_curves
from .fast import clearing, clusters
from .fast.gaps import BREAKING, find_breakings, new_gap_test
from .paper import theta_max
from .settings import (
    Settings,
    count_tests,
    fewest_samples,
    list_precisions,
    maximal_continuations,
    resolve,
)

IMAGE_SCALES, TRACK_SCALES, MOST_SCALES = 4, 5, 16

AnyCurves = Curves | Sequence[ArrayLike] | Array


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
    asked = Settings(epsilon, delta, max_step, max_angle, precision, exponent, published)
    settings, sampling = resolve(asked, as_curves(curves), threads)
    tests = count_tests(sampling)
    test = new_gap_test(settings, tests["samples"], 1)

    def find(samples: Samples) -> Array:
        precisions, rows = list_precisions(sampling, samples, settings), np.empty(0, BREAKING)
        if split:
            rows = find_breakings(sampling.curves, samples, precisions, test)
        runs = maximal_continuations(samples, precisions, rows, settings, tests["subcurves"])
        counts = np.minimum(runs["count"] + 1, np.diff(samples.offsets)[runs["curve"]] - 1)
        pieces = list_pieces(sampling, samples, runs, runs["first"] - 1, counts)
        pieces["value"] = runs["p"] * math.pi
        return pieces

    fewest = fewest_samples(settings, tests["subcurves"])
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
    tests: list[dict[str, int]],
    rule: clearing.Rule | None,
    workers: int,
) -> Array:
    """The breakings of each scale, cleared against its continuations of ε = 1.

    The finest of several scales borrows those of the next, which halves the time and the memory.
    """
    scales, at_one = len(tests), settings._replace(epsilon=1.0)
    test = new_gap_test(settings, sum(each["samples"] for each in tests), max(settings.epsilon, 1))
    groups = [range(min(scales, 2)), *([scale] for scale in range(2, scales))]

    def find(samples: Samples) -> tuple[Array, ...]:
        precisions = list_precisions(sampling, samples, settings)
        rows, runs = find_breakings(sampling.curves, samples, precisions, test), np.empty(0, RUN)
        if rule and (samples.scale or scales == 1):
            subcurves = tests[samples.scale]["subcurves"]
            runs = maximal_continuations(samples, precisions, rows, at_one, subcurves)
        evidence = clearing.list_evidence(samples, rows, runs, rule) if rule else ()
        rows["curve"] = samples.curves[rows["curve"]]
        return rows, *evidence

    fewest, kept = min(fewest_samples(at_one, tests[-1]["subcurves"]), test.shortest), []
    batches = map_samples(find, sampling, fewest, workers, scales)
    for group in groups:
        found = (batch for scale in group for batch in batches[scale::scales])
        rows, *evidence = map(join_rows, zip(*found, strict=True))
        kept.append(clearing.clear(rows, rule, *evidence) if rule else rows)
    return join_rows(kept)


def _default_scales(given: Curves) -> int:
    """In a large image, δ goes up to a 24th of its smaller side."""
    if not given.in_pixels:
        return TRACK_SCALES
    return max(int(min(given.image_shape or [0]) / 24 / IMAGE_DELTA).bit_length(), IMAGE_SCALES)


def _as_breakings(rows: Array, place: str, sampling: Sampling, **fields: Any) -> Breakings:
    """The rows as a result, at their "tip" or "corner", with the columns that follow them."""
    given = sampling.given
    sources, points = sampling.sources(rows["curve"].copy()), sampling.given_points(rows["point"])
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
    return Breakings(as_pairs(rows[place].copy()), **columns, **given.frame, **fields)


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
        one. The default is 5 on a track. In an image it is 4, from δ = 2 px, or more in a large
        one. But it is 1 if `delta` is given or nothing is merged.
    exponent
        "corrected", the default, is 2l - 2, since two of the angles define the range. "published"
        is the paper's 2l, which gives dozens of false corners in noise.
    clear
        Apply Section 6.2: keep a breaking only near a good continuation or another breaking, and
        drop the terminators that point into a good continuation. Where several levels must report
        a corner, they are its support, and only the terminators inside a stroke are dropped.
    drop_isolated
        Drop those with no other within δ/2, as in Figure 15. A single curve has only isolated ones.
    merge
        Report each corner once, where its sides meet, which is the default. With False, every sample
        of every curve reports its own, on the curve.
    min_levels
        How many levels must report a merged corner. A very meaningful one counts twice, and the end
        of a stroke about half. For level lines, the default is 8% of the levels given, or as many as
        span 12 steps of the image if that is more. It is 1 for a single level, and for other curves,
        which each count as a level. With 1, fainter corners are found too, but are less steady.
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
        scales = _default_scales(given) if delta is None and merge and not published else 1
    scales = whole_number("scales", scales, minimum=1, maximum=MOST_SCALES)
    if delta is None and given.in_pixels and scales > 1:
        delta = IMAGE_DELTA
    if min_levels is None:
        min_levels = clusters.levels_needed(given) if merge and not published else 1
    min_levels = whole_number("min_levels", min_levels, minimum=1)
    asked = Settings(epsilon, delta, max_step, max_angle, precision, exponent, published)
    settings, sampling = resolve(asked, given, threads)

    tests = [count_tests(sampling.coarser(scale)) for scale in range(scales)]
    samples = sum(each["samples"] for each in tests)
    rule = clearing.Rule(given.in_pixels and not published, voted=merge and min_levels > 1)
    rows = _find_breakings(sampling, settings, tests, rule if clear else None, threads)
    if drop_isolated:
        rows = clearing.drop_isolated(rows)
    rows = rows.take(np.argsort(rows["log_nfa"], kind="stable"))
    if merge and len(rows):
        rows = clusters.merge(rows, sampling, min_levels, math.log10(samples))
    steps = {"clear": bool(clear), "drop_isolated": bool(drop_isolated), "merge": merge}
    return _as_breakings(
        rows.compress(rows["log_nfa"] <= math.log10(epsilon)),
        "corner" if merge else "tip",
        sampling,
        kind="breakings",
        parameters=settings._asdict() | {"scales": scales, "min_levels": min_levels} | steps,
        statistics=tests[0] | {"samples": samples},
    )
