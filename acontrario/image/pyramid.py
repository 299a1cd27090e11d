"""An image at every octave, with the noise of each. Detectors that run together share one."""

import math
from functools import cached_property
from typing import TypeVar

import numpy as np

from .._compute.arrays import Array, read_only
from .._compute.jit import kernel, unsigned
from .._compute.threads import map_chunks, row_chunks
from .noise import Noise, measure_noise

SMALLEST_SIDE = 32  # of an octave, under which its noise cannot be told from its content

Positions = TypeVar("Positions", Array, float)


@kernel
def _halve_rows(pixels: Array, halved: Array, channels: int, start: int, stop: int) -> None:
    """Weigh 4 x 4 pixels by (1, 3, 3, 1) / 8 along each axis, with the border repeated."""
    height, size = pixels.shape
    line, sums = np.empty(size + 2 * channels, np.float32), np.empty(size, np.float32)
    inside, three = line[channels:], np.float32(3)
    second, third = line[2 * channels :], line[3 * channels :]
    for y in range(start, stop):
        a, b = pixels[max(2 * y - 1, 0)], pixels[2 * y]
        c, d, out = pixels[2 * y + 1], pixels[min(2 * y + 2, height - 1)], halved[y]
        for k in range(size):
            inside[k] = (np.float32(a[k]) + d[k]) + three * (np.float32(b[k]) + c[k])
        for k in range(channels):
            line[k], inside[size + k] = inside[k], line[size + k]
        for k in range(size - channels):
            sums[k] = ((line[k] + third[k]) + three * (inside[k] + second[k])) * np.float32(1 / 64)
        for channel in range(channels):
            for x in range(len(out) // channels):
                out[unsigned(channels * x + channel)] = sums[unsigned(2 * channels * x + channel)]


def halve(plane: Array, workers: int, *, complete: bool = True) -> Array:
    """An image as float32 at half the size. A pixel is missing unless most of its weight is valid."""
    if not complete:
        valid = plane == plane
        weights = halve(valid.astype(np.float32), workers)
        weights[weights <= 0.5] = np.nan
        return halve(np.where(valid, plane, np.float32(0)), workers) / weights
    (height, width), channels = plane.shape[:2], math.prod(plane.shape[2:])
    halved = np.empty((height // 2, width // 2, *plane.shape[2:]), np.float32)
    if halved.size:
        rows = read_only(plane).reshape(height, -1), halved.reshape(height // 2, -1)
        bands = row_chunks(halved.shape, workers)
        map_chunks(lambda *band: _halve_rows(*rows, channels, *band), bands, workers)
    return halved


class Octave:
    """One plane of a pyramid: read-only float32 counts, with NaN where they are missing."""

    def __init__(self, plane: Array, valid_pixels: int, scale: int = 1) -> None:
        self.plane = read_only(plane.astype(np.float32, copy=False))
        self.valid_pixels = valid_pixels
        self.scale = scale  # the size of its pixels in the image's: 1, 2, 4...

    @cached_property
    def noise(self) -> Noise:
        return measure_noise(self.plane)

    def to_image(self, positions: Positions) -> Positions:
        """Real coordinates in this plane as coordinates in the image."""
        return self.scale * positions + (self.scale - 1) / 2

    def halved(self, workers: int) -> "Octave":
        complete = self.valid_pixels == self.plane.size
        plane = halve(self.plane, workers, complete=complete)
        valid = plane.size if complete else int(np.count_nonzero(plane == plane))
        return Octave(plane, valid, 2 * self.scale)


def count_octaves(shape: tuple[int, ...]) -> int:
    """As many as leave the smallest with `SMALLEST_SIDE` pixels across, and at least one."""
    return max((min(shape[:2]) // SMALLEST_SIDE).bit_length(), 1)


def build_pyramid(first: Octave, workers: int, octaves: int | None = None) -> list[Octave]:
    """The octaves from the finest, by default as many as the image has."""
    pyramid = [first]
    while len(pyramid) < (octaves or count_octaves(first.plane.shape)):
        pyramid.append(pyramid[-1].halved(workers))
    return pyramid
