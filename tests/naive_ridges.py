"""The measures behind `ridges`, written plainly with NumPy and SciPy."""

import numpy as np
from scipy import ndimage, optimize, special

from acontrario.detectors.ridges.evidence import Model
from acontrario.detectors.ridges.null_model import SMALLEST_SPREAD, SPECK_SHARE


def level_plane(pyramid, level):
    plane = pyramid[level // 2].plane.astype(float)
    for _ in range(1 + level % 2):
        plane = ndimage.gaussian_filter(plane, 0.8 * np.sqrt(1.6**2 - 1), radius=4)
    return plane


def cell_spreads(plane, sigma, noise_blur):
    """The standard deviation of a dark step's contrast in each cell, and the weight of a step."""
    xx, yy = (ndimage.correlate1d(plane, [1, -2, 1], axis) for axis in (1, 0))
    xy = ndimage.correlate(plane, np.outer([-1, 0, 1], [-1, 0, 1]) / 4)
    hessians = np.moveaxis(np.array([[xx, xy], [xy, yy]]), (0, 1), (2, 3))
    curvatures = np.pad(
        np.linalg.eigvalsh(hessians)[1:-1, 1:-1].T, [(0, 0), (1, 1), (1, 1)], constant_values=np.nan
    )
    low, high = curvatures.transpose(0, 2, 1)
    smaller, specks = np.minimum(abs(low), abs(high)), np.fmax(2 * low - high, 0)
    grounds, pits, counts = np.zeros((3, *(-(-size // 8) for size in plane.shape)))
    for y, x in np.ndindex(counts.shape):
        cell = np.s_[max(8 * y, 1) : min(8 * y + 8, len(plane) - 1), 8 * x : 8 * x + 8]
        counts[y, x], pits[y, x] = np.isfinite(smaller[cell]).sum(), specks[cell].sum()
        if counts[y, x]:
            ground = smaller[cell][plane[cell] > plane[cell].mean()]
            grounds[y, x] = counts[y, x] * np.nanmean(
                ground if np.isfinite(ground).any() else smaller[cell]
            )

    def pool(sums, size):
        return np.divide(
            *(ndimage.uniform_filter(each, size, mode="constant") for each in (sums, counts))
        )

    def covariance(places, weights, shift=0):
        distances = abs(places[:, None] + shift - places)
        return weights @ np.exp(-(distances**2) / (4 * (sigma**2 + noise_blur**2))) @ weights

    step = (
        sigma * np.array([-1, 1, -1 - 2j, 1 - 2j, -1 + 2j, 1 + 2j]),
        np.array([2, 2, *[-1] * 4]) / 4,
    )
    ratio = np.sqrt(covariance(*step) / covariance(np.arange(3), np.array([1, -2, 1])))
    weight = covariance(*step) / sum(covariance(*step, 4 * sigma * k) for k in range(-9, 10))
    # The Hessian of an isotropic Gaussian field in which Lxx has variance 1.
    trace, stretch, twist = np.random.default_rng(0).normal(size=(3, 1_000_000)) / np.sqrt(3)
    mean, radius = np.sqrt(2) * trace, np.hypot(stretch, twist)
    usual, usual_speck = abs(abs(mean) - radius).mean(), np.maximum(mean - 3 * radius, 0).mean()
    deviations = (
        pool(grounds, 3) / usual,
        pool(grounds, 7) / usual,
        SPECK_SHARE * pool(pits, 7) / usual_speck,
    )
    return np.maximum(ratio * np.max(deviations, axis=0), SMALLEST_SPREAD), weight


def step_z(plane, middle, along, spread):
    """The z of a bright line at a step, in the plane's pixels. `along` is σ long."""
    places = middle + along * (np.array([-1, 1]) + 2j * np.array([[-1], [0], [1]]))
    values = ndimage.map_coordinates(plane, [places.imag, places.real], order=1, mode="nearest")
    left, centre, right = values.mean(axis=1) / spread
    tilt = abs(right - left) / 2
    return (
        centre
        - (left + right) / 2
        - np.clip(Model().tilt_cost * (tilt - Model().free_tilt), 0, tilt)
    )


def log_e_value(z):
    typical, knee, lowest = Model()[:3]

    def gain(z):
        return typical * (np.clip(z, lowest, knee) + knee * np.log(np.maximum(z / knee, 1)))

    quantiles = np.linspace(-9, 9, 3601)
    return gain(z) - np.log(
        np.exp(gain(quantiles) - quantiles**2 / 2).sum() / 200 / np.sqrt(2 * np.pi)
    )


def log_prior(turn, zoom):
    """Of turning by that many directions, and changing by that many levels."""
    turns, zooms = np.meshgrid(np.arange(-3, 4), np.arange(-1, 2))
    costs = Model().turn_cost * abs(turns) + Model().zoom_cost * abs(zooms)
    return special.log_softmax(-costs)[zoom + 1, turn + 3]


def fit_bar(image, distances, width):
    """The centre and width of a straight bar, by least squares on every pixel near it, from a guess."""

    def bar(u, base, rise, fall, centre, width, blur):
        first, second = (special.ndtr((u - centre + side * width / 2) / blur) for side in (1, -1))
        return base + rise * first - fall * second

    near = abs(distances) < 20
    return optimize.curve_fit(bar, distances[near], image[near], (200, -100, -100, 0, width, 1))[0][
        3:5
    ]
