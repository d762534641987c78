"""Other patch-based fillers. They need the `peers` extra and the `gmic` program."""

import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from guided_fill.geometry import Box


def pypatchmatch(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    import patchmatch

    return patchmatch.inpaint(image, mask, patch_size=3)


def gmic(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        Image.fromarray(image).save(Path(folder, "i.ppm"))
        Image.fromarray(mask).save(Path(folder, "m.pgm"))
        steps = "-v -1 i.ppm m.pgm inpaint_matchpatch[0] [1] cut[0] 0,255 round[0] output[0] o.ppm"
        subprocess.run(["gmic", *steps.split()], cwd=folder, check=True)
        return np.array(Image.open(Path(folder, "o.ppm")))


def resynthesizer(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    from resynthesizer import resynthesize

    return np.array(resynthesize(Image.fromarray(image), Image.fromarray(mask)))


PEERS = {peer.__name__: peer for peer in (pypatchmatch, gmic, resynthesizer)}


def on_a_crop(peer: Callable[..., np.ndarray], image: np.ndarray, mask: np.ndarray, crop: Box) -> np.ndarray:
    """Peers get only a crop round the hole, and fill in place. Both favour their speed."""
    image[crop.slices] = peer(image[crop.slices].copy(), mask[crop.slices].copy())
    return image
