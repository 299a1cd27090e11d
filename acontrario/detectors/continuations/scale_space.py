"""Section 5: random walks, three ways to smooth, and the sample length that goes with a scale."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Complexes, Floats, as_complex, as_pairs, ranges
from ..._compute.checks import non_negative, positive, whole_number
from ..._compute.jit import kernel, subkernel
from ..._compute.threads import count_workers, map_chunks, row_chunks
from ...image.checking import check_image
from ...results.curves import as_curves

IMAGE_TIME_STEP = 0.05
MAX_POINTS, MAX_UPDATES = 100_000_000, 1e11


def random_walk(steps: int, *, seed: int | np.random.Generator, length: ArrayLike = 1.0) -> Floats:
    """Draw from Cao's null model: a curve whose steps have uniform and independent directions.

    Parameters
    ----------
    steps
        How many steps.
    seed
        Of the random draw.
    length
        That of every step, or an array with one for each.

    Returns
    -------
    numpy.ndarray
        (steps + 1, 2) points, from the origin.

    Examples
    --------
    >>> np.hypot(*np.diff(random_walk(3, seed=0, length=2), axis=0).T).round(9)
    array([2., 2., 2.])
    """
    steps = whole_number("steps", steps, minimum=0, maximum=MAX_POINTS)
    length = np.asarray(length, np.float64)
    if length.shape not in ((), (steps,)) or not (np.isfinite(length) & (length > 0)).all():
        raise ValueError(f"length must be a number above 0, or {steps} of them, not {length}")
    directions = np.random.default_rng(seed).uniform(-np.pi, np.pi, steps)
    return as_pairs(np.concatenate([[0], np.cumsum(length * np.exp(1j * directions))]))


def sample_length(time: float) -> float:
    """The δ at which a walk of unit steps, once smoothed, is a random walk again (Section 5.1).

    Parameters
    ----------
    time
        The time t of the heat equation, which blurs by σ² = 2t.

    Returns
    -------
    float
        2σ + 1.

    Examples
    --------
    >>> [round(sample_length(time), 1) for time in (0, 1, 2, 3)]
    [1.0, 3.8, 5.0, 5.9]
    """
    return 1 + 2 * math.sqrt(2 * non_negative("time", time))


def _one_curve(curve: ArrayLike) -> Complexes:
    """Without repeated points."""
    curves = as_curves(curve, "curve")
    if len(curves) > 1 or not (abs(curves.points) < 1e100).all():
        raise ValueError("curve must be one (n, 2) array of finite points")
    points = as_complex(curves.points)
    return points[np.diff(points, prepend=np.nan) != 0]


def _check_effort(points: float, rounds: float, time: float) -> None:
    if not (points <= MAX_POINTS and rounds <= 1e7 and points * rounds <= MAX_UPDATES):
        raise ValueError(
            f"time={time:g} needs {rounds:.3g} rounds over {points:.3g} points, which is over the "
            "limit: pass a smaller time, or coarser data"
        )


def smooth_tangent_angle(curve: ArrayLike, *, time: float) -> Floats:
    """Apply the heat equation to the unwrapped tangent angle: a Gaussian of σ² = 2t in arc length.

    Parameters
    ----------
    curve
        An (n, 2) array. If its steps are uneven, it is first resampled evenly.
    time
        t, in squared units of length.

    Returns
    -------
    numpy.ndarray
        The smoothed curve, which has the same length. A loop may open.

    References
    ----------
    Cao, Contrast Invariant Detection of Good Continuations, Corners and Terminators, 2002, Section 5.

    Examples
    --------
    >>> smooth = smooth_tangent_angle(random_walk(100, seed=0), time=8)
    >>> print(as_curves(smooth).lengths.round())
    [100.]
    """
    from scipy import signal, special

    points, sigma = _one_curve(curve), math.sqrt(2 * non_negative("time", time))
    if len(points) < 3 or sigma == 0:
        return as_pairs(points)
    lengths = abs(np.diff(points))
    spacing = lengths.mean()
    if not np.allclose(lengths, spacing, rtol=1e-6, atol=0):
        arc = np.concatenate([[0], np.cumsum(lengths)])
        points = np.interp(np.linspace(0, arc[-1], len(points)), arc, points)
    _check_effort(10 * sigma / spacing, 1, time)
    reach = math.ceil(5 * sigma / spacing)
    weights = np.diff(special.ndtr((np.arange(-reach, reach + 2) - 0.5) * spacing / sigma))  # (9)
    angles = np.pad(np.unwrap(np.angle(np.diff(points))), reach, mode="edge")
    angles = signal.oaconvolve(angles, weights / weights.sum(), mode="valid")
    return as_pairs(points[0] + np.concatenate([[0], np.cumsum(spacing * np.exp(1j * angles))]))


@kernel
def _flow(points: Complexes, closed: bool, shortest: float, time_step: float, rounds: int) -> int:
    """Move the points in place, dropping those that crowd together. Returns how many remain."""
    count = len(points)
    for _ in range(rounds):
        kept = 1
        for k in range(1, count - 1):
            behind, end = points[k] - points[kept - 1], points[k] - points[count - 1]
            near_end = k >= count - 3 and end.real**2 + end.imag**2 < shortest**2
            if behind.real**2 + behind.imag**2 >= shortest**2 and not near_end:
                points[kept] = points[k]
                kept += 1
        points[kept], count = points[count - 1], kept + 1
        if closed and count < 5:
            return 0
        behind = points[0] - points[count - 2] if closed else points[1] - points[0]
        before = max(math.sqrt(behind.real**2 + behind.imag**2), shortest)
        for k in range(0 if closed else 1, count - 1):
            ahead = points[k + 1] - points[k]
            after = max(math.sqrt(ahead.real**2 + ahead.imag**2), shortest)
            bend = ahead * (1 / after) - behind * (1 / before)
            points[k] += bend * (2 * time_step / (before + after))
            behind, before = ahead, after
        if closed:
            points[count - 1] = points[0]
    return count


def curvature_motion(curve: ArrayLike, *, time: float, spacing: float | None = None) -> Floats:
    """Equation (6): move each point of a curve along its normal, at the speed of its curvature.

    Parameters
    ----------
    curve
        An (n, 2) array. The ends of an open curve stay put.
    time
        How long it moves, in squared units of length.
    spacing
        The finest detail followed. The default is a third of the median step.

    Returns
    -------
    numpy.ndarray
        The moved curve. A loop that shrinks to nothing has no points.

    References
    ----------
    Cao, Contrast Invariant Detection of Good Continuations, Corners and Terminators, 2002, Section 5.

    Examples
    --------
    >>> turn = np.linspace(0, 2 * np.pi, 100)
    >>> circle = 10 * np.column_stack([np.cos(turn), np.sin(turn)]).round(12)
    >>> print(f"{np.hypot(*curvature_motion(circle, time=18).T).mean():.1f}")  # √(10² - 2t)
    8.0
    """
    points, time = _one_curve(curve), non_negative("time", time)
    if len(points) < 3 or time == 0:
        return as_pairs(points)
    steps = np.diff(points)
    spacing = float(np.median(abs(steps))) / 3 if spacing is None else positive("spacing", spacing)
    with np.errstate(all="ignore"):
        cuts = np.ceil(abs(steps) / (1.5 * spacing) - 1e-9).clip(1)
        needed = time / (0.45 * np.float64(spacing) ** 2)  # the explicit scheme is stable up to 0.5
    _check_effort(cuts.sum(), needed, time)
    counts, rounds = cuts.astype(np.int64), max(math.ceil(needed), 1)
    shifts = ranges(0 * counts, counts) * np.repeat(steps / cuts, counts)
    inner = np.repeat(points[:-1], counts) + shifts
    points, closed = np.append(inner, points[-1]), bool(points[0] == points[-1])
    for done in range(0, rounds, 50):
        if len(points):
            points = points[: _flow(points, closed, spacing, time / rounds, min(50, rounds - done))]
    return as_pairs(points.copy())


@subkernel
def _known(value: float, otherwise: float) -> float:
    return value if value == value else otherwise


@kernel
def _move_level_lines(u: Floats, moved: Floats, time_step: float, start: int, stop: int) -> None:
    for y in range(start, stop):
        above, row, below, out = u[y], u[y + 1], u[y + 2], moved[y + 1]
        for x in range(len(row) - 2):
            c = row[x + 1]
            west, east = _known(row[x], c), _known(row[x + 2], c)
            north, south = _known(above[x + 1], c), _known(below[x + 1], c)
            ux, uy = (east - west) / 2, (south - north) / 2
            uxx, uyy = east - 2 * c + west, south - 2 * c + north
            uxy = _known(below[x + 2] - below[x] - above[x + 2] + above[x], 0.0) / 4
            # Where the gradient vanishes, this tends to half the Laplacian.
            along = uxx * (uy * uy + 1e-9) - 2 * uxy * ux * uy + uyy * (ux * ux + 1e-9)
            out[x + 1] = c + time_step * along / (ux * ux + uy * uy + 2e-9)


def mean_curvature_motion(
    image: ArrayLike, *, time: float, mask: ArrayLike | None = None, workers: int | None = None
) -> Floats:
    """Move all the level lines of an image by their curvature at once, as in Section 5.4.

    Parameters
    ----------
    image, mask, workers
        As for `level_lines`.
    time
        How long they move, in squared pixels. A disk of radius r is gone at r²/2.

    Returns
    -------
    numpy.ndarray
        A grey float image in the same units, with NaN where pixels are missing.

    References
    ----------
    Cao, Contrast Invariant Detection of Good Continuations, Corners and Terminators, 2002.

    Examples
    --------
    >>> dot = np.pad([[100.0]], 4)
    >>> bool(mean_curvature_motion(dot, time=2).max() < 50)
    True
    """
    time, workers = non_negative("time", time), count_workers(workers)
    checked = check_image(image, mask)
    counts, scale = checked.counts, checked.scale
    _check_effort(counts.size / 4, time / IMAGE_TIME_STEP, time)
    rounds, bands = math.ceil(time / IMAGE_TIME_STEP), row_chunks(counts.shape, workers)
    pair = [np.pad(counts, 1, constant_values=np.nan) for _ in range(2)]
    for _ in range(rounds):
        map_chunks(
            lambda *band: _move_level_lines(pair[0], pair[1], time / rounds, *band), bands, workers
        )
        pair.reverse()
    return scale.origin + scale.unit * pair[0][1:-1, 1:-1]
