"""Which files a batch reads, and a name for each result that replaces no input and no other result."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..output.files import write_whole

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
LONGEST_STEM = 200  # bytes, which leaves room for the ending in a file name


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
    seen = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:  # links may form a loop
            folders.clear()
            continue
        seen.add(real)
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
    folder.mkdir(parents=True, exist_ok=True)
    sources, home = _read_sources(folder), folder.resolve()
    stems = {source: Path(name).name.rsplit(".", 2)[0] for name, source in sources.items()}
    # Names are compared without their case, as some file systems do.
    given = map(Path.resolve, [*images, *protected])
    inputs = {path.name.casefold() for path in given if path.parent == home}
    foreign = inputs | {
        path.name.casefold() for path in folder.iterdir() if path.name not in sources
    }
    taken = {stem.casefold() for stem in stems.values()}
    numbers: dict[str, int] = {}
    results = []
    for image in images:
        source = os.path.relpath(image.resolve(), home)
        base = os.fsencode(image.stem)[:LONGEST_STEM].decode(errors="ignore")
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
