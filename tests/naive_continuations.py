"""Cao's definitions, transcribed with no thought for speed. The kernels are tested against them."""

import math

import numpy as np


def sample(curve, delta):
    """A curve's vertices, the directions of its chords, and the largest turning near each vertex."""
    points = curve @ [1, 1j]
    arc = np.concatenate([[0], np.cumsum(abs(np.diff(points)))])
    count, closed = int(arc[-1] / delta + 1e-9), len(points) > 2 and points[0] == points[-1]
    step = arc[-1] / count if closed else delta

    def at(position):
        return np.interp(position * step % arc[-1] if closed else position * step, arc, points)

    def turning(position):
        chords = at(position + 1) - at(position), at(position) - at(position - 1)
        return abs(np.angle(chords[0] / chords[1]))

    turnings = {}
    for vertex in range(count) if closed else range(1, count):
        positions = vertex + np.arange(-2, 3) / 5
        turnings[vertex] = max(map(turning, positions if closed else positions.clip(1, count - 1)))
    return at, count, closed, turnings


def maximal_runs(p, closed, log_tests, log_epsilon):
    """Definition 3 on a sequence, as {(first, count): log NFA}."""
    size, runs = len(p), {}
    for first in range(size):
        for count in range(1, size + 1 if closed else size - first + 1):
            items = frozenset(k % size for k in range(first, first + count))
            log_nfa = log_tests + count * math.log10(max(p[k] for k in items))
            if log_nfa <= log_epsilon:
                runs[items] = log_nfa
    return {
        items: log_nfa
        for items, log_nfa in runs.items()
        if all(log_nfa <= other for inner, other in runs.items() if inner < items)
        and all(log_nfa < other for outer, other in runs.items() if items < outer)
    }


def good_continuations(curves, delta, epsilon, max_angle, precision):
    """Definitions 1 to 3, as sorted rows (source, samples, log NFA)."""
    samples = [sample(curve, delta) for curve in curves]
    log_tests, rows = math.log10(sum(count**2 for _, count, _, _ in samples)), []
    for source, (_, count, closed, turnings) in enumerate(samples):
        p = [max(t, precision) / math.pi if t <= max_angle else math.inf for t in turnings.values()]
        for items, log_nfa in maximal_runs(p, closed, log_tests, math.log10(epsilon)).items():
            rows.append((source, min(len(items) + 1, count), log_nfa))
    return sorted(rows)


def breakings(curves, delta, epsilon, precision, fixed_angles):
    """Definitions 5 and 6, as sorted rows (source, log NFA, size, is terminator)."""
    samples = [sample(curve, delta) for curve in curves]
    tests, rows = sum(count for _, count, _, _ in samples), []
    for source, (at, count, closed, _) in enumerate(samples):
        for i in range(count):
            log_nfas = {}
            for reach in range(2, 1 + ((count - 1) // 2 if closed else min(i, count - 1 - i))):
                angles = np.unwrap(np.angle(np.diff(at(np.arange(i - reach, i + reach + 2)))))
                low, high = sorted([angles[:reach], angles[reach + 1 :]], key=min)
                gap = high.min() - low.max()
                spreads = max(np.ptp(low), precision) + max(np.ptp(high), precision)
                if gap > 0 and high.max() - low.min() < 2 * math.pi and gap >= spreads:
                    log_p = (2 * reach - fixed_angles) * math.log10(spreads / (spreads + gap))
                    log_nfas[reach] = math.log10(tests) + log_p
            best = min(log_nfas, key=log_nfas.get, default=None)
            if best and log_nfas[best] <= math.log10(epsilon):
                size = next((reach for reach, value in log_nfas.items() if value <= 0), best)
                k = np.arange(size + 1)
                together = abs(at(i + 1 + k) - at(i - k)).max() <= math.sqrt(5) / 2 * delta
                rows.append((source, log_nfas[best], size * delta, together))
    return sorted(rows)
