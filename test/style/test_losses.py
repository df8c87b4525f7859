"""Each loss against its formula, worked in NumPy."""

import numpy as np
import pytest
import torch
from segmenter import segmenter_losses

from sonar_synth_ros.style import adversarial, perceptual
from sonar_synth_ros.training.style.recipes import RefinerRecipe, StyleBankRecipe
from sonar_synth_ros.training.style.refiner import loss_weights
from sonar_synth_ros.training.style.stylebank import branch, stylising_losses

A, B, C = np.random.default_rng(0).random((3, 2, 1, 16, 24))
MASK_A, MASK_B = (A > 0.7) * 1.0, (B > 0.4) * 1.0
t = torch.from_numpy


def discriminator(*images):
    return 3 * sum((index + 1) * image for index, image in enumerate(images)) - 2


def belief(*images):
    return 1 / (1 + np.exp(-discriminator(*images)))


def both_parts(term, images, masks):
    return sum(term(belief(np.where(m, images, 0.3))).mean() for m in (masks, 1 - masks))


def gram(maps):
    return np.einsum("nahw,nbhw->nab", maps, maps) / maps[0].size


def test_reconstruction_and_content_are_mean_squared_errors():
    assert perceptual.squared_error(t(A), t(B)) == pytest.approx(((A - B) ** 2).mean())


def test_style_sums_the_gram_errors_of_its_layers_and_ignores_position():
    rng = np.random.default_rng(1)
    ours, theirs = ([rng.random((2, 3, 8, 8)), rng.random((2, 5, 4, 4))] for _ in range(2))
    wanted = sum(((gram(a) - gram(b)) ** 2).mean() for a, b in zip(ours, theirs, strict=True))
    moved = [t(each).roll(3, -1) for each in theirs]
    assert perceptual.style_loss(list(map(t, ours)), moved) == pytest.approx(wanted, rel=1e-4)


def test_smoothness_takes_both_directions():
    ramp = torch.arange(5.0)[:, None] * 2 + torch.arange(7.0) * 3
    assert perceptual.smoothness_loss(ramp[None, None]) == 2**2 + 3**2


def test_atki_compares_each_pairs_brightest_by_rank():
    ours = torch.tensor([[0.1, 0.9, 0.5, 0.2], [1.0, 0.0, 0.0, 0.6]])
    theirs = torch.tensor([[0.7, 0.0, 0.0, 1.0], [0.3, 0.3, 0.4, 0.0]])
    wanted = (0.1**2 + 0.2**2 + 0.6**2 + 0.3**2) / 4
    assert perceptual.atki_loss(ours, theirs, 2) == pytest.approx(wanted)


def test_the_stylising_branch_weighs_each_term_against_the_right_picture():
    def layers(images, taps=4):
        return [images * (tap + 1) for tap in range(taps)]

    recipe = StyleBankRecipe(
        content_weight=2, style_weight=3, smoothness_weight=5, atki_weight=7, atki_share=0.1
    )
    losses = stylising_losses(layers, recipe, t(A), t(B), t(C))
    ours, theirs = A[..., 2:-2, 3:-3], C[..., 2:-2, 3:-3]
    brightest = [np.sort(each.reshape(2, -1))[:, -22:] for each in (ours, theirs)]
    wanted = {
        "content": 2 * ((2 * A - 2 * B) ** 2).mean(),
        "style": 3 * (1 + 2**4 + 3**4 + 4**4) * ((gram(ours) - gram(theirs)) ** 2).mean(),
        "smoothness": 5 * sum((np.diff(A, axis=axis) ** 2).mean() for axis in (2, 3)),
        "atki": 7 * ((brightest[0] - brightest[1]) ** 2).mean(),
    }
    assert {name: float(v) for name, v in losses.items()} == pytest.approx(wanted, rel=1e-3)
    assert "atki" not in stylising_losses(layers, recipe.changed(atki_weight=0), t(A), t(B), t(C))


def test_every_third_step_is_the_auto_encoders_and_styles_take_turns():
    assert [branch(step, 2, 3) for step in range(9)] == [0, 1, None, 2, 0, None, 1, 2, None]


def test_the_discriminator_sees_a_refined_picture_under_its_inputs_mask():
    refined, losses = adversarial.refiner_losses(
        lambda x: x**2,
        lambda x: x / 2,
        discriminator,
        t(A).float(),
        t(MASK_A).float(),
        t(B).float(),
    )
    wanted = {
        "adversarial": both_parts(lambda d: -np.log(d), A**2, MASK_A),
        "regularisation": np.abs(A**2 - A).mean(),
        "cycle": np.abs(A**2 / 2 - A).mean(),
        "identity": np.abs(B**2 - B).mean(),
    }
    assert np.allclose(refined, A**2)
    assert {name: float(v) for name, v in losses.items()} == pytest.approx(wanted, rel=1e-5)


def test_the_discriminators_loss_is_the_documents_four_terms():
    wanted = both_parts(np.log, B, MASK_B) + both_parts(lambda d: np.log(1 - d), A, MASK_A)
    assert adversarial.discriminator_loss(
        discriminator, t(A), t(MASK_A), t(B), t(MASK_B)
    ) == pytest.approx(-wanted)
    plain = np.log(belief(B)).mean() + np.log(1 - belief(A)).mean()
    assert adversarial.discriminator_loss(discriminator, t(A), None, t(B), None) == pytest.approx(
        -plain
    )


def test_the_pix2pix_discriminator_sees_the_predicted_mask_beside_its_picture():
    losses = segmenter_losses(discriminator, t(A), t(B), t(MASK_A))
    assert losses["adversarial"] == pytest.approx(-np.log(belief(A, B)).mean())
    assert losses["l1"] == pytest.approx(np.abs(B - MASK_A).mean())


@pytest.mark.parametrize(
    ("method", "terms"),
    [
        ("simgan", "regularisation"),
        ("cyclegan", "cycle identity"),
        ("cyclegan_reg", "cycle identity regularisation"),
        ("masked", "cycle identity regularisation"),
    ],
)
def test_each_method_has_its_own_terms(method, terms):
    assert list(loss_weights(RefinerRecipe(method=method))) == ["adversarial", *terms.split()]
