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
