"""Images with no structure, as cameras and programs really make them."""

import io
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image
from scipy import ndimage

from .._compute.arrays import Array, Floats
from .._compute.checks import one_of

Random = np.random.Generator
Shape = tuple[int, ...]


def _as_bytes(image: ArrayLike) -> Array:
    return np.rint(image).clip(0, 255).astype(np.uint8)


def as_jpeg(image: ArrayLike, quality: int) -> Array:
    """An image of values from 0 to 255, after it has been saved as JPEG and read again."""
    file = io.BytesIO()
    Image.fromarray(_as_bytes(image)).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def _white(random: Random, shape: Shape) -> Floats:
    return random.normal(size=shape)


def _blurred(blur: float, random: Random, shape: Shape) -> Floats:
    noise = ndimage.gaussian_filter(_white(random, shape), blur, mode="wrap", axes=(0, 1))
    return noise / noise.std()


def _enlarged(factor: int, random: Random, shape: Shape) -> Floats:
    small = _white(random, (-(-shape[0] // factor), -(-shape[1] // factor), *shape[2:]))
    zoom = (factor, factor, 1)[: len(shape)]
    return ndimage.zoom(small, zoom, grid_mode=True, mode="reflect")[: shape[0], : shape[1]]


def _demosaiced(random: Random, shape: Shape) -> Floats:
    """A Bayer sensor's noise, with each colour filled in linearly."""
    raw, (y, x) = _white(random, shape[:2]), np.indices(shape[:2]) % 2
    cross, square = np.array([[0, 1, 0], [1, 4, 1], [0, 1, 0]]), np.outer([1, 2, 1], [1, 2, 1])
    sites = (x + y == 0, square), (x + y == 1, cross), (x + y == 2, square)
    rgb = np.dstack([ndimage.convolve(raw * at, taps / 4, mode="mirror") for at, taps in sites])
    return rgb if len(shape) == 3 else rgb @ np.array([0.299, 0.587, 0.114])


# For each kind, noise of unit deviation and the JPEG quality at which it is then saved, if any.
_KINDS: dict[str, tuple[Callable[[Random, Shape], Floats], int | None]] = {
    "white": (_white, None),
    **{f"blurred by {blur:g}": (partial(_blurred, blur), None) for blur in (0.5, 1, 2, 4)},
    **{f"enlarged {factor} times": (partial(_enlarged, factor), None) for factor in (2, 3, 4)},
    "demosaiced": (_demosaiced, None),
    **{f"JPEG at {quality}": (_white, quality) for quality in (75, 90)},
}
REAL_NOISES = tuple(_KINDS)


def real_noise(
    kind: str,
    shape: tuple[int, int] = (512, 512),
    *,
    seed: int | Random,
    sigma: float = 20.0,
    color: bool = False,
) -> Array:
    """An 8-bit image of noise around mid-grey.

    Parameters
    ----------
    kind
        One of `REAL_NOISES`.
    shape, color
        (height, width), and whether it is RGB.
    seed
        Of the random draw.
    sigma
        The standard deviation, in grey levels. A blur keeps it, and the other treatments follow it.

    Examples
    --------
    >>> print(real_noise("blurred by 2", seed=0).std().round())
    20.0
    """
    draw, quality = _KINDS[one_of("kind", kind, _KINDS)]
    image = 128 + sigma * draw(np.random.default_rng(seed), (*shape, 3) if color else shape)
    return _as_bytes(image) if quality is None else as_jpeg(image, quality)


def jpeg_sky(
    shape: tuple[int, int] = (512, 512),
    *,
    seed: int | Random,
    quality: int = 75,
    sigma: float = 2.0,
    color: bool = False,
) -> Array:
    """A smooth shading in a random direction, with noise of deviation `sigma`, saved as JPEG."""
    random = np.random.default_rng(seed)
    y, x = np.indices(shape) / max(shape) - 0.5
    angle, bend = random.uniform(0, 2 * np.pi), random.uniform(-1, 1)
    shading = x * np.cos(angle) + y * np.sin(angle) + bend * (x * x + y * y)
    shading *= random.uniform(15, 80)
    sky = (120, 155, 200) + shading[..., None] * (1, 0.8, 0.4) if color else 150 + shading
    return as_jpeg(sky + sigma * random.normal(size=sky.shape), quality)
