from pathlib import Path

import matplotlib
import numpy as np
import pytest

import acontrario as ac
from acontrario import lab
from acontrario.lab import scenes

matplotlib.use("Agg")

ROOT = Path(__file__).parents[1]

# Each detector as a function of an image, for the cases that all of them must pass.
DETECTORS = {
    "edge_curves": ac.edge_curves,
    "smooth_contours": ac.smooth_contours,
    "one scale": lambda image, **options: ac.smooth_contours(
        image, scales=1, color=False, **options
    ),
    "objects": ac.objects,
    "ridges": ac.ridges,
    "level_lines": ac.level_lines,
    "contrasted_edges": ac.contrasted_edges,
    "good_continuations": lambda image, workers=None, **options: ac.good_continuations(
        ac.level_lines(image, workers=workers, **options), workers=workers
    ),
    "breakings": lambda image, workers=None, **options: ac.breakings(
        ac.level_lines(image, workers=workers, **options), workers=workers
    ),
}


@pytest.fixture(params=DETECTORS)
def detector(request):
    return DETECTORS[request.param]


@pytest.fixture(
    params=[
        name for name in DETECTORS if name not in ("breakings", "edge_curves", "objects", "ridges")
    ]
)
def edge_detector(request):
    """Those that find a clean step and nothing else."""
    return DETECTORS[request.param]


@pytest.fixture(scope="session")
def camera():
    return lab.load_image("camera")


@pytest.fixture
def disk():
    return scenes.disk()


def radii(points):
    """Distances from the centre of `disk`."""
    return np.hypot(*(points - (63.7, 64.2)).T)


def assert_same(one, other):
    assert type(one) is type(other)
    np.testing.assert_array_equal(one.points, other.points)
    for name in (
        "offsets",
        "arcs",
        "bulges",
        *one.columns,
        *other.columns,
        *getattr(one, "point_columns", ()),
    ):
        np.testing.assert_array_equal(getattr(one, name, None), getattr(other, name, None))
