"""`Sketch`, the edges, lines, spots and junctions of one image."""

from typing import Any, ClassVar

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
        Centre lines of thin strokes, with their `widths`.
    spots
        Outlines of small objects.
    junctions
        `Breakings` whose `shapes` are "L", "T" or "X". At a T, `fronts` is the direction toward the
        side that is in front, in radians from the x axis. It is NaN elsewhere.
    parameters
        The arguments of the call.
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

    def summary(self) -> str:
        return ", ".join(counted(len(layer), name) for name, layer in self.layers.items())
