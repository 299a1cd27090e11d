"""`acontrario reproduce`: run notebooks, several at once, and gather their figures."""

import multiprocessing
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from pathlib import Path

from ..._compute.threads import count_workers
from ..places import NOTEBOOKS
from .catalogue import assign, choose
from .execution import Job, Outcome, execute
from .gallery import MARK, read_records, write_gallery

FIGURES, DRAFTS = Path("figures"), Path("figures-draft")


def _output_folder(output: Path | None, is_draft: bool) -> Path:
    if output is None:
        output = DRAFTS if is_draft else FIGURES
    is_committed = output.resolve() in (FIGURES.resolve(), NOTEBOOKS.parent / FIGURES)
    if is_draft and is_committed and any(each["full"] for each in read_records(output).values()):
        raise ValueError(
            f"--quick or -p would overwrite the full run in {output}: choose another --output"
        )
    readme = output / "README.md"
    if readme.exists() and not readme.read_bytes().startswith(MARK.encode()):
        raise ValueError(
            f"the gallery would replace {readme}, which is not one: choose another --output"
        )
    output.mkdir(parents=True, exist_ok=True)
    return output


def _run(jobs: Sequence[Job], workers: int) -> Iterator[Outcome]:
    pool = ProcessPoolExecutor(min(workers, len(jobs)), multiprocessing.get_context("spawn"))
    try:
        together = [pool.submit(execute, job) for job in jobs if not job.notebook.timed]
        yield from (future.result() for future in as_completed(together))
        yield from (pool.submit(execute, job).result() for job in jobs if job.notebook.timed)
    except BaseException:
        for process in multiprocessing.active_children():  # a kernel leaves when its parent does
            process.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def reproduce(
    names: Sequence[str] = (),
    *,
    quick: bool = False,
    output: Path | None = None,
    parameters: Mapping[str, str] | None = None,
    html: bool = False,
    pdf: bool = False,
    jobs: int | None = None,
    root: Path = NOTEBOOKS,
) -> list[Outcome]:
    """Run the named notebooks or folders, all by default, and return the failures."""
    notebooks = choose(names, root)
    assigned = assign(notebooks, parameters or {}, quick)
    workers = count_workers(jobs)
    output = _output_folder(output, quick or bool(parameters))
    work = [Job(*pair, output, html, pdf) for pair in zip(notebooks, assigned, strict=True)]
    print(f"Running {len(work)} notebook{'s' * (len(work) > 1)} into {output}", flush=True)
    failures = []
    try:
        for done, outcome in enumerate(_run(work, workers), 1):
            state = "FAILED" if outcome.error else "done"
            print(
                f"[{done}/{len(work)}] {outcome.name} {state} in {outcome.seconds:.0f} s",
                flush=True,
            )
            failures += [outcome] if outcome.error else []
    finally:
        write_gallery(output)
    for failure in failures:
        print(f"{failure.name} failed: {failure.error}", file=sys.stderr)
    if len(failures) < len(work):
        print(f"Figures are in {output}, and the executed notebooks in {output / 'executed'}")
        if html:
            print(f"Pages are in {output / 'html'}")
    return failures
