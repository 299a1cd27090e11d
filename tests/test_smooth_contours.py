import itertools
import warnings

import naive_contours as naive
import numpy as np
import pytest
from conftest import ROOT

import acontrario as ac
from acontrario import lab
from acontrario.lab import scenes

REFERENCE = ROOT / "tests" / "reference"


def as_set(points):
    return set(map(tuple, np.round(points, 7).tolist()))


def segment_of(contours, arc):
    curve = contours[arc["curve"]]
    size = len(curve) - contours.closed[arc["curve"]]
    return curve[np.arange(arc["first"], arc["last"] + 1) % size]


@pytest.mark.parametrize("seed", range(3))
def test_candidates_equal_the_naive_ones(camera, seed):
    random = np.random.default_rng(seed)
    top, left = random.integers(100, 400, 2)
    image = (
        camera[top : top + 50, left : left + 70] + random.integers(0, 3, (50, 70), np.uint8) // 2
    )
    links = np.concatenate([np.hstack([curve[:-1], curve[1:]]) for curve in ac.edge_curves(image)])
    assert as_set(links) == as_set(naive.edge_links(image))


def test_difference_image_equals_the_naive_one():
    for shape in ((1, 1), (3, 2), (40, 9)):
        image = np.random.default_rng(0).normal(5, 3, shape)
        np.testing.assert_allclose(
            ac.difference_image(image), image - naive.blur(image), atol=1e-12
        )


@pytest.mark.parametrize("search", ["fast", "published", "exhaustive"])
def test_every_point_lies_in_an_arc_whose_nfa_the_naive_version_confirms(search):
    image = lab.load_image("coins")[150:, 20:220]
    contours, difference = ac.smooth_contours(image, search=search), image - naive.blur(image)
    assert contours.closed.any() and not contours.closed.all()
    covered = set()
    for arc in contours.arcs:
        segment = segment_of(contours, arc)
        covered |= as_set(segment)
        assert naive.is_smooth(segment)
        np.testing.assert_array_equal([arc["start"], arc["end"]], segment[[0, -1]])
        expected = naive.apply_operator(difference, segment, arc["width"], arc["gap"])
        assert [arc[name] for name in ("n", "m", "u", "log_nfa")] == pytest.approx(
            expected, abs=1e-6
        )
        assert arc["log_nfa"] <= 0
    assert covered == as_set(contours.points)
    best = [contours[[k]].arcs["log_nfa"].min() for k in range(len(contours))]
    np.testing.assert_array_equal(contours.log_nfa, best)


def test_any_operator_equals_the_naive_one():
    random = np.random.default_rng(0)
    image = scenes.noise("uniform", (90, 120), seed=random)
    difference, compared = image - naive.blur(image), 0
    for _, (width, gap) in itertools.product(range(50), naive.OPERATORS):
        segment = random.uniform(-5, 100, 2) + random.normal(0, random.choice([2, 12]), (3, 2))
        n, m, u, log_nfa = naive.apply_operator(difference, segment, width, gap)
        if np.isfinite(log_nfa):
            operator = ac.arc_operator(image, segment=segment, width=width, gap=gap)
            assert (operator.n, operator.m, operator.u) == (n, m, u)
            assert operator.log_nfa == pytest.approx(log_nfa, abs=1e-6)
            np.testing.assert_allclose(operator.values_b, difference[*operator.pixels_b.T[::-1]])
            compared += 1
    assert compared > 100


@pytest.mark.parametrize("centre", [(32, 50), (32 + 1e-12, 50), (31.5, 49.5), (63, 20)])
def test_an_arc_centred_on_the_grid_loses_no_pixel(centre):
    image, angles = scenes.noise("uniform", (80, 64), seed=0), np.radians([-170, -130, -50])
    segment = centre + 15.3 * np.column_stack([np.cos(angles), np.sin(angles)])
    operator = ac.arc_operator(image, segment=segment)
    expected = naive.apply_operator(image - naive.blur(image), segment, operator.width, 0)
    assert (operator.n, operator.m, operator.u) == expected[:3]


@pytest.mark.parametrize("search", ["published", "exhaustive"])
def test_searches_equal_the_naive_ones(camera, search):
    image = camera[140:180, 250:290]
    candidates = ac.edge_curves(image)
    candidates = candidates[~candidates.closed & (candidates.lengths > 15)][:6]
    minimal = ac.minimal_length(image.size) if search == "published" else None
    expected = np.concatenate([naive.search(image, curve, 0, minimal) for curve in candidates])
    assert 0 < len(expected) < len(candidates.points)
    found = ac.smooth_contours(image, candidates=candidates, search=search)
    assert as_set(found.points) == as_set(expected)


def test_agreement_with_the_authors_program():
    found, theirs, extra = [], [], []
    for path in sorted(REFERENCE.glob("*.png")):
        reference = np.load(path.with_suffix(".npz"))["points"]
        contours = ac.smooth_contours(ac.read_image(path))
        found.append((lab.distances(reference, contours) <= 0.001).sum())
        extra.append(1 - lab.agreement(contours, reference, tolerance=0.001))
        theirs.append(len(reference))
    assert len(found) == 9
    assert sum(found) / sum(theirs) >= 0.99
    assert min(np.divide(found, theirs)) >= 0.97
    assert max(extra) <= 0.03


@pytest.mark.parametrize("name", ["coins", "text"])
def test_candidates_are_the_authors(name):
    theirs = np.load(REFERENCE / f"{name}.npz")
    ours = ac.edge_curves(lab.load_image(name))
    assert len(ours) == len(theirs["candidate_offsets"]) - 1
    assert lab.agreement(theirs["candidate_points"], ours, tolerance=0.001) == 1


@pytest.mark.parametrize(("epsilon", "share"), [(1, 0.99), (1e-8, 0.98), (1e5, 0.98)])
def test_fast_search_finds_what_the_exhaustive_one_does(epsilon, share):
    found = total = 0
    for image in map(lab.load_image, ["coffee", "china", "astronaut"]):
        fast, every = (
            ac.smooth_contours(image, epsilon=epsilon, search=s) for s in ("fast", "exhaustive")
        )
        assert as_set(fast.points) <= as_set(every.points)
        found, total = found + len(as_set(fast.points)), total + len(as_set(every.points))
    assert found / total >= share


def test_exhaustive_results_nest(camera):
    image = camera[100:260, 200:360]
    results = [ac.smooth_contours(image, epsilon=e, search="exhaustive") for e in (1e-9, 1e-3, 1e3)]
    assert as_set(results[0].points) < as_set(results[1].points) < as_set(results[2].points)


@pytest.mark.parametrize("kind", scenes.NOISES)
def test_noise_has_no_contour(kind):
    assert not any(len(ac.smooth_contours(scenes.noise(kind, seed=seed))) for seed in range(20))


def test_subsets_of_operators(camera):
    narrow = ac.smooth_contours(camera, widths=[np.sqrt(2)], gaps=[1])
    assert set(narrow.arcs["width"]) == {np.sqrt(2)} and set(narrow.arcs["gap"]) == {1}
    assert 0 < len(narrow.points) < len(ac.smooth_contours(camera).points)


def test_parameters_repeat_the_call(camera):
    contours = ac.smooth_contours(camera / 255, epsilon=0.01)
    assert contours.parameters["quantization"] == pytest.approx(2 / 255)
    np.testing.assert_array_equal(
        ac.smooth_contours(camera / 255, **contours.parameters).points, contours.points
    )


def test_a_loop_is_validated_across_its_start(disk):
    image = np.where(np.arange(128) > 70, disk, 30)
    (ring,) = ac.smooth_contours(disk)
    for shift in range(0, len(ring), 9):
        loop = np.roll(ring[:-1], shift, axis=0)
        (arc,) = ac.smooth_contours(image, candidates=[np.vstack([loop, loop[:1]])])
        assert (arc[:, 0] > 72).sum() == (ring[:-1, 0] > 72).sum()


@pytest.mark.parametrize("spacing", [0.05, 1, 10])
def test_own_candidates_at_any_spacing(spacing):
    rows = np.arange(110, 10 - 1e-9, -spacing)
    upward = np.column_stack([np.full(len(rows), 63.5), rows])
    found = ac.smooth_contours(scenes.step(), candidates=[upward[::-1], [[np.nan, 0]], upward])
    assert found.sources.tolist() == [2] and found.lengths[0] == pytest.approx(100)


def test_work_grows_with_the_length_of_borderline_chains():
    def tested(width):
        waves = scenes.wavy_stripes((96, width), period=30, contrast=20, dark=100)
        return ac.smooth_contours(scenes.add_noise(waves, 2, seed=0)).statistics["arcs_tested"]

    assert 0 < tested(8000) < 2 * 8 * tested(1000)


def test_a_label_image_is_explained():
    labels = np.repeat([0, 1, 2], 30) * np.ones((60, 1), int)
    with pytest.warns(UserWarning, match="quantization=0"):
        assert len(ac.smooth_contours(labels)) == 0
    assert len(ac.smooth_contours(labels, quantization=0)) >= 2


def test_labels_that_would_be_lost_are_explained():
    labels = np.kron(np.arange(1, 10).reshape(3, 3), np.pad(np.ones((40, 40), int), 10))
    with pytest.warns(UserWarning, match="quantization=0"):
        ac.smooth_contours(labels)
    assert len(ac.smooth_contours(labels, quantization=0)) == 9
    with warnings.catch_warnings(action="error"):
        ac.smooth_contours(np.rint(scenes.disk(dark=0, contrast=20)))
