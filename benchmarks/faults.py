"""Figures for three faults that feature distances miss: soft brightness steps, repeats, and blur along the edge."""

import cv2
import numpy as np

_BAND = 12
"""Pixels on each side of the hole's edge."""
_STEP_SHRINK = 4
_MOTIF, _MOTIFS, _TWIN = 13, 24, 0.9
"""A motif's side where the hole is about 100 px across, how many are followed, and the correlation of a twin."""


def fine_contrast(picture: np.ndarray) -> np.ndarray:
    return np.abs(cv2.Laplacian(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), cv2.CV_16S))


class Inspector:
    """Compares fills with the untouched photo."""

    def __init__(self, photo: np.ndarray, mask: np.ndarray) -> None:
        depth = cv2.distanceTransform(mask, cv2.DIST_L2, 3)
        self._band = ((depth > 1.5) & (depth <= _BAND)).view(np.uint8)
        share = _shrunk(mask, 1 / _STEP_SHRINK)
        self._sides = [side.astype(np.float32) for side in (share == 255, share == 0)]
        self._outline = cv2.morphologyEx(self._sides[0], cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
        self._motif_scale = min(100 / np.sqrt(np.count_nonzero(mask)), 1)
        self._small_mask = (_shrunk(mask, self._motif_scale) == 255).view(np.uint8)
        self._truth = self._steps(photo), self._twins(photo), self._band_contrast(photo)

    def inspect(self, fill: np.ndarray) -> tuple[float, float, float]:
        """`steps` in 8-bit levels, `repeats` in extra twins per motif, and `edge` as a ratio of fine contrast."""
        steps, twins, contrast = self._truth
        return (
            float(np.maximum(self._steps(fill) - steps, 0).mean()),
            max(self._twins(fill) - twins, 0),
            self._band_contrast(fill) / contrast,
        )

    def _steps(self, picture: np.ndarray) -> np.ndarray:
        """Along the outline, the gap between the local mean brightness inside and outside."""
        gray = _shrunk(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY).astype(np.float32), 1 / _STEP_SHRINK)
        inside, outside = (_blurred(gray * side) / (_blurred(side) + 1e-6) for side in self._sides)
        return np.abs(inside - outside)[self._outline]

    def _twins(self, picture: np.ndarray) -> float:
        """How often the hole's strongest corners recur in it or round it, mirrored or not."""
        gray = _shrunk(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), self._motif_scale).astype(np.float32)
        gray = np.pad(gray - cv2.GaussianBlur(gray, (0, 0), 2), _MOTIF // 2)
        corners = cv2.goodFeaturesToTrack(gray, _MOTIFS, 0.05, _MOTIF / 2, mask=np.pad(self._small_mask, _MOTIF // 2))
        counts = []
        for x, y in [] if corners is None else corners.reshape(-1, 2).astype(int) - _MOTIF // 2:
            motif = gray[y : y + _MOTIF, x : x + _MOTIF]
            likeness = np.maximum(*(cv2.matchTemplate(gray, m, cv2.TM_CCOEFF_NORMED) for m in (motif, motif[:, ::-1])))
            places = cv2.connectedComponents(cv2.dilate((likeness > _TWIN).view(np.uint8), np.ones((5, 5))))[0] - 1
            counts.append(min(max(places - 1, 0), 4))
        return sum(counts) / _MOTIFS

    def _band_contrast(self, picture: np.ndarray) -> float:
        return cv2.mean(fine_contrast(picture), self._band)[0] + 0.5


def _shrunk(picture: np.ndarray, scale: float) -> np.ndarray:
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _blurred(values: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), 2 * _BAND / _STEP_SHRINK)
