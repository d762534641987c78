"""`guided-fill doctor`: checks the engine, the models, the device and the plug-in, and names the fix for each fault."""

import json
import os
import time
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

from guided_fill import machine
from guided_fill.errors import FillError, ModelError
from guided_fill.models import self_check, statuses
from guided_fill.models.manifest import megabytes

REINSTALL = "Run `python install.py` again"


class Finding(NamedTuple):
    """A note is something that the product works without. A fault is not."""

    level: Literal["ok", "note", "FAULT"]
    subject: str
    detail: str
    fix: str = ""


def run() -> int:
    """Print what was found. Returns 1 if any of it is a fault."""
    faults = 0
    for check in (_engine, _models_and_device, _plug_in):
        for level, subject, detail, fix in check():
            print(f"{level:<6}{subject}: {detail}" + (f"\n      Fix: {fix}." if fix else ""), flush=True)
            faults += level == "FAULT"
    print(f"{faults} to fix." if faults else "No faults.")
    return int(faults > 0)


def trial_fill() -> float:
    """Remove a red square from stripes, and return the seconds it took. Raises unless the stripes come back."""
    import numpy as np

    from guided_fill import fill

    stripes = np.zeros((192, 192, 3), np.uint8)
    stripes[np.arange(192) % 12 < 6] = (40, 160, 220)
    photo, mask = stripes.copy(), np.zeros(stripes.shape[:2], bool)
    photo[76:116, 76:116], mask[76:116, 76:116] = (255, 0, 0), True
    started = time.perf_counter()
    error = np.abs(fill(photo, mask, models="builtin").image.astype(int) - stripes)[mask].mean()
    if error > 20:
        raise FillError(f"a trial fill came out wrong, by {error:.0f} levels on average")
    return time.perf_counter() - started


def _engine() -> Iterator[Finding]:
    try:
        yield Finding("ok", "Engine", f"a trial fill took {trial_fill():.2f} s")
    except Exception as error:  # A damaged package can raise anything.
        yield Finding("FAULT", "Engine", repr(error), f"{REINSTALL}, or reinstall the package")

    installed = {distribution.name for distribution in metadata.distributions()}
    for family in ("onnxruntime", "onnxruntime-gpu"), ("opencv-python", "opencv-python-headless"):
        if installed >= set(family):
            fix = f"`pip uninstall {' '.join(family)}`, then `pip install {family[1]}`"
            yield Finding("FAULT", "Engine", f"{' and '.join(family)} overwrite each other's files", fix)


def _models_and_device() -> Iterator[Finding]:
    devices = set()
    for model, path, size, problem in statuses():
        if not path:
            detail = f"{problem or 'not downloaded'}, so a built-in stage stands in"
            yield Finding("note", model.title, detail, f"`guided-fill models download` fetches it ({megabytes(size)})")
            continue
        try:
            devices.add(device := self_check(model.name))
            yield Finding("ok", model.title, f"passed its self-check on {device}")
        except (ModelError, ImportError) as error:
            fix = f"`guided-fill models remove {model.name}`, then `guided-fill models download`. Or: {REINSTALL}"
            yield Finding("FAULT", model.title, str(error), fix)
    yield _device(machine.nvidia_card(), devices)


def _device(card: machine.Card | None, devices: set[str]) -> Finding:
    if card is None:
        return Finding("ok", "Device", f"{os.cpu_count()} CPU threads, and no NVIDIA card")
    if not devices:
        return Finding("note", "Device", f"{card.name}, with no network to try on it")
    if "cuda" in devices:
        return Finding("ok", "Device", f"the networks run on {card.name}")
    if card.cuda is None:
        detail = f"{card.name} or its driver ({card.driver}) is too old, so the networks run on the CPU"
        return Finding("note", "Device", detail, f"Update the driver, if there is a newer one. {REINSTALL}")
    return Finding("note", "Device", f"{card.name} is not used", f"{REINSTALL}: it adds CUDA {card.cuda}'s libraries")


def _plug_in() -> Iterator[Finding]:
    profiles = machine.gimp_profiles()
    if not any((profile / machine.PLUG_IN).exists() for profile in profiles):
        detail = "not installed" if profiles else "not installed, and no GIMP 3 has been started here"
        yield Finding("note", "Plug-in", detail, "`python install.py` adds it to GIMP 3")
        return
    for profile in profiles:
        folder = profile / machine.PLUG_IN
        if problem := _plug_in_problem(profile):
            yield Finding("FAULT", "Plug-in", f"{folder} {problem}", f"{REINSTALL}, and restart GIMP")
        else:
            yield Finding("ok", "Plug-in", str(folder))


def _plug_in_problem(profile: Path) -> str:
    if not (profile / machine.PLUG_IN_SCRIPT).is_file():
        return "is missing"
    if not os.access(profile / machine.PLUG_IN_SCRIPT, os.X_OK):
        return "has a script that is not executable, so GIMP skips it"
    try:
        engines = json.loads((profile / machine.ENGINES).read_bytes())
        python, folders = engines["native"]["python"], [Path(engine["folder"]) for engine in engines.values()]
    except (OSError, ValueError, KeyError, TypeError):
        return "does not know where its engine is"
    if not all(folder.is_dir() for folder in folders):
        return "has lost its engine"
    if not machine.output_of(python, "-I", "-c", "import guided_fill.worker.server; print('ready')"):
        return f"has an engine that does not start ({python})"
    return ""
