"""Each export, opened by a reader that is not ours."""

import csv
import json
from xml.etree import ElementTree

import numpy as np
import pypdf
import pytest
import shapely
import svgelements
from conftest import ROOT, assert_same, radii
from PIL import Image

import acontrario as ac
from acontrario import lab
from acontrario.output import formats


@pytest.fixture(scope="module")
def coins():
    return lab.load_image("coins")


@pytest.fixture(scope="module")
def contours(coins):
    return ac.smooth_contours(coins)


@pytest.fixture(scope="module")
def breaks():
    return ac.breakings(ac.level_lines(lab.scenes.line_drawing()))


def saved(result, path, **options):
    result.save(path, **options)
    return path


def test_csv(contours, breaks, tmp_path):
    rows = list(csv.DictReader(saved(contours, tmp_path / "a.csv").read_text().splitlines()))
    np.testing.assert_array_equal(
        [[float(row["x"]), float(row["y"])] for row in rows], contours.points
    )
    for k, row in enumerate(rows[start] for start in contours.offsets[:-1]):
        assert (int(row["curve"]), float(row["log_nfa"]), row["closed"] == "true") == (
            k,
            contours.log_nfa[k],
            contours.closed[k],
        )
    rows = list(csv.DictReader(saved(breaks, tmp_path / "b.csv").read_text().splitlines()))
    assert [row["is_terminator"] == "true" for row in rows] == breaks.is_terminator.tolist()
    assert [float(row["angle"]) for row in rows] == breaks.angles.tolist()


def test_the_authors_text_format(contours, tmp_path):
    rows = np.loadtxt(saved(contours, tmp_path / "a.txt"))
    np.testing.assert_array_equal(
        rows, np.insert(contours.points, contours.offsets[1:], -1, axis=0)
    )
    with pytest.raises(ValueError, match=r"\(-1, -1\)"):
        ac.as_curves([(0, 0), (-1, -1)]).save(tmp_path / "b.txt")


def test_geojson(contours, breaks, tmp_path):
    for result in (contours, breaks):
        text = saved(result, tmp_path / "a.geojson").read_text()
        np.testing.assert_array_equal(
            shapely.get_coordinates(shapely.from_geojson(text)), result.points
        )
        assert [
            each["properties"]["log_nfa"] for each in json.loads(text)["features"]
        ] == result.log_nfa.tolist()


def test_world_coordinates_count_from_the_corner_of_the_first_pixel(disk, tmp_path):
    path = saved(
        ac.smooth_contours(disk),
        tmp_path / "a.geojson",
        transform=(500_000, 10, 0, 4_000_000, 0, -10),
    )
    polygon = shapely.Polygon(shapely.from_geojson(path.read_text()).geoms[0])
    assert polygon.centroid.coords[0] == pytest.approx((500_642, 3_999_353), abs=0.1)
    assert polygon.area == pytest.approx(288_400, rel=0.003)
    path = saved(
        ac.as_curves([(0, 0), (2, 1)]), tmp_path / "a.txt", transform=(100, 2, 4, 200, 6, -8)
    )
    assert np.loadtxt(path)[:2].tolist() == [[103, 199], [111, 203]]


def svg_shapes(path, kind):
    return [each for each in svgelements.SVG.parse(str(path)).elements() if isinstance(each, kind)]


def test_svg(contours, breaks, tmp_path):
    paths = svg_shapes(saved(contours, tmp_path / "a.svg"), svgelements.Path)
    for path, curve, closed, log_nfa in zip(
        paths, contours, contours.closed, contours.log_nfa, strict=True
    ):
        # On the page, the first pixel's corner is at (0, 0).
        np.testing.assert_allclose(
            [tuple(each.end) for each in path][: len(curve)], curve + 0.5, atol=1e-4
        )
        assert isinstance(path[-1], svgelements.Close) == closed
        assert float(path.values["data-log-nfa"]) == log_nfa
    circles = svg_shapes(saved(breaks, tmp_path / "b.svg"), svgelements.Circle)
    np.testing.assert_allclose(
        [(each.cx, each.cy) for each in circles], breaks.points + 0.5, atol=1e-4
    )


def test_svg_has_real_arcs(disk, tmp_path):
    for image in (disk, -disk):
        (path,) = svg_shapes(
            saved(ac.vectorize(ac.smooth_contours(image)), tmp_path / "a.svg"), svgelements.Path
        )
        assert sum(isinstance(each, svgelements.Arc) for each in path) == 2
        assert abs(radii(path.npoint(np.linspace(0, 1, 200)) - 0.5) - 30.3).max() < 0.5
        assert path.length(error=1e-3) == pytest.approx(190.4, rel=0.01)


def test_a_name_stays_text_in_svg(contours, tmp_path):
    root = ElementTree.parse(saved(contours, tmp_path / '<script>a&"b\x01.svg')).getroot()
    assert root[0].text == '<script>a&"b?' and not len(root[0])


def test_pdf_holds_every_point(contours, coins, tmp_path):
    (page,) = pypdf.PdfReader(saved(contours, tmp_path / "a.pdf", image=coins)).pages
    operators = [operator for _, operator in page.get_contents().operations]
    assert operators.count(b"l") >= contours.piece_counts.sum() and len(page.images) == 1


def test_png_overlay(contours, coins, tmp_path):
    with Image.open(saved(contours, tmp_path / "a.png", image=coins)) as picture:
        red, green, _ = np.moveaxis(np.array(picture), 2, 0)
    np.testing.assert_array_equal(red != green, contours.rasterize())
    assert np.corrcoef(red[red == green], coins[red == green])[0, 1] > 0.999


def test_npz_loads_back_whole(coins, contours, breaks, tmp_path):
    lines = ac.level_lines(coins, step=40)
    results = (
        contours,
        breaks,
        lines,
        ac.good_continuations(lines),
        ac.contrasted_edges(coins),
        ac.vectorize(contours),
    )
    for result in (*results, ac.smooth_contours(coins, scales=2), ac.as_curves([(0, np.nan)])):
        loaded = ac.load(saved(result, tmp_path / "a.npz"))
        assert_same(loaded, result)
        for name in ("kind", "parameters", "statistics", "image_shape"):
            assert getattr(loaded, name) == getattr(result, name)


def test_files_of_format_version_1_keep_opening():
    contours, breaks = (
        ac.load(ROOT / "tests" / "stored" / f"{name}-v1.npz") for name in ("contours", "breakings")
    )
    assert contours.areas[0] == pytest.approx(2884, rel=0.003) and contours.image_shape == (
        128,
        128,
    )
    assert (
        contours.log_nfa[0] == contours.arcs["log_nfa"].min()
        and contours.parameters["epsilon"] == 1
    )
    assert breaks.is_terminator.tolist() == [False] and breaks[0] == pytest.approx((50, 0))


def test_foreign_and_future_npz_are_refused(contours, tmp_path):
    np.savez(tmp_path / "foreign.npz", a=[1])
    np.savez(tmp_path / "pickled.npz", format_version=1, header=np.array([{}]))
    (tmp_path / "cut.npz").write_bytes(saved(contours, tmp_path / "cut.npz").read_bytes()[:2000])
    for path in list(tmp_path.iterdir()):
        with pytest.raises(ValueError, match=f"{path.name}: it is not a whole"):
            ac.load(path)
    np.savez(tmp_path / "future.npz", format_version=formats.NPZ_VERSION + 1)
    with pytest.raises(ValueError, match="upgrade"):
        ac.load(tmp_path / "future.npz")


def test_gaps_split_a_curve_in_text_formats(tmp_path):
    path = saved(
        ac.as_curves([(0, 0), (1, 0), (np.nan, 0), (2, 0), (3, 0)]), tmp_path / "a.geojson"
    )
    assert [line.length for line in shapely.from_geojson(path.read_text()).geoms] == [1, 1]


def test_a_curve_longer_than_a_block(tmp_path):
    walk = ac.as_curves(ac.random_walk(2 * formats.BLOCK - 1, seed=0) + 500)
    geojson = shapely.from_geojson(saved(walk, tmp_path / "a.geojson").read_text())
    np.testing.assert_array_equal(shapely.get_coordinates(geojson), walk.points)
    np.testing.assert_array_equal(np.loadtxt(saved(walk, tmp_path / "a.txt"))[:-1], walk.points)
    table = np.loadtxt(saved(walk, tmp_path / "a.csv"), delimiter=",", skiprows=1, usecols=(1, 2))
    np.testing.assert_array_equal(table, walk.points)


def test_a_failed_save_leaves_the_earlier_file(contours, tmp_path, monkeypatch):
    def fail(_, file):
        file.write(b"half")
        raise OSError("disk full")

    earlier = saved(contours, tmp_path / "a.csv").read_bytes()
    monkeypatch.setitem(formats.WRITERS, "csv", fail)
    with pytest.raises(OSError, match="disk full"):
        contours.save(tmp_path / "a.csv")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]


def test_wrong_requests(contours, tmp_path):
    for name, options, cause in (
        ("a.dxf", {}, r"\.svg"),
        ("a.svg", {"transform": (0, 1, 0, 0, 0, 1)}, "transform applies to"),
        ("a.csv", {"transform": (1, 0, 0, 0, 1, 0)}, "GDAL"),
        ("a.png", {"image": np.zeros((3, 3))}, "shape"),
    ):
        with pytest.raises(ValueError, match=cause):
            contours.save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())
