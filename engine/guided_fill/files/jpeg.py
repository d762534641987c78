"""JPEG. The output is built from the picture's own segments and scrubbed metadata, so no trailer can follow it."""

import io
from typing import IO, Any

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin

from guided_fill.errors import FillError
from guided_fill.files.jpeg_blocks import with_changed_blocks
from guided_fill.files.jpeg_segments import assembled, metadata_of
from guided_fill.files.photo import Metadata, Photo, as_image, check_header
from guided_fill.files.xmp import is_encoded_data

PHOTOSHOP = 0xED
IPTC_RESOURCE = 0x0404
LONGEST_COMMENT = 65_500


def read(file: IO[bytes]) -> Photo:
    image = JpegImagePlugin.JpegImageFile(file)
    check_header(*image.size)
    if image.mode == "CMYK":
        raise FillError("it is CMYK. Convert it to RGB first")
    file.seek(0)
    data = file.read()
    has_a_bit_for_each_block = 8 * len(data) >= image.width * image.height / 64
    flags = cv2.IMREAD_IGNORE_ORIENTATION | (cv2.IMREAD_GRAYSCALE if image.mode == "L" else cv2.IMREAD_COLOR_RGB)
    padded = np.frombuffer(data + bytes(16), np.uint8)  # the decoder reads ahead, and some writers omit the end marker
    if not has_a_bit_for_each_block or (pixels := cv2.imdecode(padded, flags)) is None:
        raise ValueError("its pixels end early")

    metadata = Metadata.from_info(image.info)
    if image.info.get("jfif_unit") not in (1, 2):  # Pillow would invent 72
        metadata.dpi = metadata.exif.dpi
    metadata.set_iptc(image.info.get("photoshop", {}).get(IPTC_RESOURCE, b""))
    if (comment := image.info.get("comment", b"").decode("latin-1")) and not is_encoded_data(comment):
        metadata.text["Comment"] = comment
    options = {
        "qtables": image.quantization,
        "subsampling": JpegImagePlugin.get_sampling(image),
        "progressive": "progressive" in image.info,
    }
    left_out = "its preview, gain map or other extra frames" if "mp" in image.info else ""
    is_rgb = image.mode == "RGB" and (image.info.get("adobe_transform") == 0 or image.layer[0][0] == ord("R"))
    native = {"options": options, "pixels": pixels, "data": None if is_rgb else data}  # blocks are patched in YCbCr
    return Photo(pixels, metadata, lossy=True, left_out=left_out, native=native)


def write(file: IO[bytes], photo: Photo) -> None:
    options = photo.native.get("options", {"quality": 95, "subsampling": 0})
    picture = None
    if data := photo.native.get("data"):
        picture = with_changed_blocks(assembled(data), photo.native["pixels"], photo.pixels)
    picture = picture or _encode(as_image(photo.pixels), **options)
    file.write(assembled(picture, _segments_for(photo.metadata)))


def _encode(image: Image.Image, **options: Any) -> bytes:
    image.save(encoded := io.BytesIO(), "JPEG", **options)
    return encoded.getvalue()


def _segments_for(metadata: Metadata) -> bytes:
    comment = metadata.text.get("Comment", "").encode("latin-1", "replace")[:LONGEST_COMMENT]
    segments = metadata_of(_encode(Image.new("L", (1, 1)), comment=comment, **metadata.as_options()))
    if iptc := metadata.iptc:  # Pillow reads it but does not write it
        resource = b"8BIM" + IPTC_RESOURCE.to_bytes(2) + b"\0\0" + len(iptc).to_bytes(4) + iptc + bytes(len(iptc) % 2)
        body = b"Photoshop 3.0\0" + resource
        segments += bytes([0xFF, PHOTOSHOP]) + (len(body) + 2).to_bytes(2) + body
    return segments
