"""Find the thresholds of `vectorize` again, on other drawings than those of `vectors.py`.

    python benchmarks/vector_constants.py [--rounds N]

Each threshold is tried at several multiples of its value, and the table gives the change in the
loss. With `--rounds`, each then moves to its best value if that gains enough, so many times over.

The loss counts each error as its cube, in tolerances, so that large ones weigh most. Errors are taken
at the true vertices, at the joints, and every 8 px along the true outline. A piece costs 1, or 10 in a
shape that is made of lines and arcs. A round takes about a minute.
"""

import argparse

import numpy as np
import shapely
from scipy.spatial import KDTree
from shapely import affinity
from timing import print_table
from vectors import letters, render, vertices_of

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import as_complex, as_pairs, ranges
from acontrario.lab import scenes
from acontrario.vectors import curves

FACTORS = (0.6, 0.8, 1.25, 1.6)
LEAST_GAIN = 0.04  # a few tips that come or go change the loss by nearly as much
EXACT_COST = 10
LOOKS = ((0, 0), (0.7, 2), (1.1, 3), (None, 0))
SOFT = (2.2, 1)  # which small letters would not survive


def parts(random):
    """A row of polygons, of which every other has fillets."""
    shapes = []
    for k in range(10):
        corners = random.integers(3, 9)
        vertices = scenes.regular_polygon(corners, centre=(0, 0), radius=1, rotation=k)
        shape = shapely.Polygon(vertices * random.uniform(22, 48, (corners, 1)) + (100 * k, 0))
        radius = random.uniform(6, 14) * (k % 2)
        shapes.append(shape.buffer(-radius).buffer(radius, 32) if radius else shape)
    return shapely.union_all(shapes)


def stars(random):
    """A row of stars, with tips of about 15° to 50°."""
    shapes = []
    for k in range(6):
        vertices = scenes.regular_polygon(10, centre=(0, 0), radius=1, rotation=k)
        radii = random.uniform((35, 8), (48, 18), (5, 2)).reshape(10, 1)
        shapes.append(shapely.Polygon(vertices * radii + (100 * k, 0)))
    return shapely.union_all(shapes)


def round_things(random):
    """A row of small ellipses, and of strokes with round ends: nothing in it has a corner."""
    shapes = []
    for k in range(16):
        radius, centre = random.uniform(2.5, 7), shapely.Point(50 * k, 0)
        ellipse = affinity.scale(centre.buffer(radius, 32), random.uniform(1, 3))
        stroke = shapely.LineString(random.uniform((50 * k - 15, 40), (50 * k + 15, 70), (2, 2)))
        shapes += [affinity.rotate(ellipse, 23 * k), stroke.buffer(radius, 32)]
    return shapely.union_all(shapes)


def boxes(random):
    """A row of tilted rectangles."""
    shapes = (shapely.box(100 * k, 0, 100 * k + random.uniform(15, 70), 60) for k in range(10))
    return shapely.union_all([affinity.rotate(shape, random.uniform(0, 45)) for shape in shapes])


def drawings(random):
    """Each shape, and what a piece costs in it. Only letters and ellipses have no right number."""
    rows = [
        (letters("bhkmnpqruw38&", 64, "DejaVu Sans Mono"), 1),
        (letters("CDHJUYcfjxz69", 48, weight="bold"), 1),
        (letters("AGKRWZbk25", 100, "STIXGeneral", "bold"), 1),
        (letters("EMNSahmr4", 80, "DejaVu Serif", "bold"), 1),
        (round_things(random), 1),
        *((draw(random), EXACT_COST) for draw in (parts, stars, boxes)),
    ]
    for row, cost in rows:
        for angle in (0, random.uniform(2, 8)):
            turned = affinity.rotate(row, angle)
            yield affinity.translate(turned, *(8 + random.random(2) - turned.bounds[:2])), cost


def cases(random):
    """Traced outlines, the points that the result should pass, those where a joint may be, and a cost."""
    for shape, cost in drawings(random):
        truth = shapely.get_coordinates(shape.boundary.segmentize(0.1))
        judged = np.vstack([shapely.get_coordinates(vertices_of(shape)), truth[::80]])
        for blur, noise in LOOKS + (SOFT,) * (cost == EXACT_COST):
            image = render(shape, blur, noise, random)
            found = [ac.objects(image, polarity="dark")]
            found += [ac.level_lines(image, levels=[127.5])] if blur == 0.7 else []
            found += [ac.smooth_contours(image)] if blur == 0 else []
            for outlines in found:  # what the detector missed or made up is no fault of the fit
                strays = outlines.points[lab.distances(outlines, truth) > 1]
                seen = lab.distances(judged, outlines) < (6 if outlines.arcs is None else 1)
                yield outlines, judged[seen], KDTree(np.vstack([truth, strays])), cost
    # A photograph has no true outline, but it must not be given corners that it does not show.
    camera, coffee = lab.load_image("camera"), lab.load_image("coffee")
    for outlines in ac.objects(camera), ac.smooth_contours(coffee):
        yield outlines, outlines.points[::20], KDTree(outlines.points), 1


def distances(points, chords):
    """To the nearest of some chords, sought among those that pass nearest every 4 px."""
    starts = as_complex(chords.points)
    moves = np.diff(starts, append=0)
    counts = (abs(moves) // 4 + 1).astype(int)
    counts[chords.offsets[1:] - 1] = 0
    rows = np.repeat(np.arange(len(starts)), counts)
    middles = starts[rows] + (ranges(0 * counts, counts) + 0.5) / counts[rows] * moves[rows]
    near = rows[KDTree(as_pairs(middles), balanced_tree=False).query(points, 3)[1]]
    places = ((points @ (1, 1j))[:, None] - starts[near]) / moves[near]
    return abs((places - places.real.clip(0, 1)) * moves[near]).min(axis=1)


def loss(thresholds, traced):
    curves.THRESHOLDS, total = thresholds, 0
    for outlines, judged, truth, cost in traced:
        vectors = ac.vectorize(outlines, workers=1)
        errors = np.append(distances(judged, vectors.polylines()), truth.query(vectors.points)[0])
        total += ((errors / curves.TOLERANCE) ** 3).sum() + cost * vectors.piece_counts.sum()
    return total


def search(thresholds, traced, moves):
    """A row of the table for each threshold. With `moves`, each row starts from the best so far."""
    least = loss(thresholds, traced)
    for name in thresholds._fields:
        value = getattr(thresholds, name)
        others = [thresholds._replace(**{name: float(f"{value * k:.2g}")}) for k in FACTORS]
        changes = np.array([loss(other, traced) for other in others]) / least - 1
        yield [name, f"{value:g}", *(f"{change:+.1%}" for change in changes)]
        if moves and changes.min() < -LEAST_GAIN:
            thresholds, least = others[changes.argmin()], least * (1 + changes.min())
    curves.THRESHOLDS = thresholds


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=0)
    rounds, traced = parser.parse_args().rounds, list(cases(np.random.default_rng(0)))
    for _ in range(max(rounds, 1)):
        header = ["Threshold", "Value", *(f"× {factor}" for factor in FACTORS)]
        print_table(header, search(curves.THRESHOLDS, traced, rounds > 0))
    print(f"\n{curves.THRESHOLDS}")


if __name__ == "__main__":
    main()
