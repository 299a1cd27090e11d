"""Figures of contours that come from several planes: scales, or colour channels."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..._compute.arrays import Array
from ...results.curves import Curves
from ..measures import mean_estimate
from .style import BLACK, BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION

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


def plot_false_detections(
    ax: Axes, epsilons: Sequence[float], counts: Array, looks: Looks, *, share: float
) -> None:
    """Mean counts against ε, with 95% intervals, under the dashed line of `share` times ε.

    `counts` has shape (epsilons, trials, planes). Where no trial gave a detection, an open triangle
    stands at half of the smallest mean that could be seen.
    """
    ax.loglog(epsilons, np.multiply(epsilons, share), "--", color=GREY, linewidth=1)
    for index, (_, color) in enumerate(looks.values()):
        mean, low, high = np.transpose([mean_estimate(row) for row in counts[..., index]])
        x, seen = np.multiply(epsilons, 2.0 ** (index - (len(looks) - 1) / 2)), mean > 0
        errors = [(mean - low)[seen], (high - mean)[seen]]
        ax.errorbar(x[seen], mean[seen], errors, fmt="o", color=color, markersize=2.5, linewidth=1)
        floor = np.full((~seen).sum(), 0.5 / counts.shape[1])
        ax.plot(x[~seen], floor, "v", color=color, markerfacecolor="none", markersize=3.5)
    ax.set(xlabel="ε", xticks=epsilons, ylim=(0.3 / counts.shape[1], 3 * share * max(epsilons)))
    ax.minorticks_off()
