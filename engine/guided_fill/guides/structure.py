"""The structure guide: relative total variation (Xu et al. 2012), which keeps outlines and flattens texture."""

import cv2
import numpy as np

from guided_fill.compiled import kernel
from guided_fill.stages import Stages

STRENGTH = 0.01
SIGMAS = (3.0, 1.5, 0.75)
"""The window within which texture cancels out, for each reweighting."""
_SHARPNESS, _EPSILON = 0.02, 1e-3
_SPLITS = (0.8, 0.2)


def structure(picture: np.ndarray, stages: Stages) -> np.ndarray:
    with stages.running("structure", "relative total variation"):
        return relative_total_variation(picture)


def relative_total_variation(picture: np.ndarray) -> np.ndarray:
    original = smooth = picture.astype(np.float32)
    for sigma in SIGMAS:
        smooth = solve(original, *link_weights(smooth, sigma))
    return smooth


def link_weights(picture: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """How strongly each pixel is tied to the one below and the one to its right (equations 8 to 12)."""
    mean_of_colours = np.full((1, 3), 1 / (3 * 255), np.float32)
    blurred = cv2.GaussianBlur(picture, (0, 0), sigma)

    def change(values: np.ndarray, axis: int) -> np.ndarray:
        step = np.array([[0, -1, 1]], np.float32)
        return cv2.transform(np.abs(cv2.filter2D(values, -1, step if axis else step.T)), mean_of_colours)

    total = np.maximum(np.sqrt(change(picture, 0) ** 2 + change(picture, 1) ** 2), _SHARPNESS)
    down, across = (STRENGTH / 2 / (total * np.maximum(change(blurred, axis), _EPSILON)) for axis in (0, 1))
    down[-1], across[:, -1] = 0, 0
    return down, across


def solve(picture: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """Equation 15, approximately: exact solves along columns and rows in turn (Min et al. 2014)."""
    smooth, across = picture.copy(), cv2.transpose(across)
    for share in _SPLITS:
        for links in (down, across):
            _solve_columns(smooth, links * np.float32(share), np.empty_like(links))
            smooth = cv2.transpose(smooth)
    return smooth


@kernel
def _solve_columns(values: np.ndarray, links: np.ndarray, carried: np.ndarray) -> None:
    """The tridiagonal algorithm, in place, on every column at once."""
    height, width = links.shape
    one = np.float32(1)
    for x in range(width):
        carried[0, x] = links[0, x] / (one + links[0, x])
        for lane in range(3):
            values[0, x, lane] /= one + links[0, x]
    for y in range(1, height):
        for x in range(width):
            above = links[y - 1, x]
            pivot = one / (one + links[y, x] + above * (one - carried[y - 1, x]))
            carried[y, x] = links[y, x] * pivot
            for lane in range(3):
                values[y, x, lane] = (values[y, x, lane] + above * values[y - 1, x, lane]) * pivot
    for y in range(height - 2, -1, -1):
        for x in range(width):
            for lane in range(3):
                values[y, x, lane] += carried[y, x] * values[y + 1, x, lane]
