"""HEIC, through libheif, which turns the pixels upright as it decodes."""

from typing import IO

import numpy as np
import pillow_heif

from guided_fill.files.photo import Metadata, Photo, check_header, stretched

MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def read(file: IO[bytes]) -> Photo:
    heif = pillow_heif.open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check_header(*heif.size)
    info = heif.info
    metadata = Metadata.from_info(info)
    metadata.make_upright(*heif.size)
    if colour := info.get("nclx_profile"):
        metadata.set_cicp(colour["color_primaries"], colour["transfer_characteristics"])
    has_more = len(heif) > 1 or info.get("depth_images") or info.get("aux")
    pixels = np.asarray(heif)
    return Photo(
        stretched(pixels, info["bit_depth"]),
        metadata,
        lossy=True,
        bits=info["bit_depth"],
        premultiplied=heif.premultiplied_alpha,
        left_out="its depth map, gain map or other extra frames" if has_more else "",
    )


def write(file: IO[bytes], photo: Photo) -> None:
    height, width, channels = photo.pixels.shape
    mode = MODES[channels] + (";16" if photo.pixels.dtype == np.uint16 else "")  # saved with 10 bits
    options = photo.metadata.as_options()
    if photo.metadata.cicp:
        options["color_primaries"], options["transfer_characteristics"] = photo.metadata.cicp
    heif = pillow_heif.from_bytes(mode, (width, height), photo.pixels.tobytes())
    heif.save(file, quality=80, enc_params={"preset": "veryfast"}, **options)
