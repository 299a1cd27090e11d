"""Centre lines beside scikit-image's `sato` and Steger's method.

    python benchmarks/ridges.py FOLDER               # scores on real images, and time
    python benchmarks/ridges.py FOLDER --profiles    # centre and width of drawn bars
    python benchmarks/ridges.py FOLDER --large       # time and memory up to 24 Mpx

FOLDER holds `vessels/{images,labels,masks}`, the green channel of DRIVE (Staal et al., 2004), and
`cracks/{images,labels}`, from CrackForest (Shi et al., 2016), with the same stem for an image and its
labels. Every other image, from the first, was used in the design, and the rest were held out.
Steger's method is the package `ridge-detector`. Times are on one thread.
"""

import argparse
import itertools
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import drawings
import numpy as np
from ridge_detector import RidgeDetector
from scipy import ndimage
from skimage.filters import apply_hysteresis_threshold, sato
from skimage.morphology import disk, skeletonize
from timing import print_table, race

import acontrario as ac
from acontrario._compute.arrays import Array, Booleans, Floats
from acontrario.lab import scenes

TOLERANCES = {"vessels": 2, "cracks": 3}  # in pixels
RIM = 6  # pixels of the field of view that do not count
FONT_SIZES = (12, 16, 24, 36)
SATO_THRESHOLDS = (2, 2.8, 4, 5.6, 8, 11, 16, 22)
STEGER_CONTRASTS = {"vessels": (15, 20, 27), "cracks": (55, 70, 90)}  # around the best of each

ours = partial(ac.ridges, polarity="dark", workers=1)


class Case(NamedTuple):
    image: Floats
    truth: Booleans
    counted: Booleans
    tolerance: int


def load(folder: Path, name: str) -> list[Case]:
    cases = []
    for path in sorted((folder / name / "images").iterdir()):
        labels, mask = (folder / name / part / f"{path.stem}.png" for part in ("labels", "masks"))
        image = ac.lab.load_image(path)
        counted = np.ones(image.shape, bool)
        if mask.exists():
            counted = ndimage.binary_erosion(ac.read_image(mask) > 0, iterations=RIM)
        truth = skeletonize(ac.to_grey(ac.read_image(labels)) > 0) & counted
        cases.append(Case(image, truth, counted, TOLERANCES[name]))
    return cases


def pages(sizes: tuple[int, ...]) -> list[Case]:
    drawn = map(drawings.page, sizes)
    return [Case(image, truth, np.ones(image.shape, bool), 1) for image, truth in drawn]


def matches(case: Case, found: Booleans) -> list[int]:
    """The pixels found near a true one, those found, the true ones near one found, and the true."""
    found = skeletonize(found) & case.counted
    near_truth, near_found = (
        ndimage.binary_dilation(each, disk(case.tolerance)) for each in (case.truth, found)
    )
    return [each.sum() for each in (found & near_truth, found, case.truth & near_found, case.truth)]


def f_score(counts: Any) -> float:
    right, found, recalled, true = np.sum(counts, axis=0)
    precision, recall = right / max(found, 1), recalled / true
    return float(2 * precision * recall / (precision + recall or 1))


def sato_response(image: Array) -> Floats:
    return np.asarray(sato(image.astype(float), sigmas=(1.5, 2, 3)))


def hysteresis(response: Floats, threshold: float) -> Booleans:
    return np.asarray(apply_hysteresis_threshold(response, threshold / 2, threshold))


def sato_lines(image: Array) -> Booleans:
    return np.asarray(skeletonize(hysteresis(sato_response(image), 2.8)))


def steger(image: Array, widths: list[float], contrast: float) -> ac.Curves:
    # Its thresholds are contrasts only for bright lines, so it gets the negative.
    detector = RidgeDetector(
        np.array(widths), contrast, 2 * contrast, dark_line=False, correct_pos=True
    )
    detector.detect_lines(255 - image)
    lines = ac.as_curves([np.column_stack([each.col, each.row]) for each in detector.contours])
    sides = [np.add(each.width_l, each.width_r) for each in detector.contours]
    return lines.with_columns(widths=np.concatenate([[], *sides]))


def scores(sets: dict[str, list[Case]], with_steger: bool) -> Iterator[list[str]]:
    for name, cases in sets.items():
        responses = [sato_response(case.image) for case in cases]
        methods = {
            "`ridges`, with its defaults": [[ours(case.image).rasterize() for case in cases]],
            "`sato`, at its best threshold": [
                [hysteresis(each, threshold) for each in responses] for threshold in SATO_THRESHOLDS
            ],
        }
        if with_steger:
            methods["Steger, at its best contrast"] = [
                [steger(case.image, [3, 5], low).rasterize(case.image.shape) for case in cases]
                for low in STEGER_CONTRASTS[name]
            ]
        for method, settings in methods.items():
            counts = max((list(map(matches, cases, found)) for found in settings), key=f_score)
            parts = counts, counts[::2], counts[1::2]
            yield [name, method, *(f"{f_score(part):.3f}" for part in parts)]


def times(images: dict[str, list[Array]], rounds: int) -> Iterator[list[str]]:
    for name, group in images.items():
        races = [
            race({"own": partial(ours, each), "peer": partial(sato_lines, each)}, rounds)
            for each in group
        ]
        own, peer = (np.mean([each[key] for each in races]) for key in ("own", "peer"))
        tracemalloc.start()
        ours(group[0])
        peak = tracemalloc.get_traced_memory()[1] / group[0].size
        tracemalloc.stop()
        per_pixel = 1e9 * own / group[0].size
        yield [
            name,
            f"{own:.3f}",
            f"{peer:.3f}",
            f"{own / peer:.2f}",
            f"{per_pixel:.0f}",
            f"{peak:.0f}",
        ]


def bar_errors(
    method: Callable[..., ac.Curves], width: float, blur: float, weaker: float
) -> Floats:
    """The mean distance to a dark bar's centre, and the error of its width, at the worst angle."""
    errors = []
    for seed, angle in enumerate((0, 0.3, np.pi / 4, 1.2)):
        edge = partial(scenes.step, (160, 160), angle=angle, blur=blur, dark=0)
        image = 215 - edge(shift=0.2 - width / 2, contrast=150)
        image += edge(shift=0.2 + width / 2, contrast=150 * weaker)
        lines = method(scenes.add_noise(image, 2, seed=seed), width)
        places = (lines.points - 79.5) @ [1, 1j] * np.exp(-1j * angle) - 0.2
        near = (abs(places.real) < width / 2 + 2) & (abs(places.imag) < 50)
        centre, widths = (
            (abs(places.real[near]), lines.widths[near]) if near.any() else (np.nan,) * 2
        )
        errors.append([np.mean(centre), abs(np.mean(widths) - width)])
    return np.max(errors, axis=0)


def profiles() -> Iterator[list[str]]:
    methods = lambda image, _: ours(image), lambda image, width: steger(image, [width], 20)
    bars = (2, 0.8), (4, 0.8), (8, 0.8), (20, 0.8), (5, 2), (12, 2), (20, 2)
    for (width, blur), weaker in itertools.product(bars, (1, 0.5)):
        own, peer = (bar_errors(method, width, blur, weaker) for method in methods)
        cells = (f"{each:.2f}" for each in (own[0], peer[0], own[1], peer[1]))
        yield [f"{width}", f"{blur}", f"{weaker}", *cells]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    for option in ("--profiles", "--large"):
        parser.add_argument(option, action="store_true")
    parser.add_argument("--steger", action="store_true", help="score it too, which takes a minute")
    arguments = parser.parse_args()
    sets = {name: load(arguments.folder, name) for name in TOLERANCES}
    retinas = [case.image for case in sets["vessels"]]
    ours(retinas[0])
    timed = ["Image", "`ridges`, s", "`sato`, s", "Ratio", "ns a pixel", "Bytes a pixel"]
    if arguments.profiles:
        errors = [f"{what}, {who}" for what in ("Centre", "Width") for who in ("ours", "Steger")]
        print_table(["Width", "Blur", "Weaker side", *errors], profiles())
    elif arguments.large:
        mosaic = np.block(
            [[retinas[(9 * y + x) % len(retinas)] for x in range(11)] for y in range(7)]
        )
        images = {f"{6 * k * k} Mpx of retinas": [mosaic[: 2000 * k, : 3000 * k]] for k in (1, 2)}
        images["2 Mpx of stripes"] = [
            scenes.add_noise(scenes.wavy_stripes((1000, 2000), pitch=7), 2, seed=0)
        ]
        print_table(timed, times(images, 1))
    else:
        print_table(
            ["Set", "Method", "F", "In the design", "Held out"], scores(sets, arguments.steger)
        )
        print_table(
            ["Dense print, font size in px", "F"],
            (
                [f"{size}", f"{f_score([matches(case, ours(case.image).rasterize())]):.2f}"]
                for size, case in zip(FONT_SIZES, pages(FONT_SIZES), strict=True)
            ),
        )
        print_table(
            timed, times({name: [case.image for case in cases] for name, cases in sets.items()}, 3)
        )


if __name__ == "__main__":
    main()
