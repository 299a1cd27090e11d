"""Lines and arcs."""

import numpy as np
import pytest
import shapely
from conftest import assert_same

import acontrario as ac
from acontrario import lab
from acontrario.lab import scenes


def farthest(lines, others):
    pairs = zip(map(shapely.LineString, lines), map(shapely.LineString, others), strict=True)
    return max(
        shapely.distance(shapely.points(a.segmentize(0.25).coords), b).max() for a, b in pairs
    )


@pytest.mark.parametrize("tolerance", [0.1, 0.5, 2])
def test_vectors_stay_within_the_tolerance_with_few_pieces(camera, tolerance):
    contours = ac.smooth_contours(camera)
    vectors = ac.vectorize(contours, tolerance=tolerance)
    chords = vectors.polylines(tolerance=1e-4)
    assert farthest(contours, chords) <= tolerance + 2e-4
    assert farthest(chords, contours) <= tolerance + 2e-4
    np.testing.assert_array_equal(vectors.closed, contours.closed)
    np.testing.assert_array_equal(vectors.log_nfa, contours.log_nfa)
    assert_same(ac.vectorize(contours, tolerance=tolerance, workers=1), vectors)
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
        assert lab.distances(vertices, square).max() < 1


def test_only_a_polygon_that_needs_it_has_vertices_beyond_the_tolerance():
    for radius, limit in ((1.5, 0.5), (3.1, 0.7)):  # the corners are cut by 0.62 and 1.28 px
        points = np.array(shapely.box(0, 0, 60, 60).buffer(radius).exterior.coords)
        outline = ac.Curves(points, [0, len(points)], image_shape=(70, 70))
        square = ac.vectorize(outline)
        assert square.piece_counts.tolist() == [4] and not square.bulges.any()
        assert farthest(square, outline) <= limit + 1e-9
    assert farthest(ac.vectorize(points).polylines(tolerance=1e-4), outline) <= 0.501
    opened = ac.Curves(outline.points[:-1], [0, len(outline.points) - 1], image_shape=(70, 70))
    assert farthest(ac.vectorize(opened).polylines(tolerance=1e-4), opened) <= 0.501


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
