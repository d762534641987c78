"""The depth guide: Depth Anything V2, or cues that need no network."""

import cv2
import numpy as np

from guided_fill.guides.texture import band_energies
from guided_fill.stages import Stages

_SPAN = 100
"""From far to near, in levels of colour."""


def depth(picture: np.ndarray, stages: Stages) -> np.ndarray:
    with stages.running("depth", "built-in depth guide"):
        inference = stages.infer("depth", picture)
        nearness = inference.output if inference else nearness_from_cues(picture)
        low, high = np.percentile(nearness[::4, ::4], [1, 99]).astype(np.float32)
        return np.clip((nearness - low) * (_SPAN / max(high - low, 1e-6)), 0, 255)[..., None]


def nearness_from_cues(picture: np.ndarray) -> np.ndarray:
    """Near things lie low in the frame, are in focus, and show coarse texture."""
    fine, middle, coarse = band_energies(picture, window=np.sqrt(picture.size / 3) / 40)
    focus = np.log((fine + 0.3) / (middle + 1))
    texture_scale = np.log(coarse + 1)
    height = np.linspace(0, 1, len(picture), dtype=np.float32)[:, None]
    return cv2.medianBlur(height + 0.3 * focus + 0.15 * texture_scale, 5)
