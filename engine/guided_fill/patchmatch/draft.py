"""A fill at one level, and how its match field passes to the next."""

from dataclasses import dataclass

import numpy as np

from guided_fill.compiled import kernel
from guided_fill.patchmatch.pyramid import Grid, Level
from guided_fill.patchmatch.search import Field
from guided_fill.patchmatch.simd import PATCH


@dataclass(frozen=True)
class Draft:
    level: Level
    grid: Grid
    field: Field
    canvas: np.ndarray
    """The picture in the level's window, in view units."""

    @classmethod
    def at_random(cls, level: Level, canvas: np.ndarray, rng: np.random.Generator) -> "Draft":
        """Random matches, over a first guess at the picture."""
        matches = level.sources[rng.integers(len(level.sources), size=(len(level.grid.corners), 1))]
        return cls(level, level.grid, Field(matches, np.ones(matches.shape[:2])), level.restore(canvas))

    def doubled(self, level: Level) -> "Draft":
        """The same copies at the next larger level, over the picture enlarged."""
        grid, window = level.grid, level.window.relative_to(self.level.window.enlarged(2))
        down = _parents(grid.rows, window.y, self.grid.rows)
        across = _parents(grid.columns, window.x, self.grid.columns)
        field = Field(np.empty((len(grid.corners), 1, 2), np.int32), np.empty((len(grid.corners), 1)))
        _inherit(field, grid.corners, self.field, self.grid.nodes, down, across)
        return Draft(level, grid, field, level.enlarged(self.canvas, self.level))


def _parents(corners: np.ndarray, origin: int, smaller: np.ndarray) -> np.ndarray:
    """Along one axis, by corner: the smaller level's nearest patch, and the offset within it.

    With strides of 4 or less that patch covers this one wholly, so what it may copy, this one may.
    """
    parents = np.searchsorted(smaller[:-1] + smaller[1:] + PATCH / 2, corners + origin)
    table = np.zeros((corners[-1] + 1, 2), np.int32)
    table[corners, 0], table[corners, 1] = parents, corners + origin - 2 * smaller[parents]
    return table


@kernel
def _inherit(
    field: Field, corners: np.ndarray, smaller: Field, nodes: np.ndarray, down: np.ndarray, across: np.ndarray
) -> None:
    for node in range(len(corners)):
        y, x = corners[node, 0], corners[node, 1]
        parent = nodes[down[y, 0], across[x, 0]]
        field.matches[node, 0, 0] = 2 * smaller.matches[parent, 0, 0] + down[y, 1]
        field.matches[node, 0, 1] = 2 * smaller.matches[parent, 0, 1] + across[x, 1]
        field.costs[node, 0] = smaller.costs[parent, 0]
