"""The inclusion tree of the outlines: which are holes, and which are only their parent's texture."""

import numpy as np

from ..._compute.arrays import Array, Floats, Integers, as_complex, offsets_of
from ...geometry.polygons import Spans, fill, spans_of
from ...image.pyramid import Octave
from ...results.curves import Curves
from .null_model import (
    LEAST_SPACING,
    RAYLEIGH_MEAN,
    RAYLEIGH_MEDIAN,
    gradient_norms,
    log_tail,
    texture_samples,
)

FEWEST_POINTS = 7  # of a loop around two pixels: one pixel alone may be a fault of the sensor
TEXTURE_SAMPLES = 128
RELIEF = 3.0  # the edges of a relief keep their strength over this many of their widths
LEAST_WITHIN = 0.9  # of an outline's pixels, for the one that has most of them to be its parent
BLOCK = 8  # px: JPEG keeps the noise of some such blocks, and flattens the others
MOST_UNEVEN = 2.0  # times the image's noise: more than that around a speck is other objects
RING = np.exp(2j * np.pi * np.arange(32) / 32)


def inclusion_tree(
    outlines: Curves, shape: tuple[int, int]
) -> tuple[Spans, Array, Integers, Floats]:
    """The outlines' pixels, then what `fill` gives."""
    spans = spans_of(as_complex(outlines.points), outlines.offsets, shape)
    return spans, *fill(spans, outlines.areas, shape)


def _textures(pyramid: list[Octave], spans: Spans, parents: Integers, scales: Integers) -> Floats:
    """The deviation of the gradient inside each of these outlines, at each of these scales."""
    before, deviations = offsets_of(spans.stops - spans.starts), np.zeros(len(parents))
    for octave in pyramid:
        if not (here := scales == octave.scale).any():
            continue
        distinct, back = np.unique(parents[here], return_inverse=True)
        first, last = (before[spans.offsets[distinct + k], None] for k in (0, 1))
        ranks = first + (last - first) * np.arange(1, 2 * TEXTURE_SAMPLES, 2) // (
            2 * TEXTURE_SAMPLES
        )
        span = np.searchsorted(before, ranks, side="right") - 1
        pixels = np.divmod(spans.starts[span] + ranks - before[span], pyramid[0].plane.shape[1])
        norms = gradient_norms(octave.plane, *(axis // octave.scale for axis in pixels))
        deviations[here] = np.median(np.nan_to_num(norms), axis=1)[back]
    return deviations / RAYLEIGH_MEDIAN


def _local_tails(outlines: Curves, plane: Array) -> Floats:
    """Their `log_nfa`, where those that fit in a block are also tested against the noise around them."""
    small = np.flatnonzero((outlines.scales == 1) & (outlines.seen <= 4 * BLOCK))
    log_nfa, lengths = outlines.log_nfa.copy(), outlines.seen[small]
    radii = lengths / (2 * np.pi) + 1 + 2 * outlines.blurs[small]
    starts = outlines.offsets[:-1]
    centres = np.add.reduceat(as_complex(outlines.points), starts) / outlines.point_counts
    ring = centres[small, None] + radii[:, None] * RING
    norms = gradient_norms(plane, *(np.maximum(a, 0).astype(int) for a in (ring.imag, ring.real)))
    overall = outlines.deviations[small]
    local = np.minimum(np.nan_to_num(norms).mean(axis=1) / RAYLEIGH_MEAN, MOST_UNEVEN * overall)
    tails = log_tail(outlines.gradients[small], lengths / LEAST_SPACING, np.maximum(local, overall))
    log_nfa[small] = np.maximum(log_nfa[small], tails)
    return log_nfa


def nest(outlines: Curves, pyramid: list[Octave], sign: int, log_limit: float) -> Curves:
    """The objects of this sign, or of both for 0, and their holes, with `parents` and `is_hole`.

    The tree is read from its root. What lies in an object is a hole if it shows the object's ground
    again. Anything else there must be meaningful against the object's own texture.
    """
    # Single pixels have been kept so far, so that their blur in coarser octaves would lose to them.
    outlines = outlines[outlines.point_counts >= FEWEST_POINTS]
    spans, _, around, shares = inclusion_tree(outlines, pyramid[0].plane.shape)
    signs, count = outlines.signs, len(outlines)
    # These have a last item for the root, which is a hole in that it is no object.
    kept, is_hole, done = (np.arange(count + 1) == count for _ in range(3))
    parents, log_nfa = np.full(count + 1, -1), _local_tails(outlines, pyramid[0].plane)
    while len(ready := np.flatnonzero(~done[:-1] & done[around])):
        done[ready] = True
        parents[ready] = np.where(kept[around[ready]], around[ready], parents[around[ready]])
        kept[ready] = (signs[ready] != -sign) & (log_nfa[ready] <= log_limit)
        inner = ready[~is_hole[parents[ready]]]
        outer = parents[inner]
        # How far its inside has gone back from the parent's inside to the parent's ground.
        back = (outlines.insides[outer] - outlines.insides[inner]) / (
            outlines.insides[outer] - outlines.outsides[outer]
        )
        opposed = signs[inner] != signs[outer]
        # Blur keeps a slit under two pixels wide from showing the ground in full.
        is_slit = outlines.areas[inner] < outlines.lengths[inner] * outlines.scales[inner]
        is_hole[inner] = (
            opposed & (back > np.where(is_slit, 0.25, 0.5)) & ((back < 1.5) | bool(sign))
        )
        kept[inner] = (kept[inner] | is_hole[inner]) & (shares[inner] > LEAST_WITHIN)
        # A thin stroke is all edge and no texture, so a hole about as steep as the stroke is not tested.
        slopes = outlines.gradients[inner] / outlines.scales[inner] * outlines.scales[outer]
        evident = is_hole[inner] & (back > 2 / 3) & (slopes > 2 / 3 * outlines.gradients[outer])
        tested = inner[kept[inner] & ~evident]
        scales = outlines.scales[tested]
        texture = _textures(pyramid, spans, parents[tested], scales)
        samples = texture_samples(
            outlines.areas[tested] / scales**2,
            outlines.seen[tested] / scales,
            RELIEF * outlines.blurs[tested],
        )
        tails = log_tail(
            outlines.gradients[tested], samples, np.maximum(texture, outlines.deviations[tested])
        )
        log_nfa[tested] = np.maximum(log_nfa[tested], tails)
        kept[tested] = log_nfa[tested] <= log_limit
    numbers = np.append(np.cumsum(kept[:-1]) - 1, -1)
    kept = kept[:-1]
    return outlines._replace(parents=numbers[parents[:-1]], is_hole=is_hole[:-1], log_nfa=log_nfa)[
        kept
    ]
