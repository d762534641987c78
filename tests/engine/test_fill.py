"""What `fill` promises."""

import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from scenes import as_bytes, contrast, disc, fill, filled, gravel, landscape, noise

from guided_fill import FillError, regions
from guided_fill.guides import COMBINATIONS

PHOTO = gravel()
HOLE = disc(PHOTO.shape, 30)


def test_only_the_hole_changes_and_the_inputs_do_not():
    photo, mask = PHOTO.copy(), HOLE.copy()
    image = fill(photo, mask).image
    assert np.array_equal(photo, PHOTO) and np.array_equal(mask, HOLE)
    assert np.array_equal(image[~HOLE], PHOTO[~HOLE])
    assert (image != PHOTO).any(2)[HOLE].mean() > 0.99


def test_changing_the_inputs_later_changes_no_result():
    wanted = [candidate.render() for candidate in fill(PHOTO, HOLE, coarse=PHOTO[::2, ::2]).candidates]
    photo, mask, coarse = PHOTO.copy(), HOLE.astype(np.uint8), PHOTO[::2, ::2].copy()
    result = fill(photo, mask, coarse=coarse)
    photo[:], mask[:], coarse[:] = 0, 0, 0
    assert np.array_equal([candidate.render() for candidate in result.candidates], wanted)


def test_layer_mask_and_box_rebuild_the_image():
    feather = cv2.GaussianBlur(HOLE * np.uint8(255), (0, 0), 3)
    result = fill(PHOTO, feather, grow=2)
    rebuilt, share = PHOTO.astype(np.float32), result.mask[..., None]
    rebuilt[result.box.slices] += share * (result.layer - rebuilt[result.box.slices])
    assert ((share > 0) & (share < 1)).any()
    np.testing.assert_allclose(result.image, rebuilt, atol=0.51)


def test_eight_distinct_candidates_come_best_first_and_repeat_alone():
    result = fill(PHOTO, HOLE)
    renders = [candidate.render() for candidate in result.candidates]
    assert sorted(candidate.guides for candidate in result.candidates) == sorted(COMBINATIONS)
    assert not any(np.array_equal(a, b) for a, b in combinations(renders, 2))
    scores = [candidate.score for candidate in result.candidates]
    assert scores == sorted(scores, reverse=True) and scores[0] > scores[-1]
    assert np.array_equal(result.image, renders[0])
    (alone,) = fill(PHOTO, HOLE, guides=result.candidates[3].guides).candidates
    assert np.array_equal(alone.render(), renders[3])
    assert not np.array_equal(fill(PHOTO, HOLE, seed=1).image, result.image)


def test_a_render_looks_like_its_own_preview():
    photo = as_bytes(128 + 40 * noise((200, 200, 3), 4))
    candidates = fill(photo, disc(photo.shape, 60)).candidates
    previews = np.array([candidate.preview for candidate in candidates], float)
    for rank, candidate in enumerate(candidates):
        small = cv2.resize(candidate.render(), previews.shape[2:0:-1], interpolation=cv2.INTER_AREA)
        gaps = np.abs(previews - small).mean((1, 2, 3))
        assert gaps.argmin() == rank and gaps[rank] < 2


def test_each_region_has_its_own_ranking_and_dust_has_one_candidate():
    photo = gravel((200, 420))
    holes = disc(photo.shape, 35, (100, 330)), disc(photo.shape, 25, (100, 70)), disc(photo.shape, 3, (20, 200))
    result = fill(photo, holes[0] | holes[1] | holes[2])
    assert [len(region.candidates) for region in result.regions] == [8, 8, 1]
    assert [tuple(region.box) for region in result.regions] == [cv2.boundingRect(h.view(np.uint8)) for h in holes]
    third = result.candidates[2]
    assert (third.guides, third.score) == (
        result.regions[0].candidates[2].guides,
        result.regions[0].candidates[2].score,
    )
    for hole, region in zip(holes, result.regions, strict=True):
        assert np.array_equal(
            third.render()[hole], region.candidates[min(2, len(region.candidates) - 1)].render()[hole]
        )


def test_only_the_largest_regions_get_every_candidate(monkeypatch):
    monkeypatch.setattr(regions, "WITH_CURATION", 1)
    photo = gravel((120, 320))
    result = fill(photo, disc(photo.shape, 15, (60, 60)) | disc(photo.shape, 20, (60, 250)))
    assert [(region.box.width, len(region.candidates)) for region in result.regions] == [(41, 8), (31, 1)]


def test_stages_are_named_and_dust_skips_them():
    stages = fill(PHOTO, HOLE).stages
    assert list(stages) == ["coarse", "structure", "depth", "segmentation", "candidates", "curation", "full size"]
    assert all(stage.seconds > 0 and stage.device == "cpu" for stage in stages.values())
    assert all("built-in" in stages[name].implementation for name in ("coarse", "depth", "segmentation"))
    assert list(fill(PHOTO, disc(PHOTO.shape, 3)).stages) == ["full size"]


@pytest.mark.parametrize("radius", [3, 30])
def test_a_sampling_area_is_the_only_source_however_far(radius):
    photo = as_bytes(120 + 2 * noise((200, 1500)))
    photo[:, 1300:] = as_bytes(120 + 25 * noise((200, 200), 1))
    hole, source = disc(photo.shape, radius, (100, 80)), np.indices(photo.shape[:2])[1] >= 1320
    assert filled(photo, hole, source=source)[hole].std() > 2 * filled(photo, hole)[hole].std()


def test_a_small_sampling_area_still_leaves_a_small_preview():
    photo = gravel((900, 900))
    (candidate,) = fill(photo, disc(photo.shape, 330), source=disc(photo.shape, 60, (70, 70)), guides=[]).candidates
    assert max(candidate.preview.shape) <= 450


def test_a_speck_grown_large_is_no_longer_dust():
    assert [len(fill(PHOTO, disc(PHOTO.shape, 2), grow=grow).candidates) for grow in (2, 25)] == [1, 8]


def test_no_hole_is_a_source_for_another():
    photo, mask = as_bytes(120 + 9 * noise((160, 300), 1)), np.zeros((160, 300), bool)
    for centre, radius in (((80, 70), 30), ((80, 150), 12), ((30, 110), 2)):
        mask |= disc(mask.shape, radius, centre)
    photo[mask] = 255, 0, 255
    assert np.ptp(fill(photo, mask, source=np.ones_like(mask)).image, axis=2).max() == 0


@pytest.mark.parametrize(("blur", "share"), [(0, 0.8), (2, 0.5)])
def test_a_coarse_fill_is_followed_and_comes_out_sharp(blur, share):
    photo, _ = landscape(slope=0)
    hill, hole = disc(photo.shape, 70, (250, 320)), disc(photo.shape, 110)
    rough = np.where(hill[..., None], photo[::-1][np.minimum(np.arange(480), 200)], photo)
    rough = cv2.resize(rough, (160, 120), interpolation=cv2.INTER_AREA)
    result = fill(photo, hole, coarse=cv2.GaussianBlur(rough, (0, 0), blur) if blur else rough)
    summit, ground = hill & (np.indices(hill.shape)[0] < 235), hole & (np.indices(hill.shape)[0] > 260)
    assert result.stages["coarse"].implementation == "given"
    assert (result.image[..., 2] < 150)[summit].mean() > share
    assert 0.85 < contrast(result.image, ground) / contrast(photo, ground) < 1.2
    assert (fill(photo, hole).image[..., 2] < 150)[summit].mean() < 0.1


def test_progress_goes_through_the_stages_and_cancels_at_any_of_them():
    calls = []
    fill(PHOTO, HOLE, progress=lambda *call: calls.append(call))
    names = list(dict.fromkeys(stage for stage, _ in calls))
    assert names == ["coarse fill", "guides", "candidates", "curation", "full size"]
    assert all(0 <= fraction <= 1 for _, fraction in calls) and calls[-1] == ("full size", 1)
    for name in names:

        def cancel(stage, fraction, name=name):
            if stage == name:
                raise InterruptedError

        with pytest.raises(InterruptedError):
            fill(PHOTO, HOLE, progress=cancel)


def test_pillow_images_come_back_as_pillow_images():
    image = fill(Image.fromarray(PHOTO), Image.fromarray(HOLE)).image
    assert image.mode == "RGB"
    assert np.array_equal(image, fill(PHOTO, HOLE).image)


def test_every_spelling_of_full_is_the_same_hole():
    wanted = filled(PHOTO, HOLE)
    for full in (np.uint8(1), np.uint8(255), np.uint16(65535), np.float32(1), 1.0, 1, 255):
        assert np.array_equal(filled(PHOTO, HOLE * full), wanted)


def test_the_number_of_threads_changes_no_pixel():
    program = (
        "from scenes import *; import hashlib; photo = gravel((700, 900));"
        "mask = disc(photo.shape, 200) | disc(photo.shape, 3, (9, 9)) | disc(photo.shape, 4, (9, 99));"
        "print(hashlib.sha256(np.array([c.render() for c in fill(photo, mask).candidates])).hexdigest())"
    )
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", program],
            cwd=Path(__file__).parent,
            env={**os.environ, "NUMBA_NUM_THREADS": count, "OPENCV_FOR_THREADS_NUM": count},
        )
        for count in ("1", "5")
    }
    assert len(digests) == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"mask": np.zeros_like(HOLE)}, r"mask \(200 x 160\) is empty"),
        ({"mask": np.ones_like(HOLE)}, "nothing to copy from.*200 x 160"),
        ({"mask": HOLE[:100]}, "200 x 100 but the photo is 200 x 160"),
        ({"mask": HOLE * 255.0}, "runs from 0 to 1"),
        ({"mask": HOLE * -1}, "negative"),
        ({"source": HOLE}, "sampling area.*nothing to copy from"),
        ({"source": np.zeros_like(HOLE)}, "sampling area.*nothing to copy from"),
        ({"source": HOLE.T}, "160 x 200 but the photo is 200 x 160"),
        ({"image": PHOTO.astype(float)}, "float64.*uint8, uint16 or float32"),
        ({"image": PHOTO.T}, "channels last"),
        ({"image": "photo.jpg"}, "numpy array or a Pillow image"),
        ({"image": Image.fromarray(PHOTO).convert("CMYK")}, "CMYK"),
        ({"guides": ["colour"]}, "structure, depth, segmentation"),
        ({"models": "best"}, "auto, required, builtin"),
        ({"grow": -1}, "grow must be"),
        ({"seed": 0.5}, "seed must be"),
    ],
)
def test_bad_input_is_named_before_any_work(changes, message):
    stages = []
    with pytest.raises(FillError, match=message):
        fill(**{"image": PHOTO, "mask": HOLE, **changes}, progress=lambda *call: stages.append(call))
    assert not stages
