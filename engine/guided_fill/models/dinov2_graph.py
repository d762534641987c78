"""Assembles DINOv2's ONNX graph round the publisher's safetensors file.

The graph holds no weights: each is a reference into that file, which onnxruntime reads in place.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import StringStringEntryProto, TensorProto, helper, numpy_helper

from guided_fill.models.tensors import PATCH

WIDTH, HEADS, BLOCKS = 384, 6, 12
TRAINED_GRID = 37  # patches on a side of the position table


def assemble(weights: Path) -> bytes:
    graph = _Graph(weights)
    tokens = _embed(graph, "pixel_values")
    for index in range(BLOCKS):
        block = f"encoder.layer.{index}"
        for number, branch in ((1, _attention), (2, _perceptron)):
            change = branch(graph, graph.norm(tokens, f"{block}.norm{number}"), block)
            change = graph.add("Mul", change, graph.weight(f"{block}.layer_scale{number}.lambda1"))
            tokens = graph.add("Add", tokens, change)
    graph.nodes.append(helper.make_node("Identity", [graph.norm(tokens, "layernorm")], ["tokens"]))
    inputs = [helper.make_tensor_value_info("pixel_values", TensorProto.FLOAT, [1, 3, "height", "width"])]
    outputs = [helper.make_tensor_value_info("tokens", TensorProto.FLOAT, ["tokens", WIDTH])]
    whole = helper.make_graph(graph.nodes, "dinov2", inputs, outputs, graph.tensors)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 20)], ir_version=9).SerializeToString()


class _Graph:
    """Nodes and tensors so far. Each method returns the name of the value that it adds."""

    def __init__(self, weights: Path) -> None:
        with weights.open("rb") as file:  # safetensors: the header's length, the JSON header, the raw tensors
            self.header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
            self.data_start = file.tell()
        self.file_name = weights.name
        self.nodes: list[Any] = []
        self.tensors: list[TensorProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def constant(self, values: object, dtype: type = np.int64) -> str:
        self.tensors.append(numpy_helper.from_array(np.array(values, dtype), f"constant{len(self.tensors)}"))
        return self.tensors[-1].name

    def weight(self, name: str, shape: list[int] | None = None, skip: int = 0) -> str:
        """A stored tensor, or the part of it that has `shape` and starts `skip` numbers in."""
        shape = shape or self.header[name]["shape"]
        offset = self.data_start + self.header[name]["data_offsets"][0] + 4 * skip
        place = {"location": self.file_name, "offset": offset, "length": 4 * np.prod(shape)}
        tensor = TensorProto(name=f"{name}+{skip}", dims=shape, data_type=TensorProto.FLOAT)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.extend(StringStringEntryProto(key=key, value=str(value)) for key, value in place.items())
        self.tensors.append(tensor)
        return tensor.name

    def layer(self, operator: str, value: str, name: str, **attributes: Any) -> str:
        return self.add(operator, value, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"), **attributes)

    def linear(self, value: str, name: str) -> str:
        return self.layer("Gemm", value, name, transB=1)

    def norm(self, value: str, name: str) -> str:
        return self.layer("LayerNormalization", value, name, epsilon=1e-6)

    def reshape(self, value: str, *shape: int) -> str:
        return self.add("Reshape", value, self.constant(shape))


def _embed(graph: _Graph, pixels: str) -> str:
    """The class token and one token a patch, each with its position. The table is resized to the picture's grid."""
    table = "embeddings.position_embeddings"
    patches = graph.layer("Conv", pixels, "embeddings.patch_embeddings.projection", strides=[PATCH, PATCH])
    positions = graph.weight(table, [1, TRAINED_GRID, TRAINED_GRID, WIDTH], skip=WIDTH)
    positions = graph.add("Transpose", positions, perm=[0, 3, 1, 2])
    positions = graph.add("Resize", positions, "", "", graph.add("Shape", patches), mode="cubic")
    patches = graph.add("Transpose", graph.reshape(graph.add("Add", patches, positions), WIDTH, -1))
    first = graph.add("Add", graph.weight("embeddings.cls_token", [1, WIDTH]), graph.weight(table, [1, WIDTH]))
    return graph.add("Concat", first, patches, axis=0)


def _attention(graph: _Graph, tokens: str, block: str) -> str:
    def by_head(role: str, order: list[int]) -> str:
        projected = graph.linear(tokens, f"{block}.attention.attention.{role}")
        return graph.add("Transpose", graph.reshape(projected, -1, HEADS, WIDTH // HEADS), perm=order)

    scores = graph.add("MatMul", by_head("query", [1, 0, 2]), by_head("key", [1, 2, 0]))
    scores = graph.add("Mul", scores, graph.constant((WIDTH // HEADS) ** -0.5, np.float32))
    mixed = graph.add("MatMul", graph.add("Softmax", scores), by_head("value", [1, 0, 2]))
    mixed = graph.reshape(graph.add("Transpose", mixed, perm=[1, 0, 2]), -1, WIDTH)
    return graph.linear(mixed, f"{block}.attention.output.dense")


def _perceptron(graph: _Graph, tokens: str, block: str) -> str:
    return graph.linear(graph.add("Gelu", graph.linear(tokens, f"{block}.mlp.fc1")), f"{block}.mlp.fc2")
