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

from ..._compute.checks import one_of
from ..measures import Estimate
from ..reproduce.records import PDF_VARIABLE, RECORD, STAGING_VARIABLE
from .style import use_style

DOTS_PER_INCH = 180
DATA_KINDS = ("paper's kind", "stand-in")


def _png(figure: Figure) -> bytes:
    raw, packed = io.BytesIO(), io.BytesIO()
    figure.savefig(raw, format="png", dpi=DOTS_PER_INCH, pil_kwargs={"compress_level": 0})
    # Rounding to 64 shades a channel does not show, and keeps the gallery small.
    picture = Pillow.open(raw).convert("RGB").point(lambda shade: round(round(shade / 4.05) * 4.05))
    picture.save(packed, "PNG", dpi=(DOTS_PER_INCH, DOTS_PER_INCH))
    return packed.getvalue()


def _tolerance(low: float, high: float) -> str:
    if low == high:
        return f"exactly {low:.7g}"
    if math.isinf(low) or math.isinf(high):
        return f"at most {high:.7g}" if math.isinf(low) else f"at least {low:.7g}"
    return f"{low:.7g} to {high:.7g}"


class Report:
    """Shows a notebook's figures and claims, and sets the shared style.

    Only under `acontrario reproduce` does it also write them, so that playing with a notebook in
    JupyterLab never changes the gallery.
    """

    def __init__(self) -> None:
        use_style()
        staging = os.environ.get(STAGING_VARIABLE)
        self._folder = Path(staging) if staging else None
        self._record: dict[str, dict[str, Any]] = {"figures": {}, "claims": {}}

    def _keep(self, kind: str, key: str, entry: dict[str, Any]) -> None:
        self._record[kind][key] = entry
        if self._folder is not None:
            lists = {name: list(entries.values()) for name, entries in self._record.items()}
            (self._folder / RECORD).write_text(json.dumps(lists))

    def figure(
        self,
        figure: Figure,
        name: str,
        caption: str,
        *,
        numbers: Sequence[int] = (),
        timed: bool = False,
    ) -> None:
        """Show a figure, and file it as `name`.png under the paper's figure `numbers`.

        `timed` marks one that shows measured times, and so differs from run to run.
        """
        png = _png(figure)
        if self._folder is not None:
            (self._folder / f"{name}.png").write_bytes(png)
            if os.environ.get(PDF_VARIABLE):
                figure.savefig(
                    self._folder / f"{name}.pdf", dpi=300, metadata={"CreationDate": None}
                )
        plt.close(figure)
        display(Image(png, width=round(120 * figure.get_figwidth()), alt=caption))
        entry = {"name": name, "caption": caption, "numbers": list(numbers), "timed": timed}
        self._keep("figures", name, entry)

    def claim(
        self,
        statement: str,
        *,
        place: str,
        paper: str,
        ours: float | Estimate,
        data: str,
        low: float = -math.inf,
        high: float = math.inf,
        unit: str = "",
        timed: bool = False,
    ) -> None:
        """Record a claim of the paper. It is reproduced if `low <= ours <= high`, else it differs.

        `place` is where the paper makes it, and `paper` the value that it gives. `data` says whether
        we measured on the "paper's kind" of data or on a "stand-in".
        """
        if not (low <= high and (math.isfinite(low) or math.isfinite(high))):
            raise ValueError(f"a claim needs a tolerance that can fail, not low={low}, high={high}")
        value = ours.value if isinstance(ours, Estimate) else float(ours)
        digits = 7 if 0 < high - low < 1e-3 * abs(value) or value.is_integer() else 3
        measured = str(ours) if isinstance(ours, Estimate) else f"{value:.{digits}g}"
        entry = {
            "place": place,
            "claim": statement,
            "paper_value": paper,
            "our_value": f"{measured} {unit}".strip(),
            "tolerance": _tolerance(low, high),
            "verdict": "reproduced" if low <= value <= high else "differs",
            "data": one_of("data", data, DATA_KINDS),
            "timed": timed,
        }
        text = (
            "> **{verdict}** · {claim} ({place})  \n"
            "> Paper: {paper_value}. Ours: {our_value}. Tolerance: {tolerance}. Data: {data}."
        )
        display(Markdown(text.format(**entry)))
        self._keep("claims", statement, entry)
