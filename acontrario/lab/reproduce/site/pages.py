"""The pages of the site, and the links between them.

Every notebook has a page, whether it has been run or not, so that no link is dead.
"""

import posixpath
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

import jinja2
import nbformat
from pygments.formatters import HtmlFormatter

from ....output.files import write_whole
from ..catalogue import Notebook, choose
from ..gallery import MARK, claims_text, figures_text
from ..records import ARTICLE, PARTS
from .rendering import Renderer, render_cells

HERE = Path(__file__).parent
# The headings of the navigation, by the folder of their notebooks.
SECTIONS = {
    "course": "The course",
    "explore": "Your own images",
    **{part: heading for part, (heading, _) in PARTS.items()},
}
# The pages that are linked at the top of every page, and introduced on the first.
LANDMARKS = {
    "course": ("Course", "The method in short lessons, with exercises"),
    "smooth_contours": ("Experiments", "The code and reasoning behind each figure"),
    "gallery": ("Gallery", "Every figure of both papers, made again"),
    "claims": ("Claims", "Each claim, its measurement and its verdict"),
    ARTICLE: ("Article", "What holds, what does not, and why"),
}


class Page(NamedTuple):
    name: str
    title: str
    body: str
    is_run: bool = True


def _resolve(
    url: str, *, name: str, folder: str, targets: dict[str, str], output: Path
) -> str | None:
    """Where a link leads from the page `name`. It was written for `folder` of the repository."""
    parts = urlsplit(url)
    if parts.scheme or not parts.path:
        return url
    target = posixpath.normpath(posixpath.join(folder, unquote(parts.path)))
    file = output / target.removeprefix("figures/")
    if target.startswith("figures/") and file.suffix in (".png", ".csv") and file.is_file():
        write_whole(output / "html" / target, file.read_bytes())
    elif target in targets:
        target = f"{targets[target]}.html"
    else:
        return None
    return "../" * name.count("/") + target + f"#{parts.fragment}" * bool(parts.fragment)


def _notebook_page(notebook: Notebook, output: Path, renderer: Renderer) -> Page:
    path = output / "executed" / f"{notebook.name}.ipynb"
    executed = nbformat.read(path, 4) if path.exists() else None
    if executed is not None and executed.metadata.get("papermill", {}).get("exception"):
        executed = None
    cells = (executed or nbformat.read(notebook.path, 4)).cells
    return Page(notebook.name, notebook.title, render_cells(cells, renderer), executed is not None)


def _pages(output: Path, root: Path) -> list[Page]:
    """In the order in which the index lists them."""
    notebooks = choose(root=root)
    index = "".join(each.path.read_text("utf-8") for each in notebooks if each.name == "index")
    notebooks.sort(key=lambda each: index.find(f"({each.name}.ipynb)") % (len(index) + 1))
    targets = {"figures/README.md": "gallery", f"figures/{ARTICLE}/README.md": ARTICLE} | {
        f"{folder}/{each.name}.ipynb": each.name
        for each in notebooks
        for folder in ("notebooks", "figures/executed")
    }

    def renderer(name: str, folder: str) -> Renderer:
        return Renderer(partial(_resolve, name=name, folder=folder, targets=targets, output=output))

    texts = {"gallery": figures_text(output), "claims": f"# Claims\n\n{claims_text(output)}"}
    return [
        _notebook_page(
            each, output, renderer(each.name, posixpath.dirname(f"notebooks/{each.name}"))
        )
        for each in notebooks
    ] + [
        Page(name, LANDMARKS[name][0], renderer(name, "figures").markdown(text))
        for name, text in texts.items()
    ]


def write_site(output: Path, root: Path) -> Path:
    """Write `output`/html, which can be moved or published alone. Returns its front page."""
    pages = {page.name: page for page in _pages(output, root)}
    pages.setdefault("index", Page("index", "acontrario", "<h1>acontrario</h1>"))
    sections: dict[str, list[Page]] = {heading: [] for heading in SECTIONS.values()}
    for name, page in pages.items():
        if name != "index" and name not in LANDMARKS:
            sections[SECTIONS.get(name.partition("/")[0], SECTIONS["explore"])].append(page)
    landmarks = [
        (first, *texts)
        for start, texts in LANDMARKS.items()
        if (first := next((name for name in pages if name.partition("/")[0] == start), None))
    ]
    template = jinja2.Template((HERE / "page.html").read_text("utf-8"), autoescape=True)
    for name, page in pages.items():
        text = template.render(page=page, sections=sections, landmarks=landmarks, mark=MARK)
        write_whole(output / "html" / f"{name}.html", text)
    colours = HtmlFormatter(style="default").get_style_defs(".highlight")
    write_whole(output / "html" / "style.css", f"{colours}\n{(HERE / 'style.css').read_text()}")
    return output / "html" / "index.html"
