"""One photo's way from its file through the engine, shared by `fill` and `batch`."""

from __future__ import annotations

import logging
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

import guided_fill
from guided_fill.errors import FillError
from guided_fill.files import Photo, format_for, losses, read_mask, read_photo
from guided_fill.progress import Progress

if TYPE_CHECKING:
    from guided_fill.result import Result


class Inputs(NamedTuple):
    photo: Photo
    mask: np.ndarray
    source: np.ndarray | None
    coarse: np.ndarray | None


def read_inputs(photo_path: Path, mask_path: Path, output: Path, options: Namespace) -> Inputs:
    """Read the files, and refuse now whatever could not be written later."""
    photo = read_photo(photo_path)
    if (lost := losses(photo, output)) and not options.allow_loss:
        raise FillError(
            f"{format_for(output).name} cannot hold the {' and '.join(lost)} of {photo_path}. "
            "Write another format, such as PNG or TIFF, or pass --allow-loss."
        )
    if photo.left_out:
        logging.getLogger("guided_fill").warning(
            "The output of %s leaves out %s, which may show what was removed.", photo_path, photo.left_out
        )
    mask = _mask_for(photo, mask_path, options.invert)
    source = _mask_for(photo, options.source, invert=False) if options.source else None
    coarse = read_photo(options.coarse).pixels if getattr(options, "coarse", None) else None
    return Inputs(photo, mask, source, coarse)


def _mask_for(photo: Photo, path: Path, invert: bool | None) -> np.ndarray:
    mask = read_mask(path, invert)
    height, width = photo.pixels.shape[:2]
    if mask.shape != (height, width):
        hint = " Draw it on the photo as viewers show it, upright." if mask.shape == (width, height) else ""
        raise FillError(
            f"The mask {path} is {mask.shape[1]} x {mask.shape[0]} but the photo is {width} x {height}.{hint}"
        )
    return mask


def fill_inputs(inputs: Inputs, options: Namespace, progress: Progress) -> Result:
    pixels = inputs.photo.pixels
    return guided_fill.fill(
        pixels,
        inputs.mask,
        guides=[] if options.guides == "none" else options.guides,
        seed=options.seed,
        grow=options.grow,
        source=inputs.source,
        coarse=inputs.coarse,
        linear=pixels.dtype.kind == "f" if options.linear is None else options.linear,
        models=options.models,
        offline=options.offline,
        progress=progress,
    )
