"""The Smooth Contours explorer."""

from types import SimpleNamespace

from ...detectors.smooth_contours.detect import DEFAULT_QUANTIZATION, edge_curves, smooth_contours
from ...output.overlay import BLACK, BLUE, GREEN, PURPLE, VERMILION, Layer
from ...results.curves import Curves
from ...vectors.fitting import vectorize
from ..scenes import degrade
from .frame import Frame, Stage, call, checkbox, slider
from .pictures import ImageExplorer, ImageOrName, zoom_controls, zoomed_view

SCALE_COLORS = {
    1: (VERMILION, "orange"),
    2: (BLUE, "blue"),
    4: (GREEN, "green"),
    8: (PURPLE, "pink"),
}


class ContourExplorer(ImageExplorer):
    def __init__(self, image: ImageOrName) -> None:
        self.degrade, self.detect = Stage(degrade), Stage(smooth_contours)
        self.chain, self.fit = Stage(edge_curves), Stage(vectorize)
        super().__init__(
            image,
            log_epsilon=slider("log ε", 0, -10, 10, 0.5),
            quantization=slider("Q", DEFAULT_QUANTIZATION, 0, 10, 0.5),
            scale=slider("scale", 1, 1, 8, 0.25),
            noise=slider("noise σ", 0, 0, 60),
            blur=slider("blur σ", 0, 0, 6, 0.25),
            scales=slider("octaves", 1, 1, len(SCALE_COLORS)),
            tolerance=slider("arcs within", 0, 0, 3, 0.1),
            color=checkbox("colour edges"),
            candidates=checkbox("candidates"),
            **zoom_controls(),
        )

    def compute(self, values: SimpleNamespace) -> Frame:
        source = self.source
        image, code = source.image, source.code
        if values.noise or values.blur or values.scale > 1:
            changes = {
                "blur": values.blur,
                "noise": values.noise * source.grey_level,
                "scale": values.scale,
            }
            image, code = (
                self.degrade(image, **changes),
                call("lab.scenes.degrade", code, **changes),
            )
        options = {
            "epsilon": 10**values.log_epsilon,
            "quantization": values.quantization * source.unit,
        }
        options |= {"scales": values.scales} if values.scales > 1 else {}
        options |= {"color": True} if values.color else {}
        result, code = self.detect(image, **options), call("ac.smooth_contours", code, **options)
        if tolerance := round(values.tolerance, 6):
            result, code = (
                self.fit(result, tolerance=tolerance),
                call("ac.vectorize", code, tolerance=tolerance),
            )

        layers, counts = [], [result.summary()]
        if values.candidates:
            layers.append(Layer(self.chain(image), "#606060"))
            counts.append(f"{len(self.chain(image)):,} candidates, in grey")
        for scale, (color, name) in list(SCALE_COLORS.items())[: values.scales]:
            part = result if result.scales is None else result[result.scales == scale]
            layers.append(Layer(part, color, width=2))
            counts += [f"{len(part):,} at scale {scale}, in {name}"] * (values.scales > 1)
        if tolerance:
            joints = Curves(result.points, list(range(len(result.points) + 1)))  # type: ignore[arg-type]
            layers.append(Layer(joints, BLACK, width=2))
        return Frame(
            self.draw(image, layers, zoomed_view(image.shape, values)),
            "; ".join(counts),
            code,
            result,
        )


def explore_contours(image: ImageOrName = "camera") -> ContourExplorer:
    """Sliders for `smooth_contours`, on a sample's name, a file or an array."""
    return ContourExplorer(image)
