"""How much texture a hole should hold, to judge by its surroundings. Left alone, a fill drifts to flat patches."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from guided_fill.compiled import kernel
from guided_fill.patchmatch.bridging import bridged_values
from guided_fill.patchmatch.pyramid import TEXTURE, Level, contrast_of, texture_lane

_CONTRAST_POWER = 0.75
"""Interpolating this power of the contrast predicts hidden texture best: between its mean and its geometric mean."""
_BINS, _BIN_WIDTH = 16, 16


class ExpectedTexture(NamedTuple):
    lanes: dict[Level, np.ndarray]
    """The texture lane over each level's window."""
    usual: dict[Level, np.ndarray]
    """By colour bin: the least and the most texture that the photo usually has with that colour."""

    @classmethod
    def of(cls, levels: Sequence[Level], small: Level) -> "ExpectedTexture":
        """For those of `levels` that have the lane. They are all bridged at once, at the size of `small`."""
        levels = [level for level in levels if level.scale > 1]
        if not levels:
            return cls({}, {})
        maps = np.dstack([_contrast_map(level, small) for level in levels])
        maps[small.window.slices] = bridged_values(small, maps[small.window.slices], 0.9)
        lanes = {}
        for level, contrast in zip(levels, np.moveaxis(maps, 2, 0), strict=True):
            lane = texture_lane(contrast ** (1 / _CONTRAST_POWER))
            lanes[level] = cv2.resize(lane, level.unknown.shape[::-1])[level.window.slices]
        return cls(lanes, {level: _usual_by_colour(level) for level in levels})

    def hold(self, canvas: np.ndarray, level: Level, firmness: float) -> None:
        """Correct the lane's local mean, within what suits each pixel's colour: sky beside a ridge stays smooth."""
        if level in self.lanes:
            side = 2 * round(level.radius / 6) + 1
            gap = cv2.blur((self.lanes[level] - canvas[..., TEXTURE]) * (level.missing > 0), (side, side))
            _push(canvas, level.missing, gap * np.float32(firmness), self.usual[level])


def _contrast_map(level: Level, small: Level) -> np.ndarray:
    known = (level.unknown == 0).astype(np.float32)
    contrast = contrast_of(level.pixels[..., TEXTURE]) ** np.float32(_CONTRAST_POWER) * known
    contrast, known = (
        cv2.resize(a, small.unknown.shape[::-1], interpolation=cv2.INTER_AREA) for a in (contrast, known)
    )
    return (contrast + 1e-6) / (known + 1e-6)


def _usual_by_colour(level: Level) -> np.ndarray:
    step = max(int(np.sqrt(level.unknown.size) / 128), 1)
    known = level.packed[::step, ::step][level.unknown[::step, ::step] == 0][:, None].view(np.uint8)
    bins = np.ravel_multi_index(tuple(known.T[:TEXTURE] // _BIN_WIDTH), (_BINS,) * 3)
    texture = known[:, TEXTURE].astype(float)
    # A colour that the photo lacks gets a little of every texture.
    count, total, squares = (
        np.bincount(bins, texture**power, _BINS**3) + 0.1 * prior for power, prior in enumerate((1, 128, 2 * 128**2))
    )
    mean = total / count
    reach = np.sqrt(np.maximum(squares / count - mean**2, 0))
    return np.stack([mean - reach, mean + reach], -1).astype(np.float32)


@kernel
def _push(canvas: np.ndarray, missing: np.ndarray, pushes: np.ndarray, usual: np.ndarray) -> None:
    for y in range(missing.shape[0]):
        for x in range(missing.shape[1]):
            if missing[y, x]:
                colour, own = 0, canvas[y, x, TEXTURE]
                for lane in range(TEXTURE):
                    colour = colour * _BINS + min(max(int(canvas[y, x, lane]) // _BIN_WIDTH, 0), _BINS - 1)
                least, most = min(usual[colour, 0], own), max(usual[colour, 1], own)
                canvas[y, x, TEXTURE] = min(max(own + pushes[y, x], least), most)
