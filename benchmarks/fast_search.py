"""Find the constants of Smooth Contours' fast search again, and check them on other images.

python benchmarks/fast_search.py [IMAGE...]

They are fitted on the samples that are not among the nine reference photographs, and checked on the
nine or on the images named. The cost is the number of arcs tested, plus a price for each point that
the exhaustive search finds and the fast one misses. Constants move in steps, one or two at a time,
while it falls.

The margin is held. The cost hardly depends on it, but under 2 a texture loses whole contours, and
`grass` falls below 98% in `agreement.py`.
"""

import functools
import itertools
import sys
from collections.abc import Iterable

import numpy as np
from timing import load_images, print_table

from acontrario import lab
from acontrario._compute.arrays import Array
from acontrario.detectors.smooth_contours.fast.fast_search import Tuning
from acontrario.detectors.smooth_contours.paper import OFFSET
from acontrario.detectors.smooth_contours.plane import Settings, detect_in_plane
from acontrario.detectors.smooth_contours.scales import list_planes
from acontrario.image.pyramid import Octave, build_pyramid

PRICE = 25  # tests that one more point is worth
LEAST_GAIN = (
    0.005  # share of the cost that a step must save, so that chance does not move a constant
)
SAMPLES = ("ascent", "china", "gravel", "cell", "clock")
START = Tuning(1.0, Tuning().margin, 1.0, 0.5, 1.0, 1.0)
STEPS = Tuning(0.05, 0.0, 0.25, 0.1, 0.1, 0.5)

Planes = list[tuple[Array, Settings]]


def planes_of(images: Iterable[Array]) -> Planes:
    """The first two octaves of each image, as the detector tests them."""
    paper = Settings(0.0, 2 * OFFSET, 0b111111, "fast", 1)
    pyramids = (build_pyramid(Octave(image, image.size), 1, 2) for image in images)
    prepared = (plane.prepare(1) for each in pyramids for plane in list_planes([each], paper))
    return [(octave.plane, settings) for octave, settings in prepared]


def count(planes: Planes, search: str, tuning: Tuning) -> tuple[int, int]:
    """The points found, and the arcs tested."""
    results = [
        detect_in_plane(plane, plane.size, settings._replace(search=search, tuning=tuning))
        for plane, settings in planes
    ]
    return sum(len(found.points) for found, _ in results), sum(tested for _, tested in results)


def fit(planes: Planes) -> Tuning:
    every, _ = count(planes, "exhaustive", START)

    @functools.cache
    def cost(tuning: Tuning) -> int:
        found, tested = count(planes, "fast", tuning)
        return tested + PRICE * (every - found)

    steps = [*np.diag(STEPS), *-np.diag(STEPS)]
    steps += [one + other for one, other in itertools.combinations(steps, 2)]
    best, before = START, None
    while best != before:
        before = best
        for step in steps:
            while cost(trial := Tuning(*(best + step).round(2).tolist())) < (1 - LEAST_GAIN) * cost(
                best
            ):
                best = trial
    return best


if __name__ == "__main__":
    samples = [lab.load_image(name) for name in SAMPLES]
    # A smaller copy has other edges, and is sharper.
    samples += [np.rint(lab.scenes.zoom_out(sample, 1.5)) for sample in samples]
    tunings = {"In use": Tuning(), "Found": fit(planes_of(samples))}
    print_table(
        ["Constant", *tunings],
        (
            [name, *map(str, row)]
            for name, *row in zip(Tuning._fields, *tunings.values(), strict=True)
        ),
    )
    others = planes_of(load_images(sys.argv[1:]).values())
    every, _ = count(others, "exhaustive", START)
    counts = {name: count(others, "fast", tuning) for name, tuning in tunings.items()}
    print_table(
        ["On other images", "Share of the exhaustive search's points", "Arcs tested"],
        ([name, f"{found / every:.2%}", f"{tested:,}"] for name, (found, tested) in counts.items()),
    )
