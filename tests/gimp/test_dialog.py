"""The real dialog on a virtual screen, worked with the pointer."""

import os
import shutil
import signal

import numpy as np
import pytest
from canvases import FILL, HEIGHT, HOLE, PHOTO, WIDTH, disc, headless, layers, open_photo, shown
from desktop import MAIN, choose, click, click_on, close_dialog, find, open_dialog, wait_until_usable
from remote import running_gimp, screenshot, wait_for, worker_pid

pytestmark = pytest.mark.skipif(
    not os.environ.get("GUIDED_FILL_INSTALLED") and not all(map(shutil.which, ["Xvfb", "xdotool", "dbus-daemon"])),
    reason="the dialog's tests need GIMP 3, Xvfb, xdotool, D-Bus and AT-SPI",
)


@pytest.fixture(scope="module")
def desktop(profile):
    with running_gimp(profile, windows=True) as running:
        yield running


@pytest.fixture
def gimp(desktop, profile, use_engine, model_folder):
    """GIMP with the photo on show, nothing to undo, and no network's weights."""
    use_engine(GUIDED_FILL_MODELS=str(model_folder))
    open_photo(desktop, PHOTO, HOLE)
    desktop("image.undo_disable(); image.undo_enable(); image.clean_all(); display = Gimp.Display.new(image)")
    yield desktop
    if pid := desktop.plug_in_pid():
        os.kill(pid, signal.SIGKILL)
    desktop("display.delete()")
    for remembered in profile.glob("plug-in-settings/*guided-fill*"):
        remembered.unlink()


def wait_for_canvas(gimp, expected):
    wait_for(lambda: np.array_equal(shown(gimp), expected), "the canvas to show the fill", 60)


def wait_until_picked(gimp, number):
    """GTK does not tell the accessibility bus what is selected, so look for the blue frame."""
    x, y, _, height = wait_until_usable(gimp, f"Candidate {number}")["box"]
    wait_for(lambda: screenshot(gimp).getpixel((x, y + height // 2)) == (0x35, 0x84, 0xE4), "the pick's frame", 20)


def test_choose_guides_pick_another_candidate_accept_and_undo(gimp):
    before = gimp("state(image)")
    candidates = headless(PHOTO, guides="auto").candidates
    open_dialog(gimp)
    wait_for_canvas(gimp, candidates[0].render())
    wait_until_picked(gimp, 1)
    assert "built-in layout fill" in find(gimp, "Standing in")["name"]

    click(gimp, "Automatic", role="check")
    click(gimp, "Depth", role="check")
    wait_until_usable(gimp, "Candidate 1: Structure + segmentation")
    wait_for_canvas(gimp, headless(PHOTO, guides=["structure", "segmentation"]).image)

    click(gimp, "Automatic", role="check")
    other = next(rank for rank in range(8) if not np.array_equal(candidates[rank].render(), candidates[0].render()))
    click(gimp, f"Candidate {other + 1}: {' + '.join(candidates[other].guides).capitalize()}")
    wait_for_canvas(gimp, candidates[other].render())
    close_dialog(gimp, "OK")
    assert layers(gimp) == [FILL, "photo"]
    assert np.array_equal(shown(gimp), candidates[other].render())

    choose(gimp, "Edit", "Undo")
    wait_for(lambda: gimp("state(image)") == before, "one undo to take it all back", 20)


def test_try_again_and_cancel_leave_no_trace(gimp):
    gimp("photo.set_name('renamed')")
    before = gimp("image.clean_all(); state(image)")
    open_dialog(gimp)
    click(gimp, "Try Again")
    wait_for_canvas(gimp, headless(PHOTO, guides="auto", seed=1).image)
    click(gimp, "Preview")
    wait_for_canvas(gimp, PHOTO)
    click(gimp, "Preview")
    wait_for(lambda: len(layers(gimp)) == 2, "the preview")
    close_dialog(gimp, "Cancel")
    assert gimp("state(image)") == before

    choose(gimp, "Edit", "Undo")
    wait_for(lambda: layers(gimp) == ["photo"], "undo to reach the step before the dialog", 20)


@pytest.mark.parametrize("reset", ["Initial Values", "Factory Defaults"])
def test_reset_takes_back_the_pick_and_the_settings(gimp, reset):
    def reset_and_expect_the_best():
        click(gimp, "Reset")
        click(gimp, f"Reset to {reset}")
        wait_until_picked(gimp, 1)
        wait_for_canvas(gimp, headless(PHOTO, guides="auto").image)

    open_dialog(gimp)
    click(gimp, "Keep")
    click(gimp, "Candidate 3")
    wait_until_picked(gimp, 3)
    reset_and_expect_the_best()
    assert "checked" not in find(gimp, "Keep")["states"]

    click(gimp, "Automatic", role="check")
    click(gimp, "Try Again")
    reset_and_expect_the_best()
    assert "checked" in find(gimp, "Automatic", role="check")["states"]


def test_kept_candidates_are_one_undo_step(gimp):
    open_dialog(gimp)
    wait_until_usable(gimp, "Candidate 8")
    for keep in [widget for widget in gimp("widgets(window)", window=FILL) if widget["name"] == "Keep"][2:4]:
        click_on(gimp, keep)
    close_dialog(gimp, "OK")
    (name, kept), _ = layers(gimp)
    assert name == FILL and len(kept) == 3
    choose(gimp, "Edit", "Undo")
    wait_for(lambda: layers(gimp) == ["photo"], "one undo to take the group back", 20)

    open_dialog(gimp)
    wait_until_usable(gimp, "Candidate 8")
    close_dialog(gimp, "OK")
    assert layers(gimp) == [FILL, "photo"]


def test_repeat_and_the_next_dialog_remember_the_settings(gimp):
    area = np.zeros((HEIGHT, WIDTH), np.uint8)
    area[:70, :90] = 255
    gimp("add_channel(image, data, '<b>sky & sea'); image.set_selected_layers([photo])", data=area.tobytes())
    open_dialog(gimp)
    click(gimp, "Automatic", role="check")
    click(gimp, "More settings")
    click(gimp, "Around the selection", role="combo")
    click(gimp, "Channel: <b>sky & sea", role="menu item")
    close_dialog(gimp, "OK")
    guides = ["structure", "depth", "segmentation"]
    assert np.array_equal(shown(gimp), headless(PHOTO, guides=guides, source=area).image)

    second = disc(190, 130, 20)
    gimp("image.remove_layer(image.get_layers()[0]); select(image, second)", second=second.tobytes())
    choose(gimp, "Filters", "Repeat")
    wait_for_canvas(gimp, headless(PHOTO, second, guides=guides, source=area).image)
    wait_for(lambda: gimp.plug_in_pid() is None, "the plug-in to end")

    open_dialog(gimp)
    assert "checked" not in find(gimp, "Automatic", role="check")["states"]
    assert find(gimp, "Channel: <b>sky & sea", role="combo")


def test_a_download_is_announced_and_the_dialog_outlives_the_engine(gimp, profile, silent_hub):
    before = gimp("state(image)")
    open_dialog(gimp)
    with silent_hub.accept()[0]:
        assert "LaMa (208 MB)" in wait_until_usable(gimp, "To be downloaded")["name"]
        os.kill(worker_pid(profile), signal.SIGKILL)
        wait_until_usable(gimp, "The engine stopped")
    assert "sensitive" not in find(gimp, "OK")["states"]
    assert gimp("state(image)") == before

    click(gimp, "More settings")
    click(gimp, "Never download")
    wait_for_canvas(gimp, headless(PHOTO, guides="auto").image)
    close_dialog(gimp, "Cancel")
    assert gimp("state(image)") == before


def test_cancel_on_gimps_progress_bar_after_an_early_ok(gimp, silent_hub):
    before = gimp("state(image)")
    open_dialog(gimp)
    with silent_hub.accept()[0]:
        click(gimp, "OK")
        click(gimp, "Cancel", MAIN, "button")
        wait_for(lambda: gimp.plug_in_pid() is None, "the plug-in to end")
    assert gimp("state(image)") == before
