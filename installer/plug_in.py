"""Putting the plug-in into GIMP's profiles, and taking it out."""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from guided_fill.machine import ENGINES, PLUG_IN, PLUG_IN_SCRIPT
from installer import CHECKOUT, InstallError
from installer.engines import Engine


def is_ours(profile: Path) -> bool:
    """Whether the plug-in's folder is this product's, however damaged. Another plug-in could share its name."""
    return (profile / ENGINES).exists() or (profile / PLUG_IN / "guided_fill_gimp").is_dir()


def require_room(profiles: list[Path]) -> None:
    for profile in profiles:
        if not is_ours(profile) and any((profile / PLUG_IN).glob("*")):
            raise InstallError(f"{profile / PLUG_IN} holds something else. Move it away, and run install.py again.")


def place(profiles: list[Path], engines: dict[str, Engine]) -> None:
    """Replace the plug-in in all of these profiles, or in none."""
    with ExitStack() as cleanup, ExitStack() as undo:
        for profile in profiles:
            target = profile / PLUG_IN
            target.parent.mkdir(parents=True, exist_ok=True)
            stage = Path(cleanup.enter_context(TemporaryDirectory(prefix="guided-fill-", dir=target.parent)))
            _assemble(stage, engines)
            if target.exists() or target.is_symlink():
                undo.callback(target.rename(stage / "old").rename, target)
            undo.callback((stage / PLUG_IN).rename(target).rename, stage / PLUG_IN)
        undo.pop_all()


def _assemble(profile: Path, engines: dict[str, Engine]) -> None:
    for source in (CHECKOUT / "gimp_plugin").rglob("*.py"):
        copy = profile / PLUG_IN / source.relative_to(CHECKOUT / "gimp_plugin")
        copy.parent.mkdir(parents=True, exist_ok=True)
        # Written anew: a zip drops the executable bit, and Windows line ends would break the first line.
        copy.write_text(source.read_text("utf-8"), "utf-8", newline="\n")
    (profile / PLUG_IN_SCRIPT).chmod(0o755)
    (profile / ENGINES).write_text(json.dumps(engines, indent=2))


def remove(profile: Path) -> None:
    folder = profile / PLUG_IN
    if folder.is_symlink():
        folder.unlink()
    else:
        shutil.rmtree(folder)
