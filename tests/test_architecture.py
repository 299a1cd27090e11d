"""Imports run one way, and notebooks use public names only."""

import ast
import json
import re
from importlib.util import resolve_name

import pytest
from conftest import ROOT

import acontrario as ac

LAYERS = [
    *("_compute", "nfa", "results", "geometry", "image", "topographic_map", "detectors"),
    *("papers", "vectors", "output", "lab", "commands", "__main__"),
]
PUBLIC_MODULES = {"acontrario", "acontrario.lab", "acontrario.lab.scenes", "acontrario.papers"}
PACKAGE = ROOT / "acontrario"


def imports(tree, package=None):
    """Each module imported from, and whether that happens inside a function."""
    inner = {
        node
        for each in ast.walk(tree)
        if isinstance(each, ast.FunctionDef)
        for node in ast.walk(each)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield resolve_name("." * node.level + (node.module or ""), package), node in inner
        elif isinstance(node, ast.Import):
            yield from ((alias.name, node in inner) for alias in node.names)


def faults(parts, source):
    for module, in_function in imports(ast.parse(source), ".".join(["acontrario", *parts[:-1]])):
        top, *theirs = module.split(".")
        if top != "acontrario" or not theirs or (parts[0] == "results" and in_function):
            continue
        upward = LAYERS.index(theirs[0]) > LAYERS.index(parts[0])
        # The sketch is a layer over the other detectors, and calls their entry points.
        allowed = parts[1:2] == ("sketch",) and theirs[-1] == "detect"
        sideways = theirs[0] == parts[0] == "detectors" and theirs[1:2] != [parts[1]]
        if upward or (sideways and not allowed):
            yield f"{'/'.join(parts)} imports {module}"


def test_imports_run_one_way():
    files = [path for path in PACKAGE.rglob("*.py") if path != PACKAGE / "__init__.py"]
    names = [path.relative_to(PACKAGE).with_suffix("").parts for path in files]
    assert {parts[0] for parts in names} == set(LAYERS)
    sources = (path.read_text(encoding="utf-8") for path in files)
    assert [fault for each in zip(names, sources, strict=True) for fault in faults(*each)] == []


def test_a_wrong_import_is_noticed():
    assert list(faults(("image", "noise"), "from ..output.plot import draw"))
    assert list(faults(("detectors", "ridges", "detect"), "from ..objects.detect import objects"))


def test_notebooks_use_public_names_only():
    private = []
    for path in (ROOT / "notebooks").rglob("*.ipynb"):
        cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
        code = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")
        modules = {module for module, _ in imports(ast.parse(code))}
        names = {name for name in modules - PUBLIC_MODULES if name.startswith("acontrario")}
        names |= set(re.findall(r"\bac\.(\w+)", code)) - {*ac.__all__, "__version__"}
        names |= set(re.findall(r"\w\.(_[a-z]\w*)", code)) - {"_replace"}  # a named tuple's
        private += [f"{path.name}: {name}" for name in names]
    assert private == []


@pytest.mark.parametrize("name", [name for name in ac.__all__ if name.islower()])
def test_a_public_function_has_a_full_docstring(name):
    function = getattr(ac, name)
    if callable(function):
        assert re.search(r"Parameters\n.*Returns\n.*Examples\n", function.__doc__, re.S)
