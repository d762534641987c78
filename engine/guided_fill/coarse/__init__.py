"""The coarse fill, which decides the layout: the caller's own, LaMa's, or the built-in one.

Each is a float canvas of the scene's preview level: RGB in view units, over that level's window.
"""

from typing import NamedTuple

import numpy as np

from guided_fill.coarse.given import given_fill
from guided_fill.coarse.lama import lama_fill
from guided_fill.coarse.layout import layout_fill
from guided_fill.scene import Scene
from guided_fill.stages import Stages


class CoarseFill(NamedTuple):
    canvas: np.ndarray
    invented: bool
    """Whether it may hold things that patches alone would not arrive at, and so has to be followed."""


def coarse_fill(scene: Scene, rough: np.ndarray | None, rng: np.random.Generator, stages: Stages) -> CoarseFill:
    with stages.running("coarse", "built-in layout fill" if rough is None else "given"):
        canvas = lama_fill(scene, stages) if rough is None else given_fill(scene, rough)
        return CoarseFill(layout_fill(scene, rng), False) if canvas is None else CoarseFill(canvas, True)
