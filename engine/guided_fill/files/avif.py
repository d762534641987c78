"""AVIF. Pillow reads its metadata and writes it, with 8 bits; imagecodecs reads deeper pixels."""

import re
from typing import IO

import imagecodecs
from PIL import AvifImagePlugin

from guided_fill.files.photo import Metadata, Photo, as_image, check_header, pixels_of, stretched


def read(file: IO[bytes]) -> Photo:
    image = AvifImagePlugin.AvifImageFile(file)
    check_header(*image.size, image.n_frames)
    file.seek(0)
    data = file.read()
    # Neither library tells the depth or the colour space, which stand in these two boxes.
    boxes = data[: data.find(b"mdat")]
    flags = found[1][0] if (found := re.search(rb"av1C..(.)", boxes, re.DOTALL)) else 0
    bits = 8 if not flags & 0x40 else 12 if flags & 0x20 else 10
    metadata = Metadata.from_info(image.info)
    if colour := re.search(rb"colrnclx\0(.)\0(.)", boxes, re.DOTALL):
        metadata.set_cicp(colour[1][0], colour[2][0])
    pixels = pixels_of(image) if bits == 8 else stretched(imagecodecs.avif_decode(data), bits)
    return Photo(pixels, metadata, lossy=True, bits=bits, left_out="its gain map" if b"tmap" in boxes else "")


def write(file: IO[bytes], photo: Photo) -> None:
    as_image(photo.pixels).save(file, "AVIF", quality=90, speed=8, **photo.metadata.as_options())
