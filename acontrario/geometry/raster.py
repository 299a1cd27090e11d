"""Curves to pixels."""

import math

import numpy as np

from .._compute.arrays import Array, Booleans, Complexes, Integers, as_complex, read_only
from .._compute.checks import check_size
from .._compute.jit import kernel, subkernel, unsigned
from ..results.curves import Curves


@subkernel
def _clip(start: float, step: float, size: int, low: float, high: float) -> tuple[float, float]:
    """Narrow [low, high] to the t for which start + t * step is near a canvas of that size."""
    if step == 0:
        return (low, high) if -1 <= start <= size else (1.0, 0.0)
    enter, leave = (-1 - start) / step, (size - start) / step
    return max(low, min(enter, leave)), min(high, max(enter, leave))


@kernel
def _paint(
    points: Complexes,
    offsets: Integers,
    order: Integers,
    canvas: Array,
    origin: complex,
    zoom: float,
) -> None:
    height, width = canvas.shape
    for curve in order:
        for k in range(offsets[curve], offsets[curve + 1]):
            start = (points[unsigned(k)] - origin) * zoom
            step = (points[unsigned(min(k + 1, offsets[curve + 1] - 1))] - origin) * zoom - start
            reach = max(abs(step.real), abs(step.imag))
            count = 1
            if not reach <= 1:
                low, high = _clip(start.real, step.real, width, 0.0, 1.0)
                low, high = _clip(start.imag, step.imag, height, low, high)
                if low <= high and reach < math.inf:
                    start, step = start + low * step, step * (high - low)
                    count = max(math.ceil(min(reach * (high - low), width + height + 4.0)), 1)
                    step *= 1 / count
            for _ in range(count):
                x, y = start.real + 0.5, start.imag + 0.5
                if (x >= 0) & (x < width) & (y >= 0) & (y < height):
                    canvas[unsigned(np.int64(y)), unsigned(np.int64(x))] = curve
                start += step


def label_pixels(
    curves: Curves,
    shape: tuple[int, int],
    *,
    origin: complex = 0,
    zoom: float = 1.0,
    order: Integers | None = None,
) -> Array:
    """For each pixel, the last curve in `order` that passes through it, or -1.

    Pixel (0, 0) is centred on the point `origin`, and a unit of length is `zoom` pixels.
    """
    curves = curves.polylines(tolerance=0.1 / zoom)
    canvas = np.full(shape, -1, np.int32)
    order = np.arange(len(curves)) if order is None else order
    points = as_complex(curves.points)
    _paint(points, curves.offsets, read_only(order), canvas, complex(origin), float(zoom))
    return canvas


def rasterize(curves: Curves, shape: tuple[int, int] | None = None) -> Booleans:
    shape = curves.image_shape if shape is None else shape[:2]
    if shape is None or len(shape) != 2 or min(shape) < 0:
        raise ValueError(f"shape must be (height, width), not {shape}")
    check_size(*shape)
    return label_pixels(curves, shape) >= 0
