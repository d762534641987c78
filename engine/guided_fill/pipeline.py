"""The paper's Figure 2."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from guided_fill.blending import Piece
from guided_fill.coarse import coarse_fill
from guided_fill.guides import GUIDES, Combination, guidance
from guided_fill.patchmatch.bridging import bridged
from guided_fill.patchmatch.synthesis import Synthesis
from guided_fill.candidates import *
from guided_fill.planning import Plan
from guided_fill.progress import Progress
from guided_fill.result import Option
from guided_fill.scene import Scene
from guided_fill.stages import Stages
from guided_fill.threads import parallel_map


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


def fill_groups(job: Job) -> list[list[Option]]:
    return [fill_group(job, group) for group in job.plan.groups]


def fill_group(job, group):
    rng = np.random.default_rng(job.seed)
    scenes = [
        Scene.cut(job.photo, job.plan, h, job.plan.surroundings(h, group.has_layout), job.linear) for h in group.holes
    ]
    if not group.has_layout:
        pieces = []
        for scene in scenes:
            level = scene.levels[-1]
            draft = Synthesis(rng).start(level, bridged(level, 1.7))
            draft = Synthesis(rng).carry(draft, scene.levels[:-1])
            pieces.append(Piece(scene.hole, scene.native(draft.canvas)))
        job.progress("full size", 1.0)
        return [Option((), 0.0, draft.level.picture(draft.canvas), lambda progress: pieces)]
    (scene,) = scenes
    job.progress("coarse fill", 0.0)
    coarse = coarse_fill(scene, job.rough, rng, job.stages)
    job.progress("guides", 0.0)
    picture = cv2.pyrDown(scene.preview.picture(coarse.canvas))
    maps = {n: GUIDES[n](picture, job.stages) for n in GUIDES if any(n in c for c in job.combinations)}

    def candidate(names):
        rng, level, g = np.random.default_rng(job.seed), scene.levels[-1], guidance(maps, names)
        draft = synthesise(scene, coarse, g, Recipe(14, 0.5), rng)

        @cache
        def render():
            full = Synthesis(rng).carry(draft, scene.levels[: scene.preview_level])
            return [Piece(scene.hole, scene.native(full.canvas))]

        return Option(
            names, -float(draft.field.costs.mean()), draft.level.picture(draft.canvas), lambda progress: render()
        )

    with job.stages.running("candidates", "guided PatchMatch"):
        options = parallel_map(candidate, job.combinations, lambda done: job.progress("candidates", done))
    options.sort(key=lambda option: -option.score)
    job.progress("full size", 0.0)
    options[0].render(job.progress)
    job.progress("full size", 1.0)
    return options
