"""Run a detector over files, with one line for each image."""

import contextlib
import signal
import sys
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from tqdm import tqdm

import acontrario as ac

from .._compute.threads import count_workers
from .folder import LOCK, find_current, name_results, stamp, write_result
from .inputs import Input, collect
from .pools import run_here, run_on_cluster
from .task import Outcome, Task, check


@contextlib.contextmanager
def _on_interrupt(handler: Any) -> Iterator[None]:
    earlier = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


@contextlib.contextmanager
def _writing() -> Iterator[None]:
    """Here Ctrl-C removes the partial file before it ends the process."""
    try:
        with _on_interrupt(signal.default_int_handler):
            yield
    except KeyboardInterrupt:
        signal.raise_signal(signal.SIGINT)


def _say(subject: Path | Input, message: str, stream: Any = None) -> None:
    line, stream = f"{subject}: {' '.join(message.split())}", stream or sys.stderr
    tqdm.write("".join(letter if letter.isprintable() else "?" for letter in line), stream)
    stream.flush()


@contextlib.contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """Two batches in one folder would give one name to different images."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / LOCK)
    try:
        held = lock.acquire(timeout=0)
    except filelock.Timeout:
        _say(folder, "waiting for another batch to finish in this folder")
        held = lock.acquire()
    with held:
        yield


def _deliver(outcome: Outcome, source: Input, target: Path, its_stamp: str) -> bool:
    for warning in outcome.warnings:
        _say(source, f"warning: {warning}")
    if outcome.content is None:
        _say(source, outcome.message)
        return False
    try:
        with _writing():
            write_result(target, outcome.content, its_stamp)
    except OSError as error:
        _say(source, f"cannot write {target}: {error.strerror}")
        return False
    _say(source, f"{outcome.message} -> {target}", sys.stdout)
    return True


def run_batch(
    paths: Sequence[Path],
    task: Task,
    output: Path,
    *,
    plane: Mapping[str, int],
    mask: Path | None = None,
    skip_existing: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> int:
    """Process files and folders, and return how many failed."""
    workers, masks, failures = count_workers(workers), [mask] if mask else [], 0
    settings = repr((ac.__version__, sorted(task.options.items()), task.export, task.nodata))

    def fail(path: Path, message: str) -> None:
        nonlocal failures
        failures += 1
        _say(path, message)

    # Python would hear Ctrl-C only between kernels, so it is left to end the process at once.
    with _on_interrupt(signal.SIG_DFL), warnings.catch_warnings():
        check(task)
        if mask is not None:
            task = task._replace(mask=np.nan_to_num(ac.to_grey(ac.read_image(mask))) != 0)
        inputs = collect(paths, plane, fail, _say)
        if not inputs:
            return failures
        stamps = [stamp(settings, [each.location, *masks]) for each in inputs]
        with _alone_in(output):
            with _writing():
                targets = name_results(inputs, output, f".{task.command}.{task.format}", masks)
                current = find_current(output, dict(zip(targets, stamps, strict=True)))
            skipped = current if skip_existing else set()
            if skipped:
                print(f"Skipping {len(skipped)} of {len(inputs)}: their results are up to date")
            work = [
                each for each in zip(inputs, targets, stamps, strict=True) if each[1] not in skipped
            ]
            if pending := [source for source, _, _ in work]:
                outcomes = (
                    run_on_cluster(pending, task, scheduler)
                    if scheduler
                    else run_here(pending, task, workers)
                )
                bar = tqdm(outcomes, total=len(work), unit="image", disable=None, leave=False)
                failures += sum(not _deliver(outcome, *work[number]) for number, outcome in bar)
    return failures
