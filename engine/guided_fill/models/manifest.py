"""models_manifest.json as typed records."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Network = Literal["lama", "depth", "dinov2"]


@dataclass(frozen=True)
class Source:
    """One downloadable file that holds a network."""

    url: str
    file: str
    size: int
    sha256: str
    own_tensor_names: bool = False  # its tensors are matched to the contract by position


@dataclass(frozen=True)
class Tensor:
    """A float32 input or output. A side given as a word may have any length."""

    name: str
    shape: list[int | str]
    meaning: str


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    purpose: str
    licence: str
    sources: list[Source]  # best first
    inputs: list[Tensor]
    outputs: list[Tensor]


def megabytes(size: int) -> str:
    return f"{size / 1e6:.0f} MB"


def _read_manifest() -> dict[str, Model]:
    in_wheel = Path(__file__).resolve().with_name("models_manifest.json")
    path = in_wheel if in_wheel.exists() else in_wheel.parents[3] / in_wheel.name
    models = {}
    for name, entry in json.loads(path.read_bytes()).items():
        for key, record in (("sources", Source), ("inputs", Tensor), ("outputs", Tensor)):
            entry[key] = [record(**fields) for fields in entry[key]]
        models[name] = Model(name, **entry)
    return models


MODELS = _read_manifest()
