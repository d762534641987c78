"""Photos of every type and shape."""

import multiprocessing
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from scenes import as_bytes, disc, fill, filled, gravel, noise

from guided_fill import FillError

PHOTO = gravel()
HOLE = disc(PHOTO.shape, 30)
MAGENTA = (255, 0, 255)


def test_a_narrow_sixteen_bit_ramp_has_no_banding():
    ramp = np.broadcast_to(np.linspace(30000, 30500, 400).astype(np.uint16)[:, None], (300, 400, 3))
    hole = disc(ramp.shape, 50)
    image = fill(ramp, hole).image
    assert image.dtype == np.uint16
    assert np.abs(image.astype(int) - ramp).max() <= 8
    assert len(np.unique(image[hole])) > 100


@pytest.mark.parametrize("linear", [False, True])
@pytest.mark.parametrize(("low", "high"), [(20, 900), (-3, -1), (-0.5, 4), (1e-5, 1e-4)])
def test_floats_keep_their_own_range(low, high, linear):
    photo = (low + PHOTO / 255 * (high - low)).astype(np.float32)
    image = fill(photo, HOLE, linear=linear).image
    assert image.dtype == np.float32
    assert image[HOLE].mean() == pytest.approx(photo.mean(), abs=0.05 * (high - low))
    assert image[HOLE].std() == pytest.approx(photo.std(), rel=0.25)
    assert len(np.unique(image[HOLE])) > 1000


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_nan_is_harmless_under_the_mask_and_an_error_elsewhere(poison):
    photo = (PHOTO / 255).astype(np.float32)
    wanted = filled(photo, HOLE)
    photo[HOLE] = poison
    assert np.array_equal(filled(photo, HOLE), wanted)
    photo[3, 5, 1] = poison
    with pytest.raises(FillError, match="NaN or infinite values, one at x=5, y=3"):
        fill(photo, HOLE)


def test_what_hides_under_transparency_stays_hidden():
    photo = np.dstack([as_bytes(120 + 15 * noise(HOLE.shape, 1)), np.full(HOLE.shape, 255, np.uint8)])
    photo[:, 128:] = (*MAGENTA, 0)
    image = fill(photo, HOLE, grow=6).image
    assert np.ptp(image[image[..., 3] > 0][:, :3], axis=1).max() == 0
    assert (image[HOLE, 3] == 255).all()
    assert np.array_equal(image[:, 128:][~HOLE[:, 128:]], photo[:, 128:][~HOLE[:, 128:]])


def test_alpha_is_copied_with_the_patches():
    photo = np.dstack([PHOTO, np.where(HOLE, 255, 90).astype(np.uint8)])
    assert (fill(photo, HOLE).image[..., 3] == 90).all()


@pytest.mark.parametrize("y", [0, 33, 66])
@pytest.mark.parametrize("x", [0, 50, 100])
def test_feathered_holes_on_every_edge_and_corner_of_an_odd_size(y, x):
    photo = as_bytes(120 + 15 * noise((67, 101), 1))
    mask = np.clip(18 - np.hypot(*np.ogrid[-y : 67 - y, -x : 101 - x]), 0, 4).astype(np.float32) / 4
    photo[mask == 1] = MAGENTA
    image = fill(photo, mask).image
    assert np.ptp(image, axis=2).max() == 0
    assert image.min() > 40 and image.max() < 200


def test_a_picture_too_small_to_fill_is_refused():
    with pytest.raises(FillError, match=r"5 x 5.*7 x 7 patch"):
        fill(PHOTO[:5, :5], disc((5, 5), 1))


def test_a_panorama_with_ragged_margins_is_filled_completely():
    photo = as_bytes(120 + 15 * noise((200, 12000), 1))
    depth = 22 + 8 * noise((1, 12000), 60, 1).clip(-2, 2)
    mask = (np.arange(200)[:, None] < depth) | (np.arange(200)[::-1, None] < depth[:, ::-1])
    photo[mask] = MAGENTA
    image = fill(photo, mask).image
    assert np.ptp(image, axis=2).max() == 0
    assert image[mask].std() == pytest.approx(15, rel=0.25)


def test_the_work_follows_the_holes_and_not_the_frame():
    photo, mask = np.zeros((6000, 10000, 3), np.uint8), np.zeros((6000, 10000), bool)
    photo[:160, :200] = photo[-160:, -200:] = PHOTO
    mask[20:60, 20:60] = mask[-60:-20, -60:-20] = True
    photo.flags.writeable = False
    fill(PHOTO, HOLE, guides=[])
    tracemalloc.start()
    result = fill(photo, mask)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [region.box[2:] for region in result.regions] == [(40, 40)] * 2
    assert peak < photo.nbytes / 8


def test_many_dust_spots_all_go():
    photo, rng = as_bytes(120 + 15 * noise((900, 1200), 1)), np.random.default_rng(0)
    mask = cv2.dilate((rng.random((900, 1200)) < 3e-4).view(np.uint8), np.ones((4, 4))) > 0
    photo[mask] = MAGENTA
    assert np.ptp(fill(photo, mask, grow=None).image, axis=2).max() == 0


def test_memory_layout_changes_nothing():
    wanted, read_only = fill(PHOTO, HOLE).image, PHOTO.copy()
    read_only.flags.writeable = False
    for arrange in (np.asfortranarray, lambda a: a[::-1].copy()[::-1], lambda a: a.repeat(2, 1)[:, ::2]):
        assert np.array_equal(fill(arrange(PHOTO), arrange(HOLE)).image, wanted)
    assert np.array_equal(fill(read_only, HOLE).image, wanted)


def image_for(seed):
    return fill(PHOTO, HOLE, seed=seed).image


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kind", ["threads", *sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))])
def test_several_callers_at_once_get_the_same_pixels(kind):
    wanted = [image_for(seed) for seed in range(4)]
    pool = ThreadPoolExecutor(4) if kind == "threads" else ProcessPoolExecutor(2, multiprocessing.get_context(kind))
    with pool:
        assert np.array_equal(list(pool.map(image_for, range(4), timeout=300)), wanted)
