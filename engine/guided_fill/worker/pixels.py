"""Between GIMP's pixels and the engine's arrays."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from guided_fill.blending import Piece
from guided_fill.geometry import Box

COMPONENT_TYPES = {"u8": "uint8", "u16": "uint16", "u32": "uint32", "half": "float16", "float": "float32"}
STRIP_PIXELS = 1 << 18


def engine_type(native: np.dtype) -> np.dtype:
    return native if native in (np.uint8, np.uint16) else np.dtype(np.float32)


def white(dtype: np.dtype) -> float:
    return np.iinfo(dtype).max if dtype.kind == "u" else 1.0


def converted(pixels: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The same shades in another type."""
    if pixels.dtype == dtype:
        return pixels
    if pixels.dtype.kind == dtype.kind == "f":
        return pixels.astype(dtype)
    scaled = pixels.astype(np.float64) * (white(dtype) / white(pixels.dtype))
    return (scaled.round().clip(0, white(dtype)) if dtype.kind == "u" else scaled).astype(dtype)


def painted(gray_and_alpha: np.ndarray) -> np.ndarray:
    """What a drawable marks: any paint on a layer with transparency, and otherwise its light parts."""
    gray, alpha = gray_and_alpha[..., 0], gray_and_alpha[..., 1]
    return (alpha if alpha.min(initial=255) < 128 else gray) >= 128


def laid_over(layer: np.ndarray, photo: np.ndarray) -> np.ndarray:
    """The colours of a layer with alpha, on top of the photo's."""
    colours = layer.shape[2] - 1
    alpha = layer[..., colours:] / np.float32(white(layer.dtype))
    return (layer[..., :colours] * alpha + photo[..., :colours] * (1 - alpha)).astype(photo.dtype)


def thumbnail(preview: np.ndarray, width: int, height: int) -> np.ndarray:
    """The preview within this size. A little of the hole's surroundings is cut off, to fill the space better."""
    scales = width / preview.shape[1], height / preview.shape[0]
    scale = min(max(scales), 1.25 * min(scales))
    size = max(round(preview.shape[1] * scale), 1), max(round(preview.shape[0] * scale), 1)
    small = cv2.resize(preview, size, interpolation=cv2.INTER_AREA)
    middle = Box((size[0] - width) // 2, (size[1] - height) // 2, width, height)
    return small[middle.clipped(Box.of(small.shape)).slices]


def layer_strips(
    pieces: Sequence[Piece], bounds: Box, colours: int, native: np.dtype
) -> Iterator[tuple[Box, np.ndarray, np.ndarray]]:
    """A fill as strips of a layer and of its mask. The layer is opaque wherever the mask lets it show at all."""
    # Pieces' boxes may overlap, so they are gathered first. Memory that no piece touches is never mapped.
    layer = np.zeros((bounds.height, bounds.width, colours + 1), engine_type(native))
    mask = np.zeros((bounds.height, bounds.width), np.uint8)  # as deep as the selection that it was grown from
    for piece in pieces:
        place = piece.box.relative_to(bounds).slices
        weights: np.ndarray = cv2.convertScaleAbs(piece.hole.mask, alpha=255 / piece.hole.full)
        opaque = np.full(weights.shape, white(layer.dtype), layer.dtype)
        cv2.copyTo(cv2.merge([piece.pixels[..., :colours], opaque]), weights, layer[place])
        mask[place] += weights
    for piece in pieces:
        rows = max(STRIP_PIXELS // piece.box.width, 1)
        for top in range(piece.box.y, piece.box.bottom, rows):
            strip = Box(piece.box.x, top, piece.box.width, rows).clipped(piece.box)
            place = strip.relative_to(bounds).slices
            yield strip, converted(layer[place], native), mask[place]
