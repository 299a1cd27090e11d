"""The commands that run a detector over files, on this machine's cores or on a Dask cluster."""

import contextlib
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
from tqdm import tqdm

import acontrario as ac

from .._compute.arrays import Array
from .._compute.threads import count_workers
from ..output.files import write_whole
from ..output.formats import WITH_IMAGE, Export, encode
from .naming import images_in, name_results

CONNECTION_TIMEOUT = 10  # seconds


class Task(NamedTuple):
    """What to do with each image."""

    command: str
    format: str
    options: dict[str, Any]  # the detector's, under their Python names
    nodata: float | None = None
    mask: Array | None = None
    transform: Sequence[float] | None = None


class _Outcome(NamedTuple):
    number: int
    message: str  # the counts, or the error
    content: bytes | None = None
    warnings: Sequence[str] = ()


def _detect(image: Array, task: Task, workers: int) -> "ac.Curves | ac.Breakings":
    options: dict[str, Any] = task.options | {"workers": workers}
    fitting = {"tolerance": options.pop("tolerance")} if "tolerance" in options else {}
    vectorize, reduce = (
        options.pop("vectorize", bool(fitting)),
        options.pop("best_per_pixel", False),
    )
    if task.command == "contours":
        curves = ac.smooth_contours(image, mask=task.mask, **options)
    else:
        levels = {name: options.pop(name, None) for name in ("levels", "step")}
        lines = ac.level_lines(image, mask=task.mask, workers=workers, **levels)
        if task.command == "corners":
            return ac.breakings(lines, **options)
        curves = ac.good_continuations(lines, **options)
    curves = ac.best_per_pixel(curves) if reduce else curves
    return ac.vectorize(curves, workers=workers, **fitting) if vectorize else curves


def _convert(image: Array, title: str, task: Task, workers: int) -> tuple[str, bytes]:
    if task.nodata is not None:
        with np.errstate(over="ignore"):
            # The largest floats are used as fill, and are usually printed to six digits.
            is_huge = 1e30 < abs(task.nodata) < np.inf
            missing = (
                abs(image / np.float64(task.nodata) - 1) < 1e-5 if is_huge else image == task.nodata
            )
        missing = missing.all(axis=2, keepdims=True) if image.ndim == 3 else missing
        image = np.ma.masked_array(image, np.broadcast_to(missing, image.shape))
    result = _detect(image, task, workers)
    export = Export(result, title, image if task.format in WITH_IMAGE else None, task.transform)
    return result.summary(), encode(export, task.format)


_current = threading.local()


def _note_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    getattr(_current, "warnings", []).append(str(message))


def _process(number: int, path: Path, task: Task, workers: int) -> _Outcome:
    """Runs in a worker. It writes nothing, so that killing one leaves nothing half done."""
    _current.warnings = []
    try:
        summary, content = _convert(ac.read_image(path), path.name, task, workers)
    except OSError as error:
        return _Outcome(number, error.strerror or str(error))
    except (ValueError, TypeError, MemoryError) as error:
        return _Outcome(number, str(error).removeprefix(f"cannot read {path}: ") or "out of memory")
    return _Outcome(number, summary, content, _current.warnings)


@contextlib.contextmanager
def _backend(scheduler: str | None, jobs: int) -> Iterator[None]:
    if scheduler is None:
        # Kernels and decoders release the GIL, so threads scale, and they start at once.
        with joblib.parallel_config("threading", n_jobs=jobs):
            yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError('--scheduler needs Dask: pip install "dask[distributed]"') from None
    with Client(scheduler, timeout=CONNECTION_TIMEOUT), joblib.parallel_config("dask", n_jobs=-1):
        yield


@contextlib.contextmanager
def _on_interrupt(handler: Any) -> Iterator[None]:
    earlier = signal.signal(signal.SIGINT, handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


def _say(path: Path, message: str, stream: Any) -> None:
    line = f"{path}: {' '.join(message.split())}"
    tqdm.write("".join(letter if letter.isprintable() else "?" for letter in line), stream)
    stream.flush()


def _collect(paths: Sequence[Path]) -> tuple[list[Path], int]:
    """The images, each once, and how many of the paths gave none."""
    images, failures = {}, 0
    for path in paths:
        found = list(images_in(path)) if path.is_dir() else [path] * path.exists()
        images.update({image.resolve(): image for image in found})
        if not found:
            _say(
                path, "the folder holds no images" if path.is_dir() else "no such file", sys.stderr
            )
            failures += 1
    return list(images.values()), failures


def _deliver(outcome: _Outcome, image: Path, target: Path) -> bool:
    for warning in outcome.warnings:
        _say(image, f"warning: {warning}", sys.stderr)
    if outcome.content is None:
        _say(image, outcome.message, sys.stderr)
        return False
    try:
        with _on_interrupt(signal.default_int_handler):  # which removes the partial file
            write_whole(target, outcome.content)
    except OSError as error:
        _say(image, f"cannot write {target}: {error.strerror}", sys.stderr)
        return False
    _say(image, f"{outcome.message} -> {target}", sys.stdout)
    return True


def run_batch(
    paths: Sequence[Path],
    task: Task,
    output: Path,
    *,
    mask: Path | None = None,
    skip_existing: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
) -> int:
    """Process files and folders, and return how many failed."""
    workers = count_workers(workers)
    # Python would hear Ctrl-C only between kernels, so it is left to end the process at once.
    with _on_interrupt(signal.SIG_DFL), warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = _note_warning
        _convert(np.zeros((8, 8), np.uint8), "", task, 1)  # a bad option is refused once, here
        if mask is not None:
            task = task._replace(mask=ac.to_grey(ac.read_image(mask)) != 0)
        images, failures = _collect(paths)
        if not images:
            return failures
        with _on_interrupt(signal.default_int_handler):
            targets = name_results(
                images, output, f".{task.command}.{task.format}", [mask] if mask else []
            )
        pending = [k for k, target in enumerate(targets) if not (skip_existing and target.exists())]
        if len(pending) < len(images):
            print(f"Skipping {len(images) - len(pending)} of {len(images)}: their results exist")

        jobs = max(min(workers, len(pending)), 1)
        threads = 1 if scheduler else workers // jobs
        calls = (joblib.delayed(_process)(k, images[k].absolute(), task, threads) for k in pending)
        with _backend(scheduler, jobs):
            outcomes = joblib.Parallel(
                return_as="generator_unordered", batch_size=1, pre_dispatch="4*n_jobs"
            )(calls)
            for outcome in tqdm(
                outcomes, total=len(pending), unit="image", disable=None, leave=False
            ):
                failures += not _deliver(outcome, images[outcome.number], targets[outcome.number])
    return failures
