"""A result as a file, in the coordinates of the user's own image."""

from typing import Any

from ...geometry.zooming import zoomed
from ...output.formats import WITH_IMAGE, Export, encode
from ...results.sketch import Sketch
from .scene import Crop
from .sources import Source


def download(result: Any, suffix: str, source: Source, crop: Crop) -> bytes:
    if crop.factor != 1:
        result = zoomed(result, crop.factor)._replace(scales=result.scales * crop.factor)
    # A degraded image has lost the file's resolution and its place on a map.
    layers = {name: layer._replace(**source.frame) for name, layer in result.layers.items()}
    is_sketch = isinstance(result, Sketch)
    result = Sketch(**layers, parameters=result.parameters) if is_sketch else layers[result.kind]
    image = source.data if source.picture and suffix in WITH_IMAGE else None
    return encode(Export(result, source.name, image), suffix)
