"""What silence in noise costs the detectors on level lines, and the constants that buy it.

python benchmarks/false_alarms.py
"""

from collections.abc import Iterator
from unittest import mock

import numpy as np
from timing import print_table

import acontrario as ac
from acontrario import lab
from acontrario.detectors import contrasted_edges
from acontrario.geometry import sampling
from acontrario.image.pyramid import Octave, build_pyramid
from acontrario.lab import scenes

SHAPE = (384, 384)


def faint_edges() -> Iterator[list[str]]:
    """The share that is found of a straight edge in white noise, whose contrast is in deviations."""
    for contrast in (2, 2.5, 3, 3.5, 4):
        shares = []
        for seed, angle in enumerate(np.linspace(0, 0.7, 8)):
            step = scenes.step((256, 256), angle=angle, dark=100, contrast=10 * contrast)
            image = scenes.add_noise(step, 10, seed=seed)
            lines, along = ac.level_lines(image), np.arange(-120, 121)[:, None]
            truth = 127.5 + along * (-np.sin(angle), np.cos(angle))
            found = [ac.good_continuations(lines, published=each) for each in (False, True)]
            found += [ac.contrasted_edges(image, published=each) for each in (False, True)]
            shares.append([lab.agreement(truth, each, tolerance=1.5) for each in found])
        yield [f"{contrast:g}", *(f"{share:.2f}" for share in np.mean(shares, axis=0))]


def constants() -> Iterator[list[str]]:
    """Each is the least that leaves a wide margin in the hardest noise: faint, and saved as JPEG."""
    images = [
        lab.real_noise("JPEG at 75", SHAPE, seed=k, sigma=3, color=k % 2 == 1) for k in range(8)
    ]
    maps = [ac.level_lines(image) for image in images]
    for module, name, values, find, inputs in (
        (sampling, "NOISE_MARGIN", (1, 7 / 6, 4 / 3), ac.good_continuations, maps),
        (contrasted_edges, "CLUMP", (2, 3, 4), ac.contrasted_edges, images),
    ):
        for value in values:
            with mock.patch.object(module, name, value):
                yield [
                    f"{name} = {value:.3g}",
                    f"{np.mean([len(find(each)) for each in inputs]):.2f}",
                ]


def white_noise_by_octave() -> Iterator[list[str]]:
    """`WHITE_NOISE`, in `image/resolution.py`."""
    noise = np.random.default_rng(0).normal(size=(2048, 2048))
    for octave in build_pyramid(Octave(noise, noise.size), 1, 3):
        yield [str(octave.scale), f"{octave.noise.spread:.2f}", f"{octave.noise.blur:.2f}"]


if __name__ == "__main__":
    header = ["Contrast", "Continuations", "As published", "Contrasted edges", "As published"]
    print_table(header, faint_edges())
    print_table(["With", "Mean detections"], constants())
    print_table(["Octave", "Deviation of D", "Blur"], white_noise_by_octave())
