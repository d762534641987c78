"""One hole with its surroundings: a private copy of those pixels, with everything unknown blanked."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from guided_fill.geometry import Box
from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.bridging import bridged
from guided_fill.patchmatch.expected import ExpectedTexture
from guided_fill.patchmatch.lines import Lines, lines_across
from guided_fill.patchmatch.pyramid import Level, Masks, build_pyramid
from guided_fill.patchmatch.simd import LANES, padded_empty
from guided_fill.planning import Hole, Plan
from guided_fill.tone import Tone, expand, working_type

_PREVIEW_AREA = 90_000
_GAP = 128
"""Unknown pixels between the surroundings and a distant sampling area, so that it is a source but no context."""


@dataclass(frozen=True)
class Scene:
    hole: Hole
    box: Box
    """Where the surroundings lie in the photo."""
    frame: Box
    tone: Tone
    levels: list[Level]
    """From full size down to where the layout is decided."""
    _guesses: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def cut(cls, photo: np.ndarray, plan: Plan, hole: Hole, boxes: list[Box], linear: bool) -> "Scene":
        shape = max(box.height for box in boxes), sum(box.width + _GAP for box in boxes) - _GAP
        pixels = padded_empty((*shape, LANES), working_type(photo.dtype, linear))
        unknown, barred = np.full((2, *shape), 255, np.uint8)
        left = 0
        for box in boxes:
            place = Box(left, 0, box.width, box.height).slices
            unknown[place], barred[place] = plan.masks(box)
            with np.errstate(invalid="ignore"):  # NaN under the mask is harmless.
                expand(photo[box.slices], linear, pixels[place])
            left += box.width + _GAP
        cv2.bitwise_xor(pixels, pixels, dst=pixels, mask=unknown)
        tone = Tone.of(pixels, unknown, photo, linear)
        full_size = Level(pixels, tone.to_view, Masks(unknown, unknown, barred), hole.box.relative_to(boxes[0]), 1)
        return cls(hole, boxes[0], plan.frame, tone, build_pyramid(full_size))

    @cached_property
    def preview_level(self) -> int:
        """Where candidates are made and judged: about 1K for a camera photo (section 5.3)."""
        smaller = range(1, len(self.levels))
        return next((index for index in smaller if self.hole.area <= _PREVIEW_AREA * 4**index), len(smaller))

    @property
    def preview(self) -> Level:
        return self.levels[self.preview_level]

    def level_near(self, radius: float) -> int:
        """The level, no larger than the preview, at which the hole is about this deep."""
        indices = range(self.preview_level, len(self.levels))
        return min(indices, key=lambda index: abs(np.log(self.levels[index].radius / radius)))

    @cached_property
    def expected_texture(self) -> ExpectedTexture:
        return ExpectedTexture.of(self.levels[self.preview_level :], self.levels[self.level_near(14)])

    @cached_property
    def lines(self) -> dict[Level, Lines]:
        levels = self.levels[self.level_near(56) :] if tuning.current.lines else []
        return {level: lines_across(level) for level in levels}

    def first_guess(self, index: int) -> np.ndarray:
        """A new canvas of this level, with edges bridged across the hole."""
        if index not in self._guesses:
            level = self.levels[index]
            guess = bridged(level, tuning.current.bridging)
            if index + 1 < len(self.levels):
                # Stray rays differ from level to level, and true edges do not.
                guess += 0.5 * (level.enlarged(self.first_guess(index + 1), self.levels[index + 1]) - guess)
            self._guesses[index] = guess
        return self._guesses[index].copy()

    def native(self, canvas: np.ndarray) -> np.ndarray:
        """The hole's box of a full-size canvas, in the photo's own type and channels."""
        full_size = self.levels[0]
        return self.tone.native(canvas[full_size.hole.relative_to(full_size.window).slices])
