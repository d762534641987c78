"""The engine's private environments. Each install makes a new one, so that the one in use is never half changed."""

import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

from guided_fill import machine
from installer import CHECKOUT, InstallError
from installer.gimps import SANDBOX_DOORS

Engine = dict[str, Any]
"""As the plug-in reads it: `python`, `folder` and `environment`."""


def home(sandbox: str = "native") -> Path:
    """Outside GIMP's profile, which GIMP copies, in part, when it is upgraded."""
    if sandbox == "snap":
        return Path.home() / "snap/gimp/common/guided-fill"  # A snap can read no hidden folder.
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "guided-fill", "install")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/guided-fill"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "guided-fill")


def program(folder: Path, name: str) -> Path:
    return folder / "Scripts" / f"{name}.exe" if sys.platform == "win32" else folder / "bin" / name


def requirements(card: machine.Card | None) -> list[str]:
    """The package's dependencies, with the one build of onnxruntime that suits the card."""
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text("utf-8"))["project"]
    runtime = "onnxruntime>=1.21"
    if card and card.cuda == 13:
        runtime = "onnxruntime-gpu[cuda,cudnn]>1.27.0"
    elif card and card.cuda == 12 and platform.machine() in ("x86_64", "AMD64"):
        runtime = "onnxruntime-gpu[cuda,cudnn]>=1.21,<1.27"
    return [*(line for line in project["dependencies"] if not line.startswith("onnxruntime")), runtime]


def new_folder(sandbox: str) -> Path:
    home(sandbox).mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(prefix="engine-", dir=home(sandbox)))


def build(folder: Path, sandbox: str, models: str | None) -> Engine:
    """Make an environment that has filled a picture. A sandbox has its own Python, and so needs its own."""
    if sysconfig.get_platform().startswith("mingw"):
        raise InstallError("This Python (GIMP's own, or MSYS2's) cannot use ordinary wheels. Use one from python.org.")
    door, python = SANDBOX_DOORS[sandbox], program(folder, "python")
    way_out = "" if sandbox == "native" else f" To go without the {sandbox} GIMP, add --native-only."

    def step(doing: str, advice: str, *command: str | Path) -> None:
        print(doing, flush=True)
        if subprocess.run([*door, *command], stdin=subprocess.DEVNULL).returncode:
            raise InstallError(f"{doing} failed, for the reason above. {advice}{way_out}")

    advice = "On Debian and Ubuntu, install python3-venv."
    step(f"Making an environment in {folder}", advice, "python3" if door else sys.executable, "-m", "venv", folder)

    pip: list[str | Path] = [
        python,
        "-I",
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-input",
        "--disable-pip-version-check",
    ]
    advice = "Check the connection and the disk. If a package has no wheel for this Python, use an older Python."
    step("Installing packages", advice, *pip, "--only-binary=:all:", *requirements(machine.nvidia_card()))
    step("Installing the engine", "Check the connection and the disk.", *pip, "--no-deps", CHECKOUT)

    if sandbox == "snap":
        models = str(home(sandbox) / "models")
    prepare = CHECKOUT / "installer" / "prepare.py"
    step("Preparing the engine", "Check that the disk has room.", python, "-I", prepare, folder, models or "")
    environment = json.loads((folder / "environment.json").read_bytes())
    return {"python": str(python), "folder": str(folder), "environment": environment}


def remove(folders: list[Path]) -> None:
    """Delete environments. Their workers leave when their contact files go, and Windows needs them gone first."""
    contacts = [contact for folder in folders if (contact := folder / "worker.json").exists()]
    for contact in contacts:
        contact.unlink(missing_ok=True)
    time.sleep(1 if contacts else 0)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def existing() -> list[Path]:
    return [folder for sandbox in ("native", "snap") for folder in home(sandbox).glob("engine-*")]
