import cv2
import numpy as np
import pytest
import tifffile
from pictures import picture
from PIL import Image

from guided_fill.errors import FillError
from guided_fill.files import read_mask

HOLE = cv2.circle(np.zeros((67, 101), np.uint8), (60, 30), 17, 1, -1).astype(bool)


def painted(inside, outside, dtype=np.uint8):
    return np.where(HOLE[..., None], inside, outside).astype(dtype).squeeze()


def saved(path, mask, **options):
    if path.name.startswith("float"):
        tifffile.imwrite(path, mask)
    else:
        (Image.fromarray(mask) if isinstance(mask, np.ndarray) else mask).save(path, **options)
    return path


MASKS = {
    "1-bit.png": HOLE,
    "1-bit.tif": HOLE,
    "1-bit.bmp": HOLE,
    "0-1.png": painted(1, 0),
    "0-1-rgb.png": painted((1, 1, 1), 0),
    "0-255.png": painted(255, 0),
    "16-bit.png": painted(65535, 0, np.uint16),
    "16-bit-0-255.png": painted(255, 0, np.uint16),
    "float.tif": painted(1, 0, np.float32),
    "float-0-255.tif": painted(255, 0, np.float32),
    "rgb.png": painted((255, 255, 255), 0),
    "opaque-rgba.png": painted((255, 255, 255, 255), (0, 0, 0, 255)),
    "dark-red-label.png": Image.fromarray(painted((128, 0, 0), 0)).quantize(),
    "palette.gif": Image.fromarray(painted((255, 255, 255), 0)).quantize(),
    "white-on-layer.png": painted((255, 255, 255, 255), (255, 255, 255, 0)),
    "black-on-layer.png": painted((0, 0, 0, 255), 0),
    "gray-on-layer.png": painted((90, 255), (255, 0)),
    "white-on-black-on-layer.png": np.where(np.arange(101)[:, None] < 9, 0, painted(255, (0, 255))).astype(np.uint8),
    "cut-out.png": np.dstack([picture(), painted(255, 0)]),
    "ringing.jpg": painted(255, 0),
    "ringing.webp": painted(255, 0),
}


@pytest.mark.parametrize("name", MASKS)
def test_masks_as_people_make_them_give_the_same_hole(tmp_path, name):
    mask = read_mask(saved(tmp_path / name, MASKS[name]))
    np.testing.assert_array_equal(mask, HOLE * (1 if mask.dtype.kind == "f" else np.iinfo(mask.dtype).max))


@pytest.mark.parametrize("on_a_layer", [False, True])
def test_greys_stay_a_feather(tmp_path, on_a_layer):
    feather = cv2.blur(painted(255, 0), (9, 9))
    mask = np.dstack([np.zeros_like(feather), feather]) if on_a_layer else feather
    np.testing.assert_array_equal(read_mask(saved(tmp_path / "mask.png", mask)), feather)


@pytest.mark.parametrize(
    "mask",
    [painted(0, 255), painted((255, 0, 0), 255), np.dstack([picture(), painted(0, 255)])],
    ids=["black on white", "red on white", "erased from the photo"],
)
def test_a_mask_that_looks_inverted_needs_a_decision(tmp_path, mask):
    path = saved(tmp_path / "mask.png", mask)
    with pytest.raises(FillError, match=r"looks inverted.*--invert"):
        read_mask(path)
    np.testing.assert_array_equal(read_mask(path, invert=True), painted(255, 0))
    np.testing.assert_array_equal(read_mask(path, invert=False), painted(0, 255))


@pytest.mark.parametrize(
    ("name", "mask"), [("a.png", picture()), ("a.jpg", picture()), ("a.png", painted(255, 9)), ("a.png", painted(3, 0))]
)
def test_an_ambiguous_mask_is_refused(tmp_path, name, mask):
    with pytest.raises(FillError, match="ambiguous"):
        read_mask(saved(tmp_path / name, mask))


def test_a_grey_mask_is_used_with_a_note(tmp_path, caplog):
    assert read_mask(saved(tmp_path / "mask.png", painted(128, 0))).max() == 128
    assert "only 50%" in caplog.text
