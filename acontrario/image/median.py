"""A median filter, which removes texture from a plane and keeps its steps."""

import numpy as np

from .._compute.arrays import Array
from .._compute.jit import kernel, subkernel
from .._compute.threads import map_chunks, row_chunks
from .noise import Noise
from .pyramid import Octave

LEAST_CORRELATION = 0.7  # that of white noise after the filter, by `benchmarks/noise_constants.py`

Five = tuple[float, float, float, float, float]


@subkernel
def _order(a: float, b: float) -> tuple[float, float]:
    return a if a < b else b, b if a < b else a


@subkernel
def _sorted(a: float, b: float, c: float, d: float, e: float) -> Five:
    """A network with no branch. The compiler drops the comparisons that a caller does not need."""
    (a, b), (d, e) = _order(a, b), _order(d, e)
    c, e = _order(c, e)
    (c, d), (b, e) = _order(c, d), _order(b, e)
    a, d = _order(a, d)
    (a, c), (b, d) = _order(a, c), _order(b, d)
    b, c = _order(b, c)
    return a, b, c, d, e


@subkernel
def _sorted_from(row: Array, x: int) -> Five:
    return _sorted(row[x], row[x + 1], row[x + 2], row[x + 3], row[x + 4])


@subkernel
def _median_row(plane: Array, y: int, ranked: Array, medians: Array) -> None:
    """The median of 5 x 5 pixels along a row, or the pixel itself where one of them is missing."""
    last, width = plane.shape[0] - 1, plane.shape[1]
    a, b, c = plane[max(y - 2, 0)], plane[max(y - 1, 0)], plane[y]
    d, e = plane[min(y + 1, last)], plane[min(y + 2, last)]
    r0, r1, r2, r3, r4, sums = ranked[0], ranked[1], ranked[2], ranked[3], ranked[4], ranked[5]
    # Loops that write few arrays are the ones that the compiler turns into vector instructions.
    for x in range(width):
        r0[x + 2], r1[x + 2], r2[x + 2], _, _ = _sorted(a[x], b[x], c[x], d[x], e[x])
    for x in range(width):
        _, _, _, r3[x + 2], r4[x + 2] = _sorted(a[x], b[x], c[x], d[x], e[x])
        sums[x + 2] = a[x] + b[x] + c[x] + d[x] + e[x]
    for k in range(6):
        ranked[k, 0] = ranked[k, 1] = ranked[k, 2]
        ranked[k, width + 2] = ranked[k, width + 3] = ranked[k, width + 1]
    for x in range(width):
        # Once columns and rows are sorted, the median lies on one of three diagonals.
        p, q, r = _sorted_from(r0, x), _sorted_from(r1, x), _sorted_from(r2, x)
        s, t = _sorted_from(r3, x), _sorted_from(r4, x)
        low = _order(_order(p[3], q[2])[1], _order(r[1], s[0])[1])[1]
        high = _order(_order(q[4], r[3])[0], _order(s[2], t[1])[0])[0]
        low, middle = _order(low, _sorted(p[4], q[3], r[2], s[1], t[0])[2])
        median, own = _order(low, _order(middle, high)[0])[1], c[x]
        total = sums[x] + sums[x + 1] + sums[x + 2] + sums[x + 3] + sums[x + 4]
        medians[x + 1] = median if total == total else own
    medians[0], medians[width + 1] = medians[1], medians[width]


@subkernel
def _weigh(before: float, here: float, after: float) -> float:
    """(1, 2, 1) / 4, or the pixel itself beside a missing one."""
    mean = ((before + after) + (here + here)) * np.float32(0.25)
    return mean if mean == mean else here  # type: ignore[return-value]


@kernel
def _filter_rows(plane: Array, filtered: Array, start: int, stop: int) -> None:
    height, width = plane.shape
    ranked, medians = np.empty((6, width + 4), np.float32), np.empty(width + 2, np.float32)
    rows = np.empty((3, width), np.float32)
    for y in range(start - 1, stop + 1):
        _median_row(plane, min(max(y, 0), height - 1), ranked, medians)
        above, middle, below = rows[(y + 1) % 3], rows[(y + 2) % 3], rows[y % 3]
        for x in range(width):
            below[x] = _weigh(medians[x], medians[x + 1], medians[x + 2])
        if y > start:
            out = filtered[y - 1]
            for x in range(width):
                out[x] = _weigh(above[x], middle[x], below[x])


def median_filtered(octave: Octave, workers: int) -> Octave:
    """The median of 5 x 5 pixels, then weighed by (1, 2, 1) / 4 along each axis to hide its grid."""
    filtered = np.empty_like(octave.plane)
    if filtered.size:
        bands = row_chunks(filtered.shape, workers)
        map_chunks(lambda *band: _filter_rows(octave.plane, filtered, *band), bands, workers)
    result = Octave(filtered, octave.valid_pixels, octave.scale)
    # What is left of a fine pattern can hide the correlation that the filter gives to any noise.
    if result.noise.spread and result.noise.correlation < LEAST_CORRELATION:
        result.noise = Noise.of(result.noise.spread, LEAST_CORRELATION)
    return result
