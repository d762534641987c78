"""The record of which implementation ran each stage."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from guided_fill.models import Inference, Network, Networks

_log = logging.getLogger("guided_fill")


@dataclass
class Stage:
    implementation: str
    device: str = "cpu"
    seconds: float = 0.0
    note: str = ""
    """Why a built-in stage stood in for a network, if one did."""


class Stages:
    """Times the stages of one fill and runs their networks. The first region, which is the largest, sets the names."""

    def __init__(self, networks: Networks) -> None:
        self._networks = networks
        self.record: dict[str, Stage] = {}
        self.networks_allowed = True
        self._current = Stage("")

    @contextmanager
    def running(self, name: str, implementation: str) -> Iterator[Stage]:
        self._current = stage = Stage(implementation)
        started = perf_counter()
        yield stage
        first = self.record.setdefault(name, stage)
        first.seconds += perf_counter() - started
        if stage.note and (first is stage or not first.note):
            first.note = stage.note
            _log.warning("%s", stage.note)

    def infer(self, network: Network, *pictures: np.ndarray) -> Inference | None:
        """A network's answer for the running stage, or None if the built-in one must stand in."""
        if not self.networks_allowed:
            return None
        inference = self._networks.run(network, *pictures)
        if inference:
            self._current.implementation, self._current.device = inference.title, inference.device
        elif reason := self._networks.why_not(network):
            self._current.note = f"{reason}. The {self._current.implementation} stood in."
        return inference
