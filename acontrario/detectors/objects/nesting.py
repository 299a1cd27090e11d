"""The inclusion tree of the outlines: which are holes, and which are only their parent's texture."""

import numpy as np

from ..._compute.arrays import Array, Booleans, Complexes, Floats, Integers, offsets_of
from ...geometry.polygons import Spans
from ...image.checking import REC_601, CheckedImage
from .null_model import (
    RAYLEIGH_MEDIAN,
    RAYLEIGH_QUARTILE,
    Plane,
    gradient_norms,
    log_tail,
    texture_samples,
)
from .outlines import FEWEST_POINTS, REGION, Outlines

TEXTURE_SAMPLES = 128
COLOUR_SAMPLES, GROUND_SAMPLES = 9, 32
LEAST_DEPTH = 2.0  # fitted: px from the rim, on average. A scan often has a thinner fringe
RELIEF = 3.0  # fitted: the edges of a relief keep their strength over this many of their widths
LEAST_WITHIN = 0.9  # fitted: of an outline's pixels, for the one around them to be its parent
SLIT_HOLE = 0.75  # fitted: of its object's contrast, by which blur can keep a slit from the ground
CLEAR_HOLE = 2 / 3  # fitted: of its object's contrast and slope, for a hole to need no other test
MOST_UNEVEN = 3.0  # fitted: times the image's noise. More around an outline is other objects


def _around(outlines: Outlines, count: int) -> tuple[Integers, Complexes]:
    """The indices of so many points around each outline, and the inward normals there."""
    starts, sizes = outlines.offsets[:-1, None], outlines.rows["points"][:, None] - 1
    along = sizes * np.arange(count) // count
    before, after = (outlines.points[starts + (along + k) % sizes] for k in (-2, 2))
    return starts + along, np.exp(1j * np.angle(1j * (after - before)))


def _side_colours(outlines: Outlines, image: Array) -> Floats:
    """The median RGB inside and outside each outline, just beyond its edge."""
    rows, (at, normals) = outlines.rows, _around(outlines, COLOUR_SAMPLES)
    reach = (rows["scale"] * (0.5 + 2 * rows["blur"]) + (rows["channel"] == REGION))[:, None]
    sides = outlines.points[at] + np.multiply.outer([1, -1], reach * normals)
    y, x = (np.rint(a).astype(int) for a in (sides.imag, sides.real))
    colours = image[y.clip(0, len(image) - 1), x.clip(0, image.shape[1] - 1)].astype(float)
    colours[1, outlines.fixed[at]] = np.nan
    middles = np.count_nonzero(colours == colours, axis=2, keepdims=True) // 2  # NaN is sorted last
    return np.take_along_axis(np.sort(colours, axis=2), middles, axis=2)[:, :, 0]


def _holes(inner: Array, outer: Array, colours: Floats | None, sign: int) -> tuple[Booleans, ...]:
    """Whether outlines show the ground of the objects around them again, and whether clearly so.

    `colours` has the inside of each, then the inside and the outside of its object.
    """
    # How far its inside is from that ground, as a share of the object's contrast.
    short = (inner["inside"] - outer["outside"]) / (outer["inside"] - outer["outside"])
    widths = 2 * inner["scale"] * inner["area"] / (inner["length"] + inner["rim"])
    # Given a polarity, what is beyond the ground is no object of its own.
    short = np.maximum(short, 0) if sign else abs(short)
    short[inner["sign"] * outer["sign"] > 0] = np.inf
    if colours is not None:
        apart = np.linalg.norm(colours[:2] - colours[2], axis=2)
        in_colour = (inner["channel"] > 0) | (outer["channel"] > 0)
        # Colour is recorded less finely, so it says nothing of a narrow outline in grey.
        short = np.where(in_colour | (widths > 4) & (not sign), apart[0] / apart[1], short)
    limits = np.where(widths < 2 * inner["scale"], SLIT_HOLE, 0.5)
    slopes = [each["flux"] / each["length"] / each["scale"] for each in (inner, outer)]
    return short < limits, (short < 1 - CLEAR_HOLE) & (slopes[0] > CLEAR_HOLE * slopes[1])


def _texture_tails(
    rows: Array, parents: Integers, spans: Spans, planes: list[Plane], width: int
) -> Floats:
    """The tails of outlines, if the median gradient inside their parents were that of noise."""
    before, deviations = offsets_of(spans.stops - spans.starts), np.zeros(len(rows))
    shares = (np.arange(TEXTURE_SAMPLES) + 0.5) / TEXTURE_SAMPLES
    for number in np.unique(rows["plane"]):
        plane, here = planes[number], rows["plane"] == number
        distinct, back = np.unique(parents[here], return_inverse=True)
        first, last = (before[spans.offsets[distinct + k], None] for k in (0, 1))
        ranks = first + ((last - first) * shares).astype(int)
        span = np.searchsorted(before, ranks, side="right") - 1
        pixels = np.divmod(spans.starts[span] + ranks - before[span], width)
        norms = gradient_norms(plane.values, *(axis // plane.scale for axis in pixels))
        medians = np.sort(np.fmax(norms, 0))[back, TEXTURE_SAMPLES // 2]
        deviations[here] = np.maximum(medians / RAYLEIGH_MEDIAN, plane.deviation)
    return log_tail(rows, texture_samples(rows, RELIEF * rows["blur"]), deviations)


def _among_texture(outlines: Outlines, plane: Plane) -> Floats:
    """Their `log_nfa`, if in the finest plane the gentler gradients just outside were those of noise."""
    rows, (at, normals) = outlines.rows, _around(outlines, GROUND_SAMPLES)
    ring = plane.from_image(outlines.points[at]) - (1 + 2 * rows["blur"][:, None]) * normals
    norms = gradient_norms(plane.values, *(a.clip(0).astype(int) for a in (ring.imag, ring.real)))
    local = np.sort(np.fmax(norms, 0))[:, GROUND_SAMPLES // 4] / RAYLEIGH_QUARTILE
    local = local.clip(plane.deviation, MOST_UNEVEN * plane.deviation)
    log_nfa = plane.log_tests + log_tail(rows, rows["length"] / plane.spacing, local)
    is_finest = (rows["plane"] == 0) & (rows["channel"] == 0)
    return np.where(is_finest, np.maximum(rows["log_nfa"], log_nfa), rows["log_nfa"])


def nest(outlines: Outlines, planes: list[Plane], checked: CheckedImage, sign: int) -> Outlines:
    """The objects of this sign, or of both for 0, and their holes, with `parent` and `is_hole`.

    The tree is read from its root. What lies in an object is a hole if it shows the object's ground
    again. Anything else there must be meaningful against the object's own texture.
    """
    # Single pixels and fringes have been kept so far, so that their blur would lose to them.
    rows = outlines.rows
    is_deep = rows["area"] * rows["scale"] > LEAST_DEPTH * planes[0].scale * rows["rim"]
    outlines = outlines.where((rows["points"] >= FEWEST_POINTS) & is_deep)
    rows, count, log_epsilon = outlines.rows, len(outlines.rows), planes[0].log_epsilon
    spans, _, around, shares = outlines.inclusion_tree(checked.shape)
    colours = _side_colours(outlines, checked.counts) if planes[-1].channel else None
    if colours is not None:  # it is brighter or darker by its luminance, wherever it was found
        tinted = rows["channel"] > 0
        rows["inside"][tinted], rows["outside"][tinted] = colours[:, tinted] @ REC_601
    wanted = (rows["sign"] != 0) & (np.where(rows["inside"] >= rows["outside"], 1, -1) != -sign)
    # These have a last item for the root, which is a hole in that it is no object.
    kept, is_hole, done = (np.arange(count + 1) == count for _ in range(3))
    parents, log_nfa = np.full(count, -1), _among_texture(outlines, planes[0])
    while len(ready := np.flatnonzero(~done[:-1] & done[around])):
        done[ready], kept[ready] = True, wanted[ready] & (log_nfa[ready] <= log_epsilon)
        parents[ready] = np.where(kept[around[ready]], around[ready], parents[around[ready]])
        if not len(inner := ready[~is_hole[parents[ready]]]):
            continue
        outer = parents[inner]
        sides = None if colours is None else np.array([colours[0, inner], *colours[:, outer]])
        with np.errstate(all="ignore"):  # an object in colour may have no contrast in grey
            is_hole[inner], clear = _holes(rows.take(inner), rows.take(outer), sides, sign)
        holes = inner[is_hole[inner]]
        log_nfa[holes] = rows["log_nfa"][holes]  # what is around a hole is its object, tested below
        kept[inner] = (kept[inner] | is_hole[inner]) & (shares[inner] > LEAST_WITHIN)
        # A thin stroke is all edge and no texture, so its clear holes are not tested.
        tested = inner[kept[inner] & ~(is_hole[inner] & clear)]
        tails = _texture_tails(rows.take(tested), parents[tested], spans, planes, checked.shape[1])
        log_nfa[tested] = np.maximum(log_nfa[tested], planes[0].log_tests + tails)
        kept[tested] = log_nfa[tested] <= log_epsilon
    rows["log_nfa"] = log_nfa
    rows["parent"], rows["is_hole"] = np.cumsum(kept)[parents] - 1, is_hole[:-1]
    return outlines.where(kept[:-1])
