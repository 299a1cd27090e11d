"""Histograms as SVG, which the browser draws at no cost to the kernel."""

from collections.abc import Mapping

import numpy as np

from ..._compute.arrays import Array
from .frame import CANVAS

HEIGHT, MARGIN, BINS = 110, 24, 36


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
    step, floor = (CANVAS - 2 * MARGIN) / BINS, HEIGHT + 20

    def text(
        x: float, y: float, words: str, anchor: str = "middle", color: str = "currentColor"
    ) -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{color}">{words}</text>'

    parts = [text(CANVAS / 2, floor + 32, label)]
    for index, (name, (_, color)) in enumerate(series.items()):
        outline = "".join(f"V{floor - share * per_share:.1f}h{step:.2f}" for share in shares[name])
        parts += [
            f'<path d="M{MARGIN} {floor}{outline}V{floor}Z" fill="{color}" '
            f'fill-opacity="0.45" stroke="{color}"/>',
            text(MARGIN + 200 * index, 12, f"■ {name}", "start", color),
        ]
    if uniform:
        level = floor - per_share / BINS
        parts += [
            f'<path d="M{MARGIN} {level:.1f}H{CANVAS - MARGIN}" stroke="currentColor" '
            'stroke-dasharray="5 3"/>',
            text(CANVAS - MARGIN, 12, "- - uniform law", "end"),
        ]
    for share in np.linspace(0, 1, 5):
        parts.append(
            text(MARGIN + share * step * BINS, floor + 15, f"{low + share * (high - low):.3g}")
        )
    return f'<svg viewBox="0 0 {CANVAS} {floor + 38}" width="100%" font-size="12">{"".join(parts)}</svg>'
