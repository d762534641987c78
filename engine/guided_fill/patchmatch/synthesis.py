"""Multi-scale inpainting (Wexler et al. 2007): at each level, search and vote in turn."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from guided_fill.compiled import kernel
from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.pyramid import UNIT, Grid, Level, pack
from guided_fill.patchmatch.search import FORBIDDEN, Energy, Field, iterate, shrinking_windows
from guided_fill.patchmatch.simd import PATCH, padded_empty
from guided_fill.patchmatch.voting import Ballots, vote

_UNLIMITED = 1e9


class Guidance(NamedTuple):
    """Channels that are matched besides colour, and stay as they are in the hole."""

    channels: np.ndarray
    """uint8 with four channels, covering the scene at any size."""
    weight: float
    """Of one of these channels, against one of colour."""


@dataclass
class Draft:
    """A fill at one level: the match field, and the picture that it votes for."""

    level: Level
    grid: Grid
    field: Field
    canvas: np.ndarray


def _stage(level: Level) -> int:
    return int(np.searchsorted(tuning.current.areas, level.area))


def begin(level: Level, canvas: np.ndarray, rng: np.random.Generator) -> Draft:
    """A draft that matches at random, over a first guess at the picture."""
    grid = level.grid(tuning.current.strides[_stage(level)])
    matches = level.sources[rng.integers(len(level.sources), size=(len(grid.corners), 1))]
    return Draft(level, grid, Field(matches, np.ones(matches.shape[:2])), level.restore(canvas))


def enlarge(draft: Draft, level: Level) -> Draft:
    """The same copies at twice the size. Their brightness is taken from the smaller picture."""
    t = tuning.current
    grid = level.grid(t.strides[_stage(level)])
    nodes = np.cumsum(draft.grid.active, dtype=np.int32).reshape(draft.grid.active.shape) - 1
    doubled = draft.level.window.enlarged(2)
    window = level.window.relative_to(doubled)
    rows, down = _parents(grid.rows + window.y, draft.grid.rows, level.window.height)
    columns, across = _parents(grid.columns + window.x, draft.grid.columns, level.window.width)
    field = Field(np.empty((len(grid.corners), 1, 2), np.int32), np.empty((len(grid.corners), 1)))
    _inherit(field, grid.corners, draft.field, nodes, rows, down, columns, across)
    canvas = np.ascontiguousarray(cv2.resize(draft.canvas, (doubled.width, doubled.height))[window.slices])
    larger = Draft(level, grid, field, level.restore(canvas))
    _vote(larger, max_bias=_UNLIMITED, max_gain=1, spread=t.spread if _stage(level) < 3 else t.fine_spread, join=0)
    return larger


def _parents(corners: np.ndarray, smaller: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Along one axis, by corner: the smaller level's patch that wholly covers this one, and the offset within it."""
    parents = np.abs(corners[:, None] - 2 * smaller - PATCH / 2).argmin(1)
    tables = np.zeros((2, size), np.int32)
    tables[:, corners - corners[0]] = parents, corners - 2 * smaller[parents]
    return tables[0], tables[1]


@kernel
def _inherit(
    field: Field,
    corners: np.ndarray,
    smaller: Field,
    nodes: np.ndarray,
    rows: np.ndarray,
    down: np.ndarray,
    columns: np.ndarray,
    across: np.ndarray,
) -> None:
    for node in range(len(corners)):
        y, x = corners[node, 0], corners[node, 1]
        parent = nodes[rows[y], columns[x]]
        field.matches[node, 0, 0] = 2 * smaller.matches[parent, 0, 0] + down[y]
        field.matches[node, 0, 1] = 2 * smaller.matches[parent, 0, 1] + across[x]
        field.costs[node, 0] = smaller.costs[parent, 0]


def refine(draft: Draft, guidance: Guidance | None, rng: np.random.Generator, *, first: bool = False) -> Draft:
    """Search and vote in turn at the draft's own level."""
    t, level, stage = tuning.current, draft.level, _stage(draft.level)
    fine = stage >= 3
    database = level.packed
    if guidance:
        database = padded_empty(level.unknown.shape, np.uint64)
        guides = cv2.resize(guidance.channels, level.unknown.shape[::-1]).view(np.uint32)[..., 0]
        cv2.merge([level.packed.view(np.int32), guides.view(np.int32)], dst=database[..., None].view(np.int32))
    query = padded_empty(level.missing.shape, database.dtype)
    if guidance:
        query[:] = database[level.window.slices]
    energy = Energy(
        query,
        database,
        level.tolls,
        PATCH,
        mirrors=t.mirrors,
        guide_weight=float(guidance.weight if guidance else 0),
        max_bias=float(t.max_bias),
        max_gain=float(t.max_gain),
        contrast_weight=float(t.contrast_weight),
        floor=float(t.floor),
        origin=(level.window.y, level.window.x),
        travel=(t.travel_y / level.radius, t.travel_x / level.radius),
        cohesion=float(t.fine_cohesion if fine else t.cohesion),
    )
    windows = shrinking_windows(max(level.tolls.shape) if first else min(t.radii[stage], max(level.tolls.shape)))
    rounds, passes = t.first_rounds if first else t.rounds[stage], 0
    for round_ in range(rounds):
        pack(draft.canvas, UNIT, query)
        if t.usage and not fine and (round_ or not first):
            energy = energy._replace(tolls=_usage_tolls(draft))
        for _ in range(4 if first and not round_ else 1):
            iterate(draft.field, energy, draft.grid.graphs[passes % 2], int(rng.integers(2**63)), windows)
            passes += 1
        last = round_ == rounds - 1
        spread = t.last_spread if last and level.scale == 1 else t.fine_spread if fine else t.spread
        join = 0 if not last else t.last_join if level.scale == 1 else t.join
        _vote(draft, max_bias=t.max_bias, max_gain=t.max_gain, spread=spread, join=join)
    return draft


def descend(draft: Draft, levels: list[Level], guidance: Guidance | None, rng: np.random.Generator) -> Draft:
    """Carry a draft through these larger levels, from the last to the first."""
    for level in reversed(levels):
        draft = refine(enlarge(draft, level), guidance, rng)
    return draft


def _usage_tolls(draft: Draft) -> np.ndarray:
    """Surcharges on the places that are copied more than once (Kaspar et al. 2015)."""
    tolls, (rows, columns) = draft.level.tolls, draft.field.matches[:, 0].T
    places = rows * tolls.shape[1] + np.maximum(columns, -columns - PATCH)
    counts = np.bincount(places, minlength=tolls.size).astype(np.float32).reshape(tolls.shape)
    uses = cv2.blur(counts, (PATCH, PATCH)) * float((draft.grid.rows[-1] + 1) / len(draft.grid.rows)) ** 2
    return np.clip((uses - 1) * (64 * tuning.current.usage), 0, FORBIDDEN - 1).astype(np.uint8) | tolls


def _vote(draft: Draft, *, max_bias: float, max_gain: float, spread: float, join: float) -> None:
    t, corners, costs = tuning.current, draft.grid.corners, draft.field.costs[:, 0]
    weights = (costs.astype(np.float32) / 1000) ** -t.similarity
    if _stage(draft.level) < 3:
        depths = draft.level.depth[corners[:, 0] + PATCH // 2, corners[:, 1] + PATCH // 2]
        weights *= t.confidence ** -np.minimum(depths, 24)
    ballots = Ballots(corners, draft.field.matches.reshape(-1, 2), weights)
    vote(draft.canvas, draft.level, ballots, max_bias=max_bias, max_gain=max_gain, spread=spread, join=join)
