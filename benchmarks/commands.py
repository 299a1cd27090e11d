"""Start-up and batches, timed as whole processes.

python benchmarks/commands.py
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from timing import REFERENCE, print_table, race

PHOTOGRAPH = REFERENCE / "camera.png"
COMMAND = sys.executable, "-m", "acontrario"
COPIES = 100
run = partial(subprocess.run, check=True, stdout=subprocess.DEVNULL)


def start_up(scratch: Path) -> Iterator[list[str]]:
    yield ["`acontrario --help`", f"{race({'': partial(run, [*COMMAND, '--help'])})['']:.2f} s"]
    for call in ("smooth_contours(image)", "breakings(ac.level_lines(image))"):
        program = f"import acontrario as ac; image = ac.read_image({str(PHOTOGRAPH)!r}); ac.{call}"
        with tempfile.TemporaryDirectory(dir=scratch) as cache:
            process = partial(
                run, [sys.executable, "-c", program], env=os.environ | {"NUMBA_CACHE_DIR": cache}
            )
            for when, rounds in (("first call ever", 1), ("new process", 3)):
                yield [f"`ac.{call}`, {when}", f"{race({'': process}, rounds)['']:.2f} s"]


def batches(scratch: Path) -> Iterator[list[str]]:
    folder = scratch / "images"
    for copy in range(COPIES):
        shutil.copytree(
            REFERENCE, folder / str(copy), ignore=shutil.ignore_patterns("*.npz", "*.md")
        )
    count = len(list(folder.rglob("*.png")))
    for name in ("contours", "objects", "ridges", "corners"):
        command = [*COMMAND, name, folder, "--output", scratch / "out"]
        alone = partial(run, [*COMMAND, name, PHOTOGRAPH, "--output", scratch / "out"])
        start_up_time = race({"": alone}, 2)[""]
        one, two = race({n: partial(run, [*command, "--workers", n]) for n in "12"}, 1).values()
        yield [
            f"`acontrario {name}` on {count} images, 1 core and 2",
            f"{count / one:.0f} and {count / two:.0f} a second: {one / two:.2f} times, "
            f"or {(one - start_up_time) / (two - start_up_time):.2f} without start-up",
        ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
    yield ["Ctrl-C during a batch", f"{time.perf_counter() - start:.2f} s"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        print_table(
            ["", "Measured"], (row for rows in (start_up, batches) for row in rows(Path(temporary)))
        )
