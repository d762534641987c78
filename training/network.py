"""The curator's network: a shared backbone, a description of each candidate, and a head that judges pairs."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from benchmarks.score import resnet18

WIDTHS = (64, 64, 128, 256)
_INPUTS = 6
_LEARNT, _HIDDEN = 8, 48
_MEASURED = 6 * len(WIDTHS) + 7


def _pretrained(name: str, stride: int = 1, inputs: int | None = None) -> nn.Conv2d:
    """One of ResNet-18's convolutions. Extra input channels start at zero."""
    kernel, bias = resnet18()[name]
    layer = nn.Conv2d(inputs or kernel.shape[1], len(kernel), kernel.shape[2], stride, kernel.shape[2] // 2)
    layer.load_state_dict({"weight": F.pad(kernel, (0, 0, 0, 0, 0, layer.in_channels - kernel.shape[1])), "bias": bias})
    return layer


class _Block(nn.Module):
    def __init__(self, name: str, stride: int) -> None:
        super().__init__()
        self.first, self.second = _pretrained(f"{name}.conv1", stride), _pretrained(f"{name}.conv2")
        self.shortcut = _pretrained(f"{name}.downsample.0", stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu()) + self.shortcut(x)).relu()


class Backbone(nn.Module):
    """The stem and the first block of three stages of ResNet-18."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = _pretrained("conv1", 2, _INPUTS)
        self.blocks = nn.ModuleList(_Block(f"layer{stage}.0", min(stage, 2)) for stage in (1, 2, 3))

    def forward(self, pictures: Tensor, coarse: Tensor, mask: Tensor) -> list[Tensor]:
        """(n, 4, side, side) pictures, with the coarse crop and the mask that they share, all from 0 to 1."""
        colours, texture = (pictures[:, :3] - 0.45) / 0.225, pictures[:, 3:]
        extra = mask.expand_as(texture), 4 * texture - 1, 8 * (texture - coarse[:, 3:]) * mask
        x = torch.cat([colours, *extra], 1).contiguous(memory_format=torch.channels_last)
        maps = [F.max_pool2d(self.stem(x).relu(), 3, 2, 1)]
        for block in self.blocks:
            maps.append(block(maps[-1]))
        return [layer_map.float() for layer_map in maps]


def _mean_under(values: Tensor, weights: Tensor) -> Tensor:
    return (values * (weights / (weights.sum((2, 3), keepdim=True) + 1e-3))).sum((2, 3))


def _moments(features: Tensor, weights: Tensor) -> Tensor:
    """Each channel's mean and spread."""
    mean = _mean_under(features, weights)
    return torch.cat([mean, ((_mean_under(features.square(), weights) - mean.square()).relu() + 1e-4).sqrt()], 1)


def _log_gap(a: Tensor, b: Tensor) -> Tensor:
    return ((a - b).square().sum(1, keepdim=True) / (b.square().sum(1, keepdim=True) + 1e-3) + 1e-4).log()


class Curator(nn.Module):
    """Besides itself, a candidate is described by how far it is from its rivals, the coarse fill and the surroundings.

    The paper's curator has three million examples to learn such comparisons from. This one has a few thousand.
    """

    def __init__(self) -> None:
        super().__init__()
        self.backbone = Backbone()
        self.learnt = nn.Sequential(nn.Dropout(0.2), nn.Linear(2 * sum(WIDTHS), _LEARNT))
        self.realism = nn.Linear(_LEARNT, 1)
        self.describe = nn.Sequential(nn.Linear(2 * _MEASURED + _LEARNT, _HIDDEN), nn.Tanh())
        self.left, self.right = nn.Linear(_HIDDEN, _HIDDEN), nn.Linear(_HIDDEN, _HIDDEN, bias=False)
        self.verdict = nn.Linear(_HIDDEN, 3)

    def is_real(self, pictures: Tensor, coarse: Tensor, mask: Tensor) -> Tensor:
        """The first step of training: a logit for each picture."""
        pictures, coarse, mask = _as_floats(pictures, coarse, mask)
        maps = self.backbone(pictures, coarse, mask)
        moments = [_moments(features, _fitted(mask, features)) for features in maps]
        return self.realism(self.learnt(torch.cat(moments, 1)))[:, 0]

    def forward(self, candidates: Tensor, coarse: Tensor, mask: Tensor) -> Tensor:
        """From the uint8 arrays of `Crops` to (n, n, 3) logits of left, tie and right."""
        candidates, coarse, mask = _as_floats(candidates, coarse, mask)
        maps = self.backbone(torch.cat([coarse, candidates]), coarse, mask)
        with torch.autocast("cpu", enabled=False):
            return self.judge(*self.measure(maps, candidates, coarse, mask))

    def measure(self, maps: list[Tensor], candidates: Tensor, coarse: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        measured, moments = _pixel_measures(candidates, coarse, mask), []
        for features in maps:
            inside = _fitted(mask, features)
            around = F.max_pool2d(inside, 3, 1, 1) - inside.square()
            pooled, outside = _moments(features, inside), _moments(features[:1], around * (1 - inside))
            unit = features * (features.square().sum(1, keepdim=True) + 1e-3).rsqrt()
            for reference in (unit[:1], unit[1:].mean(0, keepdim=True)):
                measured.append(
                    (_mean_under((unit[1:] - reference).square().sum(1, keepdim=True), inside) + 1e-3).log()
                )
            measured += [_log_gap(pooled[1:], other) / 2 for other in (pooled[:1], pooled[1:].mean(0)[None], outside)]
            measured.append(8 * (pooled[1:].mean(1, keepdim=True) / outside.mean()).log())
            moments.append(pooled[1:])
        return torch.cat(measured, 1), torch.cat(moments, 1)

    def judge(self, measured: Tensor, moments: Tensor) -> Tensor:
        usual, learnt = measured.mean(0, keepdim=True), self.learnt(moments - moments.mean(0, keepdim=True))
        described = self.describe(torch.cat([3 * (measured - usual), 0.2 * usual.expand_as(measured), learnt], 1))
        return self.verdict(F.silu(self.left(described)[:, None] + self.right(described)[None]))


def _as_floats(pictures: Tensor, coarse: Tensor, mask: Tensor) -> tuple[Tensor, ...]:
    return tuple(x.permute(0, 3, 1, 2).float() / 255 for x in (pictures, coarse[None], mask[None, ..., None]))


def _fitted(mask: Tensor, features: Tensor) -> Tensor:
    return F.avg_pool2d(mask, int(mask.shape[2]) // int(features.shape[2]))


def _pixel_measures(candidates: Tensor, coarse: Tensor, mask: Tensor) -> list[Tensor]:
    """Gaps in local mean colour and texture, and whether the texture falls short or overshoots."""
    ours, theirs, inside = (F.avg_pool2d(x, 8) for x in (candidates, coarse, mask))
    measures = [40 * _mean_under(ours[:, 3:] - theirs[:, 3:], inside)]
    for reference in (theirs, ours.mean(0, keepdim=True), (theirs + ours.mean(0, keepdim=True)) / 2):
        gaps = _mean_under((ours - reference).abs(), inside)
        measures += [(gaps[:, :3].mean(1, keepdim=True) + 1e-3).log(), (gaps[:, 3:] + 1e-3).log()]
    return measures
