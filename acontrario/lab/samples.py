"""The sample images. `data/README.md` gives their sources and licences."""

import os
from pathlib import Path

import numpy as np

from .._compute.arrays import Array
from ..image.checking import luminance, to_grey
from ..image.reading import read_image
from .places import DATA


def _files() -> dict[str, Path]:
    return {path.stem: path for path in sorted(DATA.iterdir()) if path.suffix in (".png", ".jpg")}


def sample_names() -> list[str]:
    return list(_files())


def load_image(image: str | os.PathLike[str], *, color: bool = False) -> Array:
    """A sample by its name, or any file by its path. Grey, unless `color` keeps the file's colours.

    >>> load_image("coffee").shape, load_image("coffee", color=True).shape
    ((400, 600), (400, 600, 3))
    """
    path = _files().get(str(image), Path(image))
    if not path.exists():
        raise FileNotFoundError(
            f"image {str(image)!r} is neither a file nor a sample: {', '.join(sample_names())}"
        )
    pixels = read_image(path)
    if color or pixels.ndim == 2:
        return pixels
    return (
        np.rint(luminance(pixels)).astype(np.uint8) if pixels.dtype == np.uint8 else to_grey(pixels)
    )
