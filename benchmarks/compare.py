"""Our fills beside the peers' on a folder of photos: scores, times and a contact sheet."""

import argparse
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import guided_fill
from benchmarks import sheet
from benchmarks.cases import Case, load, photos_in, true_coarse
from benchmarks.figures import Scores
from benchmarks.peers import PEERS, on_a_crop
from benchmarks.score import Yardstick
from guided_fill.coarse import coarse_fill
from guided_fill.geometry import Box
from guided_fill.models import Networks
from guided_fill.planning import Plan
from guided_fill.scene import Scene
from guided_fill.stages import Stages

Method = Callable[[Case, np.ndarray], np.ndarray]
"""From a case and its blanked photo to the filled photo."""


def ours(case: Case, blanked: np.ndarray, blur: float | None = None, **options: object) -> np.ndarray:
    coarse = None if blur is None else true_coarse(case, blur)
    return guided_fill.fill(blanked, case.mask, grow=0, coarse=coarse, **options).image  # type: ignore[arg-type]


def upscaled_coarse_fill(case: Case, blanked: np.ndarray) -> np.ndarray:
    """The paper's baseline: the coarse fill alone, enlarged."""
    plan = Plan(case.mask, 0, None, None)
    for (hole,) in (group.holes for group in plan.groups if group.has_layout):
        scene = Scene.cut(blanked, plan, hole, plan.surroundings(hole, has_layout=True), linear=False)
        small = scene.preview.picture(coarse_fill(scene, None, np.random.default_rng(0), Stages(Networks())).canvas)
        large = cv2.resize(small, None, fx=scene.preview.scale, fy=scene.preview.scale, interpolation=cv2.INTER_CUBIC)
        cv2.copyTo(large[scene.levels[0].hole.slices], hole.mask, blanked[hole.box.slices])
    return blanked


def peer(name: str, margin: float, case: Case, blanked: np.ndarray) -> np.ndarray:
    crop = case.box.padded(int(margin * np.sqrt(np.count_nonzero(case.mask)))).clipped(Box.of(case.mask.shape))
    return on_a_crop(PEERS[name], blanked, case.mask, crop)


OURS: dict[str, Method] = {"defaults": ours, "structure only": partial(ours, guides=["structure"], models="builtin")}
REFERENCES: dict[str, Method] = {
    "no guides": partial(ours, guides=[], models="builtin"),
    "upscaled coarse fill": upscaled_coarse_fill,
    "ceiling: true coarse": partial(ours, blur=0),
    "ceiling: blurred true coarse": partial(ours, blur=3),
}


def print_table(rows: dict[str, Iterable[float]], *more_columns: str) -> None:
    columns = (*Scores._fields, *more_columns)
    print("| |", *(f"{column} |" for column in columns), "\n|---|" + "---|" * len(columns))
    for name, row in rows.items():
        print(f"| {name} |", *(f"{value:.3f} |" for value in row), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.compare", description=__doc__)
    parser.add_argument("photos", type=Path, help="a photo without a NAME.mask.png gets a random hole")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["pypatchmatch", "gmic"])
    parser.add_argument("--margin", type=float, default=0.35, help="the peers' context, by the root of the hole's area")
    parser.add_argument("--hole", type=float, metavar="MP", help="random holes of this size instead of the masks")
    parser.add_argument("--references", action="store_true", help="also a baseline and two ceilings")
    parser.add_argument("--sheet", type=Path, default=Path("contact-sheet.jpg"))
    options = parser.parse_args()
    logging.disable()  # the stages are named once, below

    shown = OURS | {name: partial(peer, name, options.margin) for name in options.peers}
    methods = shown | (REFERENCES if options.references else {})
    photos, readings, rows = photos_in(options.photos), defaultdict(list), []
    warm_up = load(photos[-1], 0.1)
    stages = guided_fill.fill(warm_up.photo, warm_up.mask).stages
    print("Stages:", ", ".join(f"{stage.implementation} ({stage.device})" for stage in stages.values()))
    for case in (load(path, options.hole) for path in photos):
        fills, seconds = {}, {}
        for name, method in methods.items():
            blanked, started = case.blanked(), time.perf_counter()
            fills[name] = method(case, blanked)
            seconds[name] = time.perf_counter() - started
        yardstick = Yardstick(case)
        for name, picture in fills.items():
            readings[name].append((*yardstick.score(picture), seconds[name]))
        pictures = {case.name: case.photo, "hole": case.blanked()} | {name: fills[name] for name in shown}
        rows.append(np.hstack([sheet.column(case, picture, title) for title, picture in pictures.items()]))

    means = {name: np.mean(values, axis=0) for name, values in readings.items()}
    print_table(dict(means), "seconds")
    if options.peers:
        fastest = min(means[name][-1] for name in options.peers)
        best = np.min([means[name][:3] for name in options.peers], axis=0)
        for name in OURS:
            print(f"{name}: {fastest / means[name][-1]:.1f} times the fastest peer's speed;", end=" ")
            print("layout, texture and detail over the best peer's:", (means[name][:3] / best).round(2))
    Image.fromarray(np.vstack(rows)).save(options.sheet, quality=92)


if __name__ == "__main__":
    main()
