"""From a mask to the work it needs: groups of nearby holes, each with its grown mask and the box round it.

Holes are found on a map of small cells, so that only one pass reads the whole mask.
"""

from dataclasses import dataclass
from functools import cached_property
from math import ceil, pi, sqrt
from typing import Any

import cv2
import numpy as np

from guided_fill.arrays import as_mask, full_value, size_text
from guided_fill.errors import FillError
from guided_fill.geometry import Box
from guided_fill.patchmatch.simd import PATCH

_THIN_RADIUS = 6
"""In cells. No deeper than this, a hole is dust or a wire and has no layout."""
_THIN_LENGTH = 80
"""In radii. Any longer, and the hole would be a hairline to the networks."""
_PIECE_LENGTH = 32
"""In radii: thin holes are cut up, so that a wire's cost follows its length and not the box round it."""
_CONTEXT = 0.45
"""The margin round a hole, as a share of the root of its area."""
_SQUARE = np.ones((PATCH, PATCH), np.uint8)


@dataclass(frozen=True)
class Hole:
    """Pixels that are synthesised together."""

    box: Box
    mask: np.ndarray
    """The grown mask within `box`, where `full` fills."""
    full: float

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.mask))

    def weights(self) -> np.ndarray:
        return np.divide(self.mask, self.full, dtype=np.float32)


@dataclass(frozen=True)
class Group:
    """Nearby holes. With a layout they are one `Hole`; a thin one may be cut into several."""

    holes: tuple[Hole, ...]
    has_layout: bool

    @property
    def area(self) -> int:
        return sum(hole.area for hole in self.holes)


class Plan:
    """The groups of a mask, largest first, and where each hole may look."""

    def __init__(self, mask: np.ndarray, grow: int | None, source: np.ndarray | None, alpha: np.ndarray | None) -> None:
        self.frame, self._mask, self._source, self._alpha = Box.of(mask.shape), mask, source, alpha
        self._cell = min(max(int(sqrt(mask.size) / 520), 1), 8)
        cells = _cell_maxima(mask, self._cell)
        if not cells.any():
            raise FillError(f"The mask ({size_text(mask.shape)}) is empty: it selects nothing to fill.")
        self._full = full_value(mask.dtype, cells.max())
        occupied = (cells > 0).view(np.uint8)
        self._grow = self._default_grow(occupied) if grow is None else min(grow, sum(mask.shape))
        self.groups = sorted(self._groups(occupied), key=lambda group: (not group.has_layout, -group.area))
        self._holes = [hole for group in self.groups for hole in group.holes]
        self._edges = np.array([(h.box.x, h.box.y, h.box.right, h.box.bottom) for h in self._holes]).T.copy()

    def holes_in(self, box: Box) -> np.ndarray:
        """255 under every grown hole: none is ever a source for another."""
        covered = np.zeros((box.height, box.width), np.uint8)
        left, top, right, bottom = self._edges
        for index in np.flatnonzero((left < box.right) & (right > box.x) & (top < box.bottom) & (bottom > box.y)):
            hole = self._holes[index]
            shared = hole.box.clipped(box)
            inside = hole.mask[shared.relative_to(hole.box).slices] > 0
            covered[shared.relative_to(box).slices] |= np.negative(inside.view(np.uint8))
        return covered

    def masks(self, box: Box) -> tuple[np.ndarray, np.ndarray]:
        """255 where the photo is unknown, and 255 where it may not be copied."""
        unknown = self.holes_in(box)
        if self._alpha is not None:
            unknown |= np.negative((self._alpha[box.slices] <= 0).view(np.uint8))
        if self._source is None:
            return unknown, unknown
        return unknown, unknown | np.negative((self._source[box.slices] == 0).view(np.uint8))

    def surroundings(self, hole: Hole, has_layout: bool) -> list[Box]:
        """The box round a hole, followed by a box of the sampling area where that lies elsewhere."""
        margin = max(int(_CONTEXT * sqrt(hole.area)), 6 * PATCH)
        around = hole.box.padded(margin).clipped(self.frame)
        if self._source is not None and has_layout:
            around = around.union(self._source_box)
        elif self._source is not None and not self._has_sources(around, hole):
            nearest = self._source_points[np.abs(self._source_points - hole.box[:2]).sum(1).argmin()]
            return [around, self._widened(Box(int(nearest[0]), int(nearest[1]), 1, 1), 2 * margin, hole)]
        return [self._widened(around, 0, hole)]

    def _widened(self, box: Box, margin: int, hole: Hole) -> Box:
        while not self._has_sources(box := box.padded(margin).clipped(self.frame), hole):
            if box == self.frame:
                raise self._nothing_to_copy()
            margin = max(box.width, box.height) // 2
        return box

    def _has_sources(self, box: Box, hole: Hole) -> bool:
        touched = cv2.dilate(self.masks(box)[1], _SQUARE, borderType=cv2.BORDER_CONSTANT, borderValue=255)
        whole = box == self.frame or (self._source is not None and box.union(self._source_box) == box)
        return touched.size - cv2.countNonZero(touched) >= (1 if whole else hole.area // 2 + 1)

    def _nothing_to_copy(self) -> FillError:
        where = "The mask leaves" if self._source is None else "The mask and the sampling area (source) leave"
        return FillError(
            f"{where} nothing to copy from: the photo ({size_text(self._mask.shape)}) needs at least one opaque "
            f"{PATCH} x {PATCH} patch outside the mask, which is grown by {self._grow} px."
        )

    @cached_property
    def _source_points(self) -> np.ndarray:
        assert self._source is not None
        points = cv2.findNonZero((_cell_maxima(self._source, 32) > 0).view(np.uint8))
        if points is None:
            raise self._nothing_to_copy()
        return points.reshape(-1, 2) * 32

    @cached_property
    def _source_box(self) -> Box:
        return Box.between(*self._source_points.min(0), *self._source_points.max(0) + 32).clipped(self.frame)

    def _default_grow(self, occupied: np.ndarray) -> int:
        """A few pixels, and enough to cover an object that reaches the middle of a feather."""
        usual = max(round(sqrt(self.frame.area) / 480), 3)
        rows = self._mask[np.flatnonzero(occupied.any(1)) * self._cell]
        inside = rows >= self._full / 2
        crossings = np.count_nonzero(inside[:, 1:] != inside[:, :-1])
        soft = np.count_nonzero(inside & (rows < 0.98 * self._full))
        # A row meets an outline at a slant, by a factor of pi / 2 on average.
        return min(max(usual, ceil(soft / max(crossings * pi / 2, 1)) + 2), 4 * usual)

    def _groups(self, occupied: np.ndarray) -> list[Group]:
        reach = ceil((self._grow + PATCH) / self._cell)
        span = Box(*cv2.boundingRect(occupied)).padded(reach).clipped(Box.of(occupied.shape))
        occupied = occupied[span.slices]
        _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.dilate(occupied, np.ones((2 * reach + 1,) * 2)))
        depth = cv2.distanceTransform(occupied, cv2.DIST_L2, 3)

        def hole(box: Box, members: list[int]) -> Hole | None:
            return self._hole(box.shifted(span.x, span.y), np.isin(labels[box.slices], members))

        groups: list[Group] = []
        thick: list[tuple[Box, int, list[int]]] = []
        for label, stat in enumerate(stats[1:].tolist(), 1):
            box = Box(*stat[:4])
            radius = int(min(depth[box.slices].max(where=labels[box.slices] == label, initial=1), max(span[2:])))
            radius += self._grow // self._cell
            if radius > _THIN_RADIUS and max(box.width, box.height) < _THIN_LENGTH * radius:
                thick.append((box, radius // 2, [label]))
            else:
                pieces = (
                    hole(tile, [label]) for tile in _tiles(box, _PIECE_LENGTH * (radius + PATCH // self._cell // 2))
                )
                groups.append(Group(tuple(piece for piece in pieces if piece), has_layout=False))
        wholes = (hole(box, members) for box, _, members in _merged(thick))
        return groups + [Group((whole,), has_layout=True) for whole in wholes if whole]

    def _hole(self, cells: Box, owned: np.ndarray) -> Hole | None:
        if not owned.any():
            return None
        box = cells.enlarged(self._cell).clipped(self.frame)
        wide = box.padded(self._grow).clipped(self.frame)
        values, full = self._mask[wide.slices], self._full
        if values.dtype != np.uint8:
            values, full = np.minimum(values / full, 1).astype(np.float32), 1.0
        inner = box.relative_to(wide).slices
        grown = _dilated(np.ascontiguousarray(values), self._grow)[inner]
        if self._alpha is not None:
            grown = np.where(self._alpha[box.slices] <= 0, values[inner], grown)
        grown = grown * owned.repeat(self._cell, 1).repeat(self._cell, 0)[: box.height, : box.width]
        tight = Box(*cv2.boundingRect((grown > 0).view(np.uint8)))
        return Hole(tight.shifted(box.x, box.y), grown[tight.slices], full) if tight.area else None


def boxes_read(mask: Any, *, grow: int | None = None, source: Any = None) -> list[Box]:
    """The parts of a photo that a fill depends on, unless so much of them is transparent that it must look further."""
    mask = as_mask(mask, "mask")
    plan = Plan(mask, grow, None if source is None else as_mask(source, "sampling area (source)", mask.shape), None)
    return [box for group in plan.groups for hole in group.holes for box in plan.surroundings(hole, group.has_layout)]


def _cell_maxima(mask: np.ndarray, cell: int) -> np.ndarray:
    rows = mask[::cell].copy()
    for start in range(1, cell):
        others = mask[start::cell]
        np.maximum(rows[: len(others)], others, out=rows[: len(others)])
    cells = np.zeros((len(rows), -(-rows.shape[1] // cell)), rows.dtype)
    used = np.flatnonzero(rows.any(1))
    cells[used] = np.maximum.reduceat(rows[used], np.arange(0, rows.shape[1], cell), axis=1)
    return cells


def _dilated(mask: np.ndarray, radius: int) -> np.ndarray:
    """Grey dilation by a disc, in steps: one large disc would cost its whole area at every pixel."""
    while radius > 0:
        step = min(radius, 8)
        mask = cv2.dilate(mask, (np.hypot(*np.ogrid[-step : step + 1, -step : step + 1]) <= step).view(np.uint8))
        radius -= step
    return mask


def _tiles(box: Box, side: int) -> list[Box]:
    across, down = ceil(box.width / side), ceil(box.height / side)
    xs = [box.x + box.width * step // across for step in range(across + 1)]
    ys = [box.y + box.height * step // down for step in range(down + 1)]
    return [Box.between(xs[x], ys[y], xs[x + 1], ys[y + 1]) for y in range(down) for x in range(across)]


def _merged(holes: list[tuple[Box, int, list[int]]]) -> list[tuple[Box, int, list[int]]]:
    """Join (box, reach, labels) entries that come within reach of each other."""
    settled: list[tuple[Box, int, list[int]]] = []
    while holes:
        box, reach, labels = holes.pop()
        near = next((other for other in settled if box.padded(reach + other[1]).clipped(other[0]).area), None)
        if near is None:
            settled.append((box, reach, labels))
        else:
            settled.remove(near)
            holes.append((box.union(near[0]), max(reach, near[1]), labels + near[2]))
    return settled
