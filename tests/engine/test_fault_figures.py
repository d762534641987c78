"""The benchmark's figures for steps, repeats and edge blur each respond to their own planted fault."""

import cv2
import numpy as np
from scenes import as_bytes, disc, noise

from benchmarks.faults import Inspector

PHOTO = as_bytes(128 + 20 * noise((500, 500), 4) + 6 * noise((500, 500), seed=1))
HOLE = disc(PHOTO.shape, 150)
INSPECTOR = Inspector(PHOTO, HOLE * np.uint8(255))


def planted(where, fault):
    return INSPECTOR.inspect(np.where(where[..., None], as_bytes(fault), PHOTO))


def test_the_untouched_photo_is_perfect():
    assert INSPECTOR.inspect(PHOTO) == (0, 0, 1)


def test_a_soft_step():
    steps, repeats, edge = planted(HOLE, PHOTO + 12 * cv2.GaussianBlur(HOLE.astype(np.float32), (0, 0), 3)[..., None])
    assert steps > 5 and repeats == 0 and abs(edge - 1) < 0.02


def test_repeats():
    _, repeats, edge = planted(disc(HOLE.shape, 130), np.tile(PHOTO[:72, :72], (7, 7, 1))[:500, :500])
    assert repeats > 1 and edge == 1


def test_a_blurred_band():
    steps, repeats, edge = planted(HOLE & ~disc(HOLE.shape, 138), cv2.GaussianBlur(PHOTO, (0, 0), 1))
    assert edge < 0.5 and steps < 0.2 and repeats == 0
