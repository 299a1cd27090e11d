"""The numbers of `vectorize` that are fitted and not derived."""

from typing import NamedTuple

TOLERANCE = 0.5
# In pixels, for curves that do not say: the blur that an image in good focus is taken to have, and
# that of linear interpolation, which is all that a 1-bit image has.
BLUR, STAIRS_BLUR = 0.8, 6**-0.5


class Thresholds(NamedTuple):
    """Each was moved in turn, on drawn shapes, until `benchmarks/vector_constants.py` found no clear gain.

    Where its loss is flat, the value is one with which the polygons of the tests come out exactly.
    So is `scatter`: 0.19 gains 5%, but gives a polygon a wrong piece.
    Kernels take them as an argument, so that the script can try others without compiling again.
    Angles are in radians, and lengths in spans unless they say otherwise.
    """

    # Sides
    contour_blur: float = 0.6  # the blur of smooth contours, in pixels,
    contour_span: float = 3.0  # and their least span, since their detector smooths them
    span_per_blur: float = 1.65  # the span is the hypotenuse of a pixel and this many blurs
    scatter: float = 0.15  # how far the points of a true side stray from it, in tolerances
    knot: float = 0.8  # the least length between two places where a side may end
    line_cost: float = 6.0  # as so many points that are off by the scatter
    arc_cost: float = 10.0
    trim: float = 0.3  # the share of a short side, at each end, that blur has spoilt
    stairs_trim: float = (
        0.14  # each `stairs` value takes the place of the one above in a 1-bit image
    )
    straight: float = 4.0  # how far a line between two corners may be from its points, in scatters,
    stairs_straight: float = 2.0
    smooth: float = 0.8  # and the share of that which any other line gets
    short_side: float = (
        4.0  # a shorter line does not keep its ends, nor show an open curve's corner
    )
    # Sharp points
    sharp_turn: float = 0.65  # the curve turns by this much there,
    stairs_turn: float = 0.8  # which in a 1-bit image is more than the 45° of a step,
    flank: float = 0.8  # and by at most this share of it a span away
    close: float = 0.75  # of two within this length, one stays
    # Corners
    tip: float = 3.5  # the longest side that may be no more than a rounded corner
    heading: float = 5.0  # the part of a curved side that says where it heads
    stairs_heading: float = 12.0
    least_bend: float = 3.0  # the shorter side times the turn at a blunt corner, in tolerances
    clear_turn: float = 0.44  # the least turn at a corner that has a curved side
    overhang: float = 0.25  # how much further out than blur explains a vertex may stand,
    reach: float = 0.33  # and by what share of its longer side in all
    doubt: float = 0.3  # a sharp tip that passes these by this share is no longer restored at all
    # Arcs and pieces
    fillet: float = 1.2  # how far a fillet may be from its points, in scatters
    sidestep: float = 0.7  # how far beside the curve a free joint may sit, in tolerances
    stairs_slack: float = 0.2  # what a 1-bit outline adds to the tolerance, in pixels


THRESHOLDS = Thresholds()
