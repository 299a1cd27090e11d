"""The reduction that the paper's conclusion proposes."""

import numpy as np

from ...geometry.raster import label_pixels
from ...results.curves import Curves


def best_per_pixel(curves: Curves) -> Curves:
    """Keep the detections that are the most meaningful in at least one pixel that they cross.

    An edge holds a bundle of level lines, and so of good continuations. This thins each bundle.

    Parameters
    ----------
    curves
        Detections in an image, such as `good_continuations(level_lines(image))`.

    Returns
    -------
    Curves
        Some of those given, whole. Together they cross the same pixels.

    References
    ----------
    Cao, Contrast Invariant Detection of Good Continuations, Corners and Terminators, 2002, Section 8.

    Examples
    --------
    >>> from acontrario import good_continuations, level_lines
    >>> good = good_continuations(level_lines(np.tile(np.arange(60) >= 30, (60, 1))))
    >>> len(good), len(best_per_pixel(good))
    (50, 2)
    """
    if not isinstance(curves, Curves) or curves.log_nfa is None or curves.image_shape is None:
        raise ValueError(
            "curves must be detections in an image, as from good_continuations(level_lines(image))"
        )
    worst_first = np.argsort(curves.log_nfa, kind="stable")[::-1]
    winners = label_pixels(curves, curves.image_shape, order=worst_first)
    wins = np.zeros(len(curves) + 1, bool)
    wins[winners] = True
    return curves[wins[:-1]]
