"""What is searched for lines: grey, enlarged if it is fine print, and what colour adds to it."""

import math
from typing import NamedTuple

import numpy as np

from ..._compute.arrays import Array
from ...image.pyramid import Octave
from ...image.quantization import ROUNDING
from .null_model import SIDE
from .scale_space import HEADINGS, ScaleSpace, build_scale_space, sample, sigma_of

SMALLEST_SIDE = 8  # of an octave, which then has room for a line and its two sides
WIDEST_SCALE = 8  # a small image is halved up to this, for lines of some 30 px
LARGEST_PRINT = 4 << 20  # pixels, a page at 200 dpi: a larger one has letters that are large enough
COLOR_LEAD = (
    2.0  # over grey's contrast and its rounding, since JPEG rounds colour twice as coarsely
)

# Found by benchmarks/ridge_constants.py.
INK_LEAD = 1.6  # in print, the spread on the ink is this many times that on the paper
CROWDED = 0.15  # and this share of the image's deviation


class Channel(NamedTuple):
    """It is searched in the pixels of its first octave, whatever their size."""

    pyramid: list[Octave]
    space: ScaleSpace
    seeds: Array

    @property
    def is_print(self) -> bool:
        return self.pyramid[0].scale < 1


def _choose_octaves(pyramid: list[Octave], widest: float, workers: int) -> list[Octave]:
    if min(pyramid[0].plane.shape) < 3:
        return [Octave(np.zeros((3, 3)), 9)]
    pyramid = list(pyramid)
    while pyramid[-1].scale < WIDEST_SCALE and min(pyramid[-1].plane.shape) >= 2 * SMALLEST_SIDE:
        pyramid.append(pyramid[-1].halved(workers))
    return pyramid[:1] + [octave for octave in pyramid[1:] if 2 * octave.scale <= widest]


def _is_fine_print(grey: Channel) -> bool:
    """Whether ink bends the finest level both ways far more than its paper does, as small letters do."""
    finest, plane = (
        grey.space.spreads[:, : grey.space.levels[1]["cell_start"]],
        grey.pyramid[0].plane,
    )
    paper, ink = np.sort(finest.mean(axis=1))
    is_ink = plane.size <= LARGEST_PRINT and ink > INK_LEAD * paper
    return bool(is_ink and ink > CROWDED * np.nanstd(plane))


def _enlarged(octave: Octave) -> Octave:
    from PIL import Image

    height, width = octave.plane.shape
    cubic, nearest = (
        np.asarray(Image.fromarray(octave.plane).resize((2 * width, 2 * height), method))
        for method in (Image.Resampling.BICUBIC, Image.Resampling.NEAREST)
    )
    plane = np.where(np.isnan(cubic), nearest, cubic)
    return Octave(plane, 4 * octave.valid_pixels, 0.5)  # type: ignore[arg-type]


def _unseen_in_grey(colour: Channel, grey: Channel) -> Channel:
    """Keep the seeds that have more contrast than grey has there."""
    seeds, zoom = colour.seeds, colour.pyramid[0].scale / grey.pyramid[0].scale
    across = 1j * HEADINGS[seeds["heading"]] * sigma_of(seeds["level"])
    places = seeds["middle"][:, None] + np.outer(across, [-SIDE, 0, SIDE])
    levels = np.minimum(seeds["level"] + round(2 * math.log2(zoom)), len(grey.space.levels) - 1)
    left, centre, right = sample(
        grey.space, 1.0, levels, zoom * places + (zoom - 1) * (0.5 + 0.5j)
    ).T
    least = COLOR_LEAD * (abs(centre - (left + right) / 2) + ROUNDING)
    return colour._replace(seeds=seeds[abs(seeds["contrast"]) > least])


def list_channels(
    pyramids: list[list[Octave]], signs: tuple[float, ...], widest: float, workers: int
) -> list[Channel]:
    """Grey first, and none with octaves for lines wider than `widest` px."""

    def build(pyramid: list[Octave]) -> Channel:
        return Channel(pyramid, *build_scale_space(pyramid, signs, workers))

    grey, *colours = (build(_choose_octaves(each, widest, workers)) for each in pyramids)
    if _is_fine_print(grey):
        grey = build([_enlarged(grey.pyramid[0]), *grey.pyramid])
    return [grey, *(_unseen_in_grey(each, grey) for each in colours)]
