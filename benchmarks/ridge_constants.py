"""Find again the fitted constants of `ridges` and of the sketch.

    python benchmarks/ridge_constants.py FOLDER selection GAP_FALL    # those of a module, and one more
    python benchmarks/ridge_constants.py FOLDER                       # all, in about ten minutes

Each constant is divided and multiplied by √2. It climbs on for as long as that raises the mean score by
more than chance does, and the value where it stops is printed. FOLDER is as for `ridges.py`, and only
the images of the design are used. A constant that a kernel reads needs a few seconds to compile.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import drawings
import numpy as np
import ridges
from timing import print_table

import acontrario as ac
from acontrario import lab
from acontrario._compute.arrays import Floats

CONSTANTS = {
    "ridges.channels": "INK_LEAD CROWDED",
    "ridges.detect": "typical_z knee lowest_z free_tilt tilt_cost turn_cost zoom_cost branch_cost",
    "ridges.null_model": "SMALLEST_SPREAD SPECK_SHARE",
    "ridges.scale_space": "SEED_Z",
    "ridges.tracing": "BEAM BEAM_DEPTH PATIENCE_SHARE PATIENCE LEAST_FIRST_GAIN CONTACT_REWARD "
    "COARSER_BONUS FADING RETURN EXPLAINED_FACTOR EXPLAINED_RADIUS EXPLAINED_DRIFT FINER_EXPLAINED",
    "ridges.strokes": "FINER LOOK_BACK GAP_FALL GAP_NOISE TILT_RISE",
    "ridges.profiles": "BLOCK ACROSS SPAN SETTLED SOFT USUAL_HALF USUAL_BLUR CENTRE_DEVIATION "
    "HALF_DEVIATION BLUR_DEVIATION SHIFT_DEVIATION",
    "ridges.ends": "FURTHEST_TIP ROUND_CAP ROUND_LEAD THINNEST_SQUARE REACH_NOISE",
    "ridges.graph": "SHORTEST_LOOP MOST_SCALE_RATIO TOUCHING AHEAD_COST LATER_COST LEAST_SINE SAME_NODE "
    "ON_INK LEAST_CORNER CLEARANCE",
    "ridges.selection": "MOST_IMBALANCE MOST_SWAY LEAST_ELONGATION LEAST_TAPER_LENGTH STUB "
    "SURROUNDINGS STANDING NEXT_PAPER",
    "sketch.masking": "SPREAD MOSTLY STRONGER HALO",
    "sketch.junctions": "INNER OUTER OFF_CENTRE LEAST_TURN LOOSE_TURN SAME_ARM SHARP CHANCE",
}
NOTABLE = 0.02  # about twice the standard error of a change in either mean score
Scores = dict[str, Callable[[], float]]


def share(is_right: Callable[[Any], bool], cases: list[Any]) -> float:
    return float(np.mean([is_right(case) for case in cases]))


def f_score(cases: list[ridges.Case]) -> float:
    return ridges.f_score(
        [ridges.matches(case, ridges.ours(case.image).rasterize()) for case in cases]
    )


def is_true_bar(bar: tuple[float, float, float]) -> bool:
    centre, width = ridges.bar_errors(lambda image, _: ridges.ours(image), *bar)
    return bool(centre < 0.1 and width < max(0.3, 0.03 * bar[0]))


def has_no_line(image: Any) -> bool:
    return not len(ac.ridges(image, workers=1))


def line_scores(folder: Path) -> Scores:
    real = {name: ridges.load(folder, name)[::2] for name in ridges.TOLERANCES}
    real["print"] = ridges.pages((12, 18, 32))
    strokes = list(drawings.drawings(drawings.STROKES, np.geomspace(1, 10, 7), seed=0))
    blanks = [
        each.image for each in drawings.drawings(drawings.NO_STROKES, np.linspace(1, 8, 4), seed=1)
    ]
    blanks += [lab.jpeg_sky((256, 256), seed=sigma, quality=50, sigma=sigma) for sigma in range(4)]
    bars = [(*bar, weaker) for bar in ((2, 0.8), (5, 2), (8, 0.8), (20, 2)) for weaker in (1, 0.5)]
    return {name: partial(f_score, cases) for name, cases in real.items()} | {
        "strokes": partial(share, drawings.has_right_lines, strokes),
        "bars": partial(share, is_true_bar, bars),
        "no line": partial(share, has_no_line, blanks),
    }


def sketch_scores() -> Scores:
    groups = {
        "strokes": drawings.drawings(drawings.STROKES, np.geomspace(1, 7, 5), seed=2),
        "shapes": drawings.drawings(drawings.SHAPES, np.geomspace(1, 7, 8), seed=3),
        "colour": drawings.drawings(
            drawings.STROKES + drawings.SHAPES, np.array([3, 6]), 4, color=True
        ),
    }
    return {
        name: partial(share, drawings.has_right_sketch, list(each)) for name, each in groups.items()
    }


def assign(module: Any, name: str, value: float) -> None:
    """Change a constant wherever it was imported, and have the kernels compiled anew."""
    if name.islower():
        module.MODEL = module.MODEL._replace(**{name: value})
        return
    for key, other in sys.modules.items():
        if key.startswith(module.__package__):
            if hasattr(other, name):
                setattr(other, name, value)
            for each in vars(other).values():
                if hasattr(each, "py_func") and each.__module__ == key:
                    each._reset_overloads()


def measure(scores: Scores) -> Floats:
    return np.array([score() for score in scores.values()])


def climb(module: Any, name: str, scores: Scores, own: Floats) -> list[str]:
    start = getattr(module.MODEL if name.islower() else module, name)
    found, best, cells = start, own, []
    for factor in (2**-0.5, 2**0.5):
        value, last = start, own
        while True:
            is_first = value == start
            value = round(value * factor, None if isinstance(start, int) else 3)
            assign(module, name, value)
            tried = measure(scores)
            if is_first:
                cells.append(" ".join(f"{100 * each:+.0f}" for each in tried - own))
            if tried.mean() < last.mean() + NOTABLE:
                break
            last = tried
            found, best = (value, tried) if tried.mean() > best.mean() else (found, best)
    assign(module, name, start)
    return [name, f"{start:g}", *cells, f"{found:g}"]


def rows(part: str, scores: Scores, names: list[str]) -> Iterator[list[str]]:
    own = measure(scores)
    yield ["The defaults", "", " ".join(f"{100 * each:.1f}" for each in own), "", ""]
    for key, constants in CONSTANTS.items():
        for name in constants.split():
            if key.startswith(part) and {name, *key.split(".")} & {*names}:
                yield climb(sys.modules[f"acontrario.detectors.{key}"], name, scores, own)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=["ridges", "sketch"])
    arguments = parser.parse_args()
    for part, make in (
        ("ridges", partial(line_scores, arguments.folder)),
        ("sketch", sketch_scores),
    ):
        known = " ".join(
            f"{key.replace('.', ' ')} {each}" for key, each in CONSTANTS.items() if part in key
        )
        if {*known.split()} & {*arguments.names}:
            scores = make()
            header = [
                "Constant",
                "Value",
                f"Change if lower, %: {', '.join(scores)}",
                "If higher",
                "Found",
            ]
            print_table(header, rows(part, scores, arguments.names))


if __name__ == "__main__":
    main()
