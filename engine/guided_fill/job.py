"""One call's checked arguments."""

from dataclasses import dataclass

import numpy as np

from guided_fill.guides import Combination
from guided_fill.planning import Hole, Plan
from guided_fill.progress import Progress
from guided_fill.scene import Scene
from guided_fill.stages import Stages


@dataclass(frozen=True)
class Job:
    photo: np.ndarray
    plan: Plan
    combinations: list[Combination]
    seed: int
    rough: np.ndarray | None
    linear: bool
    stages: Stages
    progress: Progress

    def scene(self, hole: Hole, has_layout: bool) -> Scene:
        return Scene.cut(self.photo, self.plan, hole, self.plan.surroundings(hole, has_layout), self.linear)

    def rng(self, hole: Hole, *purpose: str) -> np.random.Generator:
        """Random numbers of their own for each piece of work, so that neither order nor threads change a pixel."""
        return np.random.default_rng([self.seed, *hole.box[2:], *" ".join(purpose).encode()])
