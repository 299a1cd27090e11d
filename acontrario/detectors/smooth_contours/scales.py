"""Beyond the paper: the method on every octave and colour channel, under the noise of each."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._compute.arrays import Booleans
from ..._compute.threads import map_chunks
from ...geometry.matching import mean_by_curve
from ...geometry.zooming import zoomed
from ...image.median import median_filtered
from ...image.profiles import mean_profiles
from ...image.pyramid import Octave
from ...results.curves import Curves
from .correlated import HARMLESS_CORRELATION, log_nfa_in_noise, mean_steps, noise_offset
from .merging import COVERED, merge_planes, near_border
from .plane import Settings, detect_in_plane

# JPEG at quality 50 rounds luminance to 2 grey levels, and these differences of colour to nearly 4.
COLOR_ROUNDING = 2.0
# Equation (14) is the range of D across a sharp step of 1. A coarse plane has a blur of 0.83 px,
# under which that range is 0.213 instead of 0.617.
COARSE_ROUNDING = 0.345
# The median leaves faint edges of its own, beside thin lines and in stripes. A true edge shows in
# the finer octave too, by at least this share.
LEAST_RISE = 0.5


class Plane(NamedTuple):
    """One octave of one channel. `settings` has the offset for the rounding of the image."""

    octave: Octave
    finer: Octave  # the octave before, if there is one
    channel: int
    settings: Settings

    def prepare(self, workers: int) -> tuple[Octave, Settings]:
        """The values that are tested, and the settings that fit their rounding and noise."""
        octave, is_coarse = self.octave, self.octave.scale > 1
        rounding = self.settings.offset * (COLOR_ROUNDING if self.channel else 1)
        if is_coarse:
            # The finer scale has dealt with thin lines and texture, which would break the edges here.
            octave, rounding = median_filtered(octave, workers), rounding * COARSE_ROUNDING
        offset = max(rounding, noise_offset(octave.noise)) if self._fits_noise else rounding
        # Coarse curves have few pixels, and there the normal tail of U is far too cautious.
        return octave, self.settings._replace(offset=offset, sharp_tail=is_coarse, workers=workers)

    @property
    def _fits_noise(self) -> bool:
        """The published search keeps the paper's null model, at the paper's scale."""
        return self.settings.search != "published" or self.octave.scale > 1

    def detect(self, workers: int, candidates: Curves | None = None) -> tuple[Curves, int]:
        """Its contours in the image's coordinates, and the number of arcs tested."""
        octave, settings = self.prepare(workers)
        contours, tested = detect_in_plane(octave.plane, octave.valid_pixels, settings, candidates)
        is_correlated = self._fits_noise and octave.noise.correlation > HARMLESS_CORRELATION
        kept, margins = np.ones(len(contours), bool), None
        if is_correlated or settings.log_planes:
            steps = mean_steps(octave, contours)
            margins = steps / (octave.noise.spread + settings.offset + 1e-9)
        if is_correlated:
            log_nfa = log_nfa_in_noise(octave, steps, contours.lengths) + settings.log_planes
            kept = log_nfa <= settings.log_epsilon
        contours = contours._replace(
            sources=None if candidates is None else contours.sources,
            scales=np.full(len(contours), octave.scale),
            channels=np.full(len(contours), self.channel),
            margins=margins,
        )
        contours = contours if kept.all() else contours[kept]
        if octave.scale == 1:
            return contours, tested
        # The filters flatten a ramp at the border, and the rest of it then looks like a step.
        is_inside = mean_by_curve(contours, near_border(contours, octave.plane.shape)) < COVERED
        rises = np.diff(mean_profiles(octave.plane, contours, (-0.5, 0.5)))[:, 0]
        contours = zoomed(contours, octave.scale)
        return contours[is_inside & self.confirms(contours, rises)], tested

    def confirms(self, contours: Curves, own_rises: ArrayLike = 0) -> Booleans:
        """Whether the finer octave rises across each contour as this one does, and as beside it."""
        finer, distances = self.finer, self.octave.scale / self.finer.scale * np.arange(-1.5, 2)
        contours = zoomed(contours._replace(arcs=None), 1 / finer.scale)
        rises = np.diff(mean_profiles(finer.plane, contours, distances))
        return np.asarray(rises[:, 1] > LEAST_RISE * np.maximum(rises.max(axis=1), own_rises))


def list_planes(pyramids: Sequence[Sequence[Octave]], settings: Settings) -> list[Plane]:
    """The planes from fine to coarse, luminance first. They share ε equally."""
    settings = settings._replace(log_planes=math.log10(sum(map(len, pyramids))))
    planes = [
        Plane(octave, pyramid[max(index - 1, 0)], channel, settings)
        for channel, pyramid in enumerate(pyramids)
        for index, octave in enumerate(pyramid)
    ]
    return sorted(planes, key=lambda plane: (plane.octave.scale, plane.channel))


def detect_in_planes(
    planes: Sequence[Plane], workers: int, candidates: Curves | None
) -> tuple[Curves, int]:
    """One merged set of contours, and the number of arcs tested."""
    # A large plane is shared among the threads, and the small ones get a thread each.
    share = sum(plane.octave.plane.size for plane in planes) / workers
    large = sum(plane.octave.plane.size >= share for plane in planes)
    found = [plane.detect(workers, candidates) for plane in planes[:large]]
    rest = [(k, k + 1) for k in range(large, len(planes))]
    found += map_chunks(lambda k, _: planes[k].detect(1), rest, workers)
    merged = merge_planes([contours for contours, _ in found], planes[0].octave.plane.shape)
    # What merging leaves of a contour may be just the part that the median made.
    kept = np.ones(len(merged), bool)
    for plane in planes:
        own = (merged.scales == plane.octave.scale) & (merged.channels == plane.channel)
        if plane.octave.scale > 1 and own.any():
            kept[own] = plane.confirms(merged._replace(arcs=None)[own])
    return merged if kept.all() else merged[kept], sum(tested for _, tested in found)
