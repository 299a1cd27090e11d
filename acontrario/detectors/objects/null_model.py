"""What chance can do in one plane: the gradients of its noise, and those of its whole picture."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Booleans, Complexes, Floats, Integers
from ...image.noise import Noise
from ...image.pyramid import Octave
from ...image.quantization import JPEG_BLOCK, ROUNDING
from ...nfa.tails import LN_10
from .edges import ROOT_2_PI

# In Gaussian noise, the gradient's norm follows Rayleigh's law, but Maxwell's along level lines.
RAYLEIGH_QUARTILE = math.sqrt(2 * math.log(4 / 3))
RAYLEIGH_MEDIAN = math.sqrt(2 * math.log(2))
MAXWELL_MEAN = math.sqrt(8 / math.pi)
ROUNDING_DEVIATION = 1 / math.sqrt(12)
LEAST_SPACING = 3.0  # px between gradients that share no pixel, also along a diagonal
SAMPLED_ROWS = 32
# Where gradients are sampled. Steps of the plastic number's inverse powers keep time with no pattern.
LATTICE = np.outer([0.7548776662, 0.5698402910], np.arange(4096)) % 1
LARGEST_BLOCK_STEP = 20  # counts: the step of a block's mean at JPEG's quality 5
BLOCKINESS = 1.5  # fitted: times the steps within blocks, for those between them to show
EVIDENT = 8.0  # fitted: times the usual gradient, from which a dot may be gentler than other edges
GENTLEST = 1 / 3  # fitted: of the typical edge's gradient, for such a dot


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


def log_tail(loops: Array, samples: Array, deviation: float | Floats) -> Floats:
    """A bound on log10 of the chance that so many independent samples have their mean gradient."""
    excess = np.maximum(loops["flux"] / loops["length"] - usual_gradient(deviation), 0) / deviation
    return np.asarray(-np.maximum(samples, 1) * excess.astype(float) ** 2 / (2 * LN_10))


def texture_samples(loops: Array, blurs: Array | float) -> Array:
    """The samples of loops, one edge's width apart. In a texture a loop may wind to and fro."""
    lengths = np.minimum(loops["length"], np.sqrt(4 * np.pi * loops["area"]))
    return lengths / np.maximum(ROOT_2_PI * blurs, LEAST_SPACING)


def block_deviation(plane: Array) -> float:
    """The deviation of the gradient across JPEG's blocks if they show, and else 0.

    JPEG smooths the noise within most blocks, and leaves strong ripples in a few. But their errors are
    independent, so its true size shows in the steps from one block to the next.
    """
    width = (plane.shape[1] - 1) // JPEG_BLOCK * JPEG_BLOCK
    steps = abs(np.diff(plane[:: len(plane) // SAMPLED_ROWS + 1, : width + 1]))
    steps = np.where(steps <= LARGEST_BLOCK_STEP, steps, 0).reshape(len(steps), -1, JPEG_BLOCK)
    sums = steps.sum(axis=0)
    phase = sums.sum(axis=0).argmax()
    shows = sums[:, phase] > BLOCKINESS * np.sort(sums)[:, JPEG_BLOCK // 2]
    if 2 * np.count_nonzero(shows) < max(len(shows), JPEG_BLOCK):
        return 0.0
    across = steps[..., phase]
    return math.sqrt(np.sum(across**2) / max(2 * np.count_nonzero(across > 0.5), 1))


def _deviation_of(noise: Noise) -> float:
    """That of each component of the gradient, in a cell of four pixels."""
    shared = math.exp(-1 / (2 * noise.blur**2)) if noise.blur else 0.0
    return max(noise.sigma * math.sqrt(1 - shared), ROUNDING_DEVIATION)


class Plane(NamedTuple):
    """One octave of one channel, with its null model in its own counts and pixels."""

    values: Array
    finest: Array  # where its outlines are placed: finer than `values` if the picture is enlarged
    scale: int
    channel: int
    deviation: float  # of each component of the noise's gradient
    spacing: float  # of independent samples of the noise along a line
    gradients: Floats  # a sorted sample of the picture's
    typical: float  # the gradient of its edges: the steeper ones have half of the squares' sum
    log_epsilon: float
    log_tests: float  # in all the planes

    @classmethod
    def of(
        cls, values: Array, octaves: list[Octave], channel: int, blocks: float, *logs: float
    ) -> "Plane":
        """`values` is the last of these octaves, less any shading. `blocks` is for the first."""
        y, x = (LATTICE[:, : values.size] * (np.array(values.shape)[:, None] - 1)).astype(int)
        gradients = np.sort(gradient_norms(values, y, x))
        gradients = np.append(0, gradients[gradients == gradients])
        energies, last = np.cumsum(gradients**2), octaves[-1]
        # Objects can fill a coarse octave and pass for noise, and rounding hides the blur of a fine
        # one. So the gentlest gradients have the last word, within what the octaves' noise allows.
        least = min(_deviation_of(each.noise) * each.scale / last.scale for each in octaves)
        # Edges that fill a small drawing pass for noise too, but leave most of it flat.
        least = min(least, (gradients[len(gradients) // 2] + 1) / RAYLEIGH_MEDIAN)
        deviation = max(gradients[len(gradients) // 4] / RAYLEIGH_QUARTILE, least)
        deviation = min(deviation, 2 * _deviation_of(last.noise))
        blocks *= octaves[0].scale / last.scale
        return cls(
            *(values, values, last.scale, channel),
            float(max(deviation, blocks, ROUNDING_DEVIATION)),
            max(last.noise.spacing, LEAST_SPACING),
            gradients,
            float(gradients[np.searchsorted(energies, energies[-1] / 2)]),
            *logs,
        )

    def to_image(self, points: Complexes) -> Complexes:
        return points * self.scale + (self.scale - 1) * (0.5 + 0.5j)

    def from_image(self, points: Complexes) -> Complexes:
        return (points - (self.scale - 1) * (0.5 + 0.5j)) * (1 / self.scale)

    def log_nfa(self, loops: Array) -> Floats:
        return self.log_tests + log_tail(loops, loops["length"] / self.spacing, self.deviation)

    def merits(self, loops: Array) -> Floats:
        """The flux that noise cannot explain. Of a cut line's two sides, that with less rim has more."""
        lengths = loops["length"].astype(float)
        excess = loops["flux"] - usual_gradient(self.deviation) * lengths
        return np.asarray(excess * lengths / (lengths + loops["rim"] / 4))

    def stand_out(self, loops: Array, blurs: Array | float) -> Booleans:
        """Whether loops are meaningful among the picture's own gradients, or as steep as its edges."""
        gradients = loops["flux"] / loops["length"]
        shares = 1 - np.searchsorted(self.gradients, gradients) / (len(self.gradients) + 1)
        # A line could have been at any pixel of this plane, but a cut one only along its border.
        places = np.where(loops["rim"] > 0, 2 * sum(self.values.shape), self.values.size)
        rare = (
            texture_samples(loops, blurs) * np.log10(shares) + np.log10(places) <= self.log_epsilon
        )
        evident = max(EVIDENT * usual_gradient(self.deviation), GENTLEST * self.typical)
        return np.asarray(rare | (gradients >= min(evident, self.typical)))
