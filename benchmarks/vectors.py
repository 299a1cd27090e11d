"""Trace logos and letters of known outline, beside potrace and vtracer.

    python benchmarks/vectors.py [--seed N] [--other-fonts]

It needs `potracer`, `vtracer`, `shapely` and `svgelements`. The letters are in fonts that
come with matplotlib. Every tracer runs with its defaults. The peers trace black and white, so they
get the image cut at mid-grey. A vertex is a point where the true outline turns by 30° or more, and
its error is its distance to the traced outline. A stray is the distance of a traced point from the
true outline, which is large at a spike.
"""

import argparse
import functools
import io
import time

import numpy as np
import potrace
import shapely
import svgelements
import vtracer
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import TextPath
from PIL import Image
from scipy import ndimage
from shapely import affinity

import acontrario as ac
from acontrario.lab import scenes

FINE = 6  # samples across a pixel
LOOKS = {"antialiased": (0, 0), "blur 0.8, noise 2": (0.8, 2), "1-bit": (None, 0)}


def letters(text, size, family="DejaVu Sans", weight="normal"):
    font = FontProperties(family=family, weight=weight)
    path = TextPath((0, 0), " ".join(text), size=size, prop=font)
    # Curves are flattened at a large scale, so that their chords make no vertices.
    rings = Path(path.vertices * (100, -100), path.codes).to_polygons()
    shape = shapely.Polygon()
    for ring in rings:
        shape = shape.symmetric_difference(shapely.Polygon(ring / 100).buffer(0))
    return shape


def logo():
    star = scenes.regular_polygon(10, centre=(0, 0), radius=1) * np.tile([38, 16], 5)[:, None]
    card = shapely.box(12, 12, 148, 88).buffer(12, 32) - shapely.Polygon(star + np.array((50, 50)))
    card -= shapely.Point(122, 50).buffer(22, 64) - shapely.box(112, 40, 132, 60)
    nut = shapely.Polygon(scenes.regular_polygon(6, centre=(215, 50), radius=44))
    moon = shapely.Point(320, 50).buffer(45, 64) - shapely.Point(350, 50).buffer(34, 64)
    arrow = shapely.Polygon(
        [(0, 125), (90, 125), (90, 110), (135, 135), (90, 160), (90, 145), (0, 145)]
    )
    slot = shapely.LineString([(175, 135), (320, 135)]).buffer(20, 32) - shapely.box(
        180, 129, 315, 141
    )
    return shapely.union_all([card, nut - shapely.Point(215, 50).buffer(18, 64), moon, arrow, slot])


def drawings(random, other_fonts):
    """Each shape, upright and tilted, at a random place within a pixel."""
    if other_fonts:
        shapes = [
            letters("AMNVWbdkx", 72, "cmss10"),
            letters("BKRXYagn3", 96, "cmb10"),
            letters("AKMZdry48", 60, "DejaVu Sans Mono", "bold"),
            letters("EHQXbmw6", 80, "cmtt10"),
        ]
    else:
        shapes = [
            logo(),
            letters("AEKMRSZ4ag", 56),
            letters("BGNQWX25et", 56, weight="bold"),
            letters("FLPTVdy7", 110, "DejaVu Serif"),
        ]
    for shape in shapes:
        for angle in (0, random.uniform(2, 10)):
            turned = affinity.rotate(shape, angle)
            yield affinity.translate(turned, *(8 + random.random(2) - turned.bounds[:2]))


@functools.lru_cache(16)
def inside(shape, fine):
    height, width = int(shape.bounds[3]) + 9, int(shape.bounds[2]) + 9
    y, x = (np.indices((height * fine, width * fine)) + 0.5) / fine - 0.5
    shapely.prepare(shape)
    return shapely.contains_xy(shape, x, y)


def render(shape, blur, noise, random):
    """Black ink on white. A `blur` of None gives a 1-bit image."""
    fine = 1 if blur is None else FINE
    ink = inside(shape, fine).astype(np.float32)
    ink = ndimage.gaussian_filter(ink, blur * fine) if blur else ink
    ink = ink.reshape(len(ink) // fine, fine, -1, fine).mean(axis=(1, 3))
    return scenes.add_noise(235 - 215 * ink if noise else 255 - 255 * ink, noise, seed=random)


def vertices_of(shape):
    found = []
    for ring in shapely.get_parts(shape.boundary):
        points = np.array(ring.simplify(1e-3).coords) @ (1, 1j)
        steps = np.diff(points)
        found.extend(points[:-1][abs(np.angle(steps / np.roll(steps, 1))) >= np.radians(30)])
    return shapely.points(np.real(found), np.imag(found))


def ours(image):
    vectors = ac.vectorize(ac.objects(image, polarity="dark", workers=1), workers=1)
    return lambda: (list(vectors[vectors.closed].polylines()), vectors.piece_counts.sum())


def ours_from_level_lines(image):
    vectors = ac.vectorize(ac.level_lines(image, levels=[127.5], workers=1), workers=1)
    return lambda: (list(vectors[vectors.closed].polylines()), vectors.piece_counts.sum())


def sampled(paths):
    """The loops of SVG paths, counted from the centre of the first pixel, and their pieces."""
    loops, pieces = [], 0
    for loop in (loop for path in paths for loop in path.as_subpaths()):
        drawn = [each for each in loop if each.start is not None and each.start != each.end]
        drawn = [each for each in drawn if not isinstance(each, svgelements.Move)]
        if drawn:
            loops.append(np.vstack([each.npoint(np.linspace(0, 1, 24)) for each in drawn]) - 0.5)
            pieces += len(drawn)
    return loops, pieces


def with_potrace(image):
    curves = potrace.Bitmap(Image.fromarray(image)).trace()

    def read():
        path = svgelements.Path()
        for curve in curves:
            path.move((curve.start_point.x, curve.start_point.y))
            for piece in curve.segments:
                points = [piece.c] if piece.is_corner else [piece.c1, piece.c2]
                points = [(point.x, point.y) for point in (*points, piece.end_point)]
                (path.line if piece.is_corner else path.cubic)(*points)
        # potrace ends a corner halfway along a side. The two halves are counted as one line.
        halves = sum(
            curve.segments[k - 1].is_corner and piece.is_corner
            for curve in curves
            for k, piece in enumerate(curve.segments)
        )
        loops, pieces = sampled([path])
        return loops, pieces - halves

    return read


def with_vtracer(image):
    buffer = io.BytesIO()
    Image.fromarray(image > 127).convert("RGB").save(buffer, "PNG", compress_level=0)
    svg = vtracer.convert_raw_image_to_svg(buffer.getvalue(), img_format="png", colormode="binary")

    def read():
        elements = svgelements.SVG.parse(io.StringIO(svg)).elements()
        return sampled(each for each in elements if isinstance(each, svgelements.Path))

    return read


TRACERS = {
    "objects, vectorize": ours,
    "level line, vectorize": ours_from_level_lines,
    "potrace": with_potrace,
    "vtracer": with_vtracer,
}


def score(tracer, image, shape):
    start = time.process_time()
    read = tracer(image)
    seconds = time.process_time() - start
    loops, pieces = read()
    traced = shapely.MultiLineString(loops)
    errors = shapely.distance(vertices_of(shape), traced)
    along = shapely.points(shapely.get_coordinates(shape.boundary.segmentize(2)))
    stray = shapely.distance(shapely.points(np.vstack(loops)), shape.boundary).max()
    return len(loops), pieces, errors, shapely.distance(along, traced), stray, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--other-fonts", action="store_true", help="no threshold has seen these")
    arguments = parser.parse_args()
    random = np.random.default_rng(arguments.seed)
    shapes = list(drawings(random, arguments.other_fonts))
    true_loops = sum(len(shapely.get_parts(shape.boundary)) for shape in shapes)
    print(f"{len(shapes)} drawings with {true_loops} loops. Errors are in pixels.\n")
    print("| Image | Tracer | Loops | Pieces | Worst vertex | 95% of vertices ", end="")
    print("| Mean outline | Worst stray | ms |\n" + "| --- " * 9 + "|")
    for look, (blur, noise) in LOOKS.items():
        images = [render(shape, blur, noise, random) for shape in shapes]
        for name, tracer in TRACERS.items():
            tracer(images[0])  # the first call loads the kernels
            scores = [score(tracer, *pair) for pair in zip(images, shapes, strict=True)]
            loops, pieces, at_vertices, along, strays, seconds = zip(*scores, strict=True)
            at_vertices = np.concatenate(at_vertices)
            print(
                f"| {look} | {name} | {sum(loops)} | {sum(pieces)} | {at_vertices.max():.2f} "
                f"| {np.percentile(at_vertices, 95):.2f} | {np.concatenate(along).mean():.3f} "
                f"| {max(strays):.2f} | {1000 * sum(seconds):.0f} |"
            )


if __name__ == "__main__":
    main()
