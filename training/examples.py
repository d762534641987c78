"""Examples for the curator: the pipeline's own candidates for random holes, scored against the untouched photo."""

import logging
import os
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image
from tqdm import tqdm

from benchmarks.cases import Case, load, photos_in, true_coarse
from benchmarks.holes import random_hole
from benchmarks.score import Yardstick
from guided_fill.atomic import replacing
from guided_fill.blending import blend
from guided_fill.candidates import full_size
from guided_fill.curation.crop import auto_crop, crop_box, squared
from guided_fill.guides import COMBINATIONS
from guided_fill.job import Job
from guided_fill.models import Networks
from guided_fill.patchmatch.pyramid import Level, Masks
from guided_fill.patchmatch.simd import LANES
from guided_fill.pipeline import candidates
from guided_fill.planning import Plan
from guided_fill.progress import silent
from guided_fill.scene import Scene
from guided_fill.stages import Stages
from guided_fill.tone import expand

_DEGRADED_SHARE = 0.35
_SMALLEST_HOLE, _LARGEST_HOLE = 40_000, 700_000


class Order(NamedTuple):
    photo: Path
    seed: int
    target: Path
    for_testing: bool


def make_examples(photos: Path, folder: Path, count: int, for_testing: bool = False) -> None:
    """About `count` files in `folder`, more from larger photos. Those that exist are kept, so a run can be resumed."""
    paths = photos_in(photos)
    weights = np.array([1 if for_testing else np.prod(Image.open(path).size) ** 0.75 for path in paths])
    shares = np.maximum(np.rint(count * weights / weights.sum()), 1).astype(int)
    folder.mkdir(parents=True, exist_ok=True)
    orders = [
        Order(path, seed, target, for_testing)
        for path, share in zip(paths, shares, strict=True)
        for seed in range(share)
        if not (target := folder / f"{path.stem}.{seed}.npz").exists()
    ]
    os.environ.update(NUMBA_NUM_THREADS="1", OMP_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")  # a process per core
    with ProcessPoolExecutor(mp_context=get_context("spawn"), initializer=logging.disable) as pool:
        list(tqdm(pool.map(_write_example, orders, chunksize=4), "examples", len(orders), disable=None))


def _write_example(order: Order) -> None:
    rng = np.random.default_rng([zlib.crc32(order.photo.stem.encode()), order.seed])
    case, rough = _loaded(order.photo), None
    if not (order.for_testing and order.photo.with_suffix(".mask.png").exists()):
        case = _with_random_hole(case, rng)
        rough = _degraded_truth(case, rng) if rng.random() < _DEGRADED_SHARE else None
    plan = Plan(case.mask, 0, None, None)
    job = Job(case.photo, plan, COMBINATIONS, order.seed, rough, False, Stages(Networks()), silent)
    scene = job.scene(plan.groups[0].holes[0], has_layout=True)
    coarse, drafts = candidates(job, scene)

    yardstick = Yardstick(case, *((12, 512) if order.for_testing else (4, 320)), precision=torch.bfloat16)
    scores, filled = [], case.photo.copy()
    for draft in drafts:
        blend(filled, full_size(scene, draft, rng, None))
        scores.append(yardstick.score(filled))
    with replacing(order.target) as file:
        np.savez(
            file,
            **auto_crop(scene, coarse.canvas, [draft.canvas for draft in drafts])._asdict(),
            real=_real_crop(case, scene),
            scores=np.array(scores, np.float32),
            match_costs=np.array([draft.field.costs.mean() for draft in drafts], np.float32),
            followed=coarse.invented,
        )


@lru_cache(1)
def _loaded(photo: Path) -> Case:
    return load(photo)


def _with_random_hole(case: Case, rng: np.random.Generator) -> Case:
    """One that is thick enough for the scorer's tiles."""
    while True:
        area = np.clip(case.mask.size * rng.uniform(0.03, 0.1), _SMALLEST_HOLE, _LARGEST_HOLE)
        mask = random_hole(case.mask.shape, area, rng)
        tiles = cv2.resize(mask, None, fx=1 / 64, fy=1 / 64, interpolation=cv2.INTER_AREA)
        if np.count_nonzero(tiles > 251) >= 3 and mask[128:-128, 128:-128].any():
            return case._replace(mask=mask)


def _degraded_truth(case: Case, rng: np.random.Generator) -> np.ndarray:
    """A stand-in for a neural fill: about right, but blurred and warped, and more so deep in the hole."""
    radius = rng.uniform(25, 45)
    side = round(max(case.mask.shape) * radius / cv2.distanceTransform(case.mask, cv2.DIST_L2, 3).max())
    small: np.ndarray = true_coarse(case, side=side).astype(np.float32)
    height, width = small.shape[:2]
    depth = cv2.distanceTransform(cv2.resize(case.mask, (width, height)), cv2.DIST_L2, 3)[..., None] / radius
    drift = cv2.resize(rng.normal(size=(height // 24 + 2, width // 24 + 2, 2)), (width, height)) * rng.uniform(2, 10)
    places = np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + drift * depth
    small = cv2.remap(small, places.astype(np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    for start, sigma in ((0.0, rng.uniform(0.5, 1.5)), (0.15, rng.uniform(1.5, 6))):
        small += np.clip((depth - start) * 3, 0, 1) * (cv2.GaussianBlur(small, (0, 0), sigma) - small)
    return small.round().astype(np.uint8)


def _real_crop(case: Case, scene: Scene) -> np.ndarray:
    """The untouched photo, as the curator would see it."""
    photo = case.photo[scene.box.slices]
    pixels = expand(photo, False, np.empty((*photo.shape[:2], LANES), np.uint8))
    masks = Masks(*np.zeros((3, *photo.shape[:2]), np.uint8))
    level = Level(pixels, scene.tone.to_view, masks, scene.levels[0].hole, 1)
    while level.scale < scene.preview.scale:
        level = level.halved()
    return squared(level.packed[crop_box(scene).slices][..., None].view(np.uint8))
