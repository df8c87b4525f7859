"""Computes the losses of SimGAN, the CycleGANs and pix2pix.

Images and masks are (batch, 1, height, width), of 0 to 1.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from .layers import MEDIAN_LEVEL

Network = Callable[..., Tensor]


def adversarial_loss(logits: Tensor, real: bool) -> Tensor:
    """Returns the mean of -log D if the images should pass as `real`, or else of -log(1 - D)."""
    return functional.softplus(-logits if real else logits).mean()


def masked_loss(discriminator: Network, images: Tensor, masks: Tensor | None, real: bool) -> Tensor:
    """Returns the adversarial loss of the discriminator's logits for the images.

    With masks, it sees foreground and background separately, and their losses are added.
    """
    if masks is None:
        return adversarial_loss(discriminator(images), real)
    # Masked pixels take the median level, so that the mask's edge hardly shows.
    centred = images - MEDIAN_LEVEL
    parts = torch.cat([masks * centred, (1 - masks) * centred]) + MEDIAN_LEVEL
    return 2 * adversarial_loss(discriminator(parts), real)


def refiner_losses(
    forward: Network,
    backward: Network | None,
    discriminator: Network,
    source: Tensor,
    source_masks: Tensor | None,
    target: Tensor,
) -> tuple[Tensor, dict[str, Tensor]]:
    """Returns one direction's refined images, and its unweighted losses by name.

    `forward` refines `source` images towards the `target` domain, and `backward` is the refiner of
    the other direction. SimGAN has none, and so no cycle or identity loss.
    """
    refined = forward(source).float()
    losses = {
        # A refined picture is masked with its input's mask.
        "adversarial": masked_loss(discriminator, refined, source_masks, real=True),
        "regularisation": functional.l1_loss(refined, source),
    }
    if backward is not None:
        losses["cycle"] = functional.l1_loss(backward(refined).float(), source)
        losses["identity"] = functional.l1_loss(forward(target).float(), target)
    return refined, losses


def discriminator_loss(
    discriminator: Network,
    refined: Tensor,
    source_masks: Tensor | None,
    target: Tensor,
    target_masks: Tensor | None,
) -> Tensor:
    """Returns the discriminator's loss for telling real `target` images from `refined` ones."""
    fakes = masked_loss(discriminator, refined.detach(), source_masks, real=False)
    return masked_loss(discriminator, target, target_masks, real=True) + fakes
