"""Sonars' own logs, videos and arrays."""

import math
import tracemalloc
from contextlib import suppress

import cv2
import numpy as np
import producers as wire
import pytest
from bag_writers import aris_file, mcap_file, numbered, oculus_log, ros1_bag, ros2_bag
from producers import BEARING, BIN, RANGE, brightest, spot

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.recordings.formats import open_recording, read_frames
from sonar_synth_ros.settings.options import GeometryOptions

PLAIN = GeometryOptions()
STACK = np.random.default_rng(0).integers(256, size=(3, 20, 30), dtype=np.uint8)


def images(source, topic=None):
    return [frame.ping.image for frame in read_frames(source, PLAIN, topic)]


def test_the_real_aris_file(data):
    frames = list(read_frames(data / "raw_logs/aris/sample.aris", PLAIN))
    assert [each.ping.image.shape for each in frames] == [(2000, 48)] * 6
    # The sonar's own stamps are uneven in this file, and the recording computer's are 1.6 s behind.
    assert frames[0].stamp == 1_371_198_080_759_456_000
    assert np.diff([each.stamp for each in frames]).mean() == pytest.approx(1e9 / 6.55, rel=0.02)
    near, far, first, last = frames[0].ping.geometry.sector
    assert (near, far) == pytest.approx((3.3, 23.4), abs=0.05)
    assert np.degrees([first, last]) == pytest.approx((7.49, -7.49), abs=0.05)


def test_the_real_oculus_packets(data):
    frames = list(read_frames(data / "raw_logs/oculus/three_pings_8bit.raw", PLAIN))
    assert [each.ping.image.shape for each in frames] == [(703, 256)] * 3
    geometry, image = frames[0].ping.geometry, frames[0].ping.image
    assert geometry.sector[1] == pytest.approx(2, abs=0.01)
    assert np.degrees(geometry.bearings)[[0, -1]] == pytest.approx((-30, 30))
    # Read with a wrong stride, neighbouring rows would have nothing in common.
    assert np.corrcoef(image[:-1].ravel(), image[1:].ravel())[0, 1] > 0.7


def test_the_real_blueview_screenshot(data):
    [frame] = read_frames(data / "blueview_screenshot", PLAIN)
    fan = frame.ping.geometry
    assert (fan.near, math.degrees(2 * fan.half_angle)) == ("bottom", pytest.approx(130, abs=2))
    assert frame.ping.scaled[398, 775] > 240 > 120 > frame.ping.scaled[330, 950]


@pytest.mark.parametrize("kind", ["packets", "items", "compressed", "sqlite"])
def test_oculus_logs_of_every_packet_version(kind, tmp_path):
    forms = [(1, 1, False), (2, 2, True), (1, 4, False), (0, 1, False)]
    packets = [wire.oculus_packet(spot(), *form) for form in forms]
    path = oculus_log(tmp_path / "dive.oculus", packets, kind)
    frames = list(read_frames(path, PLAIN))
    stamps = [None if kind == "packets" else (100 + index) * 10**9 for index in range(4)]
    assert [each.stamp for each in frames] == stamps
    for frame in frames:
        range_m, bearing = brightest(frame.ping)
        assert abs(range_m - RANGE) < BIN
        assert abs(bearing - BEARING) < 0.006
    path.write_bytes(path.read_bytes()[: -9000 if kind == "sqlite" else -50])
    recording = open_recording(path, PLAIN)
    assert len(list(recording.frames)) in ((2, 3) if kind == "sqlite" else (3,))
    assert "cut short" in recording.notes[0]


def test_an_aris_files_first_beam_is_to_starboard(tmp_path):
    pixels = np.zeros((400, 48), np.uint8)
    pixels[332:335, 10:13] = 255
    [frame] = read_frames(aris_file(tmp_path / "dive.aris", [pixels]), PLAIN)
    range_m, bearing = brightest(frame.ping)
    assert (range_m, math.degrees(bearing)) == pytest.approx((3.9975, 8.09), abs=0.08)


@pytest.mark.parametrize(
    "array",
    [STACK, STACK.astype(">f4"), np.asfortranarray(STACK), STACK[..., None].repeat(3, axis=3)],
    ids=["plain", "big-endian", "column-major", "colour"],
)
def test_arrays(array, tmp_path):
    np.save(tmp_path / "a.npy", array)
    np.savez_compressed(tmp_path / "b.npz", poses=np.zeros((3, 4, 4)), sonar=array)
    assert np.array_equal(images(tmp_path / "a.npy"), STACK)
    assert np.array_equal(images(tmp_path / "b.npz"), STACK)
    assert len({frame.stem for frame in read_frames(tmp_path, PLAIN)}) == 6


def test_an_archive_of_two_stacks_needs_a_choice(tmp_path):
    np.savez(path := tmp_path / "a.npz", sonar=STACK, truth=STACK[:1])
    assert len(images(path, "truth")) == 1
    with pytest.raises(SonarError, match="--topic: sonar, truth"):
        images(path)


def test_a_pickle_is_never_loaded(tmp_path):
    np.save(path := tmp_path / "a.npy", STACK.astype(object))
    with pytest.raises(SonarError, match="holds object"):
        images(path)


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "mp4v"), ("avi", "MJPG")])
def test_a_video_of_a_colour_mapped_fan(suffix, codec, tmp_path):
    path = tmp_path / f"screen é.{suffix}"
    speckle = np.random.default_rng(0).uniform(0.8, 1, (40, 434, 640))
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 10, (640, 434))
    for noise in speckle:
        writer.write(wire.fan(lambda *at, n=noise: spot()(*at) * n, cv2.COLORMAP_JET, radius=434))
    writer.release()
    recording = open_recording(path, GeometryOptions(range_min=0, range_max=wire.FAR))
    frames = list(recording.frames)
    assert ([each.stamp for each in frames], recording.notes) == ([*range(0, 4 * 10**9, 10**8)], [])
    assert np.allclose([brightest(each.ping) for each in frames], (RANGE, BEARING), atol=0.04)
    assert len({each.ping.geometry for each in frames}) == 1
    if suffix == "avi":
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        recording = open_recording(path, PLAIN)
        assert 18 <= len(list(recording.frames)) <= 21
        assert "cut short" in recording.notes[0]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "is not a bag, a video") for name in ("a.txt", "a.aris")),
        *((name, "is damaged, or is not a NumPy file") for name in ("a.npy", "a.npz")),
        *((name, "holds no whole message") for name in ("a.mcap", "a.db3", "a.bag")),
        ("a.mp4", "is not a video"),
        ("a.oculus", "(holds no pings|is cut short)"),
    ],
)
@pytest.mark.parametrize("content", [b"", b"no sonar here"])
def test_a_file_of_another_kind_is_named(name, cause, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SonarError, match=f"{name} {cause}"):
        images(tmp_path / name)


def _small_packets():
    return [wire.oculus_packet(spot(), version, 1, True) for version in (0, 1, 2)]


def _npy(folder):
    np.save(folder / "a.npy", STACK)
    return folder / "a.npy"


def _npz(folder):
    np.savez_compressed(folder / "a.npz", STACK)
    return folder / "a.npz"


FUZZED = {
    "aris": lambda to: aris_file(to / "a.aris", np.ones((2, 8, 48), np.uint8)),
    "packets": lambda to: oculus_log(to / "a.raw", _small_packets()[1:], "packets"),
    "full packets": lambda to: oculus_log(to / "a.raw", _small_packets(), "packets"),
    "items": lambda to: oculus_log(to / "a.oculus", _small_packets(), "compressed"),
    "npy": _npy,
    "npz": _npz,
    "mcap": lambda to: mcap_file(to / "a.mcap", numbered(4, (8, 8)), enable_crcs=False),
    "mcap, zstd": lambda to: mcap_file(to / "a.mcap", numbered(4, (8, 8)), "zstd"),
    "ros1": lambda to: ros1_bag(to / "a.bag", numbered(4, (8, 8))),
    "ros1, lz4": lambda to: ros1_bag(to / "a.bag", numbered(4, (8, 8)), "lz4"),
    "sqlite": lambda to: ros2_bag(to / "a", numbered(4, (70, 70)), "sqlite3") / "a.db3",
}


@pytest.mark.parametrize("kind", FUZZED)
def test_fuzzed_files_give_frames_or_one_error_in_little_memory(kind, tmp_path):
    path, rng = FUZZED[kind](tmp_path), np.random.default_rng(0)
    whole, pings = np.fromfile(path, np.uint8), 0
    # Sizes and offsets lie where the bytes are not padding.
    places = np.flatnonzero(np.convolve(whole[: 400 if "packets" in kind else None] > 0, [1] * 4))
    tracemalloc.start()
    try:
        for _ in range(150):
            damaged = whole.copy()
            for at in rng.choice(places, rng.integers(1, 4)):
                damaged[at : at + rng.choice([1, 4])] = rng.choice([0, 127, 255, rng.integers(256)])
            damaged[: rng.integers(len(whole) // 2, 2 * len(whole))].tofile(path)
            with suppress(SonarError):
                pings += sum(bool(each.ping) for each in read_frames(path, PLAIN))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert pings > 0
    assert peak < 2**26
