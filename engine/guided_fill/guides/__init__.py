"""The guides of section 4.2, computed on the coarse-filled picture and weighted by equation 1."""

from collections.abc import Iterable
from itertools import combinations

import cv2
import numpy as np

from guided_fill.errors import FillError
from guided_fill.guides.components import principal_components
from guided_fill.guides.depth import depth
from guided_fill.guides.segmentation import segmentation
from guided_fill.guides.structure import structure
from guided_fill.patchmatch.aims import Guidance
from guided_fill.stages import Stages

Combination = tuple[str, ...]

GUIDES = {"structure": structure, "depth": depth, "segmentation": segmentation}
"""Each takes 8-bit RGB, and gives float channels of the same size that span about 0 to 255."""
COMBINATIONS: list[Combination] = [names for size in range(len(GUIDES) + 1) for names in combinations(GUIDES, size)]
_SLOTS = 4
_SMALLEST_HALVED = 200


def combinations_of(guides: str | Iterable[str]) -> list[Combination]:
    """The combinations that `fill`'s `guides` argument asks for."""
    if isinstance(guides, str):
        if guides == "auto":
            return COMBINATIONS
        guides = [] if guides == "none" else [guides]
    names = list(guides) if isinstance(guides, Iterable) else [guides]
    if not all(isinstance(name, str) and name in GUIDES for name in names):
        raise FillError(f'guides must be "auto" or a list from {", ".join(GUIDES)}, not {guides!r}.')
    return [tuple(name for name in GUIDES if name in names)]


def guide_maps(picture: np.ndarray, wanted: list[Combination], stages: Stages) -> dict[str, np.ndarray]:
    """Each guide that any of the `wanted` combinations uses, made once. Guides are smooth, so half size is enough."""
    half = cv2.pyrDown(picture) if min(picture.shape[:2]) >= _SMALLEST_HALVED else picture
    return {name: guide(half, stages) for name, guide in GUIDES.items() if any(name in names for names in wanted)}


def guidance(maps: dict[str, np.ndarray], names: Combination) -> Guidance | None:
    """Equation 1: colour gets w_c, and the m guide channels share the rest equally."""
    if not names:
        return None
    channels = np.concatenate([maps[name] for name in names], axis=2)
    count, colour_share = channels.shape[2], 0.3 if "structure" in names else 0.6
    weight = ((1 - colour_share) / count) / (colour_share / 3)
    to_slots = np.eye(_SLOTS, count + 1, dtype=np.float32) * (np.arange(_SLOTS) < count)[:, None]
    if count > _SLOTS:
        # The matcher has four bytes for guides. A rotation onto their main axes keeps nearly all of each distance.
        sample = channels[::4, ::4].reshape(-1, count)
        axes = principal_components(sample, _SLOTS)
        projected = np.einsum("nc,kc->nk", sample, axes)
        shrink = 255 / max(float(np.ptp(projected, axis=0).max()), 255)
        to_slots, weight = np.column_stack([axes, -projected.min(0)]) * shrink, weight / shrink**2
    slots = cv2.transform(channels, to_slots)
    return Guidance(cv2.addWeighted(slots, 1, slots, 0, 0, dtype=cv2.CV_8U), weight)
