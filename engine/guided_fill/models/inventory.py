"""The state of each network, for `guided-fill models`, `guided-fill doctor` and the plug-in."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from guided_fill.errors import ModelError
from guided_fill.models import store, trusted
from guided_fill.models.manifest import MODELS, Model
from guided_fill.models.relay import relayed
from guided_fill.progress import Progress, silent


class Status(NamedTuple):
    model: Model
    path: Path | None  # the verified weights, if they are here
    bytes_to_download: int
    download_problem: str  # why the last download failed, if it did


def statuses() -> list[Status]:
    """What is in the model folder. Loads nothing and opens no connection."""
    found = []
    for model in MODELS.values():
        if source := store.installed(model):
            found.append(Status(model, store.path_of(source), 0, ""))
        else:
            failure = store.recall(model.name, "failure")
            found.append(Status(model, None, model.sources[0].size, failure["reason"] if failure else ""))
    return found


def self_check(name: str) -> str:
    """Run a downloaded network on its known scene now. Returns the device it passed on, or raises ModelError."""
    model = MODELS[name]
    source = store.installed(model)
    if source is None:
        raise ModelError("it is not downloaded")
    return trusted.with_session(model, source, lambda session: None, recheck=True)[1]


def download_all(progress: Progress = silent, names: Iterable[str] = MODELS) -> dict[str, str]:
    """Fetch what is missing, even after a recent failure, and self-check it. Returns each failure's reason."""

    def make_ready(model: Model, report: Progress) -> None:
        trusted.obtain(model, report, offline=False, insist=True)
        report(f"checking {model.title}", 0.0)
        self_check(model.name)

    problems = {}
    for name in names:
        try:
            relayed(partial(make_ready, MODELS[name]), progress, f"waiting for {MODELS[name].title}")
        except ModelError as error:
            problems[name] = str(error)
    return problems
