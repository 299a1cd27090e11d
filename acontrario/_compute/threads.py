"""Run kernels on chunks of their input, in threads.

numba's own `parallel=True` kills forked children or aborts on concurrent calls, depending on its
back end. Kernels that release the GIL, in a plain thread pool, do neither.
"""

import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .checks import whole_number

Result = TypeVar("Result")
Chunk = tuple[int, int]

_pool: ThreadPoolExecutor


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max_workers=256, thread_name_prefix="acontrario")


_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)  # a child inherits the pool but not its threads


def count_workers(workers: int | None) -> int:
    """The number of threads to use: by default, every core that the process may run on."""
    if workers is not None:
        return whole_number("workers", workers, minimum=1)
    return _count_cores()


@functools.cache
def _count_cores() -> int:
    import joblib  # unlike `os`, it honours a container's quota

    return int(joblib.cpu_count())


def _count_chunks(work: int, workers: int, grain: int) -> int:
    # Large inputs are cut even for one thread, so that buffers stay small and Ctrl-C is heard.
    return max(1, min(workers, work // grain), work // (16 * grain))


def row_chunks(shape: tuple[int, ...], workers: int) -> list[Chunk]:
    """Cut an image into bands of rows."""
    count = _count_chunks(shape[0] * shape[1], workers, 1 << 15)
    count = max(1, min(count, shape[0] // 16))
    return list(itertools.pairwise(shape[0] * k // count for k in range(count + 1)))


def curve_chunks(offsets: NDArray[np.int64], workers: int, grain: int = 1 << 12) -> list[Chunk]:
    """Cut a set of curves into ranges with about as many points each."""
    points, curves = int(offsets[-1]), len(offsets) - 1
    # Curves differ in cost, so threads get several chunks each to even it out.
    count = _count_chunks(points, 1 if workers == 1 else 4 * workers, grain)
    cuts = np.searchsorted(offsets, [points * k // count for k in range(1, count)]).tolist()
    return list(itertools.pairwise(sorted({0, *cuts, curves}))) or [(0, 0)]


def map_chunks(
    function: Callable[[int, int], Result], chunks: Sequence[Chunk], workers: int
) -> list[Result]:
    """`function(start, stop)` for each chunk, in order. The calling thread takes part."""
    if workers == 1 or len(chunks) == 1:
        return [function(*chunk) for chunk in chunks]
    results: list[Any] = [None] * len(chunks)
    pending = iter(list(enumerate(chunks)))

    def work() -> None:
        for index, chunk in pending:
            results[index] = function(*chunk)

    helpers = [_pool.submit(work) for _ in range(min(workers, len(chunks)) - 1)]
    try:
        work()
    finally:
        for _ in pending:  # after an error or Ctrl-C, leave the helpers nothing to start
            pass
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def join_rows(tables: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """Concatenate structured arrays as bytes, which is far faster than field by field."""
    return np.concatenate([table.view(np.uint8) for table in tables]).view(tables[0].dtype)
