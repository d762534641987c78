"""Real GIMP with the checkout's plug-in, or, where GUIDED_FILL_INSTALLED is set, with what install.py put there."""

import json
import os
import socket
from contextlib import suppress

import pytest
from remote import temporary_profile, this_python_as_engine

from guided_fill import machine
from guided_fill.warmup import compile_kernels


@pytest.fixture(scope="session")
def profile(unreachable_hub):
    if os.environ.get("GUIDED_FILL_INSTALLED"):
        yield machine.gimp_profiles()[-1]
        return
    if " 3." not in machine.output_of("gimp", "--version"):
        pytest.skip("there is no GIMP 3 on the PATH")
    compile_kernels()
    with temporary_profile() as temporary:
        yield temporary


@pytest.fixture
def use_engine(profile, tmp_path):
    """Call it to give the plug-in an engine of this test's own."""
    record = profile / machine.ENGINES
    original = record.read_bytes()

    def use(python=None, **environment):
        engine = this_python_as_engine(tmp_path / "engine", **environment)
        record.write_text(json.dumps({"native": engine | ({"python": python} if python else {})}))

    yield use
    record.write_bytes(original)
    with suppress(FileNotFoundError):
        (tmp_path / "engine/worker.json").unlink()


@pytest.fixture
def silent_hub(use_engine, model_folder):
    """A hub that never answers, which holds a fill in its first download. `accept` returns once it is there."""
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(120)
        use_engine(HF_ENDPOINT=f"http://127.0.0.1:{hub.getsockname()[1]}", GUIDED_FILL_MODELS=str(model_folder))
        yield hub
