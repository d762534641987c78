"""Times fills in real GIMP beside the engine's own time, on a folder of NAME.jpg and NAME.mask.png.

python benchmarks/gimp.py CASES [--models auto] [--repeats 3]

It uses the plug-in that install.py put in place. Run it with that install's Python.
"""

import argparse
import json
import logging
import os
import signal
import sys
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

import guided_fill
from guided_fill import machine
from guided_fill.files import read_mask, read_photo

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "gimp"))

from remote import Gimp, running_gimp, wait_for, wait_until_quiet, worker_pid


class Timing(NamedTuple):
    api: float
    """`guided_fill.fill(...).image`, in this process."""
    gimp: float
    """From calling the procedure until the layer is in the image."""
    engine: float
    """The part of `gimp` that the worker spent in the engine."""

    def row(self, name: str) -> str:
        added = self.gimp - self.engine
        return f"{name:12}" + "".join(f"{value:8.3f}" for value in (*self, added)) + f"{added / self.engine:8.0%}"


def open_case(gimp: Gimp, path: Path) -> np.ndarray:
    """Make the photo GIMP's `image`, with its mask selected, and return the mask."""
    mask = read_mask(path.with_suffix(".mask.png"))
    gimp("image = load(path); select(image, mask)", path=str(path.resolve()), mask=mask.tobytes())
    return mask


def time_cancel(gimp: Gimp, worker: int, path: Path, models: str, after: float) -> float:
    """Seconds from Cancel, which kills the plug-in, until the worker rests."""
    open_case(gimp, path)
    outcome = gimp.later("fill(image, models=models)", models=models)
    plug_in = wait_for(gimp.plug_in_pid, "the plug-in")
    time.sleep(after)
    os.kill(plug_in, signal.SIGKILL)
    cancelled = time.monotonic()
    outcome.result()
    return wait_until_quiet(worker) - cancelled


def time_case(gimp: Gimp, path: Path, models: str, repeats: int) -> Timing:
    photo, mask = read_photo(path).pixels, open_case(gimp, path)
    timings = []
    for _ in range(repeats):
        report = gimp("fill(image, models=models)", models=models)
        if "error" in report:
            raise SystemExit(f"{path}: {report['error']}")
        gimp("image.remove_layer(image.get_layers()[0])")
        started = time.perf_counter()
        _ = guided_fill.fill(photo, mask, models=models).image
        timings.append((time.perf_counter() - started, report["seconds"], report["engine_seconds"]))
    gimp("image.delete()")
    return Timing(*np.median(timings, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--models", default="auto", choices=("auto", "required", "builtin"))
    parser.add_argument("--repeats", type=int, default=3, help="fills of each photo; the median counts")
    options = parser.parse_args()
    logging.disable()
    photos = sorted(options.cases.glob("*.jpg"))
    profiles = [profile for profile in machine.gimp_profiles() if (profile / machine.ENGINES).exists()]
    if not photos or not profiles:
        parser.error("run install.py first" if photos else f"{options.cases} holds no JPEG")

    engine = json.loads((profiles[-1] / machine.ENGINES).read_bytes())["native"]
    os.environ.update(engine["environment"])
    Path(engine["folder"], "worker.json").unlink(missing_ok=True)  # A warm worker leaves, so the first fill is cold.
    with running_gimp(profiles[-1]) as gimp:
        first = time_case(gimp, photos[-1], options.models, 1)
        print(f"{machine.output_of('gimp', '--version').strip()}, {os.cpu_count()} CPU threads")
        print(f"First fill ({photos[-1].stem}), which starts the worker: {first.gimp:.2f} s\n")
        print(f"{'seconds':12}     API    GIMP  engine   added   share")
        timings = []
        for path in photos:
            timings.append(time_case(gimp, path, options.models, options.repeats))
            print(timings[-1].row(path.stem), flush=True)
        print(Timing(*np.mean(timings, axis=0)).row("mean"))
        slowest, path = max(zip((timing.gimp for timing in timings), photos, strict=True))
        seconds = time_cancel(gimp, worker_pid(profiles[-1]), path, options.models, slowest / 2)
        print(f"\nCancel halfway through {path.stem}: the cores are free within {seconds:.1f} s")


if __name__ == "__main__":
    main()
