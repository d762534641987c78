"""What the user sees: progress, notes and errors, all on standard error."""

import contextlib
import logging
import sys
import warnings
from collections.abc import Iterator

from tqdm import tqdm

from guided_fill.errors import FillError
from guided_fill.progress import Progress


def say(line: str) -> None:
    """One line, above any progress bar. A file's name may hold anything, so control characters are spelled out."""
    tqdm.write("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line), file=sys.stderr)


def cause_of(error: Exception) -> str:
    if isinstance(error, FillError):
        return str(error)
    if isinstance(error, MemoryError) or "Insufficient memory" in str(error):  # the second is OpenCV's
        return "There is not enough memory for this photo."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return f"Unexpected {type(error).__name__}: {' '.join(str(error).split())} (--debug shows where)"


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar for the running stage, on a terminal only. A download is announced in any case."""
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(desc="starting", total=1.0, bar_format=layout, disable=None, leave=False, miniters=0) as bar:
        current, announced = "", set()

        def show(stage: str, fraction: float) -> None:
            nonlocal current
            if stage != current:
                current = stage
                if stage.startswith("downloading") and stage not in announced:  # a batch's photos take turns
                    announced.add(stage)
                    say(stage)
                bar.set_description_str(stage, refresh=False)
                bar.reset()
            bar.update(fraction - bar.n)

        yield show


class _Notes(logging.Handler):
    """Says each of our own warnings once. Decoders' remarks on a file are dropped: a bad file gets its own error."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if record.name.startswith("guided_fill") and (note := record.getMessage()) not in self._said:
            self._said.add(note)
            say(f"note: {note}")


@contextlib.contextmanager
def showing_notes() -> Iterator[None]:
    logging.getLogger().addHandler(handler := _Notes())
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="PIL")
            yield
    finally:
        logging.getLogger().removeHandler(handler)
