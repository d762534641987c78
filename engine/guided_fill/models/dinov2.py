"""DINOv2-small (Oquab et al. 2023), whose features the segmentation guide groups into regions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from guided_fill.errors import ModelError
from guided_fill.models.tensors import PATCH, evaluate, imagenet_normalised

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# The first features of the test card's first and last patch, from the publisher's PyTorch model.
KNOWN_ANSWER = np.array([[1.838, -0.350, 1.426, -3.524, 2.466, -1.838], [1.077, 2.658, 0.304, -3.509, 3.440, -2.793]])


def infer(session: InferenceSession, rgb: np.ndarray) -> np.ndarray:
    """uint8 H x W x 3, with sides that are multiples of 14, to float32 H/14 x W/14 x 384."""
    return evaluate(session, imagenet_normalised(rgb))[1:].reshape(rgb.shape[0] // PATCH, rgb.shape[1] // PATCH, -1)


def self_check(session: InferenceSession) -> None:
    features = infer(session, card())[[0, -1], [0, -1], : KNOWN_ANSWER.shape[1]]
    if (error := np.abs(features - KNOWN_ANSWER).max()) > 0.15:  # leaves room for a GPU's shorter floats
        raise ModelError(f"its features of a test card were off by {error:.2f}")


def card() -> np.ndarray:
    y, x = np.mgrid[: 6 * PATCH, : 8 * PATCH]
    return np.dstack([2 * x, 3 * y, 200 * ((x // 10 + y // 10) % 2)]).astype(np.uint8)
