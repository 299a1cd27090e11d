"""Curves in an image, as they lie in a larger or smaller copy of it."""

from ..results.curves import Curves


def zoomed(curves: Curves, factor: float) -> Curves:
    """The curves, and the arcs that validate them, where each pixel has become `factor` wide."""
    shift, arcs = (factor - 1) / 2, None if curves.arcs is None else curves.arcs.copy()
    if arcs is not None:
        for name in ("start", "middle", "end"):
            arcs[name] = factor * arcs[name] + shift
        for name in ("length", "width", "gap"):
            arcs[name] *= factor
        arcs["curvature"] /= factor
    return curves._replace(points=factor * curves.points + shift, arcs=arcs)
