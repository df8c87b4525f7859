"""Boxes as offsets from reference boxes, as both stages of the network predict them."""

import math

import torch
from torch import Tensor

_MAX_GROWTH = math.log(16)


def centre_and_size(boxes: Tensor) -> tuple[Tensor, Tensor]:
    return (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]


def encode(boxes: Tensor, references: Tensor) -> Tensor:
    (centre, size), (from_centre, from_size) = centre_and_size(boxes), centre_and_size(references)
    return torch.cat([(centre - from_centre) / from_size, torch.log(size / from_size)], -1)


def decode(offsets: Tensor, references: Tensor) -> Tensor:
    centre, size = centre_and_size(references)
    centre = centre + offsets[..., :2] * size
    half = offsets[..., 2:].clamp(-_MAX_GROWTH, _MAX_GROWTH).exp() * size / 2
    return torch.cat([centre - half, centre + half], -1)


def take(values: Tensor, indices: Tensor) -> Tensor:
    """Returns the rows of (batch, count, width) at (batch, chosen)."""
    return values.gather(1, indices[..., None].expand(-1, -1, values.shape[-1]))


def as_rois(boxes: Tensor) -> Tensor:
    """Returns boxes (batch, count, 4) as `roi_align` takes them: rows that start with the image."""
    image = torch.arange(len(boxes), device=boxes.device, dtype=boxes.dtype)
    return torch.cat([image[:, None, None].expand(-1, boxes.shape[1], 1), boxes], -1).flatten(0, 1)
