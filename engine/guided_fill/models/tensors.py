"""What the networks' pre- and post-processing share."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from guided_fill.errors import ModelError

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

PATCH = 14  # pixels on a side of a vision transformer's token
IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


def imagenet_normalised(rgb: np.ndarray) -> np.ndarray:
    return (rgb / np.float32(255) - IMAGENET_MEAN) / IMAGENET_SPREAD


def evaluate(session: InferenceSession, *pictures: np.ndarray) -> np.ndarray:
    """Feed H x W x C pictures to the session's inputs, in order, and return its finite output."""
    batches = (np.ascontiguousarray(picture.transpose(2, 0, 1)[None], np.float32) for picture in pictures)
    (output,) = session.run(None, dict(zip((tensor.name for tensor in session.get_inputs()), batches, strict=True)))
    if not np.isfinite(output).all():
        raise ModelError("it returned values that are not finite")
    return output
