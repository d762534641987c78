"""Masks as people make them, turned into one channel in which zero keeps and full fills."""

import functools
import logging
from pathlib import Path

import numpy as np

from guided_fill.errors import FillError
from guided_fill.files.formats import read_photo
from guided_fill.files.photo import has_transparency, white_of


def read_mask(path: Path, invert: bool | None = None) -> np.ndarray:
    """With `invert` left open, a mask that looks inverted or is no clear mask is refused, not guessed at."""
    photo = read_photo(path)
    mask = _at_full_strength(_marks(photo.pixels))
    full = white_of(mask)
    unclear = f"The mask {path} is ambiguous"
    as_it_is = "Paint the object white on black, or pass --no-invert to use it as it is."
    if photo.lossy:  # its greys are ringing
        if invert is None and _share(mask, 0.25 * full, 0.75 * full) > 0.25:
            raise FillError(f"{unclear}: much of it is grey, like a photo. {as_it_is}")
        mask = (mask > full / 2) * mask.dtype.type(full)
    if invert is None:
        if (marked := _share(mask, 0, full)) > 0.5:
            if _share(mask, 0.98 * full, full) > 0.5:
                raise FillError(
                    f"The mask {path} looks inverted: it marks {marked:.0%} of the photo for removal. "
                    "Pass --invert to remove the rest instead, or --no-invert if that is meant."
                )
            raise FillError(f"{unclear}: most of it is neither black nor white. {as_it_is}")
        strength = mask.max() / full
        faint = f"{unclear}: its brightest grey fades the object by only {strength:.0%}."
        if 0 < strength < 0.2:
            raise FillError(f"{faint} {as_it_is}")
        if 0 < strength < 0.9:
            logging.getLogger("guided_fill").warning("%s White removes it.", faint)
    return mask.dtype.type(full) - mask if invert else mask


def _marks(pixels: np.ndarray) -> np.ndarray:
    full = white_of(pixels)
    colours = [pixels[..., index] for index in range(3 if pixels.shape[2] > 2 else 1)]
    brightest, darkest = functools.reduce(np.maximum, colours), functools.reduce(np.minimum, colours)
    if has_transparency(pixels):
        alpha = pixels[..., -1]
        painted = brightest[alpha > full / 2]
        black, white = np.count_nonzero(painted == 0), np.count_nonzero(painted == full)
        if black and white and black + white > 0.9 * painted.size:  # white marks, with black round or over them
            return np.minimum(brightest, alpha)
        return alpha  # paint of any colour on an empty layer
    if brightest is darkest or np.array_equal(brightest, darkest):
        return brightest
    # A colour is as much a mark as white is on black, or as black is on white.
    if _share(darkest, full / 2, full) > 0.5:
        return full - _normalised(full - darkest)
    return _normalised(brightest)


def _normalised(marks: np.ndarray) -> np.ndarray:
    return (marks / np.float32(marks.max()) * white_of(marks)).astype(marks.dtype) if marks.any() else marks


def _at_full_strength(marks: np.ndarray) -> np.ndarray:
    """Masks of 0 and 1, and of 0 to 255 in a wider type, stretched to their type's range."""
    peak = marks.max()
    if peak in (1, 255) and peak != white_of(marks):
        return _normalised(marks)
    return marks


def _share(mask: np.ndarray, above: float, up_to: float) -> float:
    """The share of the mask in a range of values, judged from about a million pixels."""
    step = max(int(mask.size**0.5) // 1000, 1)
    sample = mask[::step, ::step]
    return np.count_nonzero((sample > above) & (sample <= up_to)) / sample.size
