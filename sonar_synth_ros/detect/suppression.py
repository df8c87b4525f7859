"""Does non-maximum suppression in matrix steps, alike on NumPy arrays and torch tensors.

Boxes are rows of x0, y0, x1, y1, and may have batch dimensions in front.
"""

from typing import Any

Array = Any
"""A NumPy array or a torch tensor. This module imports no torch."""

DUPLICATE_IOU = 0.3
"""Two boxes with a higher IoU than this are on the same object."""
CONTAINED_SHARE = 0.7
"""A box lies inside a larger one if more than this share of it does. A limb inside a body has a
low IoU with it, and is the same object all the same."""


def _areas(boxes: Array) -> Array:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def _shared_areas(rows: Array, columns: Array) -> Array:
    def overlap(low: int, high: int) -> Array:
        start = rows[..., :, None, low].clip(min=columns[..., None, :, low])
        end = rows[..., :, None, high].clip(max=columns[..., None, :, high])
        return (end - start).clip(min=0)

    return overlap(0, 2) * overlap(1, 3)


def pairwise_iou(rows: Array, columns: Array) -> Array:
    """Returns the IoU of each box in `rows` with each box in `columns`."""
    shared = _shared_areas(rows, columns)
    return shared / (_areas(rows)[..., :, None] + _areas(columns)[..., None, :] - shared)


def duplicates(boxes: Array) -> tuple[Array, Array]:
    """Returns which pairs of boxes overlap much, and in which pairs one lies inside the other."""
    shared, areas = _shared_areas(boxes, boxes), _areas(boxes)
    rows, columns = areas[..., :, None], areas[..., None, :]
    overlapping = shared > DUPLICATE_IOU * (rows + columns - shared)
    return overlapping, shared > CONTAINED_SHARE * rows.clip(max=columns)


def non_maximum_suppression(suppresses: Array, rounds: int | None = None) -> Array:
    """Returns 1 for each box that greedy suppression keeps, and 0 for the others.

    The boxes are sorted best first, and `suppresses` is a float matrix that holds 1 where the box
    of its row overlaps the later box of its column. Each round settles at least one more box, so
    one round fewer than there are boxes is exact. Without `rounds` it stops once nothing changes,
    which a graph of fixed shape cannot do.
    """
    kept = 1 + 0 * suppresses[..., :1, :]
    for _ in range(suppresses.shape[-1] if rounds is None else rounds):
        before, kept = kept, (1 - kept @ suppresses).clip(min=0)
        if rounds is None and (kept == before).all():
            break
    return kept[..., 0, :]
