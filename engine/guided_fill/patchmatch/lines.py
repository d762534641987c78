"""Straight lines that enter a hole on one side and leave it on another, ruled in while the layout is decided.

Patches alone lose a thin line half-way across: its ends are out of each other's reach, and its sources are few.
"""

from typing import NamedTuple

import numpy as np

from guided_fill.patchmatch.bridging import grain_of
from guided_fill.patchmatch.pyramid import Level

_LEAST_MERIT = 5
"""How many times more the picture must change across a chord than along it, at both ends."""
_FIRMNESS = 0.7
_SHORTEST = 6
_MOST_ENDS = 256


class Lines(NamedTuple):
    places: tuple[np.ndarray, ...]
    values: np.ndarray

    def rule(self, canvas: np.ndarray) -> None:
        canvas[self.places] += _FIRMNESS * (self.values - canvas[self.places])


def lines_across(level: Level) -> Lines:
    """Join the rim's pixels in pairs where the grain at both runs along the chord between them, and colours agree."""
    canvas = level.blank_canvas()
    yy, yx, xx = grain_of(level)[level.rim[:, 0], level.rim[:, 1]].T
    coherence = np.hypot(yy - xx, 2 * yx)
    chosen = np.argsort(-coherence, kind="stable")[:_MOST_ENDS]
    ends, (yy, yx, xx) = level.rim[chosen], (part[chosen, None] for part in (yy, yx, xx))
    colours = canvas[ends[:, 0], ends[:, 1]]
    down, across = ((axis - axis[:, None]).astype(np.float32) for axis in ends.T)
    lengths = np.maximum(np.hypot(down, across), 1)
    along = np.maximum(yy * down**2 + 2 * yx * down * across + xx * across**2, 0) / lengths**2
    follows = (yy + xx - along) / (along + 10)
    follows = np.minimum(follows, follows.T)
    mismatch = sum(np.square(lane - lane[:, None]) for lane in colours.T[:3]) / (yy + xx + 10)
    middles = (ends + ends[:, None]) // 2
    crossing = (lengths >= _SHORTEST) & (level.missing[middles[..., 0], middles[..., 1]] > 0)
    merits = follows * crossing / (1 + mismatch)
    partners = merits.argmax(1)
    starts = np.flatnonzero(merits.max(1) > _LEAST_MERIT)

    steps = np.linspace(0, 1, int(1.5 * lengths[starts, partners[starts]].max(initial=0)))[:, None, None]
    places, values = (a[starts] + steps * (a[partners[starts]] - a[starts]) for a in (ends, colours))
    pixels = (np.rint(places[..., 0]) * canvas.shape[1] + np.rint(places[..., 1])).astype(int).ravel()
    weights = np.broadcast_to(merits[starts, partners[starts]] ** 2, places.shape[:2]).ravel()
    totals = np.bincount(pixels, weights, level.missing.size)
    ruled = np.flatnonzero(totals * level.missing.ravel())
    sums = [np.bincount(pixels, weights * lane.ravel(), len(totals))[ruled] for lane in np.moveaxis(values, 2, 0)]
    return Lines(np.unravel_index(ruled, level.missing.shape), (sums / totals[ruled]).T.astype(np.float32))
