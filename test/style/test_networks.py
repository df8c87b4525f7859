import copy

import numpy as np
import pytest
import torch
from torch import nn
from unet import UNet

from sonar_synth_ros.networks.devices import cuda_present
from sonar_synth_ros.style import StyleModel
from sonar_synth_ros.style.layers import Residual, instance_to_batch_norm
from sonar_synth_ros.style.refiner import PatchGan, build_refiner
from sonar_synth_ros.style.runtime import cuda_runtime, onnx_runtime, run_parts
from sonar_synth_ros.style.stylebank import StyleBankNet
from sonar_synth_ros.style.weights import build_network, load_network, save_network

PICTURE = np.random.default_rng(0).integers(256, size=(72, 44), dtype=np.uint8)


def layers(part):
    convolutions = (m for m in part.modules() if isinstance(m, nn.Conv2d | nn.ConvTranspose2d))
    return [(m.kernel_size[0], m.stride[0], m.out_channels) for m in convolutions]


def in_torch(model, blend):
    network = load_network(model)
    parts = {name: network.get_submodule(name) for name in model.graphs}
    with torch.no_grad():
        return (
            run_parts(parts, torch.from_numpy(PICTURE)[None, None] / 255, blend).clamp(0, 1) * 255
        )


def test_the_paper_stylebank_has_the_layers_of_figure_2():
    network = StyleBankNet("paper", 2)
    assert layers(network.encoder) == [(9, 2, 32), (3, 1, 64), (3, 1, 128), (3, 1, 256)]
    assert layers(network.styles[1]) == [(3, 1, 256)] * 2
    assert layers(network.decoder) == [(3, 1, 128), (3, 1, 64), (3, 1, 32), (9, 2, 3)]


def test_the_paper_refiner_has_nine_blocks():
    assert sum(isinstance(each, Residual) for each in build_refiner("paper").modules()) == 9


def test_a_patch_logit_has_a_receptive_field_of_70_pixels():
    reach = 1
    for size, stride, _ in reversed(layers(PatchGan("paper"))):
        reach = (reach - 1) * stride + size
    assert reach == 70


@pytest.mark.parametrize("preset", ["light", "paper"])
def test_the_segmenter_takes_any_size(preset):
    assert UNet(preset).eval()(torch.rand(1, 1, 101, 67)).shape == (1, 1, 101, 67)


@pytest.mark.parametrize(
    "runtime",
    [
        onnx_runtime,
        pytest.param(cuda_runtime, marks=pytest.mark.skipif(not cuda_present(), reason="no GPU")),
    ],
)
@pytest.mark.parametrize(
    ("name", "blend"),
    [("stylebank", ((1, 1.0),)), ("stylebank", ((0, 0.3), (1, 0.7))), ("refiner", ((0, 1.0),))],
)
def test_shipped_styles_run_as_in_torch(runtime, name, blend):
    model = StyleModel.load(name)
    assert np.allclose(runtime(model)(PICTURE, blend), in_torch(model, blend)[0, 0], atol=2)


@pytest.mark.parametrize("kind", ["stylebank", "refiner"])
def test_paper_size_networks_export_equal_too(tmp_path, kind):
    torch.manual_seed(0)
    model, blend = StyleModel(tmp_path, kind, "paper", ("a",), ()), ((0, 1.0),)
    save_network(build_network(model), model)
    wanted = in_torch(model, blend)[0, 0]
    assert wanted.std() > 5  # A flat picture would match whatever the layers do.
    assert np.allclose(onnx_runtime(model)(PICTURE, blend), wanted, atol=1)


def test_the_gpus_normalisation_is_the_same_function():
    network, image = load_network(StyleModel.load("stylebank")), torch.rand(1, 1, 40, 40)
    assert torch.allclose(
        instance_to_batch_norm(copy.deepcopy(network))(image, 0), network(image, 0), atol=1e-4
    )
