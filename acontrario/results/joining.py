"""Several results as one."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from .._compute.arrays import Array, offsets_of
from .._compute.threads import join_rows
from .curves import Curves
from .result import Result

Joined = TypeVar("Joined", bound=Result)


def _join_columns(tables: Sequence[dict[str, Array]]) -> dict[str, Any]:
    for table in tables:
        if odd := sorted(table.keys() ^ tables[0].keys()):
            raise ValueError(
                f"only some of the results have {', '.join(odd)}: add or remove it by with_columns"
            )
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def concatenate(results: Iterable[Joined]) -> Joined:
    """Join results of one type and with the same columns, one after the other.

    Parameters
    ----------
    results
        One or more. The first gives its `kind`, `parameters` and frame to the whole.

    Returns
    -------
    Curves or Breakings
        Of the same type.

    Examples
    --------
    >>> from acontrario import as_curves
    >>> one = as_curves([(0, 0), (1, 1)]).with_columns(frame_number=[1])
    >>> concatenate([one, one.with_columns(frame_number=[2])]).frame_number
    array([1, 2])
    """
    parts: list[Any] = list(results)
    if len({type(part) for part in parts}) != 1 or not isinstance(parts[0], Result):
        raise TypeError("results must be one or more results of the same type")
    fields = _join_columns([part.columns | {"points": part.points} for part in parts])
    firsts = offsets_of([len(part) for part in parts])[:-1]
    for name in parts[0].INDEX_COLUMNS:
        shifts = np.repeat(firsts, [len(part) for part in parts])
        fields[name] = np.where(fields[name] < 0, fields[name], fields[name] + shifts)
    if isinstance(parts[0], Curves):
        fields["offsets"] = offsets_of(np.concatenate([part.point_counts for part in parts]))
        fields["point_columns"] = _join_columns([part.point_columns for part in parts])
        if any(part.bulges is not None for part in parts):
            fields["bulges"] = np.concatenate(
                [
                    np.zeros(len(part.points)) if part.bulges is None else part.bulges
                    for part in parts
                ]
            )
        if tables := [part.arcs for part in parts if part.arcs is not None]:
            fields["arcs"] = join_rows(tables)
            sizes = [0 if part.arcs is None else len(part.arcs) for part in parts]
            fields["arcs"]["curve"] += np.repeat(firsts, sizes)
    return parts[0]._replace(**fields)  # type: ignore[return-value]
