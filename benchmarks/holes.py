"""Random holes like those of the paper's section 3: half free-form strokes, half the outlines of objects."""

import cv2
import numpy as np


def stroke(rng: np.random.Generator) -> np.ndarray:
    """A brush stroke, on a 1024 px square."""
    mask, point, heading = np.zeros((1024, 1024), np.uint8), np.array([512.0, 512.0]), rng.uniform(0, 2 * np.pi)
    brush = int(rng.integers(50, 90))
    for _ in range(rng.integers(1, 5)):
        heading += rng.uniform(-2.2, 2.2)
        end = np.clip(point + rng.uniform(100, 220) * np.array([np.cos(heading), np.sin(heading)]), brush, 1024 - brush)
        cv2.line(mask, tuple(map(int, point)), tuple(map(int, end)), 255, brush)
        point = end
    return mask


def blob(rng: np.random.Generator) -> np.ndarray:
    """A lumpy, stretched disc, on a 1024 px square."""
    angle = np.linspace(0, 2 * np.pi, 360, endpoint=False)
    lumps = np.sum([rng.uniform(0, 0.35 / n) * np.cos(n * angle + rng.uniform(0, 7)) for n in range(2, 8)], axis=0)
    outline = np.stack([np.cos(angle), np.sin(angle)], 1) * (1 + lumps[:, None]) * rng.uniform(180, 300, 2) + 512
    return cv2.fillPoly(np.zeros((1024, 1024), np.uint8), [outline.astype(np.int32)], 255)


def random_hole(shape: tuple[int, ...], area: float, rng: np.random.Generator) -> np.ndarray:
    """A 0/255 mask of about `area` pixels, somewhere in a picture of this shape."""
    while True:
        hole = (stroke if rng.random() < 0.5 else blob)(rng)
        x, y, width, height = cv2.boundingRect(hole)
        scale = np.sqrt(area / np.count_nonzero(hole))
        hole = cv2.resize(hole[y : y + height, x : x + width], None, fx=scale, fy=scale) > 127
        spare = np.array(shape[:2]) - hole.shape
        if spare.min() > 0:
            break
    y, x = (spare * rng.beta(2.5, 2.5, 2)).astype(int)
    mask = np.zeros(shape[:2], np.uint8)
    mask[y : y + hole.shape[0], x : x + hole.shape[1]] = hole * 255
    return mask
