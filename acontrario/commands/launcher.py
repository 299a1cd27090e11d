"""`acontrario lab` and `acontrario students`: copies of the notebooks, and JupyterLab on them."""

import itertools
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from ..lab.places import IS_CLONE, NOTEBOOKS
from ..lab.reproduce.catalogue import notebook_paths, tags_of
from ..output.files import write_whole

DEFAULT_FOLDER = Path("acontrario-notebooks")
# In a folder for students, so that a lesson that is copied there again also has no answers.
NO_ANSWERS = ".acontrario-students"
RELATIVE_LINK = re.compile(r"!?\[([^][]*)\]\((?!\w+:)([^()#\s]+)[^()\s]*\)")


def _copy(path: Path, with_answers: bool) -> str:
    """A notebook for another folder, where a link to anything but a notebook would be dead."""
    notebook = json.loads(path.read_text(encoding="utf-8"))
    if not with_answers:
        notebook["cells"] = [cell for cell in notebook["cells"] if "answer" not in tags_of(cell)]
    copied = notebook_paths()

    def link_or_text(link: re.Match[str]) -> str:
        return link[0 if (path.parent / link[2]).resolve() in copied else 1]

    for cell in notebook["cells"]:
        if cell["cell_type"] == "markdown":
            text = RELATIVE_LINK.sub(link_or_text, "".join(cell["source"]))
            cell["source"] = text.splitlines(True)
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def prepare(folder: Path | None) -> Path:
    """The folder to open. It gets a copy of each notebook that it lacks, and keeps those it has."""
    if folder is None and IS_CLONE:
        return NOTEBOOKS
    folder = folder or DEFAULT_FOLDER
    for path in notebook_paths():
        copy = folder / path.relative_to(NOTEBOOKS)
        if not os.path.lexists(copy):
            write_whole(copy, _copy(path, with_answers=not (folder / NO_ANSWERS).exists()))
    return folder


def prepare_for_students(folder: Path) -> None:
    copies = (folder / path.relative_to(NOTEBOOKS) for path in notebook_paths())
    if not (folder / NO_ANSWERS).exists() and any(map(os.path.lexists, copies)):
        raise ValueError(f"{folder} holds notebooks that may have answers: choose another folder")
    write_whole(folder / NO_ANSWERS, "Notebooks are copied here without their answers.\n")
    prepare(folder)
    print(f"The notebooks are in {folder}, without answers. `acontrario lab` opens that folder.")


def launch(arguments: Sequence[str]) -> None:
    """All the arguments are JupyterLab's, but for one that is neither an option nor its value."""
    from jupyter_server.serverapp import flags
    from jupyterlab.labapp import LabApp

    switches = {*LabApp.flags, *flags}
    options, folder = list(arguments), None
    for place, (before, argument) in enumerate(itertools.pairwise(["", *arguments])):
        is_value = re.fullmatch(r"-[^=]+", before) and before.lstrip("-") not in switches
        if not (argument.startswith("-") or is_value or folder):
            folder = Path(options.pop(place))
    folder = prepare(folder).resolve()
    print(f"Opening the notebooks in {folder}", flush=True)
    ours = [f"--ServerApp.root_dir={folder}", "--LabApp.default_url=/lab/tree/index.ipynb"]
    LabApp.launch_instance([*ours, *options])
