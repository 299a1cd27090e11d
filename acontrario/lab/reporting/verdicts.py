"""From measured values to a verdict."""

import math
import re
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Array, Floats
from ..measures import Estimate

SEEDS = 5
# For each kind that is judged: the word when it holds, when it fails, and when we cannot tell.
VERDICTS = {
    "claim": ("reproduced", "differs", "inconclusive", "no verdict"),
    "promise": ("kept", "broken", "inconclusive", "no verdict"),
}

Measured = ArrayLike | Mapping[str, ArrayLike]


class Finding(NamedTuple):
    """A claim, a promise or a measurement, as the gallery shows it."""

    place: str = ""
    statement: str = ""
    kind: str = ""
    paper_value: str = ""
    value: str = ""
    default_value: str = ""
    unit: str = ""
    tolerance: str = ""
    verdict: str = ""
    data: str = ""
    why: str = ""
    timed: bool = False
    notebook: str = ""


def plain(value: Any) -> str:
    """Text that Markdown shows as it is."""
    text = re.sub(r"([\\`*_\[\]|$])", r"\\\1", " ".join(str(value).split()))
    return text.replace("&", "&amp;").replace("<", "&lt;")


def over_seeds(experiment: Callable[[np.random.Generator], Any], seed: int = 0) -> Array:
    """Run an experiment on the five seeds that a verdict needs.

    Parameters
    ----------
    experiment
        Takes a NumPy generator, and returns a number or an array of them.
    seed
        Two values of it share none of their five generators.

    Returns
    -------
    ndarray
        The five results, along the first axis.

    Examples
    --------
    >>> over_seeds(lambda random: random.normal(size=3)).shape
    (5, 3)
    """
    return np.array([experiment(random) for random in np.random.default_rng(seed).spawn(SEEDS)])


def _groups(measured: Measured) -> list[Floats]:
    """For each picture, a number or one value per seed. An `Estimate` is one seed's."""
    groups = list(measured.values()) if isinstance(measured, Mapping) else [measured]
    arrays = [
        np.asarray(each[:1] if isinstance(each, Estimate) else each, float) for each in groups
    ]
    if any(array.ndim > 1 for array in arrays):
        raise ValueError("give a number, or one value for each seed, not a table")
    return arrays


def _values(measured: Measured) -> Floats:
    return np.concatenate([np.empty(0), *map(np.ravel, _groups(measured))])


def describe(measured: Measured | None, digits: int = 3) -> str:
    """The value, or the range of the values over the seeds and pictures.

    >>> describe([0.5, 0.25, 1 / 3]), describe({"camera": 1200, "coins": math.nan})
    ('0.25 to 0.5', '1200 (1 of 2 undefined)')
    """
    if measured is None:
        return ""
    values = _values(measured)
    known = values[~np.isnan(values)]
    if not known.size:
        return "undefined"
    ends = [
        f"{end:.0f}" if 10**digits <= abs(end) < 1e7 else f"{end + 0:.{digits}g}"
        for end in (known.min(), known.max())
    ]
    missing = values.size - known.size
    return " to ".join(dict.fromkeys(ends)) + f" ({missing} of {values.size} undefined)" * (
        missing > 0
    )


def _tolerance(low: float, high: float) -> str:
    if not (low <= high and (math.isfinite(low) or math.isfinite(high))):
        raise ValueError(f"a verdict needs a tolerance that can fail, not low={low}, high={high}")
    if low == high:
        return f"exactly {low:.7g}"
    if math.isinf(low) or math.isinf(high):
        return f"at most {high:.7g}" if math.isinf(low) else f"at least {low:.7g}"
    return f"{low:.7g} to {high:.7g}"


def judge(
    kind: str, statement: str, measured: Measured, low: float, high: float, unit: str, data: str
) -> Finding:
    """The finding, by the rules that `Report` states."""
    values, seeds = _values(measured), [group.size for group in _groups(measured) if group.ndim]
    inside = (low <= values) & (values <= high)
    names = [PurePath(name).name for name in measured] if isinstance(measured, Mapping) else []
    sources = [
        ", ".join(names),
        data,
        f"{min(seeds)} seed{'s' * (min(seeds) != 1)}" if seeds else "",
    ]
    verdict = tolerance = ""
    if kind in VERDICTS:
        tolerance, (holds, fails, unsure, none) = _tolerance(low, high), VERDICTS[kind]
        if not values.size or np.isnan(values).any():
            verdict = none
        elif inside.any() and not inside.all():
            verdict, tolerance = unsure, f"{tolerance}, met by {inside.sum()} of {inside.size}"
        else:
            verdict = unsure if min(seeds, default=SEEDS) < SEEDS else holds if inside[0] else fails
    value = describe(measured, 7 if 0 < high - low < 1e-3 * abs(low) else 3)
    return Finding(
        statement=statement,
        kind=kind,
        value=value,
        unit=unit,
        tolerance=tolerance,
        verdict=verdict,
        data="; ".join(filter(None, sources)),
    )
