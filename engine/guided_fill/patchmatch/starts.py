"""First guesses at what the hole holds, for the search to improve on."""

import cv2
import numpy as np

from guided_fill.compiled import kernel
from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.pyramid import Level
from guided_fill.patchmatch.simd import LANES

_DIRECTIONS = 32
_RUN = 5


def smoothed(values: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """A float picture with its unknown pixels interpolated smoothly, by pull and push."""
    known = np.repeat((unknown == 0).astype(np.float32)[..., None], values.shape[2], 2)

    def filled(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
        if weights.min() > 0.5 or weights.shape[:2] == (1, 1):
            return sums / np.maximum(weights, 1e-30)
        smaller = filled(*(cv2.pyrDown(a).reshape(-(-len(a) // 2), -1, a.shape[2]) for a in (sums, weights)))
        larger = cv2.pyrUp(smaller, dstsize=sums.shape[1::-1]).reshape(sums.shape)
        trust = np.minimum(3 * weights, 1)
        return trust * sums / np.maximum(weights, 1e-30) + (1 - trust) * larger

    return filled(values * known, known)


def in_view(level: Level) -> np.ndarray:
    return level.pixels.astype(np.float32) * level.to_view[0] + level.to_view[1]


def smooth(level: Level) -> np.ndarray:
    return np.ascontiguousarray(smoothed(in_view(level), level.unknown)[level.window.slices])


def bridged(level: Level, level_bias: float = 0.0) -> np.ndarray:
    """Each pixel is interpolated along the straight lines whose two ends agree, so that edges run on through the hole."""
    t = tuning.current
    canvas = smooth(level)
    _bridge(
        canvas,
        in_view(level),
        level.unknown,
        level.window.y,
        level.window.x,
        float(t.bridge_sigma),
        float(t.bridge_power),
        float(t.bridge_edge),
        float(level_bias),
    )
    return canvas


@kernel
def _bridge(canvas, pixels, unknown, top, left, sigma, power, edge, level_bias):
    height, width = unknown.shape
    for y in range(top, top + canvas.shape[0]):
        for x in range(left, left + canvas.shape[1]):
            if not unknown[y, x]:
                continue
            total = 1e-30
            r = g = b = a = 0.0
            for direction in range(_DIRECTIONS):
                dy, dx = np.sin(np.pi * direction / _DIRECTIONS), np.cos(np.pi * direction / _DIRECTIONS)
                y0 = x0 = y1 = x1 = n0 = n1 = 0
                along = across = 0.0
                for side in range(2):
                    sy, sx = (dy, dx) if side == 0 else (-dy, -dx)
                    n, found = 0, False
                    py = px = 0
                    while True:
                        n += 1
                        py, px = int(y + n * sy + 1.5) - 1, int(x + n * sx + 1.5) - 1
                        if not (0 <= py < height and 0 <= px < width):
                            break
                        if not unknown[py, px]:
                            found = True
                            break
                    if found:
                        for step in range(1, _RUN + 1):
                            qy, qx = int(y + (n + step) * sy + 1.5) - 1, int(x + (n + step) * sx + 1.5) - 1
                            if 0 <= qy < height and 0 <= qx < width and not unknown[qy, qx]:
                                for lane in range(LANES):
                                    along += (pixels[qy, qx, lane] - pixels[py, px, lane]) ** 2 / _RUN
                    if side == 0:
                        y0, x0, n0 = py, px, n if found else 0
                    else:
                        y1, x1, n1 = py, px, n if found else 0
                if n0 == 0 and n1 == 0:
                    continue
                gap = 0.0
                if n0 == 0:
                    y0, x0, n0, gap = y1, x1, 2 * n1, 400.0 + along
                elif n1 == 0:
                    y1, x1, n1, gap = y0, x0, 2 * n0, 400.0 + along
                for lane in range(LANES):
                    gap += (pixels[y0, x0, lane] - pixels[y1, x1, lane]) ** 2
                weight = (
                    (gap + edge * along + 100.0) ** (-0.5 / sigma)
                    * (n0 * n1) ** (-power / 2)
                    * np.exp(level_bias * dx * dx * dx * dx)
                )
                w0, w1 = weight * n1 / (n0 + n1), weight * n0 / (n0 + n1)
                r += w0 * pixels[y0, x0, 0] + w1 * pixels[y1, x1, 0]
                g += w0 * pixels[y0, x0, 1] + w1 * pixels[y1, x1, 1]
                b += w0 * pixels[y0, x0, 2] + w1 * pixels[y1, x1, 2]
                a += w0 * pixels[y0, x0, 3] + w1 * pixels[y1, x1, 3]
                total += weight
            if total > 1e-30:
                out = canvas[y - top, x - left]
                out[0], out[1], out[2], out[3] = r / total, g / total, b / total, a / total
