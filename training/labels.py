"""Metric labels: which of two candidates is nearer the untouched photo."""

import zlib
from pathlib import Path

import numpy as np

from benchmarks.figures import Scores

TIE_MARGIN, CLEAR_MARGIN = 0.02, 0.1
_VALIDATION_SHARE = 0.15


def main_error(scores: np.ndarray) -> np.ndarray:
    """The mean over layout, texture and detail of a candidate's ratio to the average candidate."""
    return np.mean([_over_average(scores[..., figure]) for figure in range(3)], axis=0)


def _over_average(values: np.ndarray) -> np.ndarray:
    return (values + 1e-6) / (values + 1e-6).mean(-1, keepdims=True)


def error(scores: np.ndarray) -> np.ndarray:
    """With the faults that feature distances miss, or the curator would learn to like smooth fills."""
    steps, repeats, edge = (scores[..., Scores._fields.index(name)] for name in ("steps", "repeats", "edge"))
    # Broken structure is the fault that shows most, yet it moves layout by only a few percent.
    structure = 0.5 * _over_average(scores[..., 0])
    return (
        main_error(scores) + structure + 0.1 * _over_average(steps + 1) + 0.1 * repeats + 0.15 * np.abs(np.log2(edge))
    )


def gaps(scores: np.ndarray) -> np.ndarray:
    """By how much the left of each pair is worse than the right."""
    errors = error(scores)
    return errors[..., :, None] - errors[..., None, :]


def pair_labels(scores: np.ndarray) -> np.ndarray:
    """The curator's LEFT, TIE or RIGHT."""
    return np.digitize(gaps(scores), [-TIE_MARGIN, TIE_MARGIN])


def photo_of(example: Path) -> str:
    return example.stem.rpartition(".")[0]


def split(folder: Path) -> tuple[list[Path], list[Path]]:
    """Training and validation examples. All of a photo's holes fall on one side."""
    examples = sorted(folder.glob("*.npz"))
    photos = sorted({photo_of(path) for path in examples}, key=lambda name: zlib.crc32(name.encode()))
    held = set(photos[: max(round(_VALIDATION_SHARE * len(photos)), 1)])
    return [e for e in examples if photo_of(e) not in held], [e for e in examples if photo_of(e) in held]
