"""The true ends of strokes."""

import numpy as np

from ..._compute.arrays import Array, Complexes, Floats, Integers
from ...image.pyramid import Octave
from .scale_space import Reader
from .strokes import FINER, end_rows

STRIDES = 30  # of σ/2, along the ray that leaves an end
# Found by benchmarks/ridge_constants.py.
FURTHEST_TIP = 6.5  # in σ: ink that goes on for longer belongs to something else
ROUND_CAP = 0.48  # from where a round pen stopped to where its ink has half its contrast, in widths
ROUND_LEAD = 0.04  # the least by which the middle of a round end outlasts its edges, in widths
THINNEST_SQUARE = 3.5  # in pixels: on a thinner stroke, the shape of an end cannot be seen
REACH_NOISE = 2.0  # ink may go on until it is this many times the noise under half its contrast

END = np.dtype(
    [
        ("anchor", np.complex128),  # a point near the end, and the direction that leaves it
        ("direction", np.complex128),
        ("tip", np.complex128),
        ("reach", np.float64),  # how far from the anchor there may be ink
    ]
)


def outward(places: Complexes, rows: Integers, inward: Integers, room: Integers) -> Complexes:
    """The direction in which a curve arrives at `rows`, from up to `room` points further in."""
    chords = places[rows] - places[rows + inward * np.minimum(room, 4)]
    return chords / (abs(chords) + 1e-9)


def _fall(values: Floats, backgrounds: Floats, allowance: Floats | float = 0.0) -> Floats:
    """The real index at which each row has lost half of its first height, or becomes missing."""
    rows, indices = np.arange(len(values)), np.arange(STRIDES)
    peaks = np.argmax(np.fmax(values[:, :6], -np.inf), axis=1)
    excess = values - ((values[rows, peaks] + backgrounds) / 2 - allowance)[:, None]
    excess[:, -1] = np.nan
    before = np.argmin((excess > 0) | (indices <= peaks[:, None]), axis=1) - 1
    high, low = excess[rows, before], excess[rows, before + 1]
    return before + np.fmin(np.fmax(high / (abs(high - low) + 1e-9), 0), 1)


def find_ends(read: Reader, first: Octave, points: Array, offsets: Integers, noise: float) -> Array:
    """Go straight on from both ends of each stroke, to where it has lost half of its contrast."""
    inward, room = np.tile([1, -1], len(offsets) - 1), np.repeat(np.diff(offsets) - 1, 2)
    skipped = np.minimum(room // 3, 2)
    rows = end_rows(offsets).ravel() + inward * skipped
    own, directions = points.take(rows), outward(points["point"], rows, inward, room - skipped)
    stride, behind = own["sigma"] / 2, np.minimum(2 * (room - skipped), 5)
    distances = stride[:, None] * (np.arange(STRIDES) - behind[:, None])
    ray = own["point"][:, None] + directions[:, None] * distances
    side = (1j * directions * (own["width"] / 2 + 0.5))[:, None]
    centre, left, right = (read(own["level"] - FINER, ray + k * side) for k in (0, -1, 1))
    for places, size in zip((ray.imag, ray.real), first.plane.shape, strict=True):
        centre[(places < -0.5) | (places > size - 0.5)] = np.nan

    falls = _fall(centre, own["background"])
    # At a round end the edges stop short of the middle. At a square one, or at the border, they do not.
    lead = (falls - _fall((left + right) / 2, own["background"])) * stride
    is_square = (own["width"] > THINNEST_SQUARE / min(first.scale, 1)) & (
        lead < ROUND_LEAD * own["width"]
    )
    is_square |= np.isnan(centre[np.arange(len(own)), (falls + 1).astype(int).clip(0, STRIDES - 1)])
    tips = (falls - behind) * stride
    tips = np.where(
        tips < FURTHEST_TIP * own["sigma"],
        tips - ROUND_CAP * own["width"] * ~is_square,
        skipped * own["sigma"],
    )
    ends = np.empty(len(own), END)
    ends["anchor"], ends["direction"] = own["point"], directions
    ends["tip"] = own["point"] + directions * tips
    reaches = _fall(centre, own["background"], REACH_NOISE * noise / own["sigma"]) - behind
    ends["reach"] = np.maximum(reaches * stride, 0)
    return ends.reshape(-1, 2)
