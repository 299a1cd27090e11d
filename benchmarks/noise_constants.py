"""Find again, on simulated images, the constants of the noise model and of the merging of scales.

python benchmarks/noise_constants.py
"""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage
from timing import print_table

from acontrario._compute.arrays import Array
from acontrario.detectors.smooth_contours import correlated, merging, paper, scales
from acontrario.detectors.smooth_contours.plane import Settings, detect_in_plane
from acontrario.image import noise
from acontrario.image.pyramid import Octave, build_pyramid
from acontrario.lab import scenes

ALL_OPERATORS = 2**paper.W - 1
random = np.random.default_rng(0)


def blurred_noise(blur: float) -> Array:
    values = ndimage.gaussian_filter(random.normal(size=(1200, 1200)), blur, mode="wrap")
    return (100 * values / values.std()).astype(np.float32)


def planes_of(image: Array, octaves: int, rounding: float) -> list[scales.Plane]:
    pyramid = build_pyramid(Octave(image, image.size), 1, octaves)
    return scales.list_planes([pyramid], Settings(0.0, rounding, ALL_OPERATORS, "fast", 1))


def variance_ratios() -> Iterator[list[str]]:
    """The lowest median of two octaves, for noises and for patterns that fill the image."""
    y, x = np.indices((512, 512))
    uniform = random.uniform(0, 255, (256, 256))
    images = {
        **{f"Noise blurred by {blur}": blurred_noise(blur) for blur in (0, 1, 2, 4)},
        **{f"Blurred by {b}, a tenth clipped": blurred_noise(b).clip(-164, 164) for b in (1, 2, 4)},
        **{f"Uniform noise enlarged {k} times": ndimage.zoom(uniform, k) for k in (2, 3, 4)},
        "A wave": np.sin(x / 2 + y / 3),
        "A chessboard": ndimage.gaussian_filter(1.0 * ((x // 12 + y // 12) % 2), 1),
        "Dots": ndimage.gaussian_filter(1.0 * (np.hypot(x % 16 - 8, y % 16 - 8) < 5), 1),
    }
    for name, image in images.items():
        planes = (octave.plane for octave in build_pyramid(Octave(image, image.size), 1, 2))
        least = min(np.nanmedian(noise.sample_patches(each).variance_ratios) for each in planes)
        yield [name, f"{least:.2f}"]


def contours_of_noise(blur: float, octave: int) -> list[str]:
    """What the paper's test finds in one octave of blurred noise."""
    plane, settings = planes_of(blurred_noise(blur), 2, 0.0)[octave].prepare(1)
    found = detect_in_plane(plane.plane, plane.valid_pixels, settings)[0]
    row = [f"{blur:g}", str(plane.scale), f"{plane.noise.correlation:.2f}", str(len(found))]
    if len(found) < 50:
        return row + [""] * 3
    steps, lengths = correlated.mean_steps(plane, found) / plane.noise.spread, found.lengths
    scatter = np.std((steps - steps.mean()) * np.sqrt(lengths))
    # Beyond their median, exponential lengths have a mean excess equal to their scale.
    excess = (lengths[lengths > np.median(lengths)] - np.median(lengths)).mean()
    return row + [f"{value:.1f}" for value in (steps.mean(), scatter, excess / plane.noise.blur)]


def margins_of_broken_edges() -> Array:
    """The margin of each straight edge that a plane finds in pieces."""
    margins = []
    for _ in range(200):
        angle, blur, contrast, sigma = random.uniform((0, 0.6, 20, 1), (np.pi, 8, 150, 10))
        step = scenes.step((256, 256), angle=angle, blur=blur, dark=60, contrast=contrast)
        for plane in planes_of(scenes.add_noise(step, sigma, seed=random), 3, 2 * paper.OFFSET):
            found = plane.detect(1)[0]
            if len(found) > 1 or 0 < found.lengths.sum() < 256 - 8 * plane.octave.scale:
                margins.append(found.margins.max())
    return np.array(margins)


def main() -> None:
    print_table(["Image", f"Variance ratio ({noise.LEAST_VARIANCE_RATIO})"], variance_ratios())
    header = [
        *("Blur", "Scale", f"Correlation ({correlated.HARMLESS_CORRELATION})", "Contours"),
        f"Mean step ({correlated.STEP_IN_NOISE})",
        f"Its scatter ({correlated.STEP_SCATTER})",
        f"Length in blurs ({correlated.LENGTH_IN_NOISE})",
    ]
    cases = [(blur, 0) for blur in (0.7, 0.85, 1, 1.5, 2, 3)] + [(blur, 1) for blur in (0, 2, 4)]
    print_table(header, (contours_of_noise(*case) for case in cases))
    share = np.mean(margins_of_broken_edges() < merging.CLEAR_MARGIN)
    print(
        f"\n{share:.0%} of the edges that noise breaks have a margin under {merging.CLEAR_MARGIN}."
    )
    print("The values in use are in brackets.")


if __name__ == "__main__":
    main()
