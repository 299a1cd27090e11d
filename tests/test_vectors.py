"""Lines and arcs."""

import numba
import numpy as np
import pytest
import shapely
from conftest import assert_same
from scipy import ndimage
from scipy.spatial.distance import cdist

import acontrario as ac
from acontrario import lab
from acontrario.lab import scenes
from acontrario.vectors import sides
from acontrario.vectors.moments import Moments, best_fits, variances
from acontrario.vectors.thresholds import THRESHOLDS


def farthest(lines, others):
    pairs = zip(map(shapely.LineString, lines), map(shapely.LineString, others), strict=True)
    return max(
        shapely.distance(shapely.points(a.segmentize(0.25).coords), b).max() for a, b in pairs
    )


@pytest.mark.parametrize("tolerance", [0.1, 0.5, 2])
def test_vectors_stay_within_the_tolerance_with_few_pieces(camera, tolerance):
    contours = ac.smooth_contours(camera)
    vectors = ac.vectorize(contours, tolerance=tolerance, blur=0)
    chords = vectors.polylines(tolerance=1e-4)
    assert farthest(contours, chords) <= tolerance + 2e-4
    assert farthest(chords, contours) <= tolerance + 2e-4
    np.testing.assert_array_equal(vectors.closed, contours.closed)
    np.testing.assert_array_equal(vectors.log_nfa, contours.log_nfa)
    assert_same(ac.vectorize(contours, tolerance=tolerance, blur=0, workers=1), vectors)
    if tolerance == 0.5:
        simple = [
            shapely.LineString(curve).simplify(0.5, preserve_topology=False) for curve in contours
        ]
        assert vectors.piece_counts.sum() <= 0.6 * sum(len(line.coords) - 1 for line in simple)


def test_vectors_of_wild_curves_stay_within_the_tolerance():
    random = np.random.default_rng(0)
    walks = [
        ac.random_walk(40, seed=random, length=random.choice([0.1, 1, 8], 40)) for _ in range(60)
    ]
    curves = ac.as_curves(walks + [np.vstack([walk, walk[:1]]) for walk in walks])
    chords = ac.vectorize(curves).polylines(tolerance=1e-4)
    assert farthest(curves, chords) <= 0.501 and farthest(chords, curves) <= 0.501


@pytest.mark.parametrize("radius", [8, 30.3, 55])
def test_a_disk_is_two_arcs(radius):
    circle = ac.vectorize(ac.smooth_contours(scenes.disk(radius=radius)))
    assert circle.piece_counts.tolist() == [2] and (circle.bulges[:2] > 0).all()
    assert circle.areas[0] == pytest.approx(np.pi * radius**2, rel=0.04)


@pytest.mark.parametrize("rotation", np.linspace(0, np.pi / 4, 7))
def test_a_square_is_four_lines(rotation):
    vertices = scenes.regular_polygon(4, centre=(64, 64), radius=45, rotation=rotation)
    image = scenes.paint(np.full((128, 128), 30.0), vertices, 230)
    for outline in (
        ac.smooth_contours(image),
        ac.level_lines(image, levels=[130]),
        vertices[[0, 1, 2, 3, 0]],
    ):
        square = ac.vectorize(outline)
        assert square.piece_counts.tolist() == [4] and not square.bulges.any()
        assert lab.distances(vertices, square).max() < 0.2


def test_an_arc_does_not_stand_for_a_step_behind_its_centre():
    random = np.random.default_rng(0)
    walks = list(np.cumsum(random.integers(-1, 2, (300, 15, 2)), axis=1))
    chords = ac.vectorize(walks, tolerance=0.5).polylines(tolerance=1e-4)
    assert farthest(walks, chords) <= 0.501 and farthest(chords, walks) <= 0.501


def test_a_photograph_is_left_only_at_a_few_corners(camera):
    contours = ac.smooth_contours(camera)
    chords = ac.vectorize(contours).polylines(tolerance=1e-3)
    pairs = zip(contours, map(shapely.LineString, chords), strict=True)
    distances = np.concatenate([shapely.distance(shapely.points(a), b) for a, b in pairs])
    assert np.mean(distances > 0.502) < 0.005 and distances.max() < 1.5


def test_corners_are_restored_only_in_pixels():
    rounded = np.array(shapely.box(0, 0, 60, 60).buffer(2).segmentize(1).exterior.coords)
    square = ac.vectorize(ac.as_curves(rounded, in_pixels=True))
    assert square.piece_counts.tolist() == [4] and square.areas[0] == pytest.approx(64**2, rel=1e-3)
    for kept in ac.vectorize(rounded), ac.vectorize(ac.as_curves(rounded, in_pixels=True), blur=0):
        assert farthest(kept.polylines(tolerance=1e-4), [rounded]) <= 0.501


def drawn(shape, blur):
    """A white shape on black, 128 px square. A blur of None gives a 1-bit image."""
    fine = 1 if blur is None else 5
    y, x = (np.indices((128 * fine, 128 * fine)) + 0.5) / fine - 0.5
    ink = ndimage.gaussian_filter(255.0 * shapely.contains_xy(shape, x, y), (blur or 0) * fine)
    return ink.reshape(128, fine, 128, fine).mean(axis=(1, 3)).round().astype(np.uint8)


def placed(shape, degrees):
    shape = shapely.affinity.rotate(shape, degrees)
    return shapely.affinity.translate(
        shape, *np.subtract((63.7, 64.2), shape.envelope.centroid.coords[0])
    )


@pytest.fixture(params=["objects", "level lines"])
def trace(request):
    if request.param == "objects":
        return lambda image: ac.vectorize(ac.objects(image, polarity="bright"))
    return lambda image: ac.vectorize(ac.level_lines(image, levels=[127.5]))


def assert_polygon(vectors, shape, within):
    vertices = np.array(shape.exterior.coords)[1:]
    assert vectors.piece_counts.tolist() == [len(vertices)] and not vectors.bulges.any()
    assert vectors.closed.all() and cdist(vertices, vectors.points).min(axis=1).max() < within


POLYGONS = {
    "triangle": [(0, 0), (70, 12), (0, 30)],
    "star": scenes.regular_polygon(10, centre=(0, 0), radius=1) * np.tile([50, 19], 5)[:, None],
    "L": [(0, 0), (6, 0), (6, 34), (26, 34), (26, 40), (0, 40)],
    "Z": [(0, 0), (30, 0), (30, 5), (8, 35), (30, 35), (30, 40), (0, 40), (0, 35), (22, 5), (0, 5)],
    "V": [(0, 0), (6, 0), (18, 33), (30, 0), (36, 0), (21, 40), (15, 40)],
    "E": list(
        zip(
            [0, 26, 26, 6, 6, 24, 24, 6, 6, 26, 26, 0],
            np.repeat([0, 5, 17, 22, 35, 40], 2),
            strict=True,
        )
    ),
}


@pytest.mark.parametrize("blur", [0, 0.6])
@pytest.mark.parametrize("name", POLYGONS)
def test_a_polygon_has_one_line_a_side(trace, name, blur):
    for degrees in (0, 17, 50):
        shape = placed(shapely.Polygon(POLYGONS[name]), degrees)
        assert_polygon(trace(drawn(shape, blur)), shape, 0.5)


def test_soft_polygons_have_one_line_a_side():
    for count, degrees in (4, 17), (6, 17), (6, 50):
        vertices = scenes.regular_polygon(count, centre=(0, 0), radius=45)
        shape = placed(shapely.Polygon(vertices), degrees)
        assert_polygon(ac.vectorize(ac.objects(drawn(shape, 2), polarity="bright")), shape, 0.5)


@pytest.mark.parametrize("blur", [0, 0.8, None])
def test_a_blunt_tip_grows_no_spike(trace, blur):
    for degrees in (0, 17, 50):
        shape = placed(shapely.Polygon([(0, -1.4), (60, -10), (60, 10), (0, 1.4)]), degrees)
        joints = shapely.points(trace(drawn(shape, blur)).points)
        assert shapely.distance(joints, shape.boundary).max() < 2  # its sides meet 10 px out


def test_a_notch_between_two_bowls_is_restored(trace):
    shape = shapely.MultiPoint([(0, -8), (0, 8)]).buffer(8.8, 64)
    for degrees in (0, 17, 50):
        turned = placed(shape, degrees)
        notches = sorted(
            turned.exterior.coords[1:], key=lambda p: np.hypot(p[0] - 63.7, p[1] - 64.2)
        )
        assert lab.distances(notches[:2], trace(drawn(turned, 0.8))).max() < 1


@pytest.mark.parametrize("side", [40, 90])
def test_a_tilted_square_of_one_bit_is_four_lines(trace, side):
    for degrees in range(2, 11):
        shape = placed(shapely.box(0, 0, side, side), degrees)
        assert_polygon(trace(drawn(shape, None)), shape, 1)


@pytest.mark.parametrize("blur", [0, 1])
@pytest.mark.parametrize("radius", [12, 24])
def test_a_card_is_four_lines_and_four_arcs(trace, radius, blur):
    for degrees in (0, 8):
        shape = shapely.box(radius, radius, 110 - radius, 80 - radius).buffer(radius, 64)
        card = trace(drawn(placed(shape, degrees), blur))
        bulges, chords = abs(card.bulges[:-1]), np.hypot(*np.diff(card.points, axis=0).T)
        arcs = bulges > 0
        assert len(arcs) == 8 and (arcs != np.roll(arcs, 1)).all()
        radii = chords[arcs] * (bulges[arcs] + 1 / bulges[arcs]) / 4
        np.testing.assert_allclose(radii, radius, rtol=0.1)
        np.testing.assert_allclose(np.degrees(4 * np.arctan(bulges[arcs])), 90, atol=8)


@pytest.mark.parametrize("zoom", [4, 8])
def test_pixel_art_is_one_polygon(trace, zoom):
    rows = "........", "...##...", "..####..", ".######.", "...#.#..", "...#.##.", "........"
    art = np.array([list(row) for row in rows]) == "#"
    y, x = np.array(np.nonzero(art)) * zoom - 0.5
    shape = shapely.union_all(shapely.box(x, y, x + zoom, y + zoom)).normalize().simplify(0)
    assert_polygon(trace(np.kron(art, np.full((zoom, zoom), 255, np.uint8))), shape, 0.25)


@pytest.mark.parametrize("options", [{}, {"tolerance": 0.5}])
def test_a_tiny_circle_stays_a_circle(options):
    points = scenes.regular_polygon(100, centre=(12.5, 48.1), radius=0.01)[[*range(100), 0]]
    circle = ac.vectorize(points, **options)
    assert circle.piece_counts.tolist() == [2]
    assert circle.areas[0] == pytest.approx(np.pi * 1e-4, rel=0.01)
    assert len(ac.vectorize(points[:50]).polylines().points) > 10


def test_objects_keep_their_type_and_columns():
    plate = shapely.box(10.1, 10.1, 110.1, 90.1) - shapely.Point(50, 50).buffer(20, 64)
    found = ac.objects(drawn(plate, 0.6)).with_columns(name=["plate", "bore"])
    vectors = ac.vectorize(found)
    assert isinstance(vectors, ac.Objects) and vectors.piece_counts.tolist() == [4, 2]
    np.testing.assert_equal(vectors.columns, found.columns)
    assert vectors.net_areas[0] == pytest.approx(plate.area, rel=0.002)


def test_objects_stay_valid_polygons(camera, tmp_path):
    found = ac.objects(camera)
    vectors = ac.vectorize(found, tolerance=1)
    vectors.save(tmp_path / "a.geojson")
    assert shapely.is_valid(shapely.from_geojson((tmp_path / "a.geojson").read_text()).geoms).all()
    np.testing.assert_allclose(vectors.areas, found.areas, rtol=0.11)
    assert vectors.piece_counts.sum() < 0.4 * found.piece_counts.sum()


def test_joints_have_the_values_of_their_points():
    path = np.vstack([np.linspace((0, 0), (20, 0), 21), np.linspace((20, 1), (20, 30), 30)])
    steps = np.arange(51)
    curves = ac.as_curves(path).with_columns(
        times=steps, tags=steps.astype(str), places=path, box=[[1, 2]]
    )
    vectors = ac.vectorize(curves)
    assert vectors.times.tolist() == [0, 20, 50] and vectors.tags.tolist() == ["0", "20", "50"]
    np.testing.assert_array_equal(vectors.places, vectors.points)
    assert vectors.box.tolist() == [[1, 2]]


def test_strokes_end_on_their_nodes_and_keep_their_widths():
    image = scenes.stroke(np.full((128, 128), 230.0), [(10, 40), (110, 50)], 30, width=5)
    image = scenes.stroke(image, [(60, 45), (55, 115)], 30, width=3)
    lines = ac.ridges(image, polarity="dark")
    strokes = ac.vectorize(lines)
    assert len(strokes) == 3 and strokes.piece_counts.max() <= 2
    np.testing.assert_array_equal(strokes.nodes, lines.nodes)
    for stroke, line in zip(strokes, lines, strict=True):
        np.testing.assert_array_equal(stroke[[0, -1]], line[[0, -1]])
    widths = [np.median(strokes[[k]].widths) for k in range(3)]
    assert sorted(widths) == pytest.approx([3, 5, 5], abs=0.5)


def test_a_sketch_is_vectorized_layer_by_layer(disk):
    edges, spots = ac.smooth_contours(disk), ac.objects(disk)
    sketch = ac.vectorize(ac.Sketch(edges, edges[:0], spots, ac.breakings(edges)), tolerance=0.3)
    assert_same(sketch.edges, ac.vectorize(edges, tolerance=0.3))
    assert_same(sketch.spots, ac.vectorize(spots, tolerance=0.3))


@pytest.mark.parametrize("turn", [0.2, 2, 6])
def test_the_fits_are_those_of_the_singular_value_decomposition(turn):
    random = np.random.default_rng(0)
    points = 500 + 30 * np.exp(1j * np.linspace(1, 1 + turn, 40)) + random.normal(0, 0.05, 40)
    chain = sides.chain_of(points, 1e-3, 0.0, 0.0, False, THRESHOLDS)
    line, circle = sides.fit(chain, 0, 39)
    w = points - points.mean()
    spread = np.mean(abs(w) ** 2)
    table = np.column_stack([w.real, w.imag, (abs(w) ** 2 - spread) / (2 * np.sqrt(spread))])
    assert line.variance == pytest.approx(np.linalg.svd(table[:, :2])[1][-1] ** 2 / 40)
    _, values, vectors = np.linalg.svd(table)
    assert circle.variance == pytest.approx(values[-1] ** 2 / 40, rel=1e-3)
    assert abs(circle.a) == pytest.approx(abs(vectors[-1, 2]) / (2 * np.sqrt(spread)), rel=1e-3)


def test_the_quick_variances_are_near_those_of_the_fits():
    w = (
        30 * np.exp(1j * np.linspace(0, 0.6, 40))
        - 30
        + np.random.default_rng(0).normal(0, 0.05, 40)
    )
    r = abs(w) ** 2
    sums = Moments(40.0, *(each.sum() for each in (w, w * w, r, w * r, r * r)))
    quick, fits = numba.njit(lambda sums: (variances(sums), best_fits(sums, 0j)))(sums)
    assert quick == pytest.approx([each.variance for each in fits], rel=0.02)


def test_vectors_of_degenerate_curves():
    vectors = ac.vectorize(
        [[], [(1, 1)], [(2, 2)] * 4, [(0, 0), (5, 0), (np.nan, 0), (7, 0), (9, 0)]]
    )
    assert [curve.tolist() for curve in vectors] == [
        [[1, 1]],
        [[2, 2]],
        [[0, 0], [5, 0]],
        [[7, 0], [9, 0]],
    ]
    assert vectors.sources.tolist() == [1, 2, 3, 3]
