"""The record that each notebook leaves beside its figures, from which the gallery is built."""

import json
from importlib import metadata
from pathlib import Path
from platform import python_version
from typing import Any

from ...output.files import write_whole

RECORD = "record.json"
# How the runner tells a notebook's `Report` where to write, and whether to add PDF files.
STAGING_VARIABLE, PDF_VARIABLE = "ACONTRARIO_STAGING", "ACONTRARIO_PDF"
LIBRARIES = ("acontrario", "numpy", "numba", "scipy", "matplotlib", "scikit-image", "pillow")

Record = dict[str, Any]


def read_record(folder: Path) -> Record | None:
    path = folder / RECORD
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None


def publish(staging: Path, folder: Path, details: Record) -> None:
    """Move a finished notebook's files into its folder, and drop the figures that it no longer makes."""
    record, earlier = read_record(staging), read_record(folder)
    if record is None:
        return
    versions = {"python": python_version()} | {name: metadata.version(name) for name in LIBRARIES}
    pictures = {path.name: path for path in staging.iterdir() if path.name != RECORD}
    for name, path in pictures.items():
        write_whole(folder / name, path.read_bytes())
    record = details | record | {"versions": versions}
    write_whole(folder / RECORD, json.dumps(record, indent=1, ensure_ascii=False) + "\n")
    for figure in earlier["figures"] if earlier else ():
        for name in {f"{figure['name']}.png", f"{figure['name']}.pdf"} - set(pictures):
            (folder / name).unlink(missing_ok=True)
