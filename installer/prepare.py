"""Run by a new environment's own Python: fetch the weights, compile the kernels, and fill a picture.

Usage: prepare.py ENVIRONMENT MODEL_FOLDER. An empty MODEL_FOLDER means the usual one.
"""

import json
import os
import sys
from pathlib import Path

from tqdm import tqdm

from guided_fill.doctor import trial_fill
from guided_fill.models import MODELS, download_all, model_folder, statuses
from guided_fill.models.store import FOLDER_VARIABLE
from guided_fill.warmup import compile_kernels


def fetch_weights(receipt: Path) -> None:
    """Weights that were here before are not the installer's to remove, so the receipt names the others."""
    missing = [status.model.name for status in statuses() if not status.path]
    receipt.write_text(json.dumps(missing))
    with tqdm(total=1.0, bar_format="  {desc} {percentage:3.0f}% |{bar:30}|", leave=False, disable=None) as bar:

        def show(stage: str, fraction: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(fraction - bar.n)

        problems = download_all(show)
    for name, model in MODELS.items():
        outcome = f"{problems[name]}. A built-in stage will stand in" if name in problems else "ready"
        print(f"  {model.title}: {outcome}", flush=True)


def main(folder: Path, models: str) -> None:
    if models:
        os.environ[FOLDER_VARIABLE] = models
    # GIMP's bundles move the cache folders, so the worker is told where the weights and the kernels are.
    environment = {FOLDER_VARIABLE: str(model_folder()), "NUMBA_CACHE_DIR": os.environ.get("NUMBA_CACHE_DIR", "")}
    (folder / "environment.json").write_text(json.dumps(environment))
    fetch_weights(folder / "fetched.json")
    print("  Compiling for this processor, which can take a minute", flush=True)
    compile_kernels()
    print(f"  A trial fill took {trial_fill():.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
