"""What a step says for a line, and what a path must gather to be meaningful.

A step gains the log of an e-value, whose mean in noise is 1, less the log of the number of moves
that it could have been. A path's score is the sum, and its NFA is `tests (1 + score) exp(-score)`.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Floats
from ..._compute.jit import kernel, subkernel
from ...nfa.tails import LN_10
from .scale_space import DIRECTIONS

MOST_TURN = 3  # between two steps, in directions


class Model(NamedTuple):
    """The lines that are looked for. The NFA holds for any values, which change only its power.

    Found by benchmarks/ridge_constants.py.
    """

    typical_z: float = 2.2  # the contrast of a faint line's steps, in spreads
    knee: float = 4.0  # the z above which the gain grows only as a logarithm
    lowest_z: float = -0.5  # a step that misses the line loses no more than at this z
    free_tilt: float = 1.5  # the difference between the sides that is put down to noise, in spreads
    tilt_cost: float = 1.5  # for each spread beyond that, until only the nearer side counts
    turn_cost: float = 1.0  # for each direction turned
    zoom_cost: float = 3.5  # for a change of level
    branch_cost: float = 4.0  # for leaving a line: about one step in two, in any direction


@subkernel
def line_z(contrast: float, tilt: float, spread: float, model: Model) -> float:
    """A step's contrast in spreads. Where its sides plainly differ, only the nearer one counts."""
    excess = model.tilt_cost * (abs(tilt) - model.free_tilt * spread)
    return (contrast - min(max(excess, 0.0), abs(tilt))) / spread


@kernel
def raw_gain(z: float, model: Model) -> float:
    """The log-likelihood ratio of a faint line, but slower far out, so that a speck is no line."""
    if z > model.knee:
        z = model.knee * (1 + math.log(z / model.knee))
    return model.typical_z * max(z, model.lowest_z)


@cache
def normalizers(model: Model) -> tuple[float, float]:
    """The logs that make exp(gain) average 1 in noise, and the priors of the moves sum to 1."""
    z = np.linspace(-8, 8, 321)
    mean = np.average([math.exp(raw_gain(each, model)) for each in z], weights=np.exp(-z * z / 2))
    turns = np.exp(-model.turn_cost * abs(np.arange(-MOST_TURN, MOST_TURN + 1))).sum()
    return math.log(mean), math.log(turns * (1 + 2 * math.exp(-model.zoom_cost)))


def count_tests(pixels: int, polarities: int) -> int:
    """The first steps of paths, on that many pixels of all levels."""
    return max(pixels, 1) * polarities * DIRECTIONS // 2


def log_nfa(scores: Floats, tests: int) -> Floats:
    """The factor 1 + score pays for choosing where each of a path's two halves stops."""
    return np.log10(tests * (1 + scores)) - scores / LN_10


def needed_score(tests: int, epsilon: float) -> float:
    """The score whose NFA is `epsilon`."""
    score = plain = max(math.log(tests) - math.log(epsilon), 1.0)
    for _ in range(30):
        score = plain + math.log1p(score)
    return score
