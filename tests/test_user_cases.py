"""Inputs on which contour tools often fail their users, for every detector that each can touch."""

import gc
import multiprocessing
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pytest
from conftest import DETECTORS, assert_same, radii
from skimage.color import rgb2gray

import acontrario as ac
from acontrario import lab
from acontrario.lab import scenes
from acontrario.output.formats import FORMATS


def test_a_vertical_step_runs_upward(edge_detector):
    image = np.zeros((60, 100))
    image[:, 70:] = 200
    curves = edge_detector(image)
    assert len(curves) == (1 if curves.levels is None else 50) and not curves.closed.any()
    assert curves.points[:, 0].mean() == pytest.approx(69.5)
    assert all((np.diff(curve[:, 1]) < 0).all() for curve in curves)


def test_a_horizontal_step_in_uint8_is_traced_once():
    image = np.zeros((100, 80), np.uint8)
    image[50:] = 255
    (curve,) = ac.smooth_contours(image)
    np.testing.assert_allclose(curve[:, 1], 49.5)
    np.testing.assert_array_equal(curve[:, 0], np.arange(2, 78))


@pytest.mark.parametrize(
    "find",
    [ac.smooth_contours, lambda image: ac.good_continuations(ac.level_lines(image, levels=[130]))],
)
def test_the_disk_is_one_loop_and_inverting_it_reverses_it(disk, find):
    ring, inverted = find(disk), find(260 - disk)
    assert ring.closed.tolist() == [True]
    assert ring.areas[0] == pytest.approx(2884, rel=0.003)
    assert ring.lengths[0] == pytest.approx(190.4, rel=0.003)
    assert lab.distances(inverted, ring).max() < (1e-6 if ring.levels is None else 1)
    for curves, sense in ((ring, 1), (inverted, -1)):
        around = (curves[0] - (63.7, 64.2)) @ [1, 1j]
        assert (sense * np.angle(around[1:] / around[:-1]) > 0).all()


def test_the_radius_does_not_depend_on_contrast(edge_detector):
    faint, strong = (radii(edge_detector(scenes.disk(contrast=c)).points).mean() for c in (20, 200))
    assert faint == pytest.approx(strong, abs=0.01)


def _read_only(image):
    image = image.copy()
    image.flags.writeable = False
    return image


FORMS = {
    "uint16": lambda image: image.astype(np.uint16) * 257,
    "shifted": lambda image: image.astype(np.uint16) * 256,
    "float32": lambda image: image.astype(np.float32) / 255,
    "float16": lambda image: (image / 255).astype(np.float16),
    "normalized": lambda image: (image.astype(np.float32) / 255 - 0.45) / 0.22,
    "float64": lambda image: image.astype(float),
    "int64": lambda image: image.astype(np.int64),
    "big-endian": lambda image: image.astype(">u2"),
    "fortran": np.asfortranarray,
    "strided": lambda image: np.repeat(image, 2, axis=1)[:, ::2],
    "read-only": _read_only,
    "rgb": lambda image: np.dstack([image] * 3),
    "list": np.ndarray.tolist,
}


@pytest.mark.parametrize("form", FORMS)
def test_dtype_scale_and_layout_do_not_matter(camera, detector, form):
    image = camera[80:240, 180:340]
    given = FORMS[form](image)
    before, expected, found = np.array(given), detector(image), detector(given)
    np.testing.assert_array_equal(given, before)
    assert lab.agreement(expected, found, tolerance=0.001) >= 0.999
    assert lab.agreement(found, expected, tolerance=0.001) >= 0.999


def test_colour_and_float_grey_agree_with_8_bit_grey():
    rgb = lab.load_image("astronaut", color=True)
    for image, rounded in (
        (rgb, lab.load_image("astronaut")),
        (rgb2gray(rgb), np.rint(255 * rgb2gray(rgb))),
    ):
        found, expected = ac.smooth_contours(image, color=False), ac.smooth_contours(rounded)
        assert lab.agreement(found, expected, tolerance=0.5) >= 0.95
        assert lab.agreement(expected, found, tolerance=0.5) >= 0.95


@pytest.mark.parametrize("size", [64, 256])
@pytest.mark.parametrize("scale", [1, 1 / 65535])
@pytest.mark.parametrize("name", ["smooth_contours", "good_continuations"])
def test_a_faint_step_among_hot_pixels(name, scale, size):
    random = np.random.default_rng(0)
    image = np.rint(random.normal(1000, 2, (size, size)) + 20 * (np.arange(size) >= size // 2))
    image.flat[random.choice(image.size, 5)] = 65535
    curves = DETECTORS[name](image.astype(np.uint16) * scale)
    on_step = abs(curves.points[:, 0] - (size - 1) / 2) < 1
    assert on_step.mean() > 0.8 and len(set(curves.points[on_step, 1].round())) > 0.8 * size


@pytest.mark.parametrize(
    "values", [(False, True), np.uint8([0, 1]), np.uint8([0, 255]), (0.0, 1.0)]
)
def test_a_mask_gives_its_outline(disk, edge_detector, values):
    curves = edge_detector(np.asarray(values)[(disk > 130).astype(int)])
    assert abs(radii(curves.points) - 30.3).max() < np.sqrt(2)  # within the cells that it cuts
    assert lab.distances(ac.smooth_contours(disk), curves).max() < 1.5


def test_missing_pixels_make_no_edge(disk, edge_detector):
    missing = np.broadcast_to(np.arange(128) < 50, disk.shape)
    found = edge_detector(np.where(missing, np.nan, disk))
    assert np.isfinite(found.points).all() and 50 <= found.points[:, 0].min() < 53
    assert abs(radii(found.points) - 30.3).max() < 2 and not found.closed.any()
    assert_same(edge_detector(np.ma.masked_array(np.where(missing, -32767, disk), missing)), found)
    assert_same(edge_detector(np.where(missing, 1e30, disk), mask=~missing), found)
    assert_same(edge_detector(np.where(missing, np.inf, disk)), found)


def test_missing_pixels_make_no_corner_and_count_in_no_test(disk):
    holed = np.where(np.arange(128) < 50, np.nan, disk)
    assert len(DETECTORS["breakings"](holed)) == 0
    segment = ac.smooth_contours(holed)[0][30:60]
    whole, part = (
        ac.arc_operator(image, segment=segment, quantization=2) for image in (disk, holed)
    )
    assert whole.log_nfa - part.log_nfa == pytest.approx(1.5 * np.log10(128 / 78))


def test_the_rim_of_a_hole_in_a_noisy_slope_is_no_contour():
    x, y = scenes.grid((200, 200))
    for slope in (0.2, 1, 5, 30):
        image = slope * (x + 0.4 * y) + np.random.default_rng(0).normal(0, 1, x.shape)
        valid = (np.hypot(x - 100, y - 100) > 40) & (x > 20) & (x + y < 330)
        assert len(ac.smooth_contours(np.rint(image), mask=valid, scales=3)) == 0


def test_scattered_dead_pixels_do_not_cut_a_contour(disk):
    found = ac.smooth_contours(disk, mask=np.random.default_rng(0).uniform(size=disk.shape) > 0.02)
    assert found.lengths.sum() > 180 and abs(radii(found.points) - 30.3).max() < 0.7


@pytest.mark.parametrize("shade", [0, 128, 255])
def test_a_shape_on_a_transparent_background(disk, edge_detector, shade):
    rgba = np.full((128, 128, 4), shade, np.uint8)
    rgba[..., 3] = np.rint((disk - 30) * 255 / 200)
    assert radii(edge_detector(rgba).points).mean() == pytest.approx(30.3, abs=0.2)


@pytest.mark.parametrize(
    "image",
    [
        *map(np.zeros, [(0, 0), (0, 5, 3), (1, 1), (2, 2)]),
        np.arange(50.0)[None] * 9,
        np.full((40, 40), 7),
        np.full((40, 40), np.nan),
    ],
)
def test_nothing_gives_an_empty_result_that_plots_and_saves(detector, image, tmp_path):
    result = detector(image)
    assert len(result) == 0 and result.points.shape == (0, 2) and "<img" in result._repr_html_()
    plt.close(result.plot().figure)
    for suffix in FORMATS:
        result.save(tmp_path / f"empty.{suffix}")
    assert_same(ac.load(tmp_path / "empty.npz"), result)


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.zeros(9), {}, r"shape \(9,\)"),
        (np.zeros((7, 20, 20)), {}, "stack"),
        (np.zeros((9, 9), complex), {}, "complex"),
        ("photo.png", {}, "read_image"),
        (None, {}, "NoneType"),
        (np.zeros((9, 9)), {"mask": np.ones((3, 3), bool)}, r"mask has shape \(3, 3\)"),
        (np.zeros((9, 9)), {"workers": 0}, "workers"),
        (np.broadcast_to(np.uint8(0), (30_000, 30_000)), {}, "400 megapixels"),
    ],
)
def test_a_wrong_image_is_explained(detector, image, options, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        detector(image, **options)


def test_wrong_arguments_are_explained(disk):
    lines = ac.level_lines(disk)
    for bad in (0, -1, np.nan, np.inf, "1"):
        for function, first in [
            (ac.smooth_contours, disk),
            (ac.contrasted_edges, disk),
            (ac.good_continuations, lines),
            (ac.breakings, lines),
        ]:
            with pytest.raises((ValueError, TypeError), match="epsilon must be"):
                function(first, epsilon=bad)
        for function in (ac.good_continuations, ac.breakings):
            with pytest.raises((ValueError, TypeError), match="delta must be"):
                function(lines, delta=bad)
    for image in (disk, np.dstack([disk] * 3), disk.tolist()):
        with pytest.raises(ValueError, match="level_lines"):
            ac.breakings(image)
    with pytest.raises(ValueError, match="levels and step"):
        ac.level_lines(disk, levels=[1], step=1)
    with pytest.raises(ValueError, match="larger delta"):
        ac.good_continuations(lines, delta=1e-9)
    with pytest.raises(ValueError, match="'published'"):
        ac.smooth_contours(disk, search="quick")


def test_pixels_equal_to_the_level():
    x, y = scenes.grid((9, 9))
    (diagonal,) = ac.level_lines(x - y, levels=[0])
    np.testing.assert_allclose(diagonal, np.column_stack([np.arange(9)[::-1]] * 2), atol=1e-9)
    plateau = ac.level_lines(np.pad(np.full((4, 4), 5), 2), levels=[5])
    assert plateau.closed.tolist() == [True] and len(plateau[0]) == 13
    assert plateau.areas[0] == pytest.approx(9)


def test_stripes():
    stripes = np.tile(np.arange(256) // 4 % 2 * 255, (256, 1))
    assert len(ac.smooth_contours(stripes)) == len(ac.smooth_contours(stripes, scales=3)) == 63
    assert len(ac.good_continuations(ac.level_lines(stripes, levels=[128]))) == 63


def test_long_chains_are_found_with_few_tests():
    strip = np.repeat([0, 200], 6)[:, None] * np.ones(70_000)
    for image, length in ((scenes.spiral(512), 2 * 508**2 / 12), (strip, 69_995)):
        contours = ac.smooth_contours(image)
        assert contours.lengths.sum() == pytest.approx(length, rel=0.02)
        assert contours.statistics["arcs_tested"] < length / 10
        good = ac.good_continuations(ac.level_lines(image, levels=[130]))
        assert good.lengths.sum() == pytest.approx(length, rel=0.03)


def test_threads_do_not_change_the_result(camera, detector):
    expected = detector(camera, workers=1)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda workers: detector(camera, workers=workers), (1, 2, 3, 7)):
            assert_same(result, expected)


def test_memory_stays_flat(camera):
    def calls(count):
        for _ in range(count):
            ac.breakings(ac.smooth_contours(camera[100:140, 200:240]))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    calls(1)
    tracemalloc.start()
    try:
        assert -calls(200) + calls(1000) < 100_000
    finally:
        tracemalloc.stop()


def _count_in_child(image):
    return len(ac.smooth_contours(image, workers=2)), len(DETECTORS["breakings"](image, workers=2))


@pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child(camera):
    expected = _count_in_child(camera)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_count_in_child, [camera]).get(300) == expected


def test_corners_of_a_loop_wherever_it_starts(disk):
    square = scenes.paint(
        np.full((128, 128), 30.0),
        scenes.regular_polygon(4, centre=(64, 64), radius=40, rotation=0.3),
        230,
    )
    for image, corners in ((disk, 0), (square, 4)):
        assert (
            len(DETECTORS["breakings"](image))
            == len(ac.breakings(ac.smooth_contours(image)))
            == corners
        )
        loop = ac.level_lines(image, levels=[130])[0][:-1]
        for shift in range(len(loop)):
            rolled = np.roll(loop, shift, axis=0)
            assert len(ac.breakings(np.vstack([rolled, rolled[:1]]))) == corners


@pytest.mark.parametrize("angle", [None, *np.linspace(0, np.pi / 2, 8)])
def test_a_stroke_has_two_terminators(angle):
    image = np.full((128, 128), 230.0)
    ends = 64 + np.outer([-40, 40], [np.cos(angle or 0), np.sin(angle or 0)])
    if angle is None:
        image[64, 24:105] = 30
    else:
        image = scenes.stroke(image, ends, 30)
    found = DETECTORS["breakings"](image)
    assert found.is_terminator.tolist() == [True, True]
    assert lab.distances(ends, found).max() < 1.5


def _track():
    legs = [np.linspace(a, b, 60) for a, b in [((0, 0), (600, 0)), ((600, 0), (900, 500))]]
    return np.vstack(legs) + np.random.default_rng(0).normal(0, 0.3, (120, 2))


def test_repeats_short_curves_and_gaps():
    track = _track()
    clean = ac.good_continuations(track)
    messy = ac.good_continuations([[], [(3, 4)], np.repeat(track, 3, axis=0), np.ones((9, 2))])
    np.testing.assert_allclose(messy.points, clean.points)
    assert set(messy.sources) == {2} and len(clean) == 2 and len(ac.breakings(track)) == 1
    track[55:65] = np.nan
    assert len(ac.breakings(track)) == 0 and ac.good_continuations(track).sources.tolist() == [0, 0]
    assert len(ac.good_continuations([])) == len(ac.breakings(np.empty((0, 2)))) == 0


def test_units_do_not_matter():
    for detect in (ac.good_continuations, ac.breakings):
        metres, degrees = detect(_track()), detect(_track() / 111_000 + (2.35, 48.85))
        np.testing.assert_allclose(
            (degrees.points - (2.35, 48.85)) * 111_000, metres.points, atol=1e-4
        )
        np.testing.assert_allclose(degrees.log_nfa, metres.log_nfa, atol=1e-4)


@pytest.mark.parametrize("law", ["constant", "exponential", "lognormal"])
def test_random_walks_give_at_most_epsilon_detections(law):
    random = np.random.default_rng(0)
    lengths = (20 if law == "constant" else getattr(random, law)(size=5000) for _ in range(20))
    walks = [ac.random_walk(5000, seed=random, length=length) for length in lengths]
    for detect in (ac.good_continuations, ac.breakings):
        assert np.mean([len(detect(walk)) for walk in walks]) <= 1


def test_a_walk_that_rests_or_has_a_few_long_steps():
    slow, fast = ac.random_walk(5000, seed=1), 20 * ac.random_walk(300, seed=2)
    uneven = ac.random_walk(5000, seed=3, length=np.random.default_rng(0).lognormal(0, 2, 5000))
    for walks in ([slow, fast], [slow, fast[:100]], np.vstack([0.02 * slow, fast]), uneven):
        assert len(ac.good_continuations(walks)) <= 1 and len(ac.breakings(walks)) <= 1
    rests_then_turns = np.vstack([0.001 * slow, _track()])
    assert lab.distances([(600, 0)], ac.breakings(rests_then_turns))[0] < 5


@pytest.mark.parametrize("fill", [-3.4028235e38, 9.96921e36, -1e20, -9999])
def test_one_stray_fill_value_leaves_the_rest(disk, fill):
    image = np.float32(disk / 4 + np.random.default_rng(0).normal(0, 0.3, disk.shape))
    image[5, 5] = fill
    assert ac.to_grey(image)[64, 64] == pytest.approx(image[64, 64])
    for name in ("smooth_contours", "good_continuations"):
        assert np.median(radii(DETECTORS[name](image).points)) == pytest.approx(30.3, abs=0.2)


def test_alpha_keeps_the_scale_of_the_data(disk, camera):
    deep, alpha = np.uint16(1000 + disk), np.full(disk.shape, 65535, np.uint16)
    alpha[:, :10] = 0
    good = DETECTORS["good_continuations"](np.dstack([deep, deep, deep, alpha]))
    assert lab.agreement(ac.smooth_contours(disk), good, tolerance=1) == 1
    soft = np.dstack(
        [
            *[camera[100:228, 200:328]] * 3,
            np.uint8(scenes.disk(radius=55, blur=3, dark=0, contrast=255)),
        ]
    )
    assert_same(ac.smooth_contours(soft * np.uint16(257)), ac.smooth_contours(soft))


def test_tracks_in_any_container():
    expected = ac.breakings(_track())
    for given in (iter([_track()]), {"a": _track()}.values(), zip(*_track().T, strict=True)):
        assert_same(ac.breakings(given), expected)
    with pytest.raises(TypeError, match="not Breakings"):
        ac.good_continuations(expected)


def test_sharp_tips_and_shared_corners_are_closed():
    ground = np.full((128, 128), 30.0)
    triangle = scenes.paint(ground, [(20, 100), (108, 95), (60, 15)], 230)
    letter = scenes.paint(
        ground, [(15, 15), (35, 15), (64, 85), (93, 15), (113, 15), (64, 115)], 230
    )
    squares = ground.copy()
    squares[20:64, 20:64] = squares[64:108, 64:108] = 230
    for image in (triangle, letter, squares):
        found = ac.smooth_contours(image)
        assert found.closed.all()
        assert found.areas.sum() == pytest.approx((image - 30).sum() / 200, rel=0.03)
