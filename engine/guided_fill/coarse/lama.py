"""LaMa at 512 px, on a square round the hole."""

import cv2
import numpy as np

from guided_fill.geometry import Box
from guided_fill.models.lama import SIDE
from guided_fill.scene import Scene
from guided_fill.stages import Stages


def lama_fill(scene: Scene, stages: Stages) -> np.ndarray | None:
    """None if LaMa cannot be had."""
    level = scene.preview
    # A wide margin, since LaMa smears where a hole is deep in its own pixels.
    side = max(level.window[2:]) + round(np.sqrt(level.area))
    square = level.window.square(side, Box.of(level.unknown.shape))
    canvas = level.blank_canvas()
    scale = SIDE / max(square[2:])
    size = max(round(square.width * scale), 1), max(round(square.height * scale), 1)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    picture = cv2.resize(level.picture(canvas)[square.slices], size, interpolation=method)
    touched = cv2.resize(level.unknown[square.slices].astype(np.float32), size, interpolation=method) > 0
    hole = cv2.dilate(touched.view(np.uint8), np.ones((3, 3), np.uint8))
    # The mask is mirrored with the picture, or the padding would show LaMa a blanked hole as content.
    picture, hole = (
        cv2.copyMakeBorder(a, 0, SIDE - size[1], 0, SIDE - size[0], cv2.BORDER_REFLECT) for a in (picture, hole)
    )
    inference = stages.infer("lama", picture, hole > 0)
    if inference is None:
        return None
    method = cv2.INTER_CUBIC if scale < 1 else cv2.INTER_AREA
    filled = cv2.resize(inference.output[: size[1], : size[0]], square[2:], interpolation=method)
    canvas[..., :3] = filled[level.window.relative_to(square).slices]
    return canvas
