"""The paper's Figure 2, for one region: coarse fill, guides, candidates, curation."""

from guided_fill.candidates import recipe_for, synthesise
from guided_fill.coarse import CoarseFill, coarse_fill
from guided_fill.curation import curate
from guided_fill.guides import Combination, guidance, guide_maps
from guided_fill.job import Job
from guided_fill.patchmatch.draft import Draft
from guided_fill.scene import Scene
from guided_fill.threads import parallel_map


def ranked_candidates(job: Job, scene: Scene) -> list[tuple[float, Combination, Draft]]:
    """Best first, at preview size. Only those that are asked for go on to full size (section 5.3)."""
    coarse, drafts = candidates(job, scene)
    scores = [0.0]
    if len(drafts) > 1:
        job.progress("curation", 0.0)
        with job.stages.running("curation", "pairwise curator"):
            scores = curate(scene, coarse.canvas, drafts)  # section 4.3
    return sorted(zip(scores, job.combinations, drafts, strict=True), key=lambda entry: -entry[0])


def candidates(job: Job, scene: Scene) -> tuple[CoarseFill, list[Draft]]:
    job.progress("coarse fill", 0.0)
    coarse = coarse_fill(scene, job.rough, job.rng(scene.hole, "coarse"), job.stages)

    job.progress("guides", 0.0)
    maps = guide_maps(scene.preview.picture(coarse.canvas), job.combinations, job.stages)  # section 4.2

    def guided_patchmatch(names: Combination) -> Draft:  # section 4.1
        return synthesise(scene, coarse, guidance(maps, names), recipe_for(names, coarse), job.rng(scene.hole, *names))

    job.progress("candidates", 0.0)
    with job.stages.running("candidates", "guided PatchMatch"):
        return coarse, parallel_map(guided_patchmatch, job.combinations, lambda done: job.progress("candidates", done))
