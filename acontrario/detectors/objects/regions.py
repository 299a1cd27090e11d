"""The flat regions of a drawing or label image. Where three meet, no level line outlines them."""

import math

import numpy as np

from ..._compute.arrays import Array, Integers, means, owners_of
from ..._compute.jit import kernel, subkernel
from ...geometry.polygons import moments
from ...image.checking import CheckedImage
from ...image.quantization import ROUNDING
from .null_model import SAMPLED_ROWS, Plane
from .outlines import NO_OUTLINES, OUTLINE, REGION, Outlines
from .parts import root, trace_parts

MIXED = 2  # px from a flat region, within which antialiasing may have mixed its colour with another
LEAST_BORDERED = 0.9  # fitted: of a region's outline, beside other flat regions or on the rim
ANTIALIASED = 1 / math.sqrt(12)  # the blur of a pixel's square


def _is_drawing(colours: Array) -> bool:
    """Whether most pixels equal the next, and few steps are as small as those of noise or shading."""
    rows = colours[:: len(colours) // SAMPLED_ROWS + 1]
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
    """Give each other pixel to the nearby region of the nearest colour, and say how purely it is so.

    Purity is scaled so that an outline leaves each region its true share of the pixel.
    """
    (height, width), labels, purities = flat.shape, flat.copy(), np.ones(flat.shape, np.float32)
    for y in range(height):
        for x in range(width):
            if flat[y, x] >= 0:
                continue
            pixel, nearest, second, label = y * width + x, math.inf, math.inf, -1
            for v in range(max(y - MIXED, 0), min(y + MIXED + 1, height)):
                for u in range(max(x - MIXED, 0), min(x + MIXED + 1, width)):
                    distance = _distance(colours, pixel, v * width + u)
                    if flat[v, u] >= 0 and distance < nearest:
                        label, nearest, second = flat[v, u], distance, nearest
                    elif flat[v, u] >= 0 and nearest < distance < second:
                        second = distance
            if second < math.inf:  # else it is missing, or part of a thin line or of a soft edge
                labels[y, x], purities[y, x] = label, (second - nearest) / (second + 3 * nearest)
            elif colours[pixel, 0] != colours[pixel, 0]:
                purities[y, x] = np.nan
    return labels, purities


def _outlines(labels: Array, purities: Array, firsts: Integers) -> tuple[Outlines, Integers]:
    """The outline of each region, and for each point the first pixel of the region beyond, or -1."""
    points, beyond, counts = trace_parts(labels, purities, firsts)
    rows = np.zeros(len(firsts), OUTLINE)
    rows["points"], rows["scale"], rows["channel"], rows["merit"] = counts, 1, REGION, math.inf
    found = Outlines(rows, points, beyond < 0)
    steps, starts = abs(np.diff(points, append=0)), found.offsets[:-1]
    steps[found.offsets[1:] - 1] = 0
    rows["length"], rows["rim"] = np.add.reduceat(steps * [~found.fixed, found.fixed], starts, 1)
    rows["area"] = moments(points, found.offsets)[0]
    rows["blur"] = ANTIALIASED * np.logical_or.reduceat(purities.ravel()[beyond] < 1, starts)
    return found, np.where(found.fixed, -1, labels.ravel()[beyond])


def flat_regions(checked: CheckedImage, grey: Array, plane: Plane) -> Outlines:
    """The regions of a label image, or those of a drawing that border on several others."""
    image = np.atleast_3d(checked.counts)
    if min(checked.shape) < 2 or plane.scale > 1 or not _is_drawing(image):
        return NO_OUTLINES
    colours = np.array(image, np.float32).reshape(grey.size, -1)
    flat = _join_equals(colours, grey.shape[1]).reshape(grey.shape)
    firsts = np.flatnonzero(flat.ravel() == np.arange(grey.size, dtype=np.int32))
    palette, inks = np.unique(colours[firsts], axis=0, return_inverse=True)
    if len(palette) < 3:
        return NO_OUTLINES
    found, beyond = _outlines(*_unmix(colours, flat), firsts)
    rows, offsets, owners, inks = found.rows, found.offsets, owners_of(found.offsets), inks.ravel()
    # The ground is the colour that has half of the image's border, if one does.
    border = np.r_[flat[0], flat[-1], flat[:, 0], flat[:, -1]]
    shares = np.bincount(inks[np.searchsorted(firsts, border[border >= 0])], None, len(palette))
    is_ground = 2 * shares[inks] > len(border)
    # A region is bright or dark against the ground, whatever its neighbours are.
    rows["inside"] = insides = grey.ravel()[firsts]
    rows["outside"] = insides[is_ground if is_ground.any() else slice(None)].min()
    rows["sign"] = np.where(insides >= rows["outside"], 1, -1) * ~is_ground

    beside = inks[np.where(beyond < 0, owners, np.searchsorted(firsts, beyond))]
    contrasts = np.sqrt(np.mean((palette[beside] - palette[inks[owners]]) ** 2, axis=1))
    rows["flux"] = means(contrasts, offsets) * (rows["length"] + rows["rim"])
    pairs = np.unique((owners * len(palette) + beside)[contrasts > 0])
    neighbours = np.bincount(pairs // len(palette), minlength=len(rows))
    is_cut, is_label = rows["rim"] > 0, checked.step > 1
    wanted = (neighbours > (0 if is_label else 1)) | (neighbours > 0) & is_cut & ~is_ground.any()
    bordered = means(found.fixed | (contrasts > 0), offsets) >= LEAST_BORDERED
    found = found.where(wanted & bordered & ~(is_ground & is_cut) & (rows["area"] > 0))
    found.rows["log_nfa"] = plane.log_nfa(found.rows)
    return found.where(found.rows["log_nfa"] <= plane.log_epsilon)
