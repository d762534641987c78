"""PNG. libpng does the pixels, since Pillow has no 16-bit colour, and Pillow does the metadata."""

import io
from collections.abc import Iterator
from typing import IO

import imagecodecs
from PIL import Image, PngImagePlugin

from guided_fill.files.photo import Metadata, Photo, check_header
from guided_fill.files.xmp import is_encoded_data

SIGNATURE = b"\x89PNG\r\n\x1a\n"
HEADER_END = len(SIGNATURE) + 25
XMP_KEY = "XML:com.adobe.xmp"
HEX_PROFILES = {"exif": "exif", "APP1": "exif", "xmp": "xmp", "icc": "icc_profile"}  # as ImageMagick and GIMP save them
COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP", b"mDCV", b"cLLI")


def read(file: IO[bytes]) -> Photo:
    data = file.read()
    # Metadata may follow the pixels, where Pillow finds it only by decoding them. So show it the file without them.
    chunks = [(kind, chunk) for kind, chunk in _chunks(memoryview(data)) if kind not in (b"IDAT", b"fdAT", b"fcTL")]
    frames = next((int.from_bytes(chunk[8:12]) for kind, chunk in chunks if kind == b"acTL"), 1)
    outline = b"".join([SIGNATURE, *(chunk for _, chunk in chunks), b"\0\0\0\0IDAT"])
    image = PngImagePlugin.PngImageFile(io.BytesIO(outline))
    check_header(*image.size, frames)

    info = dict(image.info)
    for profile, key in HEX_PROFILES.items():
        if text := info.get(f"Raw profile type {profile}"):
            info.setdefault(key, bytes.fromhex("".join(text.split()[2:])))
    metadata = Metadata.from_info(info)
    metadata.text = {
        key: value
        for key, value in image.info.items()
        if isinstance(key, str)
        and isinstance(value, str)
        and not key.startswith((XMP_KEY, "Raw profile"))
        and not is_encoded_data(value)
    }
    colour = {kind: bytes(chunk[8:-4]) for kind, chunk in chunks if kind in COLOUR_CHUNKS}
    if b"cICP" in colour:
        metadata.set_cicp(*colour[b"cICP"][:2])
    return Photo(imagecodecs.png_decode(data), metadata, native={"colour": colour})


def write(file: IO[bytes], photo: Photo) -> None:
    # Run-length coding of differences packs a photo nearly as well as zlib's default, in a fraction of the time.
    strategy, differences = imagecodecs.PNG.STRATEGY.RLE, imagecodecs.PNG.FILTER.PAETH
    picture = memoryview(imagecodecs.png_encode(photo.pixels, 1, strategy=strategy, filter=differences))

    metadata, extra = photo.metadata, PngImagePlugin.PngInfo()
    for key, value in metadata.text.items():
        extra.add_text(key, value)
    if metadata.xmp:
        extra.add_itxt(XMP_KEY, metadata.xmp.decode())
    Image.new("L", (1, 1)).save(carrier := io.BytesIO(), "PNG", pnginfo=extra, **metadata.as_options())

    file.write(picture[:HEADER_END])
    cicp = {b"cICP": bytes([*metadata.cicp, 0, 1])} if metadata.cicp else {}
    for kind, body in (cicp | photo.native.get("colour", {})).items():
        PngImagePlugin.putchunk(file, kind, body)
    file.writelines(chunk for kind, chunk in _chunks(carrier.getbuffer()) if kind not in (b"IHDR", b"IDAT"))
    file.write(picture[HEADER_END:])


def _chunks(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    at = len(SIGNATURE)
    while (kind := bytes(data[at + 4 : at + 8])) != b"IEND":
        end = at + 12 + int.from_bytes(data[at : at + 4])
        if end > len(data):
            raise ValueError("it ends early")
        yield kind, data[at:end]
        at = end
