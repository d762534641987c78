"""WebP. A lossless photo is written losslessly."""

import re
from typing import IO

from PIL import WebPImagePlugin

from guided_fill.files.photo import Metadata, Photo, as_image, pixels_of


def read(file: IO[bytes]) -> Photo:
    lossy = re.search(rb"VP8 .{7}\x9d\x01\x2a", file.read(), re.DOTALL) is not None  # a lossy key frame's start
    file.seek(0)
    image = WebPImagePlugin.WebPImageFile(file)
    return Photo(pixels_of(image), Metadata.from_info(image.info), lossy=lossy)


def write(file: IO[bytes], photo: Photo) -> None:
    effort = {"quality": 95, "method": 2} if photo.lossy else {"lossless": True, "quality": 25, "method": 1}
    as_image(photo.pixels).save(file, "WEBP", exact=True, **effort, **photo.metadata.as_options())
