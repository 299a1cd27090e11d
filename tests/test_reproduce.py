"""The runner, on small notebooks made for the purpose."""

import csv
import json
import re
import subprocess
import sys
import time

import nbformat
import psutil
import pytest

from acontrario.commands import cli, launcher
from acontrario.lab.places import NOTEBOOKS
from acontrario.lab.reproduce.catalogue import notebook_paths, tags_of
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


ARTICLE = """
import os, pathlib
output = pathlib.Path(os.environ["ACONTRARIO_OUTPUT"])
print("Read", sorted(path.parent.name for path in output.glob("*/*/record.json")))
"""


def write_notebook(path, source, image='""'):
    parameters = nbformat.v4.new_code_cell(
        f"trials = 9  # quick: 2\nimage = {image}", metadata={"tags": ["parameters"]}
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
    write_notebook(root / "replication.ipynb", ARTICLE)
    assert reproduce(["smooth_contours"], root=root) == []
    assert "Read ['one', 'two']" in (figures / "executed" / "replication.ipynb").read_text()
    (root / "replication.ipynb").unlink()
    first = gallery(figures)
    assert verdicts(figures) == ["reproduced"] * 2
    assert b"### Figure 3\n\n![A line.](smooth_contours/one/line.png)" in first["README.md"]

    (figures / "smooth_contours" / "two" / "record.json").write_text("{damaged")
    assert reproduce(["smooth_contours/two"], root=root, html=True) == []
    assert "Title" in (figures / "html" / "smooth_contours" / "two.html").read_text()
    assert reproduce(["smooth_contours/one"], root=root, quick=True) == []
    assert "figures-draft" in capsys.readouterr().out
    assert verdicts(tmp_path / "figures-draft") == ["differs"]
    with pytest.raises(ValueError, match="would overwrite"):
        reproduce(root=root, quick=True, output=figures)

    for edit in [(REPORTING, '"coins"'), (f'image = "coins"{REPORTING}',)]:
        write_notebook(root / "smooth_contours" / "one.ipynb", *edit)
        with pytest.raises(ValueError, match="image has been changed in smooth_contours/one"):
            reproduce(root=root, output=figures)
    assert reproduce(["smooth_contours/one"], root=root) == []
    assert verdicts(tmp_path / "figures-draft") == ["reproduced"]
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


@pytest.mark.parametrize("name", ["claims.csv", "html/index.html", "smooth_contours/one/line.png"])
def test_the_users_own_files_are_not_overwritten(root, tmp_path, name):
    (mine := tmp_path / "mine" / name).parent.mkdir(parents=True)
    mine.write_text("paper,notes")
    with pytest.raises(ValueError, match=f"would overwrite .*{name[:10]}"):
        reproduce(root=root, output=tmp_path / "mine", html=True)
    assert mine.read_text() == "paper,notes"


@pytest.mark.parametrize("image", ['"my" + ".jpg"', '"my.jpg'])
def test_a_bad_parameters_cell_is_named(root, image):
    write_notebook(root / "smooth_contours" / "one.ipynb", "", image)
    with pytest.raises(ValueError, match=r"one\.ipynb: "):
        reproduce(root=root)


def test_killing_the_runner_stops_its_worker_and_kernel(root, tmp_path):
    write_notebook(root / "slow.ipynb", "import time; open('started', 'w'); time.sleep(600)")
    program = (
        "from pathlib import Path; from acontrario.lab.reproduce.runner import reproduce;"
        "reproduce(['slow'], root=Path('notebooks'))"
    )
    runner = psutil.Popen([sys.executable, "-c", program], stderr=subprocess.DEVNULL)
    while not (tmp_path / "started").exists():
        assert runner.poll() is None
        time.sleep(0.1)
    family = runner.children(recursive=True)
    runner.kill()
    runner.wait()

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(600):
        if not (left := list(filter(is_alive, family))):
            break
        time.sleep(0.1)
    for process in left:
        process.kill()
    assert len(family) >= 2 and left == []


def test_a_failing_notebook_gives_a_failing_status(root, capsys):
    assert cli.main(["reproduce", "index", "-p", "image", "absent.jpg"]) == 1
    assert re.search("index failed: .*absent.jpg", capsys.readouterr().err)


def test_lab_never_overwrites_an_edited_copy(tmp_path):
    launcher.prepare(tmp_path)
    (tmp_path / "index.ipynb").write_text("edited")
    (tmp_path / "explore" / "operator.ipynb").unlink()
    launcher.prepare(tmp_path)
    assert (tmp_path / "index.ipynb").read_text() == "edited"
    assert (tmp_path / "explore" / "operator.ipynb").exists()


@pytest.mark.parametrize(
    ("arguments", "folder", "passed"),
    [
        (["--port", "8890"], NOTEBOOKS, ["--port", "8890"]),
        (["--port", "8890", "my lessons"], "my lessons", ["--port", "8890"]),
        (["--no-browser", "lessons", "--ip=::1"], "lessons", ["--no-browser", "--ip=::1"]),
    ],
)
def test_lab_passes_its_options_on(tmp_path, monkeypatch, arguments, folder, passed):
    calls = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", calls.append)
    assert cli.main(["lab", *arguments]) == 0
    assert calls[0][0] == f"--ServerApp.root_dir={tmp_path / folder}" and calls[0][2:] == passed


def test_student_copies_have_no_answers_and_no_dead_links(tmp_path, capsys):
    students = tmp_path / "students"
    assert cli.main(["students", str(students)]) == 0
    next(students.glob("course/3*")).unlink()
    launcher.prepare(students)  # as `acontrario lab students` does
    for path in notebook_paths():
        copy = students / path.relative_to(NOTEBOOKS)
        whole, cells = (json.loads(each.read_bytes())["cells"] for each in (path, copy))
        kept = [cell["id"] for cell in whole if "answer" not in tags_of(cell)]
        assert [cell["id"] for cell in cells] == kept
        assert (len(kept) < len(whole)) == (path.parent.name == "course")
        prose = "".join(
            "".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"
        )
        links = re.findall(r"\]\((?!http|#)([^)#]+)", prose)
        assert links or path.stem != "index"
        assert [link for link in links if not (copy.parent / link).exists()] == []
    launcher.prepare(tmp_path / "teacher")
    assert cli.main(["students", str(tmp_path / "teacher")]) == 2
    assert "may have answers" in capsys.readouterr().err


def test_a_reply_that_arrives_with_a_widgets_output_is_not_missed(tmp_path):
    write_notebook(
        tmp_path / "notebooks" / "slider.ipynb",
        "import ipywidgets; ipywidgets.interact(lambda x: print(x + 1), x=41)",
    )
    # The delay lets the kernel's reply arrive just before anything that is sent to it.
    program = f"""
import time
from pathlib import Path
from jupyter_client.channels import ZMQSocketChannel
from acontrario.lab.reproduce import catalogue, execution
send = ZMQSocketChannel.send
ZMQSocketChannel.send = lambda *arguments: (time.sleep(0.5), send(*arguments))
folder = Path({str(tmp_path)!r})
(notebook,) = catalogue.choose([], folder / "notebooks")
print(execution.execute(execution.Job(notebook, {{}}, folder / "out")).error)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=300)
    assert printed.split() == ["None"]
    assert "42\\n" in (tmp_path / "out" / "executed" / "slider.ipynb").read_text()
