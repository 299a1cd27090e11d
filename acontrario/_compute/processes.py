"""Pools of processes, for work that holds Python's lock."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor


def _leave_with_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C then prints no traceback

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def process_pool(workers: int) -> ProcessPoolExecutor:
    """Fresh processes, which end when this one does, even if it is killed."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _leave_with_parent)
