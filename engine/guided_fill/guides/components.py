"""Principal components."""

import cv2
import numpy as np


def principal_components(points: np.ndarray, count: int) -> np.ndarray:
    """The `count` unit vectors along which the rows of `points` vary most, padded with zeros if there are fewer."""
    axes = cv2.PCACompute(np.ascontiguousarray(points, np.float32), np.empty(0), maxComponents=count)[1]
    return np.pad(np.nan_to_num(axes), ((0, count - len(axes)), (0, 0)))
