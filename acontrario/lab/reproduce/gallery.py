"""`README.md` and `claims.csv`, gathered from the records in a folder of figures."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from ...output.files import write_whole
from .records import RECORD, Record, read_record

# The notebooks' folders, each with its heading and the paper that its claims test.
PARTS = {
    "smooth_contours": (
        "Unsupervised Smooth Contour Detection",
        "Grompone von Gioi and Randall 2016",
    ),
    "good_continuations": ("Good Continuations, Corners and Terminators", "Cao 2002"),
    "beyond": ("Beyond the papers", "this project"),
}
CLAIM_COLUMNS = (
    *("paper", "place", "claim", "paper_value", "our_value", "tolerance"),
    *("verdict", "data", "timed", "notebook"),
)
MARK = "<!-- Written by `acontrario reproduce`. -->"


def _text(value: Any) -> str:
    """Text that Markdown shows as it is."""
    plain = re.sub(r"([\\`*_\[\]|$])", r"\\\1", " ".join(str(value).split()))
    return plain.replace("&", "&amp;").replace("<", "&lt;")


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _link(output: Path, name: str) -> str:
    in_clone = (output.resolve().parent / "notebooks" / f"{name}.ipynb").exists()
    return f"[{_text(name)}]({'../notebooks' if in_clone else 'executed'}/{name}.ipynb)"


def _figure_blocks(output: Path, records: dict[str, Record], part: str) -> list[str]:
    figures = [
        (name, figure)
        for name, record in records.items()
        if name.startswith(f"{part}/")
        for figure in record["figures"]
    ]
    blocks = []
    for name, figure in sorted(figures, key=lambda each: each[1]["numbers"] or [1000]):
        numbers = ", ".join(f"Figure {number}" for number in figure["numbers"])
        caption = _text(figure["caption"])
        blocks += [
            f"### {numbers or _text(records[name]['title'])}",
            f"![{caption}]({name}/{figure['name']}.png)",
            f"{caption} From {_link(output, name)}.",
        ]
    return blocks


def _claim_blocks(output: Path, claims: list[dict[str, Any]]) -> list[str]:
    reproduced = sum(claim["verdict"] == "reproduced" for claim in claims)
    header = [
        "Paper",
        "Place",
        "Claim",
        "Paper's value",
        "Our value",
        "Tolerance",
        "Verdict",
        "Data",
    ]
    rows = (
        [*(_text(claim[column]) for column in CLAIM_COLUMNS[:8]), _link(output, claim["notebook"])]
        for claim in claims
    )
    return [
        "## Claims",
        f"Of {len(claims)} claims, {reproduced} are reproduced and {len(claims) - reproduced} differ."
        " A claim is reproduced when our value is within the tolerance, and its notebook explains"
        " any that is not. A stand-in replaces a picture of the paper's that we do not have."
        " The same table is in [claims.csv](claims.csv).",
        _table([*header, "Notebook"], rows),
    ]


def _run_blocks(output: Path, records: dict[str, Record]) -> list[str]:
    versions = {pair for record in records.values() for pair in record["versions"].items()}

    def parameters(record: Record) -> str:
        pairs = record["parameters"].items()
        return _text(
            ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in pairs)
        )

    return [
        "## Versions and parameters",
        ", ".join(f"{name} {version}" for name, version in sorted(versions)) + ".",
        _table(
            ["Notebook", "Parameters"],
            ([_link(output, name), parameters(record)] for name, record in records.items()),
        ),
    ]


def read_records(output: Path) -> dict[str, Record]:
    """By notebook, in the order of the parts."""
    folders = [path.parent for part in PARTS for path in sorted(output.glob(f"{part}/*/{RECORD}"))]
    return {folder.relative_to(output).as_posix(): read_record(folder) or {} for folder in folders}


def write_gallery(output: Path) -> None:
    records = read_records(output)
    if not records:
        return
    claims = [
        {"paper": PARTS[name.partition("/")[0]][1], **claim, "notebook": name}
        for name, record in records.items()
        for claim in record["claims"]
    ]
    blocks = [MARK, "# Figures", "Each figure stands under the number that it has in its paper."]
    for part, (heading, paper) in PARTS.items():
        if figures := _figure_blocks(output, records, part):
            blocks += [f"## {heading}" + f" ({paper})" * (part != "beyond"), *figures]
    blocks += _claim_blocks(output, claims) + _run_blocks(output, records)
    write_whole(output / "README.md", "\n\n".join(blocks) + "\n")

    table = io.StringIO()
    writer = csv.DictWriter(table, CLAIM_COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(claims)
    write_whole(output / "claims.csv", table.getvalue())
