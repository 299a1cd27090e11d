"""Results drawn with matplotlib, at their sub-pixel positions."""

from typing import Any

import numpy as np
from matplotlib import cbook, colors
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from .._compute.arrays import Floats, Integers
from ..results.breakings import Breakings
from ..results.curves import Curves
from ..results.objects import Objects
from ..results.sketch import Sketch
from .overlay import BLACK, CORNER_COLOR, CURVE_COLOR, TERMINATOR_COLOR, view_of
from .tables import oriented

# Agg cannot draw one path of many more points.
POINTS_PER_LINE = 50_000
LINE_STYLE = {"color": CURVE_COLOR, "linewidth": 0.8, "solid_capstyle": "round", "snap": False}
MARKER_STYLE: dict[str, Any] = {
    "linestyle": "none",
    "markerfacecolor": "none",
    "markersize": 5,
    "markeredgewidth": 1,
}
FILL_OPACITY = 0.3
# A sketch is drawn in ink, from the faintest to the boldest of these (opacity, width in points).
INKS = ((0.2, 0.3), (0.4, 0.4), (0.7, 0.5), (1.0, 0.7))
JUNCTION_STYLE = {"markersize": 1.2, "markeredgewidth": 0.3}


def _draw_lines(curves: Curves, ax: Axes, style: dict[str, Any]) -> None:
    # One line cut by NaN draws far faster than a line for each curve.
    points = np.insert(curves.points, curves.offsets[1:-1], np.nan, axis=0)
    for start in range(0, max(len(points), 1), POINTS_PER_LINE):
        ax.plot(*points[start : start + POINTS_PER_LINE + 1].T, **style)
        style.pop("label", None)


def _fill(rings: Floats, offsets: Integers, ax: Axes, like: Line2D) -> None:
    """Shade the inside of rings, but for those that run the other way, in the colour of a line."""
    codes = np.full(len(rings), Path.LINETO)
    codes[offsets[offsets < len(rings)]] = Path.MOVETO
    color = colors.to_rgba(like.get_color(), FILL_OPACITY * (like.get_alpha() or 1))
    # `add_patch` would take seconds to find limits that the line has set already.
    ax.add_artist(PathPatch(Path(rings, codes), facecolor=color, linewidth=0, snap=False))


def _draw_breakings(breakings: Breakings, ax: Axes, style: dict[str, Any]) -> None:
    ends = breakings.columns.get("is_terminator", np.zeros(len(breakings), bool))
    for points, marker, color, label in (
        (breakings.points[~ends], "o", CORNER_COLOR, "corners"),
        (breakings.points[ends], "s", TERMINATOR_COLOR, "terminators"),
    ):
        if len(points):
            own: dict[str, Any] = {"marker": marker, "color": color, "label": label}
            ax.plot(*points.T, **MARKER_STYLE | own | style)


def _draw_layer(layer: Curves | Breakings, ax: Axes, style: dict[str, Any]) -> None:
    if isinstance(layer, Breakings):
        _draw_breakings(layer, ax, style)
        return
    curves = layer.polylines()
    _draw_lines(curves, ax, LINE_STYLE | style)
    if isinstance(curves, Objects):
        _fill(oriented(curves).points, curves.offsets, ax, ax.lines[-1])


def _draw_sketch(sketch: Sketch, ax: Axes, style: dict[str, Any]) -> None:
    """As in a drawing, what is faint or short in the scene is faint on paper."""
    for name, boldness in sketch.boldness().items():
        inks = np.minimum(boldness * len(INKS), len(INKS) - 1).astype(int)
        for ink, (alpha, width) in enumerate(INKS):
            own = {"color": BLACK, "alpha": alpha, "linewidth": width}
            _draw_layer(sketch.layers[name][inks == ink], ax, own | style)
    _draw_layer(sketch.junctions, ax, JUNCTION_STYLE | style)


def draw(result: Any, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw curves as lines, objects shaded, corners as circles and terminators as squares.

    `style` goes to `Axes.plot`. On empty axes, a result from an image gets that image's frame, with
    y downward. Axes that show an image keep their limits.
    """
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    was_empty, limits = not ax.has_data(), (ax.get_xlim(), ax.get_ylim())
    draw_result = _draw_sketch if isinstance(result, Sketch) else _draw_layer
    draw_result(result, ax, cbook.normalize_kwargs(style, Line2D))
    if ax.images:
        ax.set(xlim=limits[0], ylim=limits[1])
    elif was_empty:
        ax.set_aspect("equal")
        if result.image_shape is not None:
            left, top, width, height = view_of(result)
            ax.set(xlim=(left, left + width), ylim=(top + height, top))
    return ax
