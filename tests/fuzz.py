"""Throw arbitrary inputs at every public function. `test_fuzz.py` runs this with bounds checking on."""

import faulthandler
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from scipy import ndimage

import acontrario as ac
from acontrario.output.formats import FORMATS

DTYPES = [
    "?",
    "u1",
    "i1",
    "u2",
    ">i2",
    "i4",
    "i8",
    "u8",
    "f2",
    "f4",
    ">f8",
    "f8",
    "f8",
    "g",
    "c8",
    "O",
]
SIZES = [0, 1, 2, 3, 4, 5, 6, 9, 17, 40, 40, 70, 70]
EXTREMES = [np.nan, np.inf, -np.inf, 1e308, -1e308, 1e-320, 1e30, 0]
outcomes = {"result": 0, "detection": 0, "refusal": 0}


def pick(random, *options):
    return options[random.integers(len(options))]


def random_image(random):
    shape = (*random.choice(SIZES, 2), *pick(random, (), (), (), (), (1,), (3,), (3,), (4,), (2,)))
    values = ndimage.gaussian_filter(random.normal(size=shape), pick(random, 0, 1, 4))
    values = pick(random, values, values > 0, np.rint(values * 30), values * 0) * pick(
        random, 1, 1, 255, 1e-200, 1e200, 1e9
    )
    values = np.array(values, float)
    if random.uniform() < 0.3:
        values[random.uniform(size=shape) < pick(random, 0.01, 0.5, 1)] = pick(random, *EXTREMES)
    with np.errstate(all="ignore"):
        image = values.astype(pick(random, *DTYPES))
    image = pick(
        random,
        image,
        image,
        image[::-1],
        np.asfortranarray(image),
        np.ma.masked_array(image, values > 0.1),
    )
    return image, pick(
        random,
        None,
        None,
        None,
        random.uniform(size=shape[:2]) < pick(random, 0, 0.6, 0.97),
        np.ones(3),
    )


def random_curves(random):
    curves = []
    for _ in range(random.integers(4)):
        turns = random.normal(0, pick(random, 0, 0.1, 3), random.choice(SIZES))
        turns[random.uniform(size=len(turns)) < 0.05] = pick(random, np.pi, np.pi / 2)
        steps = random.choice(pick(random, [1], [0, 1], [0.01, 1, 30]), len(turns))
        curve = np.cumsum(steps * np.exp(1j * np.cumsum(turns))).view(float).reshape(-1, 2) + 20
        curve = pick(random, curve, curve.round(), np.vstack([curve, curve[:1]]))
        curve = curve * pick(random, 1, 1, 1, 1, 1e-170, 1e140, 1e200) + pick(random, 0, 0, 0, 1e15)
        if random.uniform() < 0.2:
            curve[random.uniform(size=curve.shape) < 0.05] = pick(random, *EXTREMES)
        curves.append(curve)
    return curves


def attempt(function, *arguments, **options):
    """The result, checked, or None after a refusal that the package itself wrote."""
    try:
        result = function(*arguments, **options)
    except (ValueError, TypeError) as error:
        trace = error.__traceback__
        while trace.tb_next:
            trace = trace.tb_next
        line = Path(trace.tb_frame.f_code.co_filename).read_text().splitlines()[trace.tb_lineno - 1]
        if not (trace.tb_frame.f_globals["__name__"].startswith("acontrario") and "raise" in line):
            raise
        outcomes["refusal"] += 1
        return None
    outcomes["result"] += 1
    if isinstance(result, ac.Curves | ac.Breakings):
        assert np.isfinite(result.points).all()
        if result.log_nfa is not None and len(result):
            outcomes["detection"] += 1
            assert np.isfinite(result.log_nfa).all()
            assert result.log_nfa.max() <= np.log10(result.parameters["epsilon"])
    return result


def one_round(random, folder):
    (image, mask), curves = random_image(random), random_curves(random)
    epsilon = pick(random, 1, 1, 1e-300, 1e6, 1e300)
    common = {"mask": mask, "workers": pick(random, 1, 3)}
    testing = {"epsilon": epsilon, "quantization": pick(random, None, None, 0, 1e300)} | common
    levels = (
        pick(
            random,
            {},
            {},
            {"step": pick(random, 1, 1e-300, 1e300)},
            {"levels": [0, 1, -1e308, 1e308]},
        )
        | common
    )
    search = pick(random, "fast", "fast", "published", "exhaustive")
    results = [
        attempt(ac.edge_curves, image, **common),
        attempt(ac.smooth_contours, image, search=search, **testing),
        attempt(ac.smooth_contours, image, search=search, candidates=curves, **testing),
        attempt(ac.smooth_contours, image, scales=pick(random, 1, 2, 12), color=True, **testing),
        attempt(ac.level_lines, image, **levels),
        attempt(ac.contrasted_edges, image, epsilon=epsilon, **levels),
        attempt(ac.objects, image, separate=pick(random, True, False), epsilon=epsilon, **common),
        attempt(ac.ridges, image, epsilon=epsilon, **common),
    ]
    sketch = attempt(ac.primal_sketch, image, epsilon=epsilon, **common)
    attempt(ac.difference_image, image, **common)
    attempt(ac.to_grey, image)
    attempt(ac.mean_curvature_motion, image, time=pick(random, 0, 0.3, 1e300), **common)
    for curve in curves:
        attempt(ac.arc_operator, image, segment=curve, **common)
        attempt(ac.smooth_tangent_angle, curve, time=pick(random, 0, 1, 1e300))
        attempt(ac.curvature_motion, curve, time=pick(random, 0, 0.001, 1e300))
    for given in [curves, pick(random, *results) or curves]:
        sampling = {"delta": pick(random, None, None, 0.3, 2, 1e-300, 1e300)}
        options = sampling | {
            "epsilon": epsilon,
            "precision": pick(random, 0.1, 0, 3),
            "max_angle": pick(random, None, 0, 3.1),
        }
        attempt(ac.turning_angles, given, **sampling)
        results += [
            attempt(ac.good_continuations, given, split=pick(random, True, False), **options),
            attempt(ac.breakings, given, drop_isolated=pick(random, True, False), **options),
            attempt(ac.vectorize, given, tolerance=pick(random, 0.5, 0.5, 1e-300, 1e300)),
        ]
    result = pick(random, *results, sketch, ac.as_curves(curves))
    if result is not None:
        attempt(result.save, folder / f"result.{pick(random, *FORMATS)}")
        attempt(result._repr_html_)
        attempt(ac.best_per_pixel, result)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        for seed in range(*map(int, sys.argv[1:])):
            faulthandler.dump_traceback_later(600, exit=True)
            print("seed", seed, file=sys.stderr)
            one_round(np.random.default_rng(seed), Path(scratch))
    print(outcomes)
    assert min(outcomes.values()) > 50
