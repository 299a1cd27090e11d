"""The whole of a result in NumPy's `.npz`, and back."""

import io
import os
import zipfile
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import orjson

from .._compute.arrays import Array
from ..results.breakings import Breakings
from ..results.curves import Curves
from ..results.objects import Objects
from ..results.result import HEADER, Result
from ..results.sketch import Sketch
from .formats import Export
from .text import to_json

VERSION = 2
TYPES: dict[str, Any] = {each.__name__: each for each in (Curves, Breakings, Objects, Sketch)}


def _prefixed(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    return {prefix + name: array for name, array in arrays.items()}


def _pop_prefixed(prefix: str, arrays: dict[str, Array]) -> dict[str, Array]:
    names = [name for name in arrays if name.startswith(prefix)]
    return {name.removeprefix(prefix): arrays.pop(name) for name in names}


def _taken_apart(result: Any) -> tuple[dict[str, Any], dict[str, Array]]:
    """A result as its header and its arrays."""
    header: dict[str, Any] = {"type": type(result).__name__}
    arrays: dict[str, Any] = {}
    if not isinstance(result, Result):
        header |= {"parameters": result.parameters, "layers": {}}
        for name, layer in result.layers.items():
            header["layers"][name], own = _taken_apart(layer)
            arrays |= _prefixed(f"{name}.", own)
        return header, arrays
    arrays = result._arguments()
    header |= {name: arrays.pop(name) for name in HEADER}
    if isinstance(result, Curves):
        arrays |= _prefixed("point.", arrays.pop("point_columns"))
    return header, {name: array for name, array in arrays.items() if array is not None}


def _put_together(header: dict[str, Any], arrays: dict[str, Array]) -> Any:
    for name, layer in header.pop("layers", {}).items():
        header[name] = _put_together(layer, _pop_prefixed(f"{name}.", arrays))
    if point_columns := _pop_prefixed("point.", arrays):
        header["point_columns"] = point_columns
    return TYPES[header.pop("type")](**arrays, **header)


def write_npz(export: Export, file: BinaryIO) -> None:
    header, arrays = _taken_apart(export.result)
    arrays |= {"format_version": np.array(VERSION), "header": np.array(to_json(header).decode())}
    # `np.savez` would take a column named "file" for its own argument.
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def _read_arrays(file: BinaryIO) -> dict[str, Array]:
    with zipfile.ZipFile(file) as archive:
        # An entry's checksum is tested only if it is read to its end.
        arrays = {
            name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)), allow_pickle=False)
            for name in archive.namelist()
        }
        # The list of entries has no checksum, and a wrong length in it hides those that follow.
        # The last record of the file counts them.
        file.seek(-12 - len(archive.comment), os.SEEK_END)
    if int.from_bytes(file.read(2), "little") != len(arrays):
        raise ValueError("entries are missing")
    return arrays


def load(path: str | os.PathLike[str]) -> Any:
    """Read a result back from the `.npz` that its `save` wrote. Nothing in the file is executed.

    Parameters
    ----------
    path
        A file of this or any earlier release. A damaged one is a `ValueError`.

    Returns
    -------
    Curves, Breakings, Objects or Sketch
        As it was saved, with every column.

    Examples
    --------
    >>> import tempfile
    >>> from acontrario import as_curves
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     as_curves([(0, 0), (3, 4)]).with_columns(votes=[7]).save(f"{folder}/line.npz")
    ...     load(f"{folder}/line.npz").votes
    array([7])
    """
    with Path(path).open("rb") as file:
        try:
            arrays = _read_arrays(file)
            version = int(arrays.pop("format_version"))
            if version <= VERSION:
                return _put_together(orjson.loads(str(arrays.pop("header"))), arrays)
        except MemoryError:
            raise
        except Exception as error:  # zipfile and its decompressors raise a dozen kinds
            raise ValueError(
                f"cannot load {path}: it is not a whole .npz written by save ({error})"
            ) from error
    raise ValueError(f"cannot load {path}: its format version is {version}, so upgrade acontrario")
