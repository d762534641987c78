"""What a synthesis aims at besides patches that fit: guides, and a picture to follow."""

from typing import NamedTuple

import cv2
import numpy as np

from guided_fill.patchmatch.pyramid import TEXTURE, Level

_UNTRUSTED, _TRUSTED = 0.3, 0.7
"""A lead's sharpness over the fill's: its detail is ignored at the first, and counts in full at the second."""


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
        """Move a canvas's colours towards the lead. Where that is blurred at this size, only its broad shapes count."""
        theirs, ours = (
            sum(cv2.mean(np.abs(cv2.Laplacian(picture, -1)), self.level.missing)[:TEXTURE])
            for picture in (self.canvas, canvas)
        )
        trust = np.interp(theirs / (ours + 1e-6), [_UNTRUSTED, _TRUSTED], [0, 1])
        gap = self.canvas - canvas
        if trust < 1:
            gap = cv2.addWeighted(gap, trust, cv2.GaussianBlur(gap, (0, 0), 3), (1 - trust) / 2, 0)
        gap[..., TEXTURE] = 0
        cv2.scaleAdd(gap, self.strength, canvas, dst=canvas)
        self.level.restore(canvas)
