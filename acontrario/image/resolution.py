"""The noise of a whole image, whose correlation rounding may hide from the finest octave."""

import math

from .checking import CheckedImage
from .noise import Noise
from .pyramid import SMALLEST_SIDE, Octave

# What white noise of unit deviation gives at each of three octaves: the deviation of D, and the blur
# that halving alone adds, in that octave's pixels. `benchmarks/false_alarms.py` finds them.
WHITE_NOISE = ((0.88, 0.0), (0.24, 0.525), (0.1, 0.565))
ROUNDING_VARIANCE = 1 / 12
SMOOTHEST_NOISE = 6.0  # in pixels: what is blurred by more is the picture's own shading


def measure_image_noise(image: CheckedImage, workers: int) -> Noise:
    """The `blur` and `sigma` of an image's noise, in its own pixels.

    Rounding adds white noise. Where that is over a third of what tells neighbouring pixels apart,
    it hides the blur, which is then read from the next octave.
    """
    octave, found = Octave(image.counts, image.valid_pixels), Noise()
    for white_spread, white_blur in WHITE_NOISE:
        noise = octave.noise
        blur = octave.scale * math.sqrt(max(noise.blur**2 - white_blur**2, 0))
        if blur > SMOOTHEST_NOISE:
            break
        if blur >= found.blur:
            found = Noise(blur=blur, sigma=noise.sigma)
        uncorrelated = (1 - noise.correlation) * noise.spread**2
        hidden = 0 < uncorrelated < 3 * ROUNDING_VARIANCE * white_spread**2
        if not hidden or min(octave.plane.shape) < 2 * SMALLEST_SIDE:
            break
        octave = octave.halved(workers)
    return found
