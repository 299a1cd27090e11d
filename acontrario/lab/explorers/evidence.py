"""A detection's NFA and evidence, in words."""

import math
from typing import Any

import numpy as np

from ...output.overlay import BLACK, Layer
from ...results.curves import Curves
from .scene import Explanation, Hit

SELECTED, ARC_COLOR = "#00E5FF", BLACK
CHANNELS = ("luminance", "red against green", "blue against yellow")
# What to say of each value that an item has.
FACTS = {
    "shapes": "shape {}".format,
    "is_bright": lambda is_bright: "bright" if is_bright else "dark",
    "is_cut": lambda is_cut: "cut by the border" * is_cut,
    "lengths": "length {:.1f}".format,
    "areas": lambda area: f"area {area:.1f}" * (area > 0),
    "widths": "{:.1f} px wide here".format,
    "contrasts": "contrast {:.3g}".format,
    "mean_intensities": "mean value {:.4g}".format,
    "levels": "at level {:.4g}".format,
    "scales": "found at scale {:g}".format,
    "channels": lambda channel: f"in {CHANNELS[channel]}",
    "sample_counts": "{} samples".format,
    "thetas": lambda theta: f"none of which turns by over {math.degrees(theta):.0f}°",
    "angles": lambda angle: f"a turn of {math.degrees(angle):.0f}°" * (angle > 0.01),
    "sizes": lambda size: f"between sides {size:.1f} long" * math.isfinite(size),
    "fronts": lambda front: (
        f"with the front toward {math.degrees(front):.0f}°" * math.isfinite(front)
    ),
}


def nfa(log_nfa: float) -> str:
    return f"NFA = {10**log_nfa:.2g}" if abs(log_nfa) < 2 else f"NFA = 10^{log_nfa:.1f}"


def selection(result: Any, item: int, label: str = "selected") -> Layer:
    return Layer(result[[item]], SELECTED, label, "" if isinstance(result, Curves) else "o", 4)


def arc_at(hit: Hit) -> Any:
    """The most meaningful of a contour's arcs that hold the point, or the one that comes nearest."""
    arcs = hit.result[[hit.item]].arcs
    size = len(hit.result[hit.item]) - 1
    turns = size * np.array([[-1], [0], [1]]) * hit.result.closed[hit.item]  # around a loop
    gaps = np.maximum(arcs["first"] - hit.along - turns, hit.along + turns - arcs["last"])
    return arcs[np.lexsort((arcs["log_nfa"], gaps.min(axis=0).clip(0)))[0]]


def describe_arc(arc: Any) -> str:
    n, m = int(arc["n"]), int(arc["m"])
    return (
        f"{'an arc' if arc['curvature'] else 'a line'} of {arc['length']:.0f} px, with width "
        f"{arc['width']:.3g} and gap {arc['gap']:g}, whose bright side wins {arc['u'] / (n * m):.0%} "
        f"of {n} × {m} pairs of pixels: {nfa(arc['log_nfa'])}"
    )


def arc_layer(arc: Any, color: str, label: str) -> Layer:
    start, middle, end = (complex(*arc[name]) for name in ("start", "middle", "end"))
    bulge = math.tan(np.angle((end - middle) * (middle - start).conjugate()) / 2)
    return Layer(
        Curves([arc["start"], arc["end"]], [0, 2], bulges=[bulge, 0]), color, label, "", 1.5
    )


def describe(hit: Hit) -> str:
    item = hit.result[[hit.item]]
    values = {name: getattr(item, name, None) for name in FACTS}
    per_point = getattr(item, "point_columns", ())
    facts = [
        FACTS[name](column[hit.along if name in per_point else 0].item())  # type: ignore[operator]
        for name, column in values.items()
        if column is not None
    ]
    text = ", ".join(filter(None, facts))
    return f"{text[:1].upper()}{text[1:]}."


def _name(result: Any, item: int) -> str:
    for column, names in (("is_terminator", ("corner", "terminator")), ("is_hole", ("", "hole"))):
        if column in result.columns and (name := names[int(result.columns[column][item])]):
            return "junction" if "shapes" in result.columns else name
    return str(result.kind).removesuffix("s")


def explain_detection(hit: Hit) -> Explanation:
    result, item = hit.result, hit.item
    lines = [f"This {_name(result, item)} has {nfa(result.log_nfa[item])}. {describe(hit)}"]
    layers = [selection(result, item)]
    if getattr(result, "arcs", None) is not None and (result.arcs["curve"] == item).any():
        arc = arc_at(hit)
        lines.append(f"It is kept here by {describe_arc(arc)}.")
        layers.append(arc_layer(arc, ARC_COLOR, "the arc that keeps it"))
    return Explanation("\n".join(lines), layers)
