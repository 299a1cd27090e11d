"""Parts of an image, to bound the cost of the searches that are slow on long chains."""

from ..._compute.arrays import Array


def central_crop(image: Array, side: int) -> Array:
    """The middle of the image, at most `side` pixels each way. Its values are unchanged.

    >>> import numpy as np
    >>> central_crop(np.zeros((400, 3000)), 640).shape
    (400, 640)
    """
    top, left = (max(size - side, 0) // 2 for size in image.shape[:2])
    return image[top : top + side, left : left + side]
