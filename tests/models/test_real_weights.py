"""The real networks. Each test skips, with the reason, where its weights cannot be had."""

import cv2
import numpy as np
import pytest

from guided_fill.cli.demo import SAMPLE
from guided_fill.errors import ModelError
from guided_fill.files import read_photo
from guided_fill.models import MODELS, Networks, dinov2, self_check, store, trusted


def otters(width, height):
    return cv2.resize(read_photo(SAMPLE / "otters.jpg").pixels, (width, height), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("name", MODELS)
def test_it_passes_its_self_check(real_weights, name):
    real_weights(name)
    assert self_check(name) in ("cpu", "cuda")


def test_lama_puts_water_in_place_of_the_toy(real_weights):
    real_weights("lama")
    photo, hole = otters(512, 512), np.zeros((512, 512), bool)
    hole[25:115, 45:165] = True
    filled = Networks("required").run("lama", photo, hole).output
    assert np.abs(filled[hole].mean(axis=0) - photo[120:170, 45:165].mean(axis=(0, 1))).max() < 25


def test_depth_puts_the_shore_before_the_water(real_weights):
    real_weights("depth")
    nearness = Networks("required").run("depth", otters(512, 288)).output
    assert np.median(nearness[250:]) > np.median(nearness[:60])


def test_dinov2_tells_fur_from_water(real_weights):
    real_weights("dinov2")
    features = Networks("required").run("dinov2", otters(448, 252)).output
    features /= np.linalg.norm(features, axis=2, keepdims=True)
    fur, more_fur, water = features[11, 21], features[10, 14], features[2, 18]
    assert fur @ more_fur > fur @ water + 0.2


@pytest.mark.parametrize("mistake", [lambda rgb: rgb[..., ::-1], lambda rgb: rgb / 255])
def test_dinov2s_self_check_sees_a_wrong_order_or_scale(real_weights, monkeypatch, mistake):
    real_weights("dinov2")
    model, right = MODELS["dinov2"], dinov2.imagenet_normalised
    session, _ = trusted.with_session(model, store.installed(model), lambda session: session)
    monkeypatch.setattr(dinov2, "imagenet_normalised", lambda rgb: right(mistake(rgb)))
    with pytest.raises(ModelError, match="test card"):
        dinov2.self_check(session)


def test_dinov2_agrees_with_the_pytorch_original(real_weights):
    transformers = pytest.importorskip("transformers", reason="needs the research extra")
    import torch
    from safetensors.torch import load_file

    real_weights("dinov2")
    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518, patch_size=14)
    weights = load_file(store.path_of(MODELS["dinov2"].sources[0]))
    original = transformers.Dinov2Model.from_pretrained(None, config=config, state_dict=weights).eval()
    for picture in (dinov2.card(), otters(280, 210), otters(224, 616)):
        pixels = (torch.tensor(picture) / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor(
            [0.229, 0.224, 0.225]
        )
        expected = original(pixels.permute(2, 0, 1)[None]).last_hidden_state[0, 1:].detach().numpy()
        features = Networks("required").run("dinov2", picture).output
        np.testing.assert_allclose(features.reshape(expected.shape), expected, atol=1e-3)
