"""The `acontrario` command. It imports what a command needs only once that command runs."""

import argparse
import io
import re
import sys
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import Any

from .. import __version__
from ..output.formats import FORMATS, WITH_PIXEL_SIZE, WITH_TRANSFORM, PixelSize
from .table import COMMANDS, Command


def _given(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _detect(options: argparse.Namespace) -> int:
    from .batch import run_batch
    from .task import Task

    task = Task(
        options.command,
        options.format,
        _given(options, *(option.name for option in COMMANDS[options.command].options)),
        _given(options, "transform", "crs", "pixel_size"),
        options.nodata,
    )
    failures = run_batch(
        options.images,
        task,
        options.output,
        plane=_given(options, "page", "band"),
        **_given(options, "mask", "skip_existing", "workers", "scheduler"),
    )
    return 1 if failures else 0


def _reproduce(options: argparse.Namespace) -> int:
    from ..lab.reproduce.runner import reproduce

    failures = reproduce(
        options.names,
        quick=options.quick,
        output=options.output,
        parameters=dict(options.parameters),
        html=options.html,
        pdf=options.pdf,
        jobs=options.jobs,
    )
    return 1 if failures else 0


def _lab(options: argparse.Namespace) -> int:
    from .launcher import launch

    launch(options.arguments[1:])
    return 0


def _students(options: argparse.Namespace) -> int:
    from .launcher import prepare_for_students

    prepare_for_students(options.folder)
    return 0


def _compile(_: argparse.Namespace) -> int:
    from .warm_up import compile_kernels

    print("Compiling the kernels that are not yet in the cache", flush=True)
    compile_kernels()
    return 0


def _add_command(commands: Any, name: str, summary: str, example: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog=f"example:\n  acontrario {name} {example}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    return parser


def millimetres(text: str) -> PixelSize:
    if text == "file":
        return "file"
    return tuple(map(float, text.split("x"))) if "x" in text else float(text)


def _add_batch_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input").add_argument
    add("images", nargs="+", type=Path, metavar="IMAGE", help="a file, or a folder to search")
    add("--page", type=int, metavar="N", help="this page of a stack, from 0 (default: each)")
    add("--band", type=int, metavar="N", help="this band or colour channel, from 0")
    add(
        "--nodata",
        type=float,
        metavar="VALUE",
        help="pixels of this value are missing (default: a GeoTIFF's own)",
    )
    add("--mask", type=Path, metavar="FILE", help="an image that is black where pixels are missing")

    add = parser.add_argument_group("output").add_argument
    add(
        "-o", "--output", type=Path, default=Path("results"), metavar="DIR", help="default: results"
    )
    add("-f", "--format", choices=FORMATS, default="svg", help="default: svg")
    add(
        "--pixel-size",
        type=millimetres,
        metavar="MM",
        help=f"write {' and '.join(WITH_PIXEL_SIZE)} in millimetres: the side of a pixel, its "
        "width and height as in 0.1x0.2, or `file` for the image's own resolution",
    )
    add(
        "--transform",
        type=float,
        nargs=6,
        metavar="T",
        help=f"a GDAL geotransform, for world coordinates in {', '.join(WITH_TRANSFORM)} "
        "(default: a GeoTIFF's own)",
    )
    add("--crs", metavar="NAME", help="their system, as in EPSG:32631 (default: a GeoTIFF's own)")

    add = parser.add_argument_group("batch").add_argument
    add("--skip-existing", action="store_true", help="resume: keep the results that are up to date")
    add("--workers", type=int, metavar="N", help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="send the images to this Dask cluster")
    # Before Python 3.13, argparse takes a number such as -3.4e38 for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")


def _add_detector(commands: Any, name: str, command: Command) -> None:
    parser = _add_command(commands, name, command.summary, command.example)
    group = parser.add_argument_group("detector")
    for option in command.options:
        group.add_argument(*option.flags, **option.details, default=None)
    _add_batch_options(parser)
    parser.set_defaults(run=_detect, command=name)


def _add_notebook_commands(commands: Any) -> None:
    parser = _add_command(
        commands,
        "reproduce",
        "run notebooks, and write their figures and claims",
        "smooth_contours/results -p image my.jpg",
    )
    parser.set_defaults(run=_reproduce)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a notebook or a folder of them (default: all)")
    add("--quick", action="store_true", help="run the same code on fewer trials")
    add(
        "--output",
        type=Path,
        metavar="DIR",
        help="default: figures, or figures-draft with --quick or -p",
    )
    add(
        "-p",
        dest="parameters",
        nargs=2,
        action="append",
        default=[],
        metavar=("KEY", "VALUE"),
        help="set a parameter, in the notebooks that have it",
    )
    add("--html", action="store_true", help="also write the notebooks and gallery as a site")
    add("--pdf", action="store_true", help="also write each figure as PDF")
    add("--jobs", type=int, metavar="N", help="notebooks to run at once (default: one per core)")

    parser = _add_command(
        commands, "lab", "open the notebooks in JupyterLab", "lessons --port 8890"
    )
    parser.set_defaults(run=_lab)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="where to copy the notebooks; copies already there are kept "
        "(default: acontrario-notebooks, or a clone's own folder). "
        "Options go to JupyterLab",
    )

    parser = _add_command(commands, "students", "copy the notebooks without their answers", "class")
    parser.set_defaults(run=_students)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path("students"),
        metavar="DIR",
        help="copies already there are kept (default: students)",
    )


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="acontrario",
        description="Find curves and corners with no threshold to tune, and rerun the experiments.",
        epilog="example: acontrario contours photo.jpg --format svg",
    )
    parser.add_argument("--version", action="version", version=f"acontrario {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        _add_detector(commands, name, command)
    _add_notebook_commands(commands)
    summary = "compile the kernels now, instead of at their first use"
    _add_command(commands, "compile", summary, "").set_defaults(run=_compile)
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    options, others = parser.parse_known_args(arguments, argparse.Namespace(arguments=arguments))
    if others and options.run is not _lab:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    try:
        return int(options.run(options))
    except (ValueError, OSError) as error:
        print(f"acontrario: {error}", file=sys.stderr)
        return 2
    except BrokenExecutor:
        print("acontrario: a worker was killed, perhaps for lack of memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("acontrario: interrupted", file=sys.stderr)
        return 130
