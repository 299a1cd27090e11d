"""Smooth Contours beside OpenCV's LSD and EDPF, then on long chains and a large image.

python benchmarks/contours.py [IMAGE...]
"""

import sys
import tracemalloc
import warnings
from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from timing import load_images, print_table, race

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import Array
from acontrario.lab import peers, scenes

ours = partial(ac.smooth_contours, workers=1)


def beside_peers(images: dict[str, Array]) -> None:
    lsd, edpf = cv2.createLineSegmentDetector(cv2.LSD_REFINE_ADV), peers.edpf_detector()
    detectors = {
        "LSD": lsd.detect,
        "EDPF": edpf.detectEdges,
        "Ours, 1 thread": ours,
        "Ours, 2 threads": partial(ours, workers=2),
        "scales=3, 1 thread": partial(ours, scales=3),
        "scales=3, 2 threads": partial(ours, scales=3, workers=2),
    }
    times = {
        name: np.array(
            [*race({key: partial(run, image) for key, run in detectors.items()}).values()]
        )
        for name, image in images.items()
    }
    total = sum(times.values())
    rows = [
        [name, *(f"{1000 * each:.1f} ms" for each in row)]
        for name, row in (times | {"All": total}).items()
    ]
    print_table(
        ["Image", *detectors],
        [*rows, ["Ratio to LSD", *(f"{each:.2f}" for each in total / total[0])]],
    )


def hard_images() -> Iterator[tuple[str, Array]]:
    for size in (512, 2048):
        shape = size, size
        yield f"Spiral, {size}²", scenes.add_noise(scenes.spiral(size), 0, seed=0)
        yield f"Soft cone, {size}²", scenes.soft_cone(size).astype(np.uint8)
        yield f"Wavy stripes, {size}²", scenes.add_noise(scenes.wavy_stripes(shape), 2, seed=0)
        faint = scenes.wavy_stripes(shape, dark=100, contrast=9)
        yield f"The same at borderline contrast, {size}²", scenes.add_noise(faint, 2, seed=0)
    yield "Step along 12 × 70,000", np.repeat(np.uint8([0, 200]), 6 * 70_000).reshape(12, -1)
    yield (
        "`astronaut` tiled to 24 megapixels",
        np.tile(lab.load_image("astronaut"), (8, 12))[:4000, :6000].copy(),
    )


def per_pixel(name: str, image: Array) -> list[str]:
    photograph = lab.load_image("astronaut")
    times = race({"photograph": partial(ours, photograph), "image": partial(ours, image)}, 3)
    small = race({"photograph": partial(ours, photograph)})["photograph"] / photograph.size
    tracemalloc.start()
    ours(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [name, f"{times['image'] / image.size / small:.2f}", f"{peak / image.size:.0f}"]


def recall(images: dict[str, Array]) -> Iterator[list[str]]:
    for epsilon in (1e-5, 1, 1e5):
        found, total = np.transpose(
            [
                [
                    len(
                        np.unique(
                            ac.smooth_contours(image, epsilon=epsilon, search=search).points, axis=0
                        )
                    )
                    for search in ("fast", "exhaustive")
                ]
                for image in images.values()
            ]
        )
        yield [f"{epsilon:g}", f"{found.sum() / total.sum():.1%}"]


if __name__ == "__main__":
    cv2.setNumThreads(1)
    warnings.simplefilter("ignore")
    chosen = load_images(sys.argv[1:])
    beside_peers(chosen)
    print_table(
        ["ε", "Share of the exhaustive search's points that the fast one finds"], recall(chosen)
    )
    print_table(
        ["Image", "Time per pixel, over `astronaut`'s", "Peak bytes per pixel"],
        (per_pixel(*case) for case in hard_images()),
    )
