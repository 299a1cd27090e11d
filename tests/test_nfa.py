import math

import mpmath
import numpy as np
import pytest
from scipy import stats

import acontrario as ac
from acontrario.nfa.tails import mann_whitney_bound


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
