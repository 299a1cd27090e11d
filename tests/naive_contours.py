"""Smooth Contours in plain NumPy and SciPy, written for reading. The kernels are tested against it."""

import itertools
import math

import numpy as np
from scipy import ndimage, stats

SIGMA = 0.8 * math.sqrt(1.6**2 - 1)
OPERATORS = list(itertools.product((math.sqrt(2), 2, 2 * math.sqrt(2)), (0, 1)))


def blur(image):
    return ndimage.gaussian_filter(image.astype(float), SIGMA, mode="reflect", radius=4)


def edge_points(image):
    """The sub-pixel position and the gradient of each edge point, by its pixel (x, y)."""
    gy, gx = (2 * slope for slope in np.gradient(blur(image)))
    norm, points = np.hypot(gx, gy), {}
    for y, x in itertools.product(range(2, len(image) - 2), range(2, image.shape[1] - 2)):
        row, column = norm[y, x - 1 : x + 2], norm[y - 1 : y + 2, x]
        in_x, in_y = (b - a > 255e-15 and c - b <= 255e-15 for a, b, c in (row, column))
        if in_x and in_y:
            axis = 1 if row[::2].min() < column[::2].min() else 1j
        elif in_x and abs(gx[y, x]) >= abs(gy[y, x]):
            axis = 1
        elif in_y and abs(gx[y, x]) <= abs(gy[y, x]):
            axis = 1j
        else:
            continue
        a, b, c = row if axis == 1 else column
        position = complex(x, y) + axis * (a - c) / (2 * (a - 2 * b + c))
        points[x, y] = position, complex(gx[y, x], gy[y, x])
    return points


def link(points):
    """Each point's successor and predecessor."""
    after, before = {}, {}

    def distance(p, q):
        return abs(points[p][0] - points[q][0])

    def is_forward(p, q):
        step = points[q][0] - points[p][0]
        return all((points[end][1] * step.conjugate()).imag > 0 for end in (p, q))

    for p in sorted(points):
        window = itertools.product(range(p[0] - 2, p[0] + 3), range(p[1] - 2, p[1] + 3))
        window = [q for q in window if q in points]
        forward = [q for q in window if is_forward(p, q)]
        backward = [q for q in window if is_forward(q, p)]
        for partners, mine, theirs in ((forward, after, before), (backward, before, after)):
            q = min(partners, key=lambda q, p=p: distance(p, q), default=None)
            if q and (q not in theirs or distance(theirs[q], q) > distance(p, q)):
                theirs.pop(mine.get(p), None)
                mine.pop(theirs.get(q), None)
                mine[p], theirs[q] = q, p
    return after, before


def edge_links(image):
    """The steps of all the candidate curves, as rows (x0, y0, x1, y1)."""
    points = edge_points(image)
    after, before = link(points)
    for first in sorted(points, key=lambda pixel: pixel[::-1]):
        five = [first]
        while len(five) < 5 and five[-1] in after:
            five.append(after[five[-1]])
        if len(five) < 5 or len(set(five[:4])) < 4:
            continue
        a, b, c, d, e = (points[pixel][0] for pixel in five)
        ends, at_b, at_d = abs(np.angle([(e - d) / (b - a), (c - b) / (b - a), (e - d) / (d - c)]))
        if abs(d - b) < 2 and ends < min(at_b, at_d):
            del after[five[2]], before[five[2]]
            after[five[1]], before[five[3]] = five[3], five[1]
    return np.array([[points[p][0], points[q][0]] for p, q in after.items()]).view(float)


def arc_through(start, middle, end):
    """The arc's length, and a function of points: signed distance, and whether they project onto it."""
    start, middle, end = (complex(*point) for point in (start, middle, end))
    length = abs(end - start)
    direction = (end - start) / length
    bulge = ((middle - start) / direction).imag
    if abs(bulge) <= SIGMA:

        def locate_on_line(points):
            local = (points - start) / direction
            return local.imag, (local.real >= -1e-9) & (local.real <= length + 1e-9)

        return length, locate_on_line

    ratio = (end - start) / (middle - start)
    centre = start + (middle - start) * (ratio - abs(ratio) ** 2) / (2j * ratio.imag)
    radius, side = abs(start - centre), math.copysign(1, bulge)
    span = -side * np.angle((end - centre) / (start - centre)) % (2 * math.pi)

    def locate_on_circle(points):
        angles = -side * np.angle((points - centre) / (start - centre)) % (2 * math.pi)
        return side * (abs(points - centre) - radius), angles <= span

    return radius * span, locate_on_circle


def is_smooth(segment):
    _, locate = arc_through(segment[0], segment[(len(segment) - 1) // 2], segment[-1])
    return (abs(locate(segment @ [1, 1j])[0]) <= SIGMA + 1e-12).all()


def apply_operator(difference, segment, width, gap, quantization=2):
    """Algorithm 2: n, m, U and the log10 NFA."""
    length, locate = arc_through(segment[0], segment[(len(segment) - 1) // 2], segment[-1])
    y, x = np.indices(difference.shape)
    distance, onto = locate(x + 1j * y)
    valid = np.isfinite(difference)
    band = valid & onto & (abs(distance) > gap / 2 + 1e-9) & (abs(distance) <= width + 1e-9)
    offset = 2 * stats.norm.sf(0.5, scale=SIGMA) * quantization
    a, b = difference[band & (distance < 0)] + offset, difference[band & (distance > 0)]
    n, m = len(a), len(b)
    if min(n, m) < 8 or length > math.sqrt(valid.sum()):
        return n, m, 0, math.inf
    u = (a[:, None] < b).sum() + (a[:, None] == b).sum() / 2
    z = (u - n * m / 2) / math.sqrt(n * m * (n + m + 1) / 12)
    tests = (4 + math.pi**2) / 3 * 6 * valid.sum() ** 1.5 * length**2
    return n, m, u, math.log10(tests) + stats.norm.logsf(z) / math.log(10)


def is_meaningful(difference, segment, log_epsilon):
    log_nfas = (apply_operator(difference, segment, *operator)[3] for operator in OPERATORS)
    return any(log_nfa <= log_epsilon for log_nfa in log_nfas)


def search(image, curve, log_epsilon, minimal_length=None):
    """The meaningful points of an open curve: by Algorithm 1 with a minimal length, else exhaustively."""
    difference = image - blur(image)
    meaningful, used = np.zeros((2, len(curve)), bool)
    for i in range(len(curve)):
        for j in range(len(curve) - 1, i + (minimal_length or 1) - 1, -1):
            skipped = used[i] and used[j] if minimal_length else meaningful[i : j + 1].all()
            if not skipped and is_smooth(curve[i : j + 1]):
                used[i + 3 : max(j - 2, 0)] = True
                if is_meaningful(difference, curve[i : j + 1], log_epsilon):
                    meaningful[i : j + 1] = used[i : j + 1] = True
    return curve[meaningful]
