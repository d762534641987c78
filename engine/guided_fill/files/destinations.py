"""Checks on where an output goes, made before any work."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from guided_fill.errors import FillError


def check_destination(path: Path, protected: Iterable[Path] = ()) -> None:
    """Raise unless `path` can be written, and is none of the `protected` files under any name."""
    try:
        if path.exists():
            for other in protected:
                if other.exists() and path.samefile(other):
                    raise FillError(f"Writing {path} would replace the input {other}. Pass --overwrite to allow that.")
            if not path.is_file():
                raise FillError(f"Cannot write {path}: it is a folder or a device. Give a file's name.")
            if not os.access(path, os.W_OK):
                raise FillError(f"Cannot write {path}: it is read-only.")
        if not path.resolve().parent.is_dir():
            raise FillError(f"Cannot write {path}: there is no folder {path.resolve().parent}.")
        tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise FillError(f"Cannot write {path}: {error.strerror}.") from error
