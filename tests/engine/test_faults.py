"""The faults of plain PatchMatch. Each test also shows its fault coming back when the remedy is switched off."""

from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scenes import as_bytes, bricks, contrast, disc, fill, filled, gravel, landscape, noise, scene_round, vignetted_sky

from guided_fill.patchmatch import tuning
from guided_fill.patchmatch.shading import even_out

SHAPE = (480, 640)


@contextmanager
def without(**changes):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tuning, "current", replace(tuning.current, **changes))
        yield


def test_rough_ground_does_not_turn_to_mush():
    roughness = np.clip(0.7 + noise(SHAPE, 25, 3), 0.05, 1)
    roughness[disc(SHAPE, 125)] = 1
    photo, hole = as_bytes(120 + 30 * roughness * noise(SHAPE, 0.8)), disc(SHAPE, 110)

    def sharpness():
        return contrast(filled(photo, hole), hole) / contrast(photo, hole)

    assert 0.9 < sharpness() < 1.15
    with without(texture_weight=1e-3, texture_hold=0):
        assert sharpness() < 0.8


@pytest.mark.parametrize("slope", [0, 0.3, 1])
def test_the_horizon_runs_on_in_every_candidate(slope):
    (photo, sky), hole = landscape(slope=slope), disc(SHAPE, 110)
    for candidate in fill(photo, hole).candidates:
        assert ((candidate.render()[..., 2] > 150) != sky)[hole].mean() < 0.02


def test_sky_does_not_eat_the_land_along_a_long_hole():
    photo, sky = landscape(slope=0.5)
    hole = cv2.ellipse(np.zeros(SHAPE, np.uint8), (320, 225), (220, 70), 26.6, 0, 360, 1, -1) > 0

    def misplaced():
        return ((filled(photo, hole)[..., 2] > 150) != sky)[hole].mean()

    assert misplaced() < 0.015
    with without(bridging=0, lines=False):
        assert misplaced() > 0.03


def test_a_thin_line_crosses_the_hole():
    line, hole = cv2.line(np.zeros(SHAPE, np.uint8), (0, 200), (640, 280), 1, 8) > 0, disc(SHAPE, 100)
    photo = np.where(line[..., None], np.uint8(20), gravel(SHAPE))

    def drawn():
        return (filled(photo, hole).mean(2) < 65)[line & hole].mean()

    assert drawn() > 0.85
    with without(lines=False):
        assert drawn() < 0.7


def test_bricks_stay_in_phase():
    (photo, mortar), hole = bricks(width=30, height=14), disc(SHAPE, 110)

    def misplaced():
        return ((filled(photo, hole)[..., 2] > 130) != mortar)[hole].mean()

    assert misplaced() < 0.04
    with without(confidence=1, first_rounds=1):  # The pattern is no longer grown inwards from the rim.
        assert misplaced() > 0.06


def test_one_patch_is_not_copied_again_and_again():
    photo, hole = landscape()[0], disc(SHAPE, 110)
    # Alpha is copied with the patches, so a faint number in it tells where each pixel came from.
    y, x = np.indices(SHAPE) // 16
    photo = np.dstack([photo / 255, 1 - (y * 40 + x) / 100_000]).astype(np.float32)

    def share_of_the_five_busiest_sources():
        counts = np.unique(filled(photo, hole)[hole, 3], return_counts=True)[1]
        return np.sort(counts)[-5:].sum() / counts.sum()

    assert share_of_the_five_busiest_sources() < 0.1
    with without(usage=0):
        assert share_of_the_five_busiest_sources() > 0.15


@pytest.mark.parametrize("centre", [(450, 600), (300, 350), (160, 1000)])
def test_a_vignetted_sky_shows_no_step_and_keeps_its_grain(centre):
    sky = vignetted_sky()
    photo, hole = as_bytes(sky + 2 * noise(sky.shape)), disc(sky.shape, 150, centre)

    def error_and_grain(candidate):
        error = candidate.render() - sky
        slow = cv2.blur(error, (31, 31))
        return np.abs(slow[hole]).max(), (error - slow)[hole].std() / 2

    for error, grain in map(error_and_grain, fill(photo, hole).candidates):
        assert error < 2
        assert 0.85 < grain < 1.25
    with without(even_shading=False):
        assert max(error_and_grain(candidate)[0] for candidate in fill(photo, hole).candidates) > 2


def test_the_edge_has_neither_a_seam_nor_a_blurred_band():
    photo, hole = as_bytes(128 + 30 * noise(SHAPE, 3)[..., None] + 3 * noise((*SHAPE, 3), seed=1)), disc(SHAPE, 90)
    crossing, band = hole[:, 1:] != hole[:, :-1], disc(SHAPE, 88) & ~disc(SHAPE, 78)

    def jump(picture):
        return np.abs(np.diff(picture.astype(float), axis=1))[crossing].mean()

    ours = filled(photo, hole)
    assert jump(ours) < jump(photo) + 0.5
    assert 0.9 < contrast(ours, band) / contrast(photo, band) < 1.2
    with without(join=False):
        assert jump(filled(photo, hole)) > jump(photo) + 0.5
    with without(last_spread=2):
        assert contrast(filled(photo, hole), band) < 0.9 * contrast(photo, band)


@pytest.mark.parametrize("feather", [0, 2])
def test_a_tight_or_feathered_mask_leaves_no_outline(feather):
    photo = np.where(disc(SHAPE, 60)[..., None], np.array([255, 0, 0], np.uint8), as_bytes(120 + 9 * noise(SHAPE, 1)))
    mask = cv2.GaussianBlur(disc(SHAPE, 60).astype(np.float32), (0, 0), feather) if feather else disc(SHAPE, 58)

    def redness(grow):
        picture = filled(photo, np.minimum(mask, 1), grow=grow)
        return (picture[..., 0] - picture[..., 1]).max()

    assert redness(None) < 12
    assert redness(0) > 60


def test_an_objects_glow_does_not_spread_over_its_hole():
    glow = cv2.GaussianBlur(disc(SHAPE, 100).astype(np.float32), (0, 0), 6)[..., None] * [-30, 0, 30]
    photo = as_bytes((110 + 12 * noise(SHAPE, 3))[..., None] + glow)

    def blueness():
        return np.diff(filled(photo, disc(SHAPE, 100))[disc(SHAPE, 60)][:, ::2]).mean()

    ours = blueness()
    with without(tint=1):
        assert ours < 0.7 * blueness()


def test_a_trend_seen_from_one_side_is_not_extrapolated():
    above = np.indices(SHAPE)[0][..., None] < 150
    photo = as_bytes(100 + np.where(above, 2 * noise((*SHAPE, 3), 25), 40 * noise(SHAPE, 4, 1)[..., None]))
    level = scene_round(photo, disc(SHAPE, 110)).preview
    canvas = level.restore(np.full((*level.missing.shape, 4), 100, np.float32))
    even_out(canvas, level, largest=255)
    assert np.abs(canvas[level.missing > 0] - 100).max() < 4


@pytest.mark.parametrize("centre", [(240, 0), (240, 639), (479, 0), (0, 639)])
def test_holes_at_the_frames_edge_get_the_right_stuff(centre):
    (photo, sky), hole = landscape(slope=0), disc(SHAPE, 100, centre)
    ours = filled(photo, hole)
    assert ((ours[..., 2] > 150) != sky)[hole].mean() < 0.03
    assert 0.85 < contrast(ours, hole) / contrast(photo, hole) < 1.2


def test_a_wire_vanishes_from_sky_and_ground():
    photo, sky = landscape()
    wire = cv2.line(np.zeros(SHAPE, np.uint8), (0, 400), (640, 100), 1, 6) > 0
    ours = filled(photo, wire)
    assert ((ours[..., 2] > 150) != sky)[wire].mean() < 0.01
    assert 0.85 < contrast(ours, wire) / contrast(photo, wire) < 1.2
    with without(last_spread=2):
        assert contrast(filled(photo, wire), wire) < 0.85 * contrast(photo, wire)


def test_mirrored_patches_complete_a_symmetric_shape():
    y, x = np.indices((240, 320))
    photo = as_bytes(128 + 60 * np.sign(np.sin((abs(x - 159.5) + y) / 3)))
    hole, left = disc(photo.shape, 30, (120, 240)), x < 150

    def error():
        return np.abs(filled(photo, hole, source=left) - photo)[hole].mean()

    assert error() < 15
    with without(mirrors=False):
        assert error() > 30
