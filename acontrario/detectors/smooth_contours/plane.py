"""Algorithm 1 on one plane of values: candidates, search, and the contours that result."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Floats, as_complex, read_only
from ..._compute.threads import curve_chunks, join_rows, map_chunks
from ...image.blur import blur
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
from .fast.validation import Test, log_number_of_tests

SEARCHES = {"fast": search_fast, "published": search_published, "exhaustive": search_exhaustive}


class Settings(NamedTuple):
    log_epsilon: float
    offset: float  # added to region A, in counts: Equation (14), or more in correlated noise
    operators: int  # bit k is set if operator k is tried
    search: str
    workers: int
    log_planes: float = 0.0  # log10 of the factor by which other planes multiply the tests
    sharp_tail: bool = False  # beyond the paper: bound the tail of U by counting, where it is lower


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
        settings.offset,
        log_number_of_tests(valid_pixels) + settings.log_planes,
        settings.log_epsilon,
        math.sqrt(valid_pixels),
        settings.operators,
        settings.sharp_tail,
    )


def difference_of(plane: Array, valid_pixels: int, workers: int) -> Floats:
    """Lines 6 and 7 of Algorithm 1: D."""
    plane = np.array(plane, np.float64)
    plane -= blur(plane, valid_pixels, workers)
    return plane


def difference_and_candidates(
    plane: Array, valid_pixels: int, workers: int, fewest_points: int = 2
) -> tuple[Floats, Curves]:
    """Lines 6 to 8, which share one blur."""
    plane = np.array(plane, np.float64)
    blurred = blur(plane, valid_pixels, workers)
    points = find_edge_points(plane, blurred, workers)
    plane -= blurred
    del blurred
    return plane, Curves(*chain(points, plane.shape[1], fewest_points), copy=False)


def candidates_of(plane: Array, valid_pixels: int, workers: int) -> Curves:
    """Line 8 of Algorithm 1: all the chained edge curves."""
    return difference_and_candidates(plane, valid_pixels, workers)[1]


def detect_in_plane(
    plane: Array, valid_pixels: int, settings: Settings, candidates: Curves | None = None
) -> tuple[Curves, int]:
    """The smooth contours of a plane, which is only read, and the number of arcs tested."""
    log_tests = log_number_of_tests(valid_pixels) + settings.log_planes
    z_needed = tabulate_z_needed(log_tests, settings.log_epsilon)
    minimal = minimal_steps(z_needed, settings.sharp_tail)
    if candidates is None:
        # Steps along a chain average at most about √2, so shorter chains hold no arc long enough.
        fewest = 2 if settings.search == "exhaustive" else max(int(0.75 * minimal), 2)
        difference, candidates = difference_and_candidates(
            plane, valid_pixels, settings.workers, fewest
        )
    else:
        difference = difference_of(plane, valid_pixels, settings.workers)
    test = new_test(difference, valid_pixels, settings)
    found, tested = _search(
        test, candidates if plane.size else candidates[:0], settings, z_needed, minimal
    )
    return meaningful_parts(candidates, found), tested
