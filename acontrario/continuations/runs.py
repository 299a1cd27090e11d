"""Maximal meaningful runs (Definition 3), for good continuations and contrasted edges alike.

A run of n items whose probabilities are at most p has NFA = tests * p^n. Only a run that cannot grow
without raising its p can be maximal. Those are the nodes of the sequence's Cartesian tree, so one
pass with a stack lists them all.
"""

import math

import numpy as np

from ..arrays import Array, Booleans, Floats, Integers
from ..jit import kernel, subkernel, unsigned
from ..threads import curve_chunks, join_rows, map_chunks

RUN = np.dtype(
    [
        ("curve", np.int64),
        ("first", np.int64),
        ("count", np.int64),
        ("p", np.float64),
        ("log_nfa", np.float64),
    ]
)


@subkernel
def _list_nodes(
    p: Floats,
    shift: int,
    log_tests: float,
    log_epsilon: float,
    fewest: int,
    stack: Floats,
    nodes: Array,
) -> int:
    """List the meaningful nodes, children first. One that holds a better run gets a negative count."""
    size, depth, count = len(p), 0, 0
    stack[0, 0] = np.nan  # never popped
    for k in range(size + 1):
        value = (
            p[unsigned(k + shift if k + shift < size else k + shift - size)] if k < size else np.inf
        )
        first, best_inside = float(k), np.inf
        while stack[unsigned(depth), 0] <= value:
            top = unsigned(depth)
            largest, first, best_inside = (
                stack[top, 0],
                stack[top, 1],
                min(best_inside, stack[top, 2]),
            )
            depth -= 1
            if largest < value and k - first >= fewest:
                log_nfa = log_tests + (k - first) * math.log10(largest)
                if log_nfa <= log_epsilon:
                    node = nodes[count]
                    node["first"], node["p"], node["log_nfa"] = first, largest, log_nfa
                    node["count"] = k - first if log_nfa <= best_inside else first - k
                    count += 1
                    best_inside = min(best_inside, log_nfa)
        depth += 1
        stack[unsigned(depth), 0], stack[unsigned(depth), 1], stack[unsigned(depth), 2] = (
            value,
            first,
            best_inside,
        )
    return count


@kernel
def _maximal_runs(
    p: Floats,
    offsets: Integers,
    closed: Booleans,
    log_tests: float,
    log_epsilon: float,
    fewest: int,
    runs: Array,
) -> int:
    longest = 0
    for curve in range(len(closed)):
        longest = max(longest, offsets[curve + 1] - offsets[curve])
    stack, total = np.empty((longest + 2, 3)), 0
    for curve in range(len(closed)):
        items, shift = p[offsets[curve] : offsets[curve + 1] - closed[curve]], 0
        if closed[curve]:  # only the whole loop runs across its largest p, so cut it there
            for k in range(len(items)):
                shift = k if items[k] > items[unsigned(shift)] else shift
            shift += 1
        nodes = runs[total:]
        count = _list_nodes(items, shift, log_tests, log_epsilon, fewest, stack, nodes)

        # Backward, parents come first, and the stack holds the start and best NFA of those around.
        depth, kept, stack[0, 0], stack[0, 1] = 0, count, -1, np.inf
        for index in range(count - 1, -1, -1):
            first, log_nfa = nodes[index]["first"], nodes[index]["log_nfa"]
            while stack[depth, 0] > first:
                depth -= 1
            best_around = stack[depth, 1]
            depth += 1
            stack[depth, 0], stack[depth, 1] = first, min(best_around, log_nfa)
            if nodes[index]["count"] > 0 and log_nfa < best_around:
                kept -= 1
                nodes[kept] = nodes[index]
        for index in range(count - kept):
            nodes[index] = nodes[kept + index]
            nodes[index]["curve"], nodes[index]["first"] = (
                curve,
                (nodes[index]["first"] + shift) % len(items),
            )
        total += count - kept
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
    workers: int,
) -> Array:
    """The maximal meaningful runs of each sequence. An infinite p is in no run.

    A closed sequence is cyclic, and its last item, which repeats the first, is ignored.
    """
    fewest = fewest_items(log_tests, log_epsilon, p.min(initial=1))

    def find(start: int, stop: int) -> Array:
        runs, bounds = np.empty(offsets[stop] - offsets[start], RUN), offsets[start : stop + 1]
        runs = runs[
            : _maximal_runs(p, bounds, closed[start:stop], log_tests, log_epsilon, fewest, runs)
        ].copy()
        runs["curve"] += start
        return runs

    return join_rows(map_chunks(find, curve_chunks(offsets, workers), workers))
