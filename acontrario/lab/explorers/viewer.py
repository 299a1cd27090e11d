"""The kernel's half of the viewer. `viewer.js` is the browser's, and has the mouse."""

import io
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from PIL import Image

from ...output.overlay import View

# Frames have this many pixels for each of the page's, which smooths the curves on any screen.
RATIO = 2


def _encoded(picture: Image.Image, box: View) -> dict[str, Any]:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=88)
    return {"jpeg": buffer.getvalue(), "box": list(box)}


class Viewer(anywidget.AnyWidget):
    """A canvas that pans and zooms over a plane, with buttons to upload and download.

    `view` is the part of the plane that the canvas covers, and `zoom` its pixels per unit of length.
    """

    _esm = Path(__file__).with_name("viewer.js").read_text(encoding="utf-8")
    _css = Path(__file__).with_name("viewer.css").read_text(encoding="utf-8")

    extent: Any = traitlets.List([0, 0, 1, 1]).tag(sync=True)  # of all that there is to see
    target: Any = traitlets.Dict({"box": [0, 0, 1, 1], "number": 0}).tag(
        sync=True
    )  # the view to take
    overview = traitlets.Dict().tag(sync=True)  # shows wherever the frame does not reach yet
    frame = traitlets.Dict({"number": 0}).tag(sync=True)
    busy = traitlets.Unicode().tag(sync=True)
    downloads: Any = traitlets.List().tag(sync=True)
    has_image = traitlets.Bool().tag(sync=True)  # so it has pixels, and takes uploads

    view, zoom = View(0, 0, 640, 480), 1.0

    def follow(self, left: float, top: float, zoom: float, width: float, height: float) -> None:
        """Take the view of a canvas of that width and height."""
        self.view, self.zoom = View(left, top, width / zoom, height / zoom), zoom

    def look_at(self, box: View) -> None:
        """Make a box fill the canvas."""
        width, height = self.zoom * self.view.width, self.zoom * self.view.height
        zoom = min(width / box.width, height / box.height)
        left, top = (
            box.left + (box.width - width / zoom) / 2,
            box.top + (box.height - height / zoom) / 2,
        )
        self.follow(left, top, zoom, width, height)
        self.target = {"box": list(box), "number": self.target["number"] + 1}

    def start_over(self, extent: View, overview: Image.Image) -> None:
        """Turn to another plane, and show the whole of it."""
        self.extent, self.overview = list(extent), _encoded(overview, extent)
        self.look_at(extent)

    def show(self, picture: Image.Image, box: View) -> None:
        self.frame = _encoded(picture, box) | {"number": self.frame["number"] + 1}
