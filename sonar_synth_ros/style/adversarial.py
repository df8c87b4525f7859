"""The losses of SimGAN, the CycleGANs and pix2pix."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Network = Callable[..., Tensor]
# What a mask leaves in place of the picture: the median level, so that its edge hardly shows.
_BLANK = 0.3


def adversarial_loss(logits: Tensor, real: bool) -> Tensor:
    """-log D for what should pass as real, and -log(1 - D) for what should not."""
    return functional.softplus(-logits if real else logits).mean()


def masked_loss(discriminator: Network, images: Tensor, masks: Tensor | None, real: bool) -> Tensor:
    """With masks, foreground and background are judged apart and their losses added."""
    if masks is None:
        return adversarial_loss(discriminator(images), real)
    parts = torch.cat([masks * (images - _BLANK), (1 - masks) * (images - _BLANK)]) + _BLANK
    return 2 * adversarial_loss(discriminator(parts), real)


def refiner_losses(
    forward: Network,
    backward: Network | None,
    discriminator: Network,
    source: Tensor,
    source_masks: Tensor | None,
    target: Tensor,
) -> tuple[Tensor, dict[str, Tensor]]:
    """One direction's refined pictures and unweighted losses. SimGAN has no way back."""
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
    fakes = masked_loss(discriminator, refined.detach(), source_masks, real=False)
    return masked_loss(discriminator, target, target_masks, real=True) + fakes
