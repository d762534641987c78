"""A folder of photos as benchmark cases."""

import zlib
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.holes import random_hole
from guided_fill.geometry import Box

_PHOTOS = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp"}
_USUAL_SHARE = 0.05
_LARGEST_SHARE = 0.25


class Case(NamedTuple):
    name: str
    photo: np.ndarray
    """8-bit RGB, untouched."""
    mask: np.ndarray
    """0 or 255."""

    def blanked(self) -> np.ndarray:
        """The photo as a filler gets it."""
        return np.where(self.mask[..., None] > 0, np.uint8(127), self.photo)

    @property
    def box(self) -> Box:
        return Box(*cv2.boundingRect(self.mask))


def photos_in(folder: Path) -> list[Path]:
    photos = [path for path in sorted(folder.iterdir()) if path.suffix.lower() in _PHOTOS and ".mask." not in path.name]
    if not photos:
        raise SystemExit(f"There are no photos in {folder}.")
    return photos


def read_rgb(path: Path) -> np.ndarray:
    pixels = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
    if pixels is None:
        raise SystemExit(f"{path} cannot be read as a picture.")
    return pixels


def load(path: Path, hole_megapixels: float | None = None) -> Case:
    """The hole is NAME.mask.png. Without that file, or when a size is asked for, it is drawn from the photo's name."""
    photo, mask_path = read_rgb(path), path.with_suffix(".mask.png")
    if mask_path.exists() and not hole_megapixels:
        return Case(path.stem, photo, (read_rgb(mask_path)[..., 0] > 0) * np.uint8(255))
    frame = photo.shape[0] * photo.shape[1]
    area = min(hole_megapixels * 1e6, _LARGEST_SHARE * frame) if hole_megapixels else _USUAL_SHARE * frame
    return Case(path.stem, photo, random_hole(photo.shape, area, np.random.default_rng(zlib.crc32(path.stem.encode()))))


def true_coarse(case: Case, blur: float = 0, side: int = 512) -> np.ndarray:
    """The untouched photo at `side` px: a perfect coarse fill. `blur` softens its hole, as LaMa would."""
    scale = side / max(case.mask.shape)
    small, hole = (cv2.resize(a, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) for a in case[1:])
    return np.where(hole[..., None] > 0, cv2.GaussianBlur(small, (0, 0), blur), small) if blur else small
