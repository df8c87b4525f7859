"""Damage loses only what it touches, and nothing is lost without a word."""

import struct

import cv2
import numpy as np
import producers as wire
import pytest
from bag_writers import mcap_file, numbered, ros1_bag, ros2_bag
from mcap.writer import Writer as McapWriter
from PIL import Image

from sonar_synth_ros.messages.definitions import COMPRESSED_IMAGE, IMAGE
from sonar_synth_ros.messages.encode.fields import header_message
from sonar_synth_ros.messages.encode.pings import image_message
from sonar_synth_ros.recordings.bags.writer import new_bag
from sonar_synth_ros.recordings.formats import open_recording
from sonar_synth_ros.settings.options import GeometryOptions
from sonar_synth_ros.sonar.pictures import write_png


def read(path, topic=None, **options):
    recording = open_recording(path, GeometryOptions(**options), topic)
    return list(recording.frames), " ".join(recording.notes)


def spoil(path, share, size=512):
    data = bytearray(path.read_bytes())
    at = int(share * len(data))
    data[at : at + size] = np.random.default_rng(0).bytes(size)
    path.write_bytes(data)


def noise(number, shape=(96, 128)):
    return np.random.default_rng(number).integers(1, 256, shape, np.uint8)


@pytest.mark.parametrize("compression", ["none", "zstd", "lz4"])
@pytest.mark.parametrize("share", [0.001, 0.1, 0.2015, 0.5, 0.9])
def test_a_damaged_mcap_chunk_is_lost_alone(tmp_path, compression, share):
    spoil(path := mcap_file(tmp_path / "a.mcap", numbered(50), compression), share)
    frames, notes = read(path)
    numbers = [int(frame.ping.image[0, 0]) for frame in frames]
    assert numbers == sorted(set(numbers))
    assert 40 <= len(numbers) < 50
    assert "is damaged" in notes


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_damage_in_a_bag_of_our_own_is_never_read_as_whole(tmp_path, share):
    with new_bag(tmp_path / "a") as write:
        for number in range(40):
            header = header_message(number * 10**9, "head")
            write(number, ("/fls", IMAGE, image_message(header, noise(number, (400, 256)))))
    spoil(tmp_path / "a/a.mcap", share)
    frames, notes = read(tmp_path / "a")
    assert (25 < len(frames) < 40, "is damaged" in notes) == (True, True)
    for frame in frames:
        assert np.array_equal(frame.ping.image, noise(frame.stamp // 10**9, (400, 256)))


def test_a_damaged_chunk_of_a_ros_1_bag_is_lost_alone(tmp_path):
    spoil(path := ros1_bag(tmp_path / "a.bag", numbered(50), "bz2"), 0.45)
    frames, notes = read(path)
    assert (len(frames), int(frames[-1].ping.image[0, 0]), "is damaged" in notes) == (45, 49, True)


def test_ros_1_messages_in_mcap_are_read(tmp_path):
    with (path := tmp_path / "a.mcap").open("wb") as file:
        writer = McapWriter(file)
        writer.start("ros1")
        text = wire.ROS1.generate_msgdef(IMAGE, ros_version=1)[0].encode()
        schema = writer.register_schema("sensor_msgs/Image", "ros1msg", text)
        channel = writer.register_channel("/fls", "ros1", schema)
        for index, (_, kind, fields) in enumerate(numbered(3)):
            data = wire.ROS1.serialize_ros1(wire.filled(wire.ROS1, kind, fields), kind)
            writer.add_message(channel, index, bytes(data), index)
        writer.finish()
    frames, notes = read(path)
    assert ([int(frame.ping.image[0, 0]) for frame in frames], notes) == ([0, 1, 2], "")


@pytest.mark.parametrize("suffix", ["avi", "mkv"])
@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_damaged_stretch_of_video_is_told_of(tmp_path, suffix, is_damaged):
    path = tmp_path / f"a.{suffix}"
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, (128, 96), False)
    for number in range(80):
        video.write(noise(number))
    video.release()
    spoil(path, 0.4, path.stat().st_size // 12 * is_damaged)
    frames, notes = read(path)
    assert (40 < len(frames) < 80, "is damaged" in notes, bool(notes)) == (is_damaged,) * 3
    assert frames[-1].stamp == pytest.approx(7.9e9)


def aris_file(count, beams=96, large_lens=0):
    """Each frame has the recording computer's time, and the sonar's."""
    data = bytearray(b"DDF\x05".ljust(1024, b"\0"))
    for number in range(count):
        header = bytearray(1024)
        struct.pack_into("<IQ4s4xQ", header, 0, number, 10**15, b"DDF\x05", 10**14 + number * 10**5)
        struct.pack_into(
            "<I12xI8xfI4xII32xI",
            header,
            436,
            {48: 1, 96: 3}[beams],
            8,
            1500,
            200,
            900,
            large_lens,
            1,
        )
        data += header + noise(number, (200, beams)).tobytes()
    return data


def oculus_log(count):
    return bytearray(wire.oculus_packet(wire.spot()) * count)


@pytest.mark.parametrize(("name", "make"), [("a.aris", aris_file), ("a.raw", oculus_log)])
def test_a_log_loses_a_half_zeroed_last_ping_and_goes_on_after_damage(tmp_path, name, make):
    data, path = make(6), tmp_path / name
    ping = len(data) // 6
    path.write_bytes(data[: -ping // 2] + bytes(-(-ping // 2)))
    frames, notes = read(path)
    assert (len(frames), "cut short" in notes) == (5, True)
    data[5 * ping // 2 : 7 * ping // 2] = bytes(ping)
    path.write_bytes(data)
    frames, notes = read(path)
    assert (len(frames), "the rest is read" in notes) == (4, True)
    assert all(frame.ping.image[-1].any() for frame in frames)


@pytest.mark.parametrize(("beams", "outermost"), [(96, 7.419), (48, 7.339)])
def test_aris_has_the_sonars_stamp_and_the_makers_telephoto_angles(tmp_path, beams, outermost):
    (path := tmp_path / "a.aris").write_bytes(aris_file(2, beams, large_lens=1))
    frames, _ = read(path)
    assert [frame.stamp for frame in frames] == [10**17, 10**17 + 10**8]
    assert np.degrees(frames[0].ping.geometry.bearings[0]) == pytest.approx(outermost, abs=0.02)


@pytest.mark.parametrize("name", ["a.gif", "a.tiff", "a.png", "deep.tif"])
def test_every_frame_of_an_animation_or_a_stack_is_read(tmp_path, name):
    pages = [noise(n).astype("u2") * 200 if "deep" in name else noise(n) for n in range(4)]
    first, *rest = map(Image.fromarray, pages)
    first.save(tmp_path / name, save_all=True, append_images=rest, duration=200)
    for source in (tmp_path / name, tmp_path):
        frames, _ = read(source)
        assert [frame.ping.image.tolist() for frame in frames] == [each.tolist() for each in pages]
        assert len({frame.stem for frame in frames}) == 4


def test_another_recording_in_a_folder_is_named(tmp_path):
    write_png(tmp_path / "snapshot.png", noise(0))
    (tmp_path / "pings.raw").write_bytes(oculus_log(1))
    ros2_bag(tmp_path / "dive", numbered(1))
    assert "to read pings.raw, dive," in read(tmp_path)[1]
    assert not read(tmp_path / "dive")[1]


@pytest.mark.parametrize(("lit", "told"), [(0, "all 5 pings hold"), (3, "2 of the 5"), (5, "")])
def test_pings_with_no_echo_are_told_of(tmp_path, lit, told):
    np.save(tmp_path / "a.npy", [noise(number) * (number < lit) for number in range(5)])
    notes = read(tmp_path / "a.npy")[1]
    assert (told in notes, bool(notes)) == (True, bool(told))


@pytest.mark.parametrize("encoding", ["32FC1", "16UC1"])
def test_compressed_depth_is_read_as_its_image_would_be(tmp_path, encoding):
    depth = np.nan_to_num(wire.depth_frame(), nan=0, posinf=0, neginf=0)
    scale, offset = 10_100.0, -1009.0
    stored = 1000 * depth if encoding == "16UC1" else scale / depth.clip(0.1) + offset
    picture = cv2.imencode(".png", (stored * (depth > 0)).round().astype("u2"))[1].tobytes()
    data = np.frombuffer(struct.pack("<iff", 0, scale, offset) + picture, np.uint8)
    fields = {"format": f"{encoding}; compressedDepth png", "data": data}
    bag = ros2_bag(tmp_path / "dive", [("/depth/image/compressedDepth", COMPRESSED_IMAGE, fields)])
    [frame], _ = read(bag, layout="depth_ping", fov=63.6, range_min=0, range_max=6)
    assert wire.brightest(frame.ping) == pytest.approx((wire.RANGE, wire.BEARING), abs=0.03)
