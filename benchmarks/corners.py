"""How steady and how accurate `breakings` are, beside Harris's corners.

python benchmarks/corners.py [IMAGE...]

The defaults were chosen on the samples and on every other validation image of BSDS, from the first.
"""

import sys
from collections.abc import Iterator
from unittest import mock

import numpy as np
from timing import print_table

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import Array
from acontrario.detectors.continuations.fast import clusters
from acontrario.lab import peers, scenes

PHOTOGRAPHS = ("camera", "astronaut", "rocket", "china", "coffee", "brick")
SETTINGS = {
    "Default": {},
    **{f"`min_levels={count}`": {"min_levels": count} for count in (1, 3, 6)},
    "One δ of 2 px, and any one level": {"delta": 2, "precision": 0.1, "min_levels": 1},
}


def repeatability(names: list[str]) -> Iterator[list[str]]:
    """The share of corners that are found again within 3 px, in three draws of noise of σ = 3."""
    images = [
        [image, *(scenes.add_noise(image, 3, seed=seed) for seed in range(3))]
        for image in map(lab.load_image, names)
    ]
    maps = [[ac.level_lines(image) for image in draws] for draws in images]

    def row(name: str, found: list[list[Array]]) -> list[str]:
        repeats = [
            np.concatenate([lab.distances(clean, each) <= 3 for each in noisy])
            for clean, *noisy in found
            if len(clean)
        ]
        count = sum(len(draws[0]) for draws in found)
        by_image = np.mean([each.mean() for each in repeats])
        return [name, str(count), f"{np.concatenate(repeats).mean():.2f}", f"{by_image:.2f}"]

    def strongest(image: Array, count: int) -> Array:
        points, strengths = peers.harris(image)
        return points[np.argsort(-strengths)[:count]]

    def corners(**options: float) -> list[list[Array]]:
        return [[ac.breakings(lines, **options).points for lines in draws] for draws in maps]

    for name, options in SETTINGS.items():
        yield row(name, corners(**options))
    for vote in (0.4, 0.7):
        with mock.patch.object(clusters, "U_TURN_VOTE", vote):
            yield row(f"A U-turn has {vote} votes", corners())
    counts = [len(ac.breakings(draws[0])) for draws in maps]
    harris = [
        [strongest(each, n) for each in draws] for draws, n in zip(images, counts, strict=True)
    ]
    yield row("Harris, at the default's counts", harris)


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
    header = ["", "Corners", "Share that repeats", "The same, as a mean over images"]
    print_table(header, repeatability(sys.argv[1:] or list(PHOTOGRAPHS)))
    header = ["On 60 polygons, with 270 vertices", "Missed", "False", "Mean error"]
    print_table(header, corners_beside_harris())
