"""How kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

CHECKS_BOUNDS = bool(numba.config.BOUNDSCHECK)  # type: ignore[attr-defined]

# numba notices a change only in a kernel's own file, and not one of its bounds checks. Both go into the cached name.
_SHARED_SOURCE = Path(__file__).with_name("patchmatch").joinpath("simd.py").read_bytes()
_VERSION = hashlib.sha256(_SHARED_SOURCE + bytes(CHECKS_BOUNDS)).hexdigest()[:8]

# Kernels allocate nothing, so they go without the reference counting that would dominate their inner loops.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    "_nrt": False,
}
_HELPER_OPTIONS: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    function.__qualname__ += f"_{_VERSION}"
    return numba.njit(cache=True, **_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a helper into the kernels of its own file."""
    return numba.njit(**_OPTIONS, **_HELPER_OPTIONS)(function)
