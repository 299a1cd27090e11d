"""What the benchmarks share."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import acontrario as ac
from acontrario._compute.arrays import Array

REFERENCE = Path(__file__).parents[1] / "tests" / "reference"


def load_images(paths: Sequence[str]) -> dict[str, Array]:
    """The files named, in 8-bit grey, or else the nine reference photographs."""
    files = [Path(path) for path in paths] or sorted(REFERENCE.glob("*.png"))
    return {file.stem: ac.lab.load_image(file) for file in files}


def race(runners: Mapping[str, Callable[[], Any]], rounds: int = 7) -> dict[str, float]:
    """Each runner's best time in seconds. They take turns, so that a busy moment hits them alike."""
    best = dict.fromkeys(runners, float("inf"))
    for _ in range(rounds):
        for name, run in runners.items():
            start = time.perf_counter()
            run()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print()
    for row in (header, ["---"] * len(header)):
        print(f"| {' | '.join(row)} |")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
