"""BMP and GIF, which paint programs offer for masks. They are read and never written."""

from typing import IO

from PIL import BmpImagePlugin, GifImagePlugin

from guided_fill.files.photo import Metadata, Photo, pixels_of


def read(file: IO[bytes]) -> Photo:
    is_gif = file.read(3) == b"GIF"
    file.seek(0)
    image = GifImagePlugin.GifImageFile(file) if is_gif else BmpImagePlugin.BmpImageFile(file)
    return Photo(pixels_of(image), Metadata.from_info(image.info))
