"""The `acontrario` command. It imports what a command needs only once that command runs."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import __version__


def _reproduce(options: argparse.Namespace) -> int:
    from .lab.runner import reproduce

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
    from .lab.launcher import launch

    launch(options.folder, options.jupyter_options)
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
    _add_notebook_commands(commands)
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
