"""The code and the links of the README and the manual. pytest runs the docstrings' examples itself."""

import re
import shlex
import shutil

import matplotlib.pyplot as plt
import pytest
from conftest import ROOT
from PIL import Image

import acontrario as ac
from acontrario.commands import cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
DETECTOR_COMMANDS = tuple(
    f"acontrario {name} "
    for name in ("contours", "continuations", "corners", "objects", "ridges", "sketch")
)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_runs_and_the_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "data" / "rocket.jpg", "photo.jpg")
    (tmp_path / "scans").mkdir()
    Image.open(ROOT / "data" / "coins.png").save("map.tif")
    shutil.copy(ROOT / "data" / "text.png", "scans")
    text, names = page.read_text(encoding="utf-8"), {}
    for language, block in re.findall(r"^```(\w+)\n(.*?)^```", text, flags=re.M | re.S):
        if language == "python":
            exec(block, names)
        for line in block.splitlines():
            if line.startswith(DETECTOR_COMMANDS) and "--scheduler" not in line:
                assert cli.main(shlex.split(line, comments=True)[1:]) == 0
    plt.close("all")
    links = re.findall(r"\]\((?!http)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_api_page_names_everything_public():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in ac.__all__ if not re.search(rf"`(acontrario\.)?{name}\b", text)] == []
