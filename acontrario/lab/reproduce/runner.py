"""`acontrario reproduce`: run notebooks, several at once, and gather their figures."""

import json
import multiprocessing
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from pathlib import Path

from ..._compute.processes import process_pool
from ..._compute.threads import count_workers
from ..places import NOTEBOOKS
from .catalogue import Notebook, assign, choose
from .execution import Job, Outcome, execute
from .gallery import MARK, write_gallery
from .records import ARTICLE, PARTS, RECORD, read_record, read_records

FIGURES, DRAFTS = Path("figures"), Path("figures-draft")
# How each file that we write at the top of the output begins.
BEGINNINGS = {"README.md": MARK, "claims.csv": "paper,place,claim,"}
SITE_BEGINNINGS = {"html/index.html": f"<!DOCTYPE html>{MARK}"}


def _edited(notebooks: Sequence[Notebook], figures: Path) -> Iterator[str]:
    """Says which parameters have been edited since the full run in `figures`."""
    for notebook in notebooks:
        record = read_record(figures / notebook.name)
        for key, value in record["parameters"].items() if record and record["full"] else ():
            if json.loads(json.dumps(notebook.defaults.get(key, value), default=repr)) != value:
                yield (
                    f"{key} has been changed in {notebook.name} "
                    f"(to keep it so, delete {figures / notebook.name})"
                )


def _choose_output(output: Path | None, notebooks: Sequence[Notebook], is_draft: bool) -> Path:
    """The gallery holds full runs with their own parameters. Anything else is a draft."""
    figures = output or FIGURES
    if figures.resolve() not in (FIGURES.resolve(), NOTEBOOKS.parent / FIGURES):
        return figures
    edited = "; ".join(_edited(notebooks, figures))
    if output is None:
        if edited and not is_draft:
            print(f"This run is a draft, since {edited}")
        return DRAFTS if is_draft or edited else FIGURES
    if edited or (is_draft and any(each["full"] for each in read_records(output).values())):
        raise ValueError(
            f"{edited or 'with --quick or -p'}, this would overwrite the full run in {output}: "
            "choose another --output"
        )
    return output


def _refuse_to_replace(output: Path, notebooks: Sequence[Notebook], html: bool) -> None:
    """Stop if we would write over something that we did not write."""
    foreign = [
        output / name
        for name, beginning in (BEGINNINGS | (SITE_BEGINNINGS if html else {})).items()
        if (output / name).exists()
        and not (output / name).read_bytes().startswith(beginning.encode())
    ]
    if not (output / "README.md").exists():
        folders = (output / notebook.name for notebook in notebooks)
        foreign += [each for each in folders if each.is_dir() and not (each / RECORD).exists()]
    if foreign:
        raise ValueError(
            f"this would overwrite {foreign[0]}, which it did not write: choose another --output"
        )


def _with_article(notebooks: list[Notebook], root: Path) -> list[Notebook]:
    """The article reads the records of the experiments, so it follows whenever one of them runs."""
    others = [each for each in notebooks if each.name != ARTICLE]
    is_due = others != notebooks or any(each.name.partition("/")[0] in PARTS for each in others)
    has_article = (root / f"{ARTICLE}.ipynb").exists()
    return others + choose([ARTICLE], root) if is_due and has_article else others


def _run(jobs: Sequence[Job], workers: int) -> Iterator[Outcome]:
    pool = process_pool(min(workers, len(jobs)))
    alone = [job for job in jobs if job.notebook.timed or job.notebook.name == ARTICLE]
    try:
        together = [pool.submit(execute, job) for job in jobs if job not in alone]
        yield from (future.result() for future in as_completed(together))
        yield from (pool.submit(execute, job).result() for job in alone)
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
    notebooks = _with_article(choose(names, root), root)
    assigned = assign(notebooks, parameters or {}, quick)
    workers = count_workers(jobs)
    output = _choose_output(output, notebooks, quick or bool(parameters))
    _refuse_to_replace(output, notebooks, html)
    output.mkdir(parents=True, exist_ok=True)
    work = [Job(*pair, output, pdf) for pair in zip(notebooks, assigned, strict=True)]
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
        from .site.pages import write_site

        print(f"The site starts at {write_site(output, root)}")
    return failures
