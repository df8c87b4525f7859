"""Builds the network of each preset from its backbone and head."""

from torch import nn
from torchvision.models.detection.faster_rcnn import TwoMLPHead

from .backbones import Backbone, ResNetPyramid, Slim, ThreeConvolutions
from .heads import ROI_SIZE, CloseUpHead, Head
from .network import FasterRcnn

SAME_WEIGHTS = {"fast", "accurate"}
"""The presets that share a network, and differ only in their test-time augmentation."""


def build_network(
    preset: str,
    classes: int,
    *,
    imagenet: bool = False,
    averaged_close_ups: bool = True,
    has_objectness: bool = True,
) -> FasterRcnn:
    """Returns a preset's untrained network, for this many classes.

    `imagenet` downloads a ResNet's pretrained weights, and the other presets have none.
    `averaged_close_ups` and `has_objectness` are as in `Model`.
    """
    backbone: Backbone
    head: Head
    if preset in SAME_WEIGHTS:
        backbone, head = Slim(), CloseUpHead(Slim.channels, 160, averaged_close_ups)
    elif preset == "paper":
        inputs = ThreeConvolutions.channels * ROI_SIZE**2
        layers = nn.Sequential(nn.Flatten(), nn.Linear(inputs, 200), nn.ReLU())
        backbone, head = ThreeConvolutions(), Head(layers, 200)
    else:
        backbone = ResNetPyramid(preset, imagenet)
        head = Head(TwoMLPHead(ResNetPyramid.channels * ROI_SIZE**2, 512), 512)
    return FasterRcnn(backbone, head, classes, has_objectness=has_objectness)
