"""The pixels inside loops."""

import numpy as np
import shapely

from acontrario._compute.arrays import offsets_of
from acontrario.geometry.polygons import spans_of


def test_spans_hold_the_pixels_inside_each_loop_even_past_the_border():
    random = np.random.default_rng(0)
    turns = np.exp(2j * np.pi * np.arange(12) / 12)
    stars = [
        complex(*random.uniform(0, 40, 2)) + random.uniform(1, 15, 12) * turns for _ in range(20)
    ]
    loops = [np.append(star, star[0]) for star in stars]
    spans = spans_of(np.concatenate(loops), offsets_of([13] * 20), (30, 40))
    y, x = np.indices((30, 40))
    for k, loop in enumerate(loops):
        rows = slice(*spans.offsets[k : k + 2])
        runs = map(range, spans.starts[rows], spans.stops[rows])
        inside = shapely.contains_xy(shapely.Polygon(np.c_[loop.real, loop.imag]), x, y)
        assert [pixel for run in runs for pixel in run] == np.flatnonzero(inside).tolist()
