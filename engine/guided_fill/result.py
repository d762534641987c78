"""What a fill returns."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from guided_fill.blending import Piece, blend, copied
from guided_fill.geometry import Box
from guided_fill.progress import Progress, silent
from guided_fill.stages import Stage


@dataclass(frozen=True)
class Option:
    """One way to fill one region."""

    guides: tuple[str, ...]
    score: float
    preview: Callable[[], np.ndarray]
    render: Callable[[Progress], list[Piece]]


@dataclass(frozen=True)
class Photo:
    """The caller's photo as it was at the call, and the way back to the form that it came in."""

    pixels: np.ndarray
    in_callers_form: Callable[[np.ndarray], Any]
    has_channel_axis: bool


class Candidate:
    """One fill of the whole photo: an option for each region."""

    def __init__(self, photo: Photo, options: list[Option], shown: Option) -> None:
        self._photo, self._options, self._shown = photo, options, shown
        self.guides, self.score = shown.guides, shown.score

    def __repr__(self) -> str:
        return f"Candidate(guides={self.guides}, score={self.score:.3f})"

    @cached_property
    def preview(self) -> np.ndarray:
        """The hole and its surroundings, small and as 8-bit RGB."""
        return self._shown.preview()

    def pieces(self, progress: Progress | None = None) -> list[Piece]:
        """The full-size fill of each hole, unblended and read-only."""
        pieces = [piece for option in self._options for piece in option.render(progress or silent)]
        return pieces if self._photo.has_channel_axis else [Piece(hole, pixels[..., 0]) for hole, pixels in pieces]

    def render(self, progress: Progress | None = None) -> Any:
        """The photo with this candidate blended in."""
        pieces, pixels = self.pieces(progress), copied(self._photo.pixels)
        for piece in pieces:
            blend(pixels, piece)
        return self._photo.in_callers_form(pixels)


class Region:
    """A group of nearby holes. Its candidates take the first choice in every other region."""

    def __init__(self, photo: Photo, options: list[list[Option]], index: int, box: Box) -> None:
        self._photo, self._options, self._index, self.box = photo, options, index, box

    def __repr__(self) -> str:
        return f"Region({self.box})"

    @cached_property
    def candidates(self) -> list[Candidate]:
        before, after = (
            [best for best, *_ in part] for part in (self._options[: self._index], self._options[self._index + 1 :])
        )
        return [Candidate(self._photo, [*before, option, *after], option) for option in self._options[self._index]]


class Result:
    def __init__(self, photo: Photo, options: list[list[Option]], boxes: list[Box], stages: dict[str, Stage]) -> None:
        self._photo = photo
        self.regions = [Region(photo, options, index, box) for index, box in enumerate(boxes)]
        self.box = reduce(Box.union, boxes)
        self.stages = stages
        ranks = ([own[min(rank, len(own) - 1)] for own in options] for rank in range(len(options[0])))
        self.candidates = [Candidate(photo, chosen, chosen[0]) for chosen in ranks]
        self._best = self.candidates[0]

    def __repr__(self) -> str:
        return f"Result({self.box}, {len(self.regions)} regions, {len(self.candidates)} candidates)"

    @cached_property
    def image(self) -> Any:
        """The photo with the best candidate blended in."""
        return self._best.render()

    @cached_property
    def layer(self) -> np.ndarray:
        """The fill alone, within `box`. It is the photo's own pixels where `mask` is zero."""
        layer = copied(self._photo.pixels[self.box.slices])
        layer = layer if self._photo.has_channel_axis else layer[..., 0]
        for piece in self._best.pieces():
            inside = piece.hole.mask > 0
            layer[piece.box.relative_to(self.box).slices][inside] = piece.pixels[inside]
        return layer

    @cached_property
    def mask(self) -> np.ndarray:
        """The grown mask within `box`, as floats from 0 to 1."""
        mask = np.zeros((self.box.height, self.box.width), np.float32)
        for piece in self._best.pieces():
            mask[piece.box.relative_to(self.box).slices] += piece.mask
        return mask
