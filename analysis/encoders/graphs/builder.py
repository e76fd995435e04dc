"""Provides the layers that an architecture's graph is put together from."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper, numpy_helper
from safetensors import safe_open

Floats = NDArray[np.float32]

OPSETS, IR_VERSION = {"": 20, "com.microsoft": 1}, 9
ROWS_AT_ONCE = 8192
ALIGNMENT = 4096  # onnxruntime maps the weights file into memory, page by page.


class GraphBuilder:
    """Collects a graph's nodes. Each method that adds some returns the name of their result.

    Weights are quantised to 8 bits and written to `data` at once, so the whole model is never held
    in memory. The finished graph must be saved in the same folder as `data`.
    """

    def __init__(self, safetensors: Path, data: BinaryIO) -> None:
        self._safetensors, self._data = safetensors, data
        self.prefix = ""  # The names of the weights begin with this.
        self._inputs: list[Any] = []
        self._nodes: list[Any] = []
        self._tensors: list[TensorProto] = []

    def input(self, name: str) -> str:
        """Declare an input that has one integer for each token of each text."""
        shape = ["texts", "tokens"]
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.INT64, shape))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        result = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [result], **attributes))
        return result

    def constant(self, value: NDArray[Any] | np.generic) -> str:
        name = f"constant_{len(self._tensors)}"
        self._tensors.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def weight(self, name: str) -> Floats:
        return np.concatenate(list(self._chunks(name)))

    def embedding(self, ids: str, name: str) -> str:
        """Look up rows of a table. Each row has its own scale."""
        scales: list[Floats] = []

        def chunks() -> Iterator[NDArray[np.int8]]:
            for rows in self._chunks(f"{name}.weight"):
                levels, scale = _quantised(rows)
                scales.append(scale)
                yield levels

        levels = self.op("Gather", self.stored(chunks()), ids)
        scale = self.op("Gather", self.stored(scales), ids)
        return self.op("Mul", self.op("Cast", levels, to=TensorProto.FLOAT), scale)

    def linear(self, rows: str, name: str) -> str:
        """Apply a linear layer in 8 bits. Each token has its own scale, so none affects another."""
        levels, scales = _quantised(self.weight(f"{name}.weight"))
        step, middle = self.constant(np.float32(1 / 127)), self.constant(np.uint8(128))
        largest = self.op("ReduceMax", self.op("Abs", rows), self.constant(np.array([-1])))
        product = self.op(
            "MatMulIntegerToFloat",
            self.op("QuantizeLinear", self.op("Div", rows, largest), step, middle),
            # With signed weights, the sums would overflow on older processors.
            self.stored([(levels.T.astype(np.int16) + 128).astype(np.uint8)]),
            step,
            self.constant(scales.ravel()),
            middle,
            self.constant(np.full(len(scales), 128, np.uint8)),
            domain="com.microsoft",
        )
        bias = self.constant(self.weight(f"{name}.bias"))
        return self.op("Add", self.op("Mul", product, largest), bias)

    def layer_norm(self, rows: str, name: str, epsilon: float) -> str:
        scale, bias = (self.constant(self.weight(f"{name}.{part}")) for part in ("weight", "bias"))
        return self.op("LayerNormalization", rows, scale, bias, epsilon=epsilon)

    def finish(self, result: str) -> ModelProto:
        output = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "model", self._inputs, [output], self._tensors)
        opsets = [helper.make_opsetid(domain, version) for domain, version in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def _chunks(self, name: str) -> Iterator[Floats]:
        """Yield a weight's rows. The file is opened for each chunk, to release what was read."""
        name = self.prefix + name
        with safe_open(self._safetensors, framework="numpy") as file:
            count = file.get_slice(name).get_shape()[0]
        for start in range(0, count, ROWS_AT_ONCE):
            with safe_open(self._safetensors, framework="numpy") as file:
                rows = file.get_slice(name)[start : min(start + ROWS_AT_ONCE, count)]
            yield np.asarray(rows, np.float32)

    def stored(self, chunks: Iterable[NDArray[Any]]) -> str:
        """Write the chunks to the weights file, as the rows of one tensor."""
        self._data.write(bytes(-self._data.tell() % ALIGNMENT))
        offset, count = self._data.tell(), 0
        for chunk in chunks:
            self._data.write(chunk.tobytes())
            count += len(chunk)
        tensor = TensorProto(
            name=f"weight_{len(self._tensors)}",
            data_type=helper.np_dtype_to_tensor_dtype(chunk.dtype),
            dims=[count, *chunk.shape[1:]],
            data_location=TensorProto.EXTERNAL,
        )
        file, length = Path(self._data.name).name, self._data.tell() - offset
        for key, value in {"location": file, "offset": offset, "length": length}.items():
            tensor.external_data.add(key=key, value=str(value))
        self._tensors.append(tensor)
        return tensor.name


def _quantised(values: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Return 8-bit levels, and the scales that restore them along the last axis."""
    scales = np.abs(values).max(axis=-1, keepdims=True) / np.float32(127)
    scales[scales == 0] = 1
    return np.rint(values / scales).astype(np.int8), scales
