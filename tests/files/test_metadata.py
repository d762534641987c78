import base64
import io
import json
import shutil
import struct
import subprocess

import imagecodecs
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from pictures import picture, retouch
from PIL import Image, IptcImagePlugin, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from guided_fill.files import Photo, losses, read_photo, tiff
from guided_fill.files.exif import Exif
from guided_fill.files.photo import Metadata
from guided_fill.files.xmp import scrubbed_xmp

pillow_heif.register_heif_opener()
EXTENSIONS = ["jpg", "png", "tif", "webp", "heic", "avif"]
WIDE_GAMUT = imagecodecs.cms_profile("adobergb")
SECRET = b"what was removed"
Image.fromarray(picture()).save(_preview := io.BytesIO(), "JPEG", comment=SECRET)
PREVIEW = _preview.getvalue()
ENCODED = base64.b64encode(PREVIEW).decode()
XMP = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:g="http://ns.adobe.com/xap/1.0/g/img/"
 xmlns:d="http://ns.google.com/photos/1.0/depthmap/" xmlns:c="http://ns.google.com/photos/1.0/camera/" xmlns:v="v:"
 xmp:Label="Franç ois &amp; 斌" d:Data="{ENCODED}" c:MotionPhoto="1"><v:Unheard>{ENCODED}</v:Unheard>
<xmp:Thumbnails>
<rdf:Alt><rdf:li rdf:parseType="Resource"><g:image>{ENCODED}</g:image></rdf:li></rdf:Alt></xmp:Thumbnails>
</rdf:Description></rdf:RDF></x:xmpmeta>""".encode()


def camera_exif():
    """With a preview in the maker note and a thumbnail in the second directory."""
    exif = Image.Exif()
    exif.update({Base.Make: "Maker", Base.Copyright: "© 斌".encode(), Base.Software: "Firmware 1"})
    exif[IFD.Exif] = {Base.ExposureTime: IFDRational(1, 250), Base.MakerNote: b"Maker\0" + PREVIEW}
    exif[IFD.GPSInfo] = {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (48.0, 51.0, 29.5)}
    block = bytearray(exif.tobytes()[6:])
    struct.pack_into(">I", block, 10 + 12 * int.from_bytes(block[8:10]), len(block))
    block += struct.pack(">HHHIIHHIII", 2, 513, 4, 1, len(block) + 30, 514, 4, 1, len(PREVIEW), 0) + PREVIEW
    return b"Exif\0\0" + bytes(block)


def camera_file(path):
    options = {"exif": camera_exif(), "xmp": XMP, "icc_profile": WIDE_GAMUT, "dpi": (300, 300)}
    if path.suffix == ".png":
        options["pnginfo"] = PngImagePlugin.PngInfo()
        options["pnginfo"].add_itxt("XML:com.adobe.xmp", XMP.decode())
    if path.suffix == ".tif":
        (exif := Image.Exif()).load(options["exif"])
        exif[Base.XMLPacket], exif[Base.Copyright] = XMP, "© 斌".encode()
        options["exif"] = exif
    Image.fromarray(picture()).save(path, **options)
    assert SECRET in path.read_bytes() and ENCODED.encode() in path.read_bytes()
    return path


def assert_no_trace(path):
    data = path.read_bytes()
    assert SECRET not in data and ENCODED[:40].encode() not in data and SECRET.hex().encode() not in data
    assert b"MotionPhoto" not in data and b"MPF\0" not in data


@pytest.mark.parametrize("target", EXTENSIONS)
@pytest.mark.parametrize("source", EXTENSIONS)
def test_metadata_survives_and_its_pictures_do_not(tmp_path, source, target):
    retouch(camera_file(tmp_path / f"in.{source}"), output := tmp_path / f"out.{target}")
    image = Image.open(output)
    exif = image.getexif()
    assert image.info["icc_profile"] == WIDE_GAMUT
    assert "Franç ois &amp; 斌".encode() in image.info["xmp"]
    assert (exif[Base.Make], exif[Base.Software]) == ("Maker", "Firmware 1") and "© 斌".encode() in output.read_bytes()
    assert exif.get_ifd(IFD.Exif)[Base.ExposureTime] == IFDRational(1, 250)
    assert exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] == (48, 51, 29.5)
    if source in EXTENSIONS[:3]:
        assert (image.info.get("dpi") or [exif[Base.XResolution]])[0] == pytest.approx(300, abs=0.01)
    assert_no_trace(output)


def test_a_bigtiff_keeps_its_exif(tmp_path, monkeypatch):
    monkeypatch.setattr("guided_fill.files.tiff.LARGEST_CLASSIC", 0)
    retouch(camera_file(tmp_path / "in.jpg"), tmp_path / "big.tif")
    retouch(tmp_path / "big.tif", tmp_path / "out.tif")
    with tifffile.TiffFile(tmp_path / "out.tif") as file:
        assert file.is_bigtiff and file.pages.first.tags["ExifTag"].value["ExposureTime"] == (1, 250)


@pytest.mark.skipif(not shutil.which("exiftool"), reason="needs exiftool")
def test_exiftool_agrees(tmp_path):
    source = camera_file(tmp_path / "in.jpg")
    outputs = [tmp_path / f"out.{extension}" for extension in EXTENSIONS]
    for output in outputs:
        retouch(source, output)
    before, *after = json.loads(subprocess.run(["exiftool", "-j", source, *outputs], capture_output=True).stdout)
    assert "ThumbnailImage" in before
    for tags in after:
        for name in ("Copyright", "ExposureTime", "GPSLatitude", "Label", "ProfileDescription"):
            assert tags[name] == before[name]
        assert not {"ThumbnailImage", "PreviewImage", "DepthImage", "Warning"} & set(tags)


def test_a_jpeg_keeps_its_captions_and_loses_every_hidden_picture(tmp_path):
    def segment(marker, body):
        return bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body

    def resource(code, body):
        return b"8BIM" + code.to_bytes(2) + b"\0\0" + len(body).to_bytes(4) + body + bytes(len(body) % 2)

    image = Image.fromarray(picture())
    image.save(frames := io.BytesIO(), "MPO", save_all=True, append_images=[image], comment="A comment")
    hidden = [
        segment(0xED, b"Photoshop 3.0\0" + resource(0x0404, b"\x1c\x02\x78\0\x06Otters") + resource(0x040C, PREVIEW)),
        segment(0xE0, b"JFXX\0\x10" + PREVIEW),
        segment(0xE1, b"http://ns.adobe.com/xmp/extension/\0" + ENCODED.encode()),
        segment(0xEB, b"JP" + PREVIEW),
    ]
    (tmp_path / "in.jpg").write_bytes(b"".join([b"\xff\xd8", *hidden, frames.getvalue()[2:], b"ftypmp42", SECRET]))
    retouch(tmp_path / "in.jpg", output := tmp_path / "out.jpg")
    assert_no_trace(output)
    assert output.read_bytes().count(b"\xff\xd8") == 1 and output.read_bytes().endswith(b"\xff\xd9")
    assert IptcImagePlugin.getiptcinfo(Image.open(output)) == {(2, 120): b"Otters"}
    assert Image.open(output).info["comment"] == b"A comment"
    assert "extra frames" in read_photo(tmp_path / "in.jpg").left_out


def test_a_png_keeps_text_and_colour_from_either_side_of_its_pixels(tmp_path):
    extra, exif = PngImagePlugin.PngInfo(), camera_exif()
    extra.add(b"gAMA", (100000).to_bytes(4))
    extra.add(b"prVw", PREVIEW)
    extra.add_text("Raw profile type exif", f"\nexif\n{len(exif):8}\n{exif.hex()}\n")
    Image.fromarray(picture()).save(plain := io.BytesIO(), "PNG", pnginfo=extra)
    with (tmp_path / "in.png").open("wb") as file:
        file.write(plain.getvalue()[:-12])
        PngImagePlugin.putchunk(file, b"tEXt", b"Title\0Otters")
        file.write(plain.getvalue()[-12:] + SECRET)
    retouch(tmp_path / "in.png", output := tmp_path / "out.png")
    image = Image.open(output)
    assert (image.info["Title"], image.info["gamma"], image.getexif()[Base.Make]) == ("Otters", 1.0, "Maker")
    assert_no_trace(output)


def test_a_tiff_loses_its_layers_and_previews(tmp_path):
    with tifffile.TiffWriter(tmp_path / "in.tif") as file:
        file.write(picture(), subifds=1, extratags=[(code, 7, len(SECRET), SECRET) for code in (34377, 37724)])
        file.write(picture()[::2, ::2], subfiletype=1)
        file.write(picture()[::4, ::4], subfiletype=1)
    retouch(tmp_path / "in.tif", output := tmp_path / "out.tif")
    with tifffile.TiffFile(output) as file:
        assert len(file.pages) == 1 and not file.pages.first.subifds
    assert_no_trace(output)


def test_a_heic_loses_its_thumbnails_and_second_frame(tmp_path):
    image = Image.fromarray(picture(size=(256, 128)))
    image.save(tmp_path / "in.heic", save_all=True, append_images=[image], thumbnails=[64])
    retouch(tmp_path / "in.heic", tmp_path / "out.heic")
    before, after = (pillow_heif.open_heif(tmp_path / name) for name in ("in.heic", "out.heic"))
    assert (len(before), before.info["thumbnails"]) == (2, [64]) and (len(after), after.info["thumbnails"]) == (1, [])


def test_a_colour_space_given_by_number_is_kept_or_counted_as_lost(tmp_path):
    Image.fromarray(picture()).save(tmp_path / "in.heic", color_primaries=9, transfer_characteristics=16)
    assert losses(read_photo(tmp_path / "in.heic"), tmp_path / "out.jpg") == ["wide-gamut or HDR colour space"]
    retouch(tmp_path / "in.heic", tmp_path / "out.png")
    retouch(tmp_path / "out.png", tmp_path / "out.heic")
    colour = pillow_heif.open_heif(tmp_path / "out.heic").info["nclx_profile"]
    assert (colour["color_primaries"], colour["transfer_characteristics"]) == (9, 16)


def test_long_prose_in_xmp_is_no_picture_and_broken_xmp_is_dropped(caplog):
    for prose in ("斌" * 2000, "An otter on a rock. " * 200):
        assert prose.encode() in scrubbed_xmp(f"<a><b>{prose}</b></a>".encode())
    assert scrubbed_xmp(XMP[:-30]) == b"" and "left out" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_xmp_is_read_in_any_encoding(encoding):
    assert scrubbed_xmp((XMP.decode() + "\0").encode(encoding)) == scrubbed_xmp(XMP) != b""


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=300)
@given(st.dictionaries(st.integers(6, 260), st.integers(0, 255), max_size=6))
def test_damaged_exif_is_no_obstacle(damage):
    data = bytearray(camera_exif())
    for at, value in damage.items():
        data[at] = value
    exif = Exif.parse(bytes(data))
    assert exif.orientation in range(1, 9)
    assert PREVIEW not in exif.for_upright(10, 10).to_bytes()
    tiff.write(file := io.BytesIO(), Photo(picture(), Metadata(exif=exif, dpi=exif.dpi)))
    file.seek(0)
    assert (tifffile.imread(file) == picture()).all()
