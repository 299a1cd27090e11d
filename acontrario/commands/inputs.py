"""Which images a batch reads: each page and band of the files given, and of those in the folders."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..image.reading import SUFFIXES, list_images
from ..results.result import counted
from .folder import read_sources

Report = Callable[[Path, str], None]


class Input(NamedTuple):
    path: Path  # as the user knows it
    location: Path  # absolute, and with no links
    plane: dict[str, int]  # the arguments of `read_image` that choose a page and a band
    label: str  # as in "-page07"; empty if the file holds one image

    def __str__(self) -> str:
        return ", ".join([str(self.path), *(f"{key} {each}" for key, each in self.plane.items())])


def explain(error: BaseException, path: Path) -> str:
    """The cause alone, for a line that already names the file."""
    if isinstance(error, MemoryError):
        return "out of memory"
    cause = getattr(error, "strerror", None) or str(error).removeprefix(f"cannot read {path}: ")
    return cause if isinstance(error, OSError | ValueError) else f"{type(error).__name__}: {cause}"


def _search(folder: Path, fail: Report, note: Report) -> list[Path]:
    """The images in a folder and below it, other than hidden files and our own results."""
    images, others, seen = list[Path](), list[Path](), set()
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # links may form a loop
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        results = read_sources(Path(parent))
        for path in (Path(parent, name) for name in sorted(names) if name not in results):
            if not path.name.startswith("."):
                (images if path.suffix.lower() in SUFFIXES else others).append(path)
    for error in errors:
        fail(Path(error.filename), f"cannot list the folder: {error.strerror}")
    if others:
        suffixes = sorted({path.suffix.lower() or "no suffix" for path in others})
        note(
            folder, f"left out {counted(len(others), 'files')} ending in {', '.join(suffixes[:10])}"
        )
    if not images and not errors:
        fail(folder, "the folder holds no images")
    return images


def _planes(path: Path, location: Path, chosen: Mapping[str, int]) -> Iterator[Input]:
    planes = list_images(location)
    largest = {key: number for plane in planes for key, number in plane.items()}
    # A plane that the file lacks is still tried, and refused with the reason.
    for plane in [each for each in planes if each | dict(chosen) == dict(chosen) | each] or [{}]:
        plane = plane | dict(chosen)
        label = "".join(
            f"-{key}{plane[key]:0{len(str(largest.get(key, 0)))}}"
            for key in ("page", "band")
            if key in plane
        )
        yield Input(path, location, plane, label)


def collect(
    paths: Sequence[Path], chosen: Mapping[str, int], fail: Report, note: Report
) -> list[Input]:
    """Each image once. `chosen` may fix the page or the band."""
    files: dict[Path, Path] = {}
    for path in paths:
        for file in _search(path, fail, note) if os.path.isdir(path) else [path]:  # noqa: PTH112
            files.setdefault(Path(os.path.realpath(file)), file)
    inputs: list[Input] = []
    for location, path in files.items():
        try:
            inputs += _planes(path, location, chosen)
        except (OSError, ValueError) as error:
            fail(path, explain(error, location))
    return inputs
