"""The pictures that notebooks work on. `data/README.md` gives the samples' sources and licences."""

import os
from pathlib import Path

import numpy as np

from .._compute.arrays import Array
from ..image.checking import luminance, to_grey
from ..image.reading import read_image
from ..output.overlay import displayable
from .places import DATA
from .scenes import zoom_out


class MissingImageError(FileNotFoundError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this line in place of a traceback."""
        return [f"FileNotFoundError: {self}"]


def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(DATA.iterdir()) if path.suffix in (".png", ".jpg")}


def sample_names() -> list[str]:
    """The names that `load_image` knows.

    Returns
    -------
    list of str
        In alphabetical order.

    Examples
    --------
    >>> "camera" in sample_names()
    True
    """
    return list(_files())


def load_image(image: str | os.PathLike[str], *, color: bool = False) -> Array:
    """Read a sample by its name, or any file by its path.

    Parameters
    ----------
    image
        One of `sample_names()`, or a path.
    color
        Keep the file's colours, rather than convert it to grey.

    Returns
    -------
    ndarray
        (H, W), or with `color` as in the file. An 8-bit file stays 8-bit.

    Examples
    --------
    >>> load_image("coffee").shape, load_image("coffee", color=True).shape
    ((400, 600), (400, 600, 3))
    """
    path = _files().get(str(image), Path(image))
    if not path.exists():
        raise MissingImageError(
            f"there is no file {path.absolute()}, and {str(image)!r} is not a sample: "
            + ", ".join(sample_names())
        )
    pixels = read_image(path)
    if color or pixels.ndim == 2:
        return pixels
    is_plain = pixels.dtype == np.uint8 and not np.ma.is_masked(pixels)
    return np.rint(luminance(pixels)).astype(np.uint8) if is_plain else to_grey(pixels)


def load_photograph(image: str, *, side: int) -> Array:
    """Read a picture as 8-bit grey, so that a step between levels means the same for all.

    Parameters
    ----------
    image
        A sample's name, or a path.
    side
        A picture with more pixels either way is zoomed out to that size, and a line says so.

    Returns
    -------
    ndarray
        (H, W) uint8.

    Examples
    --------
    >>> load_photograph("coffee", side=300).shape
    coffee is reduced from 600 x 400 to 300 x 200 pixels.
    (200, 300)
    """
    pixels = displayable(load_image(image))
    factor = min(max(pixels.shape) / side, min(pixels.shape) / 2)
    if factor <= 1:
        return pixels
    reduced = np.rint(zoom_out(pixels, factor)).astype(np.uint8)
    before, after = (f"{each.shape[1]} x {each.shape[0]}" for each in (pixels, reduced))
    print(f"{image} is reduced from {before} to {after} pixels.")
    return reduced


def central_crop(image: Array, side: int) -> Array:
    """The middle of an image, to bound the cost of a slow search.

    Parameters
    ----------
    image, side
        The image, and the most pixels to keep each way.

    Returns
    -------
    ndarray
        A view.

    Examples
    --------
    >>> central_crop(np.zeros((400, 3000)), 640).shape
    (400, 640)
    """
    top, left = (max(size - side, 0) // 2 for size in image.shape[:2])
    return image[top : top + side, left : left + side]
