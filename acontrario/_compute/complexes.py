"""Points and vectors as x + iy, in kernels."""

import numpy as np

from .jit import subkernel


@subkernel
def dot(one: complex, other: complex) -> float:
    return one.real * other.real + one.imag * other.imag


@subkernel
def norm(z: complex) -> float:
    """`abs`, without its costly care for overflow."""
    return np.sqrt(dot(z, z))


@subkernel
def times(z: complex, factor: float) -> complex:
    """Half the work of `z * factor`, for which numba makes the factor complex."""
    return complex(z.real * factor, z.imag * factor)


@subkernel
def unit(z: complex) -> complex:
    return times(z, 1 / norm(z))
