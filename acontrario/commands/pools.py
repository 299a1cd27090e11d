"""Where a batch runs: on this machine's cores, or on a Dask cluster."""

import pkgutil
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from typing import Any

from .. import __version__
from .._compute.processes import process_pool
from .inputs import Input
from .task import Outcome, Task, process

# Small images spend much of their time under Python's lock, but a process takes a second to start.
MOST_IN_THREADS = 200
CONNECTION_TIMEOUT = 10  # seconds
WORKER_TIMEOUT = 60  # seconds for which a cluster may be without any worker


def _complete(
    pool: Executor,
    calls: Sequence[tuple[int, Input]],
    task: Task,
    threads: int,
    count_slots: Callable[[], int],
) -> Iterator[tuple[int, Future[Outcome]]]:
    """Futures as they finish. Only a few are started ahead, so that results never pile up."""
    waiting, running = deque(calls), dict[Future[Outcome], int]()
    while waiting or running:
        for _ in range(min(count_slots() - len(running), len(waiting))):
            number, source = waiting.popleft()
            running[pool.submit(process, source, task, threads)] = number
        for future in wait(running, CONNECTION_TIMEOUT, FIRST_COMPLETED).done:
            if future.cancelled():
                raise ConnectionError("the cluster has gone, or has dropped the batch")
            yield running.pop(future), future


def run_here(inputs: Sequence[Input], task: Task, workers: int) -> Iterator[tuple[int, Outcome]]:
    """The number and outcome of each input."""
    calls, jobs = list(enumerate(inputs)), min(workers, len(inputs))

    def run(pool: Executor, part: Sequence[tuple[int, Input]]) -> Iterator[tuple[int, Outcome]]:
        with pool:
            for number, future in _complete(pool, part, task, workers // jobs, lambda: 2 * jobs):
                yield number, future.result()

    # Even a long batch starts in threads, so that its kernels are compiled once.
    first = jobs if jobs > 1 and len(calls) > MOST_IN_THREADS else len(calls)
    yield from run(ThreadPoolExecutor(jobs), calls[:first])
    if calls[first:]:
        yield from run(process_pool(jobs), calls[first:])


def _count_live_threads(dask_scheduler: Any) -> int:
    """A worker that is short of memory pauses: it finishes its task, and may never start another."""
    workers = dask_scheduler.workers.values()
    return sum(
        each.nthreads for each in workers if each in dask_scheduler.running or each.executing
    )


def run_on_cluster(
    inputs: Sequence[Input], task: Task, address: str
) -> Iterator[tuple[int, Outcome]]:
    """The same, on a cluster. One that cannot do the work is refused, and never waited for."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ValueError('--scheduler needs Dask: pip install "dask[distributed]"') from None

    def count_threads() -> int:
        for _ in range(WORKER_TIMEOUT):
            if threads := client.run_on_scheduler(_count_live_threads):
                return threads
            time.sleep(1)
        raise ValueError(
            f"the cluster has had no worker, or none with free memory, for {WORKER_TIMEOUT} s"
        )

    with Client(address, timeout=CONNECTION_TIMEOUT) as client:
        # This call is the standard library's, so that it runs where our package is missing.
        version = pkgutil.resolve_name, "acontrario:__version__"
        try:
            versions = {client.run_on_scheduler(*version), *client.run(*version).values()}
        except ImportError:
            versions = set()
        if versions != {__version__}:
            raise ValueError(f"install acontrario {__version__} on the scheduler and every worker")

        pool, lost = client.get_executor(pure=False), []
        calls = list(enumerate(inputs))
        for number, future in _complete(pool, calls, task, 1, lambda: 2 * count_threads()):
            if isinstance(future.exception(), KilledWorker):
                lost.append(calls[number])
            else:
                yield number, future.result()
        # Dask blames all the images that a dying worker held, so each gets a try on its own.
        for number, future in _complete(pool, lost, task, 1, lambda: min(count_threads(), 1)):
            if isinstance(future.exception(), KilledWorker):
                yield number, Outcome("every worker that took it died: it may need more memory")
            else:
                yield number, future.result()
