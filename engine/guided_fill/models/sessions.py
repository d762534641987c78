"""onnxruntime sessions: their settings, their device and their signature."""

from __future__ import annotations

import contextlib
import ctypes
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from guided_fill.errors import ModelError
from guided_fill.models.loaded import per_process
from guided_fill.models.manifest import Model, Source

# onnxruntime reports to Microsoft unless this is set before it starts.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def open_session(graph: Path | str | bytes, cuda: bool = False) -> InferenceSession:
    """A session that is quiet, leaves the cores idle between runs, and never changes device behind our back."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the host program started onnxruntime first
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = int(os.environ.get("NUMBA_NUM_THREADS", 0))
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [(CUDA, {"cudnn_conv_algo_search": "HEURISTIC"}), CPU] if cuda else [CPU]
    session = onnxruntime.InferenceSession(graph, options, providers, enable_fallback=False)
    session.disable_fallback()
    return session


def device_of(session: InferenceSession) -> str:
    return "cuda" if CUDA in session.get_providers() else "cpu"


@per_process
def cuda_is_worth_trying() -> bool:
    """Whether there is an NVIDIA driver and a CUDA build. The build alone claims CUDA on every machine."""
    import onnxruntime

    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    if CUDA not in onnxruntime.get_available_providers():
        return False
    with contextlib.redirect_stdout(sys.stderr):
        onnxruntime.preload_dlls()
    return True


def check_signature(session: InferenceSession, model: Model, source: Source) -> None:
    """Raise unless the session takes and gives the tensors that the manifest promises."""
    for found, promised in ((session.get_inputs(), model.inputs), (session.get_outputs(), model.outputs)):
        agrees = len(found) == len(promised) and all(
            (source.own_tensor_names or tensor.name == contract.name)
            and tensor.type == "tensor(float)"
            and _shapes_agree(tensor.shape, contract.shape)
            for tensor, contract in zip(found, promised, strict=True)
        )
        if not agrees:
            has = ", ".join(f"{tensor.name} {tensor.type} {tensor.shape}" for tensor in found)
            needs = ", ".join(f"{tensor.name} tensor(float) {tensor.shape}" for tensor in promised)
            raise ModelError(f"{source.file} has the wrong signature: {has} instead of {needs}")


def _shapes_agree(found: list[int | str], promised: list[int | str]) -> bool:
    if not found:  # the file does not say
        return True
    return len(found) == len(promised) and all(
        a == b for a, b in zip(found, promised, strict=True) if isinstance(a, int) and isinstance(b, int)
    )
