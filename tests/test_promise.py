import matplotlib.pyplot as plt
import numpy as np
import pytest

from acontrario import lab


def uniform(random):
    return random.uniform(size=1000)


def test_the_means_are_those_of_the_theory():
    promise = lab.check_promise(lambda p: np.log10(2000 * p), uniform, trials=2000)
    assert promise.kept and "No sign" in str(promise)
    np.testing.assert_allclose([mean.value for mean in promise.means], [0.05, 0.5, 5], rtol=0.3)
    plt.close(promise.plot().figure)


def test_a_detector_that_counts_too_few_tests_fails():
    promise = lab.check_promise(lambda p: np.log10(500 * p), uniform)
    assert not promise.kept and "The promise is broken" in str(promise)


def test_nan_is_not_taken_for_silence():
    with pytest.raises(ValueError, match="NaN"):
        lab.check_promise(lambda p: p * np.nan, uniform)


@pytest.mark.parametrize(("trials", "clump"), [(2, 1), (40, 1), (40, 20)])
def test_an_exactly_right_detector_is_not_blamed(trials, clump):
    def detector(p):  # each of its tests is repeated `clump` times, and all are counted
        return np.repeat(np.log10(len(p) * clump * p), clump)

    def noise(random):
        return random.uniform(size=50)

    checks = (lab.check_promise(detector, noise, trials=trials, seed=seed) for seed in range(200))
    assert all(promise.kept for promise in checks)


def test_an_excess_is_doubted_after_few_trials_and_proved_after_more():
    few, many = (
        lab.check_promise(lambda p: [0, 0], uniform, epsilons=[1], trials=n) for n in (8, 20)
    )
    assert few.kept and "run more trials" in str(few)
    assert not many.kept
