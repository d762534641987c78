"""Auto-crop (section 4.3): what the curator sees of a region."""

from typing import NamedTuple

import cv2
import numpy as np

from guided_fill.geometry import Box
from guided_fill.patchmatch.pyramid import TEXTURE
from guided_fill.scene import Scene

SIDE = 160
HOLE_SHARE = 0.25


class Crops(NamedTuple):
    """uint8 squares of four channels, in the order of the network's inputs."""

    candidates: np.ndarray
    """(n, SIDE, SIDE, 4): RGB, and the texture lane, which foretells the contrast at full size."""
    coarse: np.ndarray
    """The coarse fill's RGB, and the texture lane that the surroundings suggest."""
    mask: np.ndarray
    """One channel."""


def crop_box(scene: Scene) -> Box:
    """In the preview: a square that is a quarter hole, or as much larger as it takes to hold all of the hole."""
    level = scene.preview
    side = round(np.sqrt(level.area / HOLE_SHARE))
    return level.window.square(side, Box.of(level.unknown.shape)).union(level.window)


def auto_crop(scene: Scene, coarse: np.ndarray, canvases: list[np.ndarray]) -> Crops:
    level, box = scene.preview, crop_box(scene)

    def cropped(canvas: np.ndarray) -> np.ndarray:
        return squared(level.bytes_with(canvas, box))

    expected = coarse.copy()
    expected[..., TEXTURE] = scene.expected_texture.lanes.get(level, 0)
    mask = np.zeros((box.height, box.width), np.uint8)
    mask[level.window.relative_to(box).slices] = level.missing
    return Crops(np.stack([cropped(canvas) for canvas in canvases]), cropped(level.restore(expected)), squared(mask))


def squared(picture: np.ndarray) -> np.ndarray:
    while min(picture.shape[:2]) >= 2 * SIDE:
        picture = cv2.resize(picture, None, fx=0.5, fy=0.5)
    return cv2.resize(picture, (SIDE, SIDE))
