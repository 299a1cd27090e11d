"""Detections per image of 512 x 512 pixels with no structure, under every detector's defaults.

    python benchmarks/real_noise.py [IMAGES]

Each row is the mean of 20 images, or of as many as given. Half are in colour, and their noise has a
standard deviation of 3, 8 or 30 grey levels in turn, or of 0, 2 or 5 in a sky.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from timing import print_table

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import Array

NAMES = ["Contours", "Continuations", "Breakings", "Contrasted edges", "Objects", "Lines", "Sketch"]


def counts(image: Array) -> list[int]:
    lines = ac.level_lines(image)
    found = [ac.smooth_contours(image), ac.good_continuations(lines), ac.breakings(lines)]
    others = ac.contrasted_edges, ac.objects, ac.ridges, ac.primal_sketch
    return [*map(len, found), *(len(detect(image)) for detect in others)]


def row(name: str, draw: Callable[..., Array], sigmas: tuple[int, ...], images: int) -> list[str]:
    drawn = (draw(seed=1000 + k, sigma=sigmas[k % 3], color=k % 2 == 1) for k in range(images))
    return [name, *(f"{mean:.3g}" for mean in np.mean([*map(counts, drawn)], axis=0))]


if __name__ == "__main__":
    cases = [(kind, partial(lab.real_noise, kind), (3, 8, 30)) for kind in lab.REAL_NOISES]
    cases += [
        (f"JPEG sky at {q}", partial(lab.jpeg_sky, quality=q), (0, 2, 5)) for q in (50, 75, 90)
    ]
    images = int(sys.argv[1]) if sys.argv[1:] else 20
    print_table(["Noise", *NAMES], (row(*case, images) for case in cases))
