"""The front door: check the arguments, then hand each region to the pipeline."""

from collections.abc import Iterable
from functools import reduce
from numbers import Integral
from typing import Any

import numpy as np

from guided_fill.arrays import Picture, alpha_of, as_mask, as_pixels, in_form_of
from guided_fill.blending import copied
from guided_fill.errors import FillError
from guided_fill.geometry import Box
from guided_fill.guides import combinations_of
from guided_fill.job import Job
from guided_fill.models import Networks
from guided_fill.planning import Plan
from guided_fill.progress import Progress, silent
from guided_fill.regions import fill_regions
from guided_fill.result import Photo, Result
from guided_fill.stages import Stages
from guided_fill.threads import in_bands


def fill(
    image: Picture,
    mask: Any,
    *,
    guides: str | Iterable[str] = "auto",
    seed: int = 0,
    grow: int | None = None,
    source: Any = None,
    coarse: Picture | None = None,
    linear: bool = False,
    models: str | Iterable[str] = "auto",
    offline: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Fill the masked part of a photo with patches from the rest (Zhang et al. 2022).

    Args:
        image: RGB or gray, with or without alpha: a uint8, uint16 or float32 array (white is 1), or a Pillow image.
        mask: The photo's size. Zero keeps, full fills, and values between are a feather.
        guides: "auto" ranks all 8 combinations. A list from "structure", "depth" and "segmentation" makes that one.
        seed: The same seed gives the same pixels, on any number of threads.
        grow: Pixels by which to grow the mask; a few by default. With 0, nothing outside the mask changes.
        source: A mask of where patches may be copied from.
        coarse: A rough fill of the whole frame, at any size, to follow instead of LaMa's.
        linear: Whether the values are linear light.
        models: "auto", "required", "builtin", or a list from "lama", "depth" and "dinov2".
        offline: Open no connection.
        progress: Called with a stage's name and its fraction done. It cancels by raising.

    Raises:
        FillError: The input cannot be filled. Its subclass ModelError means that a required network cannot be had.
    """
    pixels = as_pixels(image, "photo")
    mask = as_mask(mask, "mask", pixels.shape)
    source = None if source is None else as_mask(source, "sampling area (source)", pixels.shape)
    rough = None if coarse is None else as_pixels(coarse, "coarse fill")
    combinations, report = combinations_of(guides), progress or silent
    stages = Stages(Networks(models, offline, report))
    seed, grow = _whole_number(seed, "seed"), None if grow is None else _whole_number(grow, "grow")

    plan = Plan(mask, grow, source, alpha_of(pixels))
    _require_finite(pixels, "photo", plan)
    if rough is not None:
        _require_finite(rough, "coarse fill", None)
    options = fill_regions(Job(pixels, plan, combinations, seed, rough, bool(linear), stages, report))

    frozen = isinstance(image, np.ndarray) and image.flags.owndata and not image.flags.writeable
    has_channel_axis = image.ndim == 3 if isinstance(image, np.ndarray) else pixels.shape[2] > 1
    photo = Photo(
        pixels if frozen or not isinstance(image, np.ndarray) else copied(pixels), in_form_of(image), has_channel_axis
    )
    boxes = [reduce(Box.union, (hole.box for hole in group.holes)) for group in plan.groups]
    return Result(photo, options, boxes, stages.record)


def _whole_number(value: object, name: str) -> int:
    if not isinstance(value, Integral) or int(value) < 0:
        raise FillError(f"{name} must be a whole number, 0 or more, not {value!r}.")
    return int(value)


def _require_finite(pixels: np.ndarray, name: str, plan: Plan | None) -> None:
    """NaN is harmless only under a hole."""

    def check(top: int, bottom: int) -> None:
        if not (finite := np.isfinite(pixels[top:bottom])).all():
            bad = ~finite.all(2)
            if plan:
                bad &= plan.holes_in(Box(0, top, pixels.shape[1], bottom - top)) == 0
            for y, x in np.argwhere(bad)[:1]:
                advice = " Replace them, or add them to the mask." if plan else ""
                raise FillError(f"The {name} holds NaN or infinite values, one at x={x}, y={top + y}.{advice}")

    if pixels.dtype.kind == "f":
        in_bands(check, pixels.shape)
