"""`README.md` and `claims.csv`, gathered from the records in a folder of figures."""

import csv
import io
import json
from pathlib import Path

from ...output.files import write_whole
from ..reporting.findings import Findings, table, tally
from ..reporting.verdicts import Finding, plain
from .records import ARTICLE, PAGE, PARTS, Record, read_records

MARK = "<!-- Written by `acontrario reproduce`. -->"
RULES = (
    "A claim is judged with the published method, and the value with this package's defaults stands"
    " beside it. A range runs over five seeds, or over the pictures named. A verdict needs every"
    " value on the same side of the tolerance, and is otherwise inconclusive. A value that is"
    " undefined gets no verdict. No photograph is one of the papers' own. The same tables are in"
    " [claims.csv](claims.csv)."
)
_VALUE = {"Unit": "unit", "Tolerance": "tolerance", "Verdict": "verdict", "Data": "data"}
CLAIM_COLUMNS = {
    "Place": "place",
    "Claim": "statement",
    "Paper": "paper_value",
    "Published method": "value",
    "Our defaults": "default_value",
} | _VALUE
PROMISE_COLUMNS = {"Promise": "statement", "Measured": "value"} | _VALUE
MEASUREMENT_COLUMNS = {
    "Quantity": "statement",
    "Measured": "value",
    "Our defaults": "default_value",
    "Unit": "unit",
    "Data": "data",
}


def _link(output: Path, name: str) -> str:
    in_clone = (output.resolve().parent / "notebooks" / f"{name}.ipynb").exists()
    return f"[{plain(name)}]({'../notebooks' if in_clone else 'executed'}/{name}.ipynb)"


def _parameters(record: Record) -> str:
    pairs = ((key, value) for key, value in record["parameters"].items() if value != "")
    return plain(
        ", ".join(f"{key} = {json.dumps(each, ensure_ascii=False)}" for key, each in pairs)
    )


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
        caption, parameters = plain(figure["caption"]), _parameters(records[name])
        blocks += [
            f"### {numbers or plain(records[name]['title'])}",
            f"![{caption}]({name}/{figure['name']}.png)",
            f"{caption} From {_link(output, name)}{f', with {parameters}' * bool(parameters)}.",
        ]
    return blocks


def figures_text(output: Path) -> str:
    """The figures as Markdown, with links relative to `output`."""
    records = read_records(output)
    blocks = ["# Figures", "Each figure stands under the number that it has in its paper."]
    if (output / ARTICLE / PAGE).exists():
        blocks += [f"[The article]({ARTICLE}/{PAGE}) says what holds, what does not, and why."]
    for part, (heading, paper) in PARTS.items():
        if figures := _figure_blocks(output, records, part):
            blocks += [f"## {heading}" + f" ({paper})" * (part != "beyond"), *figures]
    return "\n\n".join(blocks)


def _table(output: Path, findings: list[Finding], columns: dict[str, str]) -> str:
    rows = (
        [*(plain(getattr(each, field)) for field in columns.values()), _link(output, each.notebook)]
        for each in findings
    )
    return table([*columns, "Notebook"], rows)


def claims_text(output: Path) -> str:
    """The tables of findings as Markdown, with links relative to `output`."""
    findings = Findings(output)
    blocks = ["## Claims of the papers", RULES]
    for part, (_, paper) in PARTS.items():
        if claims := findings.select("claim", part):
            blocks += [f"{paper}: {tally(claims)}.", _table(output, claims, CLAIM_COLUMNS)]
    if promises := findings.select("promise"):
        blocks += ["## Promises of this project", f"{tally(promises)}."]
        blocks += [_table(output, promises, PROMISE_COLUMNS)]
    if measurements := findings.select("measurement"):
        blocks += ["## Other measurements", _table(output, measurements, MEASUREMENT_COLUMNS)]
    return "\n\n".join([*blocks, "## Versions", f"{plain(findings.versions) or 'None'}."])


def _as_csv(findings: list[Finding]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["paper", "place", "claim", *Finding._fields[2:]])
    for each in findings:
        part = each.notebook.partition("/")[0] if each.kind == "claim" else "beyond"
        # A spreadsheet would take a picture's name that starts like a formula for one.
        data = "'" * each.data.startswith(("=", "+", "-", "@")) + each.data
        writer.writerow([PARTS[part][1], *each._replace(data=data)])
    return text.getvalue()


def write_gallery(output: Path) -> None:
    findings = Findings(output)
    if findings.records:
        page = "\n\n".join([MARK, figures_text(output), claims_text(output)])
        write_whole(output / "README.md", page + "\n")
        write_whole(output / "claims.csv", _as_csv(findings.select()))
