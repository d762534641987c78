"""Small pictures for the file tests."""

import cv2
import numpy as np

from guided_fill.files import read_photo, write_photo

HOLE = np.s_[35:60, 50:75]


def picture(channels=3, dtype=np.uint8, size=(101, 67)):
    """Smooth colours that use the type's whole depth."""
    values = cv2.resize(np.random.default_rng(0).random((4, 5, 4), np.float32), size)[..., :channels]
    values = values[..., 0] if channels == 1 else values
    return (values * 9 - 2 if np.dtype(dtype).kind == "f" else values * np.iinfo(dtype).max).astype(dtype)


def retouch(source, target):
    """Take a file through the reader and the writer, with a change like a fill's. Returns what was to be written."""
    photo = read_photo(source)
    pixels = photo.pixels.copy()
    pixels[HOLE] = pixels[:25, :25][: len(pixels[HOLE]), : pixels[HOLE].shape[1]]
    write_photo(target, photo, pixels)
    return pixels
