"""Quantises an ONNX graph's hidden layers to 8-bit integers."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

# These operators are quantised too where they follow a quantised node.
_BETWEEN_CONVOLUTIONS = ("Add", "Relu", "Resize")


class _Examples(CalibrationDataReader):
    """Feeds example inputs to ONNX Runtime's calibration."""

    def __init__(self, name: str, inputs: Iterable[np.ndarray]) -> None:
        self._feeds = ({name: each} for each in inputs)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self._feeds, None)


def _hidden_layers(graph: onnx.GraphProto) -> list[str]:
    """Returns the names of the nodes to quantise.

    Output layers stay in float, or boxes would move in steps. Input layers are faster in float.
    """
    input_channels = {each.name: each.dims[1] for each in graph.initializer if len(each.dims) > 1}
    readers = {name: node.op_type for node in graph.node for name in node.input}
    chosen, outputs = [], set[str]()
    for node in graph.node:
        hidden = node.op_type in ("Conv", "Gemm") and readers[node.output[0]] in ("Add", "Relu")
        hidden = hidden and input_channels.get(node.input[1], 0) > 1
        if hidden or (node.op_type in _BETWEEN_CONVOLUTIONS and node.input[0] in outputs):
            chosen.append(node.name)
            outputs.update(node.output)
    return chosen


def quantise(path: Path, examples: Iterable[np.ndarray]) -> None:
    """Quantises the ONNX file in place, and calibrates each layer's range on the example inputs."""
    model = onnx.load(path)
    logging.disable(logging.WARNING)  # It advises a clean-up that the exporter has done.
    try:
        quantize_static(
            path,
            path,
            _Examples(model.graph.input[0].name, examples),
            nodes_to_quantize=_hidden_layers(model.graph),
            activation_type=QuantType.QUInt8,
            per_channel=True,
            # Weights get seven bits, since eight overflow on processors without VNNI.
            reduce_range=True,
            extra_options={"CalibMovingAverage": True},
        )
    finally:
        logging.disable(logging.NOTSET)
