import numpy as np
import pytest
from support import tyre_ping

from sonar_synth_ros.sonar import scale_intensity


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x.astype(np.uint16) * 257,
        lambda x: x.astype(np.uint16) * 4,
        lambda x: x.astype(np.uint32) * 4000,
        lambda x: x.astype(np.int16) - 128,
        lambda x: x.astype(np.float32) / 255,
        lambda x: x * 1e-12,
        lambda x: x / 4.0 - 90,
    ],
)
def test_type_gain_and_offset_make_no_difference(convert):
    image = tyre_ping().ping.image
    assert np.abs(scale_intensity(convert(image)).astype(int) - scale_intensity(image)).max() <= 1


def test_a_very_dark_frame_is_brightened():
    image = np.random.default_rng(0).poisson(3, (300, 200)).astype(np.uint8)
    image[100:110, 50:60] = 40
    scaled = scale_intensity(image)
    assert 60 < np.median(scaled) < 100
    assert scaled[105, 55] == 255


def test_infinities_and_nan_are_tamed():
    image = np.random.default_rng(0).normal(-60, 5, (100, 100)).astype(np.float32)
    image[0, :4] = np.nan, -np.inf, np.inf, -10
    assert scale_intensity(image)[0, :4].tolist() == [0, 0, 255, 255]


@pytest.mark.parametrize("value", [0, 7, np.nan, np.inf])
def test_an_even_frame_is_black(value):
    assert not scale_intensity(np.full((20, 20), value)).any()


def test_one_bright_cell_on_nothing_survives():
    image = np.zeros((1000, 500), np.uint16)
    image[333, 77] = 900
    assert np.argwhere(scale_intensity(image) == 255).tolist() == [[333, 77]]
