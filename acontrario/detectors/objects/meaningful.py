"""The closed level lines of one plane whose gradient is too strong for its noise."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array, Booleans, Floats, Integers
from ..._compute.jit import kernel
from ..._compute.threads import row_chunks
from ...image.noise import Noise
from ...image.quantization import ROUNDING
from ...nfa.tails import LN_10
from ...topographic_map.loops import LOOP, measure_loops

# Along the level lines of Gaussian noise, the gradient's norm follows Maxwell's law, of this mean.
MAXWELL_MEAN = math.sqrt(8 / math.pi)
MOST_SAMPLES_ACROSS = 100
HALF, SPACING, PEER, CAP = 1.0, 4.0, 0.6, 2.0
FEWEST_POINTS = 7  # of a loop around two pixels: one pixel alone may be a fault of the sensor
LEAST_SHARE_SEEN = 0.2  # of an outline, if the rest runs along the border or missing pixels


class NullModel(NamedTuple):
    """The gradient along a level line of noise, in one plane's counts and pixels."""

    deviation: float | Floats  # of each of its two components
    spacing: float | Floats  # of independent samples

    @classmethod
    def of(cls, noise: Noise) -> "NullModel":
        neighbours = math.exp(-1 / (2 * noise.blur**2)) if noise.blur else 0.0
        # The least noise is that of rounding to whole counts. A gradient spans two pixels.
        deviation = max(noise.sigma * math.sqrt(1 - neighbours), 1 / math.sqrt(12))
        return cls(deviation, max(noise.spacing, 2.0))

    @property
    def usual(self) -> float | Floats:
        """The mean gradient that noise and rounding can explain."""
        return MAXWELL_MEAN * self.deviation + ROUNDING

    def log_tail(self, gradients: Array, lengths: Array) -> Floats:
        """A bound on log10 of the chance that lines this long have this mean gradient."""
        excess = np.maximum(gradients - self.usual, 0) / self.deviation
        return np.asarray(-np.maximum(lengths / self.spacing, 1) * excess**2 / (2 * LN_10), float)


@kernel
def _find_seeds(
    plane: Array, least: float, widest: float, start: int, stop: int
) -> tuple[Integers, Floats]:
    """The edges that are steepest along their row, and steeper than across it, with their rises.

    Under a finite `widest`, an edge must follow one of the other sense that closely.
    """
    height, width = plane.shape
    seeds, rises = np.empty((stop - start) * width, np.int64), np.empty((stop - start) * width)
    steps, peaks, count = np.zeros(width + 1, np.float32), np.empty(width - 1, np.bool_), 0
    for y in range(start, stop):
        row, above, below = plane[y], plane[max(y - 1, 0)], plane[min(y + 1, height - 1)]
        for x in range(width - 1):
            steps[x + 1] = row[x + 1] - row[x]
        for x in range(width - 1):
            step, across = steps[x + 1], (below[x] + below[x + 1]) - (above[x] + above[x + 1])
            beaten = (steps[x] * step > step * step) | (steps[x + 2] * step > step * step)
            peaks[x] = (abs(step) > least) & ~beaten & ~(abs(across) > 4 * abs(step))
        last_rise = last_fall = -math.inf
        for x in range(width - 1):
            if peaks[x]:
                rise = steps[x + 1]
                seeds[count], rises[count] = 2 * (y * width + x), rise
                count += x - (last_fall if rise > 0 else last_rise) <= widest
                last_rise, last_fall = (x, last_fall) if rise > 0 else (last_rise, x)
    return seeds[:count].copy(), rises[:count].copy()


def _seeds_and_rises(plane: Array, least: float, widest: float) -> tuple[Integers, Floats]:
    parts = [_find_seeds(plane, least, widest, *band) for band in row_chunks(plane.shape, 1)]
    if widest == math.inf:  # a level band across the whole image has no edge along any row
        rises = np.diff(plane[:, plane.shape[1] // 2]).astype(float)
        rows = np.flatnonzero(abs(rises) > least)
        parts.append((2 * (rows * plane.shape[1] + plane.shape[1] // 2) + 1, rises[rows]))
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def _closed_lines(plane: Array, usual: float, sign: int, widest: float) -> Array:
    """The level lines through the plane's edges, each with its inside on its right."""
    seeds, rises = _seeds_and_rises(plane, usual, widest)
    # A seed's level is rounded to between a quarter and half of its rise, so that many share a line.
    steps = np.ldexp(0.25, np.frexp(rises)[1])
    middles = plane.reshape(-1)[seeds >> 1] + rises / 2
    levels = ((np.floor(middles / steps) + 0.5) * steps).astype(np.float32)
    order = np.argsort(levels, kind="stable")
    seeds, floors = seeds[order], np.maximum(usual, abs(rises[order]) / 8)
    levels = levels[order].astype(float) * (1 + 1e-10)  # which no float32 pixel equals
    loops = measure_loops(plane, seeds, levels, sign or 1, floors)
    cut = loops["rim"] > 0
    inside_out = ~cut & (loops["area"] < 0)
    loops["sign"][inside_out] *= -1
    loops["area"][inside_out] *= -1
    loops = loops[loops["points"] > 0]
    if not sign and cut.any():  # a line that meets the rim can be closed around either side
        others = measure_loops(plane, seeds[cut], levels[cut], -1, floors[cut])
        loops = np.concatenate([loops, others[others["rim"] > 0]], dtype=loops.dtype)
    return loops


def gradient_norms(plane: Array, y: Integers, x: Integers) -> Array:
    """In the cells of four pixels that start at these, or are nearest to it."""
    values, (height, width) = plane.reshape(-1), plane.shape
    cells = np.minimum(y, height - 2) * width + np.minimum(x, width - 2)
    falling = values[cells + width + 1] - values[cells]
    return np.hypot(falling, values[cells + width] - values[cells + 1]) / np.float32(math.sqrt(2))


def sample_gradients(plane: Array) -> Array:
    """The sorted norms on a grid that is the same from either end."""
    y, x = (np.rint(np.linspace(0, n - 2, min(n - 1, MOST_SAMPLES_ACROSS))).astype(int) for n in plane.shape)
    norms = np.sort(gradient_norms(plane, y[:, None], x), axis=None)
    return norms[norms == norms]


def _stands_out(gradients: Array, lengths: Array, sample: Array, log_limit: float) -> Booleans:
    """Whether loops are meaningful among the image's own gradients, or as steep as its edges."""
    energies = np.cumsum(sample.astype(float) ** 2)
    typical = sample[np.searchsorted(energies, energies[-1] / 2)]
    shares = 1 - np.searchsorted(sample, gradients * HALF) / (len(sample) + 1)
    return (lengths / SPACING * np.log10(shares) <= log_limit) | (gradients >= PEER * typical)


def meaningful_loops(
    plane: Array, noise: Noise, log_limit: float, sign: int, widest: float
) -> tuple[NullModel, Array]:
    """The null model, and the loops whose log10 tail is at most `log_limit`, smallest first.

    `sign` is 1 or -1 if loops that meet the rim may only be bright or only dark, and else 0.
    """
    sample = sample_gradients(plane)
    null = NullModel.of(noise)
    if not len(sample):
        return null, np.empty(0, LOOP)
    direct = sample[len(sample) // 4] / 0.7585
    null = null._replace(deviation=float(np.clip(direct, null.deviation, CAP * null.deviation)))
    loops = _closed_lines(plane, float(null.usual), sign, widest)
    lengths, rims = loops["length"], loops["rim"]
    # What has half of the image's border is the ground.
    seen = (lengths > LEAST_SHARE_SEEN * (lengths + rims)) & (rims < sum(plane.shape))
    sized = (loops["area"] > 0) & (loops["area"] <= widest**2) & (loops["points"] >= FEWEST_POINTS)
    loops = loops[seen & sized & (loops["flux"] > null.usual * lengths)]
    gradients, lengths = loops["flux"] / loops["length"], loops["length"]
    meaningful = null.log_tail(gradients, lengths) <= log_limit
    loops = loops[meaningful & _stands_out(gradients, lengths, sample, log_limit)]
    return null, loops[np.argsort(loops["area"], kind="stable")]
