"""The GPU path. All but its launching also runs on the CPU, where most of these tests hold it."""

import numpy as np
import pytest
import torch
from support import tyre_ping

from sonar_synth_ros.detect import Detector, Model
from sonar_synth_ros.detect.cuda import canvas_drawer, half_precision, unpacked
from sonar_synth_ros.detect.pipeline import find_objects
from sonar_synth_ros.detect.runtime import onnx_runtime
from sonar_synth_ros.detect.weights import load_for_inference
from sonar_synth_ros.networks.devices import cuda_present
from sonar_synth_ros.sim import Simulator
from sonar_synth_ros.sonar import Canvas, Ping, PlainGeometry, draw_fan
from sonar_synth_ros.sonar.annotation import box_iou


def pings(count):
    return [tyre_ping().ping, *(Simulator().ping(seed).ping for seed in range(count))]


def assert_alike(ours, theirs):
    """Each sure detection of either has its like in the other. Returns how many there were."""
    sure = [(each, theirs) for each in ours] + [(each, ours) for each in theirs]
    sure = [(each, others) for each, others in sure if each.score > 0.7]
    for each, others in sure:
        like = max(others, key=lambda other: box_iou(each.box, other.box) + other.score / 10)
        assert (like.label, like.score) == (each.label, pytest.approx(each.score, abs=0.1))
        assert box_iou(each.box, like.box) > 0.7
    return len(sure)


def test_the_device_draws_the_canvas_that_the_host_draws():
    polar = Simulator().ping(1).ping
    tile = Ping(np.tile(polar.image, (3, 3))[:700, :250], PlainGeometry((700, 250), "left"))
    for ping in (polar, Ping(*draw_fan(polar.image, polar.geometry)), tile):
        canvas = Canvas(ping.geometry, (320, 512))
        drawn = canvas_drawer(canvas, "cpu")(torch.from_numpy(ping.scaled)).numpy()
        gaps = np.abs(drawn.astype(int) - canvas.draw(ping.scaled))
        assert gaps.mean() < 0.5 and gaps.max() <= 5


def test_half_precision_finds_what_the_cpu_finds():
    model = Model.load("fast")
    forward, graph = half_precision(load_for_inference(model), "cpu"), onnx_runtime(model)

    def in_half(ping):
        def draw(canvas, image):
            return canvas_drawer(canvas, "cpu")(torch.from_numpy(image))

        return list(find_objects(ping, model, lambda drawn: unpacked(forward(drawn)), 0.2, draw))

    pairs = ((in_half(ping), list(find_objects(ping, model, graph, 0.2))) for ping in pings(3))
    assert sum(assert_alike(*pair) for pair in pairs) >= 4


def test_the_network_never_reads_a_value_on_the_host():
    """Tensors on the meta device have no values, so reading one raises."""
    model = Model.load("fast")
    outputs = load_for_inference(model).to("meta")(torch.empty(1, 1, *model.canvas, device="meta"))
    assert [each.shape[2:] for each in outputs] == [(8,), (), ()]


@pytest.mark.skipif(not cuda_present(), reason="no GPU")
def test_the_gpu_finds_what_the_cpu_finds():
    gpu, cpu = (Detector(device=device, min_score=0.2) for device in ("cuda", "cpu"))
    assert sum(assert_alike(gpu(each).detections, cpu(each).detections) for each in pings(20)) > 20
