"""The worker's life: who may connect, and when it leaves."""

import json
import os
import secrets
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Listener
from pathlib import Path

from guided_fill.worker.session import Session

TICK = 0.1
CANCEL_GRACE = 0.6


def serve(contact: Path, idle_seconds: float) -> None:
    """Serve fills until none has come for `idle_seconds`, or until the contact file is removed or taken over."""
    key = secrets.token_bytes(32)
    sessions: list[Session] = []
    with tempfile.TemporaryDirectory(prefix="guided-fill-") as private, _listen(Path(private)) as listener:
        card = json.dumps({"address": listener.address, "key": key.hex(), "pid": os.getpid()})
        _publish(contact, card)
        threading.Thread(target=_accept, args=(listener, key, sessions), daemon=True).start()

        _watch(sessions, idle_seconds, lambda: _holds(contact, card))
        if _holds(contact, card):
            contact.unlink(missing_ok=True)


def _watch(sessions: list[Session], idle_seconds: float, is_current: Callable[[], bool]) -> None:
    """Returns when it is time to leave."""
    last_used, wasted_ticks = time.monotonic(), 0
    while True:
        worked = time.process_time()
        time.sleep(TICK)
        for finished in [session for session in sessions if session.finished]:
            sessions.remove(finished)
        if sessions:
            last_used = time.monotonic()
        elif time.monotonic() - last_used > idle_seconds or not is_current():
            return
        # A network that is loading or running cannot be stopped. After a cancel, only leaving frees the cores.
        wasting = time.process_time() - worked > TICK / 5 and all(session.is_abandoned() for session in sessions)
        wasted_ticks = wasted_ticks + 1 if wasting else 0
        if wasted_ticks * TICK > CANCEL_GRACE:
            return


def _listen(private: Path) -> Listener:
    if sys.platform == "win32":
        return Listener(family="AF_PIPE", backlog=16)
    return Listener(str(private / "socket"), "AF_UNIX", backlog=16)


def _publish(contact: Path, card: str) -> None:
    # A temporary file is readable by its owner alone, and the key must stay so.
    with tempfile.NamedTemporaryFile("w", dir=contact.parent, delete=False) as draft:
        draft.write(card)
    Path(draft.name).replace(contact)


def _holds(contact: Path, card: str) -> bool:
    with suppress(OSError):
        return contact.read_text() == card
    return False


def _accept(listener: Listener, key: bytes, sessions: list[Session]) -> None:
    with suppress(OSError):
        while True:
            session = Session(listener.accept())
            sessions.append(session)
            threading.Thread(target=session.run, args=(key,), daemon=True).start()
