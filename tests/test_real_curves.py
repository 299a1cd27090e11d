"""Level lines, continuations, corners and contrasted edges on what cameras and trackers record."""

import itertools

import contourpy
import numpy as np
import pytest
from conftest import assert_same
from PIL import Image, ImageDraw
from scipy import ndimage

import acontrario as ac
from acontrario import lab
from acontrario.lab import scenes


def corners_of(image, **options):
    return ac.breakings(ac.level_lines(image), **options)


def continuations_of(image):
    return ac.good_continuations(ac.level_lines(image))


def placed(points, angle=0.0, centre=80.2 + 79.9j):
    """Complex points, turned and moved, as (n, 2) pairs."""
    return (np.array(points, complex) * np.exp(1j * angle) + centre).view(float).reshape(-1, 2)


def marks_near(truth, found, radius):
    return (np.hypot(*(truth[:, None] - found.points).T) < radius).sum(axis=0)


@pytest.mark.parametrize("kind", lab.REAL_NOISES)
def test_real_noise_gives_at_most_one_detection_an_image(kind):
    counts = []
    for seed, (sigma, color) in enumerate([(3, False), (3, True), (8, False), (30, True)]):
        image = lab.real_noise(kind, (192, 192), seed=seed, sigma=sigma, color=color)
        lines = ac.level_lines(image)
        found = ac.good_continuations(lines), ac.breakings(lines), ac.contrasted_edges(image)
        counts.append([len(each) for each in found])
    assert np.mean(counts, axis=0).max() <= 1


def test_the_published_methods_are_not_silent_there():
    image = lab.real_noise("blurred by 2", (192, 192), seed=0)
    assert len(ac.good_continuations(ac.level_lines(image), published=True)) > 100
    assert len(ac.contrasted_edges(image, published=True)) > 100


@pytest.mark.parametrize("blur", [1, 2, 4])
@pytest.mark.parametrize("sigma", [3, 30])
def test_level_lines_carry_the_blur_of_the_noise_whatever_its_rounding(blur, sigma):
    lines = ac.level_lines(lab.real_noise(f"blurred by {blur}", (384, 384), seed=0, sigma=sigma))
    assert lines.statistics["noise_blur"] == pytest.approx(blur, rel=0.15)
    assert lines.statistics["noise_sigma"] == pytest.approx(sigma, rel=0.3)


@pytest.mark.parametrize(("find", "contrast"), [(continuations_of, 40), (ac.contrasted_edges, 30)])
def test_a_faint_edge_in_white_noise_is_still_found(find, contrast):
    step = scenes.step((256, 256), dark=100, contrast=contrast)
    points = find(scenes.add_noise(step, 10, seed=0)).points
    assert len(set(points[abs(points[:, 0] - 127.5) < 1.5, 1].round())) > 0.75 * 256


@pytest.mark.parametrize(("noise", "share"), [(0, 0.95), (0.5, 0.65)])
def test_continuations_follow_soft_shading(noise, share):
    x, y = scenes.grid((256, 256))
    bump = 20 + 200 * np.exp(-((x - 120) ** 2 + (y - 130) ** 2) / 7200)
    lines = ac.level_lines(scenes.add_noise(bump, noise, seed=0))
    assert ac.good_continuations(lines).lengths.sum() > share * lines.lengths.sum()


@pytest.mark.parametrize("quality", [50, 75, 90])
def test_a_jpeg_sky_has_no_corner(quality):
    for seed, sigma in enumerate([0, 2, 2, 5]):
        sky = lab.jpeg_sky((256, 256), seed=seed, quality=quality, sigma=sigma, color=seed % 2)
        assert len(corners_of(sky)) == 0


def test_the_steps_of_a_jpeg_sky_are_no_contrasted_edges_but_the_next_larger_step_is():
    skies = [
        lab.jpeg_sky((256, 256), seed=k, quality=50, sigma=k % 2, color=k > 2) for k in range(6)
    ]
    assert np.mean([len(ac.contrasted_edges(sky)) for sky in skies]) <= 1
    found = ac.contrasted_edges(skies[0] + 3 * (np.arange(256) >= 100))
    assert lab.agreement([(99.5, y) for y in range(256)], found, tolerance=1) > 0.95


@pytest.mark.parametrize("slope", [0.2, 0.5, 1.0])
def test_a_disk_on_a_ramp_has_no_corner(slope):
    inside = scenes.disk(dark=0, contrast=1)
    image = np.rint((70 + slope * np.arange(128)) * (1 - inside) + 20 * inside)
    assert len(corners_of(image)) == 0
    assert len(corners_of(image, min_levels=1)) > 5  # each line of the ramp does turn there


@pytest.mark.parametrize("angle", [0, 0.2])
def test_a_faint_sheet_on_an_unevenly_lit_desk_has_four_corners(angle):
    x, y = scenes.grid((240, 320))
    vertices = placed([-90 - 60j, 90 - 60j, 90 + 60j, -90 + 60j], angle, 160.3 + 120.2j)
    sheet = scenes.paint(0 * x, vertices, 15, blur=0.8)
    gently, steeply = (
        scenes.add_noise(light + sheet, 2, seed=0) for light in (100 + x / 10, 80 + x / 4 + y / 10)
    )
    # In a steep light, no level line follows two sides far enough, but the contour does.
    for found in (corners_of(gently), ac.breakings(ac.smooth_contours(steeply))):
        assert len(found) == 4 and lab.distances(vertices, found).max() < 2


@pytest.mark.parametrize("first", [0, 1, 1000])
def test_every_border_of_a_label_image_is_found(first):
    labels = first + np.array([[0, 1, 2, 90], [200, 3, 91, 92], [201, 202, 4, 93]])
    image = np.kron(labels, np.ones((40, 40), int))
    across = [(40 * i - 0.5, 40 * j + 20) for i in (1, 2, 3) for j in range(3)]
    down = [(40 * i + 20, 40 * j - 0.5) for i in range(4) for j in (1, 2)]
    for found in (ac.level_lines(image), continuations_of(image), ac.contrasted_edges(image)):
        assert lab.distances(across + down, found).max() < 1
    crossings = np.array([(40 * i - 0.5, 40 * j - 0.5) for i in (1, 2, 3) for j in (1, 2)])
    found = corners_of(image)
    assert len(found) == 6 and (marks_near(crossings, found, 1.5) == 1).all()


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("blur", [1.5, 2.5, 4])
def test_a_blurred_chessboard_has_one_corner_per_crossing(blur, noise):
    x, y = scenes.grid((200, 200))
    z = (x + 1j * y - (99.7 + 99.4j)) * np.exp(-0.3j)

    def wave(u):
        steps = [scenes.edge(u - 40 * k, blur=blur, dark=-1, contrast=2) for k in range(-4, 5)]
        return sum(steps[::2]) - sum(steps[1::2])

    found = corners_of(scenes.add_noise(128 + 90 * wave(z.real) * wave(z.imag), noise, seed=0))
    grid = 40 * np.arange(-1, 2)
    crossings = placed((grid[:, None] + 1j * grid).ravel(), 0.3, 99.7 + 99.4j)
    assert (marks_near(crossings, found, 20) == 1).all()
    assert lab.distances(crossings, found).max() < 0.5


@pytest.mark.parametrize("name", ["camera", "coins", "text"])
def test_corners_follow_a_flip_or_a_negative(name):
    image = lab.load_image(name)
    found = corners_of(image).points
    flipped = corners_of(image[::-1]).points * (1, -1) + (0, len(image) - 1)
    for other in (corners_of(image.T).points[:, ::-1], flipped, corners_of(255 - image).points):
        assert lab.agreement(found, other, tolerance=0.01) >= 0.97
        assert lab.agreement(other, found, tolerance=0.01) >= 0.97


@pytest.mark.parametrize("width", range(1, 11))
def test_each_end_of_a_stroke_is_marked_once(width):
    paper, angle = np.full((160, 160), 230.0), 0.37 * width
    rounded = scenes.stroke(paper, placed([-55, 55], angle), 30, width=width)
    crossed = scenes.stroke(rounded, placed([-55j, 55j], angle), 30, width=width)
    outline = np.array([-55, 55, 55, -55]) + 0.5j * width * np.array([-1, -1, 1, 1])
    square = scenes.paint(paper, placed(outline, angle), 30, blur=0.5)
    tip = 55 + width / 2
    for image, ends in (
        (rounded, [-tip, tip]),
        (square, [-55, 55]),
        (crossed, tip * 1j ** np.arange(4)),
    ):
        found, ends = corners_of(image), placed(ends, angle)
        assert (marks_near(ends, found, width + 5) == 1).all()
        assert len(found.terminators) == len(ends) and lab.distances(ends, found).max() < 2


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("width", [0.7, 1, "jagged"])
def test_a_thin_line_near_an_axis_has_no_terminator_at_its_steps(width, noise):
    slopes = np.tan(np.radians([1, 2, 3, 5, 7, 10, 14]))
    lines = [[(20, 15 + 35 * k), (180, 15 + 35 * k + 160 * s)] for k, s in enumerate(slopes)]
    image = Image.new("L", (200, 300), 230)
    for line in lines:
        if width == "jagged":
            ImageDraw.Draw(image).line(line, 30)
        else:
            image = scenes.stroke(np.asarray(image), line, 30, width=width)
    found = corners_of(scenes.add_noise(image, noise, seed=0))
    assert len(found) >= 12 and lab.distances(found, np.vstack(lines)).max() < 3


@pytest.mark.parametrize("period", [5, 7])
def test_each_stripe_of_a_comb_has_its_own_terminators(period):
    image, ends = np.full((160, 160), 230.0), 1j * period * np.arange(-5, 6)[:, None] + [-40, 40]
    for pair in ends:
        image = scenes.stroke(image, placed(pair, 0.3), 30, width=2)
    found = corners_of(scenes.add_noise(image, 3, seed=0))
    assert len(found) == 22 and (marks_near(placed(ends.ravel(), 0.3), found, 2.5) == 1).all()


@pytest.mark.parametrize("degrees", [135, 150])
def test_a_wide_wedge_of_two_values_has_one_corner(degrees):
    x, y = scenes.grid((160, 160))
    for angle in 0.31 * np.arange(6):
        directions = np.angle((x + 1j * y - (80.3 + 79.6j)) * np.exp(-1j * angle))
        found = corners_of(abs(directions) < np.radians(degrees) / 2)
        assert len(found) == 1 and lab.distances([(80.3, 79.6)], found)[0] < 2


def test_one_stray_pixel_leaves_the_contrasted_edges_of_a_drawing():
    image = np.zeros((128, 128), np.uint8)
    image[20:50, 20:50] = image[70:110, 60:100] = 200
    clean = ac.contrasted_edges(image)
    image[5, 120] = 1
    marked = ac.contrasted_edges(image)
    assert len(clean) == len(marked) == 100 and clean.closed.all()
    np.testing.assert_allclose(marked.areas, clean.areas)
    assert lab.distances(marked, clean).max() < 0.5  # a loop may start elsewhere


def test_a_coarse_contour_leaves_the_corners_of_a_fine_one():
    square = placed([-12 - 12j, 12 - 12j, 12 + 12j, -12 + 12j], 0, 50.3 + 128.2j)
    step = scenes.step((256, 256), shift=50, blur=8, dark=60, contrast=60)
    image = scenes.add_noise(scenes.paint(step, square, 200), 2, seed=0)
    contours = ac.smooth_contours(image, scales=4)
    found = ac.breakings(contours)
    assert contours.scales.max() > 1 and found.scales.tolist() == [1] * 4
    assert lab.distances(square, found).max() < 0.5


def test_a_single_curve_or_level_has_its_corners():
    vertices = scenes.regular_polygon(5, rotation=0.2)
    image = scenes.add_noise(scenes.paint(np.full((256, 256), 70.0), vertices, 180), 3, seed=0)
    lines = ac.level_lines(image)
    middle = lines[lines.levels == lines.parameters["levels"][25]]
    for given in (ac.level_lines(image, levels=[125]), middle, middle[middle.lengths.argmax()]):
        found = ac.breakings(given)
        assert len(found) == 5 and lab.distances(vertices, found).max() < 0.5


def test_a_very_blurred_square_has_its_corners():
    image = ndimage.gaussian_filter(np.pad(np.full((400, 400), 150.0), 200) + 50, 8)
    found = corners_of(scenes.add_noise(image, 1, seed=0))
    truth = placed([-200 - 200j, 200 - 200j, 200 + 200j, -200 + 200j], 0, 399.5 + 399.5j)
    assert len(found) == 4 and lab.distances(truth, found).max() < 8 / 3


def _square_track():
    corners = np.array([(0, 0), (600, 0), (600, 600), (0, 600), (0, 0), (600, 0)])
    legs = [np.linspace(a, b, 60, endpoint=False) for a, b in itertools.pairwise(corners)]
    return np.vstack(legs)[30:270] + np.random.default_rng(0).normal(0, 0.3, (240, 2))


@pytest.mark.parametrize("fault", ["stray fix", "stray fix at a corner", "gap"])
def test_a_stray_fix_or_a_gap_leaves_the_corners_of_a_track(fault):
    track = _square_track()
    if fault == "gap":
        track[120:] += (1e5, 0)
    else:
        track[60 if fault == "stray fix" else 91] = (1e6, -2e6)
    found = ac.breakings(track)
    assert sorted(found.indices) == [30, 90, 150, 210]
    assert len(ac.good_continuations(track)) == (6 if fault == "gap" else 5)
    for detect in (ac.breakings, ac.good_continuations):
        assert_same(detect(track, **detect(track).parameters), detect(track))


@pytest.mark.parametrize("jitter", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_every_turn_of_a_jittery_walk_has_its_sign_and_index(seed, jitter):
    random = np.random.default_rng(seed)
    turns = np.radians(random.uniform(45, 150, 7)) * random.choice([-1, 1], 7)
    steps = random.integers(72, 115, 8)
    walk = placed(np.cumsum(1.4 * np.exp(1j * np.repeat(np.cumsum([0, *turns]), steps))))
    walk += random.normal(0, jitter, walk.shape)
    found = ac.breakings(walk)
    found = found[np.argsort(found.indices)]
    np.testing.assert_allclose(found.indices, np.cumsum(steps)[:-1] - 1, atol=5)
    np.testing.assert_allclose(found.turns, turns, atol=0.2)
    assert len(ac.good_continuations(walk)) > 0


def test_each_lap_of_a_track_has_its_own_turns():
    lap = _square_track()
    assert sorted(ac.breakings(np.vstack([lap, lap + 0.5])).indices) == list(range(30, 480, 60))


def test_columns_follow_to_the_detections():
    track = _square_track()
    track[100:105] = np.nan
    curves = ac.as_curves([ac.random_walk(50, seed=0), track])
    curves = curves.with_columns(name=["walk", "square"], row=np.arange(291) - 51)
    found, good = ac.breakings(curves), ac.good_continuations(curves)
    assert set(found.name) == set(good.name) == {"square"}
    assert found.row.tolist() == found.indices.tolist() and len(found) == 4
    distances = np.hypot(*(good.points - track[good.row]).T)
    assert np.median(distances) == 0 and distances.max() < 6  # a cut end is between two points


def test_parameters_repeat_a_call_on_an_image(camera):
    image = camera[100:300, 200:400]
    lines = ac.level_lines(image)
    for detect, given in (
        (ac.breakings, lines),
        (ac.good_continuations, lines),
        (ac.contrasted_edges, image),
    ):
        for published in (False, True):
            found = detect(given, published=published)
            assert len(found)
            assert_same(detect(given, **found.parameters), found)


@pytest.mark.parametrize("slope", [0.1, 0.5])
def test_a_rounded_cone_at_a_whole_level_is_no_staircase(slope):
    x, y = scenes.grid((200, 200))
    cone = np.rint(slope * np.hypot(x - 99.7, y - 100.2))
    level = round(70 * slope)
    # contourpy counts a pixel on the level as below it, so it has the same line in the negative.
    (theirs,) = contourpy.contour_generator(z=-cone).lines(-level)
    (length,) = ac.level_lines(cone, levels=[level]).lengths
    assert length <= ac.as_curves(theirs).lengths[0] + 1e-6
    assert length < 1.1 * 2 * np.pi * (level - 0.5) / slope
