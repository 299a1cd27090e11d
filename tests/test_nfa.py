import math

import mpmath
import numpy as np
import pytest
from scipy import stats

import acontrario as ac
from acontrario._compute.jit import in_python
from acontrario.nfa.tails import mann_whitney_bound, normal_tail


def test_normal_tail_far_out():
    z = np.array([-40, -6, -1, 0, 0.5, 8.5, 29.99, 30.01, 38.7, 1000])
    np.testing.assert_allclose(
        ac.log_normal_tail(z), stats.norm.logsf(z) / math.log(10), rtol=1e-12
    )


@pytest.mark.parametrize(
    ("n", "p"), [(1, 0.5), (20, 0.3), (700, 1 / 16), (3000, 1e-6), (3000, 0.999)]
)
def test_binomial_tail_far_out(n, p):
    with mpmath.workdps(40):
        terms = [
            mpmath.binomial(n, k) * mpmath.mpf(p) ** k * (1 - mpmath.mpf(p)) ** (n - k)
            for k in range(n + 1)
        ]
        exact = [float(mpmath.log10(tail)) for tail in np.cumsum(terms[::-1])[::-1]]
    np.testing.assert_allclose(
        ac.log_binomial_tail(n, np.arange(n + 1), p), exact, rtol=1e-9, atol=1e-11
    )


def test_binomial_tail_at_the_ends():
    assert ac.log_binomial_tail(5, [-1, 0, 1, 6], 0).tolist() == [0, 0, -math.inf, -math.inf]
    assert ac.log_binomial_tail(5, 5, 1) == 0
    for arguments in ((2.5, 1, 0.5), (5, 1.5, 0.5), (5, 1, 1.5), (5, 1, math.nan)):
        with pytest.raises(ValueError, match="must be"):
            ac.log_binomial_tail(*arguments)


@pytest.mark.parametrize("method", ["exact", "asymptotic"])
def test_mann_whitney_tail(method):
    random = np.random.default_rng(0)
    for shift in (0, 1, 3, 30):
        a, b = random.normal(size=17), random.normal(shift, size=24)
        test = stats.mannwhitneyu(b, a, use_continuity=False, alternative="greater", method=method)
        ours = ac.log_mann_whitney_tail(test.statistic, 17, 24, exact=method == "exact")
        assert ours == pytest.approx(math.log10(test.pvalue))


def test_the_counting_bound_is_a_bound_and_tight_at_the_end():
    for n, m in ((8, 8), (15, 40), (60, 55)):
        us = np.arange(n * m + 1.0)
        slack = [mann_whitney_bound(u, n, m) for u in us] - ac.log_mann_whitney_tail(
            us, n, m, exact=True
        )
        assert slack.min() > -1e-9 and slack[-min(n, m) :].max() < 1e-9


def test_the_kernels_normal_tail_equals_scipys():
    for z in (-40, -6, -1, 0, 0.5, 8.5, 29.99, 30.01, 38.7, 1000):
        assert in_python(normal_tail)(z) == pytest.approx(ac.log_normal_tail(z), rel=1e-12)


def test_maximal_runs_of_ones_own_sequence():
    p = [0.01, 0.9, 0.5, np.nan, 0.02, 0.03, 0.02]
    assert ac.maximal_runs(p).tolist() == [
        (0, 1, 0.01, pytest.approx(math.log10(28 * 0.01))),
        (4, 3, 0.03, pytest.approx(math.log10(28 * 0.03**3))),
    ]
    assert ac.maximal_runs(p, closed=True, tests=10).tolist() == [
        (4, 4, 0.03, pytest.approx(math.log10(10 * 0.03**4)))
    ]
    assert len(ac.maximal_runs([])) == len(ac.maximal_runs([], closed=True)) == 0
    with pytest.raises(ValueError, match="probabilities"):
        ac.maximal_runs([0.5, 2])


def test_exclusion_leaves_one_detection_of_a_planted_line():
    random = np.random.default_rng(0)
    dots = random.uniform(size=(125, 2)) @ [1, 1j]
    dots[:25] = np.linspace(0.1 + 0.2j, 0.9 + 0.7j, 25) + 0.002j * random.normal(size=25)
    pairs = [(a, b) for k, a in enumerate(dots) for b in dots[:k]]
    strips = [
        np.flatnonzero(abs(((dots - a) / (b - a)).imag * abs(b - a)) < 0.01) for a, b in pairs
    ]

    def log_nfa(k, free):
        return math.log10(len(pairs)) + ac.log_binomial_tail(123, free.sum() - 2, 0.02 * 2**0.5)

    assert sum(log_nfa(k, strip >= 0) <= 0 for k, strip in enumerate(strips)) > 50
    (kept,) = ac.exclusion_principle(strips, log_nfa)
    assert set(strips[kept]) >= set(range(25))


def test_exclusion_equals_the_naive_one():
    random = np.random.default_rng(0)
    weights = random.uniform(size=60)
    supports = [random.choice(60, random.integers(12), replace=False) for _ in range(80)]

    def log_nfa(k, free):
        return 1 - weights[supports[k]][free].sum()

    taken, expected = np.zeros(61, bool), []
    while min(scores := [log_nfa(k, ~taken[each]) for k, each in enumerate(supports)]) <= 0:
        expected.append(int(np.argmin(scores)))
        taken[supports[expected[-1]]] = taken[supports[expected[-1]] + 1] = True
    assert len(expected) > 2
    kept = ac.exclusion_principle(supports, log_nfa, claims=lambda k: supports[k] + 1)
    assert kept.tolist() == expected
    with pytest.raises(ValueError, match="flatnonzero"):
        ac.exclusion_principle([weights > 0.5], log_nfa)
