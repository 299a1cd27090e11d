"""`objects` beside scikit-image: F on nuclei, diameters, false alarms, time and memory.

    python benchmarks/objects.py NUCLEI

NUCLEI has `images/` and `labels/`, with files of the same names: fluorescence images of the 2018 Data
Science Bowl (BBBC038; Caicedo et al., 2019). The constants were chosen on every other image, from the
first: see `objects_constants.py`.
"""

import argparse
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from skimage import feature, filters, measure, segmentation

import acontrario as ac
from acontrario import lab

find_nuclei = partial(ac.objects, polarity="bright", separate=True, workers=1)


def watershed(image, distance=9):
    """Li's threshold after a blur of 1 px, and a watershed from the peaks of the distance."""
    blurred = ndimage.gaussian_filter(image.astype(float), 1)
    inside = blurred > filters.threshold_li(blurred)
    depths = ndimage.distance_transform_edt(inside)
    peaks = feature.peak_local_max(depths, min_distance=distance, exclude_border=False)
    markers = np.zeros(image.shape, int)
    markers[tuple(peaks.T)] = np.arange(1, len(peaks) + 1)
    return segmentation.watershed(-depths, markers, mask=inside)


def count_matches(found, truth):
    """The pairs whose intersection is over half of their union, and the objects on each side."""
    size = int(truth.max()) + 1
    shared = np.bincount(
        (found.astype(int) * size + truth).ravel(), minlength=(found.max() + 1) * size
    )
    shared = shared.reshape(-1, size)
    ours, theirs = shared.sum(axis=1)[1:], shared.sum(axis=0)[1:]
    right = 3 * shared[1:, 1:] > ours[:, None] + theirs
    return right.sum(), np.count_nonzero(ours), np.count_nonzero(theirs)


def f_scores(label, nuclei):
    """F on the images that the constants were chosen on, on the others, and on all."""
    counts = np.array([count_matches(label(image), truth) for image, truth in nuclei])
    totals = (counts[rows].sum(axis=0) for rows in (np.s_[::2], np.s_[1::2], np.s_[:]))
    return [2 * right / (found + true) for right, found, true in totals]


def labels_of(image):
    return find_nuclei(image).labels()


def nanoseconds(function, images):
    start = time.process_time()
    for image in images:
        function(image)
    return 1e9 * (time.process_time() - start) / sum(image.size for image in images)


def compare_scores(nuclei):
    print("\n| F on the nuclei | Chosen on | Held out | All |\n| --- | --- | --- | --- |")
    peers = {f"Watershed, peaks {d} px apart": partial(watershed, distance=d) for d in (7, 9, 11)}
    for name, label in ({"objects": labels_of} | peers).items():
        print(f"| {name} |", " | ".join(f"{f:.3f}" for f in f_scores(label, nuclei)), "|")


def compare_diameters():
    radii, random = (5, 10, 30, 100), np.random.default_rng(0)
    print(
        "\n| Bias of the diameter, px |",
        " | ".join(f"r = {r}" for r in radii),
        "|\n" + "| --- " * 5 + "|",
    )

    def ours(image):
        return ac.objects(image, workers=1).areas.min()

    def theirs(image):
        return np.nanmin(ac.as_curves(measure.find_contours(image, 130)).areas)

    for blur in (0.7, 1.5):
        for name, area, is_hole in (
            ("disk", ours, 0),
            ("hole", ours, 1),
            ("disk, find_contours", theirs, 0),
        ):
            biases = []
            for radius in radii:
                size, errors = 2 * radius + 64, []
                for _ in range(10):
                    disk = partial(
                        lab.scenes.blurred_disks,
                        (size, size),
                        size / 2 + random.random((1, 2)),
                        blur=blur,
                    )
                    scene = disk(radius + 20) - disk(radius) if is_hole else disk(radius)
                    image = np.rint(30 + 200 * scene + random.normal(0, 2, scene.shape))
                    errors.append(2 * np.sqrt(area(image) / np.pi) - 2 * radius)
                biases.append(f"{np.mean(errors):+.3f}")
            print(f"| Blur {blur}, {name} |", " | ".join(biases), "|")


def count_false_alarms():
    print(
        "\n| Objects in 512 x 512 noise, mean of 20 | σ = 3 | σ = 8 | σ = 30 |\n"
        + "| --- " * 4
        + "|"
    )
    for kind in lab.REAL_NOISES:
        draws = (
            [lab.real_noise(kind, seed=seed, sigma=s) for seed in range(20)] for s in (3, 8, 30)
        )
        means = (
            np.mean([len(ac.objects(image, workers=1)) for image in images]) for images in draws
        )
        print(f"| {kind} |", " | ".join(f"{mean:.2f}" for mean in means), "|")
    for quality in (30, 50, 75, 90):
        sky = partial(lab.jpeg_sky, quality=quality)
        means = (
            np.mean([len(ac.objects(sky(seed=k, sigma=s, color=k > 4))) for k in range(10)])
            for s in (3, 8, 30)
        )
        print(f"| Sky, JPEG at {quality}, mean of 10 |", " | ".join(f"{m:.2f}" for m in means), "|")


def compare_costs(images):
    print(
        "\n| One thread | objects, ns/px | Watershed | Ratio | objects, bytes/px |\n"
        + "| --- " * 5
        + "|"
    )
    tiles = [image[:500, :500] for image in images if min(image.shape) >= 500] or images[:1]
    cases = {"The nuclei": images}
    for rows, columns in ((2, 3), (8, 12)):
        mosaic = np.block(
            [[tiles[(columns * y + x) % len(tiles)] for x in range(columns)] for y in range(rows)]
        )
        cases[f"A mosaic of {mosaic.size / 1e6:.1f} Mpx"] = [mosaic]
    for name, case in cases.items():
        largest = max(case, key=np.size)
        turns = range(1 if largest.size > 1e7 else 4)
        times = [[nanoseconds(f, case) for f in (find_nuclei, watershed)] for _ in turns]
        ours, theirs = np.min(times, axis=0)
        tracemalloc.start()
        find_nuclei(largest)
        peak = tracemalloc.get_traced_memory()[1] / largest.size
        tracemalloc.stop()
        print(f"| {name} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} | {peak:.0f} |")


def read_nuclei(folder):
    return [
        [np.asarray(ac.read_image(folder / kind / path.name)) for kind in ("images", "labels")]
        for path in sorted((folder / "images").iterdir())
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    nuclei = read_nuclei(parser.parse_args().folder)
    compare_scores(nuclei)
    compare_costs([image for image, _ in nuclei])
    compare_diameters()
    count_false_alarms()
