"""`acontrario contours`, `continuations` and `corners`."""

import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import tifffile
from conftest import assert_same
from PIL import Image

import acontrario as ac
from acontrario.commands import cli
from acontrario.lab import scenes
from acontrario.output import formats


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_disk(path, radius=30.3):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.rint(scenes.disk(radius=radius)).astype(np.uint8)).save(path)


def radii_in(folder):
    return {
        path.name: round(ac.load(path).lengths[0] / (2 * np.pi)) for path in folder.glob("*.npz")
    }


def start(*arguments):
    command = [sys.executable, "-m", "acontrario", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.parametrize("command", ["contours", "continuations", "corners"])
def test_every_format_and_the_help(command, tmp_path, capsys):
    assert tuple(formats.WRITERS) == cli.FORMATS
    write_disk(tmp_path / "disk.png")
    for suffix in cli.FORMATS:
        assert cli.main([command, "disk.png", "--format", suffix]) == 0
        assert (tmp_path / "results" / f"disk.{command}.{suffix}").exists()
    assert len(capsys.readouterr().out.splitlines()) == len(cli.FORMATS)
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    assert f"example:\n  acontrario {command} " in capsys.readouterr().out


def test_help_imports_nothing_heavy():
    program = "import sys, acontrario.commands.cli; print({'numpy', 'numba', 'joblib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_options_reach_the_detectors(camera, tmp_path):
    Image.fromarray(camera).save("a.png")
    lines = ac.level_lines(camera, step=20)
    for arguments, expected in {
        "contours --epsilon 1e-3 --scales 2 --color --gaps 1": ac.smooth_contours(
            camera, epsilon=1e-3, scales=2, color=True, gaps=[1]
        ),
        "contours --vectorize": ac.vectorize(ac.smooth_contours(camera)),
        "contours --quantization 5 --tolerance 2": ac.vectorize(
            ac.smooth_contours(camera, quantization=5), tolerance=2
        ),
        "continuations --step 20 --max_angle 0.5 --no-split --best-per-pixel": ac.best_per_pixel(
            ac.good_continuations(lines, max_angle=0.5, split=False)
        ),
        "corners --step 20 --delta 3 --no-merge": ac.breakings(lines, delta=3, merge=False),
    }.items():
        command, *options = arguments.split()
        assert cli.main([command, "a.png", "-f", "npz", *options]) == 0
        assert_same(ac.load(f"results/a.{command}.npz"), expected)


@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [(np.int16, "-32767"), (np.float32, "-3.4028235e38"), (np.float64, "-9999")],
)
def test_nodata_and_mask(disk, dtype, nodata):
    image, valid = disk.astype(dtype), np.broadcast_to(np.arange(128) >= 50, disk.shape)
    tifffile.imwrite("map.tif", np.where(valid, image, dtype(float(nodata))))
    Image.fromarray(valid).save("valid.png")
    for options in (["--nodata", nodata], ["--mask", "valid.png"]):
        assert cli.main(["contours", "map.tif", "-f", "npz", *options]) == 0
        assert_same(ac.load("results/map.contours.npz"), ac.smooth_contours(image, mask=valid))


def test_bad_files_get_one_line_each_and_the_batch_goes_on(tmp_path):
    write_disk(tmp_path / "good.png")
    (tmp_path / "cut.png").write_bytes((tmp_path / "good.png").read_bytes()[:400])
    (tmp_path / "text.png").write_text("no picture")
    (tmp_path / "folder").mkdir()
    tifffile.imwrite("stack.tif", np.zeros((5, 9, 9), np.uint8))
    bad = ["absent.png", "cut.png", "folder", "stack.tif", "text.png"]
    out, errors = (process := start("contours", *bad, "good.png")).communicate()
    assert process.returncode == 1 and out.startswith("good.png: 1 smooth contour,")
    assert sorted(line.partition(": ")[0] for line in errors.splitlines()) == bad


def test_a_bad_option_is_refused_before_any_work(tmp_path, capsys):
    write_disk(tmp_path / "a.png")
    for options, cause in (
        (["--epsilon", "0"], "epsilon must be"),
        (["--transform", *"010001"], "applies to"),
    ):
        assert cli.main(["contours", "a.png", *options]) == 2
        assert cause in capsys.readouterr().err and not (tmp_path / "results").exists()


def test_a_label_image_is_explained(capsys):
    Image.fromarray(np.uint8(np.repeat([0, 1, 2], 30) * np.ones((60, 1)))).save("labels.png")
    assert cli.main(["contours", "labels.png"]) == 0
    assert "labels.png: warning:" in capsys.readouterr().err


def test_images_of_one_name_keep_their_own_results_across_runs(tmp_path):
    for name, radius in {
        "a/cell.png": 20,
        "a/cell.tif": 25,
        "b/cell.png": 30,
        "c/cell.png": 35,
    }.items():
        write_disk(tmp_path / name, radius)
    assert cli.main(["contours", "a", "b", "a/cell.png", "-f", "npz"]) == 0
    assert cli.main(["contours", "c", "b", "-f", "npz", "--skip-existing"]) == 0
    assert cli.main(["contours", "b/cell.png", "-f", "npz"]) == 0
    names = [f"cell{number}.contours.npz" for number in ("", "-2", "-3", "-4")]
    assert radii_in(tmp_path / "results") == dict(zip(names, (20, 25, 30, 35), strict=True))


def test_nodata_as_it_is_usually_printed(disk):
    tifffile.imwrite("map.tif", np.where(np.arange(128) < 50, np.finfo("f4").min, disk))
    assert cli.main(["contours", "map.tif", "-f", "npz", "--nodata", "-3.40282e+38"]) == 0
    assert ac.load("results/map.contours.npz").points[:, 0].min() > 51


def test_names_hold_across_formats_and_spare_foreign_files(tmp_path):
    for name in ("a/cell.png", "b/cell.png", f"a/{'細' * 82}.png"):
        write_disk(tmp_path / name)
    (tmp_path / "a" / "linked").symlink_to(tmp_path / "b")
    (tmp_path / "b" / "loop").symlink_to(tmp_path / "a")
    (tmp_path / "results").mkdir()
    (tmp_path / "results" / "cell.contours.csv").write_text("mine")
    assert cli.main(["contours", "a", "-f", "csv", "--skip-existing"]) == 0
    assert cli.main(["corners", "b/cell.png"]) == 0
    assert (tmp_path / "results" / "cell.contours.csv").read_text() == "mine"
    assert len(list((tmp_path / "results").glob("*.csv"))) == 4
    assert (tmp_path / "results" / "cell-3.corners.svg").exists()


def test_no_output_replaces_an_input_or_becomes_one(tmp_path):
    inputs = [tmp_path / "a.png", tmp_path / "a.contours.png"]
    for path in inputs:
        write_disk(path)
    before = inputs[1].read_bytes()
    for _ in range(2):
        assert cli.main(["contours", ".", "-o", ".", "-f", "png"]) == 0
    assert inputs[1].read_bytes() == before and len(list(tmp_path.glob("*.png"))) == 4


@pytest.fixture
def many_images(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(60):
        image = np.tile(scenes.add_noise(scenes.disk(), 3, seed=number), (6, 6))
        Image.fromarray(image).save(tmp_path / "in" / f"{number}.pgm")
    return tmp_path / "in"


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_leaves_whole_files_and_the_batch_resumes(many_images, tmp_path):
    process = start("contours", many_images, "-f", "npz")
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode != 0
    done = {path: path.stat().st_mtime_ns for path in (tmp_path / "results").glob("*.npz")}
    assert 0 < len(done) < 60 and not list((tmp_path / "results").glob(".*partial"))
    assert cli.main(["contours", str(many_images), "-f", "npz", "--skip-existing"]) == 0
    assert list(radii_in(tmp_path / "results").values()) == [30] * 60
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in done.items())


def test_a_dask_cluster_that_loses_a_worker(many_images, tmp_path):
    from distributed import Client, LocalCluster

    (many_images / "bad.png").write_text("no picture")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "local_directory": str(tmp_path / "dask"),
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))
        process = start(
            "contours", many_images, "-f", "npz", "--scheduler", cluster.scheduler_address
        )
        process.stdout.readline()
        os.kill(victim, 9)
        assert len(list((tmp_path / "results").glob("*.npz"))) < 60
        errors = process.communicate(timeout=300)[1]
        deadline = time.monotonic() + 60
        while (
            len(client.nthreads()) < 2 and time.monotonic() < deadline
        ):  # let it restart, to close cleanly
            time.sleep(0.1)
    assert process.returncode == 1 and "bad.png: it is not a PNG" in errors
    assert list(radii_in(tmp_path / "results").values()) == [30] * 60
    assert_same(
        ac.load("results/7.contours.npz"), ac.smooth_contours(ac.read_image(many_images / "7.pgm"))
    )
