"""The output folder of a batch: which image each result comes from, and how it was made."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..output.files import write_whole

if TYPE_CHECKING:
    from .inputs import Input

SOURCES = ".acontrario-sources.json"  # the image of each result, so that later runs keep the names
STAMPS = ".acontrario-stamps"  # a line for each finished result, which tells whether it is stale
LOCK = ".acontrario-lock"
LONGEST_STEM = 200  # bytes, which leaves room for the ending in a file name


def read_sources(folder: Path) -> dict[str, str]:
    path = folder / SOURCES
    try:
        return dict(json.loads(path.read_text())) if os.path.lexists(path) else {}
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged ({error}): delete it, or choose another --output"
        ) from error


def _as_seen_from(folder: Path, location: Path) -> str:
    """Relative, so that images and results can move together. No such path crosses two drives."""
    return os.path.relpath(location, folder) if location.drive == folder.drive else str(location)


def name_results(
    inputs: Sequence["Input"], folder: Path, ending: str, protected: Sequence[Path]
) -> list[Path]:
    """`photo.jpg` gives `photo` + ending, and other images of that name `photo-2`, `photo-3`...

    No name is that of an input, or of a file that we did not write.
    """
    sources, home = read_sources(folder), folder.resolve()
    stems = {source: Path(name).name.rsplit(".", 2)[0] for name, source in sources.items()}
    given = {*(each.location for each in inputs), *map(Path.resolve, protected)}
    # Names are compared without their case, as some file systems do.
    foreign = {
        path.name.casefold()
        for path in folder.iterdir()
        if path.name not in sources or Path(os.path.realpath(path)) in given
    }
    taken = {stem.casefold() for stem in stems.values()}
    numbers: dict[str, int] = {}
    results = []
    for each in inputs:
        source = _as_seen_from(home, each.location) + each.label.replace("-", "#", 1)
        base = os.fsencode(each.path.stem)[:LONGEST_STEM].decode(errors="ignore") + each.label
        while source not in stems or (stems[source] + ending).casefold() in foreign:
            number = numbers[base] = numbers.get(base, 0) + 1
            stem = base + (f"-{number}" if number > 1 else "")
            if stem.casefold() not in taken and (stem + ending).casefold() not in foreign:
                stems[source] = stem
                taken.add(stem.casefold())
        sources[stems[source] + ending] = source
        results.append(folder / (stems[source] + ending))
    write_whole(folder / SOURCES, json.dumps(sources, indent=0) + "\n")
    return results


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:32]


def stamp(settings: str, files: Sequence[Path]) -> str:
    """Changes with the settings, and when any of the files is written or replaced."""
    states = [(each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in map(Path.stat, files)]
    return _digest(f"{settings}{states}")


def _line(result: Path, its_stamp: str) -> str:
    return f"{_digest(result.name)} {its_stamp}\n"


def find_current(folder: Path, stamps: Mapping[Path, str]) -> set[Path]:
    """The results that exist with these stamps.

    The others lose their old stamp now, so that none outlives its result if the batch is killed.
    """
    path = folder / STAMPS
    lines = set(path.read_text(errors="replace").splitlines(True)) if path.exists() else set()
    current = {each for each in stamps if _line(each, stamps[each]) in lines and each.exists()}
    stale = {_digest(each.name) for each in stamps if each not in current}
    kept = (line for line in lines if line.endswith("\n") and line.partition(" ")[0] not in stale)
    write_whole(path, "".join(sorted(kept)))
    return current


def write_result(result: Path, content: bytes, its_stamp: str) -> None:
    write_whole(result, content)
    with result.with_name(STAMPS).open("a", newline="") as file:
        file.write(_line(result, its_stamp))
