"""Smooth Contours against the results of its authors' program, which `tests/reference` holds.

python benchmarks/agreement.py
"""

import numpy as np
from timing import REFERENCE, load_images, print_table

import acontrario as ac
from acontrario import lab

TOLERANCE = 0.001  # px


def counts(name: str, contours: ac.Curves) -> list[int]:
    """Their points that we find, all of theirs, our points that they lack, and all of ours."""
    theirs = np.load(REFERENCE / f"{name}.npz")["points"]
    found = lab.distances(theirs, contours) <= TOLERANCE
    extra = lab.distances(contours, theirs) > TOLERANCE
    return [found.sum(), found.size, extra.sum(), extra.size]


def row(search: str) -> list[str]:
    images = load_images([]).items()
    table = [
        counts(name, ac.smooth_contours(image, search=search, scales=1, color=False))
        for name, image in images
    ]
    found, theirs, extra, ours = np.transpose(table)
    shares = (
        found.sum() / theirs.sum(),
        min(found / theirs),
        extra.sum() / ours.sum(),
        max(extra / ours),
    )
    return [search, *(f"{share:.1%}" for share in shares)]


if __name__ == "__main__":
    header = [
        "Search",
        "Their points found",
        "On the worst image",
        "Extra points",
        "On the worst image",
    ]
    print_table(header, map(row, ("fast", "published", "exhaustive")))
