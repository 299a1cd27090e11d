"""How kernels are compiled and cached."""

import contextlib
import hashlib
import pickle
import sys
import types
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching, serialize

Function = TypeVar("Function", bound=Callable[..., Any])

# Indexing with an unsigned integer skips numba's test for negative indices.
unsigned: Any = np.uint64
# For a comparison used as 0 or 1, which spares a branch, or a float cut to an index.
integer: Any = np.int64

_njit: Any = numba.njit  # its stubs leave out the options used here


def _describe(value: Any, names: dict[str, Any], known: dict[int, str]) -> str:
    """All that the compiler takes from a value: a kernel's code, and each global that it reads."""
    if isinstance(value, types.CodeType):
        used = [names[name] for name in value.co_names if name in names]
        parts = [_describe(part, names, known) for part in (*value.co_consts, *used)]
        return repr((value.co_code, value.co_names, value.co_argcount, parts))
    if hasattr(value, "py_func"):
        if id(value) not in known:
            known[id(value)] = ""  # it may call itself
            function = value.py_func
            cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
            inputs = function.__code__, function.__defaults__, cells
            text = _describe(inputs, function.__globals__, known)
            known[id(value)] = _digest(text, sorted(value.targetoptions.items()))
        return known[id(value)]
    if isinstance(value, np.ndarray):
        return _digest(value.dtype, value.shape, value.tobytes())
    if isinstance(value, tuple | frozenset):
        parts = [_describe(part, names, known) for part in value]
        return repr(parts if isinstance(value, tuple) else sorted(parts))
    if isinstance(value, types.ModuleType | types.FunctionType):
        return value.__name__
    return repr((value, getattr(value, "_fields", None)))


def _with_fields(kind: Any) -> tuple[Any, ...]:
    """A type with the names of its fields, at any depth. Its own text leaves those of tuples out."""
    return kind, getattr(kind, "fields", None), [*map(_with_fields, getattr(kind, "types", ()))]


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class _Cache(caching.FunctionCache):
    """A file for each compiled kernel, named after all that went into it.

    numba's own cache misses a change to a callee or a constant in another file.
    """

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self._compiled = compiled

    def _path(self, signature: Any, codegen: Any) -> Path:
        settings: Any = numba.config
        digest = _digest(
            _describe(self._compiled, {}, {}),
            [_with_fields(kind) for kind in signature],
            (codegen.magic_tuple(), numba.__version__, np.__version__, sys.version),
            (settings.BOUNDSCHECK, int(settings.OPT), self._compiled.__module__),
        )
        folder = Path(settings.CACHE_DIR or self.cache_path)
        return folder / f"{self._compiled.__name__}-{digest}.nbc"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self._path(signature, context.codegen())
        with contextlib.suppress(OSError):
            content = path.read_bytes()
            # A damaged file is compiled again, like a missing one.
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return self._impl.rebuild(context, pickle.loads(content[32:]))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if not self._impl.check_cachable(result):
            return
        path, content = (
            self._path(signature, result.codegen),
            serialize.dumps(self._impl.reduce(result)),
        )
        partial = path.with_name(uuid.uuid4().hex)
        with contextlib.suppress(OSError):
            try:
                partial.write_bytes(hashlib.sha256(content).digest() + content)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    compiled = _njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    # There may be no writable folder, or no compiler at all (NUMBA_DISABLE_JIT).
    with contextlib.suppress(RuntimeError, AttributeError):
        compiled._cache = _Cache(compiled)
    return cast(Function, compiled)


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels call, and that allocates nothing.

    It is inlined and counts no references to its arrays: either costs more than most of them do.
    It has no entry from Python, which would double the time to compile: call it through `in_python`.
    """
    options = {
        "_nrt": False,
        "forceinline": True,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
    }
    return cast(Function, _njit(error_model="numpy", **options)(function))


def in_python(function: Function) -> Callable[..., Any]:
    """A subkernel as the plain function that it was written as, which Python can call."""
    return getattr(function, "py_func", function)
