"""Each fitted constant of `objects`, beside a lower and a higher value.

    python benchmarks/objects_constants.py NUCLEI [NAME ...]

NUCLEI is as for `objects.py`, and only every other image is used. A value is judged by the tests of
`objects` that fail with it, then by F on those images, then by their time. Kernels are compiled again
for each value, so a constant takes about 20 seconds.
"""

import argparse
import contextlib
import importlib
import io
import multiprocessing
import re
import time
from pathlib import Path

import pytest
from objects import f_scores, labels_of, read_nuclei

ROOT = Path(__file__).parents[1]
FILES = (
    *sorted(ROOT.glob("acontrario/detectors/objects/*.py")),
    ROOT / "acontrario/topographic_map/loops.py",
)


def neighbours(value):
    """A share has its odds halved and doubled. Anything else is divided and multiplied by 1.5."""
    if value < 1:
        return [odds / (1 + odds) for odds in (value / (1 - value) * k for k in (0.5, 2))]
    return [type(value)(value * factor) for factor in (1 / 1.5, 1.5)]


def judge(folder, module=None, name=None, value=None):
    if module:
        setattr(importlib.import_module(module), name, value)
    with contextlib.redirect_stdout(io.StringIO()) as report:
        pytest.main([str(ROOT / "tests/test_objects.py"), "--tb=no", "-rf"])
    nuclei, start = read_nuclei(folder)[::2], time.process_time()
    score, seconds = f_scores(labels_of, nuclei)[2], time.process_time() - start
    return f"{report.getvalue().count('FAILED')} fail, F {score:.3f}, {seconds:.2f} s"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    arguments = parser.parse_args()
    with multiprocessing.Pool(1, maxtasksperchild=1) as pool:  # a kernel keeps its constants
        print("As they are:", pool.apply(judge, [arguments.folder]))
        print("\n| Constant | Lower | Higher |\n| --- | --- | --- |")
        for path in FILES:
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            for name in re.findall(r"^(\w+) = .*# fitted", path.read_text(), re.MULTILINE):
                if name in (arguments.names or [name]):
                    value = getattr(importlib.import_module(module), name)
                    cells = (
                        f"{other:.2g}: "
                        + pool.apply(judge, [arguments.folder, module, name, other])
                        for other in neighbours(value)
                    )
                    print(f"| {name} = {value:.2g} |", " | ".join(cells), "|", flush=True)
