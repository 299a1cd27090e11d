"""Results drawn with matplotlib, at their sub-pixel positions."""

from typing import Any

import numpy as np
from matplotlib import cbook, colors
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from .._compute.arrays import Floats, Integers, as_complex, as_pairs, ranges
from ..geometry.tangents import unit_tangents
from ..results.breakings import Breakings
from ..results.curves import Curves
from ..results.objects import Objects
from .overlay import BLACK, CORNER_COLOR, CURVE_COLOR, TERMINATOR_COLOR, view_of
from .tables import named_layers, oriented

# Agg cannot draw one path of many more points.
POINTS_PER_LINE = 50_000
LINE_STYLE = {"color": CURVE_COLOR, "linewidth": 0.8, "solid_capstyle": "round", "snap": False}
MARKER_STYLE = {
    "linestyle": "none",
    "markerfacecolor": "none",
    "markersize": 5,
    "markeredgewidth": 1,
}
FILL_OPACITY = 0.3
# The layers of a sketch are drawn in ink, and its junctions small enough to leave it legible.
SKETCH_STYLES: dict[str, dict[str, Any]] = {
    "edges": {"color": BLACK, "linewidth": 0.6},
    "lines": {"color": BLACK, "linewidth": 0.4},
    "spots": {"color": BLACK, "linewidth": 0.4},
    "junctions": {"markersize": 2, "markeredgewidth": 0.5},
}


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


def _bands(lines: Curves) -> tuple[Floats, Integers]:
    """The outline of each stroke: out along one side, and back along the other."""
    points, offsets, counts = as_complex(lines.points), lines.offsets, lines.point_counts
    across = 0.5j * lines.widths * unit_tangents(points, offsets)
    rings, out = np.empty(2 * len(points), complex), ranges(2 * offsets[:-1], counts)
    back = np.repeat(2 * (offsets[:-1] + offsets[1:]) - 1, counts) - out
    rings[out], rings[back] = points + across, points - across
    return as_pairs(rings), 2 * offsets


def _draw_breakings(breakings: Breakings, ax: Axes, style: dict[str, Any]) -> None:
    ends = breakings.columns.get("is_terminator", np.zeros(len(breakings), bool))
    for points, marker, color, label in (
        (breakings.points[~ends], "o", CORNER_COLOR, "corners"),
        (breakings.points[ends], "s", TERMINATOR_COLOR, "terminators"),
    ):
        if len(points):
            own: dict[str, Any] = {"marker": marker, "color": color, "label": label}
            ax.plot(*points.T, **MARKER_STYLE | own | style)


def _draw_layer(name: str, layer: Curves | Breakings, ax: Axes, style: dict[str, Any]) -> None:
    if name:
        style = SKETCH_STYLES[name] | {"label": name} | style
    if isinstance(layer, Breakings):
        _draw_breakings(layer, ax, style)
        return
    curves = layer.polylines()
    _draw_lines(curves, ax, LINE_STYLE | style)
    if isinstance(curves, Objects):
        _fill(oriented(curves).points, curves.offsets, ax, ax.lines[-1])
    elif name and "widths" in curves.point_columns:
        _fill(*_bands(curves), ax, ax.lines[-1])


def draw(result: Any, ax: Axes | None = None, **style: Any) -> Axes:
    """Draw curves as lines, objects shaded, corners as circles and terminators as squares.

    `style` goes to `Axes.plot`. On empty axes, a result from an image gets that image's frame, with
    y downward. Axes that show an image keep their limits.
    """
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.gca()
    was_empty, limits = not ax.has_data(), (ax.get_xlim(), ax.get_ylim())
    for name, layer in named_layers(result).items():
        _draw_layer(name, layer, ax, cbook.normalize_kwargs(style, Line2D))
    if ax.images:
        ax.set(xlim=limits[0], ylim=limits[1])
    elif was_empty:
        ax.set_aspect("equal")
        if result.image_shape is not None:
            left, top, width, height = view_of(result)
            ax.set(xlim=(left, left + width), ylim=(top + height, top))
    return ax
