"""`objects`: the users' cases, its promise in noise, and its kernels against plain oracles."""

import itertools

import numpy as np
import pytest
import shapely
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage
from skimage import measure

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import as_complex, offsets_of
from acontrario.detectors.objects.detect import find_objects
from acontrario.detectors.objects.null_model import MAXWELL_MEAN
from acontrario.detectors.objects.parts import trace_parts
from acontrario.geometry.crossings import crossed_points
from acontrario.image.checking import check_image
from acontrario.image.pyramid import Octave, build_pyramid
from acontrario.lab.noises import as_jpeg
from acontrario.lab.scenes import blurred_disks, paint, regular_polygon
from acontrario.topographic_map.loops import draw_loops, measure_loops


def photographed(scene, noise=0.0, seed=0):
    noisy = scene + noise * np.random.default_rng(seed).normal(size=scene.shape)
    return np.rint(noisy).clip(0, 255).astype(np.uint8)


def diameters(found):
    return found.table(holes=True)["diameter"]


def lettering(text, size):
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), size)
    page = Image.new("L", (size * len(text) + 10, 2 * size), 255)
    for k, letter in enumerate(text):
        ImageDraw.Draw(page).text((5 + size * k, size // 4), letter, font=font, fill=0)
    return np.asarray(page)


def assert_sound(found):
    """Every outline is closed and simple, and every object is a valid polygon with its holes."""
    assert found.closed.all() and (found.log_nfa <= 0).all()
    assert not found.is_hole[found.parents[found.is_hole]].any()
    for k in np.flatnonzero(~found.is_hole):
        polygon = shapely.Polygon(found[k], list(found[found.is_hole & (found.parents == k)]))
        assert polygon.is_valid, shapely.is_valid_reason(polygon)
        assert polygon.exterior.is_ccw == found.is_bright[k]  # with y down, that is clockwise


@pytest.mark.parametrize("blur", [0.7, 1.5])
@pytest.mark.parametrize("radius", [5, 12, 100])
def test_disks_and_holes_have_their_true_diameters(radius, blur):
    size = 2 * radius + 70
    centre = [(size / 2 - 0.3, size / 2 + 0.2)]
    plate, hole = (blurred_disks((size, size), centre, r, blur=blur) for r in (radius + 20, radius))
    truths = {"disk": (hole, [2 * radius]), "washer": (plate - hole, [2 * radius + 40, 2 * radius])}
    for scene, truth in truths.values():
        found = [ac.objects(photographed(30 + 180 * scene, 2, seed)) for seed in range(4)]
        assert np.mean([diameters(each) for each in found], axis=0) == pytest.approx(
            truth, abs=0.05
        )
        assert found[0].is_hole.tolist() == [False, True][: len(truth)]
        assert found[0].blurs == pytest.approx(blur, rel=0.15)
        assert abs(found[0].centroids - centre).max() < 0.1


@pytest.mark.parametrize(("zoom", "resample"), [(2, "BICUBIC"), (4, "BICUBIC"), (4, "NEAREST")])
def test_the_coins_are_24_at_any_size(zoom, resample):
    coins = lab.load_image("coins")
    found = ac.objects(coins)
    assert len(found) == 24 and not found.is_cut.any()
    again = ac.objects(
        Image.fromarray(coins).resize((zoom * 384, zoom * 303), Image.Resampling[resample])
    )
    assert len(again) - 24 in ((0, 1) if resample == "NEAREST" else (0,))  # a speck of dust
    apart = np.linalg.norm(again.centroids[:, None] / zoom - found.centroids, axis=2)
    assert diameters(again)[apart.argmin(axis=0)] / zoom == pytest.approx(
        diameters(found), rel=0.06
    )


def test_a_dot_on_a_drawn_gradient_is_found():
    y, x = np.indices((300, 300))
    image = photographed(
        90 + (x + y) / 4 - 80 * blurred_disks((300, 300), [(99, 84)], 1.5, blur=0.3)
    )
    assert diameters(ac.objects(image)) == pytest.approx([3], abs=0.4)


def test_a_sharp_dot_is_found_in_smooth_noise():
    dot = blurred_disks((200, 200), [(99.6, 80.2)], 1.5, blur=0.3)
    image = lab.real_noise("blurred by 2", (200, 200), seed=0, sigma=3) - 100 * dot
    assert diameters(ac.objects(photographed(image))) == pytest.approx([3], abs=0.4)


@pytest.mark.parametrize("colour", [(237, 40, 40), (40, 99, 250)])
def test_a_washer_that_differs_from_its_ground_only_in_colour(colour):
    plate, hole = (
        blurred_disks((150, 150), [(74.3, 75.6)], r, blur=1)[..., None] for r in (50, 20)
    )
    green = np.array((40, 140, 40))
    image = photographed(green + (plate - hole) * (colour - green), 3)
    found = ac.objects(image)
    assert_sound(found)
    assert not len(ac.objects(photographed(ac.to_grey(image)))) and found.is_hole.tolist() == [0, 1]
    assert diameters(found) == pytest.approx([100, 40], abs=0.15)


def test_a_dot_is_a_hole_only_if_it_has_the_colour_of_the_ground():
    image = np.full((100, 160, 3), 255.0)
    for x, radius, colour in (80, 48, (0, 0, 120)), (58, 12, (255, 255, 0)), (102, 12, 255):
        image += blurred_disks((100, 160), [(x, 50)], radius, blur=0.8)[..., None] * (
            colour - image
        )
    found = ac.objects(photographed(image, 2))
    assert found.summary() == "2 objects, 1 hole" and found.centroids[2, 0].round() == 102


@pytest.mark.parametrize("reach", [30, 999])
def test_each_region_of_a_label_image_is_an_object(reach):
    y, x = np.indices((160, 200))
    centres = 35 + np.random.default_rng(0).random((12, 2)) * (130, 90)
    distances = np.hypot(x[..., None] - centres[:, 0], y[..., None] - centres[:, 1])
    labels = (distances.argmin(axis=2) + 1) * (distances.min(axis=2) < reach)
    largest = np.bincount(labels.ravel())[1:].argmax() + 1
    depths = ndimage.distance_transform_edt(np.pad(labels == largest, 1))[1:-1, 1:-1]
    labels[depths > depths.max() - 4] = 13  # within another region
    pieces = measure.label(labels, connectivity=1)
    attached = np.bincount(pieces.ravel())[pieces] > 3  # by more than a corner
    for polarity in (None, "bright"):
        found = ac.objects(labels, polarity=polarity)
        assert_sound(found)
        values = np.append(0, found.mean_intensities.round())
        assert sorted(values) == list(range(14))
        assert np.array_equal(values[found.labels()][attached], labels[attached])


def test_flat_colours_that_touch_are_objects_with_their_true_outlines():
    page, zoom = Image.new("RGB", (1600, 960), "white"), 8
    boxes = shapely.box([163, 485, 806], 171, [485, 806, 1203], 700)
    for box, colour in zip(boxes, ("navy", "gold", "red"), strict=True):
        ImageDraw.Draw(page).rectangle(np.add(box.bounds, (0, 0, -1, -1)).tolist(), colour)
    ImageDraw.Draw(page).ellipse((900, 300, 1100, 500), "white")
    found = ac.objects(page.reduce(zoom))
    assert_sound(found)
    assert found.summary() == "3 objects, 1 hole"
    for k, box in zip(found.centroids[:3, 0].argsort(), boxes, strict=True):
        outline = shapely.Polygon((found[k] + 0.5) * zoom)
        assert outline.symmetric_difference(box).area / box.length / zoom < 0.03  # px, on average


def test_large_soft_blobs_are_found_beside_sharper_ones():
    y, x = np.indices((400, 600))
    blobs = (110, 110, 20, 120), (420, 230, 45, 60), (90, 320, 8, 150), (230, 290, 20, 30)
    scene = sum(peak * np.exp(-((x - u) ** 2 + (y - v) ** 2) / 2 / s**2) for u, v, s, peak in blobs)
    found = ac.objects(photographed(30 + scene, 3))
    assert np.sort(found.centroids[:, 0]) == pytest.approx([90, 110, 230, 420], abs=2)


@pytest.mark.parametrize("width", [3, 4, 6])
@pytest.mark.parametrize("noise", [0, 3])
def test_dots_are_objects(width, noise):
    centres = [(15.3 + 20.1 * k, 14.8 + 20.3 * j) for j in range(3) for k in range(4)]
    dots = blurred_disks((70, 90), centres, width / 2, blur=0.5)
    found = ac.objects(photographed(220 - 150 * dots, noise))
    assert len(found) == 12 and not found.is_bright.any()
    assert diameters(found) == pytest.approx(width, abs=0.3)
    assert np.linalg.norm(found.centroids[:, None] - centres, axis=2).min(axis=0).max() < 0.15


@pytest.mark.parametrize("radius", [4, 8, 40])
def test_a_triangle_is_closed(radius):
    vertices = regular_polygon(3, centre=(50, 50), radius=radius, rotation=0.3)
    found = ac.objects(paint(np.full((100, 100), 30.0), vertices, 220))
    assert found.areas == pytest.approx([shapely.Polygon(vertices).area], rel=0.08)


@pytest.mark.parametrize("size", [16, 24, 40])
def test_every_loop_of_the_letters_is_closed(size):
    found = ac.objects(lettering("VBij8%eaO.", size))
    assert_sound(found)
    assert (np.count_nonzero(~found.is_hole), np.count_nonzero(found.is_hole)) == (14, 9)
    assert (found.is_bright == found.is_hole).all()


def test_squares_that_share_a_corner_and_pixel_art_are_one_outline():
    corner = np.pad(np.eye(2), 1)
    art = np.array([list(row) for row in ("......", "..##..", ".####.", "..#.#.", "......")]) == "#"
    for pixels, zoom in itertools.product((corner, art), (4, 8)):
        mask = np.kron(pixels, np.ones((zoom, zoom))) > 0
        for image in (mask, ~mask):
            found = ac.objects(image)
            assert_sound(found)
            assert len(found) == 1 and np.array_equal(found.labels(), mask)


def test_a_shape_is_cut_only_if_it_reaches_the_border_or_missing_pixels():
    image = np.zeros((60, 90))
    image[1:21, 1:21] = image[40:, 10:30] = image[20:40, 50:80] = 1
    valid = np.ones(image.shape, bool)
    valid[:, 70:] = False
    for picture in (image, 1 - image):
        found = ac.objects(picture, mask=valid)
        assert_sound(found)
        assert found.is_cut.tolist() == [False, True, True]
        assert found.areas == pytest.approx(400, abs=1)
        assert np.array_equal(found.labels() > 0, (image > 0) & valid)


def test_a_band_across_the_image_is_an_object():
    image = np.zeros((60, 90))
    image[20:35] = 1
    for picture in (image, image.T):
        assert ac.objects(picture).areas == pytest.approx([15 * 90], abs=1)


def test_the_rules_of_a_form_are_the_object_and_not_the_paper_between_them():
    form = np.ones((200, 260), bool)
    form[40::50], form[41::50], form[:, 100::60], form[:, 101::60] = False, False, False, False
    found = ac.objects(form)
    assert found.summary() == "1 object, 6 holes"
    assert np.array_equal(found.labels() == 0, form)


def test_objects_nest():
    shape, centres = (200, 200), [(70, 70), (130, 85), (100, 140)]
    dish = 100 + 50 * blurred_disks(shape, [(100, 100)], 90, blur=1)
    for contrast in (70, -20, -130):
        image = photographed(dish + contrast * blurred_disks(shape, centres, 12, blur=1), 2)
        found = ac.objects(image)
        around = found.areas.argmax()
        assert len(found) == 4 and not found.is_hole.any()
        assert sorted(found.parents) == [-1, around, around, around]
        assert np.delete(found.mean_intensities, around) == pytest.approx(150 + contrast, abs=9)
    assert len(ac.objects(image, polarity="dark")) == 3
    assert ac.objects(image, polarity="bright").hole_counts.tolist() == [3, 0, 0, 0]


def test_an_object_in_a_hole_has_the_hole_as_parent():
    y, x = np.indices((100, 100)) - 50
    found = ac.objects(np.isin(np.hypot(x, y) // 12, (0, 2)))
    ring, dot = np.argsort(-found.areas[:2])
    assert found.parents[[ring, 2, dot]].tolist() == [-1, ring, 2]
    assert found.labels()[50, [50, 68, 80, 95]].tolist() == [dot + 1, 0, ring + 1, 0]
    assert found[[2, dot]].parents.tolist() == [-1, 0]


def test_soft_edges_and_dim_nuclei_are_found_once():
    soft = photographed(30 + 150 * blurred_disks((128, 128), [(63.7, 64.2)], 30.3, blur=3), 5)
    assert diameters(ac.objects(soft)) == pytest.approx([60.6], abs=0.2)
    centres = [(30 + 50 * k, 32 + 48 * j) for j in range(4) for k in range(4)]
    photons = np.random.default_rng(0).poisson(
        10 + 12 * blurred_disks((210, 210), centres, 11, blur=1.5)
    )
    assert diameters(ac.objects(photons)) == pytest.approx([22] * 16, abs=1.5)


def test_hot_pixels_are_no_objects_and_hide_none():
    image = 1.0 * photographed(30 + 20 * blurred_disks((128, 128), [(64, 64)], 30, blur=0.6), 2)
    image[(10, 70, 100), (20, 60, 111)] = 60_000
    assert diameters(ac.objects(image)) == pytest.approx([60], abs=0.5)
    image[64, 92] = 60_000  # on the outline
    assert diameters(ac.objects(image)).max() == pytest.approx(60, abs=0.5)


def test_uneven_light_hides_no_object_and_makes_none():
    y, x = np.indices((300, 400))
    desk = 60 + x / 4 + 40 * np.exp(-((x - 150) ** 2 + (y - 100) ** 2) / 200**2)
    sheet = ndimage.gaussian_filter(1.0 * ((abs(x - 200) < 120) & (abs(y - 150) < 90)), 0.8)
    assert ac.objects(photographed(desk + 15 * sheet, 2)).areas == pytest.approx(
        [239 * 179], rel=0.002
    )
    assert not len(ac.objects(photographed(desk, 2)))


def test_touching_objects_are_cut_at_their_necks():
    y, x = np.indices((150, 260))
    ring = [(50 + 27 * j, 60 + 27 * k) for k in range(2) for j in range(2)]
    centres = np.array([*ring, (140, 40), (163, 45), (-3, 20), (2, 46)])
    disks = (np.hypot(x[..., None] - centres[:, 0], y[..., None] - centres[:, 1]) < 15).any(axis=2)
    oval = np.hypot((x - 190) / 50, (y - 110) / 14) < 1
    image = photographed(40 + 150 * ndimage.gaussian_filter(1.0 * (disks | oval), 1), 3)
    assert ac.objects(image).summary() == "4 objects, 1 hole"
    found = ac.objects(image, separate=True)
    assert_sound(found)
    assert found.summary() == "9 objects, 0 holes" and found.is_cut.sum() == 2
    assert np.linalg.norm(found.centroids[:, None] - centres[:6], axis=2).min(axis=0).max() < 1.5
    assert found.areas.sum() == pytest.approx((disks | oval).sum(), rel=0.01)


def test_a_convex_object_is_not_cut_beside_its_holes():
    y, x = np.indices((80, 120))
    plate = (np.hypot((x - 60) / 50, (y - 40) / 25) < 1) & (np.hypot(x - 60, y - 40) > 10)
    assert ac.objects(plate, separate=True).summary() == "1 object, 1 hole"


def test_a_stroke_of_even_width_has_no_neck():
    y, x = np.indices((120, 120))
    ring = np.clip(3.5 - abs(np.hypot(x - 60.3, y - 59.6) - 45), 0, 1)
    assert ac.objects(ring, separate=True).summary() == "1 object, 1 hole"


@pytest.mark.parametrize("kind", lab.REAL_NOISES)
def test_noise_has_at_most_one_object_an_image(kind):
    images = [
        lab.real_noise(kind, (256, 256), seed=seed, sigma=s) for seed in (0, 1) for s in (3, 8, 30)
    ]
    assert np.mean([len(ac.objects(image)) for image in images]) <= 1


@pytest.mark.parametrize("quality", [30, 50, 75, 90])
def test_a_jpeg_sky_has_at_most_one_object_an_image(quality):
    skies = [
        lab.jpeg_sky(seed=seed, quality=quality, sigma=sigma, color=seed % 2 == 1)
        for seed, sigma in enumerate((0, 3, 5) * 2)
    ]
    assert sum(len(ac.objects(sky)) for sky in skies) <= 3


def test_a_faint_disk_is_found_among_the_blocks_of_a_jpeg():
    disk = blurred_disks((256, 256), [(120, 130)], 20, blur=1)
    found = ac.objects(as_jpeg(photographed(100 + 15 * disk, 3), 50))
    assert diameters(found) == pytest.approx([40], abs=1)


@pytest.mark.parametrize("name", ["camera", "coffee", "text"])
def test_the_outlines_of_a_photograph_are_sound_and_agree_with_regionprops(name):
    image = ac.to_grey(lab.load_image(name))
    found = ac.objects(image, separate=name == "coffee")
    assert_sound(found)
    labels, table = found.labels(), found.to_pandas()
    regions = measure.regionprops(labels, image)
    assert [region.label for region in regions] == table.index.tolist()
    assert [region.intensity_mean for region in regions] == pytest.approx(
        table.mean_intensity, abs=1e-3
    )


def test_the_table_has_the_measures_of_the_polygons():
    found = ac.objects(lettering("B8", 40)).with_columns(area=np.arange(6), pair=np.ones((6, 2)))
    table = found.table()
    for k in range(2):
        polygon = shapely.Polygon(found[k], list(found[found.parents == k]))
        row = [
            table[heading][k]
            for heading in ("area_", "x", "y", "perimeter", "holes", "area", "pair-1")
        ]
        assert row == pytest.approx(
            [polygon.area, *polygon.centroid.coords[0], polygon.exterior.length, 2, k, 1]
        )
    assert len(found.to_pandas(holes=True)) == 6 and found[:0].to_pandas().empty


def test_a_search_for_spots_finds_the_small_objects_alone():
    shape, radii = (300, 300), (2, 5, 11, 60)
    scene = sum(
        blurred_disks(shape, [(20 + 3.2 * r, 20 + 3 * r + 9 * k)], r, blur=1)
        for k, r in enumerate(radii)
    )
    checked = check_image(photographed(40 + 100 * scene, 2))
    pyramid = build_pyramid(Octave(checked.counts, checked.valid_pixels), 1)
    assert diameters(find_objects(checked, pyramid, largest=30)) == pytest.approx(
        [4, 10, 22], abs=0.7
    )


@pytest.mark.parametrize("seed", range(12))
def test_random_shapes_with_missing_pixels_give_sound_outlines(seed):
    random = np.random.default_rng(seed)
    relief, gaps = (
        ndimage.gaussian_filter(random.normal(size=(90, 70)), blur) for blur in (3, 1.5)
    )
    image = photographed(50 + 60 * np.digitize(relief, (0.02, 0.1)), seed % 3, seed)
    found = ac.objects(image, mask=gaps > -0.3, separate=seed % 2 == 1)
    assert len(found) > 3
    assert_sound(found)


@pytest.mark.parametrize("wrong", [{"polarity": "white"}, {"separate": "yes"}, {"epsilon": 0}])
def test_a_wrong_argument_is_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        ac.objects(np.zeros((9, 9)), **wrong)


def test_loops_are_the_level_lines_and_their_gradient_follows_maxwells_law():
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(200, 200)), 2)
    plane, level = np.pad(noise, 1, constant_values=-1).astype(np.float32), 0.05 + 1e-12
    y, x = np.nonzero((plane[:, :-1] > level) != (plane[:, 1:] > level))
    loops = measure_loops(plane, 2 * (y * 202 + x), np.full(len(x), level), 1, np.zeros(len(x)))
    loops = loops[loops["points"] > 0]
    lines = ac.level_lines(plane.astype(float), levels=[level])
    assert np.sort(abs(loops["area"])) == pytest.approx(np.sort(lines.areas), rel=0.01, abs=0.3)
    points = draw_loops(plane, loops)[0]
    values = ndimage.map_coordinates(plane, [points.imag, points.real], order=1)
    assert values == pytest.approx(level, abs=1e-6)

    plane = noise.astype(np.float32)
    y, x = np.nonzero((plane[:, :-1] > level) != (plane[:, 1:] > level))
    loops = measure_loops(plane, 2 * (y * 200 + x), np.full(len(x), level), 1, np.zeros(len(x)))
    mean = loops["flux"].sum() / loops["length"].sum()
    assert mean / np.diff(noise).std() == pytest.approx(MAXWELL_MEAN, rel=0.06)


def test_crossings_are_those_that_shapely_finds():
    random = np.random.default_rng(0)
    loops = [20 + random.normal(0, 2, (30, 2)).cumsum(axis=0).clip(-19, 19) for _ in range(3)]
    loops = [np.vstack([loop, loop[:1]]) + random.uniform(0, 0.1) for loop in loops]
    steps = [
        (31 * j + k, shapely.LineString(loop[k : k + 2]))
        for j, loop in enumerate(loops)
        for k in range(30)
    ]
    expected = np.zeros((3, 31), bool)
    for (j, one), (k, other) in itertools.combinations(steps, 2):
        expected.flat[[j, j + 1, k, k + 1]] |= one.crosses(other)
    expected[:, 0] = expected[:, -1] = expected[:, 0] | expected[:, -1]
    crossed = crossed_points(as_complex(np.vstack(loops)), offsets_of([31] * 3), (40, 40))
    assert 10 < expected.sum() < 90 and np.array_equal(crossed, expected.ravel())
    again = crossed_points(as_complex(np.vstack(loops)), offsets_of([31] * 3), (40, 40), crossed)
    assert np.array_equal(again, crossed)


def test_parts_are_traced_as_the_level_lines_of_their_masks():
    labels = measure.label(np.random.default_rng(0).integers(0, 3, (20, 30)), -1, connectivity=1)
    numbers, starts = np.unique(labels, return_index=True)
    points, _, counts = trace_parts(labels.astype(np.int32), np.ones((20, 30), "f4"), starts)
    for number, part in zip(numbers, np.split(points, np.cumsum(counts)[:-1]), strict=True):
        line = max(measure.find_contours(np.pad(labels == number, 1), 0.5), key=len) - 1
        assert set(part.round(2)) == set(line @ (1j, 1))


def test_a_patch_with_twice_the_noise_gives_few_objects_and_dots_beside_it_are_found():
    y, x = np.indices((300, 300))
    dots, false_counts = 100 + 90 * (np.hypot(x - 200, y % 50 - 25) < 2.5), []
    for seed in range(5):
        noise = np.random.default_rng(seed).normal(size=x.shape) * np.where(x < 90, 10, 5)
        columns = ac.objects(dots + noise).centroids[:, 0]
        assert columns[columns > 100] == pytest.approx([200] * 6, abs=1)
        false_counts.append(np.count_nonzero(columns < 100))
    assert np.mean(false_counts) <= 2
