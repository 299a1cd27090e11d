"""Smooth Contours on one plane: the kernels against `paper.py`, and both against the authors."""

import functools
import itertools

import numpy as np
import pytest
from conftest import ROOT
from scipy import stats

import acontrario as ac
from acontrario import lab
from acontrario.detectors.smooth_contours import paper
from acontrario.detectors.smooth_contours.fast import chains
from acontrario.detectors.smooth_contours.operator import lay_operator
from acontrario.detectors.smooth_contours.plane import Settings, detect_in_plane
from acontrario.lab import scenes

REFERENCE = ROOT / "tests" / "reference"
OPERATORS = list(itertools.product(paper.WIDTHS, paper.GAPS))
SETTINGS = Settings(0.0, 2 * paper.OFFSET, 0b111111, "fast", 1)

detect = functools.partial(ac.smooth_contours, scales=1, color=False)


def as_set(points):
    return set(map(tuple, np.round(points, 7).tolist()))


def segment_of(contours, arc):
    curve = contours[arc["curve"]]
    size = len(curve) - contours.closed[arc["curve"]]
    return curve[np.arange(arc["first"], arc["last"] + 1) % size]


def difference_of(image):
    return image - paper.gaussian_filter(image)


def printed_operator(difference, segment, width, gap):
    """n, m, U and log10 NFA, as the paper computes them."""
    arc = paper.circular_arc(segment @ [1, 1j])
    a, b = paper.arc_rings(arc, width, gap, difference)
    u = paper.mann_whitney_u(a + 2 * paper.OFFSET, b)
    return len(a), len(b), u, paper.arc_log_nfa(arc, width, gap, difference, 2)


def test_the_paper_has_its_printed_numbers():
    assert pytest.approx(0.9992, abs=5e-5) == paper.SIGMA
    assert pytest.approx(0.616793, abs=5e-7) == paper.OFFSET
    assert paper.W == 6
    a, b = np.random.default_rng(0).normal([[0], [1]], 1, (2, 30))
    expected = stats.mannwhitneyu(b, a, alternative="greater", use_continuity=False)
    assert paper.mann_whitney_u(a, b) == expected.statistic
    assert 10 ** paper.log_p_value(expected.statistic, 30, 30) == pytest.approx(expected.pvalue)


@pytest.mark.parametrize("seed", range(3))
def test_candidates_are_the_papers(camera, seed):
    random = np.random.default_rng(seed)
    top, left = random.integers(100, 350, 2)
    # Tall enough to be cut into two bands.
    image = camera[top : top + 140, left : left + 30] + (random.random((140, 30)) < 1 / 3)
    expected, found = paper.chained_edge_curves(paper.gaussian_filter(image)), ac.edge_curves(image)
    assert [len(curve) for curve in found] == [len(curve) for curve in expected]
    np.testing.assert_allclose(found.points @ [1, 1j], np.concatenate(expected), rtol=0, atol=1e-4)


def test_bands_leave_no_trace_in_the_candidates(camera, monkeypatch):
    monkeypatch.setattr(chains, "BAND_ROWS", 10_000)
    whole = ac.edge_curves(camera)
    monkeypatch.setattr(chains, "BAND_ROWS", 7)
    banded = ac.edge_curves(camera, workers=2)
    np.testing.assert_array_equal(banded.points, whole.points)
    np.testing.assert_array_equal(banded.offsets, whole.offsets)


def test_bands_that_disagree_share_no_point(camera, monkeypatch):
    monkeypatch.setattr(chains, "BAND_ROWS", 7)
    monkeypatch.setattr(chains, "MARGIN", 2)
    curves = ac.edge_curves(camera)
    assert len(np.unique(curves.points, axis=0)) == len(curves.points) - curves.closed.sum()


def test_difference_image_is_the_papers():
    for shape in ((1, 1), (3, 2), (40, 9)):
        image = np.random.default_rng(0).normal(5, 3, shape)
        np.testing.assert_allclose(ac.difference_image(image), difference_of(image), atol=1e-12)


@pytest.mark.parametrize("search", ["fast", "published", "exhaustive"])
def test_every_point_lies_in_an_arc_whose_nfa_the_paper_confirms(search):
    image = lab.load_image("coins")[150:, 20:220]
    contours, _ = detect_in_plane(image, image.size, SETTINGS._replace(search=search))
    assert contours.closed.any() and not contours.closed.all()
    covered, difference = set(), difference_of(image)
    for arc in contours.arcs:
        segment = segment_of(contours, arc)
        covered |= as_set(segment)
        assert paper.is_smooth(segment @ [1, 1j])
        np.testing.assert_array_equal([arc["start"], arc["end"]], segment[[0, -1]])
        expected = printed_operator(difference, segment, arc["width"], arc["gap"])
        assert [arc[name] for name in ("n", "m", "u", "log_nfa")] == pytest.approx(
            expected, abs=1e-6
        )
        assert arc["log_nfa"] <= 0
    assert covered == as_set(contours.points)
    best = [contours[[k]].arcs["log_nfa"].min() for k in range(len(contours))]
    np.testing.assert_array_equal(contours.log_nfa, best)


def test_any_operator_is_the_papers():
    random = np.random.default_rng(0)
    image = scenes.noise("uniform", (90, 120), seed=random)
    difference, compared = difference_of(image), 0
    for _, (width, gap) in itertools.product(range(50), OPERATORS):
        segment = random.uniform(-5, 100, 2) + random.normal(0, random.choice([2, 12]), (3, 2))
        n, m, u, log_nfa = printed_operator(difference, segment, width, gap)
        if np.isfinite(log_nfa):
            operator = ac.arc_operator(image, segment=segment, width=width, gap=gap)
            assert (operator.n, operator.m, operator.u) == (n, m, u)
            assert operator.log_nfa == pytest.approx(log_nfa, abs=1e-6)
            expected = difference[*operator.pixels_b.T[::-1]]
            np.testing.assert_allclose(operator.values_b, expected, atol=1e-4)
            compared += 1
    assert compared > 100


@pytest.mark.parametrize("centre", [(32, 50), (32 + 1e-12, 50), (31.5, 49.5), (63, 20)])
def test_an_arc_centred_on_the_grid_loses_no_pixel(centre):
    image, angles = scenes.noise("uniform", (80, 64), seed=0), np.radians([-170, -130, -50])
    segment = centre + 15.3 * np.column_stack([np.cos(angles), np.sin(angles)])
    operator = ac.arc_operator(image, segment=segment)
    expected = printed_operator(difference_of(image), segment, operator.width, 0)
    assert (operator.n, operator.m, operator.u) == expected[:3]


@pytest.mark.parametrize("holes", [0, 0.03])
def test_an_operator_laid_on_a_window_is_the_detectors(camera, holes):
    missing = np.random.default_rng(0).random((200, 200)) < holes
    plane, valid = np.where(missing, np.nan, camera[60:260, 150:350]), np.count_nonzero(~missing)
    settings = SETTINGS._replace(sharp_tail=True, log_planes=1.0)
    contours, _ = detect_in_plane(plane, valid, settings)
    assert len(contours.arcs) > 20
    for arc in contours.arcs:
        operator = lay_operator(plane, valid, settings, segment_of(contours, arc))
        for name in ("width", "gap", "n", "m", "u", "log_nfa"):
            assert getattr(operator, name) == arc[name]


def test_a_rejection_gives_the_reason_that_fits_its_numbers():
    def reason(contrast, noise, length):
        step = np.where(np.arange(128) < 64, 100, 100 + contrast) * np.ones((128, 1))
        image, segment = scenes.add_noise(step, noise, seed=0), [(63.5, 5 + length), (63.5, 5)]
        return ac.arc_operator(image, segment=segment, width=2, quantization=2).rejection()

    assert reason(-20, 2, 30).startswith("B is not the brighter side")
    assert reason(1, 0, 30).startswith("no step above the offset")
    assert reason(10, 10, 60).startswith("too faint")
    assert reason(12, 2, 12).startswith("too short for its contrast")
    short = reason(100, 0, 8)
    assert short.startswith("too short: B wins 100%")
    needed = int(short.split()[-2])
    assert reason(100, 0, needed) is None and reason(100, 0, needed - 3) is not None


def test_the_published_search_is_the_papers(camera):
    image = camera[130:190, 240:300]
    expected = paper.smooth_contours(image)
    found = ac.smooth_contours(image, search="published")
    assert [len(curve) for curve in found] == [len(curve) for curve in expected] != []
    np.testing.assert_allclose(found.points @ [1, 1j], np.concatenate(expected), rtol=0, atol=1e-4)


def test_the_exhaustive_search_finds_every_meaningful_segment(camera):
    image = camera[140:180, 250:290]
    candidates, difference = ac.edge_curves(image), difference_of(image)
    candidates = candidates[~candidates.closed & (candidates.lengths > 15)][:6]
    expected = set()
    for curve in candidates:
        for i, j in itertools.combinations(range(len(curve)), 2):
            points, segment = as_set(curve[i : j + 1]), curve[i : j + 1] @ [1, 1j]
            is_new = not points <= expected and paper.is_smooth(segment)
            if is_new and paper.is_meaningful(paper.circular_arc(segment), difference, 2, 1):
                expected |= points
    assert 0 < len(expected) < len(candidates.points)
    settings = SETTINGS._replace(search="exhaustive")
    assert as_set(detect_in_plane(image, image.size, settings, candidates)[0].points) == expected


def test_a_step_just_above_q_is_not_left_out_as_weak():
    step = np.repeat([[0.0, 1.0]], 64, axis=1).repeat(128, axis=0)
    assert len(detect_in_plane(2.1 * step, step.size, SETTINGS)[0].points) == 124
    assert len(detect_in_plane(1.9 * step, step.size, SETTINGS)[0].points) == 0


def test_agreement_with_the_authors_program():
    found, theirs, extra = [], [], []
    for path in sorted(REFERENCE.glob("*.png")):
        reference = np.load(path.with_suffix(".npz"))["points"]
        contours = detect(ac.read_image(path))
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
        fast, every = (detect(image, epsilon=epsilon, search=s) for s in ("fast", "exhaustive"))
        assert as_set(fast.points) <= as_set(every.points)
        found, total = found + len(as_set(fast.points)), total + len(as_set(every.points))
    assert found / total >= share


def test_exhaustive_results_nest(camera):
    image = camera[100:260, 200:360]
    results = [detect(image, epsilon=e, search="exhaustive") for e in (1e-9, 1e-3, 1e3)]
    assert as_set(results[0].points) < as_set(results[1].points) < as_set(results[2].points)


@pytest.mark.parametrize("kind", scenes.NOISES)
def test_noise_has_no_contour(kind):
    assert not any(len(detect(scenes.noise(kind, seed=seed))) for seed in range(20))


def test_subsets_of_operators(camera):
    narrow = detect(camera, widths=[np.sqrt(2)], gaps=[1])
    assert set(narrow.arcs["width"]) == {np.sqrt(2)} and set(narrow.arcs["gap"]) == {1}
    assert 0 < len(narrow.points) < len(detect(camera).points)


def test_parameters_repeat_the_call(camera):
    contours = detect(camera / 255, epsilon=0.01)
    assert contours.parameters["quantization"] == pytest.approx(2 / 255)
    np.testing.assert_array_equal(
        detect(camera / 255, **contours.parameters).points, contours.points
    )


def test_a_loop_is_validated_across_its_start(disk):
    image = np.where(np.arange(128) > 70, disk, 30)
    (ring,) = detect(disk)
    for shift in range(0, len(ring), 9):
        loop = np.roll(ring[:-1], shift, axis=0)
        (arc,) = detect(image, candidates=[np.vstack([loop, loop[:1]])])
        assert (arc[:, 0] > 72).sum() == (ring[:-1, 0] > 72).sum()


@pytest.mark.parametrize("spacing", [0.05, 1, 10])
def test_own_candidates_at_any_spacing(spacing):
    rows = np.arange(110, 10 - 1e-9, -spacing)
    upward = np.column_stack([np.full(len(rows), 63.5), rows])
    found = detect(scenes.step(), candidates=[upward[::-1], [[np.nan, 0]], upward])
    assert found.sources.tolist() == [2] and found.lengths[0] == pytest.approx(100)


def test_work_grows_with_the_length_of_borderline_chains():
    def tested(width):
        waves = scenes.wavy_stripes((96, width), period=30, contrast=20, dark=100)
        return detect(scenes.add_noise(waves, 2, seed=0)).statistics["arcs_tested"]

    assert 0 < tested(8000) < 2 * 8 * tested(1000)
