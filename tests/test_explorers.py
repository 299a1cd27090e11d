import datetime

import ipywidgets as widgets
import numpy as np
import pytest
from conftest import assert_same

import acontrario as ac
from acontrario import lab
from acontrario.lab.explorers.frame import Stage
from acontrario.lab.places import DATA

IMAGE_EXPLORERS = [lab.explore_contours, lab.explore_operator, lab.explore_continuations]


def run_code(explorer, **names):
    *lines, last = explorer.code.splitlines()
    names |= {"ac": ac, "lab": lab}
    exec("\n".join(lines), names)
    return eval(last, names)


def assert_equal(shown, computed):
    if isinstance(shown, tuple):
        for pair in zip(shown, computed, strict=True):
            assert_same(*pair)
    elif isinstance(shown, ac.ArcOperator):
        assert repr(shown) == repr(computed)
    elif isinstance(shown, np.ndarray):
        np.testing.assert_array_equal(shown, computed)
    else:
        assert_same(shown, computed)


def upload(explorer, name, content):
    file = {"name": name, "type": "", "size": len(content), "content": memoryview(content)}
    explorer.controls["upload"].value = [file | {"last_modified": datetime.datetime.now()}]


@pytest.mark.parametrize("own", [False, True])
@pytest.mark.parametrize("explore", [*IMAGE_EXPLORERS, lab.explore_scale_space])
def test_every_control_redraws_and_the_code_gives_what_is_shown(explore, own):
    image = lab.load_image("coffee", color=True)[50:250, 150:400].astype(np.uint16) * 16
    curve = ac.random_walk(3000, seed=1, length=7)
    explorer = explore(curve if explore is lab.explore_scale_space else image) if own else explore()
    for name, control in explorer.controls.items():
        if name in ("image", "upload"):
            continue
        frames = explorer.frames
        if isinstance(control, widgets.Checkbox):
            control.value = not control.value
        elif isinstance(control, widgets.SelectionSlider):
            control.index = 0
        else:
            control.value += control.step * (2 if control.value < control.max else -2)
        assert explorer.frames == frames + 1 and not explorer.message.value, name
        assert_equal(explorer.result, run_code(explorer, image=image, curve=curve))


def stages_run_by(explorer, **values):
    stages = {
        name: stage
        for name, stage in vars(explorer).items()
        if isinstance(stage, Stage) and name[0] != "_"
    }
    before = {name: stage.runs for name, stage in stages.items()}
    explorer.set(**values)
    return {name for name, stage in stages.items() if stage.runs > before[name]}


def test_only_the_affected_stages_run_again():
    explorer = lab.explore_continuations("coins")
    assert stages_run_by(explorer, zoom=3, lines=True, log_epsilon=-2) == set()
    assert stages_run_by(explorer, delta=3) == {"detect"}
    assert stages_run_by(explorer, step=9) == {"trace", "detect"}
    explorer = lab.explore_contours("coins")
    assert stages_run_by(explorer, noise=5, candidates=True) == {"degrade", "chain", "detect"}
    assert stages_run_by(explorer, log_epsilon=2) == {"detect"}
    assert stages_run_by(explorer, tolerance=1) == {"fit"}


@pytest.mark.parametrize("explore", IMAGE_EXPLORERS)
def test_uploads(explore, monkeypatch):
    explorer = explore()
    before = explorer.picture.value
    upload(explorer, "<b>.png", b"no picture")
    assert (
        "cannot read &lt;b&gt;.png" in explorer.message.value and explorer.picture.value == before
    )
    monkeypatch.chdir(DATA)
    for name in ("coins.png", "horse.png"):
        upload(explorer, name, (DATA / name).read_bytes())
        assert not explorer.message.value and repr(name) in explorer.code
        assert_equal(explorer.result, run_code(explorer))


@pytest.mark.parametrize("explore", IMAGE_EXPLORERS)
def test_images_with_little_in_them(explore):
    holed = lab.scenes.disk()
    holed[:, :50] = np.nan
    for image in (np.zeros((30, 30)), np.eye(3), np.ones((1, 400)), holed):
        explorer = explore(image)
        assert explorer.picture.value or explorer.message.value
        explorer.set(
            **{name: each.max for name, each in explorer.controls.items() if hasattr(each, "max")}
        )
        explorer.set(image="coins")
        assert not explorer.message.value
