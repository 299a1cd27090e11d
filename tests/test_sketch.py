import numpy as np
import pytest
from conftest import assert_same

import acontrario as ac
from acontrario import lab
from acontrario.geometry.matching import PARALLEL, nearest_points
from acontrario.geometry.tangents import unit_tangents
from acontrario.lab import scenes

GROUND = np.full((160, 160), 200.0)


def sketch_of(image):
    return ac.primal_sketch(scenes.add_noise(image, 2, seed=0))


def counts(sketch):
    return [len(layer) for layer in sketch.layers.values()]


def turned(points, angle):
    return (80 + 80j + np.array(points) * np.exp(1j * angle)).view(float).reshape(-1, 2)


@pytest.mark.parametrize("width", [1, 3, 7])
def test_a_stroke_is_a_line_and_not_two_edges(width):
    sketch = sketch_of(scenes.stroke(GROUND, [(20, 40), (140, 110)], 40, width=width))
    assert counts(sketch) == [0, 1, 0, 0]


@pytest.mark.parametrize("radius", [2, 4, 7])
def test_a_dot_is_a_spot_also_on_a_shape(radius):
    dot = scenes.disk(GROUND.shape, centre=(80.3, 79.6), radius=radius, dark=0, contrast=1)
    large = scenes.disk(GROUND.shape, centre=(80, 80), radius=50, dark=0, contrast=1)
    assert counts(sketch_of(GROUND - 120 * dot)) == [0, 0, 1, 0]
    sketch = sketch_of(GROUND - 120 * (large - dot))
    assert counts(sketch) == [1, 0, 1, 0] and sketch.edges.closed.all()
    np.testing.assert_allclose(sketch.spots.centroids, [(80.3, 79.6)], atol=0.2)


@pytest.mark.parametrize("angle", [0, 0.4, 2.2])
@pytest.mark.parametrize(
    ("shape", "strokes"),
    [("L", [(60, 0, 60j)]), ("T", [(-60, 60), (0, 60j)]), ("X", [(-60, 60), (-60j, 60j)])],
)
def test_the_junctions_of_strokes(shape, strokes, angle):
    image = GROUND
    for stroke in strokes:
        image = scenes.stroke(image, turned(np.array(stroke, complex), angle), 40, width=3)
    sketch = sketch_of(image)
    assert sketch.junctions.shapes.tolist() == [shape] and not len(sketch.edges)
    np.testing.assert_allclose(sketch.junctions[0], (80, 80), atol=1)


@pytest.mark.parametrize("angle", [0, 1, 2.5, 4])
@pytest.mark.parametrize("greys", [(30, 120), (120, 30), (250, 60)])
def test_a_t_says_which_side_is_in_front(angle, greys):
    image = scenes.paint(GROUND, turned([-20, 200, 200 + 200j, -20 + 200j], angle), greys[0])
    image = scenes.paint(image, turned([-200j, 200j, -200 + 200j, -200 - 200j], angle), greys[1])
    junctions = sketch_of(image).junctions
    assert junctions.shapes.tolist() == ["T"]
    assert np.cos(junctions.fronts[0] - angle) < -0.98
    np.testing.assert_allclose(junctions[0], (80, 80), atol=1)


def test_a_chessboard_has_an_x_at_each_crossing():
    board = np.kron(np.indices((4, 4)).sum(axis=0) % 2, np.ones((40, 40)))
    sketch = sketch_of(scenes.degrade(50 + 150 * board, blur=0.8))
    assert sketch.junctions.shapes.tolist() == ["X"] * 9 and counts(sketch)[1:3] == [0, 0]


def test_a_line_crosses_an_edge_without_cutting_it():
    image = scenes.step(GROUND.shape, dark=140, contrast=80)
    sketch = sketch_of(scenes.stroke(image, [(20, 60), (140, 100)], 20, width=2))
    assert sketch.edges.lengths.sum() > 140 and sketch.lines.lengths.sum() > 115
    assert sketch.junctions.shapes.tolist() == ["X"]


def test_real_noise_has_under_one_element_an_image():
    images = [lab.real_noise(kind, (200, 200), seed=0, color=True) for kind in lab.REAL_NOISES]
    assert np.mean([len(ac.primal_sketch(image)) for image in images]) <= 1


def test_dtype_and_threads_do_not_matter_and_epsilon_is_shared(camera):
    sketch = ac.primal_sketch(camera[60:360, 100:400], workers=1)
    other = ac.primal_sketch(camera[60:360, 100:400].astype(float), workers=3)
    assert min(counts(sketch)) > 0
    for ours, theirs in zip(sketch.layers.values(), other.layers.values(), strict=True):
        assert_same(ours, theirs)
        assert ours.log_nfa.max() <= np.log10(1 / 4)
    boldness = np.concatenate(list(sketch.boldness().values()))
    assert boldness.min() < 0.3 and boldness.max() == 1


@pytest.mark.parametrize("image", [np.zeros((0, 0)), np.ones((1, 9, 3)), np.full((40, 40), np.nan)])
def test_nothing_gives_an_empty_sketch(image, tmp_path):
    sketch = ac.primal_sketch(image)
    sketch.save(tmp_path / "empty.pdf")
    assert len(sketch) == 0 and "<img" in sketch._repr_html_()


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_a_stroke_of_whole_pixels_is_a_line(width):
    image = GROUND.copy()
    image[80 : 80 + width, 10:150] = 40
    assert counts(ac.primal_sketch(image)) == [0, 1, 0, 0]


@pytest.mark.parametrize("blur", [0.6, 1.6, 2])
def test_overlapping_cards_keep_their_junctions_under_blur(blur):
    image = np.full((180, 220), 190.0)
    image[20:80, 20:90], image[50:110, 60:130] = 120, 50
    sketch = ac.primal_sketch(scenes.add_noise(scenes.degrade(image, blur=blur), 3, seed=0))
    assert sorted(sketch.junctions.shapes) == ["L"] * 7 + ["T"] * 2


@pytest.mark.parametrize("angle", [0, 0.5, 2])
def test_a_blurred_t_near_a_corner_is_a_t(angle):
    image = scenes.paint(GROUND - 70, turned([-22j, 45 - 22j, 45 + 22j, 22j], angle), 85)
    image = scenes.paint(image, turned([-40 - 42j, -42j, 42j, -40 + 42j], angle), 210)
    assert (
        sorted(sketch_of(scenes.degrade(image, blur=1.5)).junctions.shapes) == ["L"] * 6 + ["T"] * 2
    )


@pytest.mark.parametrize("amount", [0.7, 1.5])
def test_a_sharpened_edge_is_an_edge_and_an_outline_is_a_line(amount):
    disk = scenes.disk(GROUND.shape, centre=(80, 80), radius=55, dark=90, contrast=70)
    assert counts(sketch_of(disk + amount * (disk - scenes.degrade(disk, blur=1.5)))) == [
        1,
        0,
        0,
        0,
    ]
    ring = turned(55 * np.exp(2j * np.pi * np.arange(61) / 60), 0)
    assert counts(sketch_of(scenes.stroke(disk, ring, 10, width=3))) == [0, 1, 0, 0]


def test_a_crossing_near_the_border_is_no_t():
    x, y = scenes.grid((180, 220))
    board = scenes.degrade(40 + 150 * ((x // 30 + y // 30) % 2), blur=2)
    assert set(ac.primal_sketch(board).junctions.shapes) == {"X"}


@pytest.mark.parametrize("radius", [10, 15, 25, 45])
def test_a_disk_has_no_junction(radius):
    assert not len(ac.primal_sketch(scenes.disk(radius=radius) > 130).junctions)
    assert not len(sketch_of(scenes.disk(radius=radius, blur=2, contrast=120)).junctions)


@pytest.mark.parametrize("width", [2, 5])
@pytest.mark.parametrize(
    ("ground", "ink"), [((80, 160, 90), (220, 85, 110)), ((140, 140, 110), (120, 125, 240))]
)
def test_a_stroke_and_a_dot_of_colour_alone_are_a_line_and_a_spot(ground, ink, width):
    cover = scenes.disk(GROUND.shape, centre=(40, 120), radius=6, dark=0, contrast=1)
    cover = scenes.stroke(cover, [(20, 40), (140, 110)], 1, width=width)
    image = np.array(ground) + cover[..., None] * np.subtract(ink, ground)
    assert np.ptp(ac.to_grey(image)) < 1.5
    sketch = sketch_of(image)
    assert counts(sketch) == [0, 1, 1, 0] and sketch.lines.channels[0] > 0
    assert sketch.lines.lengths[0] == pytest.approx(139, abs=4)
    np.testing.assert_allclose(sketch.spots.centroids, [(40, 120)], atol=0.3)


def test_a_stroke_that_every_channel_sees_is_one_line():
    cover = scenes.stroke(0 * GROUND, [(20, 40), (140, 110)], 1, width=4)
    assert counts(sketch_of(240 - cover[..., None] * np.array([0, 40, 230]))) == [0, 1, 0, 0]


@pytest.mark.parametrize("parallel", [False, True])
def test_the_nearest_points_are_those_of_a_plain_search(parallel):
    random = np.random.default_rng(0)
    curves, others = (
        ac.as_curves(random.normal(0, 3, (6, 40, 2)).cumsum(axis=1)) for _ in range(2)
    )
    radii, (ours, theirs) = (
        random.exponential(4, 240),
        (each.points @ [1, 1j] for each in (curves, others)),
    )
    distances = abs(ours[:, None] - theirs)
    cosines = (
        unit_tangents(ours, curves.offsets)[:, None] * unit_tangents(theirs, others.offsets).conj()
    ).real
    distances[(distances > radii[:, None]) | (parallel & (abs(cosines) <= PARALLEL))] = np.inf
    for axis, found in zip(
        (1, 0), nearest_points(curves, radii, others, parallel=parallel), strict=True
    ):
        expected = np.where(distances.min(axis) < np.inf, distances.argmin(axis), -1)
        assert np.array_equal(found, expected) and 0 < (found < 0).mean() < 0.8
