"""The outlines that pass from one step to the next, with what is known of each."""

import numpy as np

from ..._compute.arrays import Array, Booleans, Complexes, Floats, Integers, offsets_of, ranges
from ..._compute.threads import join_rows
from ...geometry.polygons import Spans, fill, spans_of
from ...topographic_map.loops import LOOP_FIELDS

FEWEST_POINTS = 7  # of a loop around two pixels: one pixel alone may be a fault of the sensor
REGION = -1  # in place of a channel, for a region of a drawing
# Lengths, areas, gradients and blurs are in the pixels of the outline's own plane.
OUTLINE = np.dtype(
    [
        *LOOP_FIELDS,
        *[(name, np.float64) for name in ("merit", "log_nfa", "blur", "inside", "outside")],
        *[(name, np.int32) for name in ("plane", "scale", "parent")],
        ("channel", np.int8),
        ("is_hole", bool),
    ],
    align=True,
)


class Outlines:
    """Loops in the image's coordinates, each with its inside on its right."""

    def __init__(self, rows: Array, points: Complexes, fixed: Booleans) -> None:
        self.rows, self.offsets = rows, offsets_of(rows["points"])
        self.points, self.fixed = points, fixed  # a fixed point is on the rim or a cut, not an edge

    def where(self, kept: Booleans) -> "Outlines":
        if kept.all():
            return self
        points = np.repeat(kept, self.rows["points"])
        return Outlines(self.rows.compress(kept), self.points[points], self.fixed[points])

    def take(self, chosen: Integers) -> "Outlines":
        points = ranges(self.offsets[chosen], self.rows["points"][chosen])
        return Outlines(self.rows.take(chosen), self.points[points], self.fixed[points])

    def inclusion_tree(self, shape: tuple[int, int]) -> tuple[Spans, Array, Integers, Floats]:
        """Their pixels, then what `fill` gives."""
        spans = spans_of(self.points, self.offsets, shape)
        return spans, *fill(spans, self.rows["area"] * self.rows["scale"] ** 2, shape)


def join(*parts: Outlines) -> Outlines:
    points, fixed = zip(*((part.points, part.fixed) for part in parts), strict=True)
    rows = join_rows([part.rows for part in parts])
    return Outlines(rows, np.concatenate(points), np.concatenate(fixed))


NO_OUTLINES = Outlines(np.zeros(0, OUTLINE), np.zeros(0, complex), np.zeros(0, bool))
