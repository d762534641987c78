"""A home folder of the test's own, with no program on the PATH but those that the test puts there."""

import json
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2]))

from installer import engines


@pytest.fixture
def home(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("these tests lay out a Linux home folder")
    home = tmp_path / "Franç ois"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "GIMP3_DIRECTORY"):
        monkeypatch.delenv(name, raising=False)
    return home


@pytest.fixture
def add_program(home, tmp_path):
    """Call it with a name and what that program prints."""

    def add(name, output):
        program = tmp_path / "bin" / name
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\necho '{output}'\n")
        program.chmod(0o755)

    return add


@pytest.fixture
def quick_build(home, monkeypatch, model_folder):
    """This Python stands in for a new environment, with LaMa as its one download. .ci/check-gimp builds a real one."""

    def build(folder, sandbox, models):
        environment = {"GUIDED_FILL_MODELS": str(model_folder)}
        (folder / "environment.json").write_text(json.dumps(environment))
        (folder / "fetched.json").write_text('["lama"]')
        (model_folder / "lama_fp32.onnx").write_bytes(b"weights")
        (folder / "bin").mkdir()
        (folder / "bin/guided-fill").symlink_to(Path(sys.executable).with_name("guided-fill"))
        return {"python": sys.executable, "folder": str(folder), "environment": environment}

    real = engines.build
    monkeypatch.setattr(engines, "build", build)
    return lambda: monkeypatch.setattr(engines, "build", real)
