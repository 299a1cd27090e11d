"""What stands around the picture: words, the legend and histograms. The browser draws most of it."""

import html
import re
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..._compute.arrays import Array, Complexes
from ...output.overlay import MARKER_RADIUS, MARKERS, Layer

WIDTH, HEIGHT, MARGIN, BINS = 264, 62, 16, 30  # of a histogram
LINE = 18  # pixels from one line of a caption to the next


def paragraphs(text: str) -> str:
    """Plain text as HTML, with its powers of ten raised."""
    page = "".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines())
    return re.sub(r"10\^(-?\d+(\.\d+)?)", r"10<sup>\1</sup>", page)


def _swatch(layer: Layer) -> Complexes:
    """A sample of a layer's style, around 0."""
    return MARKERS[layer.marker] * MARKER_RADIUS if layer.marker else np.array([-7, 7], complex)


def legend(layers: Sequence[Layer]) -> str:
    entries = []
    for layer in layers:
        points = " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in _swatch(layer))
        entries.append(
            f'<span><svg width="20" height="16" viewBox="-10 -8 20 16"><polyline points="{points}" '
            f'fill="none" stroke="{layer.color}" stroke-width="{max(layer.width, 2)}"/></svg> '
            f"{html.escape(layer.label)}</span>"
        )
    return " ".join(entries)


def with_caption(picture: Image.Image, layers: Sequence[Layer], counts: str) -> Image.Image:
    """A picture with its legend and counts painted under it."""
    from matplotlib import get_data_path

    font = ImageFont.truetype(Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 12)  # has Greek
    width = max(picture.width, 480)
    lines = [part for line in counts.splitlines() for part in textwrap.wrap(line, width // 7)]
    rows = -(-len(layers) // 2)
    page = Image.new("RGB", (width, picture.height + LINE * (rows + len(lines)) + 6), "white")
    page.paste(picture)
    pen, top = ImageDraw.Draw(page), picture.height + 12
    for index, layer in enumerate(layers):
        centre = complex(10 + index % 2 * width // 2, top + index // 2 * LINE)
        pen.line([(z.real, z.imag) for z in centre + _swatch(layer)], layer.color, width=2)
        pen.text((centre.real + 14, centre.imag), layer.label, "black", font, "lm")
    for index, line in enumerate(lines):
        pen.text((2, top + (rows + index) * LINE), line, "black", font, "lm")
    return page


def histograms(
    series: Mapping[str, tuple[Array, str]],
    low: float,
    high: float,
    label: str,
    *,
    uniform: bool = False,
) -> str:
    """Each named (values, colour) as shares per bin. `uniform` adds the level of the uniform law."""
    shares = {
        name: np.histogram(np.clip(values, low, high), BINS, (low, high))[0] / max(len(values), 1)
        for name, (values, _) in series.items()
    }
    per_share = HEIGHT / max(*(each.max() for each in shares.values()), 2 / BINS)
    step, floor = (WIDTH - 2 * MARGIN) / BINS, HEIGHT + 17

    def text(
        x: float, y: float, words: str, anchor: str = "middle", color: str = "currentColor"
    ) -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{color}">{words}</text>'

    parts = [text(WIDTH / 2, floor + 27, label)]
    for index, (name, (_, color)) in enumerate(series.items()):
        outline = "".join(f"V{floor - share * per_share:.1f}h{step:.2f}" for share in shares[name])
        parts += [
            f'<path d="M{MARGIN} {floor}{outline}V{floor}Z" fill="{color}" '
            f'fill-opacity="0.45" stroke="{color}"/>',
            text(MARGIN + 150 * index, 11, f"■ {name}", "start", color),
        ]
    if uniform:
        level = floor - per_share / BINS
        parts += [
            f'<path d="M{MARGIN} {level:.1f}H{WIDTH - MARGIN}" stroke="currentColor" '
            'stroke-dasharray="5 3"/>',
            text(WIDTH - MARGIN, 11, "- - uniform law", "end"),
        ]
    for share in np.linspace(0, 1, 5):
        parts.append(
            text(MARGIN + share * step * BINS, floor + 13, f"{low + share * (high - low):.3g}")
        )
    return f'<svg width="{WIDTH}" height="{floor + 31}" font-size="11">{"".join(parts)}</svg>'
