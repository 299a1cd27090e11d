"""White noise, alone or over an image."""

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array
from ..._compute.checks import one_of
from .shapes import Shape

NOISES = ("uniform", "gaussian", "faint gaussian", "black and white", "gaussian over gradient")


def add_noise(image: ArrayLike, sigma: float, *, seed: int | np.random.Generator) -> Array:
    """Add Gaussian noise, and round and clip as a camera would.

    Parameters
    ----------
    image, sigma
        The image, and the standard deviation, on a scale of 0 to 255.
    seed
        A number, or a NumPy generator.

    Returns
    -------
    ndarray
        uint8, of the same shape.

    Examples
    --------
    >>> add_noise([[-5, 99.8, 300]], 0, seed=0).tolist()
    [[0, 100, 255]]
    """
    noisy = np.asarray(image) + np.random.default_rng(seed).normal(0, sigma, np.shape(image))
    return np.asarray(np.rint(noisy).clip(0, 255), np.uint8)


def noise(kind: str, shape: Shape = (256, 256), *, seed: int | np.random.Generator) -> Array:
    """An image of white noise.

    Parameters
    ----------
    kind
        One of `NOISES`. The Gaussian has σ = 30, the faint one 2, and the one over a gradient 12.
    shape
        (height, width).
    seed
        A number, or a NumPy generator.

    Returns
    -------
    ndarray
        uint8.

    Examples
    --------
    >>> np.unique(noise("black and white", seed=0)).tolist()
    [0, 255]
    """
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
