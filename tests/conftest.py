"""Keeps every test, and every process it starts, away from the user's model folder and from the internet."""

import os
import socket

import pytest
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
REAL_HUB = os.environ.get("HF_ENDPOINT", "https://huggingface.co")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def unreachable_hub(tmp_path_factory):
    with socket.socket() as reserved, pytest.MonkeyPatch.context() as patch:
        reserved.bind(("127.0.0.1", 0))  # ours and never listening, so each connection is refused
        patch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{reserved.getsockname()[1]}")
        patch.setenv("no_proxy", ",".join(filter(None, ["127.0.0.1", os.environ.get("no_proxy")])))
        patch.setenv("GUIDED_FILL_MODELS", str(tmp_path_factory.mktemp("models")))
        yield


@pytest.fixture(autouse=True)
def model_folder(unreachable_hub, tmp_path_factory, monkeypatch):
    """An empty model folder of this test's own."""
    folder = tmp_path_factory.mktemp("models")
    monkeypatch.setenv("GUIDED_FILL_MODELS", str(folder))
    return folder


@pytest.fixture
def real_weights(model_folder, request, monkeypatch):
    """Call with a network's name to download its weights into pytest's cache, or skip with the reason."""
    from guided_fill.errors import ModelError
    from guided_fill.models import MODELS, trusted
    from guided_fill.progress import silent

    def provide(name):
        monkeypatch.setenv("GUIDED_FILL_MODELS", str(request.config.cache.mkdir("models")))
        with monkeypatch.context() as online:
            online.setenv("HF_ENDPOINT", REAL_HUB)
            try:
                trusted.obtain(MODELS[name], silent, offline=False, insist=False)
            except ModelError as error:
                pytest.skip(f"the weights of {MODELS[name].title} cannot be had: {error}")

    return provide
