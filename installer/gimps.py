"""The GIMPs on this machine, and the profiles that the plug-in belongs in."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from guided_fill import machine
from installer import InstallError

SANDBOX_DOORS = {
    "native": (),
    "flatpak": ("flatpak", "run", "--command=env", "org.gimp.GIMP"),
    "snap": ("snap", "run", "--shell", "gimp", "-c", 'exec "$@"', "sh"),
}
"""What to put before a command to run it where that kind of GIMP runs its plug-ins."""


class Gimp(NamedTuple):
    sandbox: str
    command: tuple[str, ...]
    version: tuple[int, int]

    @property
    def profile(self) -> Path:
        own_home = self.sandbox == "snap" and self.version == (3, 0)
        parent = machine.snap_profile_parent() if own_home else machine.profile_parent()
        return machine.chosen_profile() or parent / f"{self.version[0]}.{self.version[1]}"


def find_gimps() -> list[Gimp]:
    found = {}
    for sandbox, command in _commands():
        if version := re.search(r"(\d+)\.(\d+)\.\d+", machine.output_of(*command, "--version")):
            gimp = Gimp(sandbox, command, (int(version[1]), int(version[2])))
            found[sandbox, gimp.version] = gimp
    return list(found.values())


def _commands() -> Iterator[tuple[str, tuple[str, ...]]]:
    programs = [Path(found) for name in ("gimp", "gimp-3.0", "gimp-3.2") if (found := shutil.which(name))]
    if sys.platform == "win32":
        folders = os.environ.get("PROGRAMFILES", ""), os.environ.get("LOCALAPPDATA", "") + "/Programs"
        programs = [program for folder in folders for program in Path(folder).glob("GIMP*/bin/gimp-console-?.*.exe")]
    elif sys.platform == "darwin":
        folders = "/Applications", str(Path.home() / "Applications")
        programs += [program for folder in folders for program in Path(folder).glob("GIMP*.app/Contents/MacOS/gimp")]
    else:
        yield "flatpak", ("flatpak", "run", "org.gimp.GIMP")
        yield "snap", ("snap", "run", "gimp")
    yield from (("native", (str(program),)) for program in programs if program.resolve().name != "snap")


def profiles_for(gimps: list[Gimp]) -> list[Path]:
    """Every GIMP 3 profile, whether or not it exists yet."""
    for gimp in gimps:
        if gimp.version[0] == 3 and not gimp.profile.exists():
            # GIMP carries an older version's settings over only if it makes the new profile itself.
            print(f"Starting GIMP {gimp.profile.name} once, so that it makes its profile", flush=True)
            machine.output_of(*gimp.command, "--no-interface", "--no-data", "--no-fonts", "--new-instance", "--quit")
    if profiles := {*machine.gimp_profiles(), *(gimp.profile for gimp in gimps if gimp.version[0] == 3)}:
        return sorted(profiles)
    if gimps or (machine.profile_parent() / "2.10").is_dir():
        raise InstallError(
            "Only GIMP 2 was found, and this plug-in needs GIMP 3.0 or newer. Install GIMP 3 from gimp.org, start it "
            "once, and run install.py again. The command line needs no GIMP: see the README."
        )
    print("No GIMP was found. The plug-in goes where GIMP 3 will find it on its first start.")
    return [Gimp("native", (), (3, 0)).profile]
