"""The distance of a fill from the untouched photo."""

from functools import cache

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from benchmarks import faults
from benchmarks.cases import Case
from benchmarks.figures import Scores
from guided_fill.geometry import Box

_TILE = 256
_MEAN, _SPREAD = np.array([0.485, 0.456, 0.406], np.float32), np.array([0.229, 0.224, 0.225], np.float32)


@cache
def resnet18() -> dict[str, tuple[torch.Tensor, torch.Tensor]]:
    """Each convolution's kernel and bias, with its batch norm folded in."""
    weights = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    folded = {}
    for key, kernel in weights.items():
        if kernel.ndim == 4:
            name = key.removesuffix(".weight")
            norm = name.replace("conv", "bn").replace("downsample.0", "downsample.1")
            scale = weights[f"{norm}.weight"] / (weights[f"{norm}.running_var"] + 1e-5).sqrt()
            bias = weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale
            folded[name] = (kernel * scale[:, None, None, None]).contiguous(memory_format=torch.channels_last), bias
    return folded


@torch.inference_mode()
def features(pictures: list[np.ndarray], precision: torch.dtype) -> list[torch.Tensor]:
    """The stem and first three stages of ResNet-18, for 8-bit RGB pictures of one size."""

    def layer(x: torch.Tensor, name: str, stride: int = 1) -> torch.Tensor:
        kernel, bias = (tensor.to(precision) for tensor in resnet18()[name])
        return F.conv2d(x, kernel, bias, stride, kernel.shape[-1] // 2)

    x = torch.from_numpy((np.stack(pictures) / np.float32(255) - _MEAN) / _SPREAD).permute(0, 3, 1, 2).to(precision)
    maps = [layer(x, "conv1", 2).relu_()]
    x = F.max_pool2d(maps[0], 3, 2, 1)
    for stage in (1, 2, 3):
        for block in (0, 1):
            name, stride = f"layer{stage}.{block}", 2 if stage > 1 and block == 0 else 1
            y = layer(layer(x, f"{name}.conv1", stride).relu_(), f"{name}.conv2")
            x = y.add_(layer(x, f"{name}.downsample.0", 2) if stride == 2 else x).relu_()
        maps.append(x)
    return [layer_map.float() for layer_map in maps]


class Yardstick:
    """Scores fills of one case. Fewer `tiles`, a smaller `side` and bfloat16 give a quicker, rougher reading."""

    def __init__(self, case: Case, tiles: int = 12, side: int = 512, precision: torch.dtype = torch.float32) -> None:
        mask, frame, self._side, self._precision = case.mask, Box.of(case.mask.shape), side, precision
        self._crop = case.box.padded(max(case.box[2:]) // 4).clipped(frame).slices
        self._small_mask = self._shrunk(mask)
        corners = np.argwhere(mask[_TILE // 2 : -_TILE // 2, _TILE // 2 : -_TILE // 2])
        chosen = corners[np.random.default_rng(0).integers(len(corners), size=tiles)]
        self._tiles = [Box(x, y, _TILE, _TILE).slices for y, x in chosen]
        # On the photo's own grid of 64 px tiles, with a spare one all round.
        self._near = case.box.shrunk(64).padded(1).enlarged(64).clipped(frame).slices
        self._mask = mask[self._near]
        self._full_tiles = _per_tile(self._mask) > 250
        self._faults = faults.Inspector(case.photo[self._near], self._mask)
        self._truth = self._readings(case.photo)

    def score(self, fill: np.ndarray) -> Scores:
        (true_maps, true_statistics, true_contrast, true_step), ours = self._truth, self._readings(fill)
        layouts, textures = [], []
        for a, b in zip(true_maps, ours[0], strict=True):
            inside = cv2.resize(self._small_mask, (a.shape[3], a.shape[2]), interpolation=cv2.INTER_AREA) / 255
            layouts.append(np.average((a - b).square().sum(1)[0].numpy(), weights=inside))
        for (mean_a, spread_a), (mean_b, spread_b) in zip(true_statistics, ours[1], strict=True):
            gap = ((mean_a - mean_b) ** 2 + (spread_a - spread_b) ** 2).sum(1)
            textures.append((gap / (spread_a**2 + spread_b**2).sum(1)).mean().item())
        ratios = np.log2(ours[2] / true_contrast)
        figures = np.mean(layouts), np.mean(textures), np.abs(ratios).mean(), max(ours[3] - true_step, 0)
        return Scores(*map(float, (*figures, 2 ** ratios.mean(), *self._faults.inspect(fill[self._near]))))

    def _readings(self, picture: np.ndarray) -> tuple[list, list, np.ndarray, float]:
        maps = [F.normalize(m, dim=1) for m in features([self._shrunk(picture)], self._precision)]
        statistics = [_mean_and_spread(m) for m in features([picture[tile] for tile in self._tiles], self._precision)]
        near = picture[self._near]
        contrast = _per_tile(faults.fine_contrast(near))[self._full_tiles] + 0.5
        return maps, statistics, contrast, _step_across_edge(near, self._mask)

    def _shrunk(self, picture: np.ndarray) -> np.ndarray:
        scale = self._side / max(picture[self._crop].shape[:2])
        return cv2.resize(picture[self._crop], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _mean_and_spread(maps: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    values = maps.permute(0, 2, 3, 1).flatten(1, 2)
    mean = values.mean(1)
    return mean, ((values - mean[:, None]).square_().sum(1) / (values.shape[1] - 1)).sqrt()


def _per_tile(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values.astype(np.float32), None, fx=1 / 64, fy=1 / 64, interpolation=cv2.INTER_AREA)


def _step_across_edge(picture: np.ndarray, mask: np.ndarray) -> float:
    steps = []
    for values, hole in ((picture, mask), (picture.swapaxes(0, 1), mask.T)):
        crossing = np.nonzero(hole[1:] != hole[:-1])
        steps.append(np.abs(values[1:][crossing].astype(int) - values[:-1][crossing]))
    return float(np.concatenate(steps).mean())
