"""Files as users really save them."""

import copy
import io
import multiprocessing
import os
import pickle
import struct
import subprocess
import sys
import threading
import zlib

import imagecodecs
import numpy as np
import pytest
import tifffile
from conftest import ROOT, assert_same, radii
from PIL import Image, ImageOps

import acontrario as ac
from acontrario import lab
from acontrario.image.reading import list_images

RANDOM = np.random.default_rng(0)
RGB = lab.load_image("astronaut", color=True)[40:100, 150:240]
GREY = RGB[..., 1].copy()
DEEP, DEEP_RGB = (RANDOM.integers(0, 65536, shape, np.uint16) for shape in (GREY.shape, RGB.shape))
FLOATS = RANDOM.normal(size=GREY.shape)
PALETTE = Image.fromarray(RGB).quantize(16)


def by_pillow(path, pixels):
    Image.fromarray(pixels).save(path)


def by_imagecodecs(**options):
    return lambda path, pixels: imagecodecs.imwrite(path, pixels, **options)


def binary_pgm(magic, largest):
    def write(path, pixels):
        header = f"{magic} 90 60 {largest}\n".encode()
        path.write_bytes(header + pixels.astype(pixels.dtype.newbyteorder(">")).tobytes())

    return write


def by_tifffile(**options):
    return lambda path, pixels: tifffile.imwrite(path, pixels, **options)


def plain_pgm(magic, largest):
    header = f"{magic}\r\n# a comment\r\n90 60\r\n{largest}\r\n"
    return lambda path, pixels: path.write_text(header + " ".join(map(str, pixels.ravel())))


def thumbnail_first(path, pixels):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(pixels[::4, ::4], subfiletype=1, metadata=None)
        tiff.write(pixels, metadata=None)


def deep_cmyk(path, pixels):
    inks = np.dstack([65535 - pixels, np.zeros_like(DEEP)])
    tifffile.imwrite(path, inks, photometric="separated")


def with_thumbnail(path, pixels):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(pixels, metadata=None)
        tiff.write(pixels[::4, ::4], subfiletype=1, metadata=None)


FILES = {
    "grey.png": (GREY, by_pillow),
    "une côte à l'été.PNG": (RGB, by_pillow),
    "deep.png": (DEEP, by_pillow),
    "deep colour.png": (DEEP_RGB, by_imagecodecs()),
    "one bit.png": (np.uint8(255) * (GREY > 128), lambda path, pixels: by_pillow(path, pixels > 0)),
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
    "deep.jp2": (DEEP_RGB, by_imagecodecs(level=0)),
    "cmyk.jp2": (RGB, lambda path, pixels: Image.fromarray(pixels).convert("CMYK").save(path)),
    "deep.avif": (DEEP_RGB >> 6, by_imagecodecs(level=100, bitspersample=10, speed=10)),
    "colour.tga": (RGB, by_pillow),
    "deep cmyk.tif": (DEEP_RGB, deep_cmyk),
    "zstd.tif": (DEEP, by_tifffile(compression="zstd", predictor=True)),
    "thumbnail first.tif": (GREY, thumbnail_first),
    "tinted.tif": (
        GREY,
        by_tifffile(imagej=True, colormap=np.uint16([[0], [0], [256]] * np.arange(256))),
    ),
    "binary.pgm": (GREY, by_pillow),
    "deep.pgm": (DEEP, by_pillow),
    "deep.ppm": (DEEP_RGB, binary_pgm("P6", 65535)),
    "plain.pgm": (DEEP >> 6, plain_pgm("P2", 1023)),
    "plain.ppm": (DEEP_RGB, plain_pgm("P3", 65535)),
    "plain 15.pgm": (GREY >> 4, plain_pgm("P2", 15)),
    "binary 15.pgm": (GREY >> 4, binary_pgm("P5", 15)),
    "one bit.pbm": (GREY > 128, by_pillow),
}


@pytest.mark.parametrize("name", FILES)
def test_pixels_are_exact_and_at_full_depth(tmp_path, name):
    pixels, write = FILES[name]
    write(tmp_path / name, pixels)
    for source in (tmp_path / name, (tmp_path / name).read_bytes()):
        np.testing.assert_array_equal(ac.read_image(source), pixels, strict=True)
        assert list_images(source) == [{}]


def test_heic_is_upright_and_deep():
    """The file holds an orange disk in 10 bits, stored on its side."""
    y, x = np.mgrid[:80, :120]
    drawn = np.where(np.hypot(x - 40, y - 40)[..., None] < 25, (800, 480, 160), 120)
    assert abs(ac.read_image(ROOT / "tests/images/phone.heic") - drawn).mean() < 8


def test_a_fax_with_an_empty_run_is_read_as_pillow_reads_it(tmp_path):
    """Fax decoders part ways on unusual codes, and one wrong row spoils all that follow."""
    first_row = (
        "001 1011 0000110111  001 1011 011  1"  # 4 white, 0 black, 4 white, 4 black, the rest
    )
    bits = (first_row.replace(" ", "") + "111" * 2 + "000000000001" * 2).ljust(64, "0")
    strip, path = int(bits, 2).to_bytes(8, "big"), tmp_path / "form.tif"
    options = {"compression": "zlib", "photometric": "miniswhite", "metadata": None}
    tifffile.imwrite(path, iter([strip]), shape=(3, 16), dtype=np.uint8, **options)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages[0].tags["BitsPerSample"].overwrite(1)
        tiff.pages[0].tags["Compression"].overwrite(4)
    with Image.open(path) as picture:
        np.testing.assert_array_equal(ac.read_image(path), picture, strict=True)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(tmp_path, suffix, orientation):
    path, exif = tmp_path / f"turned.{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(RGB).save(path, exif=exif, dpi=(254, 127))
    image = ac.read_image(path)
    with Image.open(path) as picture:
        np.testing.assert_array_equal(image, ImageOps.exif_transpose(picture))
    assert image.pixel_size == pytest.approx((0.1, 0.2) if orientation < 5 else (0.2, 0.1))


@pytest.mark.parametrize("pixels", [GREY, DEEP_RGB])
def test_an_orientation_that_follows_the_pixels(pixels):
    exif, png = Image.Exif(), imagecodecs.png_encode(np.rot90(pixels).copy())
    exif[274] = 6
    chunk = b"eXIf" + exif.tobytes()[6:]
    chunk = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
    np.testing.assert_array_equal(ac.read_image(png[:-12] + chunk + png[-12:]), pixels)


def saved(pixels, kind, **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def test_damaged_exif_and_previews_leave_a_jpeg_readable():
    expected = np.array(Image.open(io.BytesIO(saved(RGB, "JPEG"))))
    preview = {"save_all": True, "append_images": [Image.fromarray(RGB[::2, ::2])]}
    for content in (
        saved(RGB, "JPEG", exif=b"Exif\0\0garbagegarbage"),
        saved(RGB, "JPEG", progressive=True),
        saved(RGB, "MPO", **preview),
    ):
        image = ac.read_image(content)
        assert type(image) is np.ndarray  # no resolution is made up for it
        np.testing.assert_array_equal(image, expected)


def test_resolution_from_exif_and_from_imagej(tmp_path):
    exif = Image.Exif()
    exif.update({282: 100.0, 283: 50.0, 296: 3})
    assert ac.read_image(saved(RGB, "JPEG", exif=exif)).pixel_size == (0.1, 0.2)
    tifffile.imwrite(
        tmp_path / "cells.tif", GREY, imagej=True, resolution=(2, 4), metadata={"unit": "micron"}
    )
    assert ac.read_image(tmp_path / "cells.tif").pixel_size == (0.0005, 0.00025)


@pytest.mark.parametrize("kind", ["white is zero", "premultiplied"])
def test_alpha_in_a_tiff_is_applied_once(tmp_path, kind):
    alpha = np.broadcast_to(np.linspace(0, 255, 90).astype(np.uint8), GREY.shape)
    expected = ac.read_image(saved(np.dstack([GREY, alpha]), "PNG"))
    if kind == "premultiplied":
        grey, options = np.rint(GREY * (alpha / 255)).astype(np.uint8), ("minisblack", "assocalpha")
    else:
        grey, options = 255 - GREY, ("miniswhite", "unassalpha")
    path = tmp_path / "a.tif"
    tifffile.imwrite(
        path, np.dstack([grey, alpha]), photometric=options[0], extrasamples=options[1:]
    )
    assert abs(ac.read_image(path) - expected.astype(int)).max() <= 1


def test_a_transparent_shade_gets_a_background():
    shape = np.pad(np.zeros((4, 4), np.uint8), 2, constant_values=1)
    np.testing.assert_array_equal(ac.read_image(saved(shape, "PNG", transparency=1)), 255 * shape)


STACK = RANDOM.integers(0, 256, (10, 16, 32), np.uint8)
STACKS = {
    "pages.tif": by_tifffile(),
    "one header.tif": by_tifffile(imagej=True, truncate=True),
    "volume.tif": by_tifffile(volumetric=True, tile=(16, 16, 16)),
    **dict.fromkeys(
        ["frames.png", "frames.gif"],
        lambda path, pixels: Image.fromarray(pixels[0]).save(
            path, save_all=True, append_images=list(map(Image.fromarray, pixels[1:]))
        ),
    ),
}


@pytest.mark.parametrize("name", STACKS)
def test_each_page_of_a_stack(tmp_path, name):
    STACKS[name](path := tmp_path / name, STACK)
    pages = [ac.to_grey(ac.read_image(path, **plane)) for plane in list_images(path)]
    np.testing.assert_array_equal(pages, STACK)
    with pytest.raises(ValueError, match=f"{name}: page must be .* from 0 to 9, not 10"):
        ac.read_image(path, page=10)


def test_pages_of_several_sizes_keep_their_order_and_none_is_lost(tmp_path):
    pages, path = [GREY, GREY[::2, ::2], GREY.T, GREY + 1], tmp_path / "scan.tif"
    for page in pages:
        tifffile.imwrite(path, page, append=True, metadata=None)
    for number, page in enumerate(pages):
        np.testing.assert_array_equal(ac.read_image(path, page=number), page)
    with pytest.raises(ValueError, match="truncated"):
        list_images(path.read_bytes()[: GREY.size + 100])


@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_each_band(tmp_path, layout):
    stored = STACK[:4] if layout == "separate" else np.dstack(STACK[:4])
    tifffile.imwrite(
        path := tmp_path / "a.tif", stored, photometric="minisblack", planarconfig=layout
    )
    assert list_images(path) == [{"band": band} for band in range(4)]
    np.testing.assert_array_equal([ac.read_image(path, band=band) for band in range(4)], STACK[:4])
    np.testing.assert_array_equal(ac.read_image(saved(RGB, "PNG"), band=1), GREY)
    tifffile.imwrite(path, stored, photometric="rgb", planarconfig=layout, extrasamples=[0])
    np.testing.assert_array_equal(ac.read_image(path), np.dstack(STACK[:3]))
    np.testing.assert_array_equal(ac.read_image(path, band=3), STACK[3])  # as near infrared is


TRANSFORM = (500_000, 10, 0, 4_000_000, 0, -10)


def write_geotiff(path, pixels, nodata="-9999", code=32631, raster=1, matrix=None, **options):
    keys = (1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, raster, 3072, 0, 1, code)
    scale = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (2, 1, 0, 500_020, 3_999_990, 0))]
    tags = [(34264, "d", 16, matrix)] if matrix else scale
    tags += [(34735, "H", 16, keys), (42113, "s", 0, nodata)]
    tifffile.imwrite(path, pixels, extratags=tags, **options)
    return path


def test_a_geotiff_places_its_results_and_its_void_is_missing(tmp_path, disk, detector):
    valid = np.broadcast_to(np.arange(128) >= 50, disk.shape)
    heights = np.where(valid, disk, 7).astype(np.float32)
    image = ac.read_image(write_geotiff(tmp_path / "map.tif", heights, "7"))
    found = detector(image)
    assert_same(found, detector(heights, mask=valid))
    assert (found.transform, found.crs, image.dtype) == (TRANSFORM, "EPSG:32631", np.float32)


def test_other_forms_of_georeference(tmp_path):
    def read(**options):
        return ac.read_image(write_geotiff(tmp_path / "map.tif", GREY, **options))

    assert read(raster=2).transform == (499_995, 10, 0, 4_000_005, 0, -10)
    assert read(matrix=(3, 4, 0, 100, 4, -3, 0, 200, *[0] * 7, 1)).transform == (
        100,
        3,
        4,
        200,
        4,
        -3,
    )
    with pytest.warns(UserWarning, match="no EPSG code"):
        assert read(code=32767).crs is None
    black = np.zeros((3, 256), np.uint16)
    np.testing.assert_array_equal(read(nodata="99", colormap=black).mask[..., 0], GREY == 99)
    path = write_geotiff(tmp_path / "map.tif", RGB, "200")
    np.testing.assert_array_equal(ac.read_image(path, band=1).mask, GREY == 200)
    np.testing.assert_array_equal(ac.read_image(path, band=1, nodata=99).mask, GREY == 99)
    assert not np.ma.isMaskedArray(ac.read_image(path, band=1, nodata=np.nan))


@pytest.mark.parametrize("nodata", ["-9999", "99"], ids=["whole", "masked"])
def test_the_placement_follows_the_pixels_and_is_never_stale(tmp_path, nodata):
    image = ac.read_image(write_geotiff(tmp_path / "map.tif", GREY[:, :60], nodata))
    kept = [pickle.loads(pickle.dumps(image, protocol)) for protocol in (2, 5)]
    kept += [image.copy(), copy.deepcopy(image), image.astype(float), 255 - image, image / 255]
    for same in [*kept, image > 100]:
        assert (same.transform, same.crs) == (TRANSFORM, "EPSG:32631")
        np.testing.assert_array_equal(np.ma.getmask(same), np.ma.getmask(image))
    masked = np.ma.masked_equal(image, 100)
    moved = [
        image[5:],
        image[::-1],
        image.T,
        np.rot90(image),
        np.roll(image, 3),
        image.repeat(2, 0),
    ]
    moved += [
        masked[5:],
        masked[::-1].data,
        image[::-1].copy(),
        pickle.loads(pickle.dumps(image.T)),
    ]
    assert [getattr(other, "transform", None) for other in moved] == [None] * len(moved)


def test_a_picture_with_a_resolution_behaves_as_a_plain_array():
    image = ac.read_image(saved(GREY, "PNG", dpi=(254, 254)))
    assert type(image.max()) is np.uint8 and type(np.sqrt(image)) is np.ndarray
    assert (image.mean(), np.median(image), image[3:].std()) == (
        GREY.mean(),
        np.median(GREY),
        GREY[3:].std(),
    )
    image += 1
    assert ac.edge_curves(image).pixel_size == pytest.approx((0.1, 0.1))


def test_reading_needs_no_opencv_and_changes_no_global_state(tmp_path):
    for name in ("deep.ppm", "deep colour.png", "lzw.tif"):
        FILES[name][1](tmp_path / name, FILES[name][0])
    program = """
import logging, sys
from PIL import Image
import acontrario as ac
sys.modules["cv2"] = None
for path in sys.argv[1:]:
    ac.read_image(path)
assert "HEIF" not in Image.OPEN
assert not logging.getLogger("tifffile").handlers + logging.getLogger("imagecodecs").handlers
"""
    paths = [*tmp_path.iterdir(), ROOT / "tests/images/phone.heic"]
    subprocess.run([sys.executable, "-c", program, *paths], check=True)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "BMP", "PPM", "TIFF"])
def test_pillows_lower_limit_does_not_apply(monkeypatch, kind):
    content = saved(GREY, kind)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert ac.read_image(content).shape == GREY.shape and Image.MAX_IMAGE_PIXELS == 100


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_a_child_that_forks_during_a_read_can_read(monkeypatch):
    content, entered, release = saved(GREY, "PNG"), threading.Event(), threading.Event()
    plugin, accepts = Image.OPEN["PNG"]

    def slow_plugin(*arguments):
        if not entered.is_set():
            entered.set()
            release.wait(60)
        return plugin(*arguments)

    monkeypatch.setitem(Image.OPEN, "PNG", (slow_plugin, accepts))
    ac.read_image(saved(GREY, "BMP"))
    threading.Thread(target=ac.read_image, args=[content]).start()
    assert entered.wait(60)
    child = multiprocessing.get_context("fork").Process(
        target=ac.read_image, args=[content], daemon=True
    )
    child.start()
    child.join(60)
    release.set()
    assert child.exitcode == 0


def test_a_missing_library_is_not_blamed_on_the_file(monkeypatch):
    monkeypatch.delitem(sys.modules, "acontrario.image.decoders.heif", raising=False)
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    with pytest.raises(ImportError, match="pi_heif"):
        ac.read_image(ROOT / "tests/images/phone.heic")


def test_a_bad_colour_profile_is_passed_over_in_silence(caplog):
    np.testing.assert_array_equal(ac.read_image(saved(RGB, "PNG", icc_profile=b"none")), RGB)
    assert caplog.text == ""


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


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "pgm", "bmp", "jp2", "webp", "avif"])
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
    jpeg = saved(GREY, "JPEG").replace(struct.pack(">HH", 60, 90), b"\xf0" * 4, 1)
    (tmp_path / "huge.jpg").write_bytes(jpeg)
    tifffile.imwrite(tmp_path / "huge.tif", GREY, metadata=None)
    with tifffile.TiffFile(tmp_path / "huge.tif", mode="r+") as tiff:
        for tag in ("ImageWidth", "ImageLength"):
            tiff.pages[0].tags[tag].overwrite(90_000)
    for path in tmp_path.iterdir():
        with pytest.raises(ValueError, match="over the limit of 400 megapixels"):
            ac.read_image(path)
