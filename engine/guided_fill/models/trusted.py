"""From a network's name to a session that can be trusted: fetched, of the right signature, and self-checked."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from guided_fill.atomic import replacing
from guided_fill.errors import ModelError
from guided_fill.models import depth, dinov2, lama, sessions, store
from guided_fill.models.loaded import per_process
from guided_fill.models.manifest import Model, Source
from guided_fill.progress import Progress

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

Outcome = TypeVar("Outcome")
PROCESSING = {"lama": lama, "depth": depth, "dinov2": dinov2}


def obtain(model: Model, progress: Progress, *, offline: bool, insist: bool) -> Source:
    if source := store.installed(model):
        return source
    if offline:
        raise ModelError("it is not downloaded, and working offline was asked for")
    from guided_fill.models.download import download  # spares most runs the import of requests

    return download(model, progress, insist)


def with_session(
    model: Model, source: Source, use: Callable[[InferenceSession], Outcome], recheck: bool = False
) -> tuple[Outcome, str]:
    """Call `use` with a checked session, on CUDA where that works and otherwise on the CPU, and name the device."""
    for cuda in (True, False) if sessions.cuda_is_worth_trying() else (False,):
        try:
            session = _checked_session(model, source, cuda, recheck)
            return use(session), sessions.device_of(session)
        except Exception as error:  # onnxruntime's errors have no closer base class
            failure = error
    raise ModelError(" ".join(str(failure).split())) from failure


def _checked_session(model: Model, source: Source, cuda: bool, recheck: bool) -> InferenceSession:
    """The verdict is kept for each runtime and device, so a good file is tried once and a bad one loaded once."""
    import onnxruntime

    conditions = f"{source.sha256[:12]}, onnxruntime {onnxruntime.__version__}, {'cuda' if cuda else 'cpu'}"
    faults = store.recall(source.file, "self-check") or {}
    known_fault = None if recheck else faults.get(conditions)  # "" after a pass
    if known_fault:
        raise ModelError(known_fault)
    session = _load(store.path_of(source), cuda)
    try:
        sessions.check_signature(session, model, source)
        if known_fault is None:
            PROCESSING[model.name].self_check(session)
            store.remember(source.file, "self-check", faults | {conditions: ""})
    except ModelError as error:
        fault = f"it failed its self-check: {error}"
        store.remember(source.file, "self-check", faults | {conditions: fault})
        raise ModelError(fault) from error
    return session


@per_process
def _load(path: Path, cuda: bool) -> InferenceSession:
    return sessions.open_session(_graph_round(path) if path.suffix == ".safetensors" else path, cuda)


def _graph_round(weights: Path) -> Path:
    builder = store.sha256_of(Path(__file__).with_name("dinov2_graph.py"))[:12]
    path = weights.with_name(f"{weights.name}.graph-{builder}.onnx")
    if not path.exists():
        from guided_fill.models.dinov2_graph import assemble  # importing onnx is slow, and needed once

        with replacing(path) as file:
            file.write(assemble(weights))
    return path
