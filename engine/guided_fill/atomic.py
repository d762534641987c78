"""Writing a file so that it appears whole or not at all."""

import contextlib
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

unfinished: set[Path] = set()
"""The temporary files being written now, for a program that must exit without unwinding."""


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path`, and its permissions, if the block ends without an error."""
    path = path.resolve()
    temporary = path.with_name(f"{_prefix(path)}{secrets.token_hex(4)}.tmp")
    unfinished.add(temporary)
    try:
        with temporary.open("x+b") as file:
            if path.exists():
                shutil.copymode(path, temporary)
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
        unfinished.discard(temporary)


def discard_leftovers(path: Path) -> None:
    """Delete what a killed process had written towards `path`."""
    for temporary in path.parent.glob(f"{_prefix(path)}*.tmp"):
        temporary.unlink()


def _prefix(path: Path) -> str:
    return f".guided-fill-{zlib.crc32(os.fsencode(path.name)):08x}-"  # the name itself may leave no room
