"""The two methods as they are printed, in plain NumPy, to read beside the papers."""

from .detectors.continuations import paper as continuations
from .detectors.smooth_contours import paper as smooth_contours

__all__ = ["continuations", "smooth_contours"]
