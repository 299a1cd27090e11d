"""A result as a file, in the coordinates of the user's own image."""

from typing import Any

from ...output.formats import WITH_IMAGE, Export, encode
from ...results.sketch import Sketch
from .scene import Crop
from .sources import Source


def _enlarged(contours: Any, crop: Crop) -> Any:
    """Contours of a reduced image, at the size of the user's."""
    arcs = None if contours.arcs is None else contours.arcs.copy()
    if arcs is not None:
        for name in ("start", "middle", "end"):
            arcs[name] = crop.outward(arcs[name])
        for name in ("length", "width", "gap"):
            arcs[name] *= crop.factor
        arcs["curvature"] /= crop.factor
    scales = None if contours.scales is None else contours.scales * crop.factor
    return contours._replace(points=crop.outward(contours.points), arcs=arcs, scales=scales)


def download(result: Any, suffix: str, source: Source, crop: Crop) -> bytes:
    if crop.factor != 1:
        result = _enlarged(result, crop)
    # A degraded image has lost the file's resolution and its place on a map.
    layers = {name: layer._replace(**source.frame) for name, layer in result.layers.items()}
    is_sketch = isinstance(result, Sketch)
    result = Sketch(**layers, parameters=result.parameters) if is_sketch else layers[result.kind]
    image = source.data if source.picture and suffix in WITH_IMAGE else None
    return encode(Export(result, source.name, image), suffix)
