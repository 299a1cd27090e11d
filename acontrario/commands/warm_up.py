"""`acontrario compile`: run every kernel once, so that later processes find them in the cache."""

import numpy as np

import acontrario as ac

from .._compute.arrays import Array
from .._compute.processes import process_pool


def _square() -> Array:
    """With a stroke beside it, so that every detector has work."""
    image = np.random.default_rng(0).integers(0, 10, (80, 80, 3), np.uint8)
    image[20:60, 20:60] += 190
    image[70:72, 10:70] = 200
    return image


def _contours() -> None:
    image = _square()
    for search in ("fast", "published", "exhaustive"):
        contours = ac.smooth_contours(image, search=search)
    ac.smooth_contours(image / 255)
    ac.arc_operator(image, segment=contours[0][:20])
    ac.difference_image(image)


def _continuations() -> None:
    image = _square()
    lines = ac.level_lines(image)
    ac.best_per_pixel(ac.good_continuations(lines))
    ac.breakings(lines, drop_isolated=True)
    ac.contrasted_edges(image)
    ac.curvature_motion(lines[0], time=0.1)
    ac.mean_curvature_motion(image, time=0.1)
    ac.log_binomial_tail(2, 1, 0.5)


def _objects() -> None:
    ac.vectorize(ac.objects(_square(), separate=True)).labels()
    ac.objects(np.kron([[0, 0, 0, 0], [0, 1, 2, 0], [0, 0, 0, 0]], np.ones((12, 12))))


def _ridges() -> None:
    ac.ridges(_square())


def compile_kernels() -> None:
    with process_pool(2) as pool:
        for future in [pool.submit(job) for job in (_contours, _continuations, _ridges, _objects)]:
            future.result()
    ac.primal_sketch(_square())
