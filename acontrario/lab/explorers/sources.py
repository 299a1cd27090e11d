"""What an explorer works on, with the Python that gives it again: a sample, a file or an array."""

import dataclasses
import hashlib
import itertools
import math
import os
import re
import weakref
from pathlib import Path
from typing import Any

import numpy as np

from ..._compute.arrays import Array
from ...image.checking import check_image, pixels_of
from ...image.quantization import robust_range
from ...image.reading import read_image
from ...output.files import write_whole
from ...output.overlay import View
from ...results.result import FRAME
from ..samples import load_image, sample_names
from .scene import Crop, Picture

UPLOADS = Path("uploads")
LARGEST_UPLOAD = 100 * 2**20  # bytes
SMALLEST_PREVIEW = 192  # pixels across, so that a deep zoom leaves the detectors some context

_given: "weakref.WeakValueDictionary[str, Array]" = weakref.WeakValueDictionary()


@dataclasses.dataclass
class Source:
    """An image, or a curve if there is no picture."""

    data: Any = None
    code: str = ""  # Python that gives the data
    name: str = ""  # for the files that are downloaded
    picture: Picture | None = None
    frame: dict[str, Any] = dataclasses.field(default_factory=dict)
    unit: float = 1.0  # of the values that its quantization is counted in
    grey_level: float = 1.0  # 1/255 of its range
    crop: Crop = dataclasses.field(default_factory=Crop)  # of a preview, in the image
    cache: dict[str, tuple[str, Any]] = dataclasses.field(default_factory=dict)  # for `Script`

    def preview(self, view: View, pixels: int) -> "Source":
        """The part of the picture that is in view, reduced to about so many pixels."""
        assert self.picture is not None
        shape = np.array(self.picture.extent[2:])
        size = np.clip(view[2:], np.minimum(SMALLEST_PREVIEW, shape), shape)
        factor = math.ceil(math.sqrt(size.prod() / pixels))
        size = np.minimum(np.ceil(size / factor + 2), np.maximum(shape // factor, 1)) * factor
        corner = np.rint(np.add(view[:2], np.divide(view[2:], 2)) - size / 2)
        corner = corner.clip(0, np.maximum(shape - size, 0))
        part = self.picture.part(View(*(corner - 0.5).tolist(), *size.tolist()), 1 / factor, fade=0)
        data = np.asarray(part.convert(self.picture.mode))
        return Source(
            data, picture=Picture(data), crop=Crop(float(corner[0]), float(corner[1]), factor)
        )


def _from_pixels(image: Array, code: str, name: str) -> Source:
    checked = check_image(image, dtype=None)
    if checked.counts.size == 0:
        raise ValueError(f"image has shape {checked.shape}: there is nothing to explore")
    low, high = robust_range(checked.counts.reshape(-1))
    unit = checked.scale.unit
    grey_level = unit * max((high - low) / 255, 1)
    return Source(image, code, name, Picture(image), checked.frame, unit, float(grey_level))


def from_name(name: str) -> Source:
    """A sample, or a file. The code has a file's full path, so that it can find no other."""
    image = load_image(name, color=True)
    name = name if name in sample_names() else str(Path(name).absolute())
    return _from_pixels(image, f"lab.load_image({name!r}, color=True)", Path(name).stem)


def remember(array: Any) -> tuple[Array, str]:
    """A private copy of an array, and the Python that gives it for as long as it is held."""
    copy = np.asanyarray(array).copy()
    content = hashlib.sha1(np.ascontiguousarray(copy).data, usedforsecurity=False)
    content.update(np.packbits(np.ma.getmask(copy)).data)
    content.update(
        repr([getattr(copy, name, None) for name in ("shape", "dtype", *FRAME)]).encode()
    )
    key = content.hexdigest()[:8]
    return _given.setdefault(key, copy), f"lab.given_array({key!r})"


def given_array(key: str) -> Array:
    """The array that an explorer was given, for the code that the explorer shows.

    Parameters
    ----------
    key
        The name that the code gives it, which is drawn from its content.

    Returns
    -------
    numpy.ndarray
        The explorer's copy. It lasts as long as the explorer, so to keep the code for another day,
        put your own variable in place of this call.

    Examples
    --------
    >>> from acontrario import lab
    >>> explorer = lab.explore_contours(np.eye(40))
    >>> key = explorer.code.split("'")[1]
    >>> given_array(key).shape
    (40, 40)
    """
    if key not in _given:
        raise ValueError(f"no open explorer has the array {key!r}: put your own in its place")
    return _given[key]


def from_array(image: Any) -> Source:
    check_image(image, dtype=None)  # for its refusals, before anything is copied
    return _from_pixels(*remember(pixels_of(image)), "image")


def keep_upload(name: str, content: bytes | bytearray) -> Path:
    """Write an uploaded image into `uploads/`, under a name that no other picture has there."""
    try:
        read_image(content)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error
    wanted = Path(re.sub(r"[^\w.() -]", "_", name)[-60:].lstrip("."))
    UPLOADS.mkdir(exist_ok=True)
    for number in itertools.count(1):
        path = UPLOADS / (wanted if number == 1 else f"{wanted.stem}-{number}{wanted.suffix}")
        if not os.path.lexists(path):
            write_whole(path, bytes(content))
        if path.is_file() and path.read_bytes() == content:
            break
    return path.absolute()
