"""Results drawn with matplotlib, at their sub-pixel positions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from ..results.breakings import Breakings
from ..results.curves import Curves
from ..results.result import Result
from .overlay import CORNER_COLOR, CURVE_COLOR, TERMINATOR_COLOR, view_of

# Agg cannot draw one path of many more points.
POINTS_PER_LINE = 50_000


def _draw_curves(curves: Curves, ax: Axes, style: dict[str, Any]) -> None:
    # One line cut by NaN draws far faster than a line for each curve.
    curves = curves.polylines()
    points = np.insert(curves.points, curves.offsets[1:-1], np.nan, axis=0)
    defaults: dict[str, Any] = {
        "color": CURVE_COLOR,
        "linewidth": 0.8,
        "solid_capstyle": "round",
        "snap": False,
    }
    style = defaults | style
    for start in range(0, max(len(points), 1), POINTS_PER_LINE):
        ax.plot(*points[start : start + POINTS_PER_LINE + 1].T, **style)
        style.pop("label", None)


def _draw_breakings(breakings: Breakings, ax: Axes, style: dict[str, Any]) -> None:
    common: dict[str, Any] = {
        "linestyle": "none",
        "markerfacecolor": "none",
        "markersize": 5,
        "markeredgewidth": 1,
    }
    for part, marker, color, label in (
        (breakings.corners, "o", CORNER_COLOR, "corners"),
        (breakings.terminators, "s", TERMINATOR_COLOR, "terminators"),
    ):
        if len(part):
            own: dict[str, Any] = {"marker": marker, "color": color, "label": label}
            ax.plot(*part.points.T, **common | own | style)


def draw(result: Result, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw curves as lines, corners as circles and terminators as squares.

    `style` goes to `Axes.plot`. On empty axes, a result from an image gets that image's frame, with
    y downward. Axes that show an image keep their limits.
    """
    from matplotlib import cbook, lines, pyplot

    assert isinstance(result, Curves | Breakings)
    ax = pyplot.gca() if ax is None else ax
    was_empty, limits = not ax.has_data(), (ax.get_xlim(), ax.get_ylim())
    style = cbook.normalize_kwargs(style, lines.Line2D)
    if isinstance(result, Curves):
        _draw_curves(result, ax, style)
    else:
        _draw_breakings(result, ax, style)
    if ax.images:
        ax.set(xlim=limits[0], ylim=limits[1])
    elif was_empty:
        ax.set_aspect("equal")
        if result.image_shape is not None:
            left, top, width, height = view_of(result)
            ax.set(xlim=(left, left + width), ylim=(top + height, top))
    return ax
