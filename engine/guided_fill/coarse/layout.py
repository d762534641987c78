"""The built-in coarse fill: what several quick patch fills agree on."""

import numpy as np

from guided_fill.patchmatch.aims import Lead
from guided_fill.patchmatch.synthesis import Synthesis
from guided_fill.scene import Scene
from guided_fill.threads import parallel_map

_START_RADII = (14, 7, 14, 7)
_COMMON_RADIUS = 28


def layout_fill(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """Each quick fill is one plausible guess with its own accidents. Their mean keeps the structure and drops those."""
    levels, texture = scene.levels, scene.expected_texture
    common, starts = scene.level_near(_COMMON_RADIUS), [scene.level_near(radius) for radius in _START_RADII]
    guesses = [scene.first_guess(start) for start in starts]  # here, or two threads would bridge the same level

    def quick_fill(job: tuple[int, np.ndarray, np.random.Generator]) -> np.ndarray:
        start, guess, own_rng = job
        synthesis = Synthesis(own_rng, texture=texture, lines=scene.lines)
        return synthesis.carry(synthesis.start(levels[start], guess), levels[common:start]).canvas

    fills = parallel_map(quick_fill, zip(starts, guesses, rng.spawn(len(starts)), strict=True))
    lead = Lead(levels[common], np.mean(fills, axis=0))
    synthesis, start = Synthesis(rng, lead=lead, texture=texture, lines=scene.lines), starts[0]
    draft = synthesis.start(levels[start], lead.at(levels[start]).canvas)
    return synthesis.carry(draft, levels[scene.preview_level : start]).canvas
