"""Keeps plain areas plain.

A patch cannot tell one shade of a clear sky from the next, so a fill wanders by a few levels there, and the eye sees a
blotch. Each plain area gets a smooth trend, and the fill may stray from it no further than the photo itself does.
"""

import cv2
import numpy as np

from guided_fill.patchmatch.pyramid import TEXTURE, Level

_SAMPLES = 64 * 64
_ROUGHNESS, _ROUGHNESS_FILLED = 7, 20
"""In levels: a sharper bend than this parts two areas. The second leaves room for the blotches themselves."""
_REACH = 0.6
"""In hole radii. A low-order trend holds only so far out."""
_LEAST_KNOWN = 120
_LOOSEST = 4
"""In levels: a trend that the photo itself follows less closely is no guide to what the hole hides."""
_LAG, _RIPPLES = 2, 15
_POWERS = np.array([(down, degree - down) for degree in range(5) for down in range(degree + 1)])
_PRIOR = np.array([1000, 100, 60, 8, 10])[_POWERS.sum(1)]
"""The usual size of each term of the trend, in levels. It keeps the trend tame where it must be extrapolated."""


def even_out(canvas: np.ndarray, level: Level, largest: float) -> None:
    """An area that strays by more than `largest` levels is taken to be meant, and left alone."""
    scale = min(np.sqrt(_SAMPLES / level.unknown.size), 1)
    size = max(round(level.unknown.shape[1] * scale), 1), max(round(level.unknown.shape[0] * scale), 1)
    whole = level.pixels * level.to_view[0] + level.to_view[1] if level.scale == 1 else level.pixels.copy()
    whole[level.window.slices] = canvas
    ours = np.zeros_like(level.unknown)
    ours[level.window.slices] = level.missing
    picture, unknown, ours = (cv2.resize(a, size, interpolation=cv2.INTER_AREA) for a in (whole, level.unknown, ours))
    picture = picture[..., :TEXTURE]

    bends = np.abs(cv2.Laplacian(picture, -1)).max(2)
    plain = (bends < np.where(ours > 0, _ROUGHNESS_FILLED, _ROUGHNESS)) & (unknown == ours)
    plain &= cv2.distanceTransform((ours == 0).view(np.uint8), cv2.DIST_L2, 3) < 3 + _REACH * level.radius * scale
    areas: np.ndarray = cv2.connectedComponents(cv2.erode(plain.view(np.uint8), np.ones((3, 3))), connectivity=4)[1]
    support = np.bincount(areas.ravel(), unknown.ravel() == 0)
    correction = np.zeros((*unknown.shape, canvas.shape[2]), np.float32)
    for area in np.unique(areas[(ours > 0) & (areas > 0) & (support[areas] >= _LEAST_KNOWN)]):
        places = np.nonzero(areas == area)
        change = _towards_trend(places, size, picture[places], unknown[places] == 0)
        correction[..., :TEXTURE][places] = change if np.abs(change).max() <= largest else 0
    if correction.any():
        correction = cv2.GaussianBlur(correction, (3, 3), 0.6)
        canvas += cv2.resize(correction, level.unknown.shape[::-1])[level.window.slices]
        level.restore(canvas)


def _towards_trend(
    places: tuple[np.ndarray, ...], size: tuple[int, int], colours: np.ndarray, known: np.ndarray
) -> np.ndarray:
    y, x = (
        np.vander((2 * axis + 1 - side) / max(size), 5, True) for axis, side in zip(places, size[::-1], strict=True)
    )
    terms = y[:, _POWERS[:, 0]] * x[:, _POWERS[:, 1]] * _PRIOR
    normal, moments = (np.einsum("nt,nu->tu", terms[known], other[known]) for other in (terms, colours))

    def fit(variance: float) -> tuple[np.ndarray, np.ndarray]:
        """A Bayesian fit: each colour's distance from the trend, and the trend's own uncertainty there."""
        inverse = np.linalg.inv(normal + variance * np.eye(len(normal)))
        doubt = variance * np.einsum("nt,nt->n", np.einsum("nt,tu->nu", terms, inverse), terms)
        return colours - np.einsum("nt,tc->nc", terms, inverse @ moments), np.sqrt(np.abs(doubt))[:, None]

    residue = fit(1)[0][known]
    usual = np.percentile(np.abs(residue), 98, axis=0)
    if usual.max() > _LOOSEST:
        return np.zeros_like(colours)
    # Noise averages out over the samples. Clouds and ripples, which neighbours share, hardly do.
    shared = max(np.mean(residue[_LAG:] * residue[:-_LAG]), 0)
    strays, doubt = fit(0.01 + residue.var() + shared * len(residue) / _RIPPLES)
    allowed = usual + 2 * doubt
    return (np.clip(strays, -allowed, allowed) - strays) * ~known[:, None]
