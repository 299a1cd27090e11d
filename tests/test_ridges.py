"""Centre lines: the test behind them, their geometry, their graph, and what is no line."""

import naive_ridges as naive
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage, sparse
from skimage.morphology import skeletonize

import acontrario as ac
from acontrario import lab
from acontrario.detectors.ridges import evidence, graph, scale_space, tracing
from acontrario.image.pyramid import Octave, build_pyramid
from acontrario.lab import scenes

CENTRE = 80.3 + 79.6j


def drawn(paths, width=3.0, shape=(160, 160), noise=3, ink=40):
    """Dark strokes along paths of points x + iy."""
    image = paper = np.full(shape, 230.0)
    for path in paths:
        points = np.column_stack([np.real(path), np.imag(path)])
        image = np.minimum(image, scenes.stroke(paper, points, ink, width=width, blur=0.7))
    return scenes.add_noise(image, noise, seed=0)


def bar(width, blur, angle, weaker=1.0):
    """A dark bar, and each pixel's distance from its centre."""
    x, y = scenes.grid((160, 160))
    distances = ((x + 1j * y - CENTRE) * np.exp(-1j * angle)).real
    sides = (
        scenes.edge(distances + side * width / 2, blur=blur, dark=0, contrast=150)
        for side in (1, -1)
    )
    return scenes.add_noise(215 - next(sides) + weaker * next(sides), 2, seed=1), distances


def nodes_of(lines):
    """The place x + iy and the degree of each node."""
    ends = lines.points[np.column_stack([lines.offsets[:-1], lines.offsets[1:] - 1])] @ [1, 1j]
    places = np.zeros(lines.nodes.max() + 1, complex)
    places[lines.nodes] = ends
    assert (places[lines.nodes] == ends).all()
    return places, np.bincount(lines.nodes.ravel())


def space_of(image):
    pyramid = build_pyramid(Octave(image.astype(np.float32), image.size), 1)
    return pyramid, *scale_space.build_scale_space(pyramid, (-1.0, 1.0), 1)


@pytest.fixture(scope="module")
def retina():
    return lab.load_image("retina")[400:800, 100:600]


def test_the_noise_and_the_scores_of_paths_are_the_naive_ones(retina):
    pyramid, space, seeds = space_of(retina)
    planes = [naive.level_plane(pyramid, level) for level in range(len(space.levels))]
    noises = [
        naive.cell_spreads(plane, 2 ** (k % 2 / 2), pyramid[k // 2].noise.blur)
        for k, plane in enumerate(planes)
    ]
    spreads = np.concatenate([each.ravel() for each, _ in noises])
    assert space.spreads[0] == pytest.approx(spreads, rel=0.02)

    steps = tracing.trace(space, seeds, -1.0, evidence.Model(), 20.0)
    paths = np.split(steps, np.flatnonzero(steps["parent"] < 0)[1:])
    paths = [path for path in paths if not path["explained"].any()]
    levels = np.concatenate(paths)["level"]
    assert len(levels) > 40 and len(np.unique(levels)) > 2
    for path in paths:
        directions, sigmas = np.exp(2j * np.pi * path["heading"] / 24), 2 ** (path["level"] / 2)
        halves = 2 * sigmas * directions
        assert (path["middle"] + halves)[:-1] == pytest.approx((path["middle"] - halves)[1:])
        turns = (np.diff(path["heading"]) + 12) % 24 - 12
        score = naive.log_prior(turns, np.diff(path["level"])).sum()
        for step, along in zip(path, sigmas * directions, strict=True):
            (cells, weight), scale = noises[step["level"]], 2 ** int(step["level"] // 2)
            middle = (step["middle"] + 0.5 + 0.5j) / scale - 0.5 - 0.5j
            spread = cells[int(middle.imag) // 8, int(middle.real) // 8]
            z = naive.step_z(-planes[step["level"]], middle, along / scale, spread)
            score += weight * naive.log_e_value(z)
        assert path["score"] == pytest.approx(score, rel=0.01)


@pytest.mark.parametrize("kind", lab.REAL_NOISES)
def test_real_noise_has_the_spread_of_the_null_model_and_no_line(kind):
    _, space, _ = space_of(lab.real_noise(kind, (256, 256), seed=0))
    random = np.random.default_rng(0)
    for index, level in enumerate(space.levels[:4]):
        middles = random.uniform(20, 236, (2000, 2)) @ [1, 1j]
        alongs = level["sigma"] * np.exp(2j * np.pi * random.random((2000, 1)))
        places = (
            middles[:, None]
            + alongs * (np.array([-1, 1]) + 2j * np.array([[-1], [0], [1]])).ravel()
        )
        values = scale_space.sample(space, 1.0, np.full(2000, index), places)
        row, column = (
            (each * level["zoom"] // 8).astype(int) for each in (middles.imag, middles.real)
        )
        spreads = space.spreads[index % 2, level["cell_start"] + row * level["cell_width"] + column]
        assert 0.75 < np.std(values @ [-0.25, -0.25, 0.5, 0.5, -0.25, -0.25] / spreads) < 1.2
    for sigma in (3, 8, 30):
        assert len(ac.ridges(lab.real_noise(kind, (256, 256), seed=sigma, sigma=sigma))) == 0


def test_skies_and_uneven_noise_have_no_line():
    images = [lab.jpeg_sky(seed=0, quality=q, sigma=sigma) for q in (50, 75) for sigma in (0, 2, 4)]
    x, y = scenes.grid((256, 256))
    noise = np.random.default_rng(0).normal(size=x.shape)
    images += [
        scenes.add_noise(128 + noise * sigmas, 0, seed=0)
        for sigmas in (x / 8, 20 * (x > y / 3 + 90))
    ]
    assert sum(len(ac.ridges(image)) for image in images) <= 1


def test_the_needed_score_has_the_nfa_epsilon():
    for epsilon in (1e-30, 1.0, 100.0):
        score = evidence.needed_score(10**7, epsilon)
        assert evidence.log_nfa(np.array(score), 10**7) == pytest.approx(
            np.log10(epsilon), abs=1e-9
        )


def test_a_line_fainter_than_the_noise_is_found_if_it_is_long():
    images = (
        drawn([[20 + 60j, 20 + length + 70j]], 3, (128, 400), 10, 218) for length in (12, 360)
    )
    short, long = (ac.ridges(image, polarity="dark") for image in images)
    assert len(short) == 0 and 300 < long.lengths.sum() < 400
    assert np.mean(abs(long.points[:, 1] - 60 - (long.points[:, 0] - 20) / 36)) < 0.7


@pytest.mark.parametrize("weaker", [1, 0.5])
@pytest.mark.parametrize(
    ("width", "blur"), [(2, 0.8), (4, 1), (7.3, 0.6), (5, 2), (12, 1), (20, 1), (20, 4)]
)
def test_the_centre_and_width_are_true_and_those_of_a_plain_fit(width, blur, weaker):
    for angle in (0, 0.3, np.pi / 4):
        image, distances = bar(width, blur, angle, weaker)
        lines = ac.ridges(image)
        assert lines.is_bright.tolist() == [False] and lines.lengths[0] > 155
        places = (lines.points @ [1, 1j] - CENTRE) * np.exp(-1j * angle)
        inner = abs(places.imag) < 50
        for true_centre, true_width in ((0, width), naive.fit_bar(image, distances, 1.2 * width)):
            assert abs(places.real[inner] - true_centre).mean() < 0.1
            assert lines.widths[inner].mean() == pytest.approx(true_width, abs=0.3, rel=0.03)
        assert lines.contrasts[0] == pytest.approx(75 * (1 + weaker), rel=0.2)


def test_the_width_follows_a_taper_through_the_scales():
    x, y = scenes.grid((100, 400))
    lines = ac.ridges(
        scenes.add_noise(scenes.edge(1.5 + x / 60 - abs(y - 50.2), blur=0.8), 2, seed=0)
    )
    inner = abs(lines.points[:, 0] - 200) < 170
    assert len(lines) == 1 and abs(lines.widths - 3 - lines.points[:, 0] / 30)[inner].mean() < 0.15


@pytest.mark.parametrize("width", [1, 2, 4, 7])
@pytest.mark.parametrize(
    ("paths", "degree"),
    [
        ([[-1, 1], [-1j, 1j]], 4),
        ([[-1, 1], [-0.6 - 0.8j, 0.6 + 0.8j]], 4),
        ([[-1, 1], [0, 1j]], 3),
        ([[0, 1], [0, -0.6 + 0.8j], [0, -0.6 - 0.8j]], 3),
        ([[1, 0, 1j]], 2),
    ],
)
def test_strokes_meet_in_one_node_and_reach_their_ends(paths, degree, width):
    for angle in (0, 0.4, 2.0):
        turned = [CENTRE + 60 * np.exp(1j * angle) * np.array(path) for path in paths]
        lines = ac.ridges(drawn(turned, width))
        places, degrees = nodes_of(lines)
        assert sorted(degrees) == [1] * degree + [degree] * (degree > 2)
        truths = np.concatenate([*turned, [CENTRE]])
        assert abs(places[:, None] - truths).min(axis=1).max() < 1
        assert lines.lengths.sum() == pytest.approx(60 * degree, rel=0.02)


@pytest.mark.parametrize("width", [1.5, 5, 10])
def test_a_ring_is_one_loop(width):
    lines = ac.ridges(drawn([CENTRE + 45 * np.exp(2j * np.pi * np.arange(91) / 90)], width))
    assert lines.closed.tolist() == [True] and lines.nodes.tolist() == [[0, 0]]
    assert abs(abs(lines.points @ [1, 1j] - CENTRE) - 45).mean() < 0.15


def test_a_line_longer_than_a_path_is_one_curve():
    lines = ac.ridges(drawn([[10 + 15j, 3990 + 25j]], 1.5, (40, 4000)))
    assert lines.lengths == pytest.approx([3980], rel=0.002)


@pytest.mark.parametrize("width", [1.5, 3, 5])
def test_each_dash_is_a_curve_of_its_length(width):
    length = 8 + 3 * width
    starts = 15 + 20j + np.exp(0.1j) * np.arange(8) * (length + 4 + 2 * width)
    lines = ac.ridges(
        drawn([[start, start + length * np.exp(0.1j)] for start in starts], width, (80, 320))
    )
    assert len(lines) == 8 and lines.lengths.mean() == pytest.approx(length, rel=0.05)


def test_a_square_end_is_reached_and_a_grid_is_a_grid():
    image = np.full((140, 140), 220)
    image[66:74, 20:120] = 40
    assert np.sort(nodes_of(ac.ridges(image))[0]) == pytest.approx(
        [19.5 + 69.5j, 119.5 + 69.5j], abs=0.3
    )
    rows = [np.array([20, 140]) + 1j * place for place in range(20, 141, 20)]
    lines = ac.ridges(drawn(rows + [1j * row.conj() for row in rows], 2))
    assert np.bincount(nodes_of(lines)[1]).tolist() == [0, 0, 0, 20, 25]


def test_steps_spots_and_filled_shapes_are_no_lines():
    paper = np.full((160, 160), 220.0)
    images = [scenes.step(angle=0.4, blur=blur, contrast=c) for blur in (0.6, 3) for c in (10, 200)]
    images += [scenes.disk(radius=radius) for radius in (1.5, 4, 10, 40)]
    for sides in (3, 4, 6):
        for radius in (15, 35, 70):
            corners = scenes.regular_polygon(sides, centre=(80, 80), radius=radius, rotation=0.3)
            images.append(scenes.paint(paper, corners, 30))
    for noise in (0, 4):
        assert not any(len(ac.ridges(scenes.add_noise(image, noise, seed=0))) for image in images)


@pytest.mark.parametrize("square", [8, 16, 40])
def test_a_chessboard_and_scattered_specks_are_no_lines(square):
    x, y = scenes.grid((200, 200))
    specks = np.random.default_rng(0).random(x.shape) < 0.5 / square
    for pattern in ((x // square + y // square) % 2, specks):
        image = scenes.degrade(60 + 130 * pattern, blur=0.7)
        assert not len(ac.ridges(scenes.add_noise(image, 2, seed=0)))


@pytest.mark.parametrize(("size", "share"), [(18, 0.8), (24, 0.9)])
def test_dense_print_is_found_and_its_paper_is_not(size, share):
    fine = Image.new("L", (64 * size, 32 * size))
    text = "the quick brown fox jumps over\n12 lazy dogs while 3468 Wizards\n" * 3
    ImageDraw.Draw(fine).text((2 * size, size), text, 255, ImageFont.load_default(4 * size))
    lines = ac.ridges(
        scenes.add_noise(235 - 0.8 * scenes.degrade(fine.reduce(4), blur=0.5), 3, seed=0)
    )
    middles = np.argwhere(skeletonize(np.asarray(fine) > 128)) // 4
    found = ndimage.binary_dilation(lines.rasterize(), np.ones((3, 3)))
    assert found[tuple(middles.T)].mean() > share
    assert not lines.is_bright.any() and lines.scales.min() == 1
    assert np.median(lines.widths) == pytest.approx(size / 12, abs=0.4)


@pytest.mark.parametrize(("width", "pitch"), [(1.5, 6), (2, 9)])
def test_a_fine_mesh_is_found(width, pitch):
    x, y = scenes.grid((480, 480))
    fine = np.where(np.minimum(x % (4 * pitch), y % (4 * pitch)) < 4 * width, 40, 225).astype(
        np.uint8
    )
    image = scenes.degrade(Image.fromarray(np.roll(fine, 12, (0, 1))).reduce(4), blur=0.5)
    assert ac.ridges(scenes.add_noise(image, 3, seed=0)).lengths.sum() == pytest.approx(
        2 * 120**2 / pitch, rel=0.1
    )


def test_the_paper_between_two_strokes_is_no_bright_line():
    lines = ac.ridges(drawn([[20 + 70j, 140 + 70j], [20 + 77j, 140 + 77j]]))
    assert lines.is_bright.tolist() == [False, False]


@pytest.mark.parametrize(("width", "pitch"), [(2, 6.3), (2, 11), (5, 16)])
def test_the_paper_in_a_spiral_is_no_bright_line(width, pitch):
    angles = np.arange(6, 70 / pitch * 2 * np.pi, 0.25)
    path = CENTRE + pitch / (2 * np.pi) * angles * np.exp(1j * angles)
    assert ac.ridges(drawn([path], width)).lengths == pytest.approx(
        [abs(np.diff(path)).sum()], rel=0.02
    )


def test_stripes_as_wide_as_their_gaps_are_lines():
    y = scenes.grid((120, 200))[1]
    for ink, polarity in ((5, None), (6.5, "dark")):
        image = scenes.add_noise(scenes.edge(abs(y % 10 - 5.2) - ink / 2), 3, seed=0)
        lines = ac.ridges(image, polarity=polarity)
        assert lines[~lines.is_bright].lengths == pytest.approx([200] * 12, abs=2)


def test_the_polarities_mirror_each_other_and_the_default_has_both(retina):
    dark, mirrored = ac.ridges(retina, polarity="dark"), ac.ridges(255 - retina, polarity="bright")
    assert len(dark) > 20 and mirrored.is_bright.all() and not dark.is_bright.any()
    assert lab.agreement(dark, mirrored, tolerance=0.5) > 0.97
    both = ac.ridges(retina, epsilon=2)  # twice the tests
    assert (
        lab.agreement(both[~both.is_bright], dark, tolerance=0.01) > 0.95 and both.is_bright.any()
    )
    assert not set(both.nodes[both.is_bright].flat) & set(both.nodes[~both.is_bright].flat)
    with pytest.raises(ValueError, match="polarity"):
        ac.ridges(retina, polarity="black")


def test_every_network_holds_a_line_that_is_meaningful_alone(retina):
    lines = ac.ridges(retina, epsilon=0.01)
    places, degrees = nodes_of(lines)
    links = sparse.coo_array((np.ones(len(lines)), lines.nodes.T), shape=(len(places),) * 2)
    networks = sparse.csgraph.connected_components(links, directed=False)[1][lines.nodes[:, 0]]
    assert lines.log_nfa.max() == -2 and (degrees > 2).sum() > 5
    assert (ndimage.minimum(lines.log_nfa, networks, np.unique(networks)) < -2).all()


def test_a_mask_cuts_a_line_and_dead_pixels_do_not():
    image, (x, _) = drawn([[10 + 80j, 150 + 83j]]), scenes.grid((160, 160))
    cut = ac.ridges(image, mask=abs(x - 80) > 15)
    assert len(cut) == 2 and abs(cut.points[:, 0] - 80).min() == pytest.approx(15.5, abs=1.5)
    whole = ac.ridges(image, mask=np.random.default_rng(0).random(image.shape) > 0.03)
    assert whole.lengths == pytest.approx([140], abs=2)


def test_groups_are_the_connected_components():
    pairs = np.random.default_rng(0).integers(0, 300, (2, 200))
    labels = sparse.csgraph.connected_components(
        sparse.coo_array((np.ones(200), pairs), shape=(300, 300))
    )[1]
    assert np.array_equal(
        np.unique(graph.label_groups(300, *pairs), return_inverse=True)[1], labels
    )


@pytest.mark.parametrize("angle", [0, 0.3, np.pi / 4])
@pytest.mark.parametrize("width", [1, 2, 3, 6])
def test_a_bar_of_whole_pixels_has_the_contrast_of_its_ink(width, angle):
    x, y = scenes.grid((100, 160))
    is_ink = abs((y - 50.2) * np.cos(angle) - (x - 80) * np.sin(angle)) < width / 2
    lines = ac.ridges(np.where(is_ink, 40, 200))
    assert lines.contrasts == pytest.approx([160], rel=0.03)
    true_width = is_ink[:, 50:110].sum() / 60 * np.cos(angle)
    # An edge may be anywhere between two diagonals of pixels, which are 0.7 apart.
    assert np.median(lines.widths) == pytest.approx(true_width, abs=0.35)
