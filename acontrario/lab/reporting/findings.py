"""The findings of a run, read back from its folder of figures."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..reproduce.records import OUTPUT_VARIABLE, read_records
from .verdicts import VERDICTS, Finding, plain


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def tally(findings: Sequence[Finding]) -> str:
    """The number of each verdict, in words."""
    counts = Counter(each.verdict for each in findings)
    order = dict.fromkeys(word for words in zip(*VERDICTS.values(), strict=True) for word in words)
    adjectives = {"differs": "differing", "no verdict": "without a verdict"}
    return ", ".join(f"{counts[w]} {adjectives.get(w, w)}" for w in order if counts[w]) or "none"


class Findings:
    """What the experiments found, for a notebook that writes about them.

    Parameters
    ----------
    folder
        An output of `acontrario reproduce`. While that command runs, its own output is read instead.

    Attributes
    ----------
    records
        By the name of each notebook that was run there: its title, parameters, figures and versions.

    Examples
    --------
    >>> Findings("no such folder").select("claim")
    []
    """

    plain, table, tally = staticmethod(plain), staticmethod(table), staticmethod(tally)

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(os.environ.get(OUTPUT_VARIABLE) or folder)
        self.records = read_records(self.folder)

    @property
    def versions(self) -> str:
        """The versions of Python and the libraries that made the records."""
        pairs = {pair for record in self.records.values() for pair in record["versions"].items()}
        return ", ".join(f"{name} {version}" for name, version in sorted(pairs))

    def select(self, kind: str = "", notebook: str = "") -> list[Finding]:
        """The findings of a kind, from a notebook or a folder of them. All, by default."""
        return [
            Finding(**entry)._replace(notebook=name)
            for name, record in self.records.items()
            for entry in record["findings"]
            if kind in ("", entry["kind"]) and name.startswith(notebook)
        ]
