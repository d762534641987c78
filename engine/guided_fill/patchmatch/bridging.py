"""A first guess at the hole, in which edges and lines run on from one side to the other.

Each unknown pixel is a weighted mean of the known ones that it sees along straight rays. A ray counts for more when it
is short, when the picture's grain at its ends runs along it, when it meets like colours both ways, and when it is level
or upright. The exponents were fitted to the least absolute error on random holes in the curator's training photos.
"""

import cv2
import numpy as np

from guided_fill.compiled import inlined, kernel
from guided_fill.patchmatch.pyramid import TEXTURE, Level
from guided_fill.patchmatch.simd import LANES
from guided_fill.threads import in_spans

_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_DOWN, _ACROSS = np.sin(_ANGLES), np.cos(_ANGLES)
_RAYS = np.column_stack([_DOWN, _ACROSS, np.exp(1.35 * (_DOWN**16 + _ACROSS**16))]).astype(np.float32)
"""Each ray's step down, its step across, and its weight."""
_F = np.float32


def bridged(level: Level, decisiveness: float) -> np.ndarray:
    """A canvas for this level. The weights are raised to `decisiveness`: 0 is a plain blur, 2 draws sharp lines."""
    return bridged_values(level, level.blank_canvas(), decisiveness)


def bridged_values(level: Level, values: np.ndarray, decisiveness: float) -> np.ndarray:
    """Any channels over the level's window, carried across the hole along the rays that suit the picture."""
    known, canvas = (level.missing == 0).astype(np.float32), level.blank_canvas()
    colours, ends = _blurred_within(canvas, known, 0.7), _blurred_within(values, known, 0.5)
    depth = cv2.distanceTransform(level.missing, cv2.DIST_C, 3).clip(0, 255).astype(np.uint8)
    filled, picture = values.copy(), (depth, colours, grain_of(level))
    in_spans(lambda *band: _bridge(filled, ends, *picture, _RAYS, _F(decisiveness), *band), len(filled), 12)
    return filled


def grain_of(level: Level) -> np.ndarray:
    """The structure tensor of the known pixels near each pixel."""
    canvas, known = level.blank_canvas()[..., :TEXTURE], (level.missing == 0).astype(np.float32)
    down, across = cv2.Scharr(canvas, -1, 0, 1, scale=1 / 32), cv2.Scharr(canvas, -1, 1, 0, scale=1 / 32)
    products = [np.einsum("yxc,yxc->yx", *pair) for pair in ((down, down), (down, across), (across, across))]
    return _blurred_within(cv2.merge(products), cv2.erode(known, np.ones((3, 3), np.uint8)), 2.5)


def _blurred_within(values: np.ndarray, known: np.ndarray, sigma: float) -> np.ndarray:
    weights = cv2.GaussianBlur(known, (0, 0), sigma) + _F(1e-9)
    return cv2.GaussianBlur(values * known[..., None], (0, 0), sigma).reshape(values.shape) / weights[..., None]


@inlined
def _cast(
    depth: np.ndarray, grain: np.ndarray, y: int, x: int, down: float, across: float
) -> tuple[int, int, int, np.floating]:
    """The first known pixel along a ray, its distance (0 if there is none), and how well its grain follows the ray."""
    steps, row, column = 0, y, x
    while True:
        steps += max(depth[row, column] - 1, 1)  # nothing known is any nearer
        row, column = int(y + steps * down + _F(1.5)) - 1, int(x + steps * across + _F(1.5)) - 1
        if not (0 <= row < depth.shape[0] and 0 <= column < depth.shape[1]):
            return y, x, 0, _F(1)
        if not depth[row, column]:
            yy, yx, xx = grain[row, column, 0], grain[row, column, 1], grain[row, column, 2]
            along = max(yy * down * down + _F(2) * yx * down * across + xx * across * across, _F(0))
            return row, column, steps, (max(yy + xx - along, _F(0)) + _F(10)) / (along + _F(10))


@kernel
def _bridge(
    filled: np.ndarray,
    ends: np.ndarray,
    depth: np.ndarray,
    colours: np.ndarray,
    grain: np.ndarray,
    rays: np.ndarray,
    decisiveness: float,
    top: int,
    bottom: int,
) -> None:
    for y in range(top, bottom):
        for x in range(depth.shape[1]):
            total = 0.0
            for ray in range(len(rays) if depth[y, x] else 0):
                down, across = rays[ray, 0], rays[ray, 1]
                ahead, behind = _cast(depth, grain, y, x, down, across), _cast(depth, grain, y, x, -down, -across)
                gap = _F(1000)
                if ahead[2] and behind[2]:
                    gap = _F(100)
                    for lane in range(LANES):
                        gap += (colours[ahead[0], ahead[1], lane] - colours[behind[0], behind[1], lane]) ** 2
                shared = rays[ray, 2] * np.sqrt(ahead[3] * behind[3] / gap)
                for row, column, steps, follows in (ahead, behind):
                    if steps:
                        weight = float((_F(100) * shared * follows / _F(steps * steps)) ** decisiveness) + 1e-30
                        total += weight
                        share = _F(weight / total)
                        for lane in range(filled.shape[2]):
                            filled[y, x, lane] += share * (ends[row, column, lane] - filled[y, x, lane])
