"""Smooth Contours as its paper prints it: plain NumPy and SciPy, slow, and written to be read.

Functions have the paper's names, and comments give its line and equation numbers. The compiled
detector is tested against this file. A point is the complex number x + iy, and a curve is an array
of them. Pixel (x, y) is `image[y, x]`. A picture of 60 x 60 pixels takes under a second.

>>> image = np.zeros((24, 24))
>>> image[:, 12:] = 100
>>> (contour,) = smooth_contours(image)
>>> contour[[0, -1]].round(3).tolist()
[(11.5+21j), (11.5+2j)]
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy

from ..._compute.arrays import Array, Booleans, Complexes, Floats
from ...image.blur import SIGMA  # Equation (1): 0.8 √(1.6² - 1)

WIDTHS = (math.sqrt(2), 2.0, 2 * math.sqrt(2))
GAPS = (0, 1)
W = len(WIDTHS) * len(GAPS)  # Equation (13)
OFFSET = math.erfc(0.5 / (SIGMA * math.sqrt(2)))  # Equation (14), for Q = 1
FEWEST_PIXELS = 8  # on each side, for the normal approximation of U to hold (Section 3)
# Straight edges put whole rows of pixels exactly on a limit, where rounding must not decide.
SLACK = 1e-5
# A perfect step has two equal gradient norms, which rounding must not tell apart either.
TIE = 255e-15

Pixel = tuple[int, int]


class EdgePoint(NamedTuple):
    position: complex
    gradient: complex


class CircularArc(NamedTuple):
    length: float
    # For any points: their distance from the arc's circle or line, positive on the bright side,
    # and whether they project onto the arc itself.
    locate: Callable[[Complexes], tuple[Floats, Booleans]]


def smooth_contours(image: Array, q: float = 2.0, epsilon: float = 1.0) -> list[Complexes]:
    """Algorithm 1: the smooth contours of a grey image whose quantization step is `q`."""
    blurred = gaussian_filter(image)  # line 6
    difference = image - blurred  # line 7
    contours = []
    for curve in chained_edge_curves(blurred):  # lines 8 and 11
        meaningful = meaningful_points(curve, difference, q, epsilon)
        runs = scipy.ndimage.find_objects(scipy.ndimage.label(meaningful)[0])
        contours += [curve[run] for run in runs]  # line 23
    return contours


def meaningful_points(
    curve: Complexes, difference: Floats, q: float = 2.0, epsilon: float = 1.0
) -> Booleans:
    """Lines 9 to 22 of Algorithm 1, for one curve: which of its points lie in a meaningful arc."""
    shortest = minimal_length(difference.size, epsilon)  # line 4
    meaningful, used = np.zeros((2, len(curve)), bool)  # lines 9 and 10
    for i in range(len(curve)):  # line 12
        for j in range(len(curve) - 1, i + shortest - 1, -1):  # line 13
            segment = curve[i : j + 1]
            if (used[i] and used[j]) or not is_smooth(segment):  # lines 14 to 16
                continue
            used[i + 3 : max(j - 2, 0)] = True  # line 17
            if is_meaningful(circular_arc(segment), difference, q, epsilon):  # lines 18 to 20
                meaningful[i : j + 1] = used[i : j + 1] = True  # lines 21 and 22
    return meaningful


def is_smooth(segment: Complexes) -> bool:
    """Line 16 of Algorithm 1: whether every point of a segment is within σ of its arc."""
    if segment[0] == segment[-1]:  # a whole loop, whose ends define no arc
        return False
    distances, _ = circular_arc(segment).locate(segment)
    return bool((abs(distances) <= SIGMA).all())


def is_meaningful(arc: CircularArc, difference: Floats, q: float, epsilon: float) -> bool:
    """Lines 18 to 20 of Algorithm 1: whether any of the W operators has NFA <= ε."""
    return any(
        arc_log_nfa(arc, width, gap, difference, q) <= math.log10(epsilon)
        for width, gap in itertools.product(WIDTHS, GAPS)
    )


def arc_log_nfa(arc: CircularArc, width: float, gap: int, difference: Floats, q: float) -> float:
    """Algorithm 2, ArcNFA. It returns log10 NFA, since the NFA of a long arc underflows."""
    pixels = int(np.isfinite(difference).sum())
    a, b = arc_rings(arc, width, gap, difference)  # lines 2 and 3
    # The number of tests counts the lengths from 1 to √(XY), and no other.
    if min(len(a), len(b)) < FEWEST_PIXELS or not 1 <= arc.length <= math.sqrt(pixels):
        return math.inf
    u = mann_whitney_u(a + OFFSET * q, b)  # lines 4 to 11
    tests = number_of_tests(pixels, arc.length)  # line 1
    return math.log10(tests) + log_p_value(u, len(a), len(b))  # Equation (10)


def arc_rings(
    arc: CircularArc, width: float, gap: int, difference: Floats
) -> tuple[Floats, Floats]:
    """LowArcRing and HighArcRing: the values of D in regions A and B of Figure 8."""
    height, breadth = difference.shape
    distance, projects = arc.locate(np.add.outer(1j * np.arange(height), np.arange(breadth)))
    near = (gap / 2 + SLACK < abs(distance)) & (abs(distance) <= width + SLACK)
    ring = projects & near & np.isfinite(difference)
    return difference[ring & (distance < 0)], difference[ring & (distance > 0)]


def mann_whitney_u(a: Floats, b: Floats) -> float:
    """Equation (2): the number of pairs in which B has the greater value. A tie counts half."""
    return float((a[:, None] < b).sum() + (a[:, None] == b).sum() / 2)


def log_p_value(u: float, n: float, m: float) -> float:
    """Lines 12 to 16 of Algorithm 2: log10 P(U >= u), by the normal approximation."""
    mean, deviation = n * m / 2, math.sqrt(n * m * (n + m + 1) / 12)
    return float(scipy.special.log_ndtr((mean - u) / deviation)) / math.log(10)


def number_of_tests(pixels: int, length: float = 1.0) -> float:
    """Equation (9): N for arcs of a length L, in an image of XY pixels."""
    return (4 + math.pi**2) / 3 * W * pixels * math.sqrt(pixels) * length**2


def minimal_length(pixels: int, epsilon: float = 1.0) -> int:
    """Equation (12): the shortest arc that a perfect contour would make meaningful."""

    def best_log_nfa(length: int) -> float:
        n = length * max(WIDTHS)
        return math.log10(number_of_tests(pixels, length)) + log_p_value(n * n, n, n)

    return next(k for k in itertools.count(1) if best_log_nfa(k) <= math.log10(epsilon))


def circular_arc(segment: Complexes) -> CircularArc:
    """CircularArc: through a segment's ends and middle, or straight if that is within σ of it."""
    start, middle, end = segment[0], segment[(len(segment) - 1) // 2], segment[-1]
    chord = abs(end - start)
    direction = (end - start) / chord
    bulge = ((middle - start) / direction).imag

    def locate_on_line(points: Array) -> tuple[Floats, Booleans]:
        local = (points - start) / direction
        return local.imag, (local.real >= -SLACK) & (local.real <= chord + SLACK)

    if abs(bulge) <= SIGMA:
        return CircularArc(chord, locate_on_line)

    ratio = (end - start) / (middle - start)
    centre = start + (middle - start) * (ratio - abs(ratio) ** 2) / (2j * ratio.imag)
    radius, side = abs(start - centre), math.copysign(1, bulge)

    def angle_from_start(points: Array) -> Array:
        return -side * np.angle((points - centre) / (start - centre)) % (2 * math.pi)

    def locate_on_circle(points: Array) -> tuple[Floats, Booleans]:
        projects = angle_from_start(points) <= angle_from_start(end)
        return side * (abs(points - centre) - radius), projects

    return CircularArc(float(radius * angle_from_start(end)), locate_on_circle)


def gaussian_filter(image: Array) -> Floats:
    """Line 6 of Algorithm 1: J_G, with nine taps and mirrored borders."""
    return np.asarray(
        scipy.ndimage.gaussian_filter(image.astype(float), SIGMA, mode="reflect", radius=4)
    )


# The paper names the candidates, Canny's edges with Devernay's correction (Section 4), and leaves
# their details open. The rules below give the same curves as the authors' program.


def chained_edge_curves(blurred: Floats) -> list[Complexes]:
    """ChainedEdgeCurves: the candidates, with the bright side on their right.

    A closed curve ends with its first point.
    """
    points = edge_points(blurred)
    after, before = link_edge_points(points)
    drop_spurs(points, after, before)

    def follow(pixel: Pixel) -> Iterator[complex]:
        yield points[pixel].position
        while pixel in after:
            pixel = after.pop(pixel)
            yield points[pixel].position

    # The open curves go first. Any link that they leave belongs to a loop.
    starts = sorted(points, key=lambda pixel: pixel in before)
    return [np.array(list(follow(pixel))) for pixel in starts if pixel in after]


def edge_points(blurred: Floats) -> dict[Pixel, EdgePoint]:
    """The pixels where the gradient's norm is a maximum along x or y, row by row."""
    height, width = blurred.shape
    if min(height, width) < 5:
        return {}
    gy, gx = 2 * np.array(np.gradient(blurred))
    norm, points = np.hypot(gx, gy), {}
    for y, x in itertools.product(range(2, height - 2), range(2, width - 2)):
        row, column = norm[y, x - 1 : x + 2], norm[y - 1 : y + 2, x]
        in_x, in_y = (b - a > TIE and c - b <= TIE for a, b, c in (row, column))
        if in_x and in_y:
            axis = 1 if row[::2].min() < column[::2].min() else 1j
        elif in_x and abs(gx[y, x]) >= abs(gy[y, x]):
            axis = 1
        elif in_y and abs(gx[y, x]) <= abs(gy[y, x]):
            axis = 1j
        else:
            continue
        a, b, c = row if axis == 1 else column
        vertex = (a - c) / (2 * (a - 2 * b + c))  # of the parabola through the three norms
        points[x, y] = EdgePoint(complex(x, y) + axis * vertex, complex(gx[y, x], gy[y, x]))
    return points


def link_edge_points(
    points: dict[Pixel, EdgePoint],
) -> tuple[dict[Pixel, Pixel], dict[Pixel, Pixel]]:
    """The point after each point, and the point before it.

    Column by column, each point links to its nearest neighbour forward and backward within 5 x 5
    pixels, unless that neighbour already has a link that is no longer.
    """
    after: dict[Pixel, Pixel] = {}
    before: dict[Pixel, Pixel] = {}

    def distance(p: Pixel, q: Pixel) -> float:
        return abs(points[p].position - points[q].position)

    def is_forward(p: Pixel, q: Pixel) -> bool:
        step = points[q].position - points[p].position
        return all((points[end].gradient * step.conjugate()).imag > 0 for end in (p, q))

    for p in sorted(points):
        window = itertools.product(range(p[0] - 2, p[0] + 3), range(p[1] - 2, p[1] + 3))
        neighbours = [q for q in window if q in points]
        forward = [(distance(p, q), q) for q in neighbours if is_forward(p, q)]
        backward = [(distance(p, q), q) for q in neighbours if is_forward(q, p)]
        for choices, mine, theirs in ((forward, after, before), (backward, before, after)):
            if not choices:
                continue
            length, q = min(choices)
            if q in theirs and distance(theirs[q], q) <= length:
                continue
            if p in mine:
                del theirs[mine[p]]
            if q in theirs:
                del mine[theirs[q]]
            mine[p], theirs[q] = q, p
    return after, before


def drop_spurs(
    points: dict[Pixel, EdgePoint], after: dict[Pixel, Pixel], before: dict[Pixel, Pixel]
) -> None:
    """Unlink the middle one of five points if the curve steps aside there and comes straight back."""
    for first in points:
        five = [first]
        while len(five) < 5 and five[-1] in after:
            five.append(after[five[-1]])
        if len(five) < 5 or len(set(five[:4])) < 4:
            continue
        a, b, c, d, e = (points[pixel].position for pixel in five)
        turns = np.array([(e - d) / (b - a), (c - b) / (b - a), (e - d) / (d - c)])
        overall, at_b, at_d = abs(np.angle(turns))
        if abs(d - b) < 2 and overall < min(at_b, at_d):
            del after[five[2]], before[five[2]]
            after[five[1]], before[five[3]] = five[3], five[1]
