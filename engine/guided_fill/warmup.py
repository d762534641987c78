"""Compiles every kernel ahead of the first fill."""

import numpy as np

from guided_fill.api import fill
from guided_fill.arrays import WHITE


def compile_kernels() -> None:
    """Kernels differ only by the photo's type and by whether there are guides, so three small fills reach them all."""
    noise = np.random.default_rng(0).random((128, 128, 3))
    mask = np.zeros(noise.shape[:2], bool)
    mask[40:88, 40:88] = True
    for dtype, white in WHITE.items():
        fill((noise * white).astype(dtype), mask, models="builtin")
