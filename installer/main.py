"""Install, upgrade and uninstall."""

import argparse
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from guided_fill import machine
from installer import InstallError, engines, plug_in
from installer.gimps import find_gimps, profiles_for

MODELS_VARIABLE = "GUIDED_FILL_MODELS"


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Install, upgrade or repair Guided High-Res Fill in GIMP 3.")
    parser.add_argument("--uninstall", action="store_true", help="remove what the installer added")
    parser.add_argument("--native-only", action="store_true", help="make no engine for a Flatpak or Snap GIMP")
    options = parser.parse_args(arguments)
    try:
        if options.uninstall:
            uninstall()
        else:
            install(options.native_only)
    except (InstallError, OSError) as error:
        print(f"\n{error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nStopped.", file=sys.stderr)
        return 130
    return 0


class Receipt:
    """What was added outside the installer's own folder, over all installs."""

    def __init__(self) -> None:
        self.path = engines.home() / "receipt.json"
        saved = {}
        with suppress(OSError, ValueError):
            saved = json.loads(self.path.read_bytes())
        self.profiles: set[Path] = set(map(Path, saved.get("profiles", [])))
        self.weights: dict[str, list[str]] = saved.get("weights", {})
        """For each model folder, the networks that the installer fetched."""

    def note_weights(self, environment: Path) -> None:
        with suppress(OSError):
            folder = json.loads((environment / "environment.json").read_bytes())[MODELS_VARIABLE]
            fetched = json.loads((environment / "fetched.json").read_bytes())
            self.weights[folder] = sorted({*self.weights.get(folder, []), *fetched})

    def save(self) -> None:
        self.path.write_text(json.dumps({"profiles": sorted(map(str, self.profiles)), "weights": self.weights}))


def install(native_only: bool) -> None:
    gimps, receipt = find_gimps(), Receipt()
    # Each profile that has the plug-in must move to the new engine, since the old one goes.
    profiles = sorted({*profiles_for(gimps), *filter(plug_in.is_ours, receipt.profiles)})
    plug_in.require_room(profiles)
    sandboxes = ["native", *sorted({gimp.sandbox for gimp in gimps if gimp.version[0] == 3} - {"native"})]

    old, new = engines.existing(), []
    built: dict[str, engines.Engine] = {}
    try:
        for sandbox in sandboxes[: 1 if native_only else None]:
            new.append(engines.new_folder(sandbox))
            models = built["native"]["environment"][MODELS_VARIABLE] if built else None
            built[sandbox] = engines.build(new[-1], sandbox, models)
        plug_in.place(profiles, built)
        receipt.profiles |= set(profiles)
    except BaseException:
        old = new
        print("Whatever was installed before is as it was.", file=sys.stderr)
        raise
    finally:
        for folder in new:
            receipt.note_weights(folder)
        engines.remove(old)
        receipt.save()

    for profile in profiles:
        print(f"The plug-in is in {profile / machine.PLUG_IN}")
    print(f"The command line is {_link_command(engines.program(new[0], 'guided-fill'))}")
    print("Installed. Restart GIMP, select an object, and choose Filters > Enhance > Guided High-Res Fill...")


def uninstall() -> None:
    receipt, folders = Receipt(), engines.existing()
    profiles = list(filter(plug_in.is_ours, {*machine.gimp_profiles(), *receipt.profiles}))
    for profile in profiles:
        plug_in.remove(profile)
        print(f"Removed {profile / machine.PLUG_IN}")
    if _command_is_ours():
        _command().unlink()
    for folder, names in receipt.weights.items():
        if names and not any(_remove_weights(engine, folder, names) for engine in folders):
            print(f"The engine does not start, so its weights are still in {folder}")
        _remove_if_unused(Path(folder), names)
    engines.remove(folders)
    receipt.path.unlink(missing_ok=True)
    for sandbox in ("native", "snap"):
        with suppress(OSError):
            engines.home(sandbox).rmdir()
    if left := engines.existing():
        raise InstallError(f"{left[0]} is in use. Close GIMP, and run this again.")
    print("Uninstalled." if profiles or folders else "Nothing was installed.")


def _remove_weights(engine: Path, folder: str, names: list[str]) -> bool:
    command: list[str | Path] = [engines.program(engine, "guided-fill"), "models", "remove", *names]
    with suppress(OSError):
        return subprocess.run(command, env=os.environ | {MODELS_VARIABLE: folder}).returncode == 0
    return False


def _remove_if_unused(model_folder: Path, names: list[str]) -> None:
    """The downloads' locks, and then the folder, if that leaves it empty."""
    for name in names:
        (model_folder / f"{name}.lock").unlink(missing_ok=True)
    with suppress(OSError):
        model_folder.rmdir()
        if model_folder.parent.name == "guided-fill":
            model_folder.parent.rmdir()


def _command() -> Path:
    return Path.home() / ".local/bin/guided-fill"


def _command_is_ours() -> bool:
    return _command().is_symlink() and _command().readlink().is_relative_to(engines.home())


def _link_command(program: Path) -> Path:
    """Give the command a path that outlasts upgrades, unless another program has it."""
    if _command_is_ours():
        _command().unlink()
    if sys.platform != "win32":
        with suppress(OSError):
            _command().parent.mkdir(parents=True, exist_ok=True)
            _command().symlink_to(program)
            return _command()
    return program
