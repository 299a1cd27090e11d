"""Algorithm 1 on one plane of values: candidates, search, and the contours that result."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Floats, as_complex, read_only
from ..._compute.threads import curve_chunks, join_rows, map_chunks
from ...image.blur import blur
from ...image.quantization import median_magnitude
from ...results.curves import Curves
from .fast.chains import chain
from .fast.edge_points import find_edge_points
from .fast.fast_search import search_fast
from .fast.parts import meaningful_parts
from .fast.search import (
    FOUND,
    minimal_steps,
    search_exhaustive,
    search_published,
    tabulate_z_needed,
)
from .fast.validation import OFFSET, Test, log_number_of_tests

SEARCHES = {"fast": search_fast, "published": search_published, "exhaustive": search_exhaustive}

# Subsampling correlates noise, so that it forms short smooth edges about as tall as its own D. They
# are discounted as rounding is, by an offset of this many times the median of |D|.
NOISE_OFFSET = 2.0


class Settings(NamedTuple):
    log_epsilon: float
    quantization: float  # in counts
    operators: int
    search: str
    workers: int
    log_planes: float = 0.0  # log10 of the factor by which other planes multiply the tests
    coarse: bool = False  # the plane is a subsampled one


def _search(
    test: Test, candidates: Curves, settings: Settings, z_needed: Floats, minimal: int
) -> tuple[Array, int]:
    points = as_complex(candidates.points)

    def search(start: int, stop: int) -> tuple[Array, int]:
        offsets = candidates.offsets[start : stop + 1]
        part = points[offsets[0] : offsets[-1]]
        # Each arc adds a point, so there are no more arcs than points.
        found, counts = np.empty(len(part), FOUND), np.zeros(2, np.int64)
        SEARCHES[settings.search](
            test, z_needed, part, read_only(offsets - offsets[0]), minimal, found, counts
        )
        found = found[: counts[0]].copy()
        found["curve"] += start
        return found, int(counts[1])

    parts = map_chunks(search, curve_chunks(candidates.offsets, settings.workers), settings.workers)
    return join_rows([found for found, _ in parts]), sum(tested for _, tested in parts)


def new_test(difference: Floats, valid_pixels: int, settings: Settings) -> Test:
    return Test(
        read_only(difference),
        OFFSET * settings.quantization,
        log_number_of_tests(valid_pixels) + settings.log_planes,
        settings.log_epsilon,
        math.sqrt(valid_pixels),
        settings.operators,
        settings.coarse,  # where curves have few pixels, and the normal law costs them the most
    )


def subtract_blur(plane: Floats, valid_pixels: int, workers: int) -> Floats:
    """Lines 6 and 7 of Algorithm 1: overwrite a plane with its D."""
    plane -= blur(plane, valid_pixels, workers)
    return plane


def subtract_blur_and_chain(
    plane: Floats, valid_pixels: int, workers: int, fewest_points: int = 2
) -> Curves:
    """Lines 6 to 8, which share one blur: overwrite a plane with its D, and return its candidates."""
    blurred = blur(plane, valid_pixels, workers)
    points = find_edge_points(plane, blurred, workers)
    plane -= blurred
    del blurred
    return Curves(*chain(points, plane.shape[1], fewest_points), copy=False)


def detect_in_plane(
    plane: Floats, valid_pixels: int, settings: Settings, candidates: Curves | None = None
) -> tuple[Curves, int]:
    """The smooth contours of a plane, which is overwritten, and the number of arcs tested."""
    test = new_test(plane, valid_pixels, settings)
    z_needed = tabulate_z_needed(test.log_tests, test.log_epsilon)
    minimal = minimal_steps(z_needed, test.sharp_tail)
    if candidates is None:
        # Steps along a chain average at most about √2, so shorter chains hold no arc long enough.
        fewest = 2 if settings.search == "exhaustive" else max(int(0.75 * minimal), 2)
        candidates = subtract_blur_and_chain(plane, valid_pixels, settings.workers, fewest)
    else:
        subtract_blur(plane, valid_pixels, settings.workers)
    if settings.coarse:
        test = test._replace(offset=max(test.offset, NOISE_OFFSET * median_magnitude(plane)))
    found, tested = _search(
        test, candidates if plane.size else candidates[:0], settings, z_needed, minimal
    )
    return meaningful_parts(candidates, found), tested
