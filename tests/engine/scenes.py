"""Made-up scenes whose hidden parts are known."""

import cv2
import numpy as np

import guided_fill
from guided_fill.planning import Plan
from guided_fill.scene import Scene


def fill(image, mask, **options):
    return guided_fill.fill(image, mask, **{"models": "builtin", "grow": 0, **options})


def filled(image, mask, **options):
    """One candidate's picture, as floats."""
    return fill(image, mask, **{"guides": ["structure"], **options}).image.astype(np.float32)


def scene_round(photo, mask):
    plan = Plan(mask.astype(np.uint8), 0, None, None)
    (hole,) = plan.groups[0].holes
    return Scene.cut(photo, plan, hole, plan.surroundings(hole, True), False)


def as_bytes(values):
    values = np.clip(np.rint(values), 0, 255).astype(np.uint8)
    return values if values.ndim == 3 else np.dstack([values] * 3)


def noise(shape, sigma=0.0, seed=0):
    """Of unit spread, with grains about `sigma` across."""
    values = np.random.default_rng(seed).normal(size=shape).astype(np.float32)
    values = cv2.GaussianBlur(values, (0, 0), sigma) if sigma else values
    return values / values.std()


def gravel(shape=(160, 200), seed=0):
    return as_bytes(120 + 22 * noise((*shape, 3), 1, seed) + 14 * noise((*shape, 1), 4, seed + 1).reshape(*shape, 1))


def disc(shape, radius, centre=None):
    y, x = np.indices(shape[:2])
    centre = centre or (shape[0] // 2, shape[1] // 2)
    return np.hypot(y - centre[0], x - centre[1]) <= radius


def contrast(picture, where):
    gray = picture.astype(np.float32).mean(2)
    return float(np.abs(cv2.Laplacian(gray, -1))[where].mean())


def vignetted_sky(shape=(900, 1200)):
    y, x = np.indices(shape)
    falloff = 1 - 0.3 * (((y - shape[0] * 0.45) / shape[0]) ** 2 + ((x - shape[1] / 2) / shape[1]) ** 2) * 3
    return (falloff[..., None] * (np.array([110, 150, 215]) + 30 * y[..., None] / shape[0])).astype(np.float32)


def landscape(shape=(480, 640), slope=0.3):
    """Smooth sky over rough ground, and which pixels are sky."""
    y, x = np.indices(shape)
    sky = y < shape[0] / 2 + slope * (x - shape[1] / 2)
    ground = np.array([80, 95, 50]) + (16 * noise(shape, 1) + 8 * noise(shape, 5, 1))[..., None]
    return as_bytes(np.where(sky[..., None], np.array([150, 185, 230]) + noise((*shape, 3), seed=2), ground)), sky


def bricks(shape=(480, 640), width=46, height=22):
    y, x = np.indices(shape)
    mortar = (y % height < 4) | ((x + y // height % 2 * (width // 2)) % width < 4)
    return as_bytes(
        np.where(mortar[..., None], 200, np.array([150, 70, 50])) + 5 * noise(shape, 0.7)[..., None]
    ), mortar
