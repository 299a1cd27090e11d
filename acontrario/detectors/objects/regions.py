"""The flat regions of a drawing or label image. Where three meet, no level line outlines them."""

import math

import numpy as np

from ..._compute.arrays import Array, Integers, means, owners_of
from ..._compute.jit import kernel, subkernel
from ...geometry.polygons import moments
from ...image.quantization import ROUNDING
from .null_model import MOST_SAMPLES_ACROSS, Plane
from .outlines import NO_OUTLINES, OUTLINE, REGION, Outlines
from .parts import root, trace_parts

MIXED = 2  # px from a flat region, within which antialiasing may have mixed its colour with another
LEAST_BORDERED = 0.9  # of a region's outline that is beside other flat regions, or on the rim
ANTIALIASED = 1 / math.sqrt(12)  # the blur of a pixel's square


def _is_drawing(colours: Array) -> bool:
    """Whether most pixels equal the next, and few steps are as small as those of noise or shading."""
    rows = colours[:: len(colours) // MOST_SAMPLES_ACROSS + 1]
    if 2 * np.count_nonzero(rows[:, 1:, 0] == rows[:, :-1, 0]) < rows[..., 0].size:
        return False
    steps = abs(np.diff(rows.astype(np.float32), axis=1)).max(axis=2)
    return bool(4 * np.count_nonzero(steps > ROUNDING) >= 3 * np.count_nonzero(steps > 0))


@subkernel
def _distance(colours: Array, one: int, other: int) -> float:
    total = 0.0
    for channel in range(colours.shape[1]):
        total += (colours[one, channel] - colours[other, channel]) ** 2
    return math.sqrt(total / colours.shape[1])


@kernel
def _join_equals(colours: Array, width: int) -> Array:
    """For each pixel, the first of its region of one colour, or -1 if that has no 2 x 2 pixels."""
    links, is_flat = np.empty(len(colours), np.int32), np.zeros(len(colours), np.bool_)
    for pixel in range(len(colours)):
        left = pixel % width > 0 and _distance(colours, pixel, pixel - 1) == 0
        links[pixel] = links[pixel - 1] if left else pixel
        if pixel >= width and _distance(colours, pixel, pixel - width) == 0:
            one, other = root(links, pixel), root(links, pixel - width)
            first = links[one] = links[other] = min(one, other)
            square = left and _distance(colours, pixel, pixel - width - 1) == 0
            is_flat[first] = is_flat[one] | is_flat[other] | square
    for pixel in range(len(colours)):
        first = links[links[pixel]]  # which has been settled already
        links[pixel] = first if first >= 0 and is_flat[first] else -1
    return links


@kernel
def _unmix(colours: Array, flat: Array) -> tuple[Array, Array]:
    """Give each other pixel to the nearby region of the nearest colour, and say how purely it is so."""
    (height, width), labels, purities = flat.shape, flat.copy(), np.ones(flat.shape, np.float32)
    for y in range(height):
        for x in range(width):
            if flat[y, x] >= 0:
                continue
            nearest = second = math.inf
            for v in range(max(y - MIXED, 0), min(y + MIXED + 1, height)):
                for u in range(max(x - MIXED, 0), min(x + MIXED + 1, width)):
                    if flat[v, u] >= 0:
                        distance = _distance(colours, y * width + x, v * width + u)
                        if distance < nearest:
                            labels[y, x], nearest, second = flat[v, u], distance, nearest
                        elif nearest < distance < second:
                            second = distance
            missing = colours[y * width + x, 0] != colours[y * width + x, 0]
            purities[y, x] = np.nan if missing else 1 - 2 * nearest / (nearest + second + 1e-30)
            if (
                second == math.inf and not missing
            ):  # it is part of something thin, or of a soft edge
                labels[y, x], purities[y, x] = -1, 1
    return labels, purities


def _ground(inks: Integers, regions: Integers) -> int:
    """The colour that has half of the border, or -1. `regions` are those of the border's pixels."""
    counts = np.bincount(inks[regions[regions >= 0]], minlength=1)
    return int(counts.argmax()) if 2 * counts.max() > len(regions) else -1


def flat_regions(image: Array, grey: Array, plane: Plane) -> Outlines:
    """The outlines of the flat regions that border on two other colours or more."""
    (height, width), image = grey.shape, np.atleast_3d(image)
    if min(image.shape[:2]) < 2 or not _is_drawing(image):
        return NO_OUTLINES
    colours = np.array(image, np.float32).reshape(height * width, -1)
    flat = _join_equals(colours, width)
    firsts = np.flatnonzero(flat == np.arange(len(flat), dtype=np.int32))
    palette, inks = np.unique(colours[firsts], axis=0, return_inverse=True)
    if len(palette) < 3:
        return NO_OUTLINES
    labels, purities = _unmix(colours, flat.reshape(height, width))

    def regions_at(labels: Array) -> Integers:
        return np.where(labels < 0, -1, np.searchsorted(firsts, labels))

    inks = inks.ravel()
    ground = _ground(inks, regions_at(np.r_[labels[0], labels[-1], labels[:, 0], labels[:, -1]]))
    points, beyond, counts = trace_parts(labels, purities, firsts)
    rows = np.zeros(len(firsts), OUTLINE)
    rows["points"], rows["scale"], rows["channel"], rows["merit"] = counts, 1, REGION, math.inf
    found = Outlines(rows, points, beyond < 0)
    offsets, owners = found.offsets, owners_of(found.offsets)
    others = regions_at(np.where(found.fixed, -1, labels.ravel()[beyond]))
    beside = np.where(others < 0, inks[owners], inks[others])
    contrasts = np.sqrt(np.mean((palette[beside] - palette[inks[owners]]) ** 2, axis=1))
    steps = abs(np.diff(points, append=0))
    steps[offsets[1:] - 1] = 0
    for name, along in ("length", ~found.fixed), ("rim", found.fixed), ("flux", contrasts):
        rows[name] = np.bincount(owners, steps * along)
    rows["length"] += 1e-9
    rows["area"] = moments(points, offsets)[0]
    rows["log_nfa"] = plane.log_nfa(rows)
    rows["blur"] = ANTIALIASED * (means(purities.ravel()[beyond] < 1, offsets) > 0.1)
    # It is bright or dark against the ground, whatever its neighbours are.
    rows["inside"] = grey.ravel()[firsts]
    rows["outside"] = rows["inside"][(inks == ground).argmax()] if ground >= 0 else np.nanmin(grey)
    rows["sign"] = np.where(rows["inside"] >= rows["outside"], 1, -1) * (inks != ground)
    pairs = np.unique((owners * len(palette) + beside)[contrasts > 0])
    several = np.bincount(pairs // len(palette), minlength=len(rows)) > 1
    bordered = means(found.fixed | (contrasts > 0), offsets) >= LEAST_BORDERED
    is_ground = (inks == ground) & (rows["rim"] > 0)
    return found.where(
        (several | (ground < 0) & (rows["rim"] > 0))
        & bordered
        & (rows["log_nfa"] <= plane.log_epsilon)
        & ~is_ground
        & (rows["area"] > 0)
    )
