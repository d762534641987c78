"""The `guided-fill` command."""

import atexit
import contextlib
import gc
import importlib
import os
import shutil
import signal
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from guided_fill import atomic
from guided_fill.cli import terminal
from guided_fill.cli.arguments import parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    if argv is None and arguments.command != "batch":
        # One photo makes little garbage, and searching numba's many objects for it costs a tenth of the run.
        gc.disable()
        atexit.register(gc.freeze)
    if getattr(arguments, "model_folder", None):
        os.environ["GUIDED_FILL_MODELS"] = str(arguments.model_folder)

    def run() -> int:
        if arguments.command == "doctor":
            return importlib.import_module("guided_fill.doctor").run()
        return importlib.import_module(f"guided_fill.cli.{arguments.command}").run(arguments)  # only what it needs

    # Python hears signals only on the main thread and between library calls, some of which take many seconds.
    with terminal.showing_notes(), _leaving_nothing_on_signals(), ThreadPoolExecutor(1) as thread:
        outcome = thread.submit(run)
        while not wait([outcome], timeout=0.1).done:
            pass
    try:
        return outcome.result()
    except Exception as error:
        if arguments.debug:
            raise
        terminal.say(f"guided-fill: {terminal.cause_of(error)}")
        return 1


@contextlib.contextmanager
def _leaving_nothing_on_signals() -> Iterator[None]:
    """Ctrl+C and `kill` end the program at once, after deleting half-written files and libraries' temporary ones."""

    def stop(number: int, frame: object) -> None:
        for path in list(atomic.unfinished):
            with contextlib.suppress(OSError):
                path.unlink()
        shutil.rmtree(scratch, ignore_errors=True)
        os.write(2, b"\nguided-fill: stopped\n")
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)  # dying of the signal also stops the shell's loop round us

    with contextlib.ExitStack() as undo:
        scratch = undo.enter_context(tempfile.TemporaryDirectory(prefix="guided-fill-"))
        undo.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
        tempfile.tempdir = scratch
        for number in (signal.SIGINT, signal.SIGTERM):
            undo.callback(signal.signal, number, signal.signal(number, stop))
        yield
