"""Uneven light, which must be taken away before one level can surround a large, faint object."""

import numpy as np

from ..._compute.arrays import Array, Floats, read_only
from ...image.pyramid import Octave

DEGREE = 4  # fitted: of the polynomial, enough for a lens's vignetting
MOST_SAMPLES_ACROSS = 24
# After each round of reweighted least squares, the median error must be under this share of the slope.
EXPLAINED = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5)
_TERMS = np.nonzero(np.add.outer(*2 * [np.arange(DEGREE + 1)]) <= DEGREE)


def _powers(octave: Octave, size: int, image_size: int) -> Floats:
    positions = 2 * octave.to_image(np.arange(size)) / image_size - 1
    return np.vander(positions, DEGREE + 1, increasing=True)


def _fit_shading(octave: Octave, shape: tuple[int, ...]) -> Floats | None:
    """The polynomial whose slopes are nearest to the plane's, if it explains half of them.

    Absolute errors are minimised, so that the edges of objects have no say.
    """
    rows, columns = (slice(None, None, -(-n // MOST_SAMPLES_ACROSS)) for n in octave.plane.shape)
    plane = octave.plane[rows, columns]
    slopes = np.concatenate([np.diff(plane, axis=axis).ravel() for axis in (0, 1)])
    known = np.isfinite(slopes)
    slopes = errors = slopes[known]
    if (
        len(slopes) < 20 * len(_TERMS[0])
        or not (typical := np.sort(abs(slopes))[len(slopes) // 2]) > 0
    ):
        return None
    y, x = (_powers(octave, *sizes) for sizes in zip(octave.plane.shape, shape, strict=True))
    terms = y[rows, None, _TERMS[0]] * x[None, columns, _TERMS[1]]
    design = np.concatenate([np.diff(terms, axis=a).reshape(-1, len(_TERMS[0])) for a in (0, 1)])
    design = design[known]
    for share in EXPLAINED:
        weighted = design.T / np.maximum(abs(errors), typical / 10)
        fitted = np.linalg.lstsq(weighted @ design, weighted @ slopes)[0]
        errors = slopes - design @ fitted
        if np.count_nonzero(abs(errors) < typical * share) < len(errors) / 2:
            return None
    coefficients = np.zeros((DEGREE + 1, DEGREE + 1))
    coefficients[_TERMS] = fitted
    return coefficients


def without_shading(pyramid: list[Octave]) -> list[Array]:
    """The planes of a pyramid, less any smooth shading."""
    shape = tuple(pyramid[0].scale * size for size in pyramid[0].plane.shape)
    coefficients, planes = _fit_shading(pyramid[-1], shape), []
    if coefficients is None:
        return [octave.plane for octave in pyramid]
    for octave in pyramid:
        y, x = (_powers(octave, *sizes) for sizes in zip(octave.plane.shape, shape, strict=True))
        plane = (y @ -coefficients).astype(np.float32) @ x.T.astype(np.float32)
        planes.append(read_only(np.add(plane, octave.plane, out=plane)))
    return planes
