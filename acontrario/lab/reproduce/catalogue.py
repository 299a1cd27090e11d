"""The notebooks, and the parameters that each takes."""

import ast
import json
import re
from collections.abc import Mapping, Sequence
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


def _read(path: Path, root: Path) -> Notebook:
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    defaults, quick, timed = {}, {}, False
    for cell in cells:
        tags, source = cell["metadata"].get("tags", ()), "".join(cell["source"])
        for line in ast.parse(source).body if "parameters" in tags else ():
            assert isinstance(line, ast.Assign), f"{path}: a parameters cell only assigns literals"
            name = ast.unparse(line.targets[0])
            defaults[name] = ast.literal_eval(line.value)
            if match := QUICK.search(source.splitlines()[(line.end_lineno or line.lineno) - 1]):
                quick[name] = ast.literal_eval(match[1])
        timed |= "timed" in tags
    title = "".join(cells[0]["source"]).partition("\n")[0].lstrip("# ")
    name = path.relative_to(root).with_suffix("").as_posix()
    return Notebook(name, path, title, defaults, quick, timed)


def notebook_paths(root: Path = NOTEBOOKS) -> list[Path]:
    return sorted(
        path for path in root.rglob("*.ipynb") if path.parent.name != ".ipynb_checkpoints"
    )


def choose(names: Sequence[str] = (), root: Path = NOTEBOOKS) -> list[Notebook]:
    """The notebooks with these names, or in these folders; all of them if there is no name."""
    known = {
        path.relative_to(root).with_suffix("").as_posix(): path for path in notebook_paths(root)
    }
    chosen = set() if names else set(known)
    for given in names:
        name = Path(given).as_posix().removeprefix("notebooks/").removesuffix(".ipynb")
        matches = {each for each in known if f"{each}/".startswith(f"{name}/")}
        if not matches:
            raise ValueError(
                f"no notebook or folder is named {given!r}. There are:\n  " + "\n  ".join(known)
            )
        chosen |= matches
    return [_read(known[name], root) for name in sorted(chosen)]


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
