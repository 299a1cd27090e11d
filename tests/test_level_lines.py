import contourpy
import numpy as np
import pytest
import shapely
from scipy import ndimage

import acontrario as ac
from acontrario import lab


def bilinear(image, points):
    return ndimage.map_coordinates(image * 1.0, points.T[::-1], order=1, mode="nearest")


@pytest.mark.parametrize("ties", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_lines_are_on_their_level_and_never_meet(seed, ties):
    image = np.random.default_rng(seed).integers(0, 6, (14, 17))
    lines = ac.level_lines(image, levels=np.arange(6) + (0 if ties else 0.37))
    np.testing.assert_allclose(
        bilinear(image, lines.points), np.repeat(lines.levels, lines.point_counts), atol=1e-9
    )
    assert all(np.diff(line, axis=0).any(axis=1).all() for line in lines)
    ends = np.array([line[[0, -1]] for line in lines[~lines.closed]]).reshape(-1, 2)
    assert ((ends < 1e-9) | (ends > np.array([16, 13]) - 1e-9)).any(axis=1).all()
    for level in set(lines.levels):
        assert shapely.MultiLineString(list(lines[lines.levels == level])).is_simple
    assert shapely.MultiLineString(list(lines)).is_simple


def test_lines_follow_the_hyperbolas():
    random = np.random.default_rng(0)
    for _ in range(300):
        cell = random.uniform(0, 1, (2, 2)) ** 3
        level = random.uniform(cell.min(), cell.max())
        lines = shapely.MultiLineString(list(ac.level_lines(cell, levels=[level])))
        x = np.linspace(0, 1, 400)
        for image, order in ((cell, 1), (cell.T, -1)):
            top, bottom = (np.interp(x, [0, 1], row) for row in image)
            y = (level - top) / (bottom - top)
            exact = np.column_stack([x, y])[(y >= 0) & (y <= 1), ::order]
            assert (shapely.distance(shapely.points(exact), lines) <= 0.05).all()


def test_same_lines_as_contourpy_where_there_is_no_saddle():
    image = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(80, 100)), 4)
    compared = 0
    for level in np.linspace(image.min(), image.max(), 14)[1:-1]:
        above = image >= level
        diagonal = above[1:, 1:] == above[:-1, :-1]
        if (
            diagonal & (above[1:, :-1] == above[:-1, 1:]) & (above[1:, 1:] != above[1:, :-1])
        ).any():
            continue
        ours, theirs = (
            ac.level_lines(image, levels=[level]),
            contourpy.contour_generator(z=image).lines(level),
        )
        assert lab.agreement(np.concatenate(theirs), ours, tolerance=1e-9) == 1
        assert (len(ours), ours.closed.sum()) == (len(theirs), ac.as_curves(theirs).closed.sum())
        assert (
            lab.distances(ours, np.concatenate(theirs)).max() < 1
        )  # the points added on hyperbolas
        compared += 1
    assert compared >= 8


def test_a_saddle_is_resolved_by_the_interpolation():
    cell = np.array([[10, 0], [0, 1]])  # its saddle is at 10/11, far below its mean of 2.75
    for level, cut_off in ((0.8, [(1, 0), (0, 1)]), (0.95, [(0, 0), (1, 1)])):
        for line in ac.level_lines(cell, levels=[level]):
            ends = line[[0, -1]]
            corner = np.rint(np.where(abs(ends[0] - 0.5) == 0.5, ends[0], ends[1]))
            assert tuple(corner) in cut_off


def test_levels(camera):
    assert ac.level_lines(camera, step=50).parameters["levels"][:5] == [50, 100, 150, 200, 250]
    assert len(set(ac.level_lines(camera).levels)) == 50
    whole, scaled = (
        ac.level_lines(camera, step=5),
        ac.level_lines(np.float32(camera / 255), step=5 / 255),
    )
    np.testing.assert_array_equal(whole.points, scaled.points)


def test_affine_contrast_changes_nothing_and_inversion_reverses(camera):
    image = camera[100:200, 200:300]
    lines = ac.level_lines(image)
    np.testing.assert_allclose(ac.level_lines(0.37 * image - 11).points, lines.points, atol=1e-6)
    assert ac.level_lines(255 - image).lengths.sum() == pytest.approx(lines.lengths.sum(), rel=1e-3)


def test_too_many_lines_are_refused_with_the_remedy():
    noise = np.random.default_rng(0).uniform(size=(300, 300))
    with pytest.raises(ValueError, match=r"over the limit.*larger step"):
        ac.level_lines(noise, step=1e-4)
    with pytest.raises(ValueError, match=r"over the limit.*larger step"):
        ac.level_lines(noise, step=1e-12)
