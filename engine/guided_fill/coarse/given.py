"""Another tool's fill of the whole frame as the coarse fill (the paper's Table 3)."""

import cv2
import numpy as np

from guided_fill.arrays import WHITE
from guided_fill.geometry import Box
from guided_fill.patchmatch.simd import LANES
from guided_fill.scene import Scene
from guided_fill.tone import expand, working_type


def given_fill(scene: Scene, rough: np.ndarray) -> np.ndarray:
    level, tone = scene.preview, scene.tone
    window = level.window.enlarged(level.scale).shifted(scene.box.x, scene.box.y)
    across, down = rough.shape[1] / scene.frame.width, rough.shape[0] / scene.frame.height
    part = Box.between(window.x * across, window.y * down, window.right * across, window.bottom * down)
    part = part.padded(4).clipped(Box.of(rough.shape))

    # A picture of another type than the photo's came from a file, and is not in linear light.
    linear = tone.linear and rough.dtype == tone.dtype
    pixels = np.empty((part.height, part.width, LANES), working_type(rough.dtype, linear))
    expand(rough[part.slices], linear, pixels)
    shrink = min(1 / (across * level.scale), 1), min(1 / (down * level.scale), 1)
    size = max(round(part.width * shrink[0]), 1), max(round(part.height * shrink[1]), 1)
    to_photo = WHITE[working_type(tone.dtype, tone.linear)] / WHITE[pixels.dtype]
    pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA) * np.float32(to_photo) * tone.to_view[0]

    x_zoom, y_zoom = size[0] / part.width, size[1] / part.height
    x_step, y_step = across * level.scale * x_zoom, down * level.scale * y_zoom
    to_part = np.array(
        [
            [x_step, 0, (window.x * across - part.x) * x_zoom + (x_step - 1) / 2],
            [0, y_step, (window.y * down - part.y) * y_zoom + (y_step - 1) / 2],
        ]
    )
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        pixels + tone.to_view[1], to_part, level.window[2:], flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
