"""Level lines and Cao's detectors beside contourpy and scikit-image, with levels every 5.

python benchmarks/level_lines.py [IMAGE...]
"""

import resource
import sys
import timeit
from collections.abc import Iterator
from functools import partial

import contourpy
import numpy as np
from skimage.measure import find_contours
from timing import load_images, print_table, race

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import Array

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


def peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def growth() -> Iterator[list[str]]:
    """The best of three runs, since the first touch of new memory can cost more than the work.

    Later runs also count what the allocator has kept of the earlier ones.
    """
    before = peak_memory()
    for tiles in (1, 7):
        image = np.tile(lab.load_image("camera"), (tiles, tiles))
        runs = [
            (timeit.timeit(partial(everything, image), number=1), peak_memory()) for _ in range(3)
        ]
        added = [f"{(runs[k][1] - before) / image.size:.0f}" if tiles > 1 else "" for k in (0, -1)]
        time = f"{1e9 * min(runs)[0] / image.size:.0f} ns"
        yield [f"{image.size / 1e6:.1f}", time, *added, f"{peak_memory() / 1e9:.2f} GB"]


if __name__ == "__main__":
    everything(lab.load_image("camera"))
    header = [
        "Megapixels",
        "Time per pixel",
        "Bytes per pixel",
        "After three runs",
        "Whole process",
    ]
    print_table(header, growth())
    print_table(["", "Time", "Ratio to contourpy"], beside_peers(load_images(sys.argv[1:])))
