"""Other detectors, from OpenCV and scikit-image, in our coordinates. Each sees the image as 8-bit grey."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._compute.arrays import Array, Booleans, Floats, offsets_of
from .._compute.checks import one_of
from ..image.checking import luminance
from ..output.overlay import displayable
from ..results.curves import Curves

# What each peer needs of OpenCV, which is optional. EDPF is only in its "contrib" builds.
_NEEDS = {"Canny": "Canny", "LSD": "createLineSegmentDetector", "EDPF": "ximgproc"}


def available(peer: str) -> bool:
    """Whether a peer from OpenCV can run. If not, a line says that it is left out.

    Parameters
    ----------
    peer
        "Canny", "LSD" or "EDPF".

    Returns
    -------
    bool
        False without OpenCV, or for EDPF without its contributed modules.

    Examples
    --------
    >>> available("Canny")
    True
    """
    name = _NEEDS[one_of("peer", peer, _NEEDS)]
    if find_spec("cv2") and hasattr(_opencv(), name):
        return True
    print(f"The comparison with {peer} is left out: it needs opencv-contrib-python-headless.")
    return False


def _opencv() -> Any:
    import cv2

    return cv2


def _grey_bytes(image: ArrayLike) -> Array:
    pixels = displayable(image)
    return pixels if pixels.ndim == 2 else np.rint(luminance(pixels)).astype(np.uint8)


def canny(image: ArrayLike, *, low: float, high: float, sigma: float = 1.0) -> Booleans:
    """OpenCV's Canny, after a Gaussian blur.

    Parameters
    ----------
    image
        Grey or colour, of any dtype.
    low, high
        Thresholds on the Sobel norm, which is 8 times the slope.
    sigma
        Of the blur, in pixels.

    Returns
    -------
    ndarray
        True on the edges.

    Examples
    --------
    >>> canny(np.tri(32), low=40, high=100).any().item()
    True
    """
    cv2 = _opencv()
    blurred = cv2.GaussianBlur(_grey_bytes(image), (0, 0), sigma)
    return np.asarray(cv2.Canny(blurred, low, high, L2gradient=True) > 0)


def lsd(image: ArrayLike) -> Curves:
    """OpenCV's Line Segment Detector, in the one mode that validates by NFA.

    Parameters
    ----------
    image
        Grey or colour, of any dtype.

    Returns
    -------
    Curves
        Of two points each.

    Examples
    --------
    >>> len(lsd(np.tri(64)))
    1
    """
    cv2, pixels = _opencv(), _grey_bytes(image)
    segments = cv2.createLineSegmentDetector(cv2.LSD_REFINE_ADV).detect(pixels)[0]
    # Its subsampling shifts every coordinate by -1/8 px.
    points = np.reshape([] if segments is None else segments, (-1, 2)).astype(np.float64) + 0.125
    offsets = np.arange(0, len(points) + 1, 2)
    return Curves(points, offsets, kind="line segments", image_shape=pixels.shape)


def edpf_detector() -> Any:
    """OpenCV's Edge Drawing in its parameter-free mode, to time without our conversions."""
    module = _opencv().ximgproc
    detector, parameters = module.createEdgeDrawing(), module.EdgeDrawing.Params()
    parameters.PFmode = True
    detector.setParams(parameters)
    return detector


def edpf(image: ArrayLike) -> Curves:
    """OpenCV's parameter-free Edge Drawing.

    Parameters
    ----------
    image
        Grey or colour, of any dtype.

    Returns
    -------
    Curves
        Chains of whole pixels.

    Examples
    --------
    >>> len(edpf(np.tri(64)))
    1
    """
    pixels, detector = _grey_bytes(image), edpf_detector()
    detector.detectEdges(pixels)
    chains = [np.reshape(chain, (-1, 2)) for chain in detector.getSegments()]
    points, offsets = (
        np.concatenate([np.empty((0, 2)), *chains]),
        offsets_of(list(map(len, chains))),
    )
    return Curves(points, offsets, kind="edge chains", image_shape=pixels.shape)


def harris(image: ArrayLike, *, sigma: float = 1.0, min_distance: int = 3) -> tuple[Floats, Floats]:
    """scikit-image's Harris corners, with no threshold, so that any can be applied afterwards.

    Parameters
    ----------
    image
        Grey or colour, of any dtype.
    sigma, min_distance
        The smoothing, and the least distance between corners, in pixels.

    Returns
    -------
    points, responses
        (n, 2) whole pixels as (x, y), strongest first, and each response as a share of the largest.

    Examples
    --------
    >>> len(harris(np.pad(np.ones((20, 20)), 20))[0])
    4
    """
    from skimage.feature import corner_harris, peak_local_max

    response = corner_harris(_grey_bytes(image), sigma=sigma)
    peaks = peak_local_max(response, min_distance=min_distance, threshold_abs=0)
    return peaks[:, ::-1].astype(np.float64), response[tuple(peaks.T)] / response.max()
