"""Values that stand for missing data, in a file or an array that does not say so."""

import math

from .._compute.arrays import Floats
from .quantization import extremes, range_between

# Elevation models and scientific rasters use the ends of their type, or a row of nines.
INTEGER_FILLS = (-(2**15), 1 - 2**15, -(2**31), 1 - 2**31, 2**31 - 1, 2**32 - 1)
SMALLEST_FLOAT_FILL = 1e19


def _is_conventional(value: float) -> bool:
    digits = f"{abs(value):.0f}" if math.isfinite(value) and value == round(value) else ""
    nines = set(digits) == {"9"} and len(digits) >= (3 if value < 0 else 4)
    return nines or value in INTEGER_FILLS or SMALLEST_FLOAT_FILL <= abs(value) < math.inf


def find_fill_values(values: Floats) -> list[float]:
    """The extremes of a flat array that are conventional fill values, and far from all the rest."""
    low, high = extremes(values)
    fills = [end for end in (low, high) if _is_conventional(end)]
    if not fills:
        return []
    bounds = low if low in fills else -math.inf, high if high in fills else math.inf
    first, last = range_between(values, *bounds)
    # Without other values that vary, it is a mask, and the two values are its picture.
    return [end for end in fills if 0 < last - first < max(first - end, end - last)]
