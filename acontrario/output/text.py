"""Numbers as text. orjson prints floats exactly, and many times faster than `repr`."""

from typing import Any, BinaryIO

import numpy as np
import orjson

from .._compute.arrays import Array, Floats

BLOCK = 4096  # points turned into text at once, within the CPU's cache


def to_json(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


def numbers_of(column: Array) -> list[bytes]:
    """Each of some numbers or booleans. NaN and infinity are as Python prints them."""
    cells = to_json(column.tolist())[1:-1].split(b",")[: len(column)]
    if b"null" in cells:
        for row in np.flatnonzero(~np.isfinite(column)):
            cells[row] = b"%r" % float(column[row])
    return cells


def write_pairs(
    file: BinaryIO, head: bytes, points: Floats, within: bytes, between: bytes, tail: bytes
) -> None:
    """Write points, with `within` between x and y. Without any point, nothing is written."""
    for start in range(0, len(points), BLOCK):
        text = to_json(points[start : start + BLOCK])[2:-2]
        text = (text if within == b"," else text.replace(b",", within)).replace(
            b"]%b[" % within, between
        )
        file.writelines((between if start else head, text, tail * (start + BLOCK >= len(points))))
