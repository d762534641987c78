"""Between a photo's own values and the engine's view of them, which is RGBA on a scale of about 0 to 255."""

from dataclasses import dataclass

import cv2
import numpy as np

from guided_fill.arrays import WHITE, alpha_of
from guided_fill.patchmatch.simd import LANES
from guided_fill.threads import in_bands

_GAMMA = 2.2
_TOE = 0.003
"""Keeps the curve's slope finite at black, where it would magnify noise without bound."""


def working_type(dtype: np.dtype, linear: bool) -> np.dtype:
    return np.dtype(np.float32) if linear else dtype


def expand(pixels: np.ndarray, linear: bool, out: np.ndarray) -> np.ndarray:
    """Any photo's pixels as RGBA. Linear light gets an invertible curve, so that shadows count in the matching."""
    channels = pixels.shape[2]

    def band(top: int, bottom: int) -> None:
        values = pixels[top:bottom]
        if linear:
            values = np.divide(values, WHITE[pixels.dtype], dtype=np.float32)
            colours = values[..., : 1 if channels < 3 else 3]
            colours[...] = np.copysign((np.abs(colours) + _TOE) ** (1 / _GAMMA) - _TOE ** (1 / _GAMMA), colours)
        if channels in (1, 3):
            cv2.cvtColor(values, cv2.COLOR_GRAY2RGBA if channels == 1 else cv2.COLOR_RGB2RGBA, dst=out[top:bottom])
        else:
            out[top:bottom] = values if channels == LANES else values[..., [0, 0, 0, 1]]

    in_bands(band, pixels.shape)
    return out


@dataclass(frozen=True)
class Tone:
    """The affine map from expanded pixels to view units, and the way back to the photo's own type."""

    to_view: np.ndarray
    """(2, 4) float32: each lane's factor and offset."""
    lowest: np.ndarray
    highest: np.ndarray
    dtype: np.dtype
    channels: int
    linear: bool

    @classmethod
    def of(cls, expanded: np.ndarray, unknown: np.ndarray, photo: np.ndarray, linear: bool) -> "Tone":
        """Ordinary photos keep their brightness. Very flat ones, and floats beyond 0 to 1, are scaled to fit."""
        white = WHITE[expanded.dtype]
        factor, offset = 255 / white, 0.0
        lowest, highest = np.zeros(LANES, np.float32), np.full(LANES, white, np.float32)
        if expanded.dtype != np.uint8:
            step = max(int(np.sqrt(unknown.size) / 64), 1)
            known = expanded[::step, ::step][unknown[::step, ::step] == 0]
            known = known if len(known) > 64 else expanded[unknown == 0]
            low, high = np.percentile(known[:, :3], [0.5, 99.5]).tolist()
            if high > low:
                span = min(max((high - low) * factor, 64), 255)
                middle = min(max((high + low) / 2 * factor, span / 2), 255 - span / 2)
                factor = span / (high - low)
                offset = middle - (high + low) / 2 * factor
            elif not 0 <= low <= white:
                offset = 128 - low * factor
        if photo.dtype == np.float32:
            # Gain and bias may overshoot. Floats have no limit of their own, so the scene's own range sets one.
            bands = in_bands(lambda top, bottom: _range(expanded[top:bottom]), expanded.shape)
            lowest[:3], highest[:3] = min(np.min(bands), 0), max(np.max(bands), 1)
        to_view = np.array([[factor] * 3 + [255 / white], [offset] * 3 + [0]], np.float32)
        return cls(to_view, lowest, highest, photo.dtype, photo.shape[2], linear)

    def native(self, canvas: np.ndarray) -> np.ndarray:
        """A canvas in the photo's own type and channels."""
        out = np.empty((*canvas.shape[:2], self.channels), self.dtype)
        factor, offset = self.to_view[:, 0].tolist()
        colours = 1 if self.channels < 3 else 3

        def band(top: int, bottom: int) -> None:
            view = canvas[top:bottom]
            values = cv2.cvtColor(view, cv2.COLOR_RGBA2RGB) if colours == 3 else view[..., :1].copy()
            values -= offset
            values /= factor
            np.clip(values, self.lowest[0], self.highest[0], out=values)
            if self.linear:
                light = (np.abs(values) + _TOE ** (1 / _GAMMA)) ** _GAMMA - _TOE
                values = np.copysign(light, values) * WHITE[self.dtype]
            out[top:bottom, :, :colours] = self._rounded(values)
            if (alpha := alpha_of(out)) is not None:
                # Rounding drops the vote's float error, which would leave opaque pixels just short of opaque.
                alpha[top:bottom] = self._rounded(np.clip(view[..., 3] / 255, 0, 1).round(5) * WHITE[self.dtype])

        in_bands(band, canvas.shape)
        return out

    def _rounded(self, values: np.ndarray) -> np.ndarray:
        return values if self.dtype == np.float32 else np.rint(values, out=values)


def _range(pixels: np.ndarray) -> tuple[float, float]:
    return float(pixels.min()), float(pixels.max())
