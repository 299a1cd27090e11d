import io
import threading

import ipywidgets as widgets
import numpy as np
import pytest
import tifffile
from conftest import assert_same
from PIL import Image

import acontrario as ac
from acontrario import lab
from acontrario.lab import scenes
from acontrario.lab.explorers import explorer as base
from acontrario.lab.explorers.captions import paragraphs
from acontrario.lab.explorers.scene import Picture, Scene
from acontrario.lab.places import DATA
from acontrario.output.formats import FORMATS
from acontrario.output.overlay import Layer, View, render, shaded_layers, view_of

KINDS = ["contours", "operator", "continuations", "objects", "ridges", "sketch"]


@pytest.fixture(params=KINDS)
def explore(request):
    return getattr(lab, f"explore_{request.param}")


@pytest.fixture
def in_background(monkeypatch):
    """Treat every image as a large one."""
    monkeypatch.setattr(base, "QUICK_PIXELS", 0)
    monkeypatch.setattr(base, "REST", 0)


def assert_equal(shown, computed):
    if isinstance(shown, ac.ArcOperator):
        assert repr(shown) == repr(computed)
    elif isinstance(shown, np.ndarray):
        np.testing.assert_array_equal(shown, computed)
    elif isinstance(shown, tuple):
        for pair in zip(shown, computed, strict=True):
            assert_same(*pair)
    else:
        assert_equal(tuple(shown.layers.values()), computed.layers.values())


def assert_the_code_gives_the_result(explorer):
    *lines, last = explorer.code.splitlines()
    names = {}
    exec("\n".join(lines), names)
    assert all(name.startswith("shown_") for name in names.keys() - {"ac", "lab", "__builtins__"})
    assert_equal(explorer.result, eval(last, names))


def ask(explorer, kind, *buffers, **request):
    """Send what the browser would, and return the reply with its buffers."""
    replies = []
    explorer.viewer.send = lambda reply, buffers: replies.append(reply | {"buffers": buffers})
    explorer.viewer._handle_custom_msg(request | {"type": kind, "id": 0}, buffers)
    explorer.result  # noqa: B018 (it waits for the background)
    return replies[0]


def upload(explorer, name, content, chunk=20_000):
    for start in range(0, max(len(content), 1), chunk):
        part = memoryview(content[start : start + chunk])
        reply = ask(explorer, "upload", part, name=name, size=len(content), start=start)
    assert not reply["more"]


def as_png(pixels):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def move_every_control(explorer):
    for name, control in explorer.controls.items():
        if name == "image":
            continue
        frame = explorer.viewer.frame["number"]
        if isinstance(control, widgets.Checkbox):
            control.value = not control.value
        elif hasattr(control, "index"):
            control.index = 1
        else:
            control.value += control.step * (2 if control.value < control.max else -2)
        assert explorer.viewer.frame["number"] == frame + 1 and not explorer.message.value, name
        assert_the_code_gives_the_result(explorer)


def test_every_control_redraws_and_the_code_gives_what_is_shown(explore):
    image = lab.load_image("coffee", color=True)[100:220, 180:340].astype(np.uint16) * 16
    explorer = explore(image)
    image[:] = 0  # the explorer has its own copy
    move_every_control(explorer)


@pytest.mark.parametrize("curve", [None, ac.random_walk(3000, seed=1, length=7)])
def test_scale_space(curve):
    explorer = lab.explore_scale_space(curve)
    assert np.mean(np.asarray(explorer.still().convert("L")) < 100) < 0.05
    assert "time = σ²/2" in explorer.counts.value
    move_every_control(explorer)


def test_explorers_open_on_the_defaults():
    coins = lab.load_image("coins")
    lines = ac.level_lines(coins)
    assert_equal(lab.explore_contours("coins").result, ac.smooth_contours(coins))
    expected = ac.good_continuations(lines), ac.breakings(lines)
    assert_equal(lab.explore_continuations("coins").result, expected)


def test_only_the_affected_steps_run_again(monkeypatch):
    ran = []
    for name in ("level_lines", "good_continuations"):
        function = getattr(ac, name)
        monkeypatch.setattr(
            ac, name, lambda *a, f=function, **k: ran.append(f.__name__) or f(*a, **k)
        )
    explorer = lab.explore_continuations("text")
    for values, expected in (
        ({"lines": True, "corners": False}, []),
        ({"delta": 3}, ["good_continuations"]),
        ({"step": 9}, ["level_lines", "good_continuations"]),
    ):
        ran.clear()
        explorer.set(**values)
        assert ran == expected


def test_uploads_never_replace_a_file_and_their_code_reads_the_right_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer = lab.explore_contours("text")
    upload(explorer, "<b>.png", b"no picture")
    assert "&lt;b&gt;.png: cannot read" in explorer.message.value and "'text'" in explorer.code
    codes = {}
    for name in ("coins.png", "horse.png", "coins.png"):
        upload(explorer, "../mine.png", (DATA / name).read_bytes())
        assert not explorer.message.value
        assert_equal(explorer.result, ac.smooth_contours(ac.read_image(DATA / name)))
        assert codes.setdefault(name, explorer.code) == explorer.code
    assert [path.parent.name for path in tmp_path.rglob("*.png")] == ["uploads"] * 2
    monkeypatch.chdir(DATA)
    assert_the_code_gives_the_result(explorer)


def test_an_upload_over_the_limit_is_refused_at_its_first_chunk():
    explorer = lab.explore_contours("text")
    assert not ask(explorer, "upload", b"", name="big.tif", size=101 << 20, start=0)["more"]
    assert "over the limit of 100 MB" in explorer.message.value


def test_a_refused_picture_leaves_nothing_stale(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    explorer = lab.explore_operator("text")
    upload(explorer, "flat.png", as_png(np.full((40, 60), 90, np.uint8)))
    assert "no candidate" in explorer.message.value and explorer.result is None
    assert not (explorer.code or explorer.counts.value or explorer.legend.value)
    assert not explorer.viewer.downloads and "<svg" not in explorer.details.value
    assert np.ptp(Image.open(io.BytesIO(explorer.viewer.frame["jpeg"]))) == 0


def test_images_with_little_in_them(explore):
    holed = scenes.disk()
    holed[:, :50] = np.nan
    for image in (np.zeros((30, 30)), np.eye(3), np.ones((1, 400)), holed):
        explorer = explore(image)
        explorer.click(1, 0)
        explorer.set(
            **{k: each.max for k, each in explorer.controls.items() if hasattr(each, "max")}
        )
        assert bool(explorer.message.value) == (explorer.result is None)
    assert ask(explore(holed), "point", x=3, y=3)["text"].endswith("missing")


def test_the_pointer_reads_the_image_in_its_own_units():
    image = np.arange(1200, dtype=np.uint16).reshape(30, 40) * 50
    explorer = lab.explore_contours(image)
    assert ask(explorer, "point", x=7.4, y=1.6)["text"] == "x 7.40, y 1.60: 4350"
    assert not ask(explorer, "point", x=-0.6, y=3)["text"]


def test_a_curve_is_drawn_at_its_sub_pixel_place():
    image = np.full((60, 100), 40.0)
    image[:, 70], image[:, 71:] = 160, 200
    explorer = lab.explore_contours(image)
    explorer.look(70, 30, zoom=100)
    frame = explorer.viewer.frame
    red, _, blue = np.asarray(Image.open(io.BytesIO(frame["jpeg"])), float)[100].T
    share = (np.flatnonzero(red - blue > 100).mean() + 0.5) / len(red)
    x = explorer.result.points[20, 0]
    assert 69.6 < x < 69.9
    assert frame["box"][0] + share * frame["box"][2] == pytest.approx(x, abs=0.01)


@pytest.mark.parametrize("suffix", FORMATS)
def test_downloads_are_the_files_that_save_writes(suffix, tmp_path):
    explorer = lab.explore_contours(scenes.disk())
    reply = ask(explorer, "download", choice=f"contours.{suffix}")
    assert reply["name"] == f"image-contours.{suffix}" and len(reply["buffers"][0]) > 500
    if suffix in ("csv", "geojson", "txt"):
        explorer.result.save(tmp_path / reply["name"])
        assert reply["buffers"] == [(tmp_path / reply["name"]).read_bytes()]


def test_a_download_is_in_the_coordinates_of_the_file(tmp_path):
    tifffile.imwrite(tmp_path / "disk.tif", scenes.disk(), resolution=(254, 254))
    explorer = lab.explore_contours(tmp_path / "disk.tif")
    explorer.set(scale=2, noise=2)
    (tmp_path / "disk.npz").write_bytes(
        *ask(explorer, "download", choice="contours.npz")["buffers"]
    )
    contours = ac.load(tmp_path / "disk.npz")
    assert contours.image_shape == (128, 128) and contours.pixel_size == pytest.approx((0.1, 0.1))
    for points in (contours.points, contours.arcs["middle"]):
        np.testing.assert_allclose(np.hypot(*(points - (63.7, 64.2)).T), 30.3, atol=0.4)


def test_a_click_on_a_detection_gives_its_nfa(explore):
    image = scenes.add_noise(scenes.disk(), 2, seed=0)
    image[10:118, 8:11] += 80
    explorer = explore(image)
    explorer.look(64, 64, zoom=8)
    point = (9, 64) if explore is lab.explore_ridges else (94, 64.2)
    answer = explorer.click(*point)
    assert "NFA = 10^-" in answer and not answer.startswith("Not")
    assert paragraphs(answer) in explorer.details.value + explorer.counts.value
    for layer in explorer._draw()[2]:
        assert layer.label and layer.color in explorer.legend.value


def test_a_click_on_a_missed_edge_says_why():
    image = np.full((100, 100), 100.0)
    image[45:47, 20:28], image[:, 70:] = 200, 101
    explorer = lab.explore_contours(image.astype(np.uint8) + np.tri(100, k=-95, dtype=np.uint8) * 9)
    explorer.set(scales=1)
    assert "too short" in explorer.click(23, 44.5)
    assert "no length would help" in explorer.click(69.5, 50)
    assert "No candidate" in explorer.click(45, 15)

    explorer = lab.explore_continuations(scenes.add_noise(scenes.disk(), 5, seed=0))
    assert "A random walk does as well" in explorer.click(15, 15)
    explorer = lab.explore_objects(scenes.disk())
    explorer.set(polarity="dark")
    assert "only dark ones" in explorer.click(64, 64)


def test_the_operator_never_calls_rejected_what_the_detector_keeps():
    explorer = lab.explore_operator("camera")
    explorer.look(256, 256, zoom=100)
    contours = ac.smooth_contours(lab.load_image("camera"))
    long = contours[(contours.scales == 1) & (contours.point_counts > 30)]
    answers = [explorer.click(*curve[len(curve) // 2]) for curve in long[::3]]
    assert all("The detector keeps" in each and "Rejected" not in each for each in answers)
    assert any("alone would not" in each for each in answers)


def test_a_large_image_gets_a_preview_that_says_so(in_background, explore):
    explorer, gate = explore("coins"), threading.Event()
    whole = explorer.result
    explorer._worker.submit(gate.wait)
    explorer.move(image="text")
    try:
        assert explorer.viewer.busy and "image/png" in explorer._repr_mimebundle_()
        assert "Preview" in explorer.counts.value or not explorer.counts.value
        explorer.look(400, 100, zoom=20)
        explorer.move(image="coins")
    finally:
        gate.set()
    assert_equal(explorer.result, whole)
    assert not explorer.viewer.busy and "Preview" not in explorer.counts.value


@pytest.mark.parametrize("zoom", [0.5, 6])
def test_a_preview_lies_where_the_whole_result_does(in_background, zoom):
    image = np.kron(scenes.disk(), np.ones((8, 8))).astype(np.uint8)
    explorer = lab.explore_contours(image)
    explorer.look(750, 517, zoom)
    scene = explorer._preview(explorer._values(), explorer._wait().source).scene
    assert scene.crop != Scene().crop
    points = (scene.result.points + 0.5) * scene.crop.factor - 0.5 + scene.crop[:2]
    assert np.median(lab.distances(points, explorer.result)) < 1.5


def test_a_view_past_the_edge_of_an_image_does_not_stretch_it():
    picture = Picture(np.array([[0, 200]], np.uint8)).part(View(-0.5, -0.5, 3, 1), 2, fade=0)
    assert np.asarray(picture)[0, :, 0].tolist() == [0, 0, 200, 200, 255, 255]


def test_a_crowded_layer_is_thinned_and_its_legend_says_so():
    points = ac.Breakings(np.random.default_rng(0).uniform(0, 99, (50_000, 2)))
    scene, picture = Scene([Layer(points, "red", "dots", "o")]), Picture(np.zeros((100, 100)))
    for view, label in ((picture.extent, "dots (1 in 3 at this zoom)"), (View(0, 0, 9, 9), "dots")):
        assert scene.draw(picture, view, 2, 1)[1][0].label == label


def test_every_layer_of_a_sketch_is_painted():
    sketch = ac.primal_sketch(lab.load_image("camera"))
    colours = {colour for _, colour in render([Layer(sketch)], view_of(sketch)).getcolors()}
    expected = {layer.color.upper() for layer in shaded_layers(sketch) if len(layer.result)} | {
        "#FFFFFF"
    }
    assert {"#{:02X}{:02X}{:02X}".format(*colour) for colour in colours} == expected
    assert len(expected) > 3


def test_a_missing_file_is_one_line_that_says_where_it_looked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError) as raised:
        lab.explore_contours("mine.png")
    (line,) = raised.value._render_traceback_()
    assert str(tmp_path / "mine.png") in line
