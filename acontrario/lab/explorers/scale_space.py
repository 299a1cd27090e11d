"""The explorer of a smoothed random walk and the sample length that makes it random again."""

from types import SimpleNamespace

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import as_complex
from ...detectors.continuations.scale_space import sample_length, smooth_tangent_angle
from ...output.overlay import BLUE, Layer, view_of
from ...results.breakings import Breakings
from ...results.curves import as_curves, split_at_gaps
from ...results.result import counted
from .captions import histograms
from .continuations import explain_missed_continuation
from .controls import slider
from .explorer import Explorer, Shown
from .scene import Explanation, Scene
from .script import Script
from .sources import Source, remember

STEPS = 50_000
HALO = "#FBCF9E"


class ScaleSpaceExplorer(Explorer):
    def __init__(self, curve: ArrayLike | None) -> None:
        self._source, self._step = Source(name="walk"), 1.0  # the sliders count in steps
        controls = {
            "sigma": slider("smooth σ", "Smooths the direction over so many steps", 3, 0, 12, 0.5),
            "delta": slider("δ", "The length of a sample, in steps", 1, 1, 40, 0.5),
            "shown": slider("steps", "How much of the curve is drawn", 150, 50, 3000, 50),
        }
        if curve is None:
            controls["seed"] = slider("seed", "Draws another walk", 0, 0, 50)
        else:
            points = smooth_tangent_angle(curve, time=0)
            if len(points) < 10:
                raise ValueError(f"curve must have 10 or more distinct points, not {len(points)}")
            self._source = Source(*remember(points), name="curve")
            self._step = float(as_curves(points).lengths[0]) / (len(points) - 1)
        super().__init__(**controls)

    def load(self, values: SimpleNamespace) -> Source:
        return self._source

    def compute(self, values: SimpleNamespace, script: Script) -> Scene:
        from scipy import stats

        walk = script.source.data
        if walk is None:
            walk = script.run("walk", "ac.random_walk", STEPS, seed=values.seed)
        time, delta = (values.sigma * self._step) ** 2 / 2, values.delta * self._step
        smoothed = script.run("smoothed", "ac.smooth_tangent_angle", walk, time=time)
        good = script.run("continuations", "ac.good_continuations", smoothed, delta=delta)
        angles = script.run("angles", "ac.turning_angles", smoothed, delta=delta)
        if len(angles) < 3:
            raise ValueError("δ is too long for this curve: it leaves fewer than three angles")

        start, whole = smoothed[: values.shown + 1], script.derive(as_curves, smoothed)
        places = np.arange(0, len(start), values.delta)
        samples = np.column_stack([np.interp(places, np.arange(len(start)), x) for x in start.T])
        at_start = np.isin(as_complex(good.points), as_complex(start))[:, None]
        drawn = split_at_gaps(good._replace(points=np.where(at_start, good.points, np.nan)))
        distance = stats.ks_1samp(angles, stats.uniform(-np.pi, 2 * np.pi).cdf, method="asymp")[0]
        series = {"turning angles": (angles, BLUE)}
        return Scene(
            [
                Layer(drawn, HALO, "good continuations", "", 8),
                Layer(as_curves(start), "#777777", "the start of the smoothed curve"),
                Layer(as_curves(samples), BLUE, "chords of length δ", "", 1.5),
                Layer(Breakings(samples), BLUE, "samples", ".", 2),
            ],
            f"The whole curve has {counted(len(good), 'good continuations')}. Its {len(angles):,} "
            f"angles are at Kolmogorov distance {distance:.3f} from the uniform law.\n"
            f"Smoothing by σ = {values.sigma:g} steps is the heat equation until time = σ²/2, or "
            f"{time:.4g} in the code. The paper's δ for it is 2σ + 1 = "
            f"{sample_length(values.sigma**2 / 2):g}.",
            result=angles,
            detections=[drawn._replace(kind=good.kind)],
            tested=(whole, good),
            downloads={"smoothed": whole, "continuations": good},
            extent=view_of(as_curves(start)),
            details=histograms(series, -np.pi, np.pi, "Δθ, in radians", uniform=True),
        )

    def explain_miss(self, shown: Shown, point: tuple[float, float], reach: float) -> Explanation:
        whole, good = shown.scene.tested
        return Explanation(explain_missed_continuation(whole, good, point, reach).text)


def explore_scale_space(curve: ArrayLike | None = None) -> ScaleSpaceExplorer:
    """Smooth and sample a curve with sliders, and see when its angles are those of a random walk.

    Parameters
    ----------
    curve
        An (n, 2) array. The default is a random walk.

    Returns
    -------
    Explorer
        A widget. Its `result` is the turning angles, and `set` takes `sigma`, `delta`, `shown` and,
        for a random walk, `seed`.

    Examples
    --------
    >>> explorer = explore_scale_space()
    >>> explorer.set(sigma=0)
    >>> print(f"{abs(explorer.result).mean():.1f}")  # π/2
    1.6
    """
    return ScaleSpaceExplorer(curve)
