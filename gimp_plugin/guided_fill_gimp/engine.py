"""Finding the warm worker, or starting it in the engine's own Python."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Connection, answer_challenge, deliver_challenge
from pathlib import Path
from typing import NamedTuple

from guided_fill_gimp import Failure

PATIENCE = 0.02
"""The longest that one step may wait, so that the dialog stays responsive."""

REPAIR = "Run install.py again to repair it."


class Engine(NamedTuple):
    """An engine's environment, as the installer recorded it."""

    python: str
    folder: str
    environment: dict[str, str]

    @property
    def contact(self) -> Path:
        return Path(self.folder, "worker.json")

    @property
    def log(self) -> Path:
        return Path(self.folder, "worker.log")


def sandbox() -> str:
    return "flatpak" if os.path.exists("/.flatpak-info") else "snap" if "SNAP" in os.environ else "native"


def installed_engine() -> Engine:
    try:
        engines = json.loads(Path(__file__).parents[1].joinpath("engines.json").read_bytes())
        return Engine(**engines[sandbox()])
    except (OSError, ValueError, KeyError, TypeError):
        raise Failure("The engine is not installed for this GIMP. Run install.py, which came with it.") from None


def connect(engine: Engine) -> Generator[None, None, Connection]:
    """A connection to the worker. Yields while it waits."""
    started: subprocess.Popen[bytes] | None = None
    while True:
        gave_up = started is not None and started.poll() is not None
        if connection := (yield from _greet(engine)):
            return connection
        if gave_up:
            last_words = engine.log.read_text(errors="replace").strip().splitlines()[-1:] or ["no reason given"]
            raise Failure(f"The engine did not start ({last_words[0]}). {REPAIR}")
        started = started or _start(engine)
        yield
        time.sleep(PATIENCE)


def _greet(engine: Engine) -> Generator[None, None, Connection | None]:
    try:
        card = json.loads(engine.contact.read_bytes())
        connection, key = Client(card["address"]), bytes.fromhex(card["key"])
        while not connection.poll(PATIENCE):
            yield
        # Each side proves that it can read the key before any pixel crosses.
        answer_challenge(connection, key)
        deliver_challenge(connection, key)
    except (OSError, EOFError, ValueError, KeyError, AuthenticationError):
        return None
    return connection


def _start(engine: Engine) -> "subprocess.Popen[bytes]":
    try:
        with engine.log.open("wb") as log, _without_gimps_dlls():
            return subprocess.Popen(
                [engine.python, "-I", "-m", "guided_fill.worker", engine.contact],
                cwd=Path(engine.folder).parent,
                env=_clean_environment() | engine.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError as error:
        raise Failure(f"The engine is missing or damaged ({error.strerror}: {engine.python}). {REPAIR}") from None


def _clean_environment() -> dict[str, str]:
    """GIMP's bundles point these at their own Python and libraries. A sandbox's engine needs the libraries."""
    foreign = ("PYTHON", "GI_TYPELIB_PATH", *(("LD_", "DYLD_") if sandbox() == "native" else ()))
    environment = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
    if sys.platform == "win32":
        gimps = Path(sys.executable).parent
        environment["PATH"] = os.pathsep.join(folder for folder in os.get_exec_path() if Path(folder) != gimps)
    return environment


@contextmanager
def _without_gimps_dlls() -> Iterator[None]:
    """On Windows a child inherits GIMP's DLL folder, whose libraries do not fit ordinary wheels."""
    if sys.platform == "win32":
        import ctypes

        kernel32, folder = ctypes.windll.kernel32, ctypes.create_unicode_buffer(32768)
        kernel32.GetDllDirectoryW(len(folder), folder)
        kernel32.SetDllDirectoryW(None)
        try:
            yield
        finally:
            kernel32.SetDllDirectoryW(folder.value or None)
    else:
        yield
