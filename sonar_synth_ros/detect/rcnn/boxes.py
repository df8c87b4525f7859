"""Converts between boxes and the offsets from reference boxes that both stages predict.

A box is x0, y0, x1, y1 in the last dimension.
"""

import math

import torch
from torch import Tensor

# A decoded box's side is at most 16 times its reference's, and at least a sixteenth.
_MAX_GROWTH = math.log(16)


def centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the boxes' centres (x, y) and sizes (width, height)."""
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]


def encode(boxes: Tensor, references: Tensor) -> Tensor:
    """Returns each box's offsets: its centre's shift in reference sizes, and its log size ratio."""
    (centre, size), (from_centre, from_size) = centre_and_size(boxes), centre_and_size(references)
    return torch.cat([(centre - from_centre) / from_size, torch.log(size / from_size)], -1)


def decode(offsets: Tensor, references: Tensor) -> Tensor:
    """Returns the boxes that the offsets describe. It is the inverse of `encode`."""
    centre, size = centre_and_size(references)
    centre = centre + offsets[..., :2] * size
    half = offsets[..., 2:].clamp(-_MAX_GROWTH, _MAX_GROWTH).exp() * size / 2
    return torch.cat([centre - half, centre + half], -1)


def take(values: Tensor, indices: Tensor) -> Tensor:
    """Returns the rows of `values` (batch, count, width) at `indices` (batch, chosen)."""
    return values.gather(1, indices[..., None].expand(-1, -1, values.shape[-1]))


def as_rois(boxes: Tensor) -> Tensor:
    """Returns boxes (batch, count, 4) as `roi_align` takes them: each after its image's index."""
    image = torch.arange(len(boxes), device=boxes.device, dtype=boxes.dtype)
    return torch.cat([image[:, None, None].expand(-1, boxes.shape[1], 1), boxes], -1).flatten(0, 1)
