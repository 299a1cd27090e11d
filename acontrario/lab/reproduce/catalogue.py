"""The notebooks, and the parameters that each takes."""

import ast
import contextlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..places import NOTEBOOKS

# In a `parameters` cell, a comment that ends in "quick: VALUE" gives the value for --quick.
QUICK = re.compile(r"#.*\bquick: (.+)$")


class Notebook(NamedTuple):
    name: str  # as in "smooth_contours/noise"
    path: Path
    title: str
    defaults: dict[str, Any]
    quick: dict[str, Any]
    timed: bool  # its `parameters` cell is also tagged "timed": it must run with nothing beside it


def tags_of(cell: Mapping[str, Any]) -> Sequence[str]:
    return cell["metadata"].get("tags", ())


def _literals(source: str) -> Iterator[tuple[str, Any, str]]:
    """For each statement, the name that it sets, the value, and the line with its comment."""
    for statement in ast.parse(source).body:
        line = source.splitlines()[(statement.end_lineno or statement.lineno) - 1]
        try:
            (target,), value = statement.targets, statement.value  # type: ignore[attr-defined]
            yield target.id, ast.literal_eval(value), line
        except (AttributeError, ValueError, TypeError):
            yield "", None, line


def _read(path: Path, root: Path) -> Notebook:
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    defaults, quick, timed = dict[str, Any](), {}, False
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        source = "".join(cell["source"])
        if "parameters" not in tags_of(cell):  # a later cell may set a parameter again
            with contextlib.suppress(SyntaxError):
                defaults |= {key: value for key, value, _ in _literals(source) if key in defaults}
            continue
        timed |= "timed" in tags_of(cell)
        for key, value, line in _literals(source):
            if not key:
                raise ValueError(f"a parameters cell can only assign literals, not `{line}`")
            defaults[key] = value
            if match := QUICK.search(line):
                quick[key] = ast.literal_eval(match[1])
    title = "".join(cells[0]["source"]).partition("\n")[0].lstrip("# ")
    return Notebook(_name(path, root), path, title, defaults, quick, timed)


def _name(path: Path, root: Path) -> str:
    return path.relative_to(root).with_suffix("").as_posix()


def _named_in_errors(path: Path, root: Path) -> Notebook:
    try:
        return _read(path, root)
    except (ValueError, SyntaxError, LookupError, TypeError) as error:
        raise ValueError(f"cannot read the notebook {path}: {error}") from error


def notebook_paths(root: Path = NOTEBOOKS) -> list[Path]:
    return sorted(
        path for path in root.rglob("*.ipynb") if path.parent.name != ".ipynb_checkpoints"
    )


def choose(names: Sequence[str] = (), root: Path = NOTEBOOKS) -> list[Notebook]:
    """The notebooks with these names, or in these folders; all of them if there is no name."""
    known = {_name(path, root): path for path in notebook_paths(root)}
    chosen = set() if names else set(known)
    for given in names:
        name = Path(given).as_posix().removeprefix("notebooks/").removesuffix(".ipynb")
        matches = {each for each in known if f"{each}/".startswith(f"{name}/")}
        if not matches:
            raise ValueError(
                f"no notebook or folder is named {given!r}. There are:\n  " + "\n  ".join(known)
            )
        chosen |= matches
    return [_named_in_errors(known[name], root) for name in sorted(chosen)]


def _parse(key: str, text: str, default: Any) -> Any:
    if isinstance(default, str):
        return text
    try:
        value = ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    except (ValueError, SyntaxError):
        value = text
    if isinstance(default, list | tuple):
        return list(value) if isinstance(value, list | tuple) else [value]
    if isinstance(default, int | float) and not isinstance(value, int | float):
        raise ValueError(f"parameter {key} must be like its default, {default!r}, not {text!r}")
    return int(value) if type(default) is int and float(value).is_integer() else value


def assign(
    notebooks: Sequence[Notebook], overrides: Mapping[str, str], quick: bool
) -> list[dict[str, Any]]:
    """For each notebook, the parameters that replace its defaults."""
    valid = sorted({key for notebook in notebooks for key in notebook.defaults})
    for key in overrides:
        if key not in valid:
            raise ValueError(
                f"no chosen notebook has a parameter {key!r}. They have: {', '.join(valid)}"
            )
    return [
        (notebook.quick if quick else {})
        | {
            key: _parse(key, text, notebook.defaults[key])
            for key, text in overrides.items()
            if key in notebook.defaults
        }
        for notebook in notebooks
    ]
