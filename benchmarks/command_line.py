"""Times the command line beside the API, on a folder of NAME.jpg and NAME.mask.png.

python benchmarks/command_line.py CASES [--models auto] [--panorama]
"""

import argparse
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2

import guided_fill
from guided_fill.files import read_mask, read_photo, write_photo

EXTENSIONS = ("jpg", "png", "tif", "webp", "heic", "avif")


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def command(*arguments: object) -> float:
    """Run `guided-fill`, and return its peak memory in GB (on Linux)."""
    line = [sys.executable, "-m", "guided_fill", *map(str, arguments)]
    process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {subprocess.list2cmdline(line)}")
    return usage.ru_maxrss / 1e6


def mask_of(photo: Path) -> Path:
    return photo.with_suffix(".mask.png")


def time_case(path: Path, out: Path, models: str) -> dict[str, float]:
    reading = seconds(lambda: (read_photo(path), read_mask(mask_of(path))))
    photo, mask, filled = read_photo(path), read_mask(mask_of(path)), []
    return {
        "read": reading,
        "API": seconds(lambda: filled.append(guided_fill.fill(photo.pixels, mask, models=models).image)),
        "write": seconds(lambda: write_photo(out / path.name, photo, filled[0])),
        "fill": seconds(lambda: command("fill", path, mask_of(path), "-o", out / path.name, "--models", models)),
    }


def time_formats(path: Path, out: Path) -> None:
    photo = read_photo(path)
    print(f"\n{path.stem}, {photo.pixels[..., 0].size / 1e6:.0f} MP, as each format\n{'':12}    read   write")
    for extension in EXTENSIONS:
        writing = seconds(partial(write_photo, out / f"as.{extension}", photo, photo.pixels))
        print(f"{extension:12}{seconds(partial(read_photo, out / f'as.{extension}')):8.2f}{writing:8.2f}")


def time_panorama(path: Path, out: Path, models: str) -> None:
    """The photo, repeated sideways up to 200 MP, with its hole in the first copy."""
    photo, mask = read_photo(path).pixels[..., ::-1], read_mask(mask_of(path))
    rows = -(-4000 // len(mask))
    below, right = (rows - 1) * len(mask), 200_000_000 // (rows * len(mask)) - mask.shape[1]
    cv2.imwrite(str(wide := out / "wide.jpg"), cv2.copyMakeBorder(photo, 0, below, 0, right, cv2.BORDER_REFLECT))
    cv2.imwrite(str(mask_of(wide)), cv2.copyMakeBorder(mask, 0, below, 0, right, cv2.BORDER_CONSTANT))
    started = time.perf_counter()
    memory = command("fill", wide, mask_of(wide), "-o", out / "wide-filled.jpg", "--models", models)
    print(f"\nfill, 200 MP JPEG: {time.perf_counter() - started:.1f} s, {memory:.1f} GB at the peak")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--models", default="auto", choices=("auto", "required", "builtin"))
    parser.add_argument("--panorama", action="store_true", help="also fill a 200 MP JPEG")
    options = parser.parse_args()
    logging.disable()  # the stand-ins are named once, below
    photos, models = sorted(options.cases.glob("*.jpg")), options.models
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        time_case(photos[-1], out, models)  # compiles, downloads and loads
        stages = guided_fill.fill(read_photo(photos[0]).pixels, read_mask(mask_of(photos[0])), models=models).stages
        print(", ".join(stage.implementation for stage in stages.values()))
        print(f"start-up (--help): {min(seconds(partial(command, '--help')) for _ in range(3)):.2f} s\n")
        print(f"{'seconds':12}    read     API   write    fill")
        rows = []
        for path in photos:
            rows.append(time_case(path, out, models))
            print(f"{path.stem:12}" + "".join(f"{value:8.2f}" for value in rows[-1].values()), flush=True)
        print(f"{'mean':12}" + "".join(f"{statistics.mean(row[name] for row in rows):8.2f}" for name in rows[0]))
        batch = seconds(partial(command, "batch", options.cases, options.cases, "-o", out / "all", "--models", models))
        print(f"\nbatch: {batch / len(photos):.2f} s a photo, start-up included")
        time_formats(photos[0], out)
        if options.panorama:
            time_panorama(photos[0], out, models)


if __name__ == "__main__":
    main()
