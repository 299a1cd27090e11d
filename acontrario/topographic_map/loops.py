"""Single level lines, each followed from a seed until it closes.

A seed is the edge between two neighbouring pixels, coded as 2 * (index of the first) + (1 if the
second is below it, 0 if it is on its right). A line of sign 1 keeps the brighter pixels on its
right, and one of sign -1 the darker. Missing pixels, and those beyond the border, are always on its
left: so it goes on along their rim, and closes.
"""

import math

import numpy as np

from .._compute.arrays import Array, Booleans, Complexes, Floats, Integers, read_only
from .._compute.jit import kernel, subkernel, unsigned

LOOP_FIELDS = [
    ("seed", np.int64),
    ("level", np.float64),  # between the seed's pixels, and equal to no pixel
    ("sign", np.int8),
    ("points", np.int32),  # with the first repeated; 0 if the line was given up
    ("below", np.int32),  # the closed line of the nearest lower level that it touches, or -1
    ("length", np.float32),  # without the part that runs along the rim
    ("rim", np.float32),
    ("flux", np.float32),  # the integral of the gradient's norm along it
    ("area", np.float32),  # positive if it encloses the pixels on its right
]
LOOP = np.dtype(LOOP_FIELDS, align=True)
PATIENCE = 6.0  # fitted: px of line with no gradient at all, after which it is given up


@subkernel
def _height(plane: Array, x: int, y: int, level: float, sign: float) -> float:
    if (unsigned(x) < unsigned(plane.shape[1])) & (unsigned(y) < unsigned(plane.shape[0])):
        return float(sign * (plane[unsigned(y), unsigned(x)] - level))
    return math.nan


@kernel
def _follow(
    plane: Array,
    loops: Array,
    floors: Floats,
    longest: float,
    met: Array,
    points: Complexes,
    on_rim: Booleans,
) -> None:
    """Measure each line. Note it in `met`, and write its points, where those have room."""
    written = same_level = 0
    for index in range(len(loops)):
        loop, floor = loops[index], floors[index]
        level, sign = loop["level"], float(loop["sign"])
        same_level = same_level if loops[same_level]["level"] == level else index
        (y, x), down = divmod(loop["seed"] >> 1, plane.shape[1]), loop["seed"] & 1
        dx, dy = -down, 1 - down  # the heading, if the first pixel is the one on the right
        if not _height(plane, x, y, level, sign) > 0:
            x, y, dx, dy = x + dy, y - dx, -dx, -dy
        right, left = _height(plane, x, y, level, sign), _height(plane, x + dy, y - dx, level, sign)
        if not right > 0 or left > 0:  # rounding has put the level outside its seed
            continue
        start, count, debt, below = (x, y, dx, dy), 0, 0.0, -1
        length = rim = flux = area = gradient = 0.0
        point = 0j
        while True:
            share = right / (right - left) if left == left else 0.5
            before, point = point, complex(x + share * dy, y - share * dx)
            if len(points):
                points[unsigned(written)], on_rim[unsigned(written)] = point, left != left
                written += 1
            count += 1
            if count > 1:
                step = math.sqrt((point - before).real ** 2 + (point - before).imag ** 2)
                area += before.real * point.imag - before.imag * point.real
                if gradient == gradient:
                    length, flux = length + step, flux + step * gradient
                    debt = max(debt + step * (floor - gradient), 0.0)
                else:
                    rim += step
                if (x, y, dx, dy) == start:
                    loop["points"] = count
                    break
            if len(met) and dy:
                other = met[unsigned(y), unsigned(x + (dy > 0))] - 1
                if other >= same_level:  # the rest of this line has been followed
                    rim += loops[other]["rim"]
                    break
                met[unsigned(y), unsigned(x + (dy > 0))] = index + 1
                if other > below and loops[other]["points"]:
                    below = other
            if debt > PATIENCE * floor or length > longest:
                break
            right_ahead = _height(plane, x + dx, y + dy, level, sign)
            left_ahead = _height(plane, x + dx + dy, y + dy - dx, level, sign)
            gradient = math.sqrt(((right - left_ahead) ** 2 + (right_ahead - left) ** 2) / 2)
            # At a saddle, the brighter pixels join if it is at or above the level.
            saddle = right * left_ahead - right_ahead * left
            # Branches are faster than arithmetic here: the next pixels are read before these are known.
            if left_ahead > 0 and (right_ahead > 0 or saddle > 0 or (saddle == 0 and sign > 0)):
                x, y, dx, dy, right = x + dx + dy, y + dy - dx, dy, -dx, left_ahead
            elif right_ahead > 0:
                x, y, right, left = x + dx, y + dy, right_ahead, left_ahead
            else:
                dx, dy, left = -dy, dx, right_ahead
        loop["length"], loop["rim"], loop["flux"], loop["area"] = length, rim, flux, area / 2
        loop["below"] = below


def measure_loops(
    plane: Array,
    seeds: Integers,
    levels: Floats,
    sign: int,
    floors: Floats,
    longest: float = math.inf,
) -> Array:
    """Follow a line from each seed. Seeds of one level must come together.

    A line is given up where it meets one already followed, so that no line is measured twice, after
    a long stretch on which its gradient is under its floor, or once it is longer than `longest`.
    """
    loops = np.zeros(len(seeds), LOOP)
    loops["seed"], loops["level"], loops["sign"] = seeds, levels, sign
    met = np.zeros((plane.shape[0], plane.shape[1] + 1), np.int32)
    _follow(read_only(plane), loops, floors, longest, met, np.empty(0, complex), np.empty(0, bool))
    return loops


def draw_loops(plane: Array, loops: Array) -> tuple[Complexes, Booleans]:
    """The points of measured loops, end to end, and which of them are on the rim."""
    size, unused = loops["points"].sum(), np.empty((0, 0), np.int32)
    points, on_rim = np.empty(size, complex), np.empty(size, bool)
    _follow(read_only(plane), loops, np.zeros(len(loops)), math.inf, unused, points, on_rim)
    return points, on_rim
