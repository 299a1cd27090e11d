"""Changes to any image: zoom, blur, noise and contrast."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from ..._compute.arrays import Floats
from ...image.checking import check_image, to_grey
from ...image.quantization import extremes


def _gaussian(pixels: Floats, sigma: float) -> Floats:
    return np.asarray(ndimage.gaussian_filter(pixels, sigma, axes=(0, 1)))


def zoom_out(image: ArrayLike, factor: float, *, blur: float | None = None) -> Floats:
    """Blur an image and subsample it.

    Parameters
    ----------
    image
        Grey or colour.
    factor
        1 or more. Pixel x of the result is at (x + 0.5) * factor - 0.5 in the image.
    blur
        The σ of the Gaussian, in the image's pixels. The default is 0.8 √(factor² - 1).

    Returns
    -------
    ndarray
        Floats, in the image's units.

    Examples
    --------
    >>> zoom_out(np.ones((40, 60)), 2).shape
    (20, 30)
    """
    if not factor >= 1:
        raise ValueError(f"factor must be 1 or more, not {factor}")
    pixels = np.asarray(image, np.float64)
    pixels = _gaussian(pixels, 0.8 * np.sqrt(factor**2 - 1) if blur is None else blur)
    zoom = np.ones(pixels.ndim)
    zoom[:2] = factor
    shape = np.maximum(pixels.shape / zoom, 1).astype(int)
    return np.asarray(
        ndimage.affine_transform(pixels, zoom, (zoom - 1) / 2, shape, order=1, mode="nearest")
    )


def _as_floats(image: ArrayLike) -> Floats:
    """Grey or RGB in the image's units, with NaN where it is missing."""
    counts, scale = check_image(image, color=True)[:2]
    return scale.origin + scale.unit * counts.astype(np.float64)


def degrade(
    image: ArrayLike, *, blur: float = 0, noise: float = 0, scale: float = 1, seed: int = 0
) -> Floats:
    """Blur an image, then add noise, then zoom out.

    Parameters
    ----------
    image
        Grey or colour, of any dtype.
    blur, noise
        The σ of the Gaussian blur, in pixels, and of the noise, in the image's units.
    scale
        The factor of `zoom_out`.
    seed
        Of the noise.

    Returns
    -------
    ndarray
        Floats in the image's units, with NaN where it is missing.

    Examples
    --------
    >>> degrade(np.ones((40, 60)), blur=1, noise=0.1, scale=2).shape
    (20, 30)
    """
    pixels = _gaussian(_as_floats(image), blur)
    if noise:  # the same in every channel, so that grey gets all of it
        grain = np.random.default_rng(seed).normal(0, noise, pixels.shape[:2])
        pixels += grain if pixels.ndim == 2 else grain[..., None]
    return zoom_out(pixels, scale) if scale > 1 else pixels


def change_contrast(image: ArrayLike, *, gamma: float) -> Floats:
    """Put an image through a power law that keeps the ends of its range.

    Parameters
    ----------
    image
        Grey or colour, of any dtype.
    gamma
        The power. Over 1 darkens.

    Returns
    -------
    ndarray
        Float grey levels.

    Examples
    --------
    >>> change_contrast([[0.0, 0.5, 1.0]], gamma=2).round(2).tolist()
    [[0.0, 0.25, 1.0]]
    """
    grey = to_grey(image)
    low, high = extremes(grey.reshape(-1))
    return low + (high - low) * ((grey - low) / (high - low)) ** gamma if high > low else grey
