"""A scene at halving sizes, with what the search and the vote need at each."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import cv2
import numpy as np

from guided_fill.compiled import kernel
from guided_fill.geometry import Box
from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.graph import Graph, scan_lines
from guided_fill.patchmatch.search import FORBIDDEN
from guided_fill.patchmatch.simd import LANES, PATCH, padded_empty
from guided_fill.threads import in_bands

UNIT = np.array([[1] * LANES, [0] * LANES], np.float32)
TEXTURE = 3
"""The lane that follows the colours."""
_TEXTURE_ZERO = 0.6
_TEXTURE_KEPT = 0.7
"""How much of a level's texture lane comes from the larger levels."""
_COARSEST_RADIUS = 9
_SMALL_AREA = 10_000
_PATCH_SQUARE = np.ones((PATCH, PATCH), np.uint8)
_F = np.float32


@dataclass(frozen=True)
class Grid:
    """The patches that touch the hole, on a stride."""

    rows: np.ndarray
    columns: np.ndarray
    nodes: np.ndarray
    """The node at each crossing that has one."""
    graphs: tuple[Graph, Graph]

    @property
    def corners(self) -> np.ndarray:
        return self.graphs[0].corners


class Masks(NamedTuple):
    """uint8 maps of a level, with 255 for yes."""

    unknown: np.ndarray
    """The pixel has to be synthesised."""
    partial: np.ndarray
    """Some of it is unknown at full size."""
    barred: np.ndarray
    """It may not be copied."""


class Level:
    """One size of the scene.

    Synthesis works in *view units*, in which the scene spans about 0 to 255, on a float canvas that covers `window`.
    At full size `pixels` keep the photo's own type and the fourth lane is alpha. At smaller sizes they are in view
    units, and the fourth lane tells how much texture was lost in shrinking (Newson et al. 2017).
    """

    def __init__(self, pixels: np.ndarray, to_view: np.ndarray, masks: Masks, hole: Box, scale: int) -> None:
        self.pixels, self.masks, self.hole, self.scale = pixels, masks, hole, scale
        self.to_view = to_view
        """Each lane's factor and offset."""
        self.unknown = masks.unknown
        self.window = hole.padded(PATCH - 1).clipped(Box.of(pixels.shape))
        self.missing = np.ascontiguousarray(self.unknown[self.window.slices])
        self.area = cv2.countNonZero(self.missing)
        self.step = next(step for step in tuning.current.schedule if self.area <= step.area)

    @cached_property
    def tolls(self) -> np.ndarray:
        return np.ascontiguousarray(_touched(self.masks.barred))

    @cached_property
    def sources(self) -> np.ndarray:
        """The corners of every patch that may be copied."""
        return np.argwhere(self.tolls != FORBIDDEN).astype(np.int32)

    @property
    def source_count(self) -> int:
        return self.tolls.size - int(np.count_nonzero(self.tolls))

    @cached_property
    def packed(self) -> np.ndarray:
        """The pixels as the matcher's bytes."""
        if self.pixels.dtype == np.uint8:
            return self.pixels.view(np.uint32)[..., 0]
        return pack(self.pixels, self.to_view, padded_empty(self.unknown.shape, np.uint32))

    @cached_property
    def depths(self) -> np.ndarray:
        """How far the centre of each of the grid's patches is from the known photo."""
        return cv2.distanceTransform(self.missing, cv2.DIST_L2, 3)[tuple(self.grid.corners.T + PATCH // 2)]

    @cached_property
    def radius(self) -> float:
        """The depth of the hole's deepest point."""
        step = max(int(np.sqrt(self.missing.size) / 128), 1)
        sampled = cv2.distanceTransform(self.missing[::step, ::step], cv2.DIST_L2, 3)
        return min(max(float(sampled.max()), 1) * step, max(self.missing.shape))

    @cached_property
    def rim(self) -> np.ndarray:
        """(row, column) of the window's known pixels that border an unknown one."""
        grown = cv2.dilate(self.missing, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        return np.column_stack(np.divmod(np.flatnonzero(grown > self.missing), self.window.width))

    @cached_property
    def grid(self) -> Grid:
        touched = _touched(self.masks.partial[self.window.slices])
        rows, columns = (np.append(np.arange(0, size - 1, self.step.stride), size - 1) for size in touched.shape)
        active = touched[rows][:, columns] > 0
        nodes = np.cumsum(active, dtype=np.int32).reshape(active.shape) - 1
        return Grid(rows, columns, nodes, scan_lines(rows, columns, active))

    def restore(self, canvas: np.ndarray) -> np.ndarray:
        """Put the photo back wherever it is known."""
        in_bands(partial(self._restore_band, canvas), canvas.shape)
        return canvas

    def _restore_band(self, canvas: np.ndarray, top: int, bottom: int) -> None:
        _restore(canvas, self.missing, self.pixels, self.to_view, (self.window.y, self.window.x), top, bottom)

    def blank_canvas(self) -> np.ndarray:
        """A canvas with the scene's mean in the hole."""
        return self.restore(np.full((*self.missing.shape, LANES), self._mean, np.float32))

    @cached_property
    def _mean(self) -> np.ndarray:
        return cv2.mean(self.pixels, cv2.bitwise_not(self.unknown)) * self.to_view[0] + self.to_view[1]

    def enlarged(self, canvas: np.ndarray, half: "Level") -> np.ndarray:
        """A canvas of this level from one of the next smaller."""
        larger, window = (
            np.empty((*self.missing.shape, LANES), np.float32),
            self.window.relative_to(half.window.enlarged(2)),
        )

        def band(top: int, bottom: int) -> None:
            first = max((window.y + top - 1) // 2, 0)
            rows = cv2.resize(canvas[first : (window.y + bottom) // 2 + 1], None, fx=2, fy=2)
            larger[top:bottom] = rows[Box(window.x, window.y + top - 2 * first, window.width, bottom - top).slices]
            self._restore_band(larger, top, bottom)

        in_bands(band, larger.shape)
        return larger

    def bytes_with(self, canvas: np.ndarray, box: Box) -> np.ndarray:
        """A box round the window as four uint8 lanes, with `canvas` in the window."""
        pixels = self.packed[box.slices].copy()
        pixels[self.window.relative_to(box).slices] = pack(canvas, UNIT, np.empty(canvas.shape[:2], np.uint32))
        return pixels[..., None].view(np.uint8)

    def picture(self, canvas: np.ndarray) -> np.ndarray:
        """The whole level as 8-bit RGB, with `canvas` in its window."""
        return cv2.cvtColor(self.bytes_with(canvas, Box.of(self.unknown.shape)), cv2.COLOR_RGBA2RGB)

    def halved(self) -> "Level":
        height, width = self.unknown.shape
        shape = (height + 1) // 2, (width + 1) // 2
        pixels, masks = np.empty((*shape, LANES), np.float32), Masks(*np.empty((3, *shape), np.uint8))
        # At full size the fourth lane is alpha, so there is no earlier texture to keep.
        keep, need = (_TEXTURE_KEPT, 2) if self.scale > 1 else (0, 4)
        rule = _F(tuning.current.texture_weight), _F(keep), need
        in_bands(lambda *band: _halve(self.pixels, self.to_view, self.masks, pixels, masks, *rule, *band), shape)
        masks.barred[height // 2 :] = masks.barred[:, width // 2 :] = 255
        return Level(pixels, UNIT, masks, self.hole.shrunk(2), self.scale * 2)


def build_pyramid(full_size: Level) -> list[Level]:
    """Halve until patches reach across the hole, or until too little would be left to copy from."""
    levels = [full_size]
    while levels[-1].radius > _COARSEST_RADIUS and min(levels[-1].unknown.shape) >= 4 * PATCH:
        half = levels[-1].halved()
        # Scarce sources are a reason to stop only at a level that is small enough to start from.
        if half.source_count < max(PATCH**2, half.area // 4 if levels[-1].area < _SMALL_AREA else 0):
            break
        levels.append(half)
    return levels


def texture_lane(contrast: np.ndarray) -> np.ndarray:
    """Texture is held as a fourth root, so that ratios of contrast count rather than differences."""
    return tuning.current.texture_weight * (contrast**0.25 - _TEXTURE_ZERO)


def contrast_of(lane: np.ndarray) -> np.ndarray:
    return np.square(np.square(lane / tuning.current.texture_weight + _TEXTURE_ZERO))


def _touched(mask: np.ndarray) -> np.ndarray:
    """For each patch, by its corner: 255 if it holds any of the mask."""
    return cv2.dilate(mask, _PATCH_SQUARE, anchor=(0, 0))[: 1 - PATCH, : 1 - PATCH]


def pack(pixels: np.ndarray, to_view: np.ndarray, packed: np.ndarray) -> np.ndarray:
    """Quantise pixels into the first four bytes of `packed`, leaving any guide bytes alone."""
    words = packed.view(np.uint32)
    in_bands(lambda *band: _pack(pixels, to_view, words, packed.itemsize // 4, *band), packed.shape)
    return packed


@kernel
def _pack(pixels: np.ndarray, to_view: np.ndarray, words: np.ndarray, step: int, top: int, bottom: int) -> None:
    for y in range(top, bottom):
        for x in range(pixels.shape[1]):
            word = np.int32(0)
            for lane in range(LANES):
                value = _F(pixels[y, x, lane]) * to_view[0, lane] + to_view[1, lane] + _F(0.5)
                word |= np.int32(min(max(value, _F(0)), _F(255))) << (8 * lane)
            words[y, np.uint64(x * step)] = word


@kernel
def _restore(
    canvas: np.ndarray,
    missing: np.ndarray,
    pixels: np.ndarray,
    to_view: np.ndarray,
    origin: tuple[int, int],
    top: int,
    bottom: int,
) -> None:
    factors = to_view[0, 0], to_view[0, 1], to_view[0, 2], to_view[0, 3]
    offsets = to_view[1, 0], to_view[1, 1], to_view[1, 2], to_view[1, 3]
    for y in range(top, bottom):
        row, out, hidden = pixels[y + origin[0], origin[1] :], canvas[y], missing[y]
        for x in range(len(out)):
            if not hidden[x]:
                values = _F(row[x, 0]), _F(row[x, 1]), _F(row[x, 2]), _F(row[x, 3])
                for lane in range(LANES):
                    out[x, lane] = values[lane] * factors[lane] + offsets[lane]


@kernel
def _halve(
    pixels: np.ndarray,
    to_view: np.ndarray,
    masks: Masks,
    half: np.ndarray,
    half_masks: Masks,
    weight: float,
    keep: float,
    need: int,
    top: int,
    bottom: int,
) -> None:
    height, width = masks.unknown.shape
    factor, offset = to_view[0, 0], to_view[1, 0]
    for y in range(top, bottom):
        y0, y1 = np.uint64(2 * y), np.uint64(min(2 * y + 1, height - 1))
        for x in range(half.shape[1]):
            x0, x1 = np.uint64(2 * x), np.uint64(min(2 * x + 1, width - 1))
            four = (y0, x0), (y0, x1), (y1, x0), (y1, x1)
            known, touched, barred = 0, 0, 0
            for place in four:
                known += masks.unknown[place] == 0
                touched, barred = touched | masks.partial[place], barred | masks.barred[place]
            half_masks.unknown[y, x] = 255 * (known < need)
            half_masks.partial[y, x], half_masks.barred[y, x] = touched, barred
            if known < 4:
                # Half-known pixels stay known, or the hole would swallow its own rim from level to level.
                for lane in range(LANES):
                    total = _F(0)
                    for row, column in four:
                        if known >= need and not masks.unknown[row, column]:
                            total += _F(pixels[row, column, lane])
                    half[y, x, lane] = total / _F(max(known, 1))
                continue
            down, across, twist, earlier = _F(0), _F(0), _F(0), _F(0)
            for lane in range(3):
                a, b = _F(pixels[y0, x0, lane]), _F(pixels[y0, x1, lane])
                c, d = _F(pixels[y1, x0, lane]), _F(pixels[y1, x1, lane])
                half[y, x, lane] = (a + b + c + d) * (factor / _F(4)) + offset
                down, across, twist = down + (a + b - c - d), across + (a - b + c - d), twist + (a - b - c + d)
            lost = (abs(down) + abs(across) + _F(4) * abs(twist)) * factor / _F(12) + _F(0.15)
            if keep > 0:
                for row, column in four:
                    root = _F(pixels[row, column, TEXTURE]) / weight + _F(_TEXTURE_ZERO)
                    earlier += (root * root) * (root * root) / _F(4)
            contrast = keep * earlier + (_F(1) - keep) * lost
            half[y, x, TEXTURE] = weight * (np.sqrt(np.sqrt(contrast)) - _F(_TEXTURE_ZERO))
