"""A computation that writes its own code, so that the code on screen is the code that ran."""

import operator
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import acontrario as ac

from .sources import Source

IMPORTS = "import acontrario as ac\nfrom acontrario import lab\n"
PREFIX = "shown_"  # of every variable, so that pasted code overwrites none of the user's


class PostponedError(Exception):
    """A step is not to be run now: it would take too long, or the controls have moved on."""


class Script:
    """The steps from a source to a result. Each runs again only when its code or its inputs' does.

    `may_run` is asked before each step that is not in the source's cache.
    """

    def __init__(self, source: Source, may_run: Callable[[], bool] = lambda: True) -> None:
        self.source, self._may_run = source, may_run
        self._lines: list[str] = []
        self._known: dict[
            int, tuple[Any, str, str]
        ] = {}  # by id: a value, its name and its history
        if source.data is not None:
            self._assign("curve" if source.picture is None else "image", source.data, source.code)

    def _assign(self, name: str, value: Any, code: str, history: str = "") -> None:
        self._lines.append(f"{PREFIX}{name} = {code}")
        self._known[id(value)] = value, PREFIX + name, history

    def _name(self, value: Any) -> str:
        return self._known[id(value)][1] if id(value) in self._known else repr(value)

    def _cached(self, name: str, history: str, function: Callable[[], Any], quick: bool) -> Any:
        cache = self.source.cache
        if (entry := cache.get(name, (None,)))[0] != history:
            if not (quick or self._may_run()):
                raise PostponedError
            del entry
            cache.pop(name, None)  # so that two large results are never held at once
            entry = cache[name] = history, function()
        return entry[1]

    def run(
        self, name: str, function: str, *inputs: Any, quick: bool = False, **options: Any
    ) -> Any:
        """Call a public function, such as "ac.ridges". Options that are None are left to default.

        A `quick` step is never postponed.
        """
        options = {key: value for key, value in options.items() if value is not None}
        arguments = [
            *map(self._name, inputs),
            *(f"{k}={self._name(v)}" for k, v in options.items()),
        ]
        code = f"{function}({', '.join(arguments)})"
        history = code + "".join(self._known.get(id(each), ("",))[-1] for each in inputs)
        call = operator.attrgetter(function)(SimpleNamespace(ac=ac, lab=ac.lab))
        value = self._cached(name, history, lambda: call(*inputs, **options), quick)
        self._assign(name, value, code, history)
        return value

    def stretch(self, curves: Any, curve: int, first: int, stop: int) -> Any:
        """Some points of one curve."""
        points = curves[curve][first:stop]
        self._known[id(points)] = points, f"{self._name(curves)}[{curve}][{first}:{stop}]", ""
        return points

    def derive(self, function: Callable[[Any], Any], value: Any) -> Any:
        """What only the display needs of a step's value. It is cached too, but is not in the code."""
        _, name, history = self._known[id(value)]
        return self._cached(f"{function.__name__}({name})", history, lambda: function(value), False)

    def code(self, result: Any) -> str:
        """Python that runs alone, and whose last line gives `result`."""
        last = ", ".join(map(self._name, result if isinstance(result, tuple) else [result]))
        return "\n".join([IMPORTS, *self._lines, last])
