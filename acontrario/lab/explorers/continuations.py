"""The explorer of level lines, good continuations and breakings."""

from types import SimpleNamespace

from ...detectors.continuations.detect import breakings, good_continuations
from ...output.overlay import VERMILION, Layer
from ...results.breakings import Breakings
from ...results.curves import Curves
from ...topographic_map.level_lines import level_lines
from ..scenes import change_contrast
from .frame import Frame, Stage, call, checkbox, slider
from .pictures import ImageExplorer, ImageOrName, zoom_controls, zoomed_view

HIGHEST_LOG_EPSILON = 3


def _detect(lines: Curves, *, delta: float) -> tuple[Curves, Breakings]:
    """Results nest as ε falls, so the largest ε serves the whole slider."""
    epsilon = 10.0**HIGHEST_LOG_EPSILON
    return good_continuations(lines, epsilon=epsilon, delta=delta), breakings(
        lines, epsilon=epsilon, delta=delta
    )


class ContinuationExplorer(ImageExplorer):
    def __init__(self, image: ImageOrName) -> None:
        self.change, self.trace, self.detect = (
            Stage(change_contrast),
            Stage(level_lines),
            Stage(_detect),
        )
        super().__init__(
            image,
            step=slider("level step", 5, 3, 40),
            delta=slider("δ", 2, 1, 6, 0.25),
            log_epsilon=slider("log ε", 0, -15, HIGHEST_LOG_EPSILON, 0.5),
            gamma=slider("gamma", 1, 0.3, 3, 0.1),
            lines=checkbox("level lines"),
            continuations=checkbox("good continuations", True),
            corners=checkbox("corners (circles)", True),
            terminators=checkbox("terminators (squares)", True),
            **zoom_controls(),
        )

    def compute(self, values: SimpleNamespace) -> Frame:
        source = self.source
        image, code, step = source.image, source.code, values.step * source.grey_level
        if (gamma := round(values.gamma, 6)) != 1:
            image, code = (
                self.change(image, gamma=gamma),
                call("lab.scenes.change_contrast", code, gamma=gamma),
            )
        lines = self.trace(image, step=step)
        good, breaks = self.detect(lines, delta=values.delta)
        assert good.log_nfa is not None
        good, breaks = (
            good[good.log_nfa <= values.log_epsilon],
            breaks[breaks.log_nfa <= values.log_epsilon],
        )

        options = {"epsilon": 10**values.log_epsilon, "delta": values.delta}
        calls = (
            call(f"ac.{name}", "lines", **options) for name in ("good_continuations", "breakings")
        )
        code = f"lines = {call('ac.level_lines', code, step=step)}\n{', '.join(calls)}"
        layers = (
            [Layer(lines, "#505050")] * values.lines
            + [Layer(good, VERMILION)] * values.continuations
            + [Layer(breaks.corners)] * values.corners
            + [Layer(breaks.terminators)] * values.terminators
        )
        counts = f"{len(lines):,} level lines, {len(good):,} good continuations, {breaks.summary()}"
        return Frame(
            self.draw(image, layers, zoomed_view(image.shape, values)), counts, code, (good, breaks)
        )


def explore_continuations(image: ImageOrName = "camera") -> ContinuationExplorer:
    """Sliders for `good_continuations` and `breakings`, on a sample's name, a file or an array."""
    return ContinuationExplorer(image)
