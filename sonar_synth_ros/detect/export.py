"""Exports a detector as one ONNX file for other runtimes, and checks it against torch."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor

from ..errors import SonarError
from ..sonar import Canvas, Ping
from .model import CARD, Model
from .rcnn.augmentation import AugmentedNetwork
from .rcnn.boxes import take
from .runtime import graph_runtime
from .suppression import duplicates, non_maximum_suppression
from .weights import load_for_inference, write_graph

# The ONNX operators whose control flow, or whose output's shape, depends on the data.
_DYNAMIC = {"If", "Loop", "Scan", "NonZero", "NonMaxSuppression", "Compress", "Unique"}
# Rows that score less than this are near ties, which two runtimes may break differently.
_LOWEST_COMPARED = 0.1
# The most that the graph may differ from torch, in canvas pixels and in score.
_MAX_PIXELS, _MAX_SCORE = 0.05, 0.002

Outputs = Sequence[np.ndarray]


def check_static(path: Path) -> None:
    """Raises `SonarError` unless the ONNX graph has a fixed control flow and fixed shapes."""
    graph = onnx.shape_inference.infer_shapes(onnx.load(path), data_prop=True).graph
    if dynamic := _DYNAMIC.intersection(node.op_type for node in graph.node):
        raise SonarError(f"the graph depends on its data, through {', '.join(sorted(dynamic))}")
    for value in (*graph.input, *graph.value_info, *graph.output):
        if not all(side.HasField("dim_value") for side in value.type.tensor_type.shape.dim):
            raise SonarError(f"the graph's {value.name} has no fixed shape")


def differences(ours: Outputs, theirs: Outputs, lowest: float) -> tuple[int, float, float]:
    """Compares two runtimes' outputs, in the rows that score at least `lowest`.

    Returns the number of such rows in `ours`, and the most that a row of either side differs from
    its nearest on the other, first in pixels and then in score.
    """
    pixels, score = 0.0, float(abs(ours[1].max() - theirs[1].max()))
    for (outlines, scores, classes), other in ((ours, theirs), (theirs, ours)):
        for row in np.flatnonzero(scores >= lowest):
            gaps = np.abs(other[0] - outlines[row]).max(axis=1)
            gaps = np.where((other[2] == classes[row]) & (other[1] > 0), gaps, np.inf)
            pixels = max(pixels, float(gaps.min()))
            score = max(score, float(abs(other[1][gaps.argmin()] - scores[row])))
    return int((ours[1] >= lowest).sum()), pixels, score


class _NetworkWithNms(AugmentedNetwork):
    """The network with exact non-maximum suppression in its graph, for programs that have none."""

    def candidates(self, images: Tensor) -> tuple[Tensor, Tensor]:
        outlines, scores = super().candidates(images)
        count = scores.shape[1]
        order = scores.amax(2).topk(count).indices
        outlines, scores = take(outlines, order), take(scores, order)
        overlapping, nested = duplicates(outlines[..., :4])
        kept = non_maximum_suppression((overlapping | nested).float().triu(1), count - 1)
        return outlines, scores * kept[..., None]


def export_checked(model: Model, path: Path, pings: Mapping[str, Ping]) -> Iterator[str]:
    """Writes the model's graph to `path`, in single precision and with its card as metadata.

    It then runs the graph on each named ping, and yields a line that says how closely it matches
    torch. It raises `SonarError` if the graph is not static or differs too much.
    """
    loaded = load_for_inference(model)
    network = _NetworkWithNms(loaded.network, loaded.transforms).eval().requires_grad_(False)
    write_graph(network, model, path)
    proto = onnx.load(path)
    onnx.helper.set_model_props(proto, {CARD: (model.folder / CARD).read_text("utf-8")})
    onnx.save(proto, path, "protobuf")
    check_static(path)
    run = graph_runtime(path)
    for name, ping in pings.items():
        canvas = Canvas(ping.geometry, model.canvas).draw(ping.scaled)
        eager = [each[0].numpy() for each in network(torch.tensor(canvas[None, None]).float())]
        count, pixels, score = differences(run(canvas), eager, _LOWEST_COMPARED)
        line = f"{name}: {count} boxes, within {pixels:.4f} pixels and {score:.5f} of torch's"
        if not (pixels <= _MAX_PIXELS and score <= _MAX_SCORE):
            raise SonarError(f"the graph differs too much from torch on the {line}")
        yield line
