"""Every notebook, run with --quick, and the gallery that is committed."""

import csv
import json
import re
import shlex
import subprocess
import sys

import nbformat
import pytest
from conftest import ROOT

from acontrario.commands import cli
from acontrario.lab.reproduce.catalogue import choose
from acontrario.lab.reproduce.gallery import read_records

NOTEBOOKS = choose()
FIGURE_COUNTS = {"smooth_contours": 25, "good_continuations": 15}


@pytest.fixture(scope="module")
def quick_run(tmp_path_factory):
    output = tmp_path_factory.mktemp("quick")
    assert cli.main(["reproduce", "--quick", "--output", str(output)]) == 0
    return output


def read_claims(folder):
    return list(csv.DictReader((folder / "claims.csv").read_text(encoding="utf-8").splitlines()))


def test_the_verdicts_of_the_quick_run_have_not_changed(quick_run):
    """If one rightly moves, edit its line in verdicts.json and explain it in its notebook."""
    verdicts = {
        f"{row['notebook']}: {row['claim']}": row["verdict"]
        for row in read_claims(quick_run)
        if row["timed"] == "False"
    }
    assert verdicts == json.loads((ROOT / "tests" / "verdicts.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("committed", [False, True])
def test_the_gallery_has_every_figure_of_both_papers(quick_run, committed):
    folder = ROOT / "figures" if committed else quick_run
    _, *sections = re.split(r"^## ", (folder / "README.md").read_text(encoding="utf-8"), flags=re.M)
    for section, count in zip(sections, FIGURE_COUNTS.values(), strict=False):
        headings = " ".join(re.findall(r"^### .*", section, flags=re.M))
        assert set(map(int, re.findall(r"Figure (\d+)", headings))) == set(range(1, count + 1))
    links = re.findall(r"\]\(([^)]+)\)", "".join(sections))
    assert len(links) > 100 and all((folder / link).exists() for link in links)
    assert len(read_claims(folder)) >= 30


def test_the_committed_gallery_is_a_full_run_and_small():
    records = read_records(ROOT / "figures")
    assert {name: record["parameters"] for name, record in records.items()} == {
        each.name: json.loads(json.dumps(each.defaults))
        for each in NOTEBOOKS
        if each.name.startswith((*FIGURE_COUNTS, "beyond"))
    }
    assert sum(path.stat().st_size for path in (ROOT / "figures").glob("*/*/*.png")) < 19e6


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda notebook: notebook.name)
def test_a_notebook_is_clean_listed_and_linked(notebook):
    cells = nbformat.read(notebook.path, 4).cells
    assert notebook.defaults and not any(
        cell.get("outputs") or cell.get("execution_count") for cell in cells
    )
    assert notebook.name == "index" or f"({notebook.name}.ipynb)" in (
        ROOT / "notebooks" / "index.ipynb"
    ).read_text(encoding="utf-8")
    prose = "".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert all(
        (notebook.path.parent / link).exists()
        for link in re.findall(r"\]\(([\w./]+\.ipynb)\)", prose)
    )


def test_the_documented_command_strips_the_answers(tmp_path):
    (line,) = re.findall(
        r"^jupyter (nbconvert .*)",
        (ROOT / "docs" / "notebooks.md").read_text(encoding="utf-8"),
        flags=re.M,
    )
    *command, pattern = shlex.split(line)
    lessons = sorted(ROOT.glob(pattern))
    subprocess.run(
        [sys.executable, "-m", *command, *lessons], cwd=tmp_path, check=True, capture_output=True
    )
    assert len(lessons) == 7
    for lesson in lessons:
        whole, stripped = (
            nbformat.read(path, 4).cells for path in (lesson, tmp_path / "students" / lesson.name)
        )
        kept = [cell.source for cell in whole if "answer" not in cell.metadata.get("tags", ())]
        assert [cell.source for cell in stripped] == kept and len(kept) < len(whole)
