"""The networks that one fill may use, and why it does without the others."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from guided_fill.errors import FillError, ModelError
from guided_fill.models import trusted
from guided_fill.models.manifest import MODELS, Network
from guided_fill.models.relay import relayed
from guided_fill.progress import Progress, silent


class Inference(NamedTuple):
    output: np.ndarray
    device: str  # what really ran it: "cpu" or "cuda"
    title: str


class Networks:
    """Runs networks as `fill`'s `models` and `offline` arguments ask. Nothing is fetched or loaded before its use."""

    def __init__(self, models: str | Iterable[str] = "auto", offline: bool = False, progress: Progress | None = None):
        self._wanted = _names_in(models)
        self._required = isinstance(models, str) and models == "required"
        self._offline = offline
        self._progress = progress or silent
        self._reasons: dict[str, str] = {}

    def run(self, name: Network, *pictures: np.ndarray) -> Inference | None:
        """The network's answer (see `infer` in its module), or None where the built-in stage is to stand in."""
        if name not in self._wanted or name in self._reasons:
            return None
        model = MODELS[name]
        stage = f"running {model.title}"

        def work(report: Progress) -> Inference:
            def downloading(download_stage: str, fraction: float) -> None:
                report(download_stage, fraction)
                if fraction == 1:
                    report(stage, 0.0)

            source = trusted.obtain(model, downloading, offline=self._offline, insist=self._required)
            infer = trusted.PROCESSING[name].infer
            return Inference(*trusted.with_session(model, source, lambda s: infer(s, *pictures)), model.title)

        try:
            return relayed(work, self._progress, stage)
        except ModelError as error:
            reason = f"{model.title} cannot be used: {error}"
            if self._required:
                raise ModelError(reason) from error
            self._reasons[name] = reason
            return None

    def why_not(self, name: Network) -> str:
        """Why `run` gave None, naming the network; "" if the user did not ask for it."""
        return self._reasons.get(name, "")


def _names_in(models: str | Iterable[str]) -> list[str]:
    if isinstance(models, str):
        names = {"auto": list(MODELS), "required": list(MODELS), "builtin": []}.get(models, [models])
    else:
        names = list(models) if isinstance(models, Iterable) else [models]
    if not all(isinstance(name, str) and name in MODELS for name in names):
        raise FillError(f"models must be auto, required, builtin or a list from {', '.join(MODELS)}, not {models!r}")
    return names
