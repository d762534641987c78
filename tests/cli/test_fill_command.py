import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from running import QUICK, is_filled, pixels_in, run, save_scene, scene, start

import guided_fill
from guided_fill.cli import arguments
from guided_fill.cli.demo import SAMPLE

FILL = ["fill", "photo.png", "mask.png"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, terminals or limits")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_scene(tmp_path / "photo.png", tmp_path / "mask.png")


def test_the_command_gives_the_pixels_of_the_api_with_every_option():
    photo, mask = scene()
    source = np.zeros_like(mask)
    source[:, 215:] = 255
    coarse = scene((160, 120), seed=1)[0]
    for name, pixels in (("source.png", source), ("coarse.png", coarse), ("mask.png", 255 - mask)):
        Image.fromarray(pixels).save(name)
    options = "--guides structure,depth --seed 3 --grow 0 --source source.png --coarse coarse.png --linear --invert"
    assert run(*FILL, "-o", "out.png", "--models", "builtin", *options.split()) == 0
    same = {"guides": ["structure", "depth"], "seed": 3, "grow": 0, "source": source, "coarse": coarse, "linear": True}
    np.testing.assert_array_equal(pixels_in("out.png"), guided_fill.fill(photo, mask, models="builtin", **same).image)
    np.testing.assert_array_equal(pixels_in("out.png")[mask == 0], photo[mask == 0])


def test_candidates_pick_and_report(capsys):
    assert run(*FILL, "-o", "out.png", "--offline", "--candidates", "all", "--pick", "3", "--report", "r.json") == 0
    assert sorted(os.listdir("all")) == [f"out-{rank}.png" for rank in range(1, 9)]
    assert Path("out.png").read_bytes() == Path("all/out-3.png").read_bytes() != Path("all/out-1.png").read_bytes()
    report = json.loads(Path("r.json").read_text())
    scores = [candidate["score"] for candidate in report["regions"][0]["candidates"]]
    assert scores == sorted(scores, reverse=True) and len(scores) == 8 and report["box"]["width"] >= 110
    assert "LaMa" in report["stages"]["coarse"]["note"] and capsys.readouterr().err.count("note: LaMa") == 1


def test_a_portrait_from_a_camera_is_filled_where_the_mask_shows(capsys):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(scene()[0])).save("turned.JPG", exif=exif, quality=95)
    assert run("fill", "turned.JPG", "mask.png", "-o", "out.JPG", *QUICK) == 0
    assert is_filled("out.JPG") and ImageOps.exif_transpose(Image.open("out.JPG")).size == (320, 240)
    Image.fromarray(np.rot90(scene()[1])).save("mask.png")
    assert run("fill", "turned.JPG", "mask.png", "-o", "out.JPG", *QUICK) == 1
    assert "is 240 x 320 but the photo is 320 x 240" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("absent.png mask.png -o out.png", "absent.png: No such file"),
        ("mask.png photo.png -o out.png", "ambiguous"),
        ("photo.png mask.png -o photo.png", "would replace the input"),
        ("photo.png mask.png -o folder.png/../mask.png", "would replace the input"),
        ("photo.png mask.png -o link.png", "would replace the input"),
        ("photo.png mask.png -o out.png --report photo.png --overwrite", "would replace the picture"),
        ("photo.png mask.png -o out.png --report out.png", "would replace the picture"),
        ("photo.png mask.png -o out.png --candidates photo.png", "photo.png"),
        ("photo.png mask.png -o nowhere/out.png", "no folder"),
        ("photo.png mask.png -o folder.png", "is a folder"),
        ("photo.png mask.png -o out.xcf", "must end in"),
        ("deep.tif mask.png -o out.jpg", "JPEG cannot hold the 16-bit depth"),
    ],
)
def test_mistakes_get_one_line_before_any_work(monkeypatch, capsys, command, cause):
    os.link("photo.png", "link.png")
    os.mkdir("folder.png")
    tifffile.imwrite("deep.tif", scene()[0] * np.uint16(257))
    before = {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}
    monkeypatch.setitem(vars(guided_fill), "fill", None)
    assert run("fill", *command.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert {path: path.read_bytes() for path in Path().iterdir() if path.is_file()} == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [("--models required --offline", "LaMa"), ("--models builtin --guides none --pick 2", "--pick")],
)
def test_a_wish_that_cannot_be_met_writes_nothing(capsys, options, cause):
    assert run(*FILL, "-o", "out.png", *options.split()) == 1
    assert cause in capsys.readouterr().err and not Path("out.png").exists()


def test_replacing_and_losing_can_be_asked_for():
    tifffile.imwrite("deep.tif", scene()[0] * np.uint16(257))
    assert run("fill", "deep.tif", "mask.png", "-o", "out.jpg", "--allow-loss", *QUICK) == 0
    assert run(*FILL, "-o", "photo.png", "--overwrite", *QUICK) == 0
    assert is_filled("out.jpg") and is_filled("photo.png")


@pytest.mark.parametrize("option", ["--guides=colour", "--models=sam", "--seed=-1", "--grow=1.5", "--pick=0"])
def test_bad_options_are_usage_errors(capsys, option):
    with pytest.raises(SystemExit, match="2"):
        run(*FILL, "-o", "out.png", option)
    assert f"argument {option.split('=')[0]}" in capsys.readouterr().err


def test_the_grammar_knows_the_engines_names_without_importing_it():
    from guided_fill.guides import GUIDES
    from guided_fill.models import MODELS

    assert (tuple(GUIDES), tuple(MODELS)) == (arguments.GUIDES, arguments.NETWORKS)
    check = "import sys, guided_fill.cli; assert not {'numpy', 'numba', 'cv2'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_demo_removes_the_toy():
    assert run("demo", "--models", "builtin") == 0
    before, after = np.hsplit(pixels_in("guided-fill-demo.jpg"), 2)
    toy = np.s_[80:220, 230:560, 2]
    assert before[toy].max() > 180 and after[toy].max() < 130
    assert np.abs(before.astype(int) - pixels_in(SAMPLE / "otters.jpg"))[200:].mean() < 2


@posix_only
def test_a_terminal_gets_a_progress_bar():
    import pty
    import termios

    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    assert start(*FILL, "-o", "out.png", *QUICK, stderr=theirs).wait(300) == 0
    assert b"full size:" in os.read(ours, 1 << 16)


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_the_middle_of_writing_leaves_no_file(tmp_path, number):
    photo = np.random.default_rng(0).integers(0, 256, (2000, 2000, 3), np.uint8)  # seconds of work for the encoder
    mask = np.zeros(photo.shape[:2], np.uint8)
    mask[9:19, 9:19] = 255
    tifffile.imwrite("photo.tif", photo)
    Image.fromarray(mask).save("mask.png")
    (out := tmp_path / "out").mkdir()
    process = start(
        "fill", "photo.tif", "mask.png", "-o", out / "a.avif", *QUICK, env=os.environ | {"TMPDIR": str(out)}
    )
    while not list(out.glob(".*.tmp")) and process.poll() is None:
        time.sleep(0.01)
    process.send_signal(number)
    assert process.communicate(timeout=60)[1].strip() == "guided-fill: stopped"
    assert process.returncode == -number and not list(out.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="needs RLIMIT_DATA")
@pytest.mark.parametrize(("side", "cause"), [(50000, "over the limit"), (22000, "not enough memory")])
def test_a_huge_file_is_refused_under_a_cap_on_memory_and_time(side, cause):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    tifffile.imwrite("huge.tif", shape=(side, side, 3), dtype="uint16")  # a sparse file
    few_threads = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    process = start("fill", "huge.tif", "mask.png", "-o", "out.tif", preexec_fn=cap, env=few_threads)
    (line,) = process.communicate(timeout=120)[1].splitlines()
    os.remove("huge.tif")
    assert process.returncode == 1 and cause in line
