"""Which files a batch reads, and a name for each result that replaces no input and no other result."""

import itertools
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from .files import write_whole

IMAGE_SUFFIXES = {
    ".png",
    ".jpg",
    ".jpeg",
    ".tif",
    ".tiff",
    ".pgm",
    ".ppm",
    ".pbm",
    ".pnm",
    ".bmp",
    ".gif",
    ".webp",
    ".jp2",
}
# In the output folder: the image that each result comes from, so that later runs keep the names.
SOURCES = ".acontrario-sources.json"


def _read_sources(folder: Path) -> dict[str, str]:
    path = folder / SOURCES
    try:
        return dict(json.loads(path.read_text())) if path.exists() else {}
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"{path} is damaged ({error}): delete it, or choose another --output"
        ) from error


def images_in(folder: Path) -> Iterator[Path]:
    """The images in a folder and below it, other than hidden files and our own overlays."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        results = _read_sources(Path(parent))
        for name in sorted(names):
            if (
                Path(name).suffix.lower() in IMAGE_SUFFIXES
                and not name.startswith(".")
                and name not in results
            ):
                yield Path(parent, name)


def name_results(
    images: Sequence[Path], folder: Path, ending: str, protected: Sequence[Path]
) -> list[Path]:
    """`photo.jpg` gives `photo` + ending, and other images of that name `photo-2`, `photo-3`..."""
    sources, home = _read_sources(folder), folder.resolve()
    names = {
        source: name
        for name, source in sources.items()
        if name.endswith(ending) and name == Path(name).name
    }
    # Some file systems ignore case.
    inputs = {
        path.name.casefold()
        for path in map(Path.resolve, [*images, *protected])
        if path.parent == home
    }
    taken = inputs | {name.casefold() for name in sources}
    numbers: dict[str, Iterator[int]] = {}
    results = []
    for image in images:
        source = os.path.relpath(image.resolve(), home)
        if source not in names or names[source].casefold() in inputs:
            stem = image.stem[:150]
            counter = numbers.setdefault(stem, itertools.count(1))
            proposals = (stem + (f"-{number}" if number > 1 else "") + ending for number in counter)
            names[source] = next(name for name in proposals if name.casefold() not in taken)
            taken.add(names[source].casefold())
            sources[names[source]] = source
        results.append(folder / names[source])
    write_whole(folder / SOURCES, json.dumps(sources, indent=0) + "\n")
    return results
