"""Warm times and peak memory of `fill` through `result.image`, for many kinds of job made from one photo."""

import argparse
import logging
import os
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

import guided_fill
from benchmarks.cases import read_rgb
from benchmarks.holes import random_hole
from guided_fill.patchmatch import search, synthesis
from guided_fill.patchmatch.methods import METHODS
from guided_fill.patchmatch.nearest import plain_energy, random_field

Job = tuple[str, np.ndarray, np.ndarray, dict[str, Any]]


def resized(photo: np.ndarray, megapixels: float) -> np.ndarray:
    """Repeated rather than enlarged, so that the detail stays a camera's."""
    height, width = round(np.sqrt(megapixels * 1e6 / 1.5)), round(np.sqrt(megapixels * 1e6 * 1.5))
    more = max(height - photo.shape[0], 0), max(width - photo.shape[1], 0)
    return cv2.copyMakeBorder(photo, 0, more[0], 0, more[1], cv2.BORDER_REFLECT)[:height, :width].copy()


def hole(photo: np.ndarray, megapixels: float) -> np.ndarray:
    return random_hole(photo.shape, megapixels * 1e6, np.random.default_rng(3))


def spots(photo: np.ndarray, centres: Any, radius: int) -> np.ndarray:
    """`centres` are shares of the width and the height."""
    mask = np.zeros(photo.shape[:2], np.uint8)
    for centre in centres:
        cv2.circle(mask, np.multiply(centre, mask.shape[::-1]).astype(int).tolist(), radius, 255, -1)
    return mask


def jobs(original: np.ndarray) -> Iterator[Job]:
    photo, rng = resized(original, 12), np.random.default_rng(0)
    yield "12 MP, a 2.3 MP hole", photo, hole(photo, 2.3), {}
    yield "12 MP, a 0.23 MP hole", photo, hole(photo, 0.23), {}
    mask = hole(photo, 0.6)
    yield "12 MP, a 0.6 MP hole", photo, mask, {}
    yield "the same, 16-bit", photo * np.uint16(257), mask, {}
    yield "the same, linear float", (photo / np.float32(255)) ** 2.2, mask, {"linear": True}
    yield "the same, gray", photo[..., 1].copy(), mask, {}
    yield "the same, sampling the whole frame", photo, mask, {"source": np.ones_like(mask)}
    yield "12 MP, 20 holes of 200 px", photo, spots(photo, (np.argwhere(np.ones((5, 4))) + 0.5) / (5, 4), 100), {}
    photo = resized(original, 24)
    yield "24 MP, a dust spot", photo, spots(photo, [(0.5, 0.5)], 12), {}
    yield "24 MP, a wire across the frame", photo, cv2.line(spots(photo, [], 0), (0, 900), (6000, 2500), 255, 14), {}
    photo = resized(original, 60)
    yield "60 MP, 40 px holes in two corners", photo, spots(photo, [(0.01, 0.01), (0.99, 0.99)], 20), {}
    yield "60 MP, 2,000 dust spots", photo, spots(photo, rng.random((2000, 2)), 8), {}
    yield "60 MP, 16-bit, a 6 MP hole", photo * np.uint16(257), hole(photo, 6), {}


def seconds(job: Job, repeats: int = 5) -> float:
    """The median."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        guided_fill.fill(job[1], job[2], **job[3]).image  # noqa: B018
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def extra_gigabytes(job: Job) -> float:
    """The peak of all arrays, less the output. OpenCV's and onnxruntime's own scratch space is not seen."""
    tracemalloc.start()
    output = guided_fill.fill(job[1], job[2], **job[3]).image
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak - output.nbytes) / 1e9


def profile(job: Job) -> dict[str, float]:
    """Seconds by stage, and the search's own count and time."""
    efforts = []

    def counting(*arguments: Any) -> search.Effort:
        started, effort = time.perf_counter(), search.iterate(*arguments)
        efforts.append((effort.distances, time.perf_counter() - started))
        return effort

    with patch.object(synthesis, "iterate", counting):
        started, result = time.perf_counter(), guided_fill.fill(job[1], job[2])
        result.image  # noqa: B018
    total, (distances, searching) = time.perf_counter() - started, np.sum(efforts, axis=0)
    stages = {name: stage.seconds for name, stage in result.stages.items()}
    rest = total - sum(stages.values())
    return {"total": total, **stages, "rest": rest, "of which search": searching, "million distances": distances / 1e6}


def nanoseconds_per_distance(photo: np.ndarray) -> float:
    """The search's limit: plain distances, in a database that fits the cache."""
    query, database, rng = photo[:64, :64], photo[64:160, :96], np.random.default_rng(0)
    energy, sweep = plain_energy(query, database, 7), next(METHODS["patchmatch"](query, database, 7, rng))
    field, times = random_field(58 * 58, 1, energy.tolls.shape, rng), []
    for seed in range(10):
        started, effort = time.perf_counter(), search.iterate(field, energy, sweep, seed)
        times.append((time.perf_counter() - started) / effort.distances)
    return 1e9 * min(times)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("photo", type=Path)
    parser.add_argument("--one-thread", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    logging.disable()
    photo = read_rgb(options.photo)
    first = next(jobs(photo))
    seconds(first, 1)
    if options.one_thread:
        median = sorted((profile(first) for _ in range(5)), key=lambda figures: figures["total"])[2]
        print(f"\n{first[0]}, on one thread:", ", ".join(f"{name} {value:.3f}" for name, value in median.items()))
        print(f"One distance in the cache: {nanoseconds_per_distance(photo):.0f} ns")
        return
    print("| Job | Seconds | GB beyond input and output |\n|---|---|---|")
    for job in jobs(photo):
        print(f"| {job[0]} | {seconds(job):.3f} | {extra_gigabytes(job):.2f} |", flush=True)
    one_thread = os.environ | {"NUMBA_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    subprocess.run(
        [sys.executable, "-m", "benchmarks.speed", options.photo, "--one-thread"], env=one_thread, check=True
    )


if __name__ == "__main__":
    main()
