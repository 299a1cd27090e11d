"""What a worker does with one image. It writes nothing, so that killing it leaves nothing half done."""

import logging
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import acontrario as ac

from .._compute.arrays import Array
from ..image.placed import Placement, place
from ..output.formats import WITH_IMAGE, Export, encode
from .inputs import Input, explain
from .table import COMMANDS

for _decoder in ("tifffile", "imagecodecs"):  # what they log, they also raise if it matters
    logging.getLogger(_decoder).setLevel(logging.CRITICAL)


class Task(NamedTuple):
    """What to do with each image."""

    command: str
    format: str
    options: dict[str, Any]  # the detector's, under their Python names
    export: dict[str, Any]  # the format's
    nodata: float | None = None
    mask: Array | None = None


class Outcome(NamedTuple):
    message: str  # the counts, or the error
    content: bytes | None = None
    warnings: Sequence[str] = ()


def _convert(image: Array, title: str, task: Task, workers: int) -> tuple[str, bytes]:
    result: Any = image
    for step in COMMANDS[task.command].steps:
        if (arguments := step.arguments(task.options)) is not None:
            arguments |= {"mask": task.mask} if result is image else {}
            arguments |= {"workers": workers} if step.takes_workers else {}
            result = getattr(ac, step.function)(result, **arguments)
    export = Export(result, title, image if task.format in WITH_IMAGE else None, **task.export)
    return result.summary(), encode(export, task.format)


def check(task: Task) -> None:
    """Try the options on a blank image, so that a bad one is refused once and not for each file."""
    blank = place(np.zeros((8, 8), np.uint8), Placement(pixel_size=(1, 1)))
    _convert(blank, "", task._replace(mask=None), 1)


_thread = threading.local()


def _note_warning(message: Any, category: Any, filename: str, lineno: int, *_: Any) -> None:
    if (noted := getattr(_thread, "warnings", None)) is None:
        sys.stderr.write(warnings.formatwarning(message, category, filename, lineno))
    else:
        noted.append(str(message))


def process(source: Input, task: Task, workers: int) -> Outcome:
    # `catch_warnings` would mix up the warnings of images that run side by side.
    warnings.filterwarnings("always", category=UserWarning, module="acontrario")
    warnings.showwarning, _thread.warnings = _note_warning, []  # type: ignore[assignment]
    try:
        image = ac.read_image(source.location, **source.plane, nodata=task.nodata)
        return Outcome(*_convert(image, source.path.name, task, workers), _thread.warnings)
    except Exception as error:  # whatever one image meets, the others go on
        return Outcome(explain(error, source.location))
    finally:
        _thread.warnings = None
