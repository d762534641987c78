"""What each guide combination and each part of the synthesis is worth, on a folder of photos."""

import argparse
import logging
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

import guided_fill
from benchmarks.cases import Case, load, photos_in
from benchmarks.compare import print_table
from benchmarks.score import Yardstick
from guided_fill.guides import COMBINATIONS
from guided_fill.patchmatch import tuning
from training.labels import main_error

CHANGES: dict[str, dict[str, Any]] = {
    "everything": {},
    "no texture lane": {"texture_weight": 1e-3, "texture_hold": 0},
    "no expected texture": {"texture_hold": 0},
    "no bridging or lines": {"bridging": 0, "lines": False},
    "no lines": {"lines": False},
    "no mirrors": {"mirrors": False},
    "no gain or bias": {"max_bias": 0, "max_gain": 1},
    "no limit on tint": {"tint": 1},
    "no usage surcharge": {"usage": 0},
    "no travel surcharge": {"travel": (0, 0)},
    "no confidence": {"confidence": 1},
    "no narrow last vote": {"last_spread": 2},
    "no join": {"join": False},
    "no even shading": {"even_shading": False},
    "no early stop": {"settled": 0},
    "four times the search": {"sweeps": 4},
}


def combinations(cases: list[Case], yardsticks: list[Yardstick]) -> None:
    scores, picks = np.empty((len(cases), len(COMBINATIONS), 8)), []
    for row, case, yardstick in zip(scores, cases, yardsticks, strict=True):
        candidates = guided_fill.fill(case.blanked(), case.mask, grow=0).candidates
        picks.append(COMBINATIONS.index(candidates[0].guides))
        for candidate in candidates:
            row[COMBINATIONS.index(candidate.guides)] = yardstick.score(candidate.render())
    rows = {", ".join(names) or "none": scores[:, index].mean(0) for index, names in enumerate(COMBINATIONS)}
    chosen = {"the curator's pick": picks, "the best in hindsight": main_error(scores).argmin(1)}
    print_table(rows | {name: scores[np.arange(len(cases)), pick].mean(0) for name, pick in chosen.items()})


def parts(cases: list[Case], yardsticks: list[Yardstick], seeds: int) -> None:
    usual, rows = tuning.current, {}
    for name, changes in CHANGES.items():
        tuning.current, readings = replace(usual, **changes), []
        for case, yardstick in zip(cases, yardsticks, strict=True):
            for seed in range(seeds):
                started = time.perf_counter()
                image = guided_fill.fill(case.photo, case.mask, guides=["structure"], grow=0, seed=seed).image
                seconds = time.perf_counter() - started
                readings.append((*yardstick.score(image), seconds))
        rows[name] = np.mean(readings, axis=0)
    tuning.current = usual
    print_table(dict(rows), "seconds")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--bfloat16", action="store_true", help="score faster, on a CPU that has this type")
    options = parser.parse_args()
    logging.disable()
    cases = [load(path) for path in photos_in(options.photos)]
    yardsticks = [Yardstick(case, precision=torch.bfloat16 if options.bfloat16 else torch.float32) for case in cases]
    combinations(cases, yardsticks)
    print()
    parts(cases, yardsticks, options.seeds)


if __name__ == "__main__":
    main()
