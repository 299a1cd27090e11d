"""`acontrario lab`: open JupyterLab on the index notebook."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from ..lab.places import IS_CLONE, NOTEBOOKS
from ..lab.reproduce.catalogue import notebook_paths
from ..output.files import write_whole

DEFAULT_FOLDER = Path("acontrario-notebooks")


def prepare(folder: Path | None) -> Path:
    """The folder to open. It gets a copy of each notebook that it lacks, and keeps those it has."""
    if folder is None and IS_CLONE:
        return NOTEBOOKS
    folder = folder or DEFAULT_FOLDER
    for path in notebook_paths():
        copy = folder / path.relative_to(NOTEBOOKS)
        if not os.path.lexists(copy):
            write_whole(copy, path.read_bytes())
    return folder


def launch(folder: Path | None, jupyter_options: Sequence[str] = ()) -> None:
    folder = prepare(folder).resolve()
    print(f"Opening the notebooks in {folder}", flush=True)
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={folder}"]
    command += ["--LabApp.default_url=/lab/tree/index.ipynb", *jupyter_options]
    os.execv(sys.executable, command)
