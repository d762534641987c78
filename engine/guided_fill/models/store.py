"""The model folder: the weights, and small notes on what is known about them."""

import contextlib
import hashlib
import json
import os
import shutil
from pathlib import Path
from typing import Any

import platformdirs

from guided_fill.atomic import replacing
from guided_fill.errors import ModelError
from guided_fill.models.manifest import MODELS, Model, Source

FOLDER_VARIABLE = "GUIDED_FILL_MODELS"


def model_folder() -> Path:
    chosen = os.environ.get(FOLDER_VARIABLE)
    if chosen:
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_cache_path("guided-fill", appauthor=False) / "models"


def path_of(source: Source) -> Path:
    return model_folder() / source.file


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def recall(subject: str, topic: str) -> Any:
    """The note last left on a topic, or None."""
    try:
        return json.loads((model_folder() / f"{subject}.{topic}.json").read_bytes())
    except (OSError, ValueError):
        return None


def remember(subject: str, topic: str, note: object) -> None:
    """Leave a note for later processes. Notes only save time, so a read-only folder does without them."""
    with contextlib.suppress(OSError), replacing(model_folder() / f"{subject}.{topic}.json") as file:
        file.write(json.dumps(note).encode())


def is_intact(source: Source, rehash: bool = False) -> bool:
    """Whether the file is there with the pinned bytes. It is hashed again only when it has changed, or on request."""
    try:
        stamp = _stamp(source)
        if not rehash and recall(source.file, "verified") == stamp:
            return True
        intact = path_of(source).stat().st_size == source.size and sha256_of(path_of(source)) == source.sha256
    except OSError:
        return False
    remember(source.file, "verified", stamp if intact else None)
    return intact


def mark_verified(source: Source) -> None:
    remember(source.file, "verified", _stamp(source))


def _stamp(source: Source) -> list[object]:
    stat = path_of(source).stat()
    return [source.sha256, stat.st_size, stat.st_mtime_ns]


def installed(model: Model) -> Source | None:
    return next(filter(is_intact, model.sources), None)


def import_file(path: Path) -> Model:
    """Copy in a file that was fetched by hand, whatever it is called."""
    digest = sha256_of(path)
    for model in MODELS.values():
        for source in model.sources:
            if source.sha256 == digest:
                model_folder().mkdir(parents=True, exist_ok=True)
                with replacing(path_of(source)) as copy, path.open("rb") as original:
                    shutil.copyfileobj(original, copy)
                mark_verified(source)
                return model
    raise ModelError(f"{path} is none of the pinned model files: its sha256 is {digest}")


def remove(model: Model) -> None:
    """Delete the model's weights and what we made beside them, and nothing else: the folder may be the user's own."""
    endings = ("", ".part", ".verified.json", ".self-check.json", ".graph-*.onnx")
    patterns = [source.file + ending for source in model.sources for ending in endings]
    for pattern in (*patterns, f"{model.name}.failure.json"):
        for path in model_folder().glob(pattern):
            path.unlink()
