"""`Sketch`, the edges, lines, spots and junctions of one image."""

from typing import Any, ClassVar

import numpy as np

from .._compute.arrays import Floats
from .breakings import Breakings
from .curves import Curves
from .result import Presentable, counted


class Sketch(Presentable):
    """The primal sketch of an image, as four results that do not repeat each other.

    Attributes
    ----------
    edges
        Smooth contours between two regions.
    lines
        Centre lines of thin strokes, with their `widths`, and their `channels` as for edges.
    spots
        Outlines of small objects.
    junctions
        `Breakings` whose `shapes` are "L", "T" or "X". At a T, `fronts` is the direction toward the
        side that is in front, in radians from the x axis. It is NaN elsewhere.
    parameters
        The arguments of the call.

    Edges, lines and spots each have `contrasts`, in the image's units.
    """

    LAYERS: ClassVar = ("edges", "lines", "spots", "junctions")

    def __init__(
        self,
        edges: Curves,
        lines: Curves,
        spots: Curves,
        junctions: Breakings,
        parameters: dict[str, Any] | None = None,
    ) -> None:
        self.edges, self.lines, self.spots, self.junctions = edges, lines, spots, junctions
        self.parameters = dict(parameters or {})
        self.kind = "primal sketch"
        self.statistics = {name: layer.statistics for name, layer in self.layers.items()}
        vars(self).update(edges.frame)

    @property
    def layers(self) -> dict[str, Any]:
        """The four results, by name."""
        return {name: getattr(self, name) for name in self.LAYERS}

    def __len__(self) -> int:
        return sum(map(len, self.layers.values()))

    def boldness(self) -> dict[str, Floats]:
        """How much each edge, line and spot stands out, from 0 to 1, by the name of its layer.

        It rises with the contrast, and with the length up to a twentieth of the image's diagonal.
        The boldest fifth of the whole length has 1. `plot` inks the sketch by it.
        """
        layers = [self.edges, self.lines, self.spots]
        lengths = np.concatenate([layer.lengths for layer in layers])
        contrasts = np.concatenate(
            [each.columns.get("contrasts", np.ones(len(each))) for each in layers]
        )
        values = contrasts * np.sqrt(
            np.minimum(20 * lengths / np.hypot(*self.image_shape or (1, 1)), 1)
        )
        if len(values):
            full = np.quantile(values, 0.8, weights=lengths + 1e-9, method="inverted_cdf")
            values = np.minimum(values / (full or 1), 1) ** 0.7
        parts = np.split(values, np.cumsum([len(layer) for layer in layers]))
        return dict(zip(self.LAYERS[:3], parts, strict=False))

    def summary(self) -> str:
        return ", ".join(counted(len(layer), name) for name, layer in self.layers.items())
