"""Smooth Contours beside OpenCV's LSD and EDPF, then on long chains and a large image.

python benchmarks/contours.py [PHOTOGRAPH...]

The default is timed on the colour photographs named, which should have 3 to 24 megapixels. To compile
for AVX2 only, set NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES="".
"""

import sys
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from timing import load_images, print_table, race

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import Array
from acontrario.lab import peers, scenes

one_scale = partial(ac.smooth_contours, scales=1, color=False, workers=1)


def beside_lsd(
    images: dict[str, Array], detectors: dict[str, Callable[[Array], Any]], rounds: int
) -> None:
    """Each detector's time over LSD's. LSD is handed the grey image, and runs on one thread."""
    lsd, times = cv2.createLineSegmentDetector(cv2.LSD_REFINE_ADV), {}
    for name, image in images.items():
        runners = {"LSD": partial(lsd.detect, np.rint(ac.to_grey(image)).astype(np.uint8))}
        runners |= {key: partial(run, image) for key, run in detectors.items()}
        times[name] = np.array([*race(runners, rounds).values()])
    times["All"] = np.sum([*times.values()], axis=0)
    print_table(
        ["Time over LSD's", "LSD", *detectors],
        (
            [name, f"{1000 * row[0]:.1f} ms", *(f"{each / row[0]:.2f}" for each in row[1:])]
            for name, row in times.items()
        ),
    )


def hard_images() -> Iterator[tuple[str, Array]]:
    size = 2048
    shape = size, size
    yield f"Spiral, {size}²", scenes.add_noise(scenes.spiral(size), 0, seed=0)
    yield f"Soft cone, {size}²", scenes.soft_cone(size).astype(np.uint8)
    yield f"Wavy stripes, {size}²", scenes.add_noise(scenes.wavy_stripes(shape), 2, seed=0)
    faint = scenes.wavy_stripes(shape, dark=100, contrast=9)
    yield f"The same at borderline contrast, {size}²", scenes.add_noise(faint, 2, seed=0)
    yield (
        "Step along 12 × 70,000",
        np.repeat(np.array([0, 200], np.uint8), 6 * 70_000).reshape(12, -1),
    )
    yield (
        "`astronaut` tiled to 24 megapixels",
        np.tile(lab.load_image("astronaut"), (8, 12))[:4000, :6000].copy(),
    )


def per_pixel(name: str, image: Array) -> list[str]:
    photograph = lab.load_image("astronaut")
    own = race({name: partial(one_scale, image)}, 3)[name] / image.size
    small = race({name: partial(one_scale, photograph)})[name] / photograph.size
    tracemalloc.start()
    one_scale(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [name, f"{own / small:.2f}", f"{peak / image.size:.0f}"]


def recall(images: dict[str, Array], epsilon: float) -> list[str]:
    def count(search: str) -> int:
        results = (one_scale(image, epsilon=epsilon, search=search) for image in images.values())
        return sum(len(np.unique(contours.points, axis=0)) for contours in results)

    return [f"{epsilon:g}", f"{count('fast') / count('exhaustive'):.1%}"]


if __name__ == "__main__":
    cv2.setNumThreads(1)
    nine = load_images([])
    single = {
        "One grey scale, 1 thread": one_scale,
        "One grey scale, 2 threads": partial(one_scale, workers=2),
    }
    default = {
        "Default, 1 thread": partial(ac.smooth_contours, workers=1),
        "Default, 2 threads": partial(ac.smooth_contours, workers=2),
    }
    beside_lsd(nine, {"EDPF": peers.edpf_detector().detectEdges, **single, **default}, 9)
    if paths := sys.argv[1:]:
        photographs = {Path(path).stem: lab.load_image(path, color=True) for path in paths}
        sketch = {"Sketch, 2 threads": partial(ac.primal_sketch, workers=2)}
        beside_lsd(photographs, {**single, **default, **sketch}, 4)
    print_table(
        ["ε", "Share of the exhaustive search's points that the fast one finds"],
        (recall(nine, epsilon) for epsilon in (1e-5, 1, 1e5)),
    )
    print_table(
        ["One grey scale", "Time per pixel, over `astronaut`'s", "Peak bytes per pixel"],
        (per_pixel(*case) for case in hard_images()),
    )
