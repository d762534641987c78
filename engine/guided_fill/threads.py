"""Work shared between cores.

Kernels release the GIL and run on ordinary threads. Unlike numba's own pools, these survive a fork and several callers.
Work is always cut by its size and never by the number of threads, so that number cannot change a pixel.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from os import getpid
from typing import TypeVar

import numba

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
_this_thread = threading.local()


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(THREADS - 1, 1), "guided-fill")


def parallel_map(
    work: Callable[[Item], Outcome], items: Iterable[Item], report: Callable[[float], object] | None = None
) -> list[Outcome]:
    """`work` on each item, in order. The caller works too, and only it calls `report`, which may raise to cancel."""
    jobs = list(enumerate(items))
    outcomes: dict[int, Outcome] = {}
    waiting = iter(jobs)
    nested = getattr(_this_thread, "sharing", False)
    shared = len(jobs) > 1 and not nested

    def drain(report: Callable[[float], object] | None) -> None:
        _this_thread.sharing = nested or shared
        try:
            for index, item in waiting:
                outcomes[index] = work(item)
                if report:
                    report(len(outcomes) / len(jobs))
        finally:
            _this_thread.sharing = nested
            for _ in waiting:  # After an error, leave nothing for the other threads.
                pass

    helpers = [_helpers(getpid()).submit(drain, None) for _ in range(min(THREADS, len(jobs)) - 1 if shared else 0)]
    try:
        drain(report)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [outcomes[index] for index, _ in jobs]


def in_spans(work: Callable[[int, int], Outcome], count: int, span: int) -> list[Outcome]:
    """`work(start, stop)` over `range(count)`, in equal spans of at most `span`."""
    parts = max(-(-count // span), 1)
    if parts == 1:
        return [work(0, count)]
    return parallel_map(lambda part: work(count * part // parts, count * (part + 1) // parts), range(parts))


def in_bands(work: Callable[[int, int], Outcome], shape: tuple[int, ...]) -> list[Outcome]:
    """`work(top, bottom)` over a picture's rows, in bands that fit a core's cache."""
    return in_spans(work, shape[0], max(65536 // shape[1], 32))
