"""What chance can do in one plane: the gradients of its noise, and those of its whole picture."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Booleans, Floats, Integers
from ...image.noise import Noise
from ...image.pyramid import Octave
from ...image.quantization import ROUNDING
from ...nfa.tails import LN_10

# In Gaussian noise, the gradient's norm follows Rayleigh's law, but Maxwell's along level lines.
RAYLEIGH_QUARTILE = math.sqrt(2 * math.log(4 / 3))
RAYLEIGH_MEDIAN = math.sqrt(2 * math.log(2))
RAYLEIGH_MEAN = math.sqrt(math.pi / 2)
MAXWELL_MEAN = math.sqrt(8 / math.pi)
ROUNDING_DEVIATION = 1 / math.sqrt(12)
LEAST_SPACING = 3.0  # px between gradients that share no pixel, also along a diagonal
MOST_SAMPLES_ACROSS = 64
EVIDENT = 8  # times the usual gradient, from which a dot may be gentler than the edges around it
BLURS_APART = math.sqrt(
    2 * math.pi
)  # between independent samples of a texture: the width of an edge


def gradient_norms(plane: Array, y: Integers, x: Integers) -> Array:
    """In the cells of four pixels that start at these, or else in the last ones."""
    values, (height, width) = plane.reshape(-1), plane.shape
    cells = np.minimum(y, height - 2) * width + np.minimum(x, width - 2)
    falling = values.take(cells + (width + 1)) - values.take(cells)
    rising = values.take(cells + width) - values.take(cells + 1)
    return np.sqrt((falling.astype(float) ** 2 + rising.astype(float) ** 2) / 2)


def usual_gradient(deviation: float | Floats) -> float | Floats:
    """The mean gradient along a level line that noise and rounding can explain."""
    return MAXWELL_MEAN * deviation + ROUNDING


def log_tail(gradients: Array, samples: Array, deviation: float | Floats) -> Floats:
    """A bound on log10 of the chance that so many independent samples have this mean gradient."""
    excess = np.maximum(gradients - usual_gradient(deviation), 0) / deviation
    return np.asarray(-np.maximum(samples, 1) * excess**2 / (2 * LN_10), float)


def texture_samples(areas: Array, lengths: Array, blurs: Array | float) -> Array:
    """The samples of a loop that are independent in a texture, where it may wind to and fro."""
    return np.minimum(lengths, np.sqrt(4 * np.pi * areas)) / np.maximum(
        BLURS_APART * blurs, LEAST_SPACING
    )


def _deviation_of(noise: Noise) -> float:
    """That of each component of the gradient, in a cell of four pixels."""
    shared = math.exp(-1 / (2 * noise.blur**2)) if noise.blur else 0.0
    return max(noise.sigma * math.sqrt(1 - shared), ROUNDING_DEVIATION)


class NullModel(NamedTuple):
    """In one plane's counts and pixels."""

    deviation: float  # of each component of the noise's gradient
    spacing: float  # of independent samples of the noise along a line
    gradients: Floats  # a sorted sample of the picture's
    typical: float  # the gradient of its edges: the steeper ones have half of the squares' sum
    log_limit: float  # log10 of ε over the number of tests

    @classmethod
    def of(cls, plane: Array, octaves: list[Octave], log_limit: float) -> "NullModel":
        """The model of a plane that is the last of these octaves, less any shading."""
        y, x = (
            np.rint(np.linspace(0, size - 2, min(size - 1, MOST_SAMPLES_ACROSS))).astype(int)
            for size in plane.shape
        )
        gradients = np.sort(gradient_norms(plane, y[:, None], x), axis=None)
        gradients = np.append(0, gradients[gradients == gradients])
        energies = np.cumsum(gradients**2)
        # Objects can fill a coarse octave and pass for noise, and rounding hides the blur of a fine
        # one. So the gentlest gradients have the last word, within what the octaves' noise allows.
        last = octaves[-1]
        least = min(_deviation_of(each.noise) * each.scale / last.scale for each in octaves)
        # Edges that fill a small drawing pass for noise too, but leave most of it flat.
        least = min(least, (gradients[len(gradients) // 2] + 1) / RAYLEIGH_MEDIAN)
        deviation = max(gradients[len(gradients) // 4] / RAYLEIGH_QUARTILE, least)
        return cls(
            float(min(max(deviation, ROUNDING_DEVIATION), 2 * _deviation_of(last.noise))),
            max(last.noise.spacing, LEAST_SPACING),
            gradients,
            float(gradients[np.searchsorted(energies, energies[-1] / 2)]),
            log_limit,
        )

    def log_tails(self, loops: Array) -> Floats:
        lengths = loops["length"]
        return log_tail(loops["flux"] / lengths, lengths / self.spacing, self.deviation)

    def stand_out(self, loops: Array, blurs: Array | float) -> Booleans:
        """Whether loops are meaningful among the picture's own gradients, or as steep as its edges."""
        gradients = loops["flux"] / loops["length"]
        shares = 1 - np.searchsorted(self.gradients, gradients) / (len(self.gradients) + 1)
        tails = texture_samples(loops["area"], loops["length"], blurs) * np.log10(shares)
        evident = min(max(EVIDENT * usual_gradient(self.deviation), self.typical / 3), self.typical)
        return np.asarray((tails <= self.log_limit) | (gradients >= evident))
