"""How a notebook hands its figures and claims to the gallery."""

import io
import json
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure
from PIL import Image as Pillow

from ..figures.style import use_style
from ..reproduce.records import PAGE, PDF_VARIABLE, RECORD, STAGING_VARIABLE
from .verdicts import Finding, Measured, describe, judge, plain

DOTS_PER_INCH = 180


def _png(figure: Figure) -> bytes:
    raw, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(raw, format="png", dpi=DOTS_PER_INCH, pil_kwargs={"compress_level": 0})
    # Rounding to 64 shades a channel does not show, and keeps the gallery small.
    picture = Pillow.open(raw).convert("RGB").point(lambda shade: round(round(shade / 4.05) * 4.05))
    picture.save(packed, "PNG", dpi=(DOTS_PER_INCH, DOTS_PER_INCH))
    return packed.getvalue()


class Report:
    """Shows a notebook's figures and findings, and sets the shared style.

    Only under `acontrario reproduce` does it also write them, so that playing with a notebook in
    JupyterLab never changes the gallery.

    A finding is a paper's `claim`, a `promise` of this project, or a `measurement` with no verdict.
    What was measured is given in one of three ways:

    - a number, if nothing in the experiment is random;
    - a list with one value for each seed, as from `over_seeds`;
    - a dictionary from the names of pictures to either, so that the verdict names the pictures.

    A verdict needs every value on the same side of the tolerance, and five seeds if there are seeds.
    Otherwise it is "inconclusive". If a value is NaN, there is "no verdict".
    """

    def __init__(self) -> None:
        use_style()
        staging = os.environ.get(STAGING_VARIABLE)
        self._folder = Path(staging) if staging else None
        self._record: dict[str, dict[str, Any]] = {"figures": {}, "findings": {}}
        self._save()

    def _keep(self, kind: str, key: str, entry: dict[str, Any]) -> None:
        self._record[kind][key] = entry
        self._save()

    def _save(self) -> None:
        if self._folder is not None:
            lists = {name: list(entries.values()) for name, entries in self._record.items()}
            (self._folder / RECORD).write_text(json.dumps(lists))

    def _state(self, finding: Finding) -> None:
        value = f"{finding.value} {finding.unit}".strip()
        details = {
            "Paper": finding.paper_value,
            "Published method" if finding.kind == "claim" else "Measured": value,
            "Our defaults": finding.default_value,
            "Tolerance": finding.tolerance,
            "Data": finding.data,
        }
        heading = f"**{finding.verdict or 'measured'}** · {plain(finding.statement)}"
        lines = [
            heading + f" ({plain(finding.place)})" * bool(finding.place),
            " ".join(f"{name}: {plain(text)}." for name, text in details.items() if text),
            plain(finding.why),
        ]
        display(Markdown("  \n".join(f"> {line}" for line in lines if line)))
        self._keep("findings", finding.statement, finding._asdict())

    def figure(
        self,
        figure: Figure,
        name: str,
        caption: str,
        *,
        numbers: Sequence[int] = (),
        timed: bool = False,
    ) -> None:
        """Show a figure, and file it in the gallery.

        Parameters
        ----------
        figure, name
            It is saved as `name`.png, and closed.
        caption
            Say which method and settings it shows. The gallery adds the notebook's parameters.
        numbers
            Its numbers in the paper.
        timed
            It shows measured times, and so differs from run to run.
        """
        png = _png(figure)
        if self._folder is not None:
            (self._folder / f"{name}.png").write_bytes(png)
            if os.environ.get(PDF_VARIABLE):
                figure.savefig(
                    self._folder / f"{name}.pdf", dpi=300, metadata={"CreationDate": None}
                )
        plt.close(figure)
        width = Pillow.open(io.BytesIO(png)).width * figure.dpi / DOTS_PER_INCH
        display(Image(png, width=round(width), alt=caption))
        display(Markdown(f"*{plain(caption)}*"))
        entry = {"name": name, "caption": caption, "numbers": list(numbers), "timed": timed}
        self._keep("figures", name, entry)
        self._write(f"![{plain(caption)}]({name}.png)\n\n*{plain(caption)}*", only_in_article=True)

    def text(self, markdown: str) -> None:
        """Show computed prose. With the figures that follow, it is also kept as `README.md`."""
        display(Markdown(markdown))
        self._write(markdown)

    def _write(self, markdown: str, *, only_in_article: bool = False) -> None:
        page = self._folder and self._folder / PAGE
        if page and (page.exists() or not only_in_article):
            with page.open("a", encoding="utf-8", newline="\n") as file:
                file.write(markdown.strip() + "\n\n")

    def claim(
        self,
        statement: str,
        *,
        place: str,
        paper: str,
        ours: Measured,
        defaults: Measured | None = None,
        low: float = -math.inf,
        high: float = math.inf,
        unit: str = "",
        data: str = "",
        why: str = "",
        timed: bool = False,
    ) -> None:
        """Judge a claim that a paper makes: it is "reproduced", or it "differs".

        Parameters
        ----------
        statement, place, paper
            The claim, where the paper makes it, and the paper's own value or words.
        ours
            What we measured with the published method. This alone decides the verdict.
        defaults
            The same with this package's defaults, shown beside it. None if they play no part.
        low, high
            The tolerance. Choose it before you see the result.
        unit, data
            What the value counts, and what it was measured on.
        why
            The explanation to give if the claim differs or is inconclusive.
        timed
            The value is a measured time, so the verdict may change from run to run.
        """
        finding = judge("claim", statement, ours, low, high, unit, data)
        self._state(
            finding._replace(
                place=place,
                paper_value=paper,
                default_value=describe(defaults),
                why=why if finding.verdict in ("differs", "inconclusive") else "",
                timed=timed,
            )
        )

    def promise(
        self,
        statement: str,
        measured: Measured,
        *,
        low: float = -math.inf,
        high: float = math.inf,
        unit: str = "",
        data: str = "",
        timed: bool = False,
    ) -> None:
        """Judge a promise of this project: it is "kept" or "broken". The rest is as for `claim`."""
        finding = judge("promise", statement, measured, low, high, unit, data)
        self._state(finding._replace(timed=timed))

    def measurement(
        self,
        statement: str,
        measured: Measured,
        *,
        defaults: Measured | None = None,
        unit: str = "",
        data: str = "",
        timed: bool = False,
    ) -> None:
        """Record a value that nobody promised, so with no verdict. The rest is as for `claim`."""
        finding = judge("measurement", statement, measured, -math.inf, math.inf, unit, data)
        self._state(finding._replace(default_value=describe(defaults), timed=timed))
