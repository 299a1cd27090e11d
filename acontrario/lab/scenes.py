"""Synthetic images whose geometry is known exactly. All are float64 grey, on a scale of 0 to 255.

Shapes are rendered from their signed distance, as a step blurred by a Gaussian of `blur` px.
"""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, special

from .._compute.arrays import Array, Floats
from .._compute.checks import one_of
from ..image.checking import check_image, to_grey
from ..image.quantization import extremes

Shape = tuple[int, int]
NOISES = ("uniform", "gaussian", "faint gaussian", "black and white", "gaussian over gradient")


def grid(shape: Shape) -> tuple[Floats, Floats]:
    """The x and y of every pixel."""
    y, x = np.indices(shape, dtype=np.float64)
    return x, y


def edge(
    distance: ArrayLike, *, blur: float = 0.6, dark: float = 30, contrast: float = 200
) -> Floats:
    """A blurred step, bright where the signed distance is positive."""
    return np.asarray(dark + contrast * special.ndtr(np.asarray(distance) / max(blur, 1e-9)))


def disk(
    shape: Shape = (128, 128),
    *,
    centre: tuple[float, float] = (63.7, 64.2),
    radius: float = 30.3,
    **look: float,
) -> Floats:
    x, y = grid(shape)
    return edge(radius - np.hypot(x - centre[0], y - centre[1]), **look)


def step(
    shape: Shape = (128, 128), *, angle: float = 0.0, shift: float = 0.0, **look: float
) -> Floats:
    """A straight edge `shift` px from the centre, bright in the direction `angle`, in radians."""
    x, y = grid(shape)
    x, y = x - (shape[1] - 1) / 2, y - (shape[0] - 1) / 2
    return edge(x * np.cos(angle) + y * np.sin(angle) - shift, **look)


def spiral(size: int = 256, *, pitch: float = 12, **look: float) -> Floats:
    """An Archimedean spiral that fills the image: the longest chain that fits."""
    x, y = (axis - (size - 1) / 2 for axis in grid((size, size)))
    turns = np.hypot(x, y) / pitch - np.arctan2(y, x) / (2 * np.pi)
    return edge(pitch * (abs(turns % 1 - 0.5) - 0.25), **look)


def soft_cone(size: int = 512) -> Array:
    """A gradient so soft that rounding it leaves rings, one grey level apart."""
    x, y = grid((size, size))
    return np.rint(np.hypot(x - 200, y - 200) / 25)


def wavy_stripes(
    shape: Shape = (512, 512),
    *,
    pitch: float = 12,
    amplitude: float = 6,
    period: float = 100,
    **look: float,
) -> Floats:
    x, y = grid(shape)
    phase = (y + amplitude * np.sin(2 * np.pi * x / period)) / pitch
    return edge(pitch * (abs(phase % 1 - 0.5) - 0.25), **look)


def regular_polygon(
    sides: int,
    *,
    centre: tuple[float, float] = (128, 128),
    radius: float = 100,
    rotation: float = 0,
) -> Floats:
    """The (sides, 2) vertices, for `paint`."""
    angles = rotation + 2 * np.pi * np.arange(sides) / sides
    return np.column_stack([np.cos(angles), np.sin(angles)]) * radius + centre


def _distance_to_path(shape: Shape, path: Floats, reach: float) -> Floats:
    """The distance from each pixel to a polyline, exact up to `reach`."""
    x, y = grid(shape)
    pixels, distance = x + 1j * y, np.full(shape, reach)
    for start, end in itertools.pairwise(path):
        low = np.floor(np.minimum(start, end) - reach).clip(0).astype(int)
        high = np.ceil(np.maximum(start, end) + reach + 1).clip(0).astype(int)
        box, step = np.s_[low[1] : high[1], low[0] : high[0]], complex(*(end - start))
        offset = pixels[box] - complex(*start)
        along = ((offset * step.conjugate()).real / (abs(step) ** 2 or 1)).clip(0, 1)
        distance[box] = np.minimum(distance[box], abs(offset - along * step))
    return distance


def paint(image: Floats, vertices: ArrayLike, value: float, *, blur: float = 0.6) -> Floats:
    """A copy of the image with a filled polygon over it. Its corners are blurred as a lens would."""
    from skimage.draw import polygon2mask

    fine, vertices = 5, np.asarray(vertices, np.float64)
    margin = 4 * blur + 2
    low = np.floor(vertices.min(axis=0) - margin).clip(0, image.shape[::-1]).astype(int)
    high = np.ceil(vertices.max(axis=0) + margin).clip(0, image.shape[::-1]).astype(int)
    painted = np.array(image, np.float64)
    box = painted[low[1] : high[1], low[0] : high[0]]
    shape = box.shape[0] * fine, box.shape[1] * fine
    outline = (vertices - low) * fine + fine // 2
    inside = polygon2mask(shape, outline[:, ::-1])
    distance = _distance_to_path(shape, np.vstack([outline, outline[:1]]), 0.5)
    cover = ndimage.gaussian_filter(0.5 + np.where(inside, distance, -distance), blur * fine)
    box += (value - box) * cover[fine // 2 :: fine, fine // 2 :: fine]
    return painted


def stroke(
    image: Floats, path: ArrayLike, value: float, *, width: float = 1.0, blur: float = 0.5
) -> Floats:
    """A copy of the image with a pen stroke along an (n, 2) path."""
    shape = image.shape[0], image.shape[1]
    distance = _distance_to_path(shape, np.asarray(path, np.float64), width / 2 + 8 * blur + 1)
    outer, inner = (
        edge(side * width / 2 - distance, blur=blur, dark=0, contrast=1) for side in (1, -1)
    )
    return image + (value - image) * (outer - inner)


def line_drawing(*, width: float = 1.5) -> Floats:
    """A house, a sun and a hill in dark strokes on paper, 240 x 320."""
    x = np.linspace(15, 305, 100)
    paths: Sequence[ArrayLike] = (
        [(50, 170), (50, 105), (100, 55), (150, 105), (150, 170), (50, 170)],
        [(88, 170), (88, 125), (115, 125), (115, 170)],
        np.tile(regular_polygon(90, centre=(245, 65), radius=30), (2, 1))[:91],
        np.column_stack([x, 205 + 12 * np.sin(x / 35)]),
        [(190, 170), (285, 128)],
    )
    image = np.full((240, 320), 235.0)
    for path in paths:
        image = stroke(image, path, 30, width=width)
    return image


def add_noise(image: ArrayLike, sigma: float, *, seed: int | np.random.Generator) -> Array:
    """The image with Gaussian noise, rounded to uint8 as a camera would."""
    noisy = np.asarray(image) + np.random.default_rng(seed).normal(0, sigma, np.shape(image))
    return np.asarray(np.rint(noisy).clip(0, 255), np.uint8)


def noise(kind: str, shape: Shape = (256, 256), *, seed: int | np.random.Generator) -> Array:
    """A uint8 image of one of the `NOISES`."""
    random = np.random.default_rng(seed)
    match one_of("kind", kind, NOISES):
        case "uniform":
            return random.integers(0, 256, shape, np.uint8)
        case "black and white":
            return random.integers(0, 2, shape, np.uint8) * np.uint8(255)
        case "gaussian over gradient":
            return add_noise(
                np.broadcast_to(np.linspace(50, 205, shape[1]), shape), 12, seed=random
            )
        case _:
            return add_noise(np.full(shape, 128.0), 30 if kind == "gaussian" else 2, seed=random)


def _gaussian(pixels: Floats, sigma: float) -> Floats:
    import cv2

    if not sigma:
        return pixels
    return np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma, borderType=cv2.BORDER_REFLECT))


def zoom_out(image: ArrayLike, factor: float) -> Floats:
    """Gaussian subsampling, with σ = 0.8 √(factor² - 1).

    Pixel x of the result is at (x + 0.5) * factor - 0.5 in the image.
    """
    if not factor >= 1:
        raise ValueError(f"factor must be 1 or more, not {factor}")
    pixels = np.asarray(image, np.float64)
    pixels = _gaussian(pixels, 0.8 * np.sqrt(factor**2 - 1))
    for axis in (0, 1):
        size = pixels.shape[axis]
        positions = np.minimum(
            (np.arange(max(int(size / factor), 1)) + 0.5) * factor - 0.5, size - 1
        )
        before = positions.astype(int)
        share = (positions - before).reshape(-1, *[1] * (pixels.ndim - 1 - axis))
        after = pixels.take(np.minimum(before + 1, size - 1), axis)
        pixels = (1 - share) * pixels.take(before, axis) + share * after
    return pixels


def _as_floats(image: ArrayLike) -> Floats:
    """Grey or RGB in the image's units, with NaN where it is missing."""
    counts, scale = check_image(image, color=True)[:2]
    return scale.origin + scale.unit * counts


def degrade(
    image: ArrayLike, *, blur: float = 0, noise: float = 0, scale: float = 1, seed: int = 0
) -> Floats:
    """Any image blurred, then with Gaussian noise in its own units, then zoomed out by `scale`."""
    pixels = _gaussian(_as_floats(image), blur)
    if noise:  # the same in every channel, so that grey gets all of it
        grain = np.random.default_rng(seed).normal(0, noise, pixels.shape[:2])
        pixels += grain if pixels.ndim == 2 else grain[..., None]
    return zoom_out(pixels, scale) if scale > 1 else pixels


def change_contrast(image: ArrayLike, *, gamma: float) -> Floats:
    """Any image in grey, through a power law that keeps the ends of its range."""
    grey = to_grey(image)
    low, high = extremes(grey.reshape(-1))
    return low + (high - low) * ((grey - low) / (high - low)) ** gamma if high > low else grey
