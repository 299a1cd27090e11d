"""Checks of scalar arguments. Each error names the argument, what was given and what would work."""

import math
import numbers
from collections.abc import Collection
from typing import Any, TypeVar

Option = TypeVar("Option")

MAX_PIXELS = 400_000_000


def _real(name: str, value: Any, wanted: str) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be {wanted}, not {value!r}")
    return float(value)


def positive(name: str, value: Any) -> float:
    wanted = "a finite number above 0"
    if not 0 < _real(name, value, wanted) < math.inf:
        raise ValueError(f"{name} must be {wanted}, not {value}")
    return float(value)


def non_negative(name: str, value: Any) -> float:
    wanted = "a finite number, 0 or more"
    if not 0 <= _real(name, value, wanted) < math.inf:
        raise ValueError(f"{name} must be {wanted}, not {value}")
    return float(value)


def whole_number(name: str, value: Any, *, minimum: int, maximum: float = math.inf) -> int:
    span = f"{minimum} or more" if maximum == math.inf else f"from {minimum} to {maximum:,}"
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, {span}, not {value!r}")
    if not minimum <= int(value) <= maximum:
        raise ValueError(f"{name} must be a whole number, {span}, not {value}")
    return int(value)


def one_of(name: str, value: Option, options: Collection[Option]) -> Option:
    if value not in tuple(options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}, not {value!r}")
    return value


def check_size(height: int, width: int) -> None:
    if height * width > MAX_PIXELS:
        raise ValueError(
            f"image has {width:,} x {height:,} pixels, over the limit of "
            f"{MAX_PIXELS // 10**6} megapixels: cut it into tiles or scale it down"
        )
