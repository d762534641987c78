"""EXIF orientations: between the pixels as stored and as shown."""

import cv2
import numpy as np

# Orientation: whether to transpose, then OpenCV's flip (1 left to right, 0 top to bottom, -1 both).
_STEPS = {2: (False, 1), 3: (False, -1), 4: (False, 0), 5: (True, None), 6: (True, 1), 7: (True, -1), 8: (True, 0)}


def shown(stored: np.ndarray, orientation: int) -> np.ndarray:
    transpose, flip = _STEPS.get(orientation, (False, None))
    pixels = cv2.transpose(stored) if transpose else stored
    pixels = pixels if flip is None else cv2.flip(pixels, flip)
    return pixels if pixels.ndim == 3 else pixels[..., None]


def stored(pixels: np.ndarray, orientation: int) -> np.ndarray:
    return shown(pixels, {6: 8, 8: 6}.get(orientation, orientation))  # the other six undo themselves
