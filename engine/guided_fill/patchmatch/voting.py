"""The picture that a match field stands for: Wexler's weighted vote, joined to the photo without a seam."""

from functools import cache
from typing import NamedTuple

import numpy as np

from guided_fill.compiled import kernel
from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.pyramid import Level
from guided_fill.patchmatch.simd import BLOCK, LANES, PATCH, add_row, patch_statistics
from guided_fill.threads import in_bands, in_spans

_F = np.float32
_REACH = 4


class Ballots(NamedTuple):
    """One entry per patch, in scan-line order."""

    corners: np.ndarray
    matches: np.ndarray
    weights: np.ndarray


def vote(canvas: np.ndarray, level: Level, ballots: Ballots, max_bias: float, max_gain: float, spread: float) -> None:
    """Repaint every pixel of `canvas` that a patch covers, known ones included.

    Each patch is first brought to the canvas's own mean and contrast, within `max_bias` and `max_gain`. Its vote fades
    from its centre like a Gaussian of width `spread`.
    """
    fits = np.empty((len(ballots.corners), LANES), np.float32)
    source, limits = (level.pixels, level.to_view), (_F(max_bias), _F(max_bias * tuning.current.tint), _F(max_gain))
    in_spans(lambda *span: _fit(fits, canvas, *source, ballots, *limits, *span), len(fits), 8192)
    rows, window = ballots.corners[:, 0].copy(), _window(spread)

    def tally(top: int, bottom: int) -> None:
        first, last = np.searchsorted(rows, np.array([top - PATCH + 1, bottom], np.int32))
        sums = np.zeros((bottom - top, *canvas.shape[1:]), np.float32)
        weights = np.zeros((bottom - top, canvas.shape[1] + 1), np.float32)
        _tally(canvas, sums, weights, *source, ballots, fits, window, first, last, top)

    in_bands(tally, canvas.shape)


def join(canvas: np.ndarray, level: Level) -> None:
    """Put the photo back after a vote, and carry the vote's error on the rim inwards, so that no step is left."""
    rim = level.rim[:, 0], level.rim[:, 1]
    voted = canvas[rim]
    errors = level.restore(canvas)[rim] - voted
    falloff = _falloff(5 if level.scale == 1 else 3)

    def spread(top: int, bottom: int) -> None:
        near, missing = slice(*np.searchsorted(rim[0], [top - _REACH, bottom + _REACH])), level.missing[top:bottom]
        totals = np.zeros(missing.shape, np.float32)
        _spread_errors(canvas[top:bottom], missing, level.rim[near] - (top, 0), errors[near], falloff, totals)

    in_bands(spread, canvas.shape)


@cache
def _window(spread: float) -> np.ndarray:
    bell = np.exp(-0.5 * ((np.arange(PATCH) - PATCH // 2) / spread) ** 2) + 1e-7
    return np.pad(np.outer(bell, bell), ((0, 0), (0, BLOCK - PATCH))).astype(np.float32)


@cache
def _falloff(power: int) -> np.ndarray:
    """Inverse-power weights come close to a membrane. It need not reach far: the smaller levels did the rest."""
    radius = np.maximum(np.hypot(*np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1]), 1)
    return np.maximum(radius**-power - (_REACH + 1) ** -power, 0).astype(np.float32)


@kernel
def _fit(
    fits: np.ndarray,
    canvas: np.ndarray,
    pixels: np.ndarray,
    to_view: np.ndarray,
    ballots: Ballots,
    max_bias: float,
    max_tint: float,
    max_gain: float,
    start: int,
    stop: int,
) -> None:
    """Gain and bias (Image Melding, section 3.1): for each patch, three offsets and one factor."""
    factor, offset = to_view[0, 0], to_view[1, 0]
    for node in range(start, stop):
        column = ballots.matches[node, 1]
        ours = patch_statistics(canvas, ballots.corners[node, 0], ballots.corners[node, 1])
        theirs = patch_statistics(pixels, ballots.matches[node, 0], max(column, -column - PATCH))
        gain = np.sqrt((ours[3] + _F(1)) / (theirs[3] * factor * factor + _F(1)))
        gain = min(max(gain, _F(1) / max_gain), max_gain)
        gap = (ours[0] + ours[1] + ours[2] - (theirs[0] + theirs[1] + theirs[2]) * factor) / _F(3) - offset
        brighter = min(max(gap, -max_bias), max_bias)
        for lane in range(3):
            mean = theirs[lane] * factor + offset
            tint = min(max(ours[lane] - mean - gap, -max_tint), max_tint)
            fits[node, lane] = mean + brighter + tint - gain * factor * theirs[lane]
        fits[node, 3] = gain * factor


@kernel
def _tally(
    canvas: np.ndarray,
    sums: np.ndarray,
    weights: np.ndarray,
    pixels: np.ndarray,
    to_view: np.ndarray,
    ballots: Ballots,
    fits: np.ndarray,
    window: np.ndarray,
    first: int,
    last: int,
    top: int,
) -> None:
    for node in range(first, last):
        y, x = ballots.corners[node, 0] - top, ballots.corners[node, 1]
        row, column = ballots.matches[node, 0], ballots.matches[node, 1]
        left, weight = max(column, -column - PATCH), ballots.weights[node]
        gain = (fits[node, 3], fits[node, 3], fits[node, 3], to_view[0, 3])
        bias = (fits[node, 0], fits[node, 1], fits[node, 2], to_view[1, 3])
        for down in range(max(-y, 0), min(len(sums) - y, PATCH)):
            add_row(sums, weights, y + down, x, pixels, row + down, left, column < 0, gain, bias, window, down, weight)
    for y in range(len(sums)):
        out = canvas[top + y]
        for x in range(sums.shape[1]):
            if weights[y, x] > 0:
                share = _F(1) / weights[y, x]
                for lane in range(LANES):
                    out[x, lane] = sums[y, x, lane] * share


@kernel
def _spread_errors(
    canvas: np.ndarray,
    missing: np.ndarray,
    rim: np.ndarray,
    errors: np.ndarray,
    falloff: np.ndarray,
    totals: np.ndarray,
) -> None:
    height, width = missing.shape
    for applying in (False, True):
        for point in range(len(rim)):
            row, column = rim[point, 0], rim[point, 1]
            for y in range(max(row - _REACH, 0), min(row + _REACH + 1, height)):
                for x in range(max(column - _REACH, 0), min(column + _REACH + 1, width)):
                    weight = falloff[y - row + _REACH, x - column + _REACH]
                    if missing[y, x] and applying:
                        # The constant is a vote for no change, which wins far from the rim.
                        share = weight / (totals[y, x] + _F(0.1))
                        for lane in range(3):
                            canvas[y, x, lane] += share * errors[point, lane]
                    elif missing[y, x]:
                        totals[y, x] += weight
