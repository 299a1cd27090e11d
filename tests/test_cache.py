"""The kernel cache is never wrong, and never in the way."""

import os
import subprocess
import sys

FILES = {
    "constants.py": "FACTOR = 2",
    "callee.py": """
from acontrario._compute.jit import subkernel
from constants import FACTOR

@subkernel
def scale(x):
    return FACTOR * x
""",
    "caller.py": """
from acontrario._compute.jit import kernel
from callee import scale

@kernel
def run(x):
    return scale(x) + 1

print(run(10), sum(run.stats.cache_hits.values()))
""",
}


def run(folder):
    settings = {"NUMBA_CACHE_DIR": str(folder / "cache"), "NUMBA_DISABLE_JIT": "0"}
    command = [sys.executable, "-B", folder / "caller.py"]
    return subprocess.check_output(command, env=os.environ | settings, text=True).split()


def test_the_cache_follows_imported_constants_and_survives_damage(tmp_path):
    for name, source in FILES.items():
        (tmp_path / name).write_text(source)
    assert [run(tmp_path), run(tmp_path)] == [["21", "0"], ["21", "1"]]
    (stored,) = (tmp_path / "cache").glob("*.nbc")
    stored.write_bytes(b"")
    assert run(tmp_path) == ["21", "0"]
    stored.unlink()
    stored.mkdir()  # which no user, however privileged, can read or write as a file
    assert run(tmp_path) == ["21", "0"]
    (tmp_path / "constants.py").write_text("FACTOR = 3")
    assert run(tmp_path) == ["31", "0"]


def test_the_cache_follows_the_fields_of_a_nested_tuple(tmp_path):
    for fields, expected in (("low high", "1"), ("high low", "2")):
        (tmp_path / "caller.py").write_text(f"""
from collections import namedtuple
from acontrario._compute.jit import kernel

Inner, Outer = namedtuple("Inner", "{fields}"), namedtuple("Outer", "inner")

@kernel
def low(outer):
    return outer.inner.low

print(low(Outer(Inner(1, 2))))
""")
        assert run(tmp_path) == [expected]
