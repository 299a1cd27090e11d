"""HEIC, through libheif, which turns the picture upright itself."""

from typing import BinaryIO

import numpy as np
import pi_heif

from ..placed import Placement
from .base import Decoder, Page, tagged_pixel_size
from .pillow import read_exif


class Heif(Decoder):
    def __init__(self, file: BinaryIO) -> None:
        self._pages = pi_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
        self.page_count = len(self._pages)

    def shape(self, page: int) -> tuple[int, int]:
        return self._pages[page].size[::-1]

    def decode(self, page: int) -> Page:
        picture = self._pages[page]
        pixel_size = tagged_pixel_size(read_exif(picture.info).get)
        return Page(np.array(picture), placement=Placement(pixel_size=pixel_size))
