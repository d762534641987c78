"""The caller's pictures and masks as checked arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

from guided_fill.errors import FillError
from guided_fill.geometry import MAX_PIXELS

Picture = np.ndarray | Image.Image
WHITE: dict[np.dtype, float] = {np.dtype(np.uint8): 255.0, np.dtype(np.uint16): 65535.0, np.dtype(np.float32): 1.0}
_PILLOW_MODES = {"L", "LA", "RGB", "RGBA", "F", "I;16", "I;16L", "I;16B"}


def size_text(shape: tuple[int, ...]) -> str:
    return f"{shape[1]} x {shape[0]}"


def as_pixels(picture: Any, name: str) -> np.ndarray:
    """A height x width x channels view of a photo."""
    if isinstance(picture, Image.Image):
        if picture.mode in ("P", "PA", "1") or (picture.mode in ("L", "RGB") and picture.has_transparency_data):
            picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
        if picture.mode not in _PILLOW_MODES:
            raise FillError(f"The {name} has Pillow mode {picture.mode}. Convert it to RGB or gray first.")
    elif not isinstance(picture, np.ndarray):
        raise FillError(f"The {name} must be a numpy array or a Pillow image, not {type(picture).__name__}.")
    pixels = np.asarray(picture)
    pixels = pixels.astype(pixels.dtype.newbyteorder("="), copy=False)
    if pixels.dtype not in WHITE:
        raise FillError(f"The {name} has type {pixels.dtype}. It must be uint8, uint16 or float32.")
    if pixels.size == 0 or pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (2,), (3,), (4,)):
        raise FillError(f"The {name} has shape {pixels.shape}. It must be height x width, with up to 4 channels last.")
    if pixels.shape[0] * pixels.shape[1] > MAX_PIXELS:
        raise FillError(f"The {name} is {size_text(pixels.shape)}, over the limit of {MAX_PIXELS // 10**6} megapixels.")
    return pixels if pixels.ndim == 3 else pixels[..., None]


def as_mask(mask: Any, name: str, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """A height x width view of a mask, in its own type."""
    if isinstance(mask, Image.Image) and mask.mode == "P":
        mask = mask.convert("L")
    values = np.asarray(mask)
    if values.dtype.kind not in "buif":
        raise FillError(f"The {name} must be an array of numbers or a Pillow image, not {type(mask).__name__}.")
    if values.shape[2:] == (1,) or (values.shape[2:] == (3,) and (values == values[..., :1]).all()):
        values = values[..., 0]
    if values.ndim != 2:
        raise FillError(f"The {name} has shape {values.shape}. It must be height x width, with one channel.")
    if shape and values.shape != shape[:2]:
        raise FillError(
            f"The {name} is {size_text(values.shape)} but the photo is {size_text(shape)} (width x height)."
        )
    if values.dtype.kind in "if" and not values.min() >= 0:
        raise FillError(f"The {name} holds negative or NaN values. Zero keeps a pixel, and full fills it.")
    return values.view(np.uint8) if values.dtype == bool else values


def full_value(dtype: np.dtype, peak: float) -> float:
    """What "full" is in a mask whose largest value is `peak`."""
    if dtype.kind == "f":
        if peak > 1.001:
            raise FillError(f"The mask holds values up to {peak:g}. A float mask runs from 0 to 1.")
        return 1.0
    # numpy's wide default integers are chosen by accident: in them, 255 means full.
    usual = (1, 255, 65535) if dtype.itemsize > 2 else (1,)
    return float(next(full for full in (*usual, np.iinfo(dtype).max) if peak <= full))


def alpha_of(pixels: np.ndarray) -> np.ndarray | None:
    return pixels[..., -1] if pixels.shape[2] in (2, 4) else None


def in_form_of(original: Picture) -> Callable[[np.ndarray], Any]:
    """A function that gives height x width x channels pixels the form in which the caller gave the photo."""
    if isinstance(original, np.ndarray):
        shape, dtype = original.shape, original.dtype
        return lambda pixels: pixels.reshape(shape).astype(dtype, copy=False)
    # Only what says how to show the pixels is kept: other metadata may hold a thumbnail of the removed object.
    info: dict = {key: original.info[key] for key in ("icc_profile", "dpi") if key in original.info}

    def as_pillow(pixels: np.ndarray) -> Image.Image:
        picture = Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels)
        picture.info.update(info)
        return picture

    return as_pillow
