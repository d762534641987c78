"""Keeps the caller's progress callback alive, on the caller's thread, through calls that block."""

import contextlib
import queue
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import TypeVar

from guided_fill.progress import Progress

Outcome = TypeVar("Outcome")
HEARTBEAT = 0.2  # seconds


def relayed(work: Callable[[Progress], Outcome], progress: Progress, stage: str) -> Outcome:
    """Run `work` on a thread. Its reports are passed on, and the last is repeated while it is silent.

    If `progress` raises, this returns at once and the work stops at its next report.
    """
    reports: queue.Queue[tuple[str, float] | None] = queue.Queue()
    outcome: Future[Outcome] = Future()
    abandoned = threading.Event()

    def report(stage: str, fraction: float) -> None:
        if abandoned.is_set():
            raise CancelledError
        reports.put((stage, fraction))

    def run() -> None:
        try:
            outcome.set_result(work(report))
        except BaseException as error:
            outcome.set_exception(error)
        reports.put(None)

    threading.Thread(target=run, name=stage).start()
    latest: tuple[str, float] | None = (stage, 0.0)
    try:
        while latest:
            with contextlib.suppress(queue.Empty):
                latest = reports.get(timeout=HEARTBEAT)
            if latest:
                progress(*latest)
    finally:
        abandoned.set()
    return outcome.result()
