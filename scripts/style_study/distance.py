"""Measures how unlike two sets of pings look, as the kernel distance (KID) between patches."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch

from sonar_synth_ros.evaluation.metrics import bootstrap_counts

PATCH, _PATCHES_PER_FRAME = 128, 2
# This margin, in pixels, keeps the dark rim of an unrolled fan out of the patches.
_MARGIN = 12


class PatchFeatures:
    """Extracts features with an ImageNet ResNet-18, which no style network is trained against."""

    def __init__(self) -> None:
        import timm

        self._network = timm.create_model(
            "resnet18.tv_in1k", True, num_classes=0, in_chans=1
        ).eval()

    @torch.inference_mode()
    def __call__(self, pictures: Iterable[np.ndarray]) -> np.ndarray:
        """Returns the features of patches of 8-bit pictures, as (frames, patches, features).

        The patches come from the same places in any pictures of the same sizes.
        """
        rng, vectors = np.random.default_rng(0), []
        for picture in pictures:
            highest = np.subtract(picture.shape, PATCH + _MARGIN)
            corners = rng.integers(_MARGIN, highest, (_PATCHES_PER_FRAME, 2), endpoint=True)
            patches = np.stack([picture[y : y + PATCH, x : x + PATCH] for y, x in corners])
            vectors.append(self._network((torch.from_numpy(patches)[:, None] / 255 - 0.45) / 0.225))
        return torch.stack(vectors).double().numpy()


def _frame_kernel(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Returns the cubic kernel for each pair of frames, averaged over their patches."""
    products = np.tensordot(rows, columns, (2, 2)) / rows.shape[2]
    return ((products + 1) ** 3).mean(axis=(1, 3))


def kernel_distance(
    ours: np.ndarray, real: np.ndarray, scenes: Sequence[str]
) -> tuple[float, tuple[float, float]]:
    """Returns the unbiased squared MMD between two sets of features, and its 95% interval.

    The interval comes from resampling our frames and the real scenes. `scenes` names the scene of
    each real frame.
    """
    within_ours, within_real = _frame_kernel(ours, ours), _frame_kernel(real, real)
    across = _frame_kernel(ours, real)

    def within(kernel: np.ndarray, counts: np.ndarray) -> float:
        pairs = np.outer(counts, counts)
        np.fill_diagonal(pairs, 0)
        return float(np.average(kernel, weights=pairs))

    def distance(a: np.ndarray, b: np.ndarray) -> float:
        between = np.average(across, weights=np.outer(a, b))
        return float(within(within_ours, a) + within(within_real, b) - 2 * between)

    draws = map(distance, bootstrap_counts(range(len(ours))), bootstrap_counts(scenes))
    low, high = np.quantile(list(draws), (0.025, 0.975))
    return distance(np.ones(len(ours)), np.ones(len(real))), (float(low), float(high))
