"""White noise, alone or over an image."""

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array
from ..._compute.checks import one_of
from .shapes import Shape

NOISES = ("uniform", "gaussian", "faint gaussian", "black and white", "gaussian over gradient")


def add_noise(image: ArrayLike, sigma: float, *, seed: int | np.random.Generator) -> Array:
    """The image with Gaussian noise, rounded to uint8 as a camera would."""
    noisy = np.asarray(image) + np.random.default_rng(seed).normal(0, sigma, np.shape(image))
    return np.asarray(np.rint(noisy).clip(0, 255), np.uint8)


def noise(kind: str, shape: Shape = (256, 256), *, seed: int | np.random.Generator) -> Array:
    """A uint8 image of one of the `NOISES`."""
    random = np.random.default_rng(seed)
    match one_of("kind", kind, NOISES):
        case "uniform":
            return random.integers(0, 256, shape, np.uint8)
        case "black and white":
            return random.integers(0, 2, shape, np.uint8) * np.uint8(255)
        case "gaussian over gradient":
            return add_noise(
                np.broadcast_to(np.linspace(50, 205, shape[1]), shape), 12, seed=random
            )
        case _:
            return add_noise(np.full(shape, 128.0), 30 if kind == "gaussian" else 2, seed=random)
