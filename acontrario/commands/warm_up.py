"""`acontrario compile`: run every kernel once, so that later processes find them in the cache."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import acontrario as ac

from .._compute.arrays import Array


def _square() -> Array:
    return np.pad(
        np.random.default_rng(0).integers(190, 200, (40, 40, 3), np.uint8), [(20,), (20,), (0,)]
    )


def _contours() -> None:
    image = _square()
    for search in ("fast", "published", "exhaustive"):
        contours = ac.smooth_contours(image, search=search)
    ac.smooth_contours(image / 255, scales=2, color=True)
    ac.arc_operator(image, segment=contours[0][:20])


def _continuations() -> None:
    image = _square()
    lines = ac.level_lines(image)
    ac.best_per_pixel(ac.good_continuations(lines))
    ac.breakings(lines, drop_isolated=True)
    ac.vectorize(ac.contrasted_edges(image))
    ac.curvature_motion(lines[0], time=0.1)
    ac.mean_curvature_motion(image, time=0.1)
    ac.log_binomial_tail(2, 1, 0.5)
    ac.log_normal_tail(1)


def compile_kernels() -> None:
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for future in [pool.submit(_contours), pool.submit(_continuations)]:
            future.result()
