"""The procedure in real GIMP, against `guided_fill.fill` on the same pixels."""

import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from canvases import (
    FILL,
    HEIGHT,
    HOLE,
    PHOTO,
    WIDTH,
    disc,
    headless,
    landscape,
    layers,
    open_photo,
    photo_with,
    received,
    sent,
    shown,
)
from PIL import Image
from remote import running_gimp, wait_for, worker_pid

TYPES = {"U8": np.uint8, "U16": np.uint16, "U32": np.uint32, "HALF": np.float16, "FLOAT": np.float32}


@pytest.fixture(scope="module")
def gimp(profile):
    with running_gimp(profile) as running:
        yield running


def opaque(photo):
    return np.dstack([photo, np.full(photo.shape[:2], 255, np.uint8)])


def fill(gimp, arguments=""):
    report = gimp(f"fill(image, guides='structure', {arguments})")
    assert "error" not in report
    return report


def test_the_fill_is_one_small_masked_layer_and_nothing_else_changes(gimp):
    open_photo(gimp, PHOTO, HOLE)
    gimp("add_layer(image, 'above', alpha=True); image.set_selected_layers([photo]); Gimp.edit_copy([photo])")
    before = gimp("state(image)")
    report = gimp("fill(image)")
    expected = headless(PHOTO, guides="auto")

    assert layers(gimp) == ["above", FILL, "photo"]
    assert report["layer"] == FILL and len(report["candidates"]) == 8
    box = gimp("new = image.get_layers()[1]; (*new.get_offsets()[1:], new.get_width(), new.get_height())")
    assert box == expected.box
    assert np.array_equal(received(gimp("read(new.get_mask(), 'Y float')"), np.float32)[..., 0], expected.mask)
    assert not gimp("new.get_edit_mask()")
    assert np.array_equal(shown(gimp), expected.image)
    assert shown(gimp)[..., 0].max() < 128

    assert np.array_equal(received(gimp("read(photo)")), PHOTO)
    assert gimp("state(image)")["selection"] == before["selection"]
    clipboard = received(gimp("read(Gimp.edit_paste_as_new_image().get_layers()[0])"))
    assert (clipboard[clipboard[..., 3] == 255] == (255, 0, 0, 255)).all()


@pytest.mark.parametrize("wide_gamut", [False, True], ids=["sRGB", "profile"])
@pytest.mark.parametrize("gray", [False, True], ids=["RGB", "gray"])
@pytest.mark.parametrize("precision", [f"{kind}_{curve}" for kind in TYPES for curve in ("LINEAR", "NON_LINEAR")])
def test_pixels_stay_native(gimp, precision, gray, wide_gamut):
    dtype = np.dtype(TYPES[precision.split("_")[0]])
    white = np.iinfo(dtype).max if dtype.kind == "u" else 1
    values = landscape()[..., 1:2] if gray else landscape()
    photo = (values * white if dtype.kind == "u" else values * 3 - 0.2).astype(dtype)
    mask = disc(feather=8)
    open_photo(gimp, photo, mask, gray=gray, precision=precision, wide_gamut=wide_gamut)
    fill(gimp)

    engine_white = white if dtype in (np.uint8, np.uint16) else 1
    given = photo if engine_white > 1 else (photo.astype(np.float64) * (1 / white)).astype(np.float32)
    expected = headless(given, mask, linear="NON" not in precision)
    layer = received(gimp("read(image.get_layers()[0])"), dtype)[expected.mask > 0]
    rounding = {"uint32": 1e-9, "float16": 2e-3}.get(dtype.name, 0)
    assert np.abs(layer[:, :-1] / white - expected.layer[expected.mask > 0] / engine_white).max() <= rounding
    assert (layer[:, -1] == white).all()
    # GIMP composites through its own colour conversions, and a profile's curve has no negative values.
    error = np.abs(shown(gimp, dtype) / white - expected.image / engine_white)
    error[expected.box.slices][expected.layer < 0] = 0
    assert error[photo >= 0].max() < 1.5 / 255


@pytest.mark.parametrize(
    ("offset", "size"),
    [((40, 30), (150, 120)), ((-30, -20), (320, 260)), ((60, 80), (260, 200))],
    ids=["smaller", "larger", "cuts the selection"],
)
def test_a_layer_anywhere_is_filled_from_its_own_pixels_on_the_canvas(gimp, offset, size):
    pixels = (landscape(*size, seed=1) * 255).astype(np.uint8)
    open_photo(gimp, PHOTO, HOLE)
    gimp("add_layer(image, 'moved', pixels, offset=offset)", pixels=sent(pixels), offset=offset)
    expected = shown(gimp).copy()
    fill(gimp)
    frame = tuple(slice(max(start, 0), start + length) for start, length in zip(offset[::-1], size[::-1], strict=True))
    expected[frame] = headless(expected[frame], HOLE[frame]).image
    assert np.array_equal(shown(gimp), expected)


GROUPED = """
group = Gimp.GroupLayer.new(image, "group")
image.insert_layer(group, None, 0)
image.reorder_item(photo, group, 0)
"""
GRAY_PATCH = sent(np.full((20, 200, 3), 99, np.uint8))


@pytest.mark.parametrize(
    ("arrange", "selected", "stack", "merged"),
    [
        (GROUPED, "photo", [("group", [FILL, "photo"])], False),
        (GROUPED, "group", [FILL, ("group", ["photo"])], True),
        ("empty = add_layer(image, 'retouch', alpha=True)", "empty", [FILL, "retouch", "photo"], True),
        ("photo.add_mask(photo.create_mask(Gimp.AddMaskType.WHITE))", "photo.get_mask()", [FILL, "photo"], True),
        ("saved = Gimp.Selection.save(image)", "saved", [FILL, "photo"], True),
        ("other = add_layer(image, 'other', alpha=True)", "photo, other", [FILL, "other", "photo"], True),
    ],
    ids=["in a group", "a group", "retouch layer", "layer mask", "channel", "two layers"],
)
def test_whatever_is_selected_the_object_goes(gimp, arrange, selected, stack, merged):
    open_photo(gimp, PHOTO, HOLE)
    gimp(arrange)
    fill(gimp, f"drawables=[{selected}]")
    assert layers(gimp) == stack
    assert np.array_equal(shown(gimp), headless(opaque(PHOTO) if merged else PHOTO).image[..., :3])


def test_a_filtered_layer_is_sampled_as_it_looks_but_without_the_layers_above(gimp):
    open_photo(gimp, PHOTO, HOLE)
    gimp("invert_with_a_filter(photo); caption = add_layer(image, 'top', patch, offset=(0, 45))", patch=GRAY_PATCH)
    fill(gimp, "drawables=[photo]")
    assert layers(gimp) == ["top", FILL, "photo"]
    assert gimp("caption.get_visible(), len(photo.get_filters())") == (True, 1)
    gimp("caption.set_visible(False)")
    assert np.array_equal(shown(gimp), headless(opaque(255 - PHOTO)).image[..., :3])


def test_a_filter_on_a_part_of_the_layer_stays_in_place(gimp):
    open_photo(gimp, PHOTO, HOLE)
    gimp("invert_with_a_filter(photo, part)", part=disc(170, 100, 45).tobytes())
    before = shown(gimp)
    fill(gimp)
    assert np.array_equal(shown(gimp), headless(opaque(before)).image[..., :3])


def test_a_groups_filter_acts_on_the_fill_only_once(gimp):
    open_photo(gimp, PHOTO, HOLE)
    gimp(GROUPED + "invert_with_a_filter(group); empty = add_layer(image, 'retouch', alpha=True, parent=group)")
    fill(gimp, "drawables=[empty]")
    assert np.array_equal(shown(gimp), 255 - headless(opaque(PHOTO)).image[..., :3])


def test_sample_merged_fills_what_is_seen_and_goes_on_top(gimp):
    open_photo(gimp, PHOTO, HOLE)
    gimp("add_layer(image, 'top', patch, offset=(0, 80))", patch=GRAY_PATCH)
    before = shown(gimp)
    fill(gimp, "drawables=[photo], sample_merged=True")
    assert layers(gimp) == [FILL, "top", "photo"]
    assert np.array_equal(shown(gimp), headless(opaque(before)).image[..., :3])


def test_a_visible_channel_does_not_tint_a_merged_fill(gimp):
    open_photo(gimp, PHOTO, HOLE)
    gimp("channel = add_channel(image, data); channel.set_visible(True)", data=disc(40, 40).tobytes())
    fill(gimp, "drawables=[photo], sample_merged=True")
    gimp("channel.set_visible(False)")
    assert np.array_equal(shown(gimp), headless(opaque(PHOTO)).image[..., :3])


def test_a_second_fill_builds_on_the_first(gimp):
    second = disc(70, 80, 20)
    open_photo(gimp, photo_with(HOLE, second), HOLE)
    fill(gimp)
    after_first = shown(gimp)
    gimp("select(image, second)", second=second.tobytes())
    fill(gimp)
    assert np.array_equal(shown(gimp), headless(opaque(after_first), second).image[..., :3])


def test_separate_selections_make_one_layer(gimp):
    mask = disc(20, 20, 14) | disc(215, 160, 20) | disc(120, 90, 2) | disc(150, 20, 3)
    photo = photo_with(mask)
    open_photo(gimp, photo, mask)
    fill(gimp)
    assert layers(gimp) == [FILL, "photo"]
    assert np.array_equal(shown(gimp), headless(photo, mask).image)


def test_what_hides_under_transparency_is_not_copied(gimp):
    photo = opaque(PHOTO)
    photo[:, 160:] = (255, 0, 255, 0)
    open_photo(gimp, photo, HOLE)
    fill(gimp)
    assert np.array_equal(shown(gimp)[:, :160], headless(photo).image[:, :160, :3])
    assert shown(gimp)[:, :160, 0].max() < 128


def test_seed_and_grow_reach_the_engine(gimp):
    open_photo(gimp, PHOTO, HOLE)
    report = gimp("fill(image, guides='Depth, segmentation', seed=7, grow=0)")
    assert report["candidates"] == ["Depth + segmentation"]
    assert np.array_equal(shown(gimp), headless(PHOTO, guides=["depth", "segmentation"], seed=7, grow=0).image)


@pytest.mark.parametrize("kind", ["channel", "white on black", "black on clear"])
def test_sampling_area(gimp, kind):
    area = np.zeros((HEIGHT, WIDTH), np.uint8)
    area[10:70, 20:90] = 255
    open_photo(gimp, PHOTO, HOLE)
    if kind == "channel":
        gimp("area = add_channel(image, data)", data=area.tobytes())
    else:
        clear = kind == "black on clear"
        pixels = np.dstack([area * 0] * 3 + [area] if clear else [area] * 3)[5:100, 10:120]
        gimp("area = add_layer(image, 'area', pixels, clear, (10, 5))", pixels=sent(pixels), clear=clear)
    gimp("area.set_visible(False)")
    fill(gimp, "drawables=[photo], sampling_area=area")
    assert np.array_equal(shown(gimp), headless(PHOTO, source=area).image)


def test_rough_fill_is_laid_over_the_photo(gimp):
    paint = (landscape(80, 80, seed=3) * 255).astype(np.uint8)
    open_photo(gimp, PHOTO, HOLE)
    gimp("rough = add_layer(image, 'rough', paint, offset=(90, 50)); rough.set_visible(False)", paint=sent(paint))
    report = fill(gimp, "drawables=[photo], rough_fill=rough")
    coarse = PHOTO.copy()
    coarse[50:130, 90:170] = paint
    expected = headless(PHOTO, coarse=coarse)
    assert report["stages"]["coarse"]["implementation"] == expected.stages["coarse"].implementation
    assert np.array_equal(shown(gimp), expected.image)


def test_kept_candidates_make_a_group_with_the_pick_showing(gimp):
    open_photo(gimp, PHOTO, HOLE)
    names = gimp("fill(image, pick=3, keep='1,3,8')")["candidates"]
    assert layers(gimp) == [(FILL, [names[2], names[0], names[7]]), "photo"]
    candidates = headless(PHOTO, guides="auto").candidates
    assert np.array_equal(shown(gimp), candidates[2].render())
    gimp("pick, _, last = image.get_layers()[0].get_children(); pick.set_visible(False); last.set_visible(True)")
    assert np.array_equal(shown(gimp), candidates[7].render())


def test_a_stage_that_stands_in_is_named(gimp, use_engine, model_folder):
    use_engine(GUIDED_FILL_MODELS=str(model_folder))
    open_photo(gimp, PHOTO, HOLE)
    assert "LaMa" in fill(gimp, "models='auto', offline=True")["stages"]["coarse"]["note"]
    assert "LaMa" in gimp("fill(image, models='required', offline=True)")["error"]


CLEAR = "clear = add_layer(image, 'clear', alpha=True); image.set_selected_layers([photo])"


@pytest.mark.parametrize(
    ("arrange", "arguments", "advice"),
    [
        ("Gimp.Selection.none(image)", "", "Select what should go"),
        ("Gimp.Selection.all(image)", "", "Select only what should go"),
        ("photo.resize(50, 50, 0, 0)", "", "turn on Sample merged"),
        ("image.convert_indexed(0, 0, 16, False, False, '')", "", "Image > Mode > RGB"),
        ("Gimp.edit_copy([photo]); Gimp.edit_paste(photo, True)", "", "Anchor it"),
        ("pass", "guides='colour'", "Give auto, none, or"),
        ("pass", "keep='9'", "Give numbers from 1 to 8"),
        (CLEAR, "sampling_area=clear", "Paint it white"),
        (CLEAR, "rough_fill=clear", "Paint over the object"),
    ],
)
def test_a_refusal_says_what_to_do_and_changes_nothing(gimp, arrange, arguments, advice):
    open_photo(gimp, PHOTO, HOLE)
    before = gimp(f"{arrange}; image.clean_all(); state(image)")
    assert advice in gimp(f"fill(image, {arguments})")["error"]
    assert gimp("state(image)") == before


@pytest.mark.parametrize("python", ["/nowhere/python", "/bin/false"], ids=["missing", "broken"])
def test_without_an_engine(gimp, use_engine, python):
    use_engine(python)
    open_photo(gimp, PHOTO, HOLE)
    before = gimp("image.clean_all(); state(image)")
    assert "Run install.py again" in gimp("fill(image)")["error"]
    assert gimp("state(image)") == before


@pytest.mark.parametrize("victim", ["engine", "plug-in"])
def test_a_kill_in_mid_fill_changes_nothing_and_the_next_fill_works(gimp, profile, silent_hub, victim):
    """GIMP's own Cancel button is a kill of the plug-in."""
    open_photo(gimp, PHOTO, HOLE)
    before = gimp("image.clean_all(); state(image)")
    outcome = gimp.later("fill(image, models='auto')")
    with silent_hub.accept()[0]:
        os.kill(worker_pid(profile) if victim == "engine" else wait_for(gimp.plug_in_pid, "it"), signal.SIGKILL)
        error = outcome.result()["error"]
    assert victim == "plug-in" or "Try again" in error
    assert gimp("state(image)") == before
    fill(gimp)
    assert np.array_equal(shown(gimp), headless(PHOTO).image)


def test_the_batch_script_in_the_manual(profile, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/gimp.md").read_text()
    script, command = re.search(r"```python\n(.*?)```.*?```sh\n(.*?)```", manual, re.DOTALL).groups()
    (tmp_path / "fill_folder.py").write_text(script)
    for folder, picture in (("photos", PHOTO), ("masks", HOLE)):
        (tmp_path / folder).mkdir()
        Image.fromarray(picture).save(tmp_path / folder / "Franç ois.png")
    subprocess.run(command, shell=True, cwd=tmp_path, env=os.environ | {"GIMP3_DIRECTORY": str(profile)}, check=True)
    filled = np.asarray(Image.open(tmp_path / "filled/Franç ois.png").convert("RGB"))
    assert filled[..., 0].max() < 128
    assert np.array_equal(filled[disc(radius=40) == 0], PHOTO[disc(radius=40) == 0])
