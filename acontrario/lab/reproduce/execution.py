"""Run one notebook with papermill. This sets environment variables, so it has a process to itself."""

import json
import logging
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from ...output.files import write_whole
from .catalogue import Notebook
from .records import OUTPUT_VARIABLE, PDF_VARIABLE, STAGING_VARIABLE, publish

CELL_TIMEOUT = 3600  # seconds


class Job(NamedTuple):
    notebook: Notebook
    parameters: dict[str, Any]
    output: Path
    pdf: bool = False


class Outcome(NamedTuple):
    name: str
    seconds: float
    error: str | None


def _install_kernel(folder: Path) -> None:
    """A `python3` kernel that is this interpreter, whatever the user's own one points at."""
    command = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    quiet = ["--HistoryManager.enabled=False", "--log-level=CRITICAL"]
    # A last garbage collection would spend a third of a second on numba's objects.
    brief = ["-c", "__import__('atexit').register(__import__('gc').freeze)"]
    spec = {"argv": command + quiet + brief, "display_name": "Python 3", "language": "python"}
    write_whole(folder / "kernels" / "python3" / "kernel.json", json.dumps(spec))
    os.environ["JUPYTER_PATH"] = str(folder)


def _stop_echoing_outputs() -> None:
    """Keep what an Output widget shows in the notebook, without sending it back to the kernel.

    nbclient sends it on the socket where it awaits the cell's reply. ZeroMQ then drops the signal of
    a reply that has just arrived, and the run hangs.
    """
    from nbclient.output_widget import OutputWidget

    OutputWidget.send = lambda *_: None  # type: ignore[method-assign, assignment]


def _swallowed_error(executed: Any) -> str | None:
    """ipywidgets catches what a callback raises, and shows it in the cell or in an Output widget."""
    holders = list(executed.cells)
    for saved in executed.metadata.get("widgets", {}).values():
        holders += [widget["state"] for widget in saved["state"].values()]
    for holder in holders:
        for output in holder.get("outputs", ()):
            if output["output_type"] == "error":
                return f"{output['ename']} in a widget's callback: {output['evalue']}"
    return None


def _execute(job: Job, scratch: Path) -> str | None:
    import papermill

    notebook, staging = job.notebook, scratch / "figures"
    staging.mkdir()
    _install_kernel(scratch)
    _stop_echoing_outputs()
    os.environ.update({STAGING_VARIABLE: str(staging), PDF_VARIABLE: "1" * job.pdf})
    os.environ[OUTPUT_VARIABLE] = str(job.output.resolve())
    os.environ.pop("MPLBACKEND", None)  # the kernel's inline figures need its own
    logging.disable(logging.WARNING)
    copy = scratch / "executed.ipynb"
    try:
        executed = papermill.execute_notebook(
            notebook.path,
            copy,
            parameters=job.parameters,
            kernel_name="python3",
            progress_bar=False,
            request_save_on_cell_execute=False,
            execution_timeout=CELL_TIMEOUT,
        )
    except papermill.PapermillExecutionError as error:
        return f"{error.ename} in cell {error.exec_count}: {error.evalue}"
    finally:
        if copy.exists():
            write_whole(job.output / "executed" / f"{notebook.name}.ipynb", copy.read_bytes())
    if swallowed := _swallowed_error(executed):
        return swallowed
    details = {
        "title": notebook.title,
        "parameters": notebook.defaults | job.parameters,
        "full": not job.parameters,
    }
    publish(staging, job.output / notebook.name, details)
    return None


def execute(job: Job) -> Outcome:
    """Run a notebook. Its figures replace the earlier ones only if it succeeds."""
    start = time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="acontrario-") as scratch:
        try:
            error = _execute(job, Path(scratch))
        except Exception as failure:  # a dead kernel or a full disk: the other notebooks go on
            error = f"{type(failure).__name__}: {failure}"
    return Outcome(job.notebook.name, time.perf_counter() - start, error)
