import io
import sys
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from pictures import HOLE, picture, retouch
from PIL import Image, ImageOps

from guided_fill.atomic import replacing
from guided_fill.errors import FillError
from guided_fill.files import losses, read_photo, write_photo

pillow_heif.register_heif_opener()
EXTENSIONS = ["jpg", "png", "tif", "webp", "heic", "avif"]


def save_tiff(path, pixels, **options):
    channels = np.atleast_3d(pixels).shape[2]
    defaults = {"photometric": "rgb" if channels > 2 else "minisblack"}
    if channels in (2, 4):
        defaults["extrasamples"] = ["unassalpha"]
    tifffile.imwrite(path, pixels, **(defaults | options))


def error_between(a, b):
    return np.abs(np.atleast_3d(a).astype(float) - np.atleast_3d(b)).mean()


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize(
    ("source", "target", "dtype"),
    [(a, b, dtype) for a in ("png", "tif") for b in ("PNG", "TIFF") for dtype in (np.uint8, np.uint16)]
    + [("tif", "TIFF", np.float32), ("tif", "TIFF", np.float16)],
)
def test_lossless_files_come_back_bit_for_bit(tmp_path, source, target, dtype, channels):
    (folder := tmp_path / "Franç ois" / "斌").mkdir(parents=True)
    pixels, path, output = picture(channels, dtype), folder / f"in.{source}", folder / f"out.{target}"
    save_tiff(path, pixels) if source == "tif" else path.write_bytes(imagecodecs.png_encode(pixels))
    retouch(path, output)
    written = tifffile.imread(output) if target == "TIFF" else imagecodecs.png_decode(output.read_bytes())
    pixels[HOLE] = pixels[:25, :25]
    np.testing.assert_array_equal(written, pixels, strict=True)


def test_lossless_webp_keeps_even_the_colour_under_its_alpha(tmp_path):
    pixels = picture(4)
    pixels[:9, :, 3] = 0
    Image.fromarray(pixels).save(tmp_path / "in.webp", lossless=True, exact=True)
    expected = retouch(tmp_path / "in.webp", tmp_path / "out.webp")
    np.testing.assert_array_equal(expected[:30], pixels[:30])
    np.testing.assert_array_equal(Image.open(tmp_path / "out.webp"), expected)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize("extension", ["webp", "heic", "avif"])
def test_lossy_formats_keep_their_look(tmp_path, extension, mode):
    Image.fromarray(picture(len(mode))).save(path := tmp_path / f"in.{extension}", quality=90)
    expected = retouch(path, output := tmp_path / f"out.{extension}")
    assert error_between(Image.open(output), expected) < 3
    assert error_between(np.asarray(Image.open(output).convert(mode))[:30], picture(len(mode))[:30]) < 3


def test_deep_heic_and_avif_are_read_at_full_depth(tmp_path):
    pixels = picture(dtype=np.uint16)
    pillow_heif.from_bytes("RGB;16", (101, 67), pixels.tobytes()).save(tmp_path / "in.heic", quality=-1, chroma=444)
    (tmp_path / "in.avif").write_bytes(imagecodecs.avif_encode(pixels >> 6, 100, bitspersample=10))
    for name in ("in.heic", "in.avif"):
        photo = read_photo(tmp_path / name)
        assert error_between(photo.pixels, pixels) < 64
        assert losses(photo, tmp_path / "out.avif") == ["10-bit depth"] and not losses(photo, tmp_path / "out.heic")
        expected = retouch(tmp_path / name, tmp_path / "out.heic")
        assert error_between(read_photo(tmp_path / "out.heic").pixels, expected) < 600


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.png", "P", {}),
        ("a.png", "P", {"transparency": 3}),
        ("a.png", "1", {}),
        ("a.tif", "P", {}),
        ("a.tif", "1", {"compression": "group4"}),
        ("a.tif", "RGB", {"compression": "tiff_lzw"}),
        ("a.tif", "RGB", {"compression": "jpeg"}),
        ("a.bmp", "RGB", {}),
        ("a.gif", "P", {}),
        ("a.jpg", "RGB", {"progressive": True}),
        ("png-in-disguise.jpg", "RGB", {"format": "PNG"}),
    ],
)
def test_other_kinds_of_file_read_as_they_look(tmp_path, name, mode, options):
    Image.fromarray(picture()).convert(mode).save(tmp_path / name, **options)
    pixels = read_photo(tmp_path / name).pixels
    assert pixels.shape[2] == (4 if "transparency" in options else 1 if mode == "1" else 3)
    looks = Image.open(tmp_path / name).convert({1: "L", 3: "RGB", 4: "RGBA"}[pixels.shape[2]])
    assert error_between(pixels, looks) < 0.1


def test_tiff_layouts(tmp_path):
    pixels, path = picture(dtype=np.uint16), tmp_path / "a.tif"
    for stored, options, expected in [
        (pixels.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, pixels),
        (pixels, {"tile": (16, 16), "byteorder": ">", "bigtiff": True, "compression": "zlib"}, pixels),
        (65535 - pixels[..., 0], {"photometric": "miniswhite"}, pixels[..., :1]),
        (np.dstack([pixels, pixels[..., :1] * 0]), {"photometric": "rgb", "extrasamples": ["unspecified"]}, pixels),
    ]:
        tifffile.imwrite(path, stored, **options)
        np.testing.assert_array_equal(read_photo(path).pixels, expected, strict=True)
    cv2.imwrite(str(path), picture(4))  # OpenCV does not say what its fourth channel is
    np.testing.assert_array_equal(read_photo(path).pixels[..., 3], picture(4)[..., 3])


def test_premultiplied_alpha_keeps_its_meaning(tmp_path):
    save_tiff(tmp_path / "in.tif", np.full((67, 101, 4), (40, 20, 10, 51), np.uint8), extrasamples=["assocalpha"])
    for name in ("out.tif", "out.png"):
        retouch(tmp_path / "in.tif", tmp_path / name)
        assert Image.open(tmp_path / name).getpixel((0, 0)) == (200, 100, 50, 51)


@pytest.mark.parametrize(
    ("channels", "options"),
    [
        (3, {"quality": 98}),
        (3, {"quality": 60, "subsampling": "4:2:2"}),
        (3, {"quality": 85, "subsampling": "4:4:4", "progressive": True}),
        (3, {"quality": 85, "restart_marker_rows": 1}),
        (1, {"quality": 90}),
    ],
)
def test_a_jpeg_changes_only_in_the_blocks_round_the_hole(tmp_path, channels, options):
    pytest.importorskip("jpeglib")
    grain = np.random.default_rng(0).integers(0, 8, picture(channels).shape, np.uint8)
    Image.fromarray(picture(channels) // 2 + grain).save(tmp_path / "in.jpg", optimize=True, **options)
    expected = retouch(tmp_path / "in.jpg", tmp_path / "out.jpg")
    before, after = Image.open(tmp_path / "in.jpg"), Image.open(tmp_path / "out.jpg")
    changed = np.atleast_3d(np.asarray(before) != np.asarray(after)).any(axis=2)
    changed[31:65, 47:81] = False  # the blocks, and the pixel of colour that a decoder spreads from them
    assert not changed.any()
    assert error_between(np.asarray(after)[HOLE], expected[HOLE]) < 5
    assert after.quantization == before.quantization and after.layer == before.layer
    assert 0.9 < (tmp_path / "out.jpg").stat().st_size / (tmp_path / "in.jpg").stat().st_size < 1.25


@pytest.mark.parametrize("sampling", ["411", "420", "422", "440", "444"])
def test_changed_blocks_look_as_libjpeg_would_make_them(tmp_path, sampling):
    options = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}")]
    cv2.imwrite(str(tmp_path / "in.jpg"), 255 - picture(), options)
    cv2.imwrite(str(tmp_path / "direct.jpg"), picture()[..., ::-1], options)
    write_photo(tmp_path / "out.jpg", read_photo(tmp_path / "in.jpg"), picture())
    ours, theirs = (error_between(Image.open(tmp_path / name), picture()) for name in ("out.jpg", "direct.jpg"))
    assert ours < 1.1 * theirs


@pytest.mark.parametrize("is_rgb", [False, True])
def test_a_jpeg_that_cannot_be_patched_keeps_its_quality(tmp_path, monkeypatch, is_rgb):
    if not is_rgb:
        monkeypatch.setitem(sys.modules, "jpeglib", None)
    Image.fromarray(picture()).save(tmp_path / "in.jpg", quality=83, keep_rgb=is_rgb)
    expected = retouch(tmp_path / "in.jpg", tmp_path / "out.jpg")
    assert Image.open(tmp_path / "out.jpg").quantization[0] == Image.open(tmp_path / "in.jpg").quantization[0]
    assert error_between(Image.open(tmp_path / "out.jpg"), expected) < 3


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(
    ("source", "target"), [(same, same) for same in EXTENSIONS] + [("jpg", "png"), ("heic", "jpg")]
)
def test_the_hole_is_where_viewers_show_it(tmp_path, source, target, orientation):
    def as_viewed(path):
        return ImageOps.exif_transpose(Image.open(io.BytesIO(path.read_bytes())))

    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(picture()).save(path := tmp_path / f"in.{source}", exif=exif.tobytes())
    expected = retouch(path, output := tmp_path / f"out.{target}")
    assert expected.shape[:2] == ((101, 67) if orientation > 4 else (67, 101))
    assert error_between(read_photo(path).pixels, as_viewed(path)) < 1
    assert error_between(as_viewed(output), expected) < 3


def test_losses_are_known_before_writing(tmp_path):
    def lost(pixels, extension):
        save_tiff(tmp_path / "in.tif", pixels)
        return losses(read_photo(tmp_path / "in.tif"), tmp_path / f"out.{extension}")

    assert lost(picture(4, np.uint16), "jpg") == ["16-bit depth", "transparency"]
    assert lost(picture(3, np.uint16), "webp") == ["16-bit depth"]
    assert lost(picture(3, np.float32), "png") == ["32-bit depth"]
    assert lost(np.full((9, 9, 4), 255, np.uint8), "jpg") == []
    with pytest.raises(FillError, match="16383"):
        lost(np.zeros((2, 16384), np.uint8), "webp")
    with pytest.raises(FillError, match="must end in"):
        lost(picture(), "psd")


def test_an_allowed_loss_scales_the_depth_and_hides_what_was_transparent(tmp_path):
    pixels = picture(4, np.uint16)
    pixels[..., 3] = 65535
    pixels[:, 96:] = (65535, 0, 65535, 0)
    save_tiff(tmp_path / "in.tif", pixels)
    retouch(tmp_path / "in.tif", tmp_path / "out.jpg")
    written = np.asarray(Image.open(tmp_path / "out.jpg"))
    assert error_between(written[:30, :96], pixels[:30, :96, :3] / 257) < 2 and written[:, 96:].min() > 250


def refusal(path):
    with pytest.raises(FillError) as raised:
        read_photo(path)
    assert path.name in str(raised.value) and "\n" not in str(raised.value)
    return str(raised.value)


@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_truncated_file_is_refused(tmp_path, extension, share):
    noise = np.random.default_rng(0).integers(0, 256, (99, 99, 3), np.uint8)
    Image.fromarray(noise).save(path := tmp_path / f"a.{extension}")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    assert "truncated" in refusal(path)


def test_a_jpeg_that_lacks_only_its_end_marker_works(tmp_path):
    Image.fromarray(picture()).save(path := tmp_path / "in.jpg", quality=95)
    path.write_bytes(path.read_bytes()[:-2])
    assert error_between(retouch(path, tmp_path / "out.jpg"), Image.open(tmp_path / "out.jpg")) < 3


def test_files_that_are_no_single_rgb_photo_are_named_for_what_they_are(tmp_path):
    image = Image.fromarray(picture())
    for name in ("a.jpg", "a.tif"):
        image.convert("CMYK").save(tmp_path / name)
        assert "CMYK" in refusal(tmp_path / name)
    for name in ("a.tif", "a.png", "a.webp", "a.avif", "a.gif"):
        image.save(tmp_path / name, save_all=True, append_images=[ImageOps.invert(image)])
        assert "2 pages or frames" in refusal(tmp_path / name)
    save_tiff(tmp_path / "a.NEF", picture())
    save_tiff(tmp_path / "dng.tif", picture(), extratags=[(50706, "B", 4, (1, 4, 0, 0))])
    assert "camera raw" in refusal(tmp_path / "a.NEF") and "camera raw" in refusal(tmp_path / "dng.tif")
    save_tiff(tmp_path / "a.tif", picture(dtype=np.int16))
    assert "int16" in refusal(tmp_path / "a.tif")
    for content, cause in ((b"<html>", "not a JPEG"), (b"", "empty")):
        (tmp_path / "a.jpg").write_bytes(content)
        assert cause in refusal(tmp_path / "a.jpg")
    assert "No such file" in refusal(tmp_path / "absent.png")


@pytest.mark.parametrize(("side", "cause"), [(60000, "60000 x 60000, over the limit of 500"), (20000, "truncated")])
@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_a_header_that_promises_too_much_is_refused(tmp_path, extension, side, cause):
    Image.fromarray(picture()).save(path := tmp_path / f"a.{extension}")
    data = bytearray(path.read_bytes())
    if extension == "jpg":
        at = data.index(b"\xff\xc0") + 5
        data[at : at + 4] = side.to_bytes(2) * 2
    if extension == "png":
        data[16:24] = side.to_bytes(4) * 2
        data[29:33] = zlib.crc32(data[12:29]).to_bytes(4)
    path.write_bytes(data)
    if extension == "tif":
        with tifffile.TiffFile(path, mode="r+") as tiff:
            for tag in ("ImageWidth", "ImageLength"):
                tiff.pages.first.tags[tag].overwrite(side)
    assert cause in refusal(path)


def test_a_200_megapixel_header_is_within_the_limit(tmp_path):
    Image.new("L", (40000, 5000), 9).save(tmp_path / "wide.jpg")
    assert read_photo(tmp_path / "wide.jpg").pixels.shape == (5000, 40000, 1)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / ("n" * 250)).write_bytes(b"old")
    path.chmod(0o600)
    mode = path.stat().st_mode
    with pytest.raises(KeyboardInterrupt), replacing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"old"
    with replacing(path) as file:
        file.write(b"new")
    assert path.read_bytes() == b"new" and path.stat().st_mode == mode
