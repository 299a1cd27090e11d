"""Figures of contours that come from several planes: scales, or colour channels."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..._compute.arrays import Array
from ...results.curves import Curves
from .style import BLACK, BLUE, GREEN, ORANGE, PURPLE, SKY, VERMILION

Looks = Mapping[int, tuple[str, str]]  # the label and the colour of each plane

CHANNELS: Looks = {0: ("luminance", BLACK), 1: ("red–green", VERMILION), 2: ("blue–yellow", BLUE)}


def scale_looks(octaves: int) -> Looks:
    """A label and a colour for each value of `Curves.scales`.

    >>> [label for label, _ in scale_looks(3).values()]
    ['scale 1', 'scale 2', 'scale 4']
    """
    colors = (BLUE, GREEN, ORANGE, VERMILION, PURPLE, SKY)
    return {2**k: (f"scale {2**k}", colors[k % len(colors)]) for k in range(octaves)}


def draw_planes(
    ax: Axes, contours: Curves, planes: Array | None, looks: Looks, *, linewidth: float = 1.2
) -> None:
    """Colour each contour by `planes`, its scale or its channel. None means the first plane."""
    planes = np.full(len(contours), min(looks)) if planes is None else planes
    for plane, (_, color) in looks.items():
        contours[planes == plane].plot(ax, color=color, linewidth=linewidth)


def add_legend(figure: Figure, looks: Looks) -> None:
    """One row of the planes' colours, under the figure."""
    lines = [Line2D([], [], label=label, color=color) for label, color in looks.values()]
    figure.legend(handles=lines, loc="outside lower center", ncols=len(lines))
