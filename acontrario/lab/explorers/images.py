"""An explorer of images: the samples, the caller's own and those that are uploaded."""

import os
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ipywidgets as widgets
from numpy.typing import ArrayLike

from ..samples import sample_names
from .controls import slider
from .explorer import Explorer
from .scene import Crop, Picture, Scene
from .script import Script
from .sources import LARGEST_UPLOAD, Source, from_array, from_name, keep_upload

OWN = "(your image)"
ImageOrName = ArrayLike | str | os.PathLike[str]


class ImageExplorer(Explorer):
    def __init__(self, image: ImageOrName, **controls: Any) -> None:
        is_name = isinstance(image, str | os.PathLike)
        source = from_name(str(image)) if is_name else from_array(image)
        name = str(image) if is_name and str(image) in sample_names() else OWN
        self._own, self._current = source, (name, source)
        self._upload = bytearray()
        options = list(dict.fromkeys([name, *sample_names()]))
        menu = widgets.Dropdown(options=[(each, each) for each in options], description="image")
        super().__init__(image=menu, **controls)
        self.viewer.has_image = True

    def load(self, values: SimpleNamespace) -> Source:
        if self._current[0] != values.image:
            source = self._own if values.image == OWN else from_name(values.image)
            self._current = values.image, source
        return self._current[1]

    def receive_upload(self, name: str, size: int, start: int, chunk: bytes) -> bool:
        if size > LARGEST_UPLOAD:
            raise ValueError(
                f"{name} is over the limit of {LARGEST_UPLOAD >> 20} MB for an upload: put it "
                "beside this notebook, and give the explorer its name"
            )
        self._upload[start:] = chunk
        if len(self._upload) < size:
            return True
        content, self._upload = self._upload, bytearray()
        path, menu = str(keep_upload(name, content)), self.controls["image"]
        with self._holding():
            menu.options = list(dict.fromkeys([(Path(path).name, path), *menu.options]))
        self.move(image=path)
        return False


def degrading_controls() -> dict[str, Any]:
    return {
        "noise": slider("noise σ", "Adds noise, in 255ths of the image's range", 0, 0, 60),
        "blur": slider("blur σ", "Blurs the image, in pixels", 0, 0, 6, 0.25),
    }


def degraded(values: SimpleNamespace, script: Script, scale: float = 1) -> tuple[Any, Scene]:
    """The image as those controls leave it, and a scene that has its picture."""
    source = script.source
    if not (values.noise or values.blur or scale > 1):
        return source.data, Scene()
    factor = source.crop.factor  # a preview is reduced already, which lessens all three
    scale = max(scale / factor, 1)
    image = script.run(
        "degraded",
        "lab.scenes.degrade",
        source.data,
        blur=values.blur / factor or None,
        noise=float(f"{values.noise * source.grey_level / factor:.4g}") or None,
        scale=scale if scale > 1 else None,
    )
    return image, Scene(picture=script.derive(Picture, image), crop=Crop(factor=scale))
