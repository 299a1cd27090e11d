"""The `acontrario` command. It imports what a command needs only once that command runs."""

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import __version__

FORMATS = ("svg", "pdf", "png", "csv", "geojson", "txt", "npz")


def _detect(options: argparse.Namespace) -> int:
    from .batch import Task, run_batch

    given = {
        name: value for name, value in vars(options).items() if name in options.detector_options
    }
    failures = run_batch(
        options.images,
        Task(options.command, options.format, given, options.nodata, transform=options.transform),
        options.output,
        mask=options.mask,
        skip_existing=options.skip_existing,
        workers=options.workers,
        scheduler=options.scheduler,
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

    launch(options.folder, options.jupyter_options)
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


def _add_batch_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("images", nargs="+", type=Path, metavar="IMAGE", help="a file, or a folder to search")
    add(
        "-o", "--output", type=Path, default=Path("results"), metavar="DIR", help="default: results"
    )
    add("-f", "--format", choices=FORMATS, default="svg", help="default: svg")
    add("--nodata", type=float, metavar="VALUE", help="pixels of this value are missing")
    add("--mask", type=Path, metavar="FILE", help="an image that is black where pixels are missing")
    add(
        "--transform",
        type=float,
        nargs=6,
        metavar="T",
        help="a GDAL geotransform, for world coordinates in csv, geojson and txt",
    )
    add("--skip-existing", action="store_true", help="resume: skip the images that have a result")
    add("--workers", type=int, metavar="N", help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="send the images to this Dask cluster")
    # Before Python 3.13, argparse takes a number such as -3.4e38 for an option.
    parser._negative_number_matcher = re.compile(r"-\.?\d")


def _add_detector(commands: Any, name: str, summary: str, example: str) -> None:
    parser = _add_command(commands, name, summary, example)
    _add_batch_options(parser)
    group, names = parser.add_argument_group("detector", argument_default=argparse.SUPPRESS), []

    def add(flag: str, text: str, **details: Any) -> None:
        spellings = dict.fromkeys([flag, "--" + flag[2:].replace("-", "_")])
        names.append(group.add_argument(*spellings, help=text, **details).dest)

    def switch(flag: str, text: str) -> None:
        add(
            flag,
            text,
            action="store_false" if flag.startswith("--no-") else "store_true",
            dest=flag[2:].removeprefix("no-").replace("-", "_"),
        )

    add("--epsilon", "false detections allowed per image of noise (default: 1)", type=float)
    if name == "contours":
        add(
            "--quantization", "steps this small are rounding (default: two grey levels)", type=float
        )
        add("--scales", "octaves to analyse, for blurred edges (default: 1)", type=int)
        switch("--color", "also find edges between colours of one brightness")
        add("--search", "default: fast", choices=("fast", "published", "exhaustive"))
        add("--widths", "a subset of 1.41, 2 and 2.83", type=float, nargs="+")
        add("--gaps", "a subset of 0 and 1", type=int, nargs="+")
    else:
        add(
            "--levels",
            "grey levels of the level lines (default: 50, evenly)",
            type=float,
            nargs="+",
        )
        add("--step", "take the levels at the multiples of this", type=float)
        add("--delta", "sample length in pixels (default: 2)", type=float)
        add("--max-angle", "largest turning of a good continuation, in radians", type=float)
        add("--precision", "smaller angles count as this one (default: 0.1)", type=float)
        add(
            "--exponent",
            "of a breaking's NFA (default: corrected)",
            choices=("corrected", "published"),
        )
    if name == "continuations":
        switch("--no-split", "let continuations run across breakings")
        switch("--best-per-pixel", "keep only those that are the best in some pixel")
    if name == "corners":
        switch("--no-clear", "keep unsupported breakings, and terminators inside edges")
        switch("--drop-isolated", "drop the breakings that a single level line reports")
        switch("--no-merge", "report a corner once per level line and sample")
    else:
        switch("--vectorize", "write lines and circular arcs instead of points")
        add(
            "--tolerance", "for --vectorize, which it implies, in pixels (default: 0.5)", type=float
        )
    parser.set_defaults(run=_detect, command=name, detector_options=names)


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
    add("--html", action="store_true", help="also render the executed notebooks as web pages")
    add("--pdf", action="store_true", help="also write each figure as PDF")
    add("--jobs", type=int, metavar="N", help="notebooks to run at once (default: one per core)")

    parser = _add_command(
        commands, "lab", "open the notebooks in JupyterLab", "lessons --port=8890"
    )
    parser.set_defaults(run=_lab)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="where to copy the notebooks; copies already there are kept "
        "(default: acontrario-notebooks, or a clone's own folder). Other options go to JupyterLab",
    )


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="acontrario",
        description="Find curves and corners with no threshold to tune, and rerun the experiments.",
        epilog="example: acontrario contours photo.jpg --format svg",
    )
    parser.add_argument("--version", action="version", version=f"acontrario {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    _add_detector(commands, "contours", "find smooth contours", "photo.jpg --scales 3 --color")
    _add_detector(
        commands,
        "continuations",
        "find good continuations among level lines",
        "scans --output curves --format csv",
    )
    _add_detector(
        commands, "corners", "find corners and the ends of strokes", "plan.png --format png"
    )
    _add_notebook_commands(commands)
    summary = "compile the kernels now, instead of at their first use"
    _add_command(commands, "compile", summary, "").set_defaults(run=_compile)
    options, others = parser.parse_known_args(arguments)
    if others and options.run is not _lab:
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    options.jupyter_options = others
    try:
        return int(options.run(options))
    except (ValueError, OSError) as error:
        print(f"acontrario: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("acontrario: interrupted", file=sys.stderr)
        return 130
