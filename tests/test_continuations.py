import itertools
import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

import acontrario as ac
from acontrario import lab
from acontrario.detectors.continuations import paper
from acontrario.detectors.continuations.fast import clusters
from acontrario.geometry.sampling import map_samples, prepare_sampling
from acontrario.lab import scenes
from acontrario.nfa.runs import maximal_runs


def random_curves(seed):
    """Open and closed curves with smooth stretches, corners and U-turns."""
    random, curves = np.random.default_rng(seed), []
    for closed in (False, True, False, True):
        turns = random.normal(0, random.choice([0.03, 0.15]), random.integers(25, 60))
        kinks = random.uniform(size=len(turns)) < 0.06
        turns[kinks] = random.choice([1.2, -1.7, 3.1], kinks.sum())
        points = np.cumsum(random.uniform(0.6, 1.2, len(turns)) * np.exp(1j * np.cumsum(turns)))
        curves.append(np.append(points, points[: int(closed)]).view(float).reshape(-1, 2))
    return curves


def rows_of(*columns):
    return np.array(sorted(zip(*columns, strict=True)), float)


def definition_3(p, closed, tests):
    """Every run against every other, as {items: log NFA}."""
    size, runs = len(p), {}
    for first in range(size):
        for count in range(1, size + 1 if closed else size - first + 1):
            items = frozenset(k % size for k in range(first, first + count))
            log_nfa = math.log10(tests) + count * math.log10(max(p[k] for k in items))
            if log_nfa <= 0:
                runs[items] = log_nfa
    return {
        items: log_nfa
        for items, log_nfa in runs.items()
        if all(log_nfa <= other for inner, other in runs.items() if inner < items)
        and all(log_nfa < other for outer, other in runs.items() if items < outer)
    }


@pytest.mark.parametrize("closed", [False, True])
def test_maximal_runs_equal_definition_3_with_ties(closed):
    random, total = np.random.default_rng(0), 0
    for _ in range(300):
        p = random.choice([0.01, 0.1, 0.1, 0.3, 0.8, np.inf], random.integers(2, 14))
        laid_out = np.append(p, p[: int(closed)])
        runs = maximal_runs(laid_out, np.array([0, len(laid_out)]), np.array([closed]), 2.0, 0.0)
        found = {
            frozenset((run["first"] + np.arange(run["count"])) % len(p)): run["log_nfa"]
            for run in runs
        }
        expected = {
            frozenset((first + np.arange(n)) % len(p)): log_nf
            for first, n, log_nf in paper.maximal_meaningful(p, closed, 100, 1)
        }
        assert found == pytest.approx(expected)
        assert expected == pytest.approx(definition_3(p, closed, 100))
        total += len(found)
        assert all(not a & b for a, b in itertools.combinations(found, 2))  # Proposition 2
    assert total > 100


@pytest.mark.parametrize("precision", [0.1, 1e-9])
@pytest.mark.parametrize("seed", range(6))
def test_continuations_equal_the_definitions(seed, precision):
    curves = [curve + 1e-3 * np.sin(7 * curve) for curve in random_curves(seed)]
    options = {"delta": 2.0, "epsilon": 10.0, "precision": precision}
    good, expected = (
        ac.good_continuations(curves, split=False, **options),
        sorted(
            (g.source, g.samples, g.log_nf) for g in paper.good_continuations(curves, **options)
        ),
    )
    assert expected
    np.testing.assert_allclose(
        rows_of(good.sources, good.sample_counts, good.log_nfa),
        expected,
        atol=1e-5 if precision > 0.01 else 1e-2,
    )


@pytest.mark.parametrize(("exponent", "fixed"), [("corrected", 2), ("published", 0)])
def test_breakings_equal_the_definitions(exponent, fixed):
    kinds = set()
    for curves in map(random_curves, range(15)):
        found = ac.breakings(
            curves, delta=2, epsilon=3, exponent=exponent, clear=False, merge=False
        )
        rows = rows_of(found.sources, found.log_nfa.round(6), found.sizes, found.is_terminator)
        expected = [
            (b.source, round(b.log_nf, 6), 2 * b.size, b.is_terminator)
            for b in paper.breakings(curves, epsilon=3, precision=0.1, fixed_angles=fixed)
        ]
        np.testing.assert_allclose(rows, np.array(sorted(expected)), atol=2e-6)
        kinds |= set(found.is_terminator)
    assert kinds == {True, False}


def test_the_published_method_is_the_paper_with_its_clearing(camera):
    image = camera[120:168, 240:300] + np.random.default_rng(0).uniform(-0.3, 0.3, (48, 60))
    lines = ac.level_lines(image, step=15)
    continuations, cleared = paper.detect(lines)
    good = ac.good_continuations(lines, published=True)
    expected = sorted((each.source, each.samples, each.log_nf) for each in continuations)
    np.testing.assert_allclose(rows_of(good.sources, good.sample_counts, good.log_nfa), expected)
    raw, grouped = paper.breakings(lines), paper.drop_isolated(cleared, 2)
    assert len(raw) > len(cleared) > len(grouped) > 0
    for kept, options in (
        (raw, {"clear": False}),
        (cleared, {}),
        (grouped, {"drop_isolated": True}),
    ):
        found = ac.breakings(lines, published=True, **options)
        np.testing.assert_allclose(
            rows_of(found.sources, *found.points.T, found.is_terminator),
            sorted((b.source, b.point.real, b.point.imag, b.is_terminator) for b in kept),
        )


def test_averaged_samples_are_the_means_of_the_curve():
    curves = random_curves(0)
    sampling = prepare_sampling(ac.as_curves(curves), 1.5, None, 1)
    for samples in map_samples(lambda samples: samples, sampling, 2, 1, scales=3):
        assert len(samples.curves) >= 3
        for row, index in enumerate(samples.curves):
            C = paper.SampledCurve(curves[index], 1.5 * 2**samples.scale)
            within = (np.arange(2000) + 0.5) / 2000 - (0.5 if C.closed else 0)
            means = C(np.arange(C.L)[:, None] + within).mean(axis=1)
            vertices = samples.vertices[samples.offsets[row] :][: C.L]
            shift = abs(means - vertices[0]).argmin()  # a loop may start at another vertex
            np.testing.assert_allclose(vertices, np.roll(means, -shift), atol=1e-5)


def naive_merge(rows, levels, delta, needed, log_tests):
    """The clusters of breakings in an image, best first, as (x, y, log NFA)."""
    corners, axes = rows["corner"], np.exp(1j * rows["direction"])
    free, hidden, found = np.ones(len(rows), bool), np.zeros(len(rows), bool), []
    u_turns = (abs(rows["turn"]) > np.radians(150)) | (rows["is_terminator"] > 0)
    full_votes = np.where(u_turns, 0.55, 1 + (rows["log_nfa"] <= -log_tests))

    def within(centre, radius):
        return free & (abs(corners - centre) <= radius)

    def members_of(centre, radius):
        offsets = (corners - centre) / axes
        pointing = offsets.imag**2 <= slack**2 + 0.2 * offsets.real**2
        return searched & within(centre, radius) & pointing

    def centre_of(centre, radius):
        for _ in range(4):
            # Each member asks for the centre to be on its bisector and, less firmly, at its corner.
            members = members_of(centre, radius)
            normals = np.concatenate([1j * axes[members], math.sqrt(0.2) * axes[members]])
            targets = (np.tile(corners[members], 2) * normals.conj()).real
            if members.any():
                centre = complex(*np.linalg.lstsq(normals.view(float).reshape(-1, 2), targets)[0])
        return centre

    for index, best in enumerate(rows):
        if hidden[index]:
            continue
        core = np.clip(best["delta"] / 8, delta, 2 * delta)
        fan = 1 if best["width"] else min(1 / math.cos(best["turn"] / 2), 2)
        searched, slack = within(best["corner"], 4 * core), core + best["width"] / 2
        centre, radius = centre_of(best["corner"], fan * core), fan * core
        voters = np.flatnonzero(searched)
        offsets = (corners[voters] - centre) / axes[voters] / (core / 2)
        votes = full_votes[voters] * np.exp(-(offsets.imag**2 + 0.2 * offsets.real**2) / 2)
        by_level = votes * (levels[voters] == np.unique(levels[voters])[:, None])
        enough = voters[np.maximum.accumulate(by_level, axis=1).sum(axis=0) >= needed - 0.5]
        if not len(enough):
            hidden |= members_of(centre, radius)
            continue
        searched = within(centre, 1.5**7 * radius)
        for _ in range(7):
            inside, *rings = (set(levels[members_of(centre, 1.5**k * radius)]) for k in range(3))
            if len(rings[0] - inside) < 2 and len(rings[1] - inside) < 4:
                break
            radius *= 1.5
            centre = centre_of(centre, radius)
        reach = max(radius, 2 * core + best["width"] / 2) if best["width"] else radius
        hidden |= members_of(centre, reach) | (searched & within(centre, rows["delta"]))
        free &= ~members_of(centre, radius)
        found.append((centre.real, centre.imag, rows["log_nfa"][max(enough[0], index)]))
    return found


def test_clusters_equal_their_plain_definition(monkeypatch):
    calls, merge = [], clusters.merge
    monkeypatch.setattr(
        clusters,
        "merge",
        lambda rows, *more: calls.append((rows, *more)) or merge(rows.copy(), *more),
    )
    lines = ac.level_lines(lab.load_image("rocket")[150:, :250])
    found = ac.breakings(lines)
    ((rows, _, needed, log_tests),) = calls
    expected = naive_merge(rows, lines.levels[rows["curve"]], 2, needed, log_tests)
    assert len(rows) > 10 * len(expected) > 200
    np.testing.assert_allclose(rows_of(*found.points.T, found.log_nfa), sorted(expected))


def test_proposition_1():
    def log_nfa(turn, samples):
        arc = np.cumsum(np.exp(1j * turn * np.arange(samples + 1))).view(float).reshape(-1, 2)
        good = ac.good_continuations(arc, delta=1, split=False)
        return good.log_nfa[0] - math.log10(good.statistics["subcurves"])

    assert log_nfa(0.15, 20) < log_nfa(0.25, 20) < log_nfa(0.25, 12)
    assert log_nfa(0.25, 20) == pytest.approx(19 * math.log10(0.25 / math.pi))


def test_results_nest_as_epsilon_falls(camera):
    lines = ac.level_lines(camera[50:350, 150:450])
    for detect in (ac.good_continuations, ac.breakings):
        widest = detect(lines, epsilon=1e3)
        for log_epsilon in (1, 0, -3):
            result = detect(lines, epsilon=10.0**log_epsilon)
            assert 0 < len(result) < len(widest)
            np.testing.assert_array_equal(
                result.points, widest[widest.log_nfa <= log_epsilon].points
            )


def test_detections_lie_on_their_source(camera):
    import shapely

    lines = ac.level_lines(camera[50:200, 150:300], step=20)
    good = ac.good_continuations(lines, delta=2)
    np.testing.assert_array_equal(good.levels, lines.levels[good.sources])
    for piece, source, count in zip(good, good.sources, good.sample_counts, strict=True):
        assert (
            shapely.distance(shapely.points(piece), shapely.LineString(lines[source])).max() < 1e-9
        )
        assert 2 * count - 1e-6 <= shapely.LineString(piece).length <= 2 * (count + 1)


@pytest.mark.parametrize("kind", scenes.NOISES[:4])
def test_white_noise_gives_at_most_epsilon_detections(kind):
    maps = [ac.level_lines(scenes.noise(kind, (160, 160), seed=seed)) for seed in range(12)]
    for detect in (ac.good_continuations, ac.breakings):
        assert np.mean([len(detect(lines)) for lines in maps]) <= 1


def test_the_published_settings_fail_in_noise():
    lines = ac.level_lines(scenes.noise("black and white", seed=0))
    assert len(ac.good_continuations(lines, precision=None)) > 1
    lines = ac.level_lines(scenes.noise("faint gaussian", seed=0))
    assert len(ac.good_continuations(lines, delta=1, precision=0.1)) > 1
    assert len(ac.breakings(lines, published=True, precision=0.1, clear=False)) > 1


@pytest.mark.parametrize("sides", [3, 4, 5, 6])
def test_every_vertex_of_a_polygon_is_found_once(sides):
    for seed, rotation in enumerate(np.linspace(0, np.pi / 2, 7)):
        vertices = scenes.regular_polygon(sides, rotation=rotation)
        image = scenes.add_noise(
            scenes.paint(np.full((256, 256), 70.0), vertices, 180), 3, seed=seed
        )
        found = ac.breakings(ac.level_lines(image))
        assert len(found) == len(found.corners) == sides
        assert lab.distances(vertices, found).mean() < 0.5
        np.testing.assert_allclose(found.angles, 2 * np.pi / sides, atol=0.12)


def test_a_t_junction_is_one_corner():
    image = np.full((100, 100), 200.0)
    image[50:, :50], image[50:, 50:] = 40, 120
    found = ac.breakings(ac.level_lines(scenes.degrade(image, blur=0.6)))
    assert len(found) == len(found.corners) == 1
    np.testing.assert_allclose(found[0], (49.5, 49.5), atol=0.7)


def test_clearing_isolation_and_splitting():
    square = np.array([(0, 0), (60, 0), (60, 60), (0, 60), (0, 0)])
    assert len(ac.breakings(square, delta=2, drop_isolated=True)) == 0
    assert len(ac.breakings([square, square + 0.1], delta=2, drop_isolated=True)) == 4
    hairpin = [(0, 0), (60, 0), (60, 0.5), (0, 0.5)]
    assert ac.breakings(hairpin, delta=2).is_terminator.tolist() == [True]
    continued = [hairpin, [(62, 0), (120, 0)]]
    assert len(ac.breakings(continued, delta=2)) == 0
    assert len(ac.breakings(continued, delta=2, clear=False)) == 1
    bend = [(0, 0), (60, 0), (120, 20)]
    assert [len(ac.good_continuations(bend, delta=2, split=split)) for split in (True, False)] == [
        2,
        1,
    ]


def test_a_right_angle_is_no_good_continuation():
    for delta in (1, 2, 5):
        good = ac.good_continuations([(0, 0), (201, 0), (201, 200)], delta=delta, split=False)
        assert len(good) == 2


@pytest.mark.parametrize("published", [True, False])
def test_contrasted_edges_equal_the_definition(camera, published):
    image = camera[120:180, 240:300] + 0.0
    lines = ac.level_lines(image, levels=np.arange(20.3, 255, 40))
    edges = ac.contrasted_edges(image, levels=lines.parameters["levels"], published=published)
    gx = (np.diff(image, axis=1)[1:] + np.diff(image, axis=1)[:-1]) / 2
    gy = (np.diff(image, axis=0)[:, 1:] + np.diff(image, axis=0)[:, :-1]) / 2
    exact = np.sqrt(gx**2 + gy**2)
    mantissas, exponents = np.frexp(exact)
    norms = np.ldexp(np.floor(512 * mantissas) / 512, exponents)  # nine significant bits
    cells, weakest = ((norms > 0).sum(), 0) if published else (norms.size, 1)
    rises = np.ptp(sliding_window_view(np.pad(image, 1, "edge"), (4, 4)), axis=(2, 3))
    spacing = max(2, lines.statistics["noise_spacing"])
    curves = [paper.SampledCurve(line, 2) for line in lines]
    tests = sum(C.L**2 if C.closed else math.comb(C.L + 2, 2) for C in curves if C.L)
    expected = []
    for source, C in enumerate(curves):
        if C.L < 2:
            continue
        points = C(np.arange(C.L + (not C.closed)))
        at = points.imag.astype(int).clip(0, 58), points.real.astype(int).clip(0, 58)
        p = [(norms >= norm).sum() / cells if norm > weakest else np.inf for norm in norms[at]]
        p = np.where((rises[at] >= 3) | published, p, np.inf)
        for first, n, log_nfa in paper.maximal_meaningful(p, C.closed, tests, 1):
            run = (first + np.arange(n)) % len(p)
            if not published:
                diameter = 2 * abs(points[run] - points[run].mean()).max()
                independent = min(2 * n / spacing, 2 * (diameter / spacing - 4))
                log_nfa = math.log10(tests) + independent * math.log10(np.take(p, run).max())
            if n > 1 and log_nfa <= 0:
                expected.append((source, n, log_nfa, exact[at][run].min()))
    assert len(expected) > 3 and edges.statistics["subcurves"] == tests
    found = rows_of(edges.sources, edges.sample_counts, edges.log_nfa, edges.contrasts)
    np.testing.assert_allclose(found, sorted(expected), rtol=1e-6)


def test_best_per_pixel(camera):
    good = ac.good_continuations(ac.level_lines(camera[50:200, 150:300]))
    best, kept = np.full((150, 150), np.inf), ac.best_per_pixel(good)
    for k in range(len(good)):
        best = np.where(good[[k]].rasterize(), np.minimum(best, good.log_nfa[k]), best)
    assert len(kept) < len(good)
    np.testing.assert_array_equal(kept.rasterize(), good.rasterize())
    assert set(kept.log_nfa) == set(best[np.isfinite(best)])


def test_turning_angles_of_a_walk():
    walk = ac.random_walk(5000, seed=0)
    steps = np.diff(walk @ [1, 1j])
    angles = ac.turning_angles(walk, delta=1)
    np.testing.assert_allclose(angles, np.angle(steps[1:] / steps[:-1]), atol=1e-7)
    assert stats.kstest(angles, stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 0.001


def test_heat_equation_keeps_length_and_has_the_variance_of_equation_10():
    smoothed = ac.smooth_tangent_angle(ac.random_walk(200_000, seed=0), time=12.5)
    assert ac.as_curves(smoothed).lengths[0] == pytest.approx(200_000)
    expected = np.pi**2 / 3 / (2 * 5 * np.sqrt(np.pi))
    assert ac.turning_angles(smoothed, delta=1).var() == pytest.approx(expected, rel=0.04)


def test_both_curvature_motions_shrink_a_circle_at_the_exact_rate():
    image = scenes.disk(radius=12, blur=2)
    circle = ac.level_lines(image, levels=[130])[0]
    by_image = ac.level_lines(ac.mean_curvature_motion(image, time=20), levels=[130])
    by_curve = ac.as_curves(ac.curvature_motion(circle, time=20))
    for shrunk in (by_image, by_curve):
        assert shrunk.areas[0] == pytest.approx(np.pi * (144 - 2 * 20), rel=0.01)
    assert len(ac.curvature_motion(circle, time=80)) == 0
