"""The process behind the `acontrario` command."""

import gc
import sys

from .commands.cli import main


def run() -> None:
    status = main()
    gc.freeze()  # or the exit would spend a sixth of a short run on collecting numba's objects
    sys.exit(status)


if __name__ == "__main__":
    run()
