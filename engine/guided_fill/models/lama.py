"""LaMa (Suvorov et al. 2022), the coarse fill."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from guided_fill.errors import ModelError
from guided_fill.models.tensors import evaluate

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

SIDE = 512


def infer(session: InferenceSession, rgb: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """uint8 512 x 512 x 3 and its hole, to float32 RGB in 0..255."""
    hole = hole[..., None] != 0
    blanked = np.where(hole, 0, rgb) / np.float32(255)
    return np.ascontiguousarray(evaluate(session, blanked, hole)[0].transpose(1, 2, 0).clip(0, 255))


def self_check(session: InferenceSession) -> None:
    """A small hole in a plain ochre wall must come back ochre, and the wall must stay as it was."""
    grain = np.random.default_rng(0).integers(-4, 5, (SIDE, SIDE, 1))
    wall = (np.array([190, 130, 60]) + grain).astype(np.uint8)
    hole = np.zeros((SIDE, SIDE), bool)
    hole[232:280, 232:280] = True
    error = np.abs(infer(session, wall, hole) - wall)
    if (outside := error[~hole].mean()) > 10:
        raise ModelError(f"it changed a plain wall round the hole by {outside:.0f} levels of 255")
    if (inside := error[hole].mean()) > 30:
        raise ModelError(f"its fill of a plain wall was off by {inside:.0f} levels of 255")
