"""Measures a segmenter's IoU on real frames."""

from collections.abc import Iterable

import numpy as np
import torch

from sonar_synth_ros.sonar import Ping, from_polar


@torch.inference_mode()
def pixel_counts(
    segmenter: torch.nn.Module, frames: Iterable[tuple[Ping, np.ndarray]]
) -> np.ndarray:
    """Returns the intersection and union of each ping's predicted and true foreground.

    The result has the shape (frames, 2), and counts the ping's own pixels.
    """
    device, counts = next(segmenter.parameters()).device, []
    for ping, truth in frames:
        polar = torch.from_numpy(ping.scaled_polar()).to(device)
        found = (segmenter(polar[None, None] / 255)[0, 0] > 0).byte().cpu().numpy()
        predicted = from_polar(found, ping.geometry, nearest=True) > 0
        counts.append((np.count_nonzero(predicted & truth), np.count_nonzero(predicted | truth)))
    return np.array(counts)


def pooled_iou(counts: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Returns the IoU over all frames' pixels at once.

    `weights` says how often each frame counts.
    """
    shared, either = np.average(counts, axis=0, weights=weights)
    return float(shared / either)
