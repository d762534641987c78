"""What a synthesis aims at besides patches that fit: guides, and a picture to follow."""

from typing import NamedTuple

import cv2
import numpy as np

from guided_fill.patchmatch.pyramid import TEXTURE, Level

_UNTRUSTED, _TRUSTED = 0.3, 0.7
"""A lead's sharpness against the fill's own: at the first it is ignored, and from the second on it counts in full."""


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
