"""Running the command, and a small scene to run it on."""

import subprocess
import sys

import cv2
import numpy as np
from PIL import Image

from guided_fill.cli import main

COMMAND = [sys.executable, "-m", "guided_fill"]
QUICK = ["--models", "builtin", "--guides", "none"]


def scene(size=(320, 240), seed=0):
    """A green texture with a red thing on it, and that thing's mask."""
    width, height = size
    texture = cv2.resize(np.random.default_rng(seed).integers(60, 200, (30, 40), np.uint8), size)
    photo, mask = np.dstack([texture // 3, texture, texture // 2]), np.zeros((height, width), np.uint8)
    mask[60:170, 100:210] = 255
    photo[mask > 0] = (255, 0, 0)
    return photo, mask


def save_scene(photo_path, mask_path, **options):
    for path, pixels in zip((photo_path, mask_path), scene(**options), strict=True):
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(path)


def pixels_in(path):
    return np.asarray(Image.open(path))


def is_filled(path):
    return pixels_in(path)[..., 0].max() < 160


def run(*arguments):
    return main([str(argument) for argument in arguments])


def start(*arguments, **options):
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **{"stderr": subprocess.PIPE, "text": True} | options)
