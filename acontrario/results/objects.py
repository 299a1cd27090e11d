"""`Objects`: closed outlines that nest, with their measures."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from .._compute.arrays import Array, Floats, Integers, as_complex, as_pairs
from .._compute.checks import check_size
from .curves import Curves
from .result import counted

if TYPE_CHECKING:
    import pandas as pd

# A table's heading names one value, where a column of a result names them all.
HEADINGS = {"mean_intensities": "mean_intensity", "levels": "level", "blurs": "blur"}


class Objects(Curves):
    """Closed, simple outlines: those of the objects, then those of their holes.

    Each has the brighter side on its right, so a bright object runs clockwise on screen.

    Attributes
    ----------
    is_hole, parents
        Whether it is a hole, and the index of the outline next around it, or -1. A hole's parent
        is the object that it pierces. An object's may be a hole or another object.
    is_bright, is_cut
        Whether its inside is the brighter side, and whether it is closed along the image's border
        or along missing pixels.
    areas, net_areas
        The area that the outline encloses, and the same less its holes, in square pixels.
    perimeters, centroids
        The outline's length, and the (x, y) centre of its net area.
    mean_intensities, levels
        The mean of the pixels that are in it and in no outline within it, and the mean grey level
        along it, in the image's units.
    blurs
        The standard deviation of the Gaussian that would make a step as soft as its edge, in pixels.

    Examples
    --------
    >>> from acontrario import objects
    >>> plate = np.zeros((40, 60))
    >>> plate[5:35, 10:50], plate[15:25, 20:30] = 1, 0
    >>> found = objects(plate)
    >>> found
    <Objects: 1 object, 1 hole>
    >>> found.parents, found.net_areas.round(-1), found.labels().sum().item()
    (array([-1,  0]), array([1100.,  100.]), 1100)
    """

    INDEX_COLUMNS: ClassVar[tuple[str, ...]] = ("parents",)

    @property
    def perimeters(self) -> Floats:
        return self.lengths

    def _over_holes(self, values: Array) -> Array:
        """For each outline, the sum of its holes' values."""
        holes, sums = self.is_hole & (self.parents >= 0), np.zeros_like(values)
        np.add.at(sums, self.parents[holes], values[holes])
        return sums

    @property
    def hole_counts(self) -> Integers:
        return self._over_holes(np.ones(len(self), np.int64))

    @property
    def net_areas(self) -> Floats:
        return self.areas - self._over_holes(self.areas)

    @cached_property
    def centroids(self) -> Floats:
        from ..geometry.polygons import moments

        chords = self.polylines()
        weighted = self.areas * moments(as_complex(chords.points), chords.offsets)[1]
        return as_pairs((weighted - self._over_holes(weighted)) / self.net_areas)

    def labels(self, shape: tuple[int, int] | None = None) -> Array:
        """An int32 image as scikit-image and napari take it: k + 1 in object k, and 0 elsewhere.

        A pixel belongs to the innermost outline around its centre, and holes are background.

        Parameters
        ----------
        shape
            (height, width), by default the image's.
        """
        from ..geometry.polygons import fill, spans_of

        shape = self.image_shape if shape is None else shape[:2]
        if shape is None or len(shape) != 2 or min(shape) < 0:
            raise ValueError(f"shape must be (height, width), not {shape}")
        check_size(*shape)
        chords = self.polylines()
        spans = spans_of(as_complex(chords.points), chords.offsets, shape)
        numbers = np.append(np.where(self.is_hole, 0, np.arange(1, len(self) + 1)), 0)
        return numbers.astype(np.int32)[fill(spans, self.areas, shape)[0]]

    def table(self, *, holes: bool = False) -> dict[str, Array]:
        """The measures by heading, in pixels, with a row for each object.

        `label` is the object's value in `labels()`, and `parent` the label of the outline around
        it, or 0. `area` leaves the holes out and `filled_area` does not. `diameter` is that of a
        disk of the filled area. Your own columns follow; if one has the name of a measure, the
        measure's heading ends in an underscore.

        Parameters
        ----------
        holes
            Give each hole a row too.
        """
        measures = {
            "label": np.arange(1, len(self) + 1),
            "parent": self.parents + 1,
            "x": self.centroids[:, 0],
            "y": self.centroids[:, 1],
            "area": self.net_areas,
            "filled_area": self.areas,
            "diameter": 2 * np.sqrt(self.areas / np.pi),
            "perimeter": self.perimeters,
            "holes": self.hole_counts,
        }
        others = {name: column for name, column in self.columns.items() if name != "parents"}
        measures |= {HEADINGS[name]: others.pop(name) for name in HEADINGS if name in others}
        measures = {name + "_" * (name in others): column for name, column in measures.items()}
        for name, column in others.items():
            parts = (
                {f"{name}-{k}": part for k, part in enumerate(column.T)} if column.ndim == 2 else {}
            )
            measures |= parts or {name: column}
        return {name: column[~self.is_hole | holes] for name, column in measures.items()}

    def to_pandas(self, *, holes: bool = False) -> "pd.DataFrame":
        """`table` as a data frame, indexed by label. It needs pandas."""
        import pandas as pd

        table = pd.DataFrame(self.table(holes=holes))
        return table.set_index(table.columns[0])

    def summary(self) -> str:
        holes = int(np.count_nonzero(self.is_hole))
        return f"{counted(len(self) - holes, self.kind or 'objects')}, {counted(holes, 'holes')}"
