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
    """Set matplotlib's colours, fonts and sizes to those of the gallery. `Report` calls it.

    Examples
    --------
    >>> use_style()
    >>> plt.rcParams["image.cmap"]
    'gray'
    """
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
        "savefig.bbox": "tight",  # the layout alone can push a picture's title over the edge
        "savefig.pad_inches": 0.04,
    }
    plt.rcParams.update(style)


def plots(
    rows: int = 1, columns: int = 1, *, height: float = 2.6, **options: Any
) -> tuple[Figure, Any]:
    """A page-wide grid of axes for graphs.

    Parameters
    ----------
    rows, columns, height
        The grid, and the height of each row in inches.
    **options
        For `matplotlib.pyplot.subplots`.

    Returns
    -------
    figure, axes
        As from `subplots`.

    Examples
    --------
    >>> plots(1, 2)[1].shape
    (2,)
    """
    return plt.subplots(rows, columns, figsize=(PAGE_WIDTH, rows * height), **options)


def panels(
    rows: int = 1, columns: int = 1, *, shape: tuple[int, ...] = (1, 1)
) -> tuple[Figure, Any]:
    """A page-wide grid of axes for pictures, with room for titles.

    Parameters
    ----------
    rows, columns, shape
        The grid, and the (height, width) of a picture.

    Returns
    -------
    figure, axes
        As from `matplotlib.pyplot.subplots`.

    Examples
    --------
    >>> panels(2, 3, shape=(400, 600))[1].shape
    (2, 3)
    """
    aspect = min(max(shape[0] / shape[1], 0.15), 2.0)
    return plots(rows, columns, height=(PAGE_WIDTH / columns - 0.1) * aspect + 0.45)


def show(
    ax: Axes,
    image: ArrayLike | None = None,
    *results: Curves | Breakings,
    title: str = "",
    window: tuple[float, float, float, float] | None = None,
    fade: float | None = None,
    **style: Any,
) -> Axes:
    """Draw one panel: an image, and results over it.

    Parameters
    ----------
    ax, title
        Where to draw, and the line above it.
    image, *results
        With no image, curves are black on white.
    window
        The (left, right, top, bottom) to zoom on, in pixels.
    fade
        How far the image fades toward white, from 0 to 1. By default it does so only under results.
    **style
        For each result's `plot`.

    Returns
    -------
    Axes
        `ax`.

    Examples
    --------
    >>> show(panels()[1], np.eye(8), title="Diagonal").get_title()
    'Diagonal'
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
    """A window for `show`, from shares of an image's sides.

    Parameters
    ----------
    shape
        (height, width).
    shares
        Left, right, top and bottom, from 0 to 1.

    Returns
    -------
    tuple
        The same in pixels.

    Examples
    --------
    >>> window_of((100, 200), [0, 0.5, 0.5, 1])
    (-0.5, 99.5, 49.5, 99.5)
    """
    left, right, top, bottom = shares
    height, width = shape[:2]
    return left * width - 0.5, right * width - 0.5, top * height - 0.5, bottom * height - 0.5
