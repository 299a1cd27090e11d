"""Markdown and notebook cells as HTML."""

import html
import re
from collections.abc import Callable, Sequence
from typing import Any

from latex2mathml.converter import convert
from nbconvert.filters import ansi2html
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from ..catalogue import tags_of

WIDGET = "application/vnd.jupyter.widget-view+json"
WIDGET_NOTE = '<p class="note">In JupyterLab, this picture follows your sliders and mouse.</p>'


def _typeset(tex: str, display: str) -> str:
    try:
        return convert(tex, display=display)
    except (
        Exception
    ):  # its errors share no base class; a slip in one formula must not cost the site
        return html.escape(f"${tex}$")


class Renderer(IPythonRenderer):
    """Jupyter's Markdown, with MathML, which browsers draw by themselves, in place of TeX.

    `resolve` gives the address in the site of a link's target, or None if the site lacks it.
    """

    def __init__(self, resolve: Callable[[str], str | None]) -> None:
        super().__init__(escape=False, exclude_anchor_links=True)
        self._resolve = resolve

    def markdown(self, source: str) -> str:
        return MarkdownWithMath(renderer=self).render(source)

    def heading(self, text: str, level: int, **_: Any) -> str:
        anchor = re.sub("<.*?>", "", text).replace(" ", "-")  # as JupyterLab names it
        return f'<h{level} id="{anchor}">{text}</h{level}>\n'

    def inline_math(self, body: str) -> str:
        return _typeset(body, "inline")

    def block_math(self, body: str) -> str:
        return f'<span class="equation">{_typeset(body, "block")}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        address = self._resolve(url)
        return text if address is None else super().link(text, address, title)

    def image(self, text: str, url: str, title: str | None = None) -> str:
        address = self._resolve(url)
        return text if address is None else super().image(text, address, title)


def _output(output: Any, renderer: Renderer) -> str:
    data = output.get("data", {})
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            details = output.metadata.get(kind, {})
            width = f' width="{details["width"]}"' if "width" in details else ""
            text = html.escape(details.get("alt", "A figure"))
            picture = f'<img src="data:{kind};base64,{data[kind].strip()}" alt="{text}"{width}>'
            return picture + WIDGET_NOTE * (WIDGET in data)
    if WIDGET in data:  # a lesson draws the same figure just before it adds sliders
        return WIDGET_NOTE
    if "text/markdown" in data:
        return renderer.markdown(data["text/markdown"])
    if "text/html" in data:
        return str(data["text/html"])
    text = output.get("text") or data.get("text/plain") or "\n".join(output.get("traceback", ()))
    return f'<pre class="printed">{ansi2html(text)}</pre>' if text else ""


def _cell(cell: Any, renderer: Renderer) -> str:
    if cell.cell_type != "code":
        return renderer.markdown(cell.source)
    is_shown = cell.source and "hide-input" not in tags_of(cell)
    code = renderer.block_code(cell.source, "python") if is_shown else ""
    # Text that is printed in one go may still arrive in pieces.
    outputs = "".join(_output(each, renderer) for each in cell.outputs)
    outputs = outputs.replace('</pre><pre class="printed">', "")
    if "answer" not in tags_of(cell):
        return code + outputs
    # An answer folds its own output too, for JupyterLab. Here one click shows all.
    outputs = re.sub(r"</?details[^>]*>|<summary.*?</summary>", "", outputs)
    summary = html.escape(cell.source.partition("\n")[0].partition(":")[0].lstrip("# "))
    return f"<details><summary>{summary}</summary>{code}{outputs}</details>"


def render_cells(cells: Sequence[Any], renderer: Renderer) -> str:
    """A notebook's cells, with the answers folded."""
    return "\n".join(_cell(cell, renderer) for cell in cells)
