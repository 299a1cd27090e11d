"""Each export, opened by a reader that is not ours."""

import csv
import io
import json
import subprocess
import sys
from xml.etree import ElementTree

import ezdxf
import ezdxf.path
import matplotlib
import numpy as np
import pypdf
import pytest
import shapely
import svgelements
from conftest import ROOT, assert_same, radii
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import acontrario as ac
from acontrario import lab
from acontrario.output import coordinates, formats, npz, text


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
        content = saved(result, tmp_path / "a.geojson").read_text()
        np.testing.assert_array_equal(
            shapely.get_coordinates(shapely.from_geojson(content)), result.points
        )
        assert [
            each["properties"]["log_nfa"] for each in json.loads(content)["features"]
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
    np.savez(tmp_path / "future.npz", format_version=npz.VERSION + 1)
    with pytest.raises(ValueError, match="upgrade"):
        ac.load(tmp_path / "future.npz")


def test_gaps_split_a_curve_in_text_formats(tmp_path):
    path = saved(
        ac.as_curves([(0, 0), (1, 0), (np.nan, 0), (2, 0), (3, 0)]), tmp_path / "a.geojson"
    )
    assert [line.length for line in shapely.from_geojson(path.read_text()).geoms] == [1, 1]


def test_a_curve_longer_than_a_block(tmp_path):
    walk = ac.as_curves(ac.random_walk(2 * text.BLOCK - 1, seed=0) + 500)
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
    monkeypatch.setattr(coordinates, "write_csv", fail)
    with pytest.raises(OSError, match="disk full"):
        contours.save(tmp_path / "a.csv")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]


def test_wrong_requests(contours, tmp_path):
    for name, options, cause in (
        ("a.dwg", {}, r"\.svg"),
        ("a.csv", {"pixel_size": 1}, "pixel_size applies to"),
        ("a.svg", {"pixel_size": "file"}, "no resolution"),
        ("a.dxf", {"pixel_size": (1, 0)}, "above 0"),
        ("a.dxf", {"pixel_size": "mm"}, "pair"),
        ("a.svg", {"transform": (0, 1, 0, 0, 0, 1)}, "transform applies to"),
        ("a.csv", {"transform": (1, 0, 0, 0, 1, 0)}, "GDAL"),
        ("a.png", {"image": np.zeros((3, 3))}, "shape"),
    ):
        with pytest.raises(ValueError, match=cause):
            contours.save(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_the_list_of_formats_costs_no_import():
    code = "import sys, acontrario.output.formats; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


TEXTS = ['a, "b"\n<i>&amp;</i> ^J %b ],[', "=1+1"]
PER_CURVE = {
    "votes": [3, 8],
    "file": TEXTS,
    "sizes": [np.nan, -np.inf],
    "box": [[1.5, 2.0], [3.0, 4.0]],
    "is_seen": [True, False],
    "level": [5, 6],
}
PER_POINT = {
    "times": [0.0, 1.0, 2.5, 3.0, 4.0],
    "tags": [*TEXTS, "é", "", "日本"],
    "rgb": np.arange(15).reshape(5, 3).tolist(),
}


@pytest.fixture
def tagged():
    curves = ac.as_curves([[(0, 0), (4, 0), (4, 4)], [(9, 9), (5, 7)]])
    return curves.with_columns(**PER_CURVE, **PER_POINT, levels=[10, 20], thetas=[1, 2])


def expected_values(curve):
    """The user's `level` keeps its name, so `levels` cannot take it."""
    own = (slice(0, 3), slice(3, 5))[curve]
    values = {name: column[curve] for name, column in PER_CURVE.items()}
    values |= {name: column[own] for name, column in PER_POINT.items()}
    return values | {"closed": False, "levels": 10 * (curve + 1), "theta": curve + 1}


def features(result, **options):
    return json.loads(formats.encode(formats.Export(result, **options), "geojson"))["features"]


def csv_rows(result, **options):
    content = formats.encode(formats.Export(result, **options), "csv").decode()
    return list(csv.DictReader(io.StringIO(content, newline="")))


def dxf_values(entity):
    values = json.loads("".join(tag.value for tag in entity.get_xdata("ACONTRARIO")))
    if entity.has_extension_dict:
        record = entity.get_extension_dict()["ACONTRARIO"]
        values |= json.loads("".join(tag.value for tag in record.tags))
    return values


def test_every_column_is_in_csv(tagged):
    rows = csv_rows(tagged)
    assert [row["file"] for row in rows] == [TEXTS[0]] * 3 + ["'=1+1"] * 2
    assert [row["tags"] for row in rows] == [TEXTS[0], "'=1+1", "é", "", "日本"]
    assert [float(row["times"]) for row in rows] == PER_POINT["times"]
    assert [[int(row[f"rgb-{k}"]) for k in range(3)] for row in rows] == PER_POINT["rgb"]
    names = "sizes", "box-1", "is_seen", "level", "levels", "theta", "x"
    assert [rows[3][name] for name in names] == ["-inf", "4.0", "false", "6", "20", "2", "9.0"]
    assert rows[0]["sizes"] == "nan"
    without_points = csv_rows(tagged.with_columns(**dict.fromkeys(PER_POINT)))
    assert all(fewer.items() < row.items() for fewer, row in zip(without_points, rows, strict=True))


def test_every_column_is_in_geojson_svg_dxf_and_npz(tagged, tmp_path):
    paths = ElementTree.parse(saved(tagged, tmp_path / "a.svg")).findall(".//{*}path")
    entities = ezdxf.readfile(saved(tagged, tmp_path / "a.dxf")).modelspace()
    for curve in range(2):
        expected = expected_values(curve)
        assert features(tagged)[curve]["properties"] == expected | {"sizes": None}
        np.testing.assert_equal(dxf_values(entities[curve]), expected)
        for name, value in expected.items():
            read = {str: str, float: float}.get(type(value), json.loads)
            np.testing.assert_equal(read(paths[curve].get("data-" + name.replace("_", "-"))), value)
    assert_same(ac.load(saved(tagged, tmp_path / "a.npz")), tagged)


def test_dxf_keeps_long_values_out_of_extended_data(tagged, tmp_path):
    document = ezdxf.readfile(
        saved(tagged.with_columns(note=["a " * 9000, "b"]), tmp_path / "a.dxf")
    )
    for entity, note in zip(document.modelspace(), ["a " * 9000, "b"], strict=True):
        assert sum(len(tag.value) + 3 for tag in entity.get_xdata("ACONTRARIO")) < 16383
        assert dxf_values(entity)["note"] == note
    (view,) = document.viewports.get("*Active")
    assert view.dxf.center.isclose((4.5, 4.5)) and 9 < view.dxf.height < 20


def test_a_single_point_shows_in_svg(tmp_path):
    (path,) = ElementTree.parse(saved(ac.as_curves([(1, 2)]), tmp_path / "a.svg")).findall(
        ".//{*}path"
    )
    assert path.get("d") == "M1.0,2.0Z"


def square(left, top, side):
    return np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * side + (left, top)


@pytest.fixture(scope="module")
def nested():
    """A frame with an island in its hole, and a patch on the island."""
    outlines = ac.as_curves(
        [square(14, 14, 4), square(2, 2, 28), square(6, 6, 20), square(10, 10, 12)]
    )
    return ac.Objects(
        outlines.points,
        outlines.offsets,
        parents=[3, -1, 1, 2],
        is_hole=[False, False, True, False],
        image_shape=(40, 50),
    ).with_columns(name=list("abcd"), ranks=np.arange(20))


@pytest.fixture(scope="module")
def sketch(nested):
    frame = {"image_shape": (40, 50)}
    edges = ac.Curves([(35, 5), (45, 5), (45, 15)], [0, 3], log_nfa=[-3], **frame)
    widths = {"widths": [3.0, 4.0, 4.5]}
    lines = ac.Curves(
        [(5, 35), (25, 35), (45, 35)], [0, 3], point_columns=widths, nodes=[[0, 1]], **frame
    )
    junctions = ac.Breakings(
        [(45, 5)], is_terminator=[False], shapes=["L"], fronts=[np.nan], **frame
    )
    return ac.Sketch(edges, lines, nested, junctions, {"epsilon": 1.0})


@pytest.mark.parametrize("suffix", formats.FORMATS)
def test_results_without_columns_or_items(suffix, sketch, tmp_path):
    empty = ac.Sketch(*(layer[:0] for layer in sketch.layers.values()))
    bare = ac.Breakings([(1, 2)], **({"is_terminator": [False]} if suffix == "png" else {}))
    for result in (empty, empty.spots, bare, ac.as_curves([[], [(1, 2)], [(0, 0), (np.nan, 1)]])):
        assert saved(result, tmp_path / f"a.{suffix}").exists()
    assert csv_rows(ac.Breakings([(1, 2)])) == [{"breaking": "0", "x": "1.0", "y": "2.0"}]


def test_objects_are_rows_in_csv(nested):
    rows = csv_rows(nested, transform=(100, 2, 0, 200, 0, -2))
    assert [(row["label"], row["parent"], row["name"]) for row in rows] == list(
        zip("124", "403", "abd", strict=True)
    )
    assert [float(rows[0][name]) for name in ("x", "y", "area", "perimeter")] == [133, 167, 16, 16]
    assert json.loads(rows[1]["ranks"]) == [5, 6, 7, 8, 9]


@pytest.mark.parametrize("transform", [None, (-0.5, 1, 0, 0.5, 0, -1)])
def test_objects_are_polygons_with_holes(nested, transform):
    found = features(nested, transform=transform)
    polygons = [shapely.geometry.shape(each["geometry"]) for each in found]
    assert [each.area for each in polygons] == [16, 28**2 - 20**2, 144]
    assert all(each.is_valid and each.exterior.is_ccw for each in polygons)
    assert not polygons[1].interiors[0].is_ccw
    (hole,) = found[1]["properties"]["hole-values"]
    assert hole["name"] == "c"
    np.testing.assert_array_equal(
        nested.points[hole["ranks"]], abs(np.array(polygons[1].interiors[0].coords))
    )
    assert len(features(nested[nested.is_hole])) == 1


def test_objects_are_filled(nested, tmp_path):
    paths = svg_shapes(saved(nested, tmp_path / "a.svg"), svgelements.Path)
    assert [
        (each.values["data-name"], each.values["fill"], each.count_subpaths()) for each in paths
    ] == [
        ("b", "black", 2),
        ("d", "black", 1),
        ("a", "gray", 1),
    ]
    (page,) = pypdf.PdfReader(saved(nested, tmp_path / "a.pdf")).pages
    assert [operator for _, operator in page.get_contents().operations].count(
        b"f"
    ) == 2  # and the page
    assert [is_inked(nested, (x, 16)) for x in (0.5, 4, 8, 12)] == [False, True, False, True]


def is_inked(result, point):
    canvas = FigureCanvasAgg(Figure())
    ax = result.plot(canvas.figure.add_subplot())
    canvas.draw()
    x, y = ax.transData.transform(point).astype(int)
    return bool(np.asarray(canvas.buffer_rgba())[-y, x].min() < 255)


def test_a_sketch_has_layers(sketch, tmp_path):
    names = ["edges", "lines", "spots", "junctions"]
    groups = ElementTree.parse(saved(sketch, tmp_path / "a.svg")).findall("{*}g")
    assert [(each.get("id"), len(each)) for each in groups] == list(
        zip(names, [1, 1, 3, 1], strict=True)
    )
    assert (
        groups[1][0].get("opacity") == "1.00" and groups[1][0].get("data-width") == "[3.0,4.0,4.5]"
    )
    document = ezdxf.readfile(saved(sketch, tmp_path / "a.dxf"))
    assert not document.audit().has_errors
    assert [each.dxf.layer for each in document.modelspace()] == np.repeat(
        names, [1, 1, 4, 1]
    ).tolist()
    assert [each["properties"]["layer"] for each in features(sketch)] == np.repeat(
        names, [1, 1, 3, 1]
    ).tolist()
    assert len({each["id"] for each in features(sketch)}) == 6
    rows = csv_rows(sketch)
    assert [row["layer"] for row in rows] == np.repeat(names, [3, 3, 3, 1]).tolist()
    assert (rows[-1]["shape"], rows[-1]["width"], rows[3]["width"], rows[3]["node-1"]) == (
        "L",
        "",
        "3.0",
        "1",
    )
    loaded = ac.load(saved(sketch, tmp_path / "a.npz"))
    assert loaded.parameters == sketch.parameters and loaded.frame == sketch.frame
    for name in names:
        assert_same(loaded.layers[name], sketch.layers[name])
    assert is_inked(sketch, (25, 35))


def test_a_stroke_has_its_width_in_svg(sketch, tmp_path):
    (path,) = svg_shapes(saved(sketch.lines, tmp_path / "a.svg", pixel_size=0.5), svgelements.Path)
    assert path.values["stroke-width"] == "2" and path.values["fill"] == "none"


@pytest.mark.parametrize("size", [None, 0.25, (0.1, 0.3), "file"])
def test_arcs_in_millimetres(size, tmp_path):
    """Half a disk of radius 20 about (30, 25), above its diameter on screen."""
    outline = [(10, 25), (50, 25), (10, 25)]
    half = ac.Curves(outline, [0, 3], bulges=[1, 0, 0], image_shape=(40, 60), pixel_size=(0.2, 0.1))
    scale = np.ones(2) * {None: 1, "file": (0.2, 0.1)}.get(size, size)
    drawing = svgelements.SVG.parse(str(saved(half, tmp_path / "a.svg", pixel_size=size)), ppi=25.4)
    assert (drawing.width, drawing.height) == pytest.approx(scale * (60, 40), rel=1e-5)
    (arc,) = (each for each in drawing[1][0] if isinstance(each, svgelements.Arc))
    document = ezdxf.readfile(saved(half, tmp_path / "a.dxf", pixel_size=size))
    assert document.units == (0 if size is None else ezdxf.units.MM)
    (polyline,) = document.modelspace()
    assert polyline.closed and polyline.has_arc and (len(polyline) == 2 or scale[0] != scale[1])
    arcs = [each for each in polyline.virtual_entities() if each.dxftype() == "ARC"]
    upright = np.array([point for each in arcs for point in each.flattening(1e-4)])[:, :2] / scale
    for points in arc.npoint(np.linspace(0, 1, 50)) / scale, upright * (1, -1) + (0, 40):
        points = points - 0.5 - (30, 25)
        np.testing.assert_allclose(np.hypot(*points.T), 20, atol=0.005)
        assert points[:, 1].max() < 0.005


def test_a_georeferenced_result_is_saved_in_place(tmp_path):
    own = (500_000, 10, 0, 4_000_000, 0, -10)
    line = ac.Curves([(0, 0), (2, 1)], [0, 2], image_shape=(4, 4), transform=own, crs="EPSG:32633")
    assert np.loadtxt(saved(line, tmp_path / "a.txt"))[0].tolist() == [500_005, 3_999_995]
    assert float(csv_rows(line)[1]["x"]) == 500_025
    other = (0, 1, 0, 0, 0, 1)
    for options, x, system in (
        ({}, 500_005, "urn:ogc:def:crs:EPSG::32633"),
        ({"transform": own}, 500_005, "urn:ogc:def:crs:EPSG::32633"),
        ({"transform": other}, 0.5, None),
        ({"transform": other, "crs": "EPSG:3857"}, 0.5, "urn:ogc:def:crs:EPSG::3857"),
    ):
        content = json.loads(saved(line, tmp_path / "a.geojson", **options).read_text())
        assert content["features"][0]["geometry"]["coordinates"][0][0] == x
        assert content.get("crs") == (system and {"type": "name", "properties": {"name": system}})
    assert ac.load(saved(line, tmp_path / "a.npz")).frame == line.frame


def test_the_pdf_is_the_same_whatever_the_settings(contours):
    plain = formats.encode(formats.Export(contours), "pdf")
    settings = {"savefig.bbox": "tight", "figure.facecolor": "red", "figure.autolayout": True}
    with matplotlib.rc_context(settings):
        assert formats.encode(formats.Export(contours), "pdf") == plain


def test_a_flipped_bit_gives_the_whole_result_or_an_error(tmp_path):
    # The column is longer than zipfile's buffer, so a shorter shape would leave its end unread.
    result = ac.Breakings([(1, 2)], profile=np.ones((1, 999)))
    path = saved(result, tmp_path / "a.npz")
    content = path.read_bytes()
    values = content.index(result.profile.tobytes())
    directory = content.index(b"PK\1\2")
    refused = 0
    for bit in (*range(8 * values - 1600, 8 * values + 8), *range(8 * directory, 8 * len(content))):
        damaged = bytearray(content)
        damaged[bit // 8] ^= 1 << bit % 8
        path.write_bytes(damaged)
        try:
            loaded = ac.load(path)
        except ValueError:
            refused += 1
        else:
            assert_same(loaded, result)
    assert refused > 1000


def test_files_of_format_version_2_keep_opening():
    stored = ac.load(ROOT / "tests" / "stored" / "sketch-v2.npz")
    assert stored.lines.widths.tolist() == [3, 4, 4.5] and stored.junctions.shapes.tolist() == ["L"]
    assert stored.spots.parents.tolist() == [3, -1, 1, 2] and isinstance(stored.spots, ac.Objects)
    vectors = ac.load(ROOT / "tests" / "stored" / "vectors-v2.npz")
    assert vectors.bulges.tolist() == [1, 0, 0] and vectors.name.tolist() == ["half a disk"]
    assert (vectors.crs, vectors.transform[0], vectors.pixel_size) == (
        "EPSG:32633",
        500_000,
        (0.2, 0.1),
    )
