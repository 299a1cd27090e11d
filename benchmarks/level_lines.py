"""Level lines and Cao's detectors beside contourpy and scikit-image, with levels every 5.

python benchmarks/level_lines.py [IMAGE...]
"""

import resource
import sys
import time
from collections.abc import Iterator
from functools import partial

import contourpy
import numpy as np
from skimage.measure import find_contours
from timing import load_images, print_table, race

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import Array
from acontrario.lab import peers, scenes

LEVELS = np.arange(5.0, 256, 5)


def everything(image: Array) -> None:
    lines = ac.level_lines(image, levels=LEVELS, workers=2)
    ac.good_continuations(lines, workers=2)
    ac.breakings(lines, workers=2)


TRACERS = {
    "contourpy": lambda image: contourpy.contour_generator(
        z=image, line_type="ChunkCombinedOffset"
    ).multi_lines(LEVELS),
    "`level_lines`, 1 thread": partial(ac.level_lines, levels=LEVELS, workers=1),
    "`level_lines`, 2 threads": partial(ac.level_lines, levels=LEVELS, workers=2),
    "Lines, continuations and breakings, 2 threads": everything,
}


def beside_peers(images: dict[str, Array]) -> Iterator[list[str]]:
    totals = dict.fromkeys([*TRACERS, "scikit-image"], 0.0)
    for image in images.values():
        times = race({name: partial(trace, image) for name, trace in TRACERS.items()})
        times |= race(
            {"scikit-image": lambda image=image: [find_contours(image, level) for level in LEVELS]},
            1,
        )
        totals = {name: totals[name] + times[name] for name in totals}
    for name, total in totals.items():
        yield [name, f"{1000 * total:.0f} ms", f"{total / totals['contourpy']:.2f}"]


def growth() -> Iterator[list[str]]:
    for tiles in (1, 2, 4, 7):
        image, start = np.tile(lab.load_image("camera"), (tiles, tiles)), time.perf_counter()
        everything(image)
        seconds, peak = (
            time.perf_counter() - start,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss,
        )
        yield [
            f"{image.size / 1e6:.1f}",
            f"{1e9 * seconds / image.size:.0f} ns",
            f"{peak / (1e9 if sys.platform == 'darwin' else 1e6):.2f} GB",
        ]


def corners_beside_harris() -> Iterator[list[str]]:
    """Polygons of 3 to 6 sides: radius 100 px, contrast 110, blur 0.6 px, noise 3."""
    random, cases = np.random.default_rng(0), []
    for sides in [3, 4, 5, 6] * 15:
        vertices = scenes.regular_polygon(sides, rotation=random.uniform(0, 2 * np.pi))
        image = scenes.add_noise(
            scenes.paint(np.full((256, 256), 70.0), vertices, 180), 3, seed=random
        )
        cases.append((vertices, ac.breakings(ac.level_lines(image)).points, *peers.harris(image)))

    def score(pairs: list[tuple[Array, Array]]) -> tuple[int, int, float]:
        errors = np.concatenate([lab.distances(vertices, found) for vertices, found in pairs])
        hits = int((errors < 4).sum())
        return (
            len(errors) - hits,
            sum(len(found) for _, found in pairs) - hits,
            errors[errors < 4].mean(),
        )

    scores = {"`breakings`": score([(vertices, ours) for vertices, ours, *_ in cases])}
    scores["Harris, at its best threshold"] = min(
        (
            score(
                [
                    (vertices, points[strength > threshold])
                    for vertices, _, points, strength in cases
                ]
            )
            for threshold in np.geomspace(0.001, 0.9, 30)
        ),
        key=lambda result: result[0] + result[1],
    )
    for name, (missed, false, error) in scores.items():
        yield [name, str(missed), str(false), f"{error:.2f} px"]


if __name__ == "__main__":
    everything(lab.load_image("camera"))
    print_table(["Megapixels", "Time per pixel", "Peak memory of the process"], growth())
    print_table(["", "Time", "Ratio to contourpy"], beside_peers(load_images(sys.argv[1:])))
    print_table(
        ["On 60 polygons, with 270 vertices", "Missed", "False", "Mean error"],
        corners_beside_harris(),
    )
