"""Depth Anything V2 Small (Yang et al. 2024), the depth guide."""

from __future__ import annotations

from typing import TYPE_CHECKING

import cv2
import numpy as np

from guided_fill.errors import ModelError
from guided_fill.models.tensors import PATCH, evaluate, imagenet_normalised

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

LONG_SIDE = 518  # the size it was trained at


def infer(session: InferenceSession, rgb: np.ndarray) -> np.ndarray:
    """uint8 H x W x 3 to float32 H x W: larger is nearer, on an arbitrary scale."""
    height, width = rgb.shape[:2]
    scale = LONG_SIDE / max(height, width)
    rows, columns = (
        fixed if isinstance(fixed, int) else max(1, round(side * scale / PATCH)) * PATCH  # one export is always square
        for fixed, side in zip(session.get_inputs()[0].shape[2:], (height, width), strict=True)
    )
    resized = cv2.resize(rgb, (columns, rows), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    return cv2.resize(evaluate(session, imagenet_normalised(resized))[0], (width, height))


def self_check(session: InferenceSession) -> None:
    """On a tiled floor under a blue sky, the tiles at our feet must be nearer than the far ones and the sky."""
    nearness = infer(session, tiled_floor())
    sky, far, near = np.median(nearness[:100]), np.median(nearness[175:205]), np.median(nearness[350:])
    if not near - max(far, sky) > 0.1 * np.ptp(nearness):
        raise ModelError(f"it put near ground at {near:.3g}, far ground at {far:.3g} and the sky at {sky:.3g}")


def tiled_floor() -> np.ndarray:
    """A scene with every cue to distance: perspective, shrinking texture, haze and a horizon."""
    y, x = np.mgrid[-160:232:0.5, -259:259:0.5]
    distance = 600 / np.maximum(y, 1)
    is_light = (np.floor(distance * 2) + np.floor(x * distance / 220)) % 2 == 0
    tiles = np.where(is_light[..., None], [205, 165, 115], [125, 80, 45])
    haze = 1 - np.exp(-distance / 25)[..., None]
    horizon = np.array([190, 210, 235])
    sky = horizon + y[..., None] / 160 * [110, 70, 10]
    scene = np.where(y[..., None] > 0, tiles + haze * (horizon - tiles), sky)
    return cv2.resize(scene.astype(np.uint8), (518, 392), interpolation=cv2.INTER_AREA)
