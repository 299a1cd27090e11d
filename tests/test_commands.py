"""The commands that detect, and their batches."""

import inspect
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path, PureWindowsPath

import filelock
import numpy as np
import pytest
import tifffile
from conftest import assert_same
from PIL import Image
from test_decoding import write_geotiff

import acontrario as ac
from acontrario.commands import cli, folder, pools
from acontrario.commands.table import COMMANDS
from acontrario.lab import scenes
from acontrario.output.formats import FORMATS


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


def start(*arguments, **environment):
    command = [sys.executable, "-m", "acontrario", *map(str, arguments)]
    return subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_every_format_and_the_help(command, tmp_path, capsys):
    write_disk(tmp_path / "disk.png")
    for suffix in FORMATS:
        assert cli.main([command, "disk.png", "--format", suffix]) == 0
        assert (tmp_path / "results" / f"disk.{command}.{suffix}").exists()
    assert len(capsys.readouterr().out.splitlines()) == len(FORMATS)
    with pytest.raises(SystemExit):
        cli.main([command, "--help"])
    assert f"example:\n  acontrario {command} " in capsys.readouterr().out


@pytest.mark.parametrize("command", COMMANDS)
def test_the_options_are_the_arguments_of_the_functions(command):
    for step in COMMANDS[command].steps:
        arguments = inspect.signature(getattr(ac, step.function)).parameters
        offered = set(list(arguments)[1:]) - {"mask", "workers", "candidates"}
        assert {option.name for option in step.options} == offered
        assert step.takes_workers == ("workers" in arguments)


def test_help_imports_nothing_heavy():
    program = (
        "import sys, acontrario.commands.cli; print({'numpy', 'numba', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"


def test_options_reach_the_detectors(camera, tmp_path):
    camera = camera[50:250, 150:350]
    Image.fromarray(camera).save("a.png")
    lines = ac.level_lines(camera, step=20)
    for arguments, expected in {
        "contours --epsilon 1e-3 --scales 2 --color --gaps 1": ac.smooth_contours(
            camera, epsilon=1e-3, scales=2, color=True, gaps=[1]
        ),
        "contours --scales 1 --no-color": ac.smooth_contours(camera, scales=1, color=False),
        "objects --polarity dark --separate": ac.objects(camera, polarity="dark", separate=True),
        "ridges --polarity bright --vectorize": ac.vectorize(ac.ridges(camera, polarity="bright")),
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
    (tmp_path / "cut.tif").write_bytes(b"II*\0\xff\xff\0\0")
    (tmp_path / "good.png").rename("日本.png")
    bad = ["absent.png", "cut.png", "cut.tif", "folder", "text.png"]
    process = start("contours", *bad, "日本.png", PYTHONIOENCODING="cp1252")
    out, errors = process.communicate()
    assert process.returncode == 1 and out.startswith("\\u65e5\\u672c.png: 1 smooth contour,")
    assert sorted(line.partition(": ")[0] for line in errors.splitlines()) == bad
    assert (tmp_path / "results" / "日本.contours.svg").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="makes a named pipe")
def test_nothing_in_a_folder_stops_the_batch_or_is_left_out_in_silence(
    tmp_path, capsys, monkeypatch
):
    for name in ("a.avif", "b.jfif", "c.mpo", "locked/d.png"):
        write_disk(tmp_path / "in" / name)
    Path("in/loop.png").symlink_to("loop.png")
    os.mkfifo("in/pipe.png")
    Path("in/photo.cr2").touch()

    def scandir(path, real=os.scandir):  # permissions would not hold back root
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied", path)
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    assert cli.main(["contours", "in", "-f", "npz"]) == 1
    assert list(radii_in(tmp_path / "results").values()) == [30] * 3
    assert sorted(capsys.readouterr().err.splitlines()) == [
        "in/locked: cannot list the folder: Permission denied",
        "in/loop.png: Too many levels of symbolic links",
        "in/pipe.png: it is a pipe or a device, not a file",
        "in: left out 1 file ending in .cr2",
    ]


def test_each_page_and_band_gets_a_result(tmp_path, capsys):
    disks = np.rint([scenes.disk(radius=radius) for radius in range(20, 31)]).astype(np.uint8)
    tifffile.imwrite("stack.tif", disks)
    tifffile.imwrite("bands.tif", disks[:4], photometric="minisblack", planarconfig="separate")
    assert cli.main(["contours", "stack.tif", "bands.tif", "-f", "npz"]) == 0
    assert "stack.tif, page 3: 1 smooth contour" in capsys.readouterr().out
    assert radii_in(tmp_path / "results") == {
        **{f"stack-page{page:02}.contours.npz": 20 + page for page in range(11)},
        **{f"bands-band{band}.contours.npz": 20 + band for band in range(4)},
    }
    assert cli.main(["contours", "stack.tif", "bands.tif", "-f", "npz", "-o", "one", "--page", "7"])
    assert radii_in(tmp_path / "one") == {"stack-page07.contours.npz": 27}
    assert "page must be" in capsys.readouterr().err


def test_a_geotiff_is_placed_by_default_and_options_override_it(disk):
    write_geotiff("map.tif", np.where(np.arange(128) < 50, 7, np.rint(disk)).astype(np.int16), "7")

    def extent(*options):
        assert cli.main(["contours", "map.tif", "-f", "geojson", *options]) == 0
        found = json.loads(Path("results/map.contours.geojson").read_text())
        x = [x for each in found["features"] for x, _ in each["geometry"]["coordinates"]]
        return min(x), max(x), found["crs"]["properties"]["name"]

    left, right, system = extent()
    assert left > 500_510 and right == pytest.approx(500_945, abs=1) and system.endswith("32631")
    left, right, system = extent("--nodata", "nan", "--transform", *"010001", "--crs", "EPSG:2154")
    assert (left, right) == pytest.approx((50, 94.5), abs=0.5) and system.endswith("2154")


@pytest.mark.parametrize(
    ("size", "page"), [("0.5", (64, 64)), ("0.5x0.25", (64, 32)), ("file", (12.8, 25.6))]
)
def test_millimetres(disk, size, page):
    Image.fromarray(disk.astype(np.uint8)).save("a.png", dpi=(254, 127))
    assert cli.main(["objects", "--vectorize", "--pixel-size", size, "a.png"]) == 0
    assert 'width="{}mm" height="{}mm"'.format(*page) in Path("results/a.objects.svg").read_text()


def test_skip_existing_does_again_what_is_stale(tmp_path, capsys):
    def done(*options):
        assert cli.main(["contours", "in", "-f", "npz", "--skip-existing", *options]) == 0
        lines = capsys.readouterr().out.splitlines()
        return "".join(sorted(line[3] for line in lines if "->" in line))

    for name in "ab":
        write_disk(tmp_path / "in" / f"{name}.pgm")
    assert (done(), done(), done("--workers", "1")) == ("ab", "", "")
    write_disk(tmp_path / "in" / "b.pgm", radius=20)
    assert done() == "b" and sorted(radii_in(tmp_path / "results").values()) == [20, 30]
    assert (done("--epsilon", "0.1"), done("--epsilon", "0.1"), done()) == ("ab", "", "ab")
    for radius in (50, 60):
        write_disk(tmp_path / "mask.pgm", radius)
        assert (done("--mask", "mask.pgm"), done("--mask", "mask.pgm")) == ("ab", "")
    Path("results/a.contours.npz").unlink()
    assert done("--mask", "mask.pgm") == "a"


def test_a_second_batch_waits_for_the_first(tmp_path):
    for name, radius in {"a": 20, "b": 25}.items():
        write_disk(tmp_path / name / "cell.png", radius)
    (tmp_path / "results").mkdir()
    with filelock.FileLock(tmp_path / "results" / folder.LOCK):
        batches = [start("contours", name, "-f", "npz") for name in "ab"]
        assert all("waiting for another batch" in each.stderr.readline() for each in batches)
    assert [(each.communicate()[1], each.returncode) for each in batches] == [("", 0)] * 2
    assert sorted(radii_in(tmp_path / "results").values()) == [20, 25]


def test_images_and_results_on_two_windows_drives():
    image = PureWindowsPath("D:/scans/a.png")
    assert folder._as_seen_from(PureWindowsPath("C:/results"), image) == "D:\\scans\\a.png"


def test_save_writes_through_a_link_and_keeps_the_mode(tmp_path):
    private, link = tmp_path / "private.txt", tmp_path / "link.txt"
    private.touch(0o600)
    link.symlink_to(private)
    ac.as_curves([(0, 0), (3, 4)]).save(link)
    assert link.is_symlink() and private.read_text().endswith("-1 -1\n")
    assert private.stat().st_mode & 0o777 == 0o600


def test_a_bad_option_is_refused_before_any_work(tmp_path, capsys):
    write_disk(tmp_path / "a.png")
    for options, cause in (
        (["--epsilon", "0"], "epsilon must be"),
        (["--transform", *"010001"], "applies to"),
    ):
        assert cli.main(["contours", "a.png", *options]) == 2
        assert cause in capsys.readouterr().err and not (tmp_path / "results").exists()


def test_a_warning_names_its_image(capsys):
    for name in ("a.tif", "b.tif"):
        write_geotiff(name, np.zeros((9, 9), np.uint8), code=32767)
    assert cli.main(["contours", "a.tif", "b.tif"]) == 0
    lines = sorted(capsys.readouterr().err.splitlines())
    assert [line[:14] for line in lines] == ["a.tif: warning", "b.tif: warning"]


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
    for result in set(tmp_path.glob("*.png")) - set(inputs):
        result.unlink()
        result.symlink_to(inputs[1])
    assert cli.main(["contours", ".", "-o", ".", "-f", "png"]) == 0
    assert inputs[1].read_bytes() == before


@pytest.fixture
def many_images(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(60):
        image = np.tile(scenes.add_noise(scenes.disk(), 3, seed=number), (3, 3))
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


def test_a_long_batch_goes_on_in_processes(many_images, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(pools, "MOST_IN_THREADS", 10)
    (many_images / "z.png").write_bytes(b"not a picture")
    read_here, read = [], ac.read_image
    monkeypatch.setattr(ac, "read_image", lambda path, **_: read_here.append(path) or read(path))
    assert cli.main(["contours", str(many_images), "-f", "npz", "--workers", "2"]) == 1
    assert len(read_here) == 2
    assert list(radii_in(tmp_path / "results").values()) == [30] * 60
    assert "z.png" in capsys.readouterr().err


# Stands in for an image that exhausts a worker's memory, and counts the images that it is sent.
WORKER = """
import os, acontrario

def read_image(path, read=acontrario.read_image, **options):
    if path.name == "huge.png":
        os._exit(1)
    path.with_name("." + path.name).touch()
    return read(path, **options)

acontrario.read_image = read_image
"""


def test_a_dask_cluster_does_the_work_and_is_never_waited_for(tmp_path, capsys, monkeypatch):
    from distributed import Client, LocalCluster

    for name in ("a.png", "huge.png", "z.png"):
        write_disk(tmp_path / "in" / name)
    write_geotiff("in/map.tif", np.rint(scenes.disk()), code=32767)
    Path("in/bad.png").write_bytes(Path("in/a.png").read_bytes()[:400])
    with (
        LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=str(tmp_path / "dask"),
            preload=[WORKER],
            scheduler_kwargs={"allowed_failures": 0},
        ) as cluster,
        Client(cluster) as client,
    ):
        command = ["contours", "in", "-f", "npz", "--scheduler", cluster.scheduler_address]
        assert cli.main(command) == 1
        errors = capsys.readouterr().err
        for line in ("bad.png: it is truncated", "huge.png: every worker", "map.tif: warning"):
            assert errors.count(line) == 1
        assert list(radii_in(tmp_path / "results").values()) == [30] * 3
        assert Path("in/.a.png").exists() and Path("in/.z.png").exists()

        client.wait_for_workers(1)
        client.run(exec, "import sys; sys.modules['acontrario'] = None")
        assert cli.main(command) == 2 and "install acontrario" in capsys.readouterr().err
        cluster.scale(0)
        while client.nthreads():
            time.sleep(0.1)
        monkeypatch.setattr(pools, "WORKER_TIMEOUT", 1)
        assert cli.main(command) == 2 and "no worker" in capsys.readouterr().err
