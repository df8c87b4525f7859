import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonar_synth_ros.benchmark.imaging import plain_cfar
from sonar_synth_ros.datasets.labelled import read_labelled
from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.settings.options import CFAR_KINDS
from sonar_synth_ros.sonar import Cfar, PingBuilder
from sonar_synth_ros.sonar.cfar import threshold_factor
from sonar_synth_ros.sonar.geometry import pixel_centres


def noise(shape, seed=0):
    return np.random.default_rng(seed).standard_exponential(shape, np.float32)


def brute_force_thresholds(power, kind, side, guard, rate):
    thresholds = np.empty(power.shape)
    for row in range(len(power)):
        starts = (row - guard - side, row + guard + 1)
        windows = [power[s : s + side] for s in starts if s >= 0 and s + side <= len(power)]
        cells, means = np.concatenate(windows), [window.mean(axis=0) for window in windows]
        rank, used = max(1, round(0.75 * len(cells))), kind
        if kind == "os":
            level = np.sort(cells, axis=0)[rank - 1]
        else:
            level = {"ca": np.mean, "soca": np.min, "goca": np.max}[kind](means, axis=0)
            used = kind if len(windows) == 2 else "ca"
        thresholds[row] = level * threshold_factor(used, len(cells), rate, rank)
    return thresholds


@given(st.sampled_from(CFAR_KINDS), st.integers(1, 20), st.integers(0, 5), st.integers(50, 120))
def test_equals_brute_force_in_every_row(kind, side, guard, bins):
    power = noise((bins, 9), bins)
    thresholds = brute_force_thresholds(power, kind, side, guard, 0.1)
    clear = ~np.isclose(power, thresholds, rtol=1e-4)
    mask = Cfar(kind, 2 * side, 2 * guard, 0.1).detect(power)
    assert np.array_equal((mask == 255)[clear], (power > thresholds)[clear])


@pytest.mark.parametrize("rate", [0.1, 0.01])
@pytest.mark.parametrize("bins", [12, 90])
@pytest.mark.parametrize("kind", CFAR_KINDS)
def test_false_alarm_rate_holds_in_every_row(kind, bins, rate):
    measured = (Cfar(kind, false_alarm_rate=rate).detect(noise((bins, 40_000))) > 0).mean(axis=1)
    assert np.abs(measured - rate).max() < 4.5 * np.sqrt(rate / 40_000)


def test_factors_are_the_published_ones():
    factors = [threshold_factor(kind, 40, 0.1, 10) for kind in ("ca", "soca", "goca", "os")]
    assert factors == pytest.approx([2.3701, 2.7491, 2.1219, 9.1376], abs=1e-4)


@pytest.mark.parametrize("kind", CFAR_KINDS)
def test_fires_in_the_first_and_last_bin(kind):
    image = np.full((200, 16), 40, np.uint8)
    image[0, 3] = image[-1, 9] = 250
    assert np.argwhere(Cfar(kind).mask(PingBuilder()(image))).tolist() == [[0, 3], [199, 9]]


@pytest.mark.parametrize("kind", CFAR_KINDS)
def test_the_benchmark_peer_does_the_same_job(kind):
    power = noise((200, 64))
    theirs = plain_cfar(power, kind) * 255
    assert np.array_equal(theirs, Cfar(kind).detect(power)[25:-25])


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"kind": "x"}, "kind 'x' is not one of"),
        ({"train": 3}, "needs even cell counts"),
        ({"false_alarm_rate": 1}, "false-alarm rate must lie"),
        ({"rank": 0}, "rank must lie"),
    ],
)
def test_bad_settings_are_refused(bad, cause):
    with pytest.raises(SonarError, match=f"CFAR {cause}"):
        Cfar(**bad)


@pytest.mark.parametrize("name", ["aris_tank/val", "oculus_models/val", "oculus_seabed"])
def test_real_targets_are_marked_and_the_floor_is_not(data, name):
    marked, floor = [], []
    for frame in read_labelled(data / name)[::4]:
        ping = frame.ping(PingBuilder())
        mask, rest = Cfar().mask(ping) > 0, ping.geometry.covers(*pixel_centres(ping.image.shape))
        for truth in frame.annotations:
            box = truth.full_mask(mask.shape)
            marked.append(mask[box].mean() > 0.02)
            rest &= ~box
        floor.append(mask[rest].mean())
    print(f"{name}: {np.mean(marked):.3f} of objects marked, {np.mean(floor):.3f} of the rest")
    assert np.mean(marked) > 0.9
    assert np.mean(floor) < 0.08


@pytest.mark.parametrize("train", [2, 6, 14, 40, 254])
def test_any_window_gives_the_cell_averages_own_answer(train):
    power, side = noise((600, 300)), train // 2
    sums = np.lib.stride_tricks.sliding_window_view(power, side, 0).sum(axis=2, dtype=float)
    limit = (sums[: -side - 1] + sums[side + 1 :]) / train * threshold_factor("ca", train, 0.1)
    found = Cfar("ca", train, 0).detect(power)[side:-side] > 0
    assert np.mean(found != (power[side:-side] > limit)) < 1e-4
