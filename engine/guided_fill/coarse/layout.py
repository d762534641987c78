"""The built-in coarse fill."""

import numpy as np

from guided_fill.patchmatch import starts
from guided_fill.patchmatch.synthesis import begin, descend, refine
from guided_fill.scene import Scene


def layout_fill(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    level = scene.levels[-1]
    draft = refine(begin(level, starts.bridged(level), rng), None, rng, first=True)
    return descend(draft, scene.levels[scene.preview_level : -1], None, rng).canvas
