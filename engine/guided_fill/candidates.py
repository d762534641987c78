"""One candidate: a guided fill at preview size, and its way to full size (section 5.3)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from guided_fill.blending import Piece
from guided_fill.coarse import CoarseFill
from guided_fill.guides import Combination
from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.aims import Guidance, Lead
from guided_fill.patchmatch.draft import Draft
from guided_fill.patchmatch.pyramid import TEXTURE
from guided_fill.patchmatch.shading import even_out
from guided_fill.patchmatch.synthesis import Synthesis
from guided_fill.scene import Scene


class Recipe(NamedTuple):
    """What varies between candidates besides their guides and their random numbers."""

    radius: float
    """The hole's depth, in pixels, at the level where the synthesis starts."""
    strength: float
    """How closely the coarse fill is followed. At 0 it is not even the start."""
    texture_share: float = 1.0
    """How far the surroundings, rather than the coarse fill, decide the amount of texture."""


_RECIPES: dict[Combination, tuple[Recipe, Recipe]] = {
    (): (Recipe(14, 0), Recipe(14, 1, 0.4)),
    ("structure",): (Recipe(14, 0.5), Recipe(28, 1, 0.4)),
    ("depth",): (Recipe(7, 0), Recipe(7, 1, 0.7)),
    ("segmentation",): (Recipe(10, 0), Recipe(14, 1, 1)),
    ("structure", "depth"): (Recipe(28, 0.5), Recipe(56, 1, 0.4)),
    ("structure", "segmentation"): (Recipe(7, 0.25), Recipe(14, 0.6, 0.7)),
    ("depth", "segmentation"): (Recipe(14, 0), Recipe(7, 1, 0.3)),
    ("structure", "depth", "segmentation"): (Recipe(56, 0.5), Recipe(28, 1, 1)),
}
"""After the built-in coarse fill, which is only one more patch fill, and after one that is worth following closely."""


def recipe_for(names: Combination, coarse: CoarseFill) -> Recipe:
    return _RECIPES[names][coarse.invented]


def synthesise(
    scene: Scene, coarse: CoarseFill, guidance: Guidance | None, recipe: Recipe, rng: np.random.Generator
) -> Draft:
    start, texture = scene.level_near(recipe.radius), scene.expected_texture
    level = scene.levels[start]
    lead = Lead(scene.preview, coarse.canvas, recipe.strength) if recipe.strength else None
    canvas = lead.at(level).canvas if lead else scene.first_guess(start)
    if coarse.invented:  # It has only colours. At full size the fourth lane is alpha.
        canvas[..., TEXTURE] = texture.lanes[level] if level.scale > 1 else level.blank_canvas()[..., TEXTURE]
    synthesis = Synthesis(rng, guidance, lead, texture, recipe.texture_share, {} if coarse.invented else scene.lines)
    draft = synthesis.carry(synthesis.start(level, canvas), scene.levels[scene.preview_level : start])
    if tuning.current.even_shading:
        even_out(draft.canvas, draft.level, largest=20 if coarse.invented else 80)
    return draft


def without_layout(scene: Scene, rng: np.random.Generator) -> Draft:
    """Dust or a piece of wire, which patches reach across at once. This draft is at full size."""
    synthesis, (*larger, smallest) = Synthesis(rng, brief=True), scene.levels
    return synthesis.carry(synthesis.start(smallest, scene.first_guess(len(larger))), larger)


def full_size(scene: Scene, draft: Draft, rng: np.random.Generator, report: Callable[[float], object] | None) -> Piece:
    """The draft's own match field, carried up. The guides have done their work by now."""
    larger = scene.levels[: scene.levels.index(draft.level)]
    pixels = scene.native(Synthesis(rng).carry(draft, larger, report).canvas)
    pixels.flags.writeable = False
    return Piece(scene.hole, pixels)
