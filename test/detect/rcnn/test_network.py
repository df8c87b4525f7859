import json
import shutil

import numpy as np
import onnx
import pytest
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, tyre_ping

from sonar_synth_ros.detect import Model
from sonar_synth_ros.detect.model import GRAPH
from sonar_synth_ros.detect.outlines import outline_of, points_of
from sonar_synth_ros.detect.rcnn.boxes import decode, encode
from sonar_synth_ros.detect.rcnn.losses import ANY_CLASS, IGNORED, PADDING, Truth, detection_losses
from sonar_synth_ros.detect.rcnn.presets import build_network
from sonar_synth_ros.detect.runtime import onnx_runtime
from sonar_synth_ros.detect.suppression import pairwise_iou
from sonar_synth_ros.detect.weights import load_for_inference, load_network, save_network
from sonar_synth_ros.sim import Simulator
from sonar_synth_ros.sonar import Canvas

seeds = st.integers(0, 10_000)


def eager_runtime(model):
    network = load_for_inference(model).requires_grad_(False)
    return lambda canvas: [o[0].numpy() for o in network(torch.tensor(canvas[None, None]).float())]


def boxes(seed, count):
    corner, size = torch.rand(2, 1, count, 2, generator=torch.Generator().manual_seed(seed)) * 60
    return torch.cat([corner, corner + size + 8], -1)


@given(seeds)
def test_box_arithmetic(seed):
    first, second = boxes(seed, 5), boxes(seed + 1, 5)
    assert torch.allclose(
        pairwise_iou(first, second)[0], torchvision.ops.box_iou(first[0], second[0])
    )
    assert torch.allclose(decode(encode(first, second), second), first, atol=1e-3)


@given(seeds)
def test_an_outline_reaches_as_far_as_its_points_in_eight_directions(seed):
    points = np.random.default_rng(seed).normal(size=(12, 2)) * (30, 8)
    outline = outline_of(points)
    assert np.allclose(outline_of(points_of(outline[None])[0]), outline)


@pytest.mark.parametrize("name", ["fast", "accurate"])
def test_a_shipped_int8_graph_finds_what_torch_finds(name):
    model, simulator = Model.load(name), Simulator()
    pings = [tyre_ping().ping, *(simulator.ping(seed).ping for seed in range(12))]
    canvases = [Canvas(ping.geometry, model.canvas).draw(ping.scaled) for ping in pings]
    graph, module, gaps = onnx_runtime(model), eager_runtime(model), []
    for canvas in (*canvases, np.zeros(model.canvas, np.uint8)):
        (outlines, scores, classes), theirs = graph(canvas), module(canvas)
        iou = torchvision.ops.box_iou(torch.tensor(theirs[0][:, :4]), torch.tensor(outlines[:, :4]))
        same = (iou.numpy() > 0.7) & (theirs[2][:, None] == classes)
        gaps += list(abs((same * scores).max(axis=1) - theirs[1])[theirs[1] > 0.6])
    assert len(gaps) > 10
    assert np.median(gaps) < 0.02
    assert np.quantile(gaps, 0.9) < 0.15


def test_a_card_from_before_averaged_close_ups_gets_the_network_that_it_had(tmp_path):
    shutil.copytree(Model.load("fast").folder, tmp_path, dirs_exist_ok=True)
    card = json.loads((tmp_path / "model.json").read_text())
    del card["averaged_close_ups"], card["sizes"]
    (tmp_path / "model.json").write_text(json.dumps(card | {"format": 1}))
    older = Model.load(tmp_path)
    assert (older.averaged_close_ups, older.sizes) == (False, {})
    pixels, large = torch.rand(1, 1, 256, 256), torch.tensor([[0.0, 60, 60, 170, 170]])
    seen = []
    for model in (older, Model.load("fast")):
        head = load_network(model).head
        head.close_up.register_forward_pre_hook(lambda _, given: seen.append(given[0].std()))
        head(torch.zeros(1, 48, 7, 7), pixels, large, None)
    assert seen[0] > 1.2 * seen[1]


def test_the_shipped_graph_has_fixed_shapes_and_no_paths():
    path = Model.load("fast").folder / GRAPH
    graph = onnx.shape_inference.infer_shapes(onnx.load(path)).graph
    assert not {node.op_type for node in graph.node} & {
        "If",
        "Loop",
        "NonZero",
        "NonMaxSuppression",
    }
    values = (*graph.input, *graph.value_info, *graph.output)
    assert all(d.HasField("dim_value") for v in values for d in v.type.tensor_type.shape.dim)
    assert b".py" not in str(graph.node).encode()
    assert sum(each.stat().st_size for each in (ROOT / "models").rglob("*.*")) < 25e6


@pytest.mark.parametrize("preset", ["paper", "resnet18"])
def test_the_other_presets_export_equal_too(tmp_path, preset):
    torch.manual_seed(0)
    model = Model(tmp_path, preset, ("a", "b"), (128, 160))
    save_network(build_network(preset, 2), model)
    canvas = np.random.default_rng(0).integers(256, size=model.canvas, dtype=np.uint8)
    ours, theirs = onnx_runtime(model)(canvas), eager_runtime(model)(canvas)
    assert ours[1].max() == pytest.approx(theirs[1].max(), rel=1e-3)
    assert np.allclose(ours[0][0], theirs[0][0], atol=0.01)


@pytest.mark.parametrize("preset", ["fast", "paper", "resnet18"])
@pytest.mark.parametrize("label", [1, ANY_CLASS, IGNORED, PADDING])
def test_losses_are_finite_and_reach_every_weight(preset, label):
    network = build_network(preset, 2)
    outlines = torch.tensor([[[20.0, 30, 60, 70, 0.3, 0.3, 0.3, 0.3]]] * 2)
    labels = torch.tensor([[label], [PADDING]])
    truth = Truth(outlines, labels, (labels > 0).float())
    losses = detection_losses(network, torch.rand(2, 1, 96, 96) * 255, truth)
    sum(losses.values()).backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())
    assert (losses["box"] > 0) == (label > 0)
