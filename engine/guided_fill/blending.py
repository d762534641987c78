"""Laying a fill over the photo."""

from typing import NamedTuple

import cv2
import numpy as np

from guided_fill.arrays import alpha_of
from guided_fill.geometry import Box
from guided_fill.planning import Hole
from guided_fill.threads import in_spans


class Piece(NamedTuple):
    """The fill of one hole, not yet blended."""

    hole: Hole
    pixels: np.ndarray

    @property
    def box(self) -> Box:
        return self.hole.box

    @property
    def mask(self) -> np.ndarray:
        return self.hole.weights()


def copied(photo: np.ndarray) -> np.ndarray:
    """A C-ordered copy, made on all cores."""
    copy = np.empty(photo.shape, photo.dtype)
    in_spans(
        lambda top, bottom: np.copyto(copy[top:bottom], photo[top:bottom]), len(photo), 2**23 // copy[0].nbytes + 1
    )
    return copy


def blend(photo: np.ndarray, piece: Piece) -> None:
    """Blend in place. Pixels with a zero mask are not written, and those with a full one are not read."""
    target, fill = photo[piece.box.slices], piece.pixels.reshape(*piece.hole.mask.shape, -1)
    full = piece.hole.mask == piece.hole.full
    cv2.copyTo(fill, full.view(np.uint8), target)
    if np.count_nonzero(full) == piece.hole.area:
        return
    feather = np.nonzero((piece.hole.mask > 0) & ~full)
    new, old = fill[feather].astype(np.float32), target[feather].astype(np.float32)
    old = np.where(np.isfinite(old), old, new)
    share = piece.mask[feather][:, None]
    mixed = old + share * (new - old)
    if alpha_of(photo) is not None:
        # Colour counts by its alpha, or what hides under transparent pixels would show.
        share = np.divide(share * new[:, -1:], mixed[:, -1:], out=np.ones_like(share), where=mixed[:, -1:] > 0)
        mixed[:, :-1] = (old + share * (new - old))[:, :-1]
    target[feather] = mixed if photo.dtype == np.float32 else np.rint(mixed)
