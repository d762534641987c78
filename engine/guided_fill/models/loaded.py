"""Keeps loaded networks for the life of a process."""

import ctypes
import functools
import os
import threading
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Loaded = TypeVar("Loaded")


def per_process(load: Callable[Arguments, Loaded]) -> Callable[Arguments, Loaded]:
    """Like functools.cache, but threads share one load and a forked child makes its own."""
    kept: dict[object, Loaded] = {}
    lock = threading.RLock()

    def forget() -> None:
        nonlocal kept, lock
        # A session's destructor would wait for ever on threads that the fork left behind, so it must never run.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))
        kept, lock = {}, threading.RLock()

    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=forget)

    @functools.wraps(load)
    def load_once(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Loaded:
        key = (args, tuple(kwargs.items()))
        if key not in kept:
            with lock:
                if key not in kept:
                    kept[key] = load(*args, **kwargs)
        return kept[key]

    return load_once
