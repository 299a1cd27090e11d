"""An explorer of an image: a sample, an upload or the caller's own array, with zoom."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import ipywidgets as widgets
from numpy.typing import ArrayLike
from PIL import Image

from ..._compute.arrays import Array
from ...image.checking import check_image, pixels_of
from ...image.quantization import robust_range
from ...image.reading import read_image
from ...output.overlay import Layer, View, displayable, render
from ..samples import load_image, sample_names
from .frame import CANVAS, Explorer, Stage, call, slider

OWN, UPLOADED = "(your image)", "(uploaded)"
ImageOrName = ArrayLike | str | os.PathLike[str]


class Source(NamedTuple):
    image: Array
    code: str  # Python that gives it
    unit: float  # of the values that its quantization is counted in
    grey_level: float  # 1/255 of its range


def _source(image: Any, code: str) -> Source:
    counts, scale = check_image(image)[:2]
    if counts.size == 0:
        raise ValueError(f"image has shape {counts.shape}: there is nothing to explore")
    low, high = robust_range(counts.reshape(-1))
    return Source(pixels_of(image), code, scale.unit, scale.unit * max((high - low) / 255, 1))


def _from_name(*, name: str) -> Source:
    return _source(load_image(name, color=True), call("lab.load_image", repr(name), color=True))


def zoom_controls() -> dict[str, Any]:
    return {
        "zoom": slider("zoom", 1, 1, 16, 0.5),
        "x": slider("centre x, %", 50, 0, 100),
        "y": slider("centre y, %", 50, 0, 100),
    }


def zoomed_view(shape: tuple[int, ...], values: SimpleNamespace) -> View:
    side = max(shape[:2]) / values.zoom
    width, height = min(side, shape[1]), min(side, shape[0])
    left = min(max(values.x / 100 * shape[1] - width / 2, 0), shape[1] - width)
    top = min(max(values.y / 100 * shape[0] - height / 2, 0), shape[0] - height)
    return View(left - 0.5, top - 0.5, width, height)


class ImageExplorer(Explorer):
    def __init__(self, image: ImageOrName, **controls: Any) -> None:
        self._sources, self._sample, self._shown = {}, Stage(_from_name), Stage(displayable)
        if not isinstance(image, str | os.PathLike):
            self._sources[OWN] = _source(image, "image")
        elif str(image) not in sample_names():
            self._sources[OWN] = _from_name(name=str(image))
        menu = widgets.Dropdown(
            options=[*self._sources, *sample_names()],
            value=OWN if self._sources else str(image),
            description="image",
        )
        upload = widgets.FileUpload(description="Upload an image", multiple=False)
        upload.observe(self._receive, "value")
        super().__init__(image=menu, upload=upload, **controls)

    @property
    def source(self) -> Source:
        name = self.controls["image"].value
        return self._sources.get(name) or self._sample(name=name)

    def _receive(self, change: Any) -> None:
        for file in change.new:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "upload")
                path.write_bytes(file["content"])
                try:
                    self._sources[UPLOADED] = _source(
                        read_image(path), call("ac.read_image", repr(file["name"]))
                    )
                except ValueError as error:
                    self.complain(ValueError(str(error).replace(str(path), file["name"])))
                    return
            self.held = True
            self.controls["image"].options = [*self._sources, *sample_names()]
            self.set(image=UPLOADED)

    def draw(
        self, image: Array, layers: Sequence[Layer], view: View, size: int = CANVAS
    ) -> Image.Image:
        return render(
            layers, view, size / max(view.width, view.height), self._shown(image), fade=0.45
        )
