"""The explorer of a smoothed random walk and the sample length that makes it random again."""

from types import SimpleNamespace

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Floats
from ...detectors.continuations.detect import good_continuations
from ...detectors.continuations.scale_space import random_walk, sample_length, smooth_tangent_angle
from ...geometry.sampling import turning_angles
from ...output.overlay import BLACK, BLUE, VERMILION, Layer, View, render, view_of
from ...results.curves import Curves, as_curves
from .charts import histograms
from .frame import CANVAS, Explorer, Frame, Stage, call, slider

STEPS, HEIGHT = 50_000, 360


def _landscape(view: View) -> View:
    width = max(view.width, view.height * CANVAS / HEIGHT)
    height = width * HEIGHT / CANVAS
    return View(
        view.left - (width - view.width) / 2, view.top - (height - view.height) / 2, width, height
    )


def _kolmogorov_distance(angles: Floats) -> float:
    uniform = (np.sort(angles) + np.pi) / (2 * np.pi)
    return float(
        abs(uniform - (np.arange(len(angles)) + 0.5) / len(angles)).max() + 0.5 / len(angles)
    )


class ScaleSpaceExplorer(Explorer):
    def __init__(self, curve: ArrayLike | None) -> None:
        self._own = None if curve is None else smooth_tangent_angle(curve, time=0)
        if self._own is not None and len(self._own) < 10:
            raise ValueError(f"curve must have 10 or more distinct points, not {len(self._own)}")
        self.walk, self.smooth = (
            Stage(lambda seed: random_walk(STEPS, seed=seed)),
            Stage(smooth_tangent_angle),
        )
        self.turn, self.detect = Stage(turning_angles), Stage(good_continuations)
        super().__init__(
            sigma=slider("smoothing σ", 3, 0, 12, 0.5),
            delta=slider("δ", 1, 1, 40, 0.5),
            shown=slider("steps shown", 400, 50, 3000, 50),
            **({"seed": slider("seed", 0, 0, 50)} if curve is None else {}),
        )

    def compute(self, values: SimpleNamespace) -> Frame:
        if self._own is None:
            walk, code, step = (
                self.walk(seed=values.seed),
                call("ac.random_walk", str(STEPS), seed=values.seed),
                1.0,
            )
        else:  # the sliders count in the curve's mean step
            walk, code, step = (
                self._own,
                "curve",
                float(as_curves(self._own).lengths[0]) / (len(self._own) - 1),
            )
        time, delta = (values.sigma * step) ** 2 / 2, values.delta * step
        smoothed = self.smooth(walk, time=time)
        angles, good = self.turn(smoothed, delta=delta), self.detect(smoothed, delta=delta)
        if len(angles) < 3:
            raise ValueError("δ is too long for this curve: it leaves fewer than three angles")

        start = smoothed[: values.shown + 1]
        places = np.arange(0, len(start), values.delta)
        polygon = np.column_stack(
            [np.interp(places, np.arange(len(start)), axis) for axis in start.T]
        )
        view = _landscape(view_of(as_curves(start)))
        layers = [
            Layer(as_curves(start), BLUE, width=2),
            Layer(as_curves(polygon), VERMILION),
            Layer(Curves(polygon, np.arange(len(polygon) + 1)), BLACK, width=2),
        ]
        counts = (
            f"{len(angles):,} angles, at Kolmogorov distance {_kolmogorov_distance(angles):.3f} "
            f"from the uniform law; {len(good):,} good continuations\n"
            f"The paper's δ for this smoothing is 2σ + 1 = {sample_length(values.sigma**2 / 2):g}"
        )
        chart = histograms(
            {"turning angles": (angles, VERMILION)}, -np.pi, np.pi, "Δθ, in radians", uniform=True
        )
        code = call(
            "ac.turning_angles", call("ac.smooth_tangent_angle", code, time=time), delta=delta
        )
        return Frame(render(layers, view, CANVAS / view.width), counts, code, angles, chart)


def explore_scale_space(curve: ArrayLike | None = None) -> ScaleSpaceExplorer:
    """Sliders that smooth and sample a random walk, or your own (n, 2) curve."""
    return ScaleSpaceExplorer(curve)
