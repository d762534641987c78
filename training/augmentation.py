"""Variations on a training example."""

import cv2
import numpy as np

Example = dict[str, np.ndarray]
_PLANTED_SHARE = 0.2


def augmented(example: Example, rng: np.random.Generator) -> Example:
    """Mirroring, rotation, noise and JPEG. All of a hole's pictures get the same, so that its labels still hold."""
    example = _with_a_planted_fault(example, rng) if rng.random() < _PLANTED_SHARE else example
    pictures = np.concatenate([example["candidates"], example["coarse"][None], example["real"][None]])
    turns, step = int(rng.integers(4)) * (rng.random() < 0.4), rng.choice([-1, 1])
    pictures, mask = (np.rot90(a, turns, (1, 2))[:, :, ::step].copy() for a in (pictures, example["mask"][None]))
    if rng.random() < 0.3:
        grain = rng.normal(0, rng.uniform(0.5, 3), pictures.shape[1:]).astype(np.float32)
        pictures = np.clip(pictures + grain + 0.5, 0, 255).astype(np.uint8)
    if rng.random() < 0.3:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(80, 98))]
        for picture in pictures:
            picture[..., :3] = cv2.imdecode(cv2.imencode(".jpg", picture[..., :3], quality)[1], cv2.IMREAD_COLOR)
    return example | {"candidates": pictures[:-2], "coarse": pictures[-2], "real": pictures[-1], "mask": mask[0]}


def _with_a_planted_fault(example: Example, rng: np.random.Generator) -> Example:
    """The pipeline seldom makes a plainly blurred or discoloured fill, yet the curator must know one when it does."""
    candidates, scores = example["candidates"].copy(), example["scores"].copy()
    for victim in rng.choice(len(candidates), rng.integers(1, 4), replace=False):
        picture = candidates[victim].astype(np.float32)
        if rng.random() < 0.7:
            fault = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.9, 4)) * [1, 1, 1, rng.uniform(0.3, 1)]
        else:
            fault = picture + np.append(rng.choice([-1, 1]) * rng.uniform(12, 35) + rng.normal(0, 5, 3), 0)
        candidates[victim] = np.clip(picture + example["mask"][..., None] / 255 * (fault - picture) + 0.5, 0, 255)
        scores[victim, :3] *= 1.3
    return example | {"candidates": candidates, "scores": scores}
