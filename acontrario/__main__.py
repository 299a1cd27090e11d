"""The process behind the `acontrario` command."""

import gc
import sys

from .commands.cli import main


def run() -> None:
    # Ctrl-C ends a batch at once. Python then frees the pool's locks itself, and need not say so.
    sys.warnoptions.append("ignore:resource_tracker")
    status = main()
    gc.freeze()  # or the exit would spend a sixth of a short run on collecting numba's objects
    sys.exit(status)


if __name__ == "__main__":
    run()
