"""Where GIMP keeps its plug-ins, and which graphics card there is.

The installer reads this before any package is installed, so it uses the standard library alone.
"""

import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

PLUG_IN = Path("plug-ins", "guided-fill")
"""The plug-in's folder within a profile. GIMP runs the file in it that has the folder's name."""
PLUG_IN_SCRIPT = PLUG_IN / "guided-fill.py"
ENGINES = PLUG_IN / "engines.json"
"""Tells the plug-in where its engine is. It also marks the folder as the installer's."""


def profile_parent() -> Path:
    """Holds a profile for each version of GIMP. A Flatpak and an AppImage use it too."""
    if sys.platform == "win32":
        return Path(os.environ["APPDATA"], "GIMP")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/GIMP"
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "GIMP")


def snap_profile_parent() -> Path:
    return Path.home() / "snap/gimp/current/.config/GIMP"


def chosen_profile() -> Path | None:
    """The profile that GIMP3_DIRECTORY names. GIMP takes a relative one from the home folder."""
    chosen = os.environ.get("GIMP3_DIRECTORY")
    return Path.home() / chosen if chosen else None


def gimp_profiles() -> list[Path]:
    """Each GIMP 3 profile that exists."""
    if chosen := chosen_profile():
        return [chosen] if chosen.is_dir() else []
    found = (profile for parent in (profile_parent(), snap_profile_parent()) for profile in parent.glob("3.[0-9]*"))
    return sorted(profile for profile in found if profile.is_dir() and profile.suffix[1:].isdigit())


def output_of(*command: str | Path) -> str:
    """What a program prints, or nothing if it is missing, fails or hangs."""
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", timeout=180, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""


class Card(NamedTuple):
    name: str
    driver: int
    capability: float

    @property
    def cuda(self) -> int | None:
        """The newest major version of CUDA that runs on it, of those that onnxruntime is built for."""
        if self.driver >= 580 and self.capability >= 7.5:
            return 13
        return 12 if self.driver >= 525 and self.capability >= 6 else None


def nvidia_card() -> Card | None:
    listing = output_of("nvidia-smi", "--query-gpu=name,driver_version,compute_cap", "--format=csv,noheader")
    try:
        name, driver, capability = listing.splitlines()[0].rsplit(",", 2)
        return Card(name, int(driver.split(".")[0]), float(capability))
    except (IndexError, ValueError):
        return None
