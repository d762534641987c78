import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import stand_ins
from stand_ins import Hub, install, pin

import guided_fill
from guided_fill.cli import main
from guided_fill.errors import FillError, ModelError
from guided_fill.models import MODELS, Networks, dinov2, lama, open_session, sessions, store, trusted
from guided_fill.models.loaded import per_process

PICTURE = np.full((512, 512, 3), (200, 90, 10), np.uint8)
HOLE = np.zeros((512, 512), bool)
HOLE[100:200, 300:400] = True


def normalised(rgb):
    return (np.array(rgb) / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]


def test_lama_fills_the_hole_from_the_rest(monkeypatch):
    install(monkeypatch, "lama", stand_ins.lama())
    output, device, title = Networks("required").run("lama", np.where(HOLE[..., None], 255, PICTURE), HOLE)
    np.testing.assert_allclose(output, PICTURE, atol=0.5)
    assert (output.dtype, title) == (np.float32, "LaMa") and device in ("cpu", "cuda")


def test_lama_is_never_shown_the_hole():
    echo = "echo (float[1,3,h,w] image, float[1,1,h,w] mask) => (float[1,3,h,w] output) {output = Identity(image)}"
    seen = lama.infer(open_session(stand_ins.graph(echo)), PICTURE, HOLE)
    assert not seen[HOLE].any()
    np.testing.assert_allclose(seen[~HOLE], PICTURE[~HOLE] / 255, atol=1e-6)


@pytest.mark.parametrize("shape", [(300, 401), (900, 33), (5, 3000)])
@pytest.mark.parametrize("export", [{}, {"sides": "518, 518", "name": "image"}])
def test_depth_gets_normalised_rgb_and_answers_at_the_pictures_size(monkeypatch, shape, export):
    install(monkeypatch, "depth", stand_ins.depth(**export), own_tensor_names=bool(export))
    picture = np.full((*shape, 3), (200, 90, 10), np.uint8)
    picture[:, shape[1] // 2 :] = (30, 60, 250)
    output = Networks("required").run("depth", picture).output
    assert output.shape == shape
    np.testing.assert_allclose(output[0, [0, -1]], normalised(picture[0, [0, -1]]) @ [1, 0, -1], atol=1e-4)


def test_dinov2_features_are_laid_out_like_the_picture():
    colours = np.random.default_rng(0).integers(0, 256, (3, 5, 3), np.uint8)
    features = dinov2.infer(open_session(stand_ins.dinov2()), colours.repeat(14, 0).repeat(14, 1))
    np.testing.assert_allclose(features, normalised(colours), atol=1e-4)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("lama", stand_ins.lama(scale=1), "self-check"),
        ("lama", stand_ins.lama(scale=65025), "self-check"),
        ("lama", stand_ins.lama(order="2, 1, 0"), "self-check"),
        ("lama", stand_ins.lama(polarity="Sub(one, mask)"), "self-check"),
        ("lama", stand_ins.lama(polarity="Mul(zero, mask)"), "its fill of a plain wall"),
        ("lama", stand_ins.lama(inputs=("rgb", "holes")), "signature: rgb"),
        ("lama", stand_ins.lama(side=256), "signature"),
        ("lama", b"no graph at all", "INVALID_PROTOBUF"),
        ("depth", stand_ins.depth(weights="-1, 0, 1"), "self-check"),
        ("depth", stand_ins.depth(weights="0, 0, 0"), "self-check"),
        ("depth", stand_ins.depth(last="Sqrt"), "not finite"),
        ("dinov2", stand_ins.dinov2(), "signature"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_network_is_named_and_not_used(monkeypatch, name, content, cause):
    install(monkeypatch, name, content)
    networks = Networks()
    assert networks.run(name) is None
    assert cause in networks.why_not(name) and MODELS[name].title in networks.why_not(name)
    with pytest.raises(ModelError, match=cause):
        Networks("required").run(name)


def test_values_that_are_not_finite_are_caught_after_the_self_check_too(monkeypatch):
    install(monkeypatch, "lama", stand_ins.lama())
    networks = Networks()
    assert networks.run("lama", PICTURE, HOLE)
    assert networks.run("lama", PICTURE, np.ones_like(HOLE)) is None  # the stand-in divides zero by zero
    assert "not finite" in networks.why_not("lama")


def test_a_known_file_is_not_hashed_loaded_or_checked_again(monkeypatch):
    install(monkeypatch, "lama", stand_ins.lama())
    Networks("required").run("lama", PICTURE, HOLE)
    for module, slow in ((store, "sha256_of"), (sessions, "open_session"), (lama, "self_check")):
        monkeypatch.delattr(module, slow)
    assert Networks("required").run("lama", PICTURE, HOLE)


def test_a_file_that_failed_is_not_loaded_again(monkeypatch):
    install(monkeypatch, "lama", stand_ins.lama(scale=1))
    Networks().run("lama")
    monkeypatch.delattr(trusted, "_load")
    with pytest.raises(ModelError, match="self-check"):
        Networks("required").run("lama")


def test_a_file_changed_on_disk_is_not_used(monkeypatch):
    path = install(monkeypatch, "lama", stand_ins.lama())
    assert store.installed(MODELS["lama"])
    path.write_bytes(stand_ins.lama(scale=254))
    os.utime(path, (0, 0))
    assert Networks(offline=True).run("lama", PICTURE, HOLE) is None


def test_the_cpu_takes_over_where_cuda_fails(monkeypatch):
    def no_cuda(graph, cuda):
        if cuda:
            raise RuntimeError("CUDA failure 2: out of memory")
        return open_session(graph)

    install(monkeypatch, "lama", stand_ins.lama())
    monkeypatch.setattr(sessions, "cuda_is_worth_trying", lambda: True)
    monkeypatch.setattr(sessions, "open_session", no_cuda)
    assert Networks("required").run("lama", PICTURE, HOLE).device == "cpu"


@pytest.mark.parametrize("models", ["builtin", [], ["depth"]])
def test_a_network_that_was_not_asked_for_needs_no_excuse(monkeypatch, models):
    install(monkeypatch, "lama", stand_ins.lama())
    networks = Networks(models)
    assert networks.run("lama", PICTURE, HOLE) is None and networks.why_not("lama") == ""


@pytest.mark.parametrize("models", ["all", ["lama", "sam"], None, [["lama"]]])
def test_an_unknown_choice_is_refused(models):
    with pytest.raises(FillError, match="models must be"):
        Networks(models)


def test_a_fill_downloads_on_first_use_and_names_what_stood_in(monkeypatch):
    pin(monkeypatch, "lama", stand_ins.lama())
    photo = np.random.default_rng(0).integers(0, 256, (512, 512, 3), np.uint8)
    with Hub(stand_ins.lama(), "serve", (403, {})) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        stages = guided_fill.fill(photo, HOLE, guides=["depth"]).stages
    assert (stages["coarse"].implementation, stages["coarse"].note) == ("LaMa", "")
    assert "Depth Anything" in stages["depth"].note and "403" in stages["depth"].note


def test_the_models_command(monkeypatch, model_folder, tmp_path, capsys):
    def models(*arguments):
        return main(["models", *map(str, arguments)]), "".join(capsys.readouterr())

    assert "208 MB to download" in models()[1]
    pin(monkeypatch, "lama", stand_ins.lama())
    pin(monkeypatch, "depth", stand_ins.depth())
    with Hub(stand_ins.lama(), "serve", (403, {})) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        status, text = models("download")
    assert status == 1 and "LaMa: ready" in text and "DINOv2-small: the download failed" in text

    (by_hand := tmp_path / "model (1).onnx").write_bytes(b"something else")
    assert "none of the pinned" in models("import", by_hand)[1]
    by_hand.write_bytes(stand_ins.depth())
    assert models("import", by_hand)[0] == 0
    assert models("verify")[1].count("passed its self-check") == 2

    weights = model_folder / "lama0.onnx"
    stat = weights.stat()
    weights.write_bytes(stand_ins.lama(scale=254))
    os.utime(weights, ns=(stat.st_atime_ns, stat.st_mtime_ns))  # as when a disk rots
    status, text = models("verify", "lama")
    assert status == 1 and "damaged" in text and not store.installed(MODELS["lama"])

    (model_folder / "lama0.onnx.notes").touch()
    assert models("remove")[0] == 0
    assert [path.name for path in model_folder.iterdir() if path.suffix != ".lock"] == ["lama0.onnx.notes"]
    assert models("remove", "../x")[0] == 1


def test_threads_share_one_load():
    load = per_process(lambda name: object())
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(load, ["a"] * 20))) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_loads_its_own_session_and_exits(tmp_path):
    (path := tmp_path / "lama.onnx").write_bytes(stand_ins.lama())
    script = """
import os, sys
from guided_fill.models import lama, loaded, open_session
assert "onnxruntime" not in sys.modules and "requests" not in sys.modules and os.environ["ORT_DISABLE_TELEMETRY"] == "1"
load = loaded.per_process(open_session)
first = id(load(sys.argv[1]))
if os.fork():
    sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
assert id(load(sys.argv[1])) != first
lama.self_check(load(sys.argv[1]))
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", script, path], check=True, timeout=60, env=environment)
