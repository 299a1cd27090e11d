"""The runner, on small notebooks made for the purpose."""

import csv

import nbformat
import pytest

from acontrario.commands import cli, launcher
from acontrario.lab.reproduce.runner import reproduce

REPORTING = """
from acontrario import lab
report = lab.Report()
figure, ax = lab.plots()
ax.plot(range(trials))
report.figure(figure, "line", "A line.", numbers=[3])
report.claim("Enough", place="Section 1", paper="5", ours=trials, low=5, data="stand-in")
assert trials != 13, "unlucky"
if image:
    lab.load_image(image)
"""


def write_notebook(path, source):
    parameters = nbformat.v4.new_code_cell(
        'trials = 9  # quick: 2\nimage = ""', metadata={"tags": ["parameters"]}
    )
    cells = [
        nbformat.v4.new_markdown_cell("# Title"),
        parameters,
        nbformat.v4.new_code_cell(source),
    ]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("one", "two"):
        write_notebook(tmp_path / "notebooks" / "smooth_contours" / f"{name}.ipynb", REPORTING)
    return tmp_path / "notebooks"


def gallery(folder):
    files = (path for path in folder.rglob("*.*") if not {"executed", "html"} & set(path.parts))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def verdicts(folder):
    return [
        row["verdict"] for row in csv.DictReader((folder / "claims.csv").read_text().splitlines())
    ]


def test_a_full_run_is_repeatable_and_safe_from_drafts(root, tmp_path, capsys):
    figures = tmp_path / "figures"
    assert reproduce(root=root) == []
    first = gallery(figures)
    assert verdicts(figures) == ["reproduced"] * 2
    assert b"### Figure 3\n\n![A line.](smooth_contours/one/line.png)" in first["README.md"]

    assert reproduce(["smooth_contours/two"], root=root, html=True) == []
    assert "Title" in (figures / "html" / "smooth_contours" / "two.html").read_text()
    assert reproduce(["smooth_contours/one"], root=root, quick=True) == []
    assert "figures-draft" in capsys.readouterr().out
    assert verdicts(tmp_path / "figures-draft") == ["differs"]
    with pytest.raises(ValueError, match="would overwrite"):
        reproduce(root=root, quick=True, output=figures)
    assert gallery(figures) == first


def test_a_failure_is_named_and_spares_the_rest(root, tmp_path, capsys):
    out, name = tmp_path / "out", "a <b>|`'\".pgm"
    (tmp_path / name).write_text("P2 1 1 255 0")
    assert (
        reproduce(["smooth_contours/one"], root=root, output=out, parameters={"image": name}) == []
    )
    assert "a &lt;b>\\|\\`" in (out / "README.md").read_text()
    before = gallery(out)
    callbacks = {
        "interact": "ipywidgets.interact(lambda x: 1 / x, x=0)",
        "button": "button = ipywidgets.Button(); button.on_click(lambda _: 1 / 0); button.click()",
    }
    for kind, line in callbacks.items():
        write_notebook(root / "course" / f"{kind}.ipynb", f"import ipywidgets\n{line}")
    write_notebook(root / "course" / "sound.ipynb", "1 + 1")
    failures = reproduce(
        ["course", "smooth_contours/one"], root=root, output=out, parameters={"trials": "13"}
    )
    assert {each.name for each in failures} == {
        "course/interact",
        "course/button",
        "smooth_contours/one",
    }
    errors = capsys.readouterr().err
    assert (
        "one failed: AssertionError in cell 3: unlucky" in errors
        and errors.count("ZeroDivisionError") == 2
    )
    assert gallery(out) == before and (out / "executed" / "course" / "sound.ipynb").exists()


def test_refusals_name_what_is_valid(root, tmp_path, capsys):
    (tmp_path / "README.md").write_text("Mine")
    for arguments, hint in {
        "smooth": "smooth_contours/noise",
        "smooth_contours/noise -p trails 3": "trials",
        "smooth_contours/noise -p trials many": "like its default",
        "smooth_contours/noise --output .": "README.md",
    }.items():
        assert cli.main(["reproduce", *arguments.split()]) == 2
        assert hint in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["README.md", "notebooks"]


def test_a_failing_notebook_gives_a_failing_status(root, capsys):
    assert cli.main(["reproduce", "index", "-p", "image", "absent.jpg"]) == 1
    assert "index failed: FileNotFoundError" in capsys.readouterr().err


def test_lab_never_overwrites_an_edited_copy(tmp_path):
    launcher.prepare(tmp_path)
    (tmp_path / "index.ipynb").write_text("edited")
    (tmp_path / "explore" / "operator.ipynb").unlink()
    launcher.prepare(tmp_path)
    assert (tmp_path / "index.ipynb").read_text() == "edited"
    assert (tmp_path / "explore" / "operator.ipynb").exists()
