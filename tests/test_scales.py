"""Scales and colour."""

import math

import numpy as np
import pytest
from conftest import radii
from PIL import Image
from scipy import ndimage

import acontrario as ac
from acontrario import lab
from acontrario.detectors.smooth_contours import merging
from acontrario.image.checking import REC_601
from acontrario.lab import scenes


def isoluminant(left, change):
    """Red on one side and green on the other, of the same luminance."""
    return 128 + change * (left[..., None] - 0.5) * np.array([1, -REC_601[0] / REC_601[1], 0])


def test_a_blurred_step_is_found_once_and_in_place():
    image = scenes.add_noise(
        scenes.step((256, 256), blur=5, dark=80, contrast=100, shift=3), 8, seed=0
    )
    assert len(ac.smooth_contours(image, scales=1)) == 0
    found = ac.smooth_contours(image)
    assert found.scales.min() > 1 and 220 < found.lengths.sum() < 280
    assert found.points[:, 0].mean() == pytest.approx(130.5, abs=0.4)


@pytest.mark.parametrize("colour", [(1, 1, 1), (1, 0.2, 0.6)])
def test_a_sharp_edge_comes_once_from_the_finest_scale(disk, colour):
    found = ac.smooth_contours(disk[..., None] * colour, scales=3, color=True)
    assert found.closed.tolist() == [True] and (found.scales[0], found.channels[0]) == (1, 0)
    assert abs(radii(found.points) - 30.3).max() < 0.1


def test_a_sharp_stretch_stays_fine_where_its_edge_goes_on_blurred():
    x, y = scenes.grid((256, 256))
    image = scenes.edge((x - 128) / np.where(y < 80, 0.6, 4), blur=1, dark=80, contrast=100)
    found = ac.smooth_contours(scenes.add_noise(image, 5, seed=0), scales=3)
    assert found[found.scales == 1].lengths.sum() > 70 and found.lengths.sum() > 220


def test_the_added_tests_are_counted(disk):
    rgb = disk[..., None] * (1, 1, 0.9)
    plain = ac.smooth_contours(rgb, scales=1, color=False).log_nfa[0]
    for scales, color, planes in ((2, False, 2), (1, True, 3), (3, True, 7), (None, None, 7)):
        found = ac.smooth_contours(rgb, scales=scales, color=color)
        assert found.log_nfa[0] - plain == pytest.approx(math.log10(planes))


def test_an_isoluminant_edge():
    image = scenes.add_noise(isoluminant(scenes.disk(dark=0, contrast=1), 120), 2, seed=0)
    assert len(ac.smooth_contours(image, color=False)) == 0
    for scales, tolerance in ((1, 0.3), (None, 0.6)):  # colour starts at half the size by default
        found = ac.smooth_contours(image, scales=scales)
        assert found.closed.tolist() == [True] and abs(radii(found.points) - 30.3).max() < tolerance
    soft = scenes.add_noise(
        isoluminant(scenes.step((256, 256), blur=5, dark=0, contrast=1), 120), 8, seed=0
    )
    assert len(ac.smooth_contours(soft, scales=1)) == 0
    assert ac.smooth_contours(soft).lengths.sum() > 200


@pytest.mark.parametrize("kind", scenes.NOISES)
def test_noise_stays_far_below_epsilon_at_every_scale(kind):
    random = np.random.default_rng(0)
    grey = [scenes.noise(kind, seed=random) for _ in range(30)]
    images = grey + [np.dstack(grey[k : k + 3]) for k in range(0, 30, 3)]
    assert (
        np.mean([len(ac.smooth_contours(image, scales=4, color=True)) for image in images]) <= 0.1
    )


def test_merged_contours_keep_their_evidence():
    found = ac.smooth_contours(lab.load_image("astronaut", color=True), scales=3, color=True)
    assert set(found.scales) == {1, 2, 4} and set(found.channels) == {0, 1, 2}
    for k, curve in enumerate(found):
        arcs, covered = found[[k]].arcs, set()
        assert found.log_nfa[k] == arcs["log_nfa"].min() <= 0
        for arc in arcs:
            covered |= set(range(arc["first"], arc["last"] + 1))
            if arc["first"] >= 0:
                np.testing.assert_array_equal(arc["start"], curve[arc["first"]])
        size = len(curve) - found.closed[k]
        assert {index % size for index in covered} == set(range(size))
    plain = ac.smooth_contours(lab.load_image("astronaut"), scales=1)
    assert lab.agreement(plain, found, tolerance=2) > 0.95


@pytest.mark.parametrize("kind", lab.REAL_NOISES)
def test_real_noise_gives_fewer_than_epsilon_contours(kind):
    images = [
        lab.real_noise(kind, (256, 256), seed=seed, sigma=(5, 30)[seed % 2], color=seed >= 4)
        for seed in range(8)
    ]
    assert np.mean([len(ac.smooth_contours(image)) for image in images]) <= 1
    assert np.mean([len(ac.smooth_contours(image, scales=1)) for image in images]) <= 1


def test_the_published_search_keeps_the_papers_null_model():
    noise = lab.real_noise("blurred by 2", (200, 200), seed=0, sigma=30, color=True)
    published = ac.smooth_contours(noise, search="published")
    assert len(published) > 10 and len(ac.smooth_contours(noise)) == 0
    assert (published.parameters["scales"], published.parameters["color"]) == (1, False)


@pytest.mark.parametrize("quality", [50, 70, 90])
def test_a_jpeg_sky_has_no_contour(quality):
    skies = [
        lab.jpeg_sky(seed=seed, quality=quality, sigma=seed % 3, color=seed >= 3)
        for seed in range(6)
    ]
    assert np.mean([len(ac.smooth_contours(sky)) for sky in skies]) <= 1


@pytest.mark.parametrize("blur", [1, 2, 3, 5, 8])
@pytest.mark.parametrize("noise", [2, 6])
def test_a_soft_edge_is_one_unbroken_contour(blur, noise):
    errors = []
    for seed, angle in enumerate(np.linspace(0.1, 3, 6)):
        step = scenes.step((256, 256), angle=angle, blur=blur, dark=60, contrast=100, shift=3.3)
        found = ac.smooth_contours(scenes.add_noise(step, noise, seed=seed))
        assert len(found) == 1 and found.lengths[0] > 220
        errors.append(((found.points - 127.5) @ [np.cos(angle), np.sin(angle)]).mean() - 3.3)
    assert abs(np.mean(errors)) < 0.1


def test_a_faint_long_edge_is_found_where_the_paper_finds_it():
    def lengths(contrast, **options):
        step = scenes.step((256, 256), angle=0.2, dark=120, contrast=contrast)
        images = (scenes.add_noise(step, 10, seed=seed) for seed in range(4))
        return np.mean([ac.smooth_contours(image, **options).lengths.sum() for image in images])

    for contrast in (15, 25, 35):
        assert lengths(contrast) >= max(0.95 * lengths(contrast, search="published"), 200)


def test_an_enlarged_photograph_keeps_its_contours():
    small = lab.load_image("coffee", color=True)[50:250, 150:350]
    large = np.asarray(Image.fromarray(small).resize((1400, 1400), Image.Resampling.BICUBIC))
    large = ndimage.gaussian_filter(large.astype(float), 1, axes=(0, 1))
    large = lab.as_jpeg(scenes.add_noise(large, 3, seed=0), 85)
    found = (ac.smooth_contours(large).points + 0.5) / 7 - 0.5
    for options in ({}, {"scales": 1, "color": False}):
        assert lab.agreement(ac.smooth_contours(small, **options), found, tolerance=1.5) >= 0.85


def test_soft_and_dim_disks_are_closed():
    soft = scenes.add_noise(scenes.disk(blur=3, contrast=150), 5, seed=0)
    dim = np.random.default_rng(0).poisson(scenes.disk(radius=12, blur=2, dark=10, contrast=15))
    for image, radius in ((soft, 30.3), (dim, 12)):
        found = ac.smooth_contours(image)
        assert found.closed.tolist() == [True]
        assert radii(found.points).mean() == pytest.approx(radius, abs=found.scales[0] / 2)


def test_a_faint_sheet_on_an_unevenly_lit_desk():
    x, y = scenes.grid((400, 400))
    corners = [(80, 60), (330, 95), (305, 340), (55, 310)]
    sheet = scenes.paint(np.zeros(x.shape), corners, 15, blur=0.8)
    found = ac.smooth_contours(scenes.add_noise(sheet + 100 + x / 8 + y * y / 5000, 2, seed=0))
    outline = ac.as_curves([*corners, corners[0]])
    assert found.closed.tolist() == [True]
    assert found.areas[0] == pytest.approx(outline.areas[0], rel=0.005)


@pytest.mark.parametrize("angle", [0, np.pi / 4])
def test_a_disk_in_a_halftone(angle):
    x, y = scenes.grid((256, 256))
    turned = (x + 1j * y) * np.exp(1j * angle) * (2 * np.pi / 8)
    inside = np.hypot(x - 128, y - 128) < 80
    found = ac.smooth_contours(np.cos(turned.real) + np.cos(turned.imag) > 0.6 - 1.2 * inside)
    # Where the dots join into a sharp edge, that stretch comes from the finest scale.
    assert len(found) <= 2
    x, y = (found.points - 128).T
    assert abs(np.hypot(x, y) - 80).max() < 4
    assert np.histogram(np.arctan2(y, x), 72, (-np.pi, np.pi))[0].all()


def test_thin_lines_and_stripes_leave_nothing_at_coarser_scales():
    noisy = (scenes.add_noise(scenes.line_drawing(), 2, seed=seed) for seed in range(4))
    for image in (scenes.line_drawing(), scenes.spiral(512), *noisy):
        assert set(ac.smooth_contours(image).scales) == {1}


PATTERNS = {
    "waves": lambda x, y: 0.5 + np.sin(x / 2.5) / 2,
    "chessboard": lambda x, y: (x // 12 + y // 12) % 2,
    "dots": lambda x, y: np.hypot(x % 16 - 8, y % 16 - 8) < 5.3,
    "grid": lambda x, y: ((0.8 * x + 0.6 * y) % 12 < 3) | ((0.8 * y - 0.6 * x) % 12 < 3),
    "code": lambda x, y: np.random.default_rng(0).integers(0, 2, (32, 32))[y // 8, x // 8],
}


@pytest.mark.parametrize("blur", [0.7, 1.5])
@pytest.mark.parametrize("name", PATTERNS)
def test_a_pattern_that_fills_the_image_is_not_taken_for_noise(name, blur):
    pattern = ndimage.gaussian_filter(60 + 130.0 * PATTERNS[name](*np.indices((256, 256))), blur)
    image = np.rint(scenes.add_noise(pattern, 2, seed=0))
    published = ac.smooth_contours(image, search="published")
    assert published.lengths.sum() > 2000
    assert lab.agreement(published, ac.smooth_contours(image, scales=1), tolerance=2) > 0.9
    # Sharing ε among the planes costs the shortest edges.
    assert lab.agreement(published, ac.smooth_contours(image), tolerance=2) > 0.8
    assert ac.level_lines(image).statistics["noise_blur"] < 0.6


def test_correlated_noise_beside_a_pattern_stays_silent():
    y, x = np.indices((320, 320))
    pattern = ndimage.gaussian_filter(120.0 * PATTERNS["dots"](x, y) * (x < 240), 0.7)
    image = np.rint(pattern + lab.real_noise("blurred by 2", x.shape, seed=0, sigma=8) - 60)
    found = ac.smooth_contours(image)
    assert np.count_nonzero(found.closed) > 250
    assert found.points[:, 0].max() < 250


def test_the_median_lets_a_faint_edge_through_specks():
    random = np.random.default_rng(0)
    specks = random.choice([-100, 0, 100], (128, 128), p=[0.05, 0.9, 0.05])
    step = scenes.step((256, 256), blur=1, dark=110, contrast=30)
    image = scenes.add_noise(step + np.kron(specks, np.ones((2, 2))), 2, seed=random)
    found = ac.smooth_contours(image, scales=2)
    line = np.column_stack([np.full(200, 127.5), np.arange(28, 228)])
    assert lab.agreement(line, found, tolerance=2) > 0.8


def _naive_merge(finer, new, radius, margin):
    """The points that `merge_planes` keeps, for open curves far from the border."""

    def along(curve, others):
        def tangents(c):
            k = np.arange(len(c))
            chords = (c[np.minimum(k + 2, k[-1])] - c[np.maximum(k - 2, 0)]) @ [1, 1j]
            return chords / abs(chords)

        hits = np.zeros(len(curve), bool)
        for other in others:
            near = np.linalg.norm(curve[:, None] - other, axis=2) <= radius
            hits |= (near & (abs((tangents(curve)[:, None] / tangents(other)).real) > 0.7)).any(1)
        return hits

    kept = [
        curve
        for curve, own in zip(finer, finer.margins, strict=True)
        if not (own < min(merging.CLEAR_MARGIN, margin) and along(curve, new).mean() >= 0.8)
    ]
    added = []
    for curve in new:
        runs, count = ndimage.label(~along(curve, kept))
        stretches = (curve[runs == run + 1] for run in range(count))
        added += [each for each in stretches if len(each) >= merging.FEWEST_NEW_POINTS]
    return kept, added


def test_merging_equals_the_naive_one():
    image = lab.load_image("astronaut")
    finer = ac.smooth_contours(image, scales=1)
    new = ac.smooth_contours(image.reshape(256, 2, 256, 2).mean(axis=(1, 3)), scales=1)
    new = new._replace(points=2 * new.points + 200.5, scales=2 * new.scales)[~new.closed]
    new = new.with_columns(margins=np.full(len(new), 3.0))
    margins = np.random.default_rng(0).uniform(0, 6, len(finer))
    finer = finer._replace(points=finer.points + 200, margins=margins)
    kept, added = _naive_merge(finer, new, 3.0, 3.0)
    assert len(kept) < len(finer) and added
    merged = merging.merge_planes([finer, new], (1000, 1000))
    np.testing.assert_array_equal(merged.points, np.concatenate(kept + added))
