"""How kernels are compiled and cached."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Indexing with an unsigned integer skips numba's test for negative indices.
unsigned: Any = np.uint64
# For a comparison used as 0 or 1, which spares a branch, or a float cut to an index.
integer: Any = np.int64

_njit: Any = numba.njit  # its stubs leave out the options used here
_fingerprints: dict[str, str] = {}


@functools.cache
def _source(path: str) -> bytes:
    return Path(path).read_bytes()


def _fingerprint(function: Callable[..., Any]) -> str:
    """A digest of the function's file and of the files whose kernels that file imports."""
    module = function.__module__
    if module not in _fingerprints:
        imported = {getattr(value, "__module__", "") for value in function.__globals__.values()}
        callees = sorted(digest for name, digest in _fingerprints.items() if name in imported)
        context = f"{callees} {os.environ.get('NUMBA_BOUNDSCHECK')}".encode()
        source = _source(function.__code__.co_filename)
        _fingerprints[module] = hashlib.sha256(source + context).hexdigest()[:8]
    return _fingerprints[module]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    # numba names its cache after the function, and would miss an edit to a callee in another file.
    function.__qualname__ += f"_{_fingerprint(function)}"
    compiled = _njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # There may be no writable folder, or no compiler at all (NUMBA_DISABLE_JIT).
    with contextlib.suppress(RuntimeError, AttributeError):
        compiled.enable_caching()
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates nothing.

    It is inlined and counts no references to its arrays: either costs more than most of them do.
    It has no entry from Python, which would double the time to compile: try it through `py_func`.
    """
    _fingerprint(function)
    options = {
        "_nrt": False,
        "forceinline": True,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
    }
    return cast(Function, _njit(error_model="numpy", **options)(function))
