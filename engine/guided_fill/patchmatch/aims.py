"""What a synthesis aims at besides patches that fit: guides, a picture to follow, and an amount of texture."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from guided_fill.patchmatch.bridging import bridged_values
from guided_fill.patchmatch.pyramid import TEXTURE, Level, contrast_of, texture_lane

_UNTRUSTED, _TRUSTED = 0.3, 0.7
"""A lead's sharpness against the fill's own: at the first it is ignored, and from the second on it counts in full."""
_CONTRAST_POWER = 0.75
"""Interpolating this power of the contrast predicts hidden texture best: between its mean and its geometric mean."""


class Guidance(NamedTuple):
    """Channels that are matched besides colour, and stay as they are in the hole."""

    channels: np.ndarray
    """uint8 with four channels, covering the scene at any size."""
    weight: float
    """Of one of these channels, against one of colour."""


class Lead(NamedTuple):
    """A picture of the hole for the synthesis to stay near."""

    level: Level
    canvas: np.ndarray
    strength: float = 1.0

    def at(self, level: Level) -> "Lead":
        """The same picture at this level, which is its own or a smaller one."""
        whole = level.window.enlarged(level.scale // self.level.scale)
        ours = self.level.window.relative_to(whole)
        margins = ours.y, whole.height - ours.bottom, ours.x, whole.width - ours.right
        padded = cv2.copyMakeBorder(self.canvas, *margins, cv2.BORDER_REPLICATE)
        canvas = level.restore(cv2.resize(padded, level.window[2:], interpolation=cv2.INTER_AREA))
        return Lead(level, canvas, self.strength)

    def pull(self, canvas: np.ndarray) -> None:
        """Move a canvas's colours towards the lead, unless that is too blurred at this size to say anything."""
        theirs, ours = (
            sum(cv2.mean(np.abs(cv2.Laplacian(picture, -1)), self.level.missing)[:TEXTURE])
            for picture in (self.canvas, canvas)
        )
        share = self.strength * np.interp(theirs / (ours + 1e-6), [_UNTRUSTED, _TRUSTED], [0, 1])
        texture = canvas[..., TEXTURE].copy()
        cv2.addWeighted(canvas, 1 - share, self.canvas, share, 0, dst=canvas)
        canvas[..., TEXTURE] = texture


class ExpectedTexture(NamedTuple):
    """The texture lane as the hole's surroundings suggest it. Left alone, a fill drifts to flat patches."""

    lanes: dict[Level, np.ndarray]
    """Over each level's window."""

    @classmethod
    def of(cls, levels: Sequence[Level], small: Level) -> "ExpectedTexture":
        """For those of `levels` that have the lane. They are all bridged at once, at the size of `small`."""
        levels = [level for level in levels if level.scale > 1]
        if not levels:
            return cls({})
        maps = np.dstack([_contrast_map(level, small) for level in levels])
        maps[small.window.slices] = bridged_values(small, maps[small.window.slices], 0.9)
        lanes = {}
        for level, contrast in zip(levels, np.moveaxis(maps, 2, 0), strict=True):
            lane = texture_lane(contrast ** (1 / _CONTRAST_POWER))
            lanes[level] = cv2.resize(lane, level.unknown.shape[::-1])[level.window.slices]
        return cls(lanes)

    def hold(self, canvas: np.ndarray, level: Level, firmness: float) -> None:
        """Correct the lane's local mean, and leave its detail, which belongs to the patches' own shapes."""
        if level in self.lanes:
            inside, side = level.missing > 0, 2 * round(level.radius / 6) + 1
            gap = cv2.blur((self.lanes[level] - canvas[..., TEXTURE]) * inside, (side, side))
            canvas[..., TEXTURE] += gap * (inside * np.float32(firmness))


def _contrast_map(level: Level, small: Level) -> np.ndarray:
    known = (level.unknown == 0).astype(np.float32)
    contrast = contrast_of(level.pixels[..., TEXTURE]) ** np.float32(_CONTRAST_POWER) * known
    contrast, known = (cv2.resize(a, small.unknown.shape[::-1], interpolation=cv2.INTER_AREA) for a in (contrast, known))
    return (contrast + 1e-6) / (known + 1e-6)
