"""PNG and PDF: a result drawn over its image, or on white."""

from typing import Any, BinaryIO

import numpy as np

from ..results.curves import Curves
from .formats import Export
from .overlay import Layer, displayable, render, view_of

PAGE_SIZE = 1000  # pixels across a picture of curves that come from no image
PAGE_INCHES = 8


def page_pixel(result: Any) -> float:
    """The size of a picture's pixel, in the units of the result."""
    return 1.0 if result.image_shape is not None else max(view_of(result)[2:]) / PAGE_SIZE


def _checked_result(export: Export) -> Any:
    if export.image is not None and np.shape(export.image)[:2] != export.result.image_shape:
        raise ValueError(
            f"image has shape {np.shape(export.image)}, "
            f"but the result is from one of shape {export.result.image_shape}"
        )
    return export.result


def write_png(export: Export, file: BinaryIO) -> None:
    result = _checked_result(export)
    picture = render([Layer(result)], view_of(result), 1 / page_pixel(result), export.image)
    picture.save(file, "PNG", compress_level=1)


def write_pdf(export: Export, file: BinaryIO) -> None:
    from matplotlib import style
    from matplotlib.figure import Figure

    from .plot import draw

    result = _checked_result(export)
    left, top, width, height = view_of(result)
    inches = PAGE_INCHES / max(width, height)
    # The user's own settings are set aside. Full compression would take most of the time, and
    # simplifying would drop the detail that does not show at this size.
    with style.context(["default", {"pdf.compression": 1, "path.simplify": False}]):
        figure = Figure(figsize=(max(width * inches, 0.1), max(height * inches, 0.1)))
        ax = figure.add_axes((0, 0, 1, 1))
        ax.set_axis_off()
        if export.image is not None and np.size(export.image):
            pixels = displayable(export.image)
            ax.imshow(pixels, cmap="gray", vmin=0, vmax=255, interpolation="none", alpha=0.65)
        is_plain = export.image is None and isinstance(result, Curves)
        draw(result, ax, **({"color": "black", "linewidth": 0.5} if is_plain else {}))
        ax.set(xlim=(left, left + width), ylim=(top + height, top))
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
