#!/usr/bin/env python3
"""Set up .venv, then run the demo or the tests in it.

python3 run.py demo [ARGUMENTS]   remove an object from a real photo, and write a before and after picture
python3 run.py test [ARGUMENTS]   run pytest over tests/
python3 run.py setup              only set up
"""

import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent
VENV = CHECKOUT / ".venv"
PROGRAMS = VENV / ("Scripts" if sys.platform == "win32" else "bin")


def set_up(extras: str) -> None:
    """Install the checkout, unless that was done here for the same pyproject.toml."""
    stamp = VENV / f"installed{extras}.txt"
    wanted = f"{CHECKOUT}\n".encode() + (CHECKOUT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Setting up {VENV}", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", VENV]):
        sys.exit("Python could not make an environment. On Debian and Ubuntu, install python3-venv.")
    pip = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--prefer-binary", "--editable", f".{extras}"], cwd=CHECKOUT):
        sys.exit("The packages could not be installed, for the reason above. Run this again to retry.")
    stamp.write_bytes(wanted)


def main(task: str = "", *arguments: str) -> int:
    if task not in ("demo", "test", "setup"):
        sys.exit(__doc__)
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"Guided High-Res Fill needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    set_up("" if task == "demo" else "[dev]")
    if task == "demo":
        return subprocess.call([PROGRAMS / "guided-fill", "demo", *arguments])
    if task == "test":
        return subprocess.call([PROGRAMS / "python", "-m", "pytest", *arguments], cwd=CHECKOUT)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
