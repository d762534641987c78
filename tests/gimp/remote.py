"""A real GIMP that runs Python on request. The tests and the benchmark drive it."""

import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Client
from pathlib import Path

from PIL import Image

from guided_fill.machine import ENGINES, output_of

CHECKOUT = Path(__file__).resolve().parents[2]
sys.path.append(str(CHECKOUT))

from installer import plug_in  # noqa: E402

PATIENCE = 180


def wait_for(condition, what, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return outcome


def this_python_as_engine(folder, **environment):
    folder.mkdir(exist_ok=True)
    return {"python": sys.executable, "folder": str(folder), "environment": environment}


@contextmanager
def temporary_profile():
    """A GIMP profile with the checkout's plug-in, whose engine is this Python."""
    with tempfile.TemporaryDirectory(prefix="Franç ois ") as folder:
        profile = Path(folder, "profile")
        plug_in.place([profile], {"native": this_python_as_engine(Path(folder, "engine"))})
        yield profile


def worker_pid(profile):
    folder = json.loads((profile / ENGINES).read_text())["native"]["folder"]
    contact = Path(folder, "worker.json")
    return json.loads(contact.read_text())["pid"] if contact.exists() else None


def cpu_seconds(pid):
    """What a process has used so far, or None once it has ended."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if state == "Z" else (int(fields[10]) + int(fields[11])) / os.sysconf("SC_CLK_TCK")


def wait_until_quiet(pid):
    """When, by `time.monotonic`, a process last worked before it rested or ended."""
    while True:
        since, before = time.monotonic(), cpu_seconds(pid)
        time.sleep(0.2)
        if before is None or (cpu_seconds(pid) or before) - before < 0.015:
            return since


class Gimp:
    """Call it with code to run beside the helpers of inside.py. It returns the value of the last expression."""

    def __init__(self, process, connection):
        self.process, self._connection = process, connection

    def __call__(self, code, **variables):
        self._connection.send((textwrap.dedent(code), variables))
        assert self._connection.poll(PATIENCE), f"GIMP did not answer: {code}"
        failure, value = self._connection.recv()
        assert not failure, failure
        return value

    def later(self, code, **variables):
        return ThreadPoolExecutor(1).submit(self, code, **variables)

    def plug_in_pid(self):
        for children in Path(f"/proc/{self.process.pid}/task").glob("*/children"):
            for child in children.read_text().split():
                if b"guided-fill.py" in Path(f"/proc/{child}/cmdline").read_bytes():
                    return int(child)
        return None


def start(stack, *command, **options):
    process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.DEVNULL, **options))
    stack.callback(process.terminate)
    return process


def start_desktop(stack, folder):
    """A screen that is kept in a file, and the bus through which widgets can be found by name."""
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    screen = start(stack, "Xvfb", "-displayfd", "1", "-screen", "0", "1440x900x24", "-fbdir", folder, **quiet)
    environment = {"DISPLAY": f":{screen.stdout.readline().strip()}", "GDK_BACKEND": "x11", "LC_ALL": "C.UTF-8"}
    environment |= {"XDG_RUNTIME_DIR": str(folder), "GSETTINGS_BACKEND": "memory"}
    bus = start(stack, "dbus-daemon", "--session", "--nofork", "--print-address", env=os.environ | environment, **quiet)
    return environment | {"DBUS_SESSION_BUS_ADDRESS": bus.stdout.readline().strip()}


@contextmanager
def running_gimp(profile, windows=False):
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        environment = os.environ | {"GIMP3_DIRECTORY": str(profile), "REMOTE_ADDRESS": str(folder / "remote")}
        if windows:
            environment |= start_desktop(stack, folder)
            version = output_of("gimp", "--version").split()[-1]
            settings = f'(config-version "{version}")\n(show-welcome-dialog no)\n(check-updates no)\n'
            (folder / "gimprc").write_text(settings)
            program = ["gimp", "--new-instance", "--no-splash", "--console-messages", "--gimprc", folder / "gimprc"]
        else:
            program = [shutil.which("gimp-console") or "gimp", "--no-interface"]
        script = f"import sys; sys.path.insert(0, {str(Path(__file__).parent)!r}); import inside; inside.serve()"
        batch = ["--no-data", "--no-fonts", "--batch-interpreter=python-fu-eval", "--batch", script, "--quit"]
        process = start(stack, *program, *batch, env=environment)
        wait_for(lambda: (folder / "remote").exists() or process.poll() is not None, "GIMP to start")
        gimp = Gimp(process, stack.enter_context(Client(str(folder / "remote"))))
        gimp.screen = folder / "Xvfb_screen0"
        yield gimp


def screenshot(gimp):
    """The screen as a Pillow image. Xvfb keeps it in the XWD format, whose pixels come last."""
    dump = gimp.screen.read_bytes()
    width, height = struct.unpack(">II", dump[16:24])
    return Image.frombytes("RGB", (width, height), dump[-4 * width * height :], "raw", "BGRX")
