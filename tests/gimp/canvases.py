"""Small made-up photos, and their way to and from GIMP."""

import cv2
import numpy as np

import guided_fill

FILL = "Guided High-Res Fill"
WIDTH, HEIGHT = 240, 180


def landscape(width=WIDTH, height=HEIGHT, seed=0):
    """Floats from 0 to 1. Hardly any red, so that a red object is easy to find."""
    rng = np.random.default_rng(seed)
    hills = cv2.resize(rng.random((5, 6, 3)), (width, height), interpolation=cv2.INTER_LINEAR)
    return (0.75 * hills + 0.25 * rng.random((height, width, 3))) * (0.3, 1, 1)


def disc(x=130, y=90, radius=24, feather=0):
    distance = np.hypot(*np.ogrid[-y : HEIGHT - y, -x : WIDTH - x])
    return (np.clip((radius - distance) / (feather or 1e-9), 0, 1) * 255).round().astype(np.uint8)


def photo_with(*objects):
    photo = (landscape() * 255).astype(np.uint8)
    for mask in objects:
        photo[mask == 255] = (255, 0, 0)
    return photo


HOLE = disc()
PHOTO = photo_with(HOLE)


def headless(photo, mask=HOLE, guides=("structure",), **options):
    return guided_fill.fill(photo, mask, guides=guides, models="builtin", **options)


def layers(gimp):
    return gimp("tree(image.get_layers())")


def sent(array):
    return array.tobytes(), array.shape[1], array.shape[0]


def received(pixels, dtype=np.uint8):
    data, width, height = pixels
    return np.frombuffer(data, dtype).reshape(height, width, -1)


def shown(gimp, dtype=np.uint8):
    """What GIMP shows, without its alpha."""
    return received(gimp("visible(image)"), dtype)[..., :-1]


def open_photo(gimp, photo, selection, **kind):
    """Make `image`, with `photo` as its one layer."""
    gimp(
        """
        image = new_image(pixels[1], pixels[2], **kind)
        photo = add_layer(image, "photo", pixels, alpha)
        select(image, selection)
        """,
        pixels=sent(photo),
        alpha=photo.shape[2] in (2, 4),
        selection=selection.tobytes(),
        kind=kind,
    )
