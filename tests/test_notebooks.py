"""Every notebook, run with --quick, and the gallery that is committed.

`python tests/test_notebooks.py` runs them and rewrites the pinned verdicts in verdicts.json. Given
the output folder of a --quick run, it reads that instead.
"""

import ast
import json
import os
import re
import sys
import tempfile
from pathlib import Path

import nbformat
import numpy as np
import pytest
from conftest import ROOT
from PIL import Image

from acontrario import lab
from acontrario.commands import cli
from acontrario.lab.reproduce.catalogue import choose
from acontrario.lab.reproduce.records import PARTS

NOTEBOOKS = choose()
FIGURE_COUNTS = {"smooth_contours": 25, "good_continuations": 15}
VERDICTS = ROOT / "tests" / "verdicts.json"


def run_quickly(output, *arguments):
    assert cli.main(["reproduce", *arguments, "--quick", "--output", str(output)]) == 0
    return output


def verdicts_in(folder):
    judged = (each for each in lab.Findings(folder).select() if each.verdict and not each.timed)
    return {f"{each.notebook}: {each.statement}": each.verdict for each in judged}


@pytest.fixture(scope="module")
def quick_run(tmp_path_factory):
    return run_quickly(tmp_path_factory.mktemp("quick"))


def test_the_verdicts_of_the_quick_run_have_not_changed(quick_run):
    """If one rightly moves, explain it in its notebook and run `python tests/test_notebooks.py`."""
    assert verdicts_in(quick_run) == json.loads(VERDICTS.read_text(encoding="utf-8"))


@pytest.mark.parametrize("committed", [False, True])
def test_the_gallery_has_every_figure_of_both_papers(quick_run, committed):
    folder = ROOT / "figures" if committed else quick_run
    page = (folder / "README.md").read_text(encoding="utf-8")
    _, *sections = re.split(r"^## ", page, flags=re.M)
    for section, count in zip(sections, FIGURE_COUNTS.values(), strict=False):
        headings = " ".join(re.findall(r"^### .*", section, flags=re.M))
        assert set(map(int, re.findall(r"Figure (\d+)", headings))) == set(range(1, count + 1))
    links = re.findall(r"\]\(([^)]+)\)", page)
    assert len(links) > 100 and all((folder / link).exists() for link in links)


def test_the_article_counts_the_papers_claims_and_lists_those_that_fail(quick_run):
    findings = lab.Findings(quick_run)
    article = (quick_run / "replication" / "README.md").read_text(encoding="utf-8")
    assert not findings.select("claim", "beyond/")
    for paper in FIGURE_COUNTS:
        claims = findings.select("claim", paper)
        assert f"Of the {len(claims)} claims" in article and findings.tally(claims) in article
        for claim in claims:
            is_listed = f"- **{findings.plain(claim.statement)}**" in article
            assert is_listed == (claim.verdict != "reproduced")


def test_every_finding_that_the_article_cites_exists(quick_run):
    """A sentence whose finding has been reworded would otherwise vanish without a sign."""
    (article,) = choose(["replication"])
    cells = nbformat.read(article.path, 4).cells
    code = ast.parse("\n".join(cell.source for cell in cells if cell.cell_type == "code"))
    cited = [
        argument.value
        for call in ast.walk(code)
        if isinstance(call, ast.Call) and ast.unparse(call.func) in ("sentence", "holds", "fails")
        for argument in call.args[1:]
        if isinstance(argument, ast.Constant)
    ]
    statements = "\n".join(each.statement for each in lab.Findings(quick_run).select())
    assert len(cited) > 20 and not [words for words in cited if words not in statements]


def test_a_blank_picture_gets_no_verdict_and_opencv_is_optional(tmp_path, monkeypatch):
    Image.fromarray(np.zeros((90, 120), np.uint8)).save(tmp_path / "blank.png")
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['cv2'] = None")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    name, image = "smooth_contours/results", str(tmp_path / "blank.png")
    output = run_quickly(tmp_path / "out", name, "-p", "image", image)
    claims = lab.Findings(output).select("claim")
    on_picture = {each.verdict for each in claims if each.data == "blank.png"}
    assert on_picture == {"no verdict"}
    assert all(each.data.startswith(("blank.png", "a drawn")) for each in claims)
    assert "with LSD is left out" in (output / "executed" / f"{name}.ipynb").read_text("utf-8")


def test_the_committed_gallery_is_a_full_run_and_small():
    records = lab.Findings(ROOT / "figures").records
    assert {name: record["parameters"] for name, record in records.items()} == {
        each.name: json.loads(json.dumps(each.defaults))
        for each in NOTEBOOKS
        if each.name.partition("/")[0] in PARTS
    }
    assert sum(path.stat().st_size for path in (ROOT / "figures").glob("*/*/*.png")) < 25e6


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda notebook: notebook.name)
def test_a_notebook_is_clean_listed_linked_and_uses_public_names(notebook):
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
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    modules = set(re.findall(r"^(?:from|import) (acontrario\S*)", code, flags=re.M))
    assert modules <= {"acontrario", "acontrario.lab", "acontrario.papers"}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        pinned = verdicts_in(Path(sys.argv[1]) if sys.argv[1:] else run_quickly(scratch))
    VERDICTS.write_text(json.dumps(pinned, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
