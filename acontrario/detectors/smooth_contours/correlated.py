"""Beyond the paper: what correlated noise adds to the test. It has smooth edges of its own.

`benchmarks/noise_constants.py` finds the constants here again, from simulated noise. The mean step is the
average over its kinds of noise, and the scatter and the length are the largest.
"""

import math

import numpy as np

from ..._compute.arrays import Floats
from ...image.noise import Noise
from ...image.profiles import mean_profiles
from ...image.pyramid import Octave
from ...results.curves import Curves

# Up to this correlation of D, the paper's test is silent in noise as it stands.
HARMLESS_CORRELATION = 0.5
# In deviations of D: the mean step of the contours of noise, and its scatter on one a pixel long.
STEP_IN_NOISE, STEP_SCATTER = 4.3, 3.6
LENGTH_IN_NOISE = 4.0  # in blurs of the noise: each such length makes its contours e times rarer


def noise_offset(noise: Noise) -> float:
    """An offset that keeps a contour from running on into the noise: at most one deviation of D."""
    share = (noise.correlation - HARMLESS_CORRELATION) / (1 - HARMLESS_CORRELATION)
    return max(share, 0) * noise.spread


def mean_steps(octave: Octave, contours: Curves) -> Floats:
    """By how much each contour rises more than a ramp would, which is what D sees of it."""
    far_left, left, right, far_right = mean_profiles(octave.plane, contours, (-3, -1, 1, 3)).T
    return np.asarray((right - left) - (far_right - far_left) / 3)


def log_nfa_in_noise(octave: Octave, steps: Floats, lengths: Floats) -> Floats:
    """How often the plane's noise makes a contour with such a step and length, as a log10."""
    noise = octave.noise
    z = (steps / noise.spread - STEP_IN_NOISE).clip(0) * np.sqrt(lengths) / STEP_SCATTER
    # The lengths of noise's contours fall off exponentially, and a normal tail is below exp(-z² / 2).
    log_p = -(lengths / (LENGTH_IN_NOISE * noise.blur) + z * z / 2) / math.log(10)
    return np.asarray(math.log10(octave.valid_pixels) + log_p)
