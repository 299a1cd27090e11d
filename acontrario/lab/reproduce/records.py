"""The record that each notebook leaves beside its figures, from which the gallery is built."""

import json
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

from ...output.files import write_whole
from ..reporting.verdicts import Finding

RECORD = "record.json"
PAGE = "README.md"  # a notebook's computed prose, if it has any
# How the runner tells a notebook's `Report` where to write, and whether to add PDF files.
STAGING_VARIABLE, PDF_VARIABLE = "ACONTRARIO_STAGING", "ACONTRARIO_PDF"
OUTPUT_VARIABLE = "ACONTRARIO_OUTPUT"  # and where the article finds the records of this run
# The folders of experiments, each with its heading and the paper that it replicates.
PARTS = {
    "smooth_contours": (
        "Unsupervised Smooth Contour Detection",
        "Grompone von Gioi and Randall 2016",
    ),
    "good_continuations": ("Good Continuations, Corners and Terminators", "Cao 2002"),
    "beyond": ("Beyond the papers", "this project"),
}
ARTICLE = "replication"
LIBRARIES = ("acontrario", "numpy", "numba", "scipy", "matplotlib", "scikit-image", "pillow")

Record = dict[str, Any]


def _is_whole(record: Record) -> bool:
    def has(holder: Record, **kinds: Any) -> bool:
        return all(isinstance(holder[name], kind) for name, kind in kinds.items())

    findings = (Finding(**each)._asdict() for each in record["findings"])
    return (
        has(record, title=str, parameters=dict, full=bool, versions=dict)
        and all(has(each, name=str, caption=str, numbers=list) for each in record["figures"])
        and all(has(each, **Finding.__annotations__) for each in findings)
    )


def read_record(folder: Path) -> Record | None:
    """None if there is none, or if it is damaged or of an older version."""
    try:
        record = json.loads((folder / RECORD).read_text(encoding="utf-8"))
        return record if _is_whole(record) else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


@cache
def _warn_once(message: str) -> None:
    print(message, file=sys.stderr)


def read_records(output: Path) -> dict[str, Record]:
    """By notebook, in the order of the parts. One that cannot be read is named, and left out."""
    records = {}
    for part in PARTS:
        for path in sorted(output.glob(f"{part}/*/{RECORD}")):
            name = path.parent.relative_to(output).as_posix()
            if record := read_record(path.parent):
                records[name] = record
            else:
                _warn_once(f"{path} is damaged or out of date: run {name} again")
    return records


def publish(staging: Path, folder: Path, details: Record) -> None:
    """Move a finished notebook's files into its folder, and drop the figures that it no longer makes."""
    if not (staging / RECORD).exists():
        return
    earlier = read_record(folder)
    versions = {"python": python_version()} | {name: metadata.version(name) for name in LIBRARIES}
    pictures = {path.name: path for path in staging.iterdir() if path.name != RECORD}
    for name, path in pictures.items():
        heading = f"# {details['title']}\n\n" if name == PAGE else ""
        write_whole(folder / name, heading.encode() + path.read_bytes())
    record = details | json.loads((staging / RECORD).read_text()) | {"versions": versions}
    write_whole(folder / RECORD, json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    made = {figure["name"] for figure in earlier["figures"]} if earlier else set()
    for path in [*folder.glob("*.png"), *folder.glob("*.pdf")]:
        if path.stem in made and path.name not in pictures:
            path.unlink()
