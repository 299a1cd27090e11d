import os
import subprocess
import sys

from conftest import ROOT


def test_any_input_gives_a_valid_result_or_a_clear_error():
    command = [sys.executable, ROOT / "tests" / "fuzz.py", "600"]
    run = subprocess.run(
        command, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr[-3000:]
