"""The one style of every figure."""

from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ...output.overlay import BLACK, BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION, displayable
from ...results.breakings import Breakings
from ...results.curves import Curves

__all__ = ["BLACK", "BLUE", "GREEN", "GREY", "ORANGE", "PURPLE", "SKY", "VERMILION"]

GREY = "#888888"
PAGE_WIDTH = 7.2  # inches


def use_style() -> None:
    style: Any = {
        "axes.prop_cycle": plt.cycler(color=[BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK]),
        "axes.spines.right": False,
        "axes.spines.top": False,
        "axes.titlesize": 9,
        "figure.constrained_layout.use": True,
        "figure.dpi": 120,
        "figure.figsize": (PAGE_WIDTH, 3),
        "font.size": 8.5,
        "image.cmap": "gray",
        "legend.fontsize": 8,
        "legend.frameon": False,
        "lines.linewidth": 1.3,
        "lines.markersize": 4,
        "pdf.fonttype": 42,
    }
    plt.rcParams.update(style)


def plots(
    rows: int = 1, columns: int = 1, *, height: float = 2.6, **options: Any
) -> tuple[Figure, Any]:
    """A page-wide grid of axes for graphs, each row `height` inches tall."""
    return plt.subplots(rows, columns, figsize=(PAGE_WIDTH, rows * height), **options)


def panels(
    rows: int = 1, columns: int = 1, *, shape: tuple[int, ...] = (1, 1)
) -> tuple[Figure, Any]:
    """A page-wide grid of axes for pictures of that (height, width), with room for titles."""
    aspect = min(max(shape[0] / shape[1], 0.15), 2.0)
    return plots(rows, columns, height=(PAGE_WIDTH / columns - 0.1) * aspect + 0.3)


def show(
    ax: Axes,
    image: ArrayLike | None = None,
    *results: Curves | Breakings,
    title: str = "",
    window: tuple[float, float, float, float] | None = None,
    fade: float | None = None,
    **style: Any,
) -> Axes:
    """One panel: an image, results over it, or results on white if `image` is None.

    The image fades toward white under results, by `fade` if given. `window` is the (left, right,
    top, bottom) to zoom on. `style` goes to each result's `plot`.
    """
    if image is not None:
        fade = 0.4 * bool(results) if fade is None else fade
        pixels = displayable(image)
        pixels = np.rint(pixels + fade * (255 - pixels)).astype(np.uint8)
        ax.imshow(pixels, cmap="gray", vmin=0, vmax=255)
    for result in results:
        on_white = image is None and isinstance(result, Curves)
        result.plot(ax, **({"color": BLACK, "linewidth": 0.5} if on_white else {}) | style)
    if window is not None:
        ax.set(xlim=window[:2], ylim=window[:1:-1])
    ax.set(xticks=[], yticks=[], title=title)
    ax.spines[:].set(visible=True, color="#BBBBBB", linewidth=0.5)
    return ax


def window_of(shape: Sequence[int], shares: Sequence[float]) -> tuple[float, float, float, float]:
    """The (left, right, top, bottom) in pixels of a window given as shares of the image's sides.

    >>> window_of((100, 200), [0, 0.5, 0.5, 1])
    (-0.5, 99.5, 49.5, 99.5)
    """
    left, right, top, bottom = shares
    height, width = shape[:2]
    return left * width - 0.5, right * width - 0.5, top * height - 0.5, bottom * height - 0.5
