"""Two ways to report each structure once, for a detector of your own."""

import heapq
import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Booleans, Integers
from .._compute.checks import positive
from . import runs


def maximal_runs(
    p: ArrayLike, *, tests: float | None = None, epsilon: float = 1.0, closed: bool = False
) -> Array:
    """Find the runs of a sequence in which every item is too unlikely for chance.

    A run of n items whose probabilities are at most p has NFA = tests · pⁿ. It is maximal if it holds
    no better run and lies in none as good. Maximal runs never overlap.

    Parameters
    ----------
    p
        For each item, the probability that noise does as well. Under the null model, these are
        independent and uniform. No run passes through a NaN.
    tests
        The number of tests. The default is the number of runs that this one sequence has.
    epsilon
        How many false detections noise may give, on average.
    closed
        Whether the sequence is a loop, so that a run may go on from its end to its start.

    Returns
    -------
    numpy.ndarray
        A row for each run, with the fields `first`, `count`, `p` and `log_nfa`.

    References
    ----------
    Cao, Contrast Invariant Detection of Good Continuations, Corners and Terminators, 2002,
    Definition 3.

    Examples
    --------
    >>> maximal_runs([0.9, 0.02, 0.01, 0.03, 0.8, 0.3])[["first", "count"]].tolist()
    [(1, 3)]
    """
    items = np.array(p, np.float64)
    if items.ndim != 1 or ((items <= 0) | (items > 1)).any():
        raise ValueError("p must be a sequence of probabilities above 0 and at most 1")
    size = len(items)
    if tests is None:
        tests = max(size * size if closed else size * (size + 1) // 2, 1)
    items = np.nan_to_num(np.append(items, items[: int(closed)]), nan=np.inf)
    found = runs.maximal_runs(
        items,
        np.array([0, len(items)]),
        np.array([bool(closed and size)]),
        math.log10(positive("tests", tests)),
        math.log10(positive("epsilon", epsilon)),
    )
    return np.sort(found, order="first")[["first", "count", "p", "log_nfa"]]


def exclusion_principle(
    supports: Sequence[ArrayLike],
    log_nfa: Callable[[int, Booleans], float],
    *,
    claims: Callable[[int], ArrayLike] | None = None,
    epsilon: float = 1.0,
) -> Integers:
    """Keep the detections that stay meaningful when each element may serve only one of them.

    The best detection takes its elements. The others are tested again without those, and the best of
    them goes next. This only removes detections, so the promise of at most ε false ones still holds.

    Parameters
    ----------
    supports
        For each candidate, the indices of the elements that speak for it: dots, pixels or samples.
    log_nfa
        `log_nfa(k, free)` is the log10 NFA of candidate k if only those of its elements count for
        which `free` is True. Fewer elements must never make it smaller.
    claims
        `claims(k)` lists further elements that candidate k takes if it is kept, such as those beside
        a blurred edge.
    epsilon
        How many false detections noise may give, on average.

    Returns
    -------
    numpy.ndarray
        The indices of the candidates that are kept, from the most meaningful down.

    References
    ----------
    Desolneux, Moisan and Morel, From Gestalt Theory to Image Analysis, Springer, 2008.

    Examples
    --------
    Each element is worth a factor of 10 here, against 1,000 tests:

    >>> supports = [[0, 1, 2, 3], [0, 1, 2, 3, 4, 5], [5, 6, 7, 8, 9]]
    >>> exclusion_principle(supports, lambda k, free: 3 - free.sum())
    array([1, 2])
    """
    log_epsilon = math.log10(positive("epsilon", epsilon))
    elements = [_as_indices(support, "each of supports") for support in supports]
    taken = np.zeros(max((each.max(initial=-1) for each in elements), default=-1) + 1, bool)

    def test(candidate: int) -> tuple[float, int]:
        return float(log_nfa(candidate, ~taken[elements[candidate]])), candidate

    queue = sorted(entry for entry in map(test, range(len(elements))) if entry[0] <= log_epsilon)
    kept = []
    while queue:
        # An NFA only grows as elements are taken, so one that still leads the queue is the best.
        entry = test(heapq.heappop(queue)[1])
        if not entry[0] <= log_epsilon:
            continue
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
            continue
        kept.append(entry[1])
        taken[elements[entry[1]]] = True
        if claims is not None:
            others = _as_indices(claims(entry[1]), "claims")
            taken[others[others < len(taken)]] = True
    return np.array(kept, np.int64)


def _as_indices(values: ArrayLike, name: str) -> Integers:
    indices = np.ravel(values)
    if indices.size and (indices.dtype.kind not in "iu" or indices.min() < 0):
        raise ValueError(
            f"{name} must hold indices, 0 or more: pass a mask to np.flatnonzero first"
        )
    return indices.astype(np.int64)
