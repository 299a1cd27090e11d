"""Algorithm 1 on one plane of values: candidates, search, and the contours that result."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Floats, as_complex, as_pairs, read_only
from ..._compute.threads import curve_chunks, join_rows, map_chunks
from ...image.blur import TAPS, blur
from ...results.curves import Curves
from .fast.chains import Chains, chain_edge_points
from .fast.fast_search import Tuning, search_fast
from .fast.parts import meaningful_parts
from .fast.search import search_exhaustive, search_published
from .fast.validation import ArcTest, minimal_length, tabulate_z_needed
from .paper import OFFSET, number_of_tests

SEARCHES: dict[str, Callable[..., tuple[Array, int]]] = {
    "fast": search_fast,
    "published": search_published,
    "exhaustive": search_exhaustive,
}
STEP_GRADIENT = TAPS[0] + TAPS[1]  # of J_G across two pixels, at a perfect step of 1


class Settings(NamedTuple):
    log_epsilon: float
    offset: float  # added to region A, in counts: Equation (14), or more in correlated noise
    operators: int  # bit k is set if operator k is tried. It has width k // 2 and gap k % 2.
    search: str
    workers: int
    log_planes: float = 0.0  # log10 of the factor by which other planes multiply the tests
    sharp_tail: bool = False  # beyond the paper: bound the tail of U by counting, where it is lower
    tuning: Tuning = Tuning()


def new_test(valid_pixels: int, settings: Settings) -> ArcTest:
    return ArcTest(
        float(settings.offset),
        math.log10(number_of_tests(max(valid_pixels, 1))) + settings.log_planes,
        float(settings.log_epsilon),
        math.sqrt(valid_pixels),
        settings.operators,
        bool(settings.sharp_tail),
    )


def difference_of(plane: Array, valid_pixels: int, workers: int) -> Floats:
    """Lines 6 and 7 of Algorithm 1: D, in double precision."""
    blurred = blur(plane, valid_pixels, workers)
    return np.subtract(plane, blurred, out=blurred)


def single_precision(plane: Array) -> Array:
    return read_only(plane.astype(np.float32, copy=False))


def _chain(
    plane: Array, valid_pixels: int, workers: int, weakest: float = 0.0, fewest: int = 2
) -> tuple[Array, Chains]:
    """Lines 6 to 8: D and the candidates. A plane with no hole is blurred along the way."""
    plane = single_precision(plane)
    blurred = np.empty((0, 0)) if valid_pixels == plane.size else blur(plane, valid_pixels, workers)
    return chain_edge_points(plane, blurred, weakest, fewest, workers)


def candidates_of(plane: Array, valid_pixels: int, workers: int) -> Curves:
    """Line 8 of Algorithm 1: all the chained edge curves."""
    positions, order, offsets = _chain(plane, valid_pixels, workers)[1]
    return Curves(as_pairs(positions.take(order)), offsets, copy=False)


def _search(
    difference: Array, test: ArcTest, chains: Chains, settings: Settings
) -> tuple[Array, int]:
    """Lines 9 to 22: the meaningful arcs, and the number tested."""
    z_needed = tabulate_z_needed(test.log_tests, test.log_epsilon)
    tuning = [settings.tuning] if settings.search == "fast" else []

    def search(start: int, stop: int) -> tuple[Array, int]:
        offsets = chains.offsets[start : stop + 1]
        points = chains.positions.take(chains.order[offsets[0] : offsets[-1]])
        arcs, tested = SEARCHES[settings.search](
            difference, test, z_needed, points, offsets - offsets[0], *tuning
        )
        arcs["curve"] += start
        return arcs.view(np.uint8).copy().view(arcs.dtype), tested

    chunks = (
        curve_chunks(chains.offsets, settings.workers, 1 << 11) if difference.size else [(0, 0)]
    )
    arcs, tested = zip(*map_chunks(search, chunks, settings.workers), strict=True)
    return join_rows(arcs), sum(tested)


def detect_in_plane(
    plane: Array, valid_pixels: int, settings: Settings, candidates: Curves | None = None
) -> tuple[Curves, int]:
    """The smooth contours of a plane, which is only read, and the number of arcs tested."""
    test = new_test(valid_pixels, settings)
    if candidates is None:
        # The offset cancels a step of Q, so an edge point that is weaker than one is left out.
        weakest = STEP_GRADIENT * settings.offset / OFFSET if settings.search == "fast" else 0.0
        # Steps along a chain average at most about √2, so shorter chains hold no arc long enough.
        fewest = 2 if settings.search == "exhaustive" else max(int(0.75 * minimal_length(test)), 2)
        difference, chains = _chain(plane, valid_pixels, settings.workers, weakest, fewest)
    else:
        difference = difference_of(single_precision(plane), valid_pixels, settings.workers)
        difference, points = difference.astype(np.float32), as_complex(candidates.points).copy()
        chains = Chains(points, np.arange(len(points), dtype=np.int32), candidates.offsets.copy())
    arcs, tested = _search(difference, test, chains, settings)
    return meaningful_parts(chains, arcs), tested
