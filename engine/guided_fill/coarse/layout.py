"""The built-in coarse fill: what several quick patch fills agree on."""

import numpy as np

from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.bridging import bridged
from guided_fill.patchmatch.synthesis import Lead, Synthesis
from guided_fill.scene import Scene
from guided_fill.threads import parallel_map

_START_RADII = (14, 7)


def layout_fill(scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """Each quick fill is one plausible guess with its own accidents. Their mean keeps the structure and drops those."""
    settings, levels = tuning.current, scene.levels
    common, starts = scene.level_near(settings.mid_radius), [scene.level_near(radius) for radius in _START_RADII]
    guesses = {start: bridged(levels[start], settings.decisiveness) for start in set(starts)}

    def quick_fill(job: tuple[int, np.random.Generator]) -> np.ndarray:
        start, synthesis = starts[job[0] % len(starts)], Synthesis(job[1])
        return synthesis.carry(synthesis.start(levels[start], guesses[start].copy()), levels[common:start]).canvas

    lead = Lead(levels[common], np.mean(parallel_map(quick_fill, enumerate(rng.spawn(settings.layouts))), axis=0))
    synthesis, start = Synthesis(rng, lead=lead), starts[0]
    draft = synthesis.start(levels[start], lead.at(levels[start]))
    return synthesis.carry(draft, levels[scene.preview_level : start]).canvas
