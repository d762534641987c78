import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from running import QUICK, is_filled, pixels_in, run, save_scene, scene, start

from guided_fill import atomic
from guided_fill.cli.journal import Journal

BATCH = ["batch", "photos", "masks", "-o", "out", *QUICK]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def add(photo, mask, **options):
    save_scene(Path("photos", photo), Path("masks", mask), **options)


def outputs():
    return sorted(name for name in os.listdir("out") if name != ".guided-fill-batch")


def test_it_pairs_by_name_goes_past_bad_files_and_lists_them(capsys):
    pairs = {"a.png": "a.png", "b.JPG": "B_mask.png", "c.tif": "c.tif.png", "斌 [1].webp": "斌 [1].mask.bmp"}
    for photo, mask in (pairs | {"bad.jpg": "bad.png", "lone.png": "twice.jpg", "twice.png": "twice.png"}).items():
        add(photo, mask)
    for name in ("bad.jpg", "._a.png", "notes.txt"):
        Path("photos", name).write_text("no picture")
    assert run(*BATCH) == 1
    assert outputs() == sorted(pairs) and all(is_filled(Path("out", name)) for name in pairs)
    summary, bad, lone, twice = capsys.readouterr().err.splitlines()[-4:]
    assert summary == "4 filled, 3 failed"
    assert "bad.jpg" in bad and "not a JPEG" in bad and "no mask" in lone and "several masks" in twice


def test_one_mask_serves_all_and_each_result_is_that_of_fill():
    for seed in range(3):
        add(f"{seed}.jpg", "all.png", seed=seed)
    assert run("batch", "photos", "masks/all.png", "-o", "out", "--format", "png", *QUICK) == 0
    assert outputs() == ["0.png", "1.png", "2.png"]
    assert run("fill", "photos/2.jpg", "masks/all.png", "-o", "alone.png", *QUICK) == 0
    np.testing.assert_array_equal(pixels_in("out/2.png"), pixels_in("alone.png"))


def test_masks_may_lie_beside_their_photos_which_are_safe(capsys):
    save_scene(Path("photos/a.png"), Path("photos/a.mask.png"))
    assert run("batch", "photos", "photos", "-o", "out", *QUICK) == 0 and outputs() == ["a.png"]
    assert run("batch", "photos", "photos", "-o", "photos", *QUICK) == 1 and not is_filled("photos/a.png")
    for expected in ("1 filled", "1 already done"):
        assert run("batch", "photos", "photos", "-o", "photos", "--overwrite", *QUICK) == 0
        assert expected in capsys.readouterr().err and is_filled("photos/a.png")


def test_only_what_changed_is_done_again(capsys):
    def summary(*options):
        assert run(*BATCH, *options) == 0
        return capsys.readouterr().err.splitlines()[-1]

    add("a.png", "a.png")
    add("b.png", "b.png")
    assert (summary(), summary()) == ("2 filled", "2 already done")
    Image.fromarray(np.roll(scene()[1], 5)).save("masks/a.png")
    assert summary() == "1 filled, 1 already done"
    os.remove("out/b.png")
    assert summary() == "1 filled, 1 already done"
    assert summary("--seed", "1") == "2 filled"


def test_files_that_are_not_its_own_work_are_kept(capsys):
    add("a.png", "a.png")
    assert run(*BATCH) == 0
    add("b.png", "b.png")
    for name in ("a.png", "b.png"):
        Path("out", name).write_text("hours of retouching")
    assert run(*BATCH) == 1 and "2 failed" in capsys.readouterr().err
    assert Path("out/a.png").read_text() == Path("out/b.png").read_text() == "hours of retouching"
    assert run("batch", "photos", "masks", "-o", "masks", *QUICK) == 1
    np.testing.assert_array_equal(pixels_in("masks/a.png"), scene()[1])


def test_two_photos_never_share_an_output(capsys):
    add("a.png", "a.png")
    add("a.jpg", "a.png")
    assert run(*BATCH, "--format", "tif") == 1
    assert "Another photo" in capsys.readouterr().err and not outputs()


def test_a_required_network_that_is_missing_stops_the_batch(capsys):
    add("a.png", "a.png")
    add("b.png", "b.png")
    assert run("batch", "photos", "masks", "-o", "out", "--models", "required", "--offline") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "LaMa" in line


def test_it_resumes_after_a_kill(capsys):
    names = [f"{number:02}.png" for number in range(12)]
    for name in names:
        add(name, name)
    with start(*BATCH) as process:
        assert "filled" in process.stderr.readline()
        process.kill()
    assert len(outputs()) < len(names)
    first = os.stat("out/00.png")
    # What a kill in the middle of a write leaves, which the one above may have missed.
    Journal(Path("out")).record(Path(names[-1]), "")
    Path("out", f"{atomic._prefix(Path(names[-1]))}0.tmp").write_text("half")
    assert run(*BATCH) == 0 and "already done" in capsys.readouterr().err
    assert outputs() == names and all(is_filled(Path("out", name)) for name in names)
    assert os.stat("out/00.png").st_mtime_ns == first.st_mtime_ns
