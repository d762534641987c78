"""A real worker, reached by the plug-in's own client, which needs no GIMP."""

import sys
import tempfile
from pathlib import Path

import pytest

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS.parent / "gimp_plugin"), str(TESTS / "gimp")]

from guided_fill_gimp.engine import Engine  # noqa: E402
from remote import this_python_as_engine  # noqa: E402

from guided_fill.warmup import compile_kernels  # noqa: E402


@pytest.fixture
def engine():
    """The worker's home, temporary folder and working folder all lie in the parent of the engine's folder."""
    if sys.platform != "linux":
        pytest.skip("these tests watch the worker through /proc")
    compile_kernels()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:  # tmp_path is too long for a socket
        Path(home).chmod(0o755)
        yield Engine(**this_python_as_engine(Path(home, "engine"), HOME=home, TMPDIR=home))
