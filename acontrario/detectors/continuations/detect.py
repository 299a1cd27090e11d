"""Good continuations and their breakings."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, Floats, as_pairs
from ..._compute.checks import non_negative, one_of, positive
from ..._compute.jit import kernel
from ..._compute.threads import count_workers
from ...geometry.sampling import IMAGE_DELTA, Census, Samples, cut_pieces, sample, take_census
from ...nfa.runs import fewest_items, maximal_runs
from ...results.breakings import Breakings
from ...results.curves import Curves, as_curves
from . import clearing
from .fast.gaps import GapTest, new_gap_test, raw_breakings

PRECISION = 0.1  # radians
NO_PRECISION = 1e-9  # keeps the NFA of an exactly straight run finite
FIXED_ANGLES = {"corrected": 2, "published": 0}

AnyCurves = Curves | Sequence[ArrayLike] | Array


class Problem(NamedTuple):
    """The checked arguments that both detectors share."""

    given: Curves
    census: Census
    parameters: dict[str, Any]
    workers: int

    @property
    def statistics(self) -> dict[str, int]:
        counts = self.census.counts
        return {"samples": int(counts.sum()), "subcurves": int(counts @ counts)}  # Ns and Nc


def right_angle_limit(delta: float) -> float:
    """Section 4: the turning that a right angle shows at least, once interpolated and sampled."""
    return math.acos(min(1 / (2 * positive("delta", delta)), 1))


def pose(
    curves: AnyCurves,
    epsilon: float = 1.0,
    delta: float | None = None,
    max_angle: float | None = None,
    precision: Any = "auto",
    exponent: str | None = None,
    workers: int | None = None,
    published: bool = False,
) -> Problem:
    if precision == "auto":
        precision = None if published else PRECISION
    if exponent is None:
        exponent = "published" if published else "corrected"
    given, workers = as_curves(curves), count_workers(workers)
    census = take_census(given, delta, workers)
    if max_angle is None:
        max_angle = right_angle_limit(
            census.delta
            if published and given.in_pixels
            else min(census.delta, IMAGE_DELTA)
            if given.in_pixels
            else IMAGE_DELTA
        )
    for name, angle in (("max_angle", max_angle), ("precision", precision or 0)):
        if not non_negative(name, angle) < math.pi:
            raise ValueError(f"{name} must be in radians, under π, not {angle}")
    parameters = {
        "epsilon": positive("epsilon", epsilon),
        "delta": census.delta,
        "max_angle": float(max_angle),
        "precision": max(float(precision or 0), NO_PRECISION),
        "exponent": one_of("exponent", exponent, FIXED_ANGLES),
        "published": bool(published),
    }
    return Problem(given, census, parameters, workers)


@kernel
def _probabilities(turnings: Floats, precision: float, max_angle: float, p: Floats) -> None:
    """θ/π, the chance that a random walk turns no more; infinite where no continuation may pass."""
    for k in range(len(p)):
        p[k] = max(turnings[k], precision) / math.pi if turnings[k] <= max_angle else math.inf


def analyse(
    problem: Problem, run_epsilon: float, gap_epsilon: float | None
) -> tuple[Samples, Array | None, Array]:
    """The samples, the raw breakings if asked for, and the continuations between those of ε = 1."""
    settings, workers = problem.parameters, problem.workers
    log_samples, log_subcurves = (
        math.log10(max(count, 1)) for count in problem.statistics.values()
    )
    fewest = fewest_items(log_subcurves, math.log10(run_epsilon), settings["precision"] / math.pi)
    test: GapTest | None = None
    if gap_epsilon is not None:
        fixed = FIXED_ANGLES[settings["exponent"]]
        test = new_gap_test(
            settings["delta"], settings["precision"], fixed, log_samples, math.log10(gap_epsilon)
        )
        fewest = min(fewest, test.shortest)
    samples = sample(problem.census, fewest, workers)

    p = np.empty(len(samples.turnings))
    _probabilities(samples.turnings, settings["precision"], settings["max_angle"], p)
    rows = None if test is None else raw_breakings(samples, test, workers)
    if rows is not None:
        sure = rows["log_nfa"] <= 0
        curves, firsts = rows["curve"][sure], rows["sample"][sure]
        p[clearing.vertex_indices(samples, curves, firsts, np.full(len(curves), 2))] = np.inf
    runs = maximal_runs(
        p, samples.offsets, samples.closed, log_subcurves, math.log10(run_epsilon), workers
    )
    return samples, rows, runs


def good_continuations(
    curves: AnyCurves,
    *,
    epsilon: float = 1.0,
    delta: float | None = None,
    max_angle: float | None = None,
    precision: Any = "auto",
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
        The sample length. The default is 2 px for curves from an image, and for others twice the
        90th percentile of the spacing of their points.
    max_angle
        No piece turns by more, in radians. The default keeps right angles out.
    precision
        Smaller angles count as this one. 0 or None is the paper's setting, which fails on pixel grids.
    exponent, split
        With `split`, no piece runs across a breaking; see `breakings` for `exponent`. Without, this
        is Definition 3 alone.

    Returns
    -------
    Curves
        With `log_nfa`, `sources`, `sample_counts`, `thetas` (at least the precision), and the
        `levels` of level lines.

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
    problem = pose(curves, epsilon, delta, max_angle, precision, exponent, workers, published)
    samples, _, runs = analyse(problem, epsilon, 1.0 if split else None)
    counts = np.minimum(runs["count"] + 1, np.diff(samples.offsets)[runs["curve"]] - 1)
    return cut_pieces(
        problem.given,
        problem.census,
        samples,
        runs,
        runs["first"] - 1,
        runs["first"] - 1 + counts,
        sample_counts=counts,
        thetas=runs["p"] * math.pi,
        kind="good continuations",
        parameters=problem.parameters | {"split": bool(split)},
        statistics=problem.statistics,
    )


def breakings(
    curves: AnyCurves,
    *,
    epsilon: float = 1.0,
    delta: float | None = None,
    max_angle: float | None = None,
    precision: Any = "auto",
    exponent: str | None = None,
    clear: bool = True,
    drop_isolated: bool = False,
    merge: bool | None = None,
    published: bool = False,
    workers: int | None = None,
) -> Breakings:
    """Find corners, junctions and terminators: where the direction of a curve jumps.

    If the l directions before a sample and the l after it leave a gap of a share r of their range,
    NFA = Ns (1 - r)^(2l - 2). It is a terminator if its two sides also stay together.

    Parameters
    ----------
    curves, epsilon, delta, max_angle, precision
        As for `good_continuations`.
    exponent
        "corrected" is 2l - 2, since two of the angles define the range. "published" is the paper's
        2l, which gives dozens of false corners in noise.
    clear
        Apply Section 6.2: keep a breaking only near a good continuation or another breaking, and
        drop the terminators that point into a good continuation.
    drop_isolated
        Drop those with no other within δ/2, as in Figure 15. A single curve has only isolated ones.
    merge
        Report each corner once, where its sides meet. Otherwise every sample of every curve reports
        its own, on the curve.

    Examples
    --------
    >>> square = [(0, 0), (50, 0), (50, 50), (0, 50), (0, 0)]
    >>> sorted((breakings(square, delta=2).points.round(2) + 0).tolist())
    [[0.0, 0.0], [0.0, 50.0], [50.0, 0.0], [50.0, 50.0]]
    """
    problem = pose(curves, epsilon, delta, max_angle, precision, exponent, workers, published)
    delta, merge = problem.census.delta, not published if merge is None else merge
    samples, rows, runs = analyse(problem, 1.0, max(epsilon, 1.0))
    assert rows is not None
    rows = rows.take(np.argsort(rows["log_nfa"], kind="stable"))
    if clear:
        rows = clearing.clear(rows, samples, runs, delta, published)
    if drop_isolated:
        rows = clearing.drop_isolated(rows, delta)
    if merge:
        rows = clearing.merge(rows, delta)
    rows = rows.compress(rows["log_nfa"] <= math.log10(epsilon))
    given, sources = problem.given, problem.census.sources[samples.curves[rows["curve"]]]
    steps = {"clear": bool(clear), "drop_isolated": bool(drop_isolated), "merge": bool(merge)}
    return Breakings(
        as_pairs(rows["corner" if merge else "tip"].copy()),
        is_terminator=rows["is_terminator"] > 0,
        angles=rows["angle"].copy(),
        sizes=rows["size"] * delta,
        log_nfa=rows["log_nfa"].copy(),
        sources=sources,
        directions=np.angle(rows["outward"]),
        levels=None if given.levels is None else given.levels[sources],
        kind="breakings",
        parameters=problem.parameters | steps,
        statistics=problem.statistics,
        **given.frame,
    )
