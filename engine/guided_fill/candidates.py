"""One candidate: a guided fill at preview size."""

from typing import NamedTuple

import numpy as np

from guided_fill.coarse import CoarseFill
from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.bridging import bridged
from guided_fill.patchmatch.draft import Draft
from guided_fill.patchmatch.synthesis import Guidance, Lead, Synthesis
from guided_fill.scene import Scene


class Recipe(NamedTuple):
    radius: float
    strength: float
    own_start: bool = False


def synthesise(scene: Scene, coarse: CoarseFill, guidance: Guidance | None, recipe: Recipe, rng: np.random.Generator) -> Draft:
    start = scene.level_near(recipe.radius)
    level, lead = scene.levels[start], Lead(scene.preview, coarse.canvas, recipe.strength)
    canvas = lead.at(level)
    if recipe.own_start:
        canvas = bridged(level, tuning.current.decisiveness)
    else:
        canvas[..., 3] = bridged(level, 1)[..., 3]
    synthesis = Synthesis(rng, guidance, lead if recipe.strength else None)
    return synthesis.carry(synthesis.start(level, canvas), scene.levels[scene.preview_level : start])
