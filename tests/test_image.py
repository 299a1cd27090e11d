"""What every detector shares: counts, fill values, the noise model and the pyramid."""

import dask.array
import numpy as np
import pytest
from conftest import assert_same, radii
from scipy import ndimage

import acontrario as ac
from acontrario import lab
from acontrario.image.blur import SIGMA
from acontrario.image.checking import check_image
from acontrario.image.median import median_filtered
from acontrario.image.noise import Noise, measure_noise, sample_patches
from acontrario.image.profiles import mean_profiles
from acontrario.image.pyramid import Octave, halve
from acontrario.lab import scenes


@pytest.mark.parametrize("shape", [(2, 2), (9, 11), (40, 6, 3), (301, 300)])
def test_halving_equals_the_naive_one(shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    expected = image.astype(float)
    for axis in (0, 1):
        expected = ndimage.correlate1d(expected, np.array([1, 3, 3, 1]) / 8, axis, mode="nearest")
    np.testing.assert_array_equal(halve(image, 2), expected[1::2, 1::2])


@pytest.mark.parametrize("shape", [(1, 1), (3, 7), (300, 301)])
def test_the_median_equals_the_naive_one(shape):
    plane = np.random.default_rng(0).integers(0, 99, shape).astype(np.float32)
    expected = ndimage.median_filter(plane, 5, mode="nearest")
    expected = ndimage.correlate(expected, np.outer([1, 2, 1], [1, 2, 1]) / 16, mode="nearest")
    np.testing.assert_array_equal(median_filtered(Octave(plane, plane.size), 2).plane, expected)


def test_missing_pixels_do_not_spread_through_the_pyramid():
    plane = np.full((40, 40), 7, np.float32)
    plane[5, 5] = plane[:, 30:] = np.nan
    first = Octave(plane, int(np.isfinite(plane).sum()))
    np.testing.assert_array_equal(median_filtered(first, 1).plane, plane)
    second = first.halved(1)
    assert second.valid_pixels == 20 * 15 and np.allclose(second.plane[:, :15], 7)


def test_profiles_equal_the_naive_ones():
    plane = np.random.default_rng(0).normal(size=(30, 30)).astype(np.float32)
    points = np.linspace((5, 8), (20.2, 19.4), 20)
    beside = [points[::3] + distance * np.array([-0.6, 0.8]) for distance in (-2, 0.5)]
    expected = [ndimage.map_coordinates(plane, each.T[::-1], order=1).mean() for each in beside]
    found = mean_profiles(plane, ac.as_curves(points), (-2, 0.5))
    np.testing.assert_allclose(found[0], expected, atol=1e-5)


@pytest.mark.parametrize("blur", [0, 0.7, 1, 2])
def test_noise_is_measured_through_shading_and_edges(blur):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(512, 512)), blur)
    noise *= 10 / noise.std()
    plane = noise + scenes.grid(noise.shape)[0] / 3 + scenes.step(noise.shape, angle=0.3)
    measured = measure_noise(plane.astype(np.float32))
    d = noise - ndimage.gaussian_filter(noise, 1)
    assert measured.spread == pytest.approx(d.std(), rel=0.05)
    assert measured.correlation == pytest.approx((d[1:] * d[:-1]).mean() / d.var(), abs=0.03)
    assert measured.sigma == pytest.approx(10, rel=0.15)
    assert measured.blur == pytest.approx(blur, abs=0.3)


def test_the_patches_equal_the_naive_ones(camera):
    plane = camera[100:116, 200:216].astype(np.float32)
    patches = sample_patches(plane)
    d = (plane - ndimage.gaussian_filter(plane, SIGMA, radius=4))[4:12, 4:12]
    np.testing.assert_allclose(patches.d[0, :, 0], d.ravel(), atol=1e-3)
    assert patches.deviations[0, 0] == pytest.approx(np.sqrt(np.mean(d**2)), rel=1e-4)
    signs = np.sign(d)
    assert patches.agreements[0, 0] == sum((s[1:] * s[:-1]).sum() for s in (signs, signs.T))
    assert patches.pairs[0, 0] == 2 * 8 * 7
    a, b, c, e = (plane[y : y + 15, x : x + 15].ravel() for y in (0, 1) for x in (0, 1))
    values, weights = a + b + c + e, (e - a) ** 2 + (c - b) ** 2
    steep = np.cov(values, aweights=weights, bias=True)
    assert patches.variance_ratios[0, 0] == pytest.approx(steep / values.var(), rel=1e-4)


def test_noise_is_the_same_after_a_flip_and_a_drawing_has_none(camera, disk):
    plane = camera[:333].astype(np.float32)
    for other in (plane.T, plane[::-1], 255 - plane):
        assert measure_noise(other) == pytest.approx(tuple(measure_noise(plane)), rel=1e-4)
    for flat in (disk, np.full((50, 50), np.nan), np.zeros((0, 4))):
        assert measure_noise(flat.astype(np.float32)) == Noise()


@pytest.mark.parametrize("color", [False, True])
@pytest.mark.parametrize("quality", [10, 20, 30, 40])
def test_the_bands_of_a_compressed_sky_are_not_labels(quality, color):
    for seed in range(6):
        sky = lab.jpeg_sky((256, 256), seed=seed, quality=quality, sigma=seed, color=color)
        assert check_image(sky[3:, 5:], color=color).step == 1


def _voronoi(count):
    x, y = scenes.grid((300, 300))
    sites = np.random.default_rng(0).uniform(0, 300, (count, 2))
    return np.argmin(np.hypot(x[..., None] - sites[:, 0], y[..., None] - sites[:, 1]), axis=2)


@pytest.mark.parametrize(
    "labels",
    [
        np.repeat([0, 1, 2], 30) * np.ones((60, 1), int),
        np.kron(np.arange(1, 10).reshape(3, 3), np.pad(np.ones((40, 40), int), 10)),
        np.kron(np.arange(100, 125, dtype=np.uint8).reshape(5, 5), np.ones((50, 50), np.uint8)),
        _voronoi(5),
        _voronoi(20) + 1,
    ],
)
def test_every_border_of_a_label_image_is_found(labels):
    across = np.argwhere(np.diff(labels[4:-4], axis=1))[:, ::-1] + (0.5, 4)
    down = np.argwhere(np.diff(labels[:, 4:-4], axis=0))[:, ::-1] + (4, 0.5)
    borders, found = np.vstack([across, down]), ac.smooth_contours(labels)
    assert lab.agreement(borders, found, tolerance=3) > 0.95
    assert lab.agreement(found, borders, tolerance=3) > 0.99


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("slope", [0.05, 0.2, 1])
def test_a_clean_ramp_has_no_contour(slope):
    x, y = scenes.grid((200, 200))
    ramp = np.rint(20 + slope * (x + 0.1 * y))
    assert len(ac.smooth_contours(ramp)) == len(ac.smooth_contours(scenes.soft_cone())) == 0
    with_disk = ac.smooth_contours(np.where(scenes.disk(x.shape) > 130, 0, ramp))
    assert abs(radii(with_disk.points) - 30.3).max() < 1


@pytest.mark.parametrize("fill", [-9999, -32768, 99999, -3.4028235e38, 9.96921e36])
def test_a_column_of_an_undeclared_fill_value_is_missing(disk, detector, fill):
    terrain = np.float32(500 + disk / 4 + np.random.default_rng(0).normal(0, 0.3, disk.shape))
    void = np.broadcast_to(np.arange(128) == 10, disk.shape)
    assert_same(detector(np.where(void, np.float32(fill), terrain)), detector(terrain, mask=~void))


def test_any_other_lone_value_is_a_picture_and_hides_nothing(disk):
    terrain = 2000 + disk / 10 + np.random.default_rng(0).normal(0, 0.1, disk.shape)
    terrain[:, :10] = 0
    found = ac.smooth_contours(terrain)
    assert sorted(found.closed) == [False, True]
    assert len(ac.smooth_contours(np.where(disk > 130, 9999, 0))) == 1


def test_a_dask_array_keeps_its_mask(disk):
    masked = np.ma.masked_array(disk, np.broadcast_to(np.arange(128) < 50, disk.shape))
    lazy = dask.array.from_array(masked, chunks=64, asarray=False)
    assert_same(ac.smooth_contours(lazy), ac.smooth_contours(masked))
