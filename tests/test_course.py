import re

import nbformat
import pytest

from acontrario import lab
from acontrario.lab import answers
from acontrario.lab.places import NOTEBOOKS


@pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("course/*.ipynb")), ids=lambda p: p.stem)
def test_answers_are_folded_give_nothing_away_and_show_their_result(path):
    cells = [
        cell for cell in nbformat.read(path, 4).cells if "answer" in cell.metadata.get("tags", ())
    ]
    assert len(cells) >= 3
    for cell in cells:
        if cell.cell_type == "markdown":
            assert cell.source.startswith("<details><summary>")
            continue
        # JupyterLab shows the first line of a folded cell, and opens its output when it runs.
        (number,) = re.fullmatch(r"# Answer to exercise (\d)", cell.source.splitlines()[0]).groups()
        assert cell.metadata.jupyter.source_hidden and "print(" not in cell.source
        assert re.search(rf"lab\.show_answer\(\s*{number},", cell.source)


def test_a_result_is_text_under_a_fold(monkeypatch):
    shown = []
    monkeypatch.setattr(answers, "display", lambda bundle, raw: shown.append(bundle["text/html"]))
    lab.show_answer(2, "n < 6")
    assert shown == ["<details><summary>Result of exercise 2</summary><p>n &lt; 6</p></details>"]
