"""Straight lines that enter a hole on one side and leave it on another, ruled in while the layout is decided.

Patches alone lose a thin line half-way across: its ends are out of each other's reach, and its sources are few.
"""

from typing import NamedTuple

import numpy as np

from guided_fill.patchmatch.bridging import grain_of
from guided_fill.patchmatch.pyramid import TEXTURE, Level

_MOST_ENDS = 192
_SHORTEST = 6
_LEAST_MERIT = 5
"""How many times more the picture must change across a chord than along it, at both ends."""
_RUN_ON = np.linspace(0.05, 0.25, 5)[:, None, None]
"""Where a true line is still found beyond each end, as shares of the chord."""
_MOST_DRIFT = 4
_FIRMNESS = 0.7


class Lines(NamedTuple):
    places: tuple[np.ndarray, ...]
    values: np.ndarray
    are_few: bool
    """Many lines make a pattern. Patches keep that up by themselves, and further ruling would erase what crosses it."""

    def rule(self, canvas: np.ndarray) -> None:
        canvas[self.places] += _FIRMNESS * (self.values - canvas[self.places])


def lines_across(level: Level) -> Lines:
    canvas, shape = level.blank_canvas(), level.missing.shape
    starts, stops, merits = _chords(level, canvas)
    steps = np.linspace(0, 1, 2 * np.abs(stops - starts).max(initial=0))[:, None, None]
    places = np.rint(starts + steps * (stops - starts)).astype(int)
    values = (1 - steps) * canvas[tuple(starts.T)] + steps * canvas[tuple(stops.T)]
    pixels, weights = (places[..., 0] * shape[1] + places[..., 1]).ravel(), np.tile(merits**2, len(steps))
    totals = np.bincount(pixels, weights, level.missing.size)
    ruled = np.flatnonzero(totals * level.missing.ravel())
    sums = [np.bincount(pixels, weights * lane.ravel(), len(totals))[ruled] for lane in np.moveaxis(values, 2, 0)]
    means = (sums / totals[ruled]).T.astype(np.float32)
    return Lines(np.unravel_index(ruled, shape), means, len(ruled) < 10 * level.radius)


def _chords(level: Level, canvas: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pairs of rim pixels whose colours agree and whose grain runs along the chord between them, with their merits."""
    grain = grain_of(level)[tuple(level.rim.T)]
    chosen = np.argsort(-np.hypot(grain[:, 0] - grain[:, 2], 2 * grain[:, 1]), kind="stable")[:_MOST_ENDS]
    ends, (yy, yx, xx) = level.rim[chosen], grain[chosen].T[..., None]
    down, across = ((axis - axis[:, None]).astype(np.float32) for axis in ends.T)
    squares = np.maximum(down**2 + across**2, 1)
    along = np.maximum(yy * down**2 + 2 * yx * down * across + xx * across**2, 0) / squares
    follows, contrast = (yy + xx - along) / (along + 10), yy + xx + 10
    mismatch = sum(np.square(lane - lane[:, None]) for lane in canvas[tuple(ends.T)].T[:TEXTURE]) / contrast
    crossing = (squares >= _SHORTEST**2) & (level.missing[tuple((axis + axis[:, None]) // 2 for axis in ends.T)] > 0)
    merits = np.minimum(follows, follows.T) * crossing / (1 + np.maximum(mismatch, mismatch.T))
    first, second = np.nonzero((merits > _LEAST_MERIT) & (merits == merits.max(1, keepdims=True, initial=0)))
    drifts = (_drift(level, ends[a], ends[b]) / contrast[a, 0] for a, b in ((first, second), (second, first)))
    true = np.maximum(*drifts) < _MOST_DRIFT
    return ends[first[true]], ends[second[true]], merits[first[true], second[true]]


def _drift(level: Level, ends: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The mean squared change of colour where each chord would run on beyond `ends`."""
    origin, last = np.array([level.window.y, level.window.x]), np.array(level.unknown.shape) - 1
    beyond = np.clip(np.rint(origin + ends + _RUN_ON * (ends - others)).astype(int), 0, last)
    there, here = level.pixels[beyond[..., 0], beyond[..., 1]], level.pixels[tuple((origin + ends).T)]
    return np.square((there.astype(np.float32) - here) * level.to_view[0])[..., :TEXTURE].sum(2).mean(0)
