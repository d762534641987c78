"""Gives each group of holes the treatment that its size calls for."""

from dataclasses import replace
from functools import partial

import numpy as np

from guided_fill.blending import Piece
from guided_fill.candidates import full_size, recipe_for, synthesise, without_layout
from guided_fill.coarse import CoarseFill
from guided_fill.coarse.given import given_fill
from guided_fill.job import Job
from guided_fill.patchmatch.draft import Draft
from guided_fill.pipeline import ranked_candidates
from guided_fill.planning import Group, Hole
from guided_fill.progress import Progress
from guided_fill.result import Option
from guided_fill.scene import Scene
from guided_fill.threads import parallel_map

WITH_NETWORKS = 4
"""Only so many regions, the largest, go through the downloaded networks."""
WITH_CURATION = 32
"""And only so many get all their candidates."""


def fill_regions(job: Job) -> list[list[Option]]:
    """Each group's options, best first. The best is at full size already."""
    options = []
    for rank, group in enumerate(group for group in job.plan.groups if group.has_layout):
        job.stages.networks_allowed = rank < WITH_NETWORKS
        if rank == WITH_CURATION and len(job.combinations) > 1:
            job = replace(job, combinations=[("structure",)])
        options.append(_with_layout(job, *group.holes))
    return options + _thin(job, job.plan.groups[len(options) :])


def _with_layout(job: Job, hole: Hole) -> list[Option]:
    scene = job.scene(hole, has_layout=True)
    options = [
        Option(names, score, partial(scene.preview.picture, draft.canvas), _FullSize(job, scene, draft))
        for score, names, draft in ranked_candidates(job, scene)
    ]
    with job.stages.running("full size", "PatchMatch"):
        options[0].render(job.progress)
    return options


class _FullSize:
    """Renders a candidate once. It holds on to the scene, and to nothing of the caller's."""

    def __init__(self, job: Job, scene: Scene, draft: Draft) -> None:
        self._scene, self._draft, self._seed = scene, draft, job.rng(scene.hole, "full size").integers(2**63)
        self._pieces: list[Piece] = []

    def __call__(self, progress: Progress) -> list[Piece]:
        if not self._pieces:
            report = partial(progress, "full size")
            report(0.0)
            self._pieces = [full_size(self._scene, self._draft, np.random.default_rng(self._seed), report)]
            report(1.0)
        return self._pieces


def _thin(job: Job, groups: list[Group]) -> list[list[Option]]:
    """Dust and wires have no layout to guide or to choose between, so each gets one plain fill."""

    def filled(hole: Hole) -> tuple[Piece, np.ndarray]:
        scene, rng = job.scene(hole, has_layout=False), job.rng(hole)
        if job.rough is None:
            draft = without_layout(scene, rng)
        else:
            coarse = CoarseFill(given_fill(scene, job.rough), invented=True)
            draft = synthesise(scene, coarse, None, recipe_for((), coarse), rng)
        return full_size(scene, draft, rng, None), draft.level.picture(draft.canvas)

    def option(parts: list[tuple[Piece, np.ndarray]]) -> Option:
        pieces, preview = [piece for piece, _ in parts], parts[0][1]
        return Option((), 0.0, lambda: preview, lambda progress: pieces)

    if not groups:
        return []
    job.progress("full size", 0.0)
    with job.stages.running("full size", "PatchMatch"):
        holes = [hole for group in groups for hole in group.holes]
        done = iter(parallel_map(filled, holes, partial(job.progress, "full size")))
    job.progress("full size", 1.0)
    return [[option([next(done) for _ in group.holes])] for group in groups]
