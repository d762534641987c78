"""Changes part of a JPEG without compressing the rest again: other blocks keep their DCT coefficients."""

import tempfile
import threading
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from guided_fill.files.jpeg_segments import numbered_from_one

_DCT = cv2.dct(np.eye(8, dtype=np.float32), flags=cv2.DCT_ROWS).T
_library = threading.Lock()  # jpeglib keeps its state in globals


def with_changed_blocks(jpeg: bytes, before: np.ndarray, after: np.ndarray) -> bytes | None:
    """`jpeg`, which decodes to `before`, showing `after`. None where jpeglib is absent or cannot read it."""
    try:
        import jpeglib

        with _library, tempfile.TemporaryDirectory() as folder:  # it works only on named files
            jpeglib.version.set("turbo210")
            path = Path(folder, "photo.jpg")
            path.write_bytes(jpeg)
            blocks = jpeglib.read_dct(str(path))
            _replace_blocks(blocks, before.reshape(after.shape), after)
            blocks.write_dct(str(path), flags=["+OPTIMIZE_CODING"])
            return numbered_from_one(path.read_bytes())
    except (ImportError, OSError):
        return None


def _replace_blocks(jpeg: Any, before: np.ndarray, after: np.ndarray) -> None:
    """Encode again each minimum coded unit in which a pixel differs."""
    height, _, channels = after.shape
    planes = [jpeg.Y, jpeg.Cb, jpeg.Cr] if channels == 3 else [jpeg.Y]
    sampling = jpeg.samp_factor if channels == 3 else np.ones((1, 2), int)  # blocks down and across a unit
    unit_height, unit_width = (8 * sampling.max(axis=0)).tolist()
    for row, top in enumerate(range(0, height, unit_height)):
        band = after[top : top + unit_height]
        differs = (band != before[top : top + unit_height]).any(axis=0)
        units = np.unique(np.flatnonzero(differs) // (channels * unit_width))
        if not units.size:
            continue
        columns = (units[:, None] * unit_width + np.arange(unit_width)).ravel()
        strip = band.take(columns, axis=1, mode="clip").take(range(unit_height), axis=0, mode="clip")
        strip = strip.astype(np.float32) - 128
        if channels == 3:
            strip = cv2.cvtColor(strip, cv2.COLOR_RGB2YCrCb)[..., [0, 2, 1]] - np.array([0, 0.5, 0.5], np.float32)
        for index, (plane, (down, across)) in enumerate(zip(planes, sampling.tolist(), strict=True)):
            samples = cv2.resize(strip[..., index], (8 * across * len(units), 8 * down), interpolation=cv2.INTER_AREA)
            blocks = samples.reshape(down, 8, -1, 8).transpose(0, 2, 1, 3)
            quantised = np.rint(_DCT @ blocks @ _DCT.T / jpeg.qt[jpeg.quant_tbl_no[index]])
            places = (units[:, None] * across + np.arange(across)).ravel()
            places = places[places < plane.shape[1]]
            rows = plane[row * down : (row + 1) * down]
            rows[:, places] = quantised[: len(rows), : len(places)]
