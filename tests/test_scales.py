"""Scales and colour."""

import math

import numpy as np
import pytest
from conftest import radii

import acontrario as ac
from acontrario import lab
from acontrario.image.checking import REC_601
from acontrario.lab import scenes


def isoluminant(left, change):
    """Red on one side and green on the other, of the same luminance."""
    return 128 + change * (left[..., None] - 0.5) * np.array([1, -REC_601[0] / REC_601[1], 0])


def test_a_blurred_step_is_found_once_and_in_place():
    image = scenes.add_noise(
        scenes.step((256, 256), blur=5, dark=80, contrast=100, shift=3), 8, seed=0
    )
    assert len(ac.smooth_contours(image)) == 0
    found = ac.smooth_contours(image, scales=4)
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
    rgb = np.dstack([disk] * 3)
    plain = ac.smooth_contours(rgb).log_nfa[0]
    for options, planes in (
        ({"scales": 2}, 2),
        ({"color": True}, 3),
        ({"scales": 3, "color": True}, 9),
    ):
        assert ac.smooth_contours(rgb, **options).log_nfa[0] - plain == pytest.approx(
            math.log10(planes)
        )


def test_an_isoluminant_edge():
    image = scenes.add_noise(isoluminant(scenes.disk(dark=0, contrast=1), 120), 2, seed=0)
    assert len(ac.smooth_contours(image)) == 0
    found = ac.smooth_contours(image, color=True)
    assert found.closed.tolist() == [True] and abs(radii(found.points) - 30.3).max() < 0.3
    soft = scenes.add_noise(
        isoluminant(scenes.step((256, 256), blur=5, dark=0, contrast=1), 120), 8, seed=0
    )
    assert len(ac.smooth_contours(soft, color=True)) == 0
    assert ac.smooth_contours(soft, color=True, scales=3).lengths.sum() > 200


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
    plain = ac.smooth_contours(lab.load_image("astronaut", color=True))
    assert lab.agreement(plain, found, tolerance=2) > 0.95
