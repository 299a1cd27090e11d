"""Files as users really save them."""

import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from conftest import radii
from PIL import Image, ImageOps

import acontrario as ac
from acontrario import lab

RANDOM = np.random.default_rng(0)
RGB = lab.load_image("astronaut", color=True)[40:100, 150:240]
GREY = RGB[..., 1].copy()
DEEP, DEEP_RGB = (RANDOM.integers(0, 65536, shape, np.uint16) for shape in (GREY.shape, RGB.shape))
FLOATS = RANDOM.normal(size=GREY.shape)
PALETTE = Image.fromarray(RGB).quantize(16)


def by_pillow(path, pixels):
    Image.fromarray(pixels).save(path)


def by_opencv(path, pixels):
    cv2.imwrite(str(path), pixels[..., ::-1] if pixels.ndim == 3 else pixels)


def by_tifffile(**options):
    return lambda path, pixels: tifffile.imwrite(path, pixels, **options)


def plain_pgm(path, pixels):
    path.write_text("P2\r\n# a comment\r\n90 60\r\n1023\r\n" + " ".join(map(str, pixels.ravel())))


def with_thumbnail(path, pixels):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(pixels, metadata=None)
        tiff.write(pixels[::4, ::4], subfiletype=1, metadata=None)


FILES = {
    "grey.png": (GREY, by_pillow),
    "une côte à l'été.PNG": (RGB, by_pillow),
    "deep.png": (DEEP, by_pillow),
    "deep colour.png": (DEEP_RGB, by_opencv),
    "palette.png": (np.array(PALETTE.convert("RGB")), lambda path, _: PALETTE.save(path)),
    "palette.tif": (np.array(PALETTE.convert("RGB")), lambda path, _: PALETTE.save(path)),
    "palette.gif": (np.array(PALETTE.convert("RGB")), lambda path, _: PALETTE.save(path)),
    "colour.bmp": (RGB, by_pillow),
    "misnamed.jpg": (GREY, lambda path, pixels: Image.fromarray(pixels).save(path, "TIFF")),
    "deep.tif": (DEEP, by_tifffile(byteorder=">")),
    "deep colour.tif": (DEEP_RGB, by_tifffile(photometric="rgb")),
    "planar.tif": (
        RGB,
        lambda path, pixels: tifffile.imwrite(
            path, np.moveaxis(pixels, 2, 0), photometric="rgb", planarconfig="separate"
        ),
    ),
    "double.tif": (FLOATS, by_tifffile(tile=(16, 16))),
    "single.tif": (FLOATS.astype(np.float32), by_pillow),
    "signed.tif": (DEEP.view(np.int16), by_tifffile(bigtiff=True)),
    "lzw.tif": (
        RGB,
        lambda path, pixels: Image.fromarray(pixels).save(path, compression="tiff_lzw"),
    ),
    "white is zero.tif": (
        GREY,
        lambda path, pixels: tifffile.imwrite(path, 255 - pixels, photometric="miniswhite"),
    ),
    "fax.tif": (
        GREY > 128,
        lambda path, pixels: Image.fromarray(pixels).save(path, compression="group4"),
    ),
    "cmyk.tif": (RGB, lambda path, pixels: Image.fromarray(pixels).convert("CMYK").save(path)),
    "with thumbnail.tif": (GREY, with_thumbnail),
    "deep.jp2": (DEEP_RGB, lambda path, pixels: imagecodecs.imwrite(path, pixels, level=0)),
    "tinted.tif": (
        GREY,
        by_tifffile(imagej=True, colormap=np.uint16([[0], [0], [256]] * np.arange(256))),
    ),
    "binary.pgm": (GREY, by_pillow),
    "deep.ppm": (DEEP_RGB, by_opencv),
    "plain.pgm": (DEEP >> 6, plain_pgm),
}


@pytest.mark.parametrize("name", FILES)
def test_pixels_are_exact_and_at_full_depth(tmp_path, name):
    pixels, write = FILES[name]
    write(tmp_path / name, pixels)
    np.testing.assert_array_equal(ac.read_image(tmp_path / name), pixels, strict=True)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"turned.{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(path, exif=exif)
    with Image.open(path) as picture:
        np.testing.assert_array_equal(ac.read_image(path), ImageOps.exif_transpose(picture))


@pytest.mark.parametrize("mode", ["P", "CMYK", "HSV", "YCbCr", "LA"])
def test_a_pillow_image_is_taken_as_the_picture_that_it_shows(mode):
    picture = Image.fromarray(lab.load_image("astronaut", color=True)[:200, :200]).convert(mode)
    shown = np.array(picture.convert("RGB"))
    np.testing.assert_array_equal(ac.to_grey(picture), ac.to_grey(shown))


def test_cmyk_jpeg(tmp_path):
    Image.fromarray(RGB).convert("CMYK").save(tmp_path / "print.jpg", quality=98)
    assert abs(ac.read_image(tmp_path / "print.jpg") - RGB.astype(int)).mean() < 2


@pytest.mark.parametrize("shade", [0, 255])
@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", "RGBA"), ("a.png", "LA"), ("a.png", "P"), ("a.tif", "RGBA"), ("a.webp", "RGBA")],
)
def test_transparent_background(tmp_path, disk, shade, name, mode):
    rgba = np.full((128, 128, 4), shade, np.uint8)
    rgba[..., 3] = np.rint((disk - 30) * 255 / 200)
    Image.fromarray(rgba).convert(mode).save(tmp_path / name, lossless=True)
    (outline,) = ac.smooth_contours(ac.read_image(tmp_path / name))
    assert abs(radii(outline) - 30.3).max() < 0.3


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "pgm", "bmp"])
def test_a_truncated_file_is_named(tmp_path, suffix, capfd):
    path = tmp_path / f"cut.{suffix}"
    by_pillow(path, GREY)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(ValueError, match=rf"cut\.{suffix}: it is truncated"):
        ac.read_image(path)
    assert capfd.readouterr().err == ""


def test_other_bad_files_are_named(tmp_path):
    (tmp_path / "notes.png").write_text("no picture")
    (tmp_path / "empty.png").touch()
    tifffile.imwrite(
        tmp_path / "stack.tif", np.zeros((3, 9, 9), np.uint8), photometric="minisblack"
    )
    tifffile.imwrite(
        tmp_path / "bands.tif",
        np.zeros((9, 9, 6), np.uint8),
        photometric="minisblack",
        planarconfig="contig",
    )
    for name, cause in {
        "notes.png": "not a PNG",
        "empty.png": "not a PNG",
        "stack.tif": "3 pages",
        "bands.tif": "6 bands",
    }.items():
        with pytest.raises(ValueError, match=f"{name}.*{cause}"):
            ac.read_image(tmp_path / name)
    for path in (tmp_path, tmp_path / "absent.png"):
        with pytest.raises(OSError, match=path.name):
            ac.read_image(path)


def test_a_header_that_claims_too_many_pixels_is_refused(tmp_path):
    by_pillow(tmp_path / "huge.png", GREY)
    png = bytearray((tmp_path / "huge.png").read_bytes())
    png[16:24] = struct.pack(">II", 90_000, 90_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "huge.png").write_bytes(png)
    (tmp_path / "huge.pgm").write_text("P5 90000 90000 255 ")
    tifffile.imwrite(tmp_path / "huge.tif", GREY, metadata=None)
    with tifffile.TiffFile(tmp_path / "huge.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[tag].overwrite(90_000)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="over the limit of 400 megapixels"):
            ac.read_image(path)
