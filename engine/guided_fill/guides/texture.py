"""Local contrast at several scales, which the built-in guides are made from."""

from itertools import pairwise

import cv2
import numpy as np


def band_energies(picture: np.ndarray, window: float) -> list[np.ndarray]:
    """The mean absolute contrast round each pixel in three octaves, finest first."""
    gray = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    blurs = [gray] + [cv2.GaussianBlur(gray, (0, 0), sigma) for sigma in (0.8, 1.6, 3.2)]
    side = 2 * int(window) + 1
    bands = (cv2.absdiff(finer, coarser) for finer, coarser in pairwise(blurs))
    return [np.maximum(cv2.blur(cv2.blur(band, (side, side)), (side, side)), 0) for band in bands]


def resized_to_area(picture: np.ndarray, area: int, multiple: int = 1) -> np.ndarray:
    """The picture with about this many pixels and sides that are multiples of `multiple`."""
    height, width = picture.shape[:2]
    scale = np.sqrt(area / (height * width)) / multiple
    size = max(round(width * scale), 2) * multiple, max(round(height * scale), 2) * multiple
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA if area < height * width else cv2.INTER_CUBIC)
