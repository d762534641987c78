"""The segmentation guide: regions of like DINOv2 features, or of like colour and texture."""

import cv2
import numpy as np

from guided_fill.guides.texture import band_energies, resized_to_area
from guided_fill.stages import Stages

REGIONS = 5
"""Five corners of a simplex fit in four channels, each as far from the others: no two labels are closer by accident."""
_TOKEN, _TOKENS = 14, 256
_WORKING_AREA = 128 * 128
_STEP = 64.0
"""The distance between two regions' codes."""


def segmentation(picture: np.ndarray, stages: Stages) -> np.ndarray:
    with stages.running("segmentation", "built-in segmentation guide"):
        small = resized_to_area(picture, _WORKING_AREA)
        inference = stages.infer("dinov2", resized_to_area(picture, _TOKENS * _TOKEN**2, _TOKEN))
        features = inference.output if inference else colour_and_texture(picture, small)
        labels = _snapped(_memberships(features), small).argmax(2)
        return cv2.resize(region_codes()[labels], picture.shape[1::-1])


def region_codes() -> np.ndarray:
    """The corners of a regular simplex, one row per label."""
    helmert = np.array([[1] * k + [-k] + [0] * (REGIONS - 1 - k) for k in range(1, REGIONS)], np.float32)
    return 128 + (helmert / np.linalg.norm(helmert, axis=1, keepdims=True)).T * np.float32(_STEP / np.sqrt(2))


def colour_and_texture(picture: np.ndarray, small: np.ndarray) -> np.ndarray:
    lab = cv2.cvtColor(cv2.medianBlur(small, 5), cv2.COLOR_RGB2Lab) * np.array([0.5, 1.5, 1.5], np.float32)
    energies = cv2.merge([25 * np.log1p(band) for band in band_energies(picture, window=2)[:2]])
    return np.dstack([lab, cv2.resize(energies, small.shape[1::-1])])[1::3, 1::3]


def _memberships(features: np.ndarray) -> np.ndarray:
    """k-means, as one 0/1 map per region. It starts by splitting the widest cluster, so it needs no random numbers."""
    points = features.reshape(-1, features.shape[2])
    labels = np.zeros(len(points), np.intp)
    for count in range(2, REGIONS + 1):
        centres = _centres(points, labels, count)
        errors = np.square(points - centres[labels]).sum(1)
        widest = labels == np.bincount(labels, errors).argmax()
        outlier = np.argmax(errors * widest)
        direction = points[outlier] - centres[labels[outlier]]
        labels[widest & (np.einsum("nc,c->n", points - centres[labels], direction) > 0)] = count - 1
        for _ in range(3):
            centres = _centres(points, labels, count)
            labels = (np.square(centres).sum(1) - 2 * np.einsum("nc,kc->nk", points, centres)).argmin(1)
    return np.eye(REGIONS, dtype=np.float32)[labels].reshape(*features.shape[:2], REGIONS)


def _centres(points: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    members = (labels == np.arange(count)[:, None]).astype(np.float32)
    return np.einsum("kn,nc->kc", members, points) / np.maximum(members.sum(1, keepdims=True), 1)


def _snapped(memberships: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Move the blocky borders onto the picture's own edges: a region near by wins where its local colour fits best."""
    size, colours = picture.shape[1::-1], picture.astype(np.float32)
    cell_colours = cv2.resize(colours, memberships.shape[1::-1], interpolation=cv2.INTER_AREA)
    scores = []
    for member in np.moveaxis(memberships, 2, 0):
        sums = cv2.resize(cv2.GaussianBlur(np.dstack([cell_colours * member[..., None], member]), (3, 3), 0), size)
        presence = sums[..., 3] + 1e-6
        gap = np.square(colours - sums[..., :3] / presence[..., None])
        scores.append(presence / (gap[..., 0] + gap[..., 1] + gap[..., 2] + 300))
    return cv2.blur(np.dstack(scores), (3, 3))
