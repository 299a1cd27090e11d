"""Maximal meaningful runs (Definition 3), for good continuations and contrasted edges alike.

A run of n items whose probabilities are at most p has NFA = tests * p^n. Only a run that cannot grow
without raising its p can be maximal. Those are the nodes of the sequence's Cartesian tree, so one
pass with a stack lists them all.
"""

import math
from typing import NamedTuple

import numpy as np

from .._compute.arrays import Array, Booleans, Floats, Integers
from .._compute.jit import kernel, subkernel, unsigned

RUN = np.dtype(
    [
        ("curve", np.int64),
        ("first", np.int64),
        ("count", np.int64),
        ("p", np.float64),
        ("log_nfa", np.float64),
    ]
)


class _Test(NamedTuple):
    log_tests: float
    log_epsilon: float
    fewest: int


@subkernel
def _item(p: Floats, index: int) -> float:
    return p[unsigned(index if index < len(p) else index - len(p))]


@subkernel
def _list_nodes(p: Floats, start: int, stop: int, test: _Test, stack: Floats, nodes: Array) -> int:
    """List a stretch's meaningful nodes, children first. One that holds a better run has count < 0."""
    depth = count = 0
    stack[0, 0] = np.nan  # never popped
    for k in range(start, stop + 1):
        value, first, best_inside = _item(p, k) if k < stop else np.inf, float(k), np.inf
        while stack[unsigned(depth), 0] <= value:
            top = unsigned(depth)
            largest, first = stack[top, 0], stack[top, 1]
            best_inside, depth = min(best_inside, stack[top, 2]), depth - 1
            if (largest < value) & (k - first >= test.fewest):
                log_nfa = test.log_tests + (k - first) * math.log10(largest)
                if log_nfa <= test.log_epsilon:
                    node = nodes[count]
                    node["first"], node["p"], node["log_nfa"] = first, largest, log_nfa
                    node["count"] = k - first if log_nfa <= best_inside else first - k
                    count, best_inside = count + 1, min(best_inside, log_nfa)
        depth += 1
        top = unsigned(depth)
        stack[top, 0], stack[top, 1], stack[top, 2] = value, first, best_inside
    return count


@subkernel
def _keep_maximal(nodes: Array, stack: Floats) -> int:
    """Move to the front the nodes that hold no better run and are in none as good."""
    # Backward, parents come first, and the stack holds the start and best NFA of those around.
    depth, stack[0, 0], stack[0, 1] = 0, -1, np.inf
    for index in range(len(nodes) - 1, -1, -1):
        node = nodes[index]
        while stack[depth, 0] > node["first"]:
            depth -= 1
        if node["log_nfa"] >= stack[depth, 1]:
            node["count"] = 0
        depth += 1
        stack[depth, 0], stack[depth, 1] = node["first"], min(stack[depth - 1, 1], node["log_nfa"])
    kept = 0
    for index in range(len(nodes)):
        if nodes[index]["count"] > 0:
            nodes[kept] = nodes[index]
            kept += 1
    return kept


@kernel
def _maximal_runs(
    p: Floats, offsets: Integers, closed: Booleans, test: _Test, stack: Floats, runs: Array
) -> int:
    total = 0
    for curve in range(len(closed)):
        items, shift = p[offsets[curve] : offsets[curve + 1] - closed[curve]], 0
        if closed[curve]:  # only the whole loop runs across its largest p, so cut it there
            largest = -1.0
            for k in range(len(items)):
                shift, largest = (k + 1, items[k]) if items[k] > largest else (shift, largest)
        stretch, end = 0, shift + len(items)
        for k in range(shift, end + 1):
            goes_on = k < end and _item(items, k) < np.inf
            if (stretch >= test.fewest) & (not goes_on):
                count = _list_nodes(items, k - stretch, k, test, stack, runs[total:])
                for _ in range(_keep_maximal(runs[total : total + count], stack)):
                    runs[total]["curve"] = curve
                    runs[total]["first"] %= len(items)
                    total += 1
            stretch = (stretch + 1) * goes_on
    return total


def fewest_items(log_tests: float, log_epsilon: float, smallest_p: float) -> int:
    """Equation (3): no shorter run can be meaningful."""
    return max(math.ceil((log_epsilon - log_tests) / math.log10(min(smallest_p, 0.999)) - 1e-9), 1)


def maximal_runs(
    p: Floats,
    offsets: Integers,
    closed: Booleans,
    log_tests: float,
    log_epsilon: float,
) -> Array:
    """The maximal meaningful runs of each sequence. An infinite p is in no run.

    A closed sequence is cyclic, and its last item, which repeats the first, is ignored.
    """
    test = _Test(log_tests, log_epsilon, fewest_items(log_tests, log_epsilon, p.min(initial=1)))
    runs, stack = np.empty(len(p), RUN), np.empty((np.diff(offsets).max(initial=0) + 2, 3))
    return runs[: _maximal_runs(p, offsets, closed, test, stack, runs)].copy()
