"""Cao's method as printed, in plain NumPy and with no thought for speed.

Read it beside *Contrast Invariant Detection of Good Continuations, Corners and Terminators* (INRIA
report 4542, 2002), whose names and numbers it uses. It takes a few seconds on the level lines of a
64 x 64 image. The tests hold `good_continuations` and `breakings`, with `published=True`, to it.

Points are complex numbers, x + iy. Numbers of false detections, NF, are base-10 logarithms.

Examples
--------
>>> square = [(0, 0), (40, 0), (40, 40), (0, 40), (0, 0)]
>>> sides, corners = detect([square], delta=2, precision=0.1)
>>> len(sides), sorted({(round(c.point.real / 40), round(c.point.imag / 40)) for c in corners})
(4, [(0, 0), (0, 1), (1, 0), (1, 1)])
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Complexes, Floats

OFFSETS = 5  # Section 4: starting points tried within one sample length
C0 = math.sqrt(5) / 2  # Definition 6
# Without it, an exactly straight run would have NF = 0. The paper has no such floor.
NO_PRECISION = 1e-9

# The paper gives no figure for these. Distances are in sample lengths.
CLOSE_TO_CONTINUATION, CLOSE_TO_BREAKING = 1.0, 0.5
AHEAD, AROUND = 2.5, 1.5  # the centre and radius of the disk that a terminator points into
SAME_PIXEL = 0.5
FITTED_SAMPLES = 8  # at most, to find the direction of one side of a breaking


class SampledCurve:
    """Section 2.1: a curve C, cut into L samples of length δ.

    The paper does not say where they start. Here an open curve has the same length left over at each
    end. A loop's δ grows a little to fit it, and one sample is centred on its furthest point.

    Parameters
    ----------
    curve
        An (n, 2) array. A loop repeats its first point.
    delta
        The sample length δ.

    Examples
    --------
    >>> C = SampledCurve([(0, 0), (4, 0), (4, 2)], delta=2)
    >>> C.L, C(np.arange(4)).tolist(), C.theta(np.arange(3)).round(2).tolist()
    (3, [0j, (2+0j), (4+0j), (4+2j)], [0.0, 0.0, 1.57])
    """

    def __init__(self, curve: ArrayLike, delta: float) -> None:
        self.points = np.asarray(curve, float) @ np.array([1, 1j])
        self.arc = np.concatenate([[0], np.cumsum(abs(np.diff(self.points)))])
        self.L = int(self.arc[-1] / delta * (1 + 1e-9))
        self.closed = bool(len(self.points) > 2 and self.points[0] == self.points[-1])
        self.delta = self.arc[-1] / self.L if self.closed and self.L else delta
        self.start = max(self.arc[-1] - self.L * self.delta, 0) / 2
        if self.closed and self.L:
            middles = (self.points[1:] + self.points[:-1]) / 2
            centroid = (middles * np.diff(self.arc)).sum() / self.arc[-1]
            furthest = abs(self.points - centroid).argmax()
            self.start = (self.arc[furthest] + self.delta / 2) % self.delta

    def __call__(self, i: ArrayLike) -> Complexes:
        """The points p_i, at arc length iδ from the first."""
        s = self.start + np.asarray(i) * self.delta
        return np.asarray(np.interp(s % self.arc[-1] if self.closed else s, self.arc, self.points))

    def theta(self, i: ArrayLike) -> Floats:
        """The directions θ_i of the chords from p_i to p_(i+1)."""
        return np.asarray(np.angle(self(np.add(i, 1)) - self(i)))

    def tangent_variations(self) -> Floats:
        """Section 4: |Δθ_i| at each p_i between two samples, the largest as the offset varies."""
        vertices = np.arange(0 if self.closed else 1, self.L)[:, None]
        i = vertices + (np.arange(OFFSETS) - OFFSETS // 2) / OFFSETS
        i = i if self.closed else i.clip(1, self.L - 1)
        variations = abs(np.angle(np.exp(1j * (self.theta(i) - self.theta(i - 1)))))
        return np.asarray(variations.max(axis=1))


class GoodContinuation(NamedTuple):
    """A maximal meaningful subcurve Γ."""

    source: int  # the index k of its curve
    points: Complexes  # the ends of its samples
    samples: int
    theta: float  # its maximal tangent variation
    log_nf: float


class Breaking(NamedTuple):
    """A meaningful breaking, at sample i of a curve."""

    source: int
    i: int
    size: int  # the first l that makes it meaningful
    log_nf: float  # at the best l
    is_terminator: bool
    point: complex
    direction: complex  # of unit length, away from its two sides
    piece: Complexes  # the ends of its samples, from i - size to i + size


def theta_max(delta: float) -> float:
    """Section 4: "a right angle cannot be a good continuation", so |Δθ| stays under arccos(1/2δ).

    Examples
    --------
    >>> round(theta_max(1), 2), round(theta_max(2), 2)
    (1.05, 1.32)
    """
    return math.acos(min(1 / (2 * delta), 1))


def log_nf(Nc: float, theta: float, n: int) -> float:
    """Definition 1: log10 of NF = Nc (θ/π)^n, for a subcurve of n + 1 samples.

    Examples
    --------
    >>> round(log_nf(Nc=1e6, theta=math.pi / 10, n=8), 6)
    -2.0
    """
    return math.log10(Nc) + n * math.log10(theta / math.pi)


def maximal_meaningful(
    p: ArrayLike, closed: bool, tests: float, epsilon: float
) -> list[tuple[int, int, float]]:
    """Definitions 2 and 3, on any sequence whose runs of n items have NF = tests (max p)^n.

    Parameters
    ----------
    p
        The probability of each item, such as |Δθ|/π. No run holds an infinite one.
    closed
        Whether the first item follows the last.
    tests, epsilon
        Nc and ε.

    Returns
    -------
    list
        The first item, n and log NF of each meaningful run that contains no more meaningful one,
        and is contained in none as meaningful.

    Examples
    --------
    >>> maximal_meaningful([0.9, 0.1, 0.1, 0.1, 0.9], closed=False, tests=100, epsilon=1)
    [(1, 3, -1.0)]
    """
    items = np.asarray(p, float) if closed else np.append(p, np.inf)  # this cuts the cycle
    size = len(items)
    # Row n is for the runs of n items, and column i for those that start at item i.
    nf, inside, around = np.full((3, size + 2, size), np.inf)
    largest = np.zeros(size)
    for n in range(1, size + 1):
        largest = np.maximum(largest, np.roll(items, 1 - n))
        nf[n] = math.log10(tests) + n * np.log10(largest)
        shorter = np.minimum(nf[n - 1], inside[n - 1])
        inside[n] = np.minimum(shorter, np.roll(shorter, -1)) if n < size else shorter.min()
    for n in range(size - 1, 0, -1):
        longer = np.minimum(nf[n + 1], around[n + 1])
        around[n] = np.minimum(longer, np.roll(longer, 1))
    maximal = (nf <= math.log10(epsilon)) & (nf <= inside) & (nf < around)
    maximal[size, 1:] = False  # the whole loop is one run, wherever it starts
    return [(int(i), int(n), float(nf[n, i])) for i, n in np.argwhere(maximal.T)]


def good_continuations(
    curves: Iterable[ArrayLike],
    *,
    delta: float = 2.0,
    epsilon: float = 1.0,
    precision: float = NO_PRECISION,
    breakings: Sequence[Breaking] = (),
) -> list[GoodContinuation]:
    """Definitions 1 to 3: the maximal meaningful good continuations of a set of curves.

    Parameters
    ----------
    curves
        (n, 2) arrays, such as `level_lines(image)`.
    delta, epsilon
        δ and ε.
    precision
        Smaller angles count as this one. It is not in the paper.
    breakings
        Section 6.2: "a good continuation does not contain any breaking".

    Examples
    --------
    >>> [good.samples for good in good_continuations([[(0, 0), (31, 0), (31, 21)]])]
    [15, 10]
    """
    sampled = [SampledCurve(curve, delta) for curve in curves]
    Nc, found = sum(C.L**2 for C in sampled), []
    for k, C in enumerate(sampled):
        if C.L < 2:
            continue
        start = 0 if C.closed else 1  # the p_i at which the first variation is
        theta = np.maximum(C.tangent_variations(), precision)
        allowed = theta <= theta_max(delta)
        for i in (breaking.i for breaking in breakings if breaking.source == k):
            allowed[(np.array([i, i + 1]) - start) % len(theta)] = False
        p = np.where(allowed, theta / math.pi, np.inf)
        for first, n, nf in maximal_meaningful(p, C.closed, Nc, epsilon):
            samples = min(n + 1, C.L)
            points = C(start + first - 1 + np.arange(samples + 1))
            largest = float(np.roll(theta, -first)[:n].max())
            found.append(GoodContinuation(k, points, samples, largest, nf))
    return found


def relative_gap(before: Floats, after: Floats, precision: float = NO_PRECISION) -> float:
    """Section 6.1: r, the share of the spanned angles that lies between two sets of directions.

    It is 0 if they fail either of the first two conditions of Definition 5. Each set is taken to
    span at least `precision`.

    Examples
    --------
    >>> relative_gap(np.array([0, 0.25]), np.array([1.75, 2]))
    0.75
    """
    (alpha_1, beta_1), (alpha_2, beta_2) = sorted(
        (min(each), max(each)) for each in (before, after)
    )
    if alpha_2 <= beta_1 or beta_2 - alpha_1 >= 2 * math.pi:
        return 0.0
    spreads = max(beta_1 - alpha_1, precision) + max(beta_2 - alpha_2, precision)
    return float((alpha_2 - beta_1) / (alpha_2 - beta_1 + spreads))


def _side_direction(side: Complexes) -> complex:
    """Of the line fitted to points that leave a breaking. Blur moves the first, so it is left out."""
    side = side[1:] if len(side) > 3 else side
    slope = np.polyfit(np.arange(len(side)), side, 1)[0]
    return complex(slope / abs(slope))


def breakings(
    curves: Iterable[ArrayLike],
    *,
    delta: float = 2.0,
    epsilon: float = 1.0,
    precision: float = NO_PRECISION,
    fixed_angles: int = 0,
) -> list[Breaking]:
    """Definitions 5 and 6: every sample that is a meaningful breaking, before any clearing.

    Parameters
    ----------
    curves, delta, epsilon, precision
        As for `good_continuations`.
    fixed_angles
        Taken from the exponent 2l. It is not in the paper; 2 discounts the angles that define the range.

    Examples
    --------
    >>> hairpin = [(0, 0), (31, 0), (0, 0.1)]
    >>> [(each.i, each.is_terminator) for each in breakings([hairpin], precision=0.1, fixed_angles=2)]
    [(15, True)]
    """
    sampled = [SampledCurve(curve, delta) for curve in curves]
    Ns, found = sum(C.L for C in sampled), []
    for source, C in enumerate(sampled):
        for i in range(C.L):
            longest = (C.L - 1) // 2 if C.closed else min(i, C.L - 1 - i)
            theta, nf = np.unwrap(C.theta(i + np.arange(-longest, longest + 1))), {}
            for l in range(2, longest + 1):  # noqa: E741
                r = relative_gap(theta[longest - l : longest], theta[longest + 1 :][:l], precision)
                if r < 1 / 2:
                    break  # the gap only narrows as l grows
                nf[l] = math.log10(Ns) + (2 * l - fixed_angles) * math.log10(1 - r)
            if min(nf.values(), default=math.inf) > math.log10(epsilon):
                continue
            best = min(nf, key=nf.__getitem__)
            size = min((each for each in nf if nf[each] <= 0), default=best)
            k = np.arange(size + 1)
            is_terminator = bool(abs(C(i + 1 + k) - C(i - k)).max() <= C0 * delta)  # Definition 6

            k = np.arange(min(best, FITTED_SAMPLES) + 1)
            inward = _side_direction(C(i - k)) + _side_direction(C(i + 1 + k))
            direction = -inward / abs(inward)
            # A sample that goes round a tip reaches further out than its chord.
            beyond = max(delta - abs(complex(C(i + 1) - C(i))), 0) / 2
            point = complex((C(i) + C(i + 1)) / 2 + beyond * direction)
            piece = C(np.arange(i - size, i + size + 2))
            found.append(
                Breaking(source, i, size, nf[best], is_terminator, point, direction, piece)
            )
    return found


def _distance(one: ArrayLike, others: Iterable[ArrayLike]) -> float:
    """From a set of points to the nearest of some other sets."""
    return min((abs(np.subtract.outer(one, each)).min() for each in others), default=math.inf)


def clear(
    found: Sequence[Breaking], continuations: Sequence[GoodContinuation], delta: float
) -> list[Breaking]:
    """Section 6.2: keep the breakings that something supports, but no terminator inside an edge.

    A breaking must be close to a good continuation or to another breaking. A terminator must be
    close to a good continuation, and must not point into one.

    Examples
    --------
    >>> curves = [[(0, 0), (31, 0), (0, 0.1)], [(33, 0), (80, 0)]]
    >>> found = breakings(curves, precision=0.1)
    >>> len(found), len(clear(found, good_continuations(curves), 2))
    (1, 0)
    """
    good, kept = [each.points for each in continuations], []
    for breaking in found:
        supported = _distance(breaking.piece, good) <= CLOSE_TO_CONTINUATION * delta
        if breaking.is_terminator:
            ahead = breaking.point + AHEAD * delta * breaking.direction
            supported &= _distance(ahead, good) > AROUND * delta
        elif not supported:
            others = (each.piece for each in found if each is not breaking)
            supported = _distance(breaking.piece, others) <= CLOSE_TO_BREAKING * delta
        if supported:
            kept.append(breaking)
    return kept


def drop_isolated(found: Sequence[Breaking], delta: float) -> list[Breaking]:
    """Section 7, Figure 15: drop the breakings that have "no other ones in the same pixel".

    Examples
    --------
    >>> corner = np.array([(0, 0), (31, 0), (31, 31)])
    >>> [len(drop_isolated(breakings(each), 2)) for each in ([corner], [corner, corner + 0.1])]
    [0, 2]
    """
    points = np.array([each.point for each in found])
    return [each for each in found if (abs(points - each.point) <= SAME_PIXEL * delta).sum() > 1]


def detect(
    curves: Iterable[ArrayLike], *, delta: float = 2.0, precision: float = NO_PRECISION
) -> tuple[list[GoodContinuation], list[Breaking]]:
    """The whole method at ε = 1: the good continuations, and the breakings that clearing leaves.

    The paper defines each in terms of the other. Finding the breakings first breaks the circle.
    The arguments are those of `good_continuations`, and the module has an example.
    """
    curves = list(curves)
    found = breakings(curves, delta=delta, precision=precision)
    good = good_continuations(curves, delta=delta, precision=precision, breakings=found)
    return good, clear(found, good, delta)
