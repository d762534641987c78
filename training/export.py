"""The trained curator as the ONNX file that ships."""

import io
from pathlib import Path

import numpy as np
import torch

from guided_fill.atomic import replacing
from guided_fill.curation.crop import Crops
from guided_fill.models import open_session
from training.fit import inputs_of, verdicts_of
from training.network import Curator

_TOLERANCE = 1e-3


def export(network: Curator, examples: list[Path], target: Path) -> float:
    """Write it, unless it disagrees with the trained network on `examples`. Returns the largest gap in a chance."""
    network.eval()
    hook, graph = network.register_forward_hook(lambda _, __, logits: logits.softmax(-1)), io.BytesIO()
    torch.onnx.export(
        network,
        tuple(inputs_of(np.load(examples[0]))),
        graph,  # type: ignore[arg-type]
        input_names=list(Crops._fields),
        output_names=["verdicts"],
        dynamic_axes={"candidates": {0: "n"}, "verdicts": {0: "n", 1: "n"}},
        opset_version=17,
        dynamo=False,
    )
    hook.remove()

    session, gap = open_session(graph.getvalue()), 0.0
    for number, example in enumerate(map(np.load, examples)):
        crops = {name: example[name] for name in Crops._fields}
        crops["candidates"] = crops["candidates"][: 2 + number % 7]
        gap = max(gap, np.abs(session.run(None, crops)[0] - verdicts_of(network, crops)).max())
    if not gap < _TOLERANCE:
        raise SystemExit(f"The exported curator differs from the trained one by {gap}, so it was not written.")
    with replacing(target) as file:
        file.write(graph.getvalue())
    return gap
