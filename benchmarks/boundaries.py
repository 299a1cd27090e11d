"""Boundary precision, recall and F against people, on the Berkeley Segmentation Data Set.

    pip install ".[bsds]"
    python benchmarks/boundaries.py BSDS500/data --split val

The folder holds `images/SPLIT/*.jpg` and `groundTruth/SPLIT/*.mat`. The boundaries were drawn by the
data set's human subjects (Arbeláez, Maire, Fowlkes and Malik, 2011). Edge maps are thinned, and
matched one to one with each subject's within 0.0075 of the diagonal. Counts are pooled over images.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import joblib
import numpy as np
from pyEdgeEval import correspond_pixels
from scipy.io import loadmat
from skimage.morphology import thin

import acontrario as ac
from acontrario._compute.arrays import Array
from acontrario.lab import peers

MAX_DISTANCE = 0.0075
CANNY_THRESHOLDS = (60, 80, 100)  # the high one; the low one is half of it

DETECTORS: dict[str, Callable[[Array], Array]] = {
    "smooth_contours, default": lambda image: ac.smooth_contours(image).rasterize(),
    "smooth_contours, one grey scale": lambda image: ac.smooth_contours(
        image, scales=1, color=False
    ).rasterize(),
    "good_continuations": lambda image: ac.good_continuations(ac.level_lines(image)).rasterize(),
    "contrasted_edges": lambda image: ac.contrasted_edges(image).rasterize(),
    "EDPF": lambda image: peers.edpf(image).rasterize(),
} | {
    f"Canny, σ = 2, {high // 2} and {high}": lambda image, high=high: peers.canny(
        image, low=high / 2, high=high, sigma=2
    )
    for high in CANNY_THRESHOLDS
}


def count_matches(detect: Callable[[Array], Array], image: Path, truth: Path) -> list[int]:
    """Our pixels that match a subject's, all our pixels, theirs that match, and all of theirs."""
    edges = thin(detect(ac.read_image(image)))
    matched, recalled, drawn = np.zeros_like(edges), 0, 0
    for subject in loadmat(truth)["groundTruth"][0]:
        boundaries = subject["Boundaries"][0, 0]
        ours, theirs, *_ = correspond_pixels(edges, boundaries, max_dist=MAX_DISTANCE)
        matched |= ours > 0
        recalled, drawn = recalled + np.count_nonzero(theirs), drawn + np.count_nonzero(boundaries)
    return [int(matched.sum()), int(edges.sum()), recalled, drawn]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--split", help="train, val or test (default: all that the folder has)")
    parser.add_argument("--only", default="", help="run the detectors whose name holds this")
    options = parser.parse_args()
    images = sorted(options.folder.glob(f"images/{options.split or '*'}/*.jpg"))
    if not images:
        parser.error(f"there are no images/{options.split or 'SPLIT'}/*.jpg in {options.folder}")
    truths = [
        options.folder / "groundTruth" / each.parent.name / f"{each.stem}.mat" for each in images
    ]
    print(
        f"{len(images)} images\n\n| Detector | Precision | Recall | F |\n| --- | --- | --- | --- |"
    )
    for name, detect in DETECTORS.items():
        if options.only in name:
            calls = (
                joblib.delayed(count_matches)(detect, *pair)
                for pair in zip(images, truths, strict=True)
            )
            matched, found, recalled, drawn = np.sum(joblib.Parallel(n_jobs=-1)(calls), axis=0)
            precision, recall = matched / max(found, 1), recalled / drawn
            f_measure = 2 * precision * recall / (precision + recall or 1)
            print(f"| {name} | {precision:.3f} | {recall:.3f} | {f_measure:.3f} |", flush=True)


if __name__ == "__main__":
    main()
