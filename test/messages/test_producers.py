"""Every producer, through a real bag."""

import math

import cv2
import numpy as np
import producers as wire
import pytest
from bag_writers import bag_of, ros1_bag, ros2_bag
from hypothesis import given
from hypothesis import strategies as st
from producers import BEARING, BIN, RANGE, ROS2, UWSIM, Producer, brightest, filled, producers, spot

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.messages.decode.decoder import PingDecoder
from sonar_synth_ros.messages.definitions import ARIS_INFO, IMAGE, PROJECTED, SAMPLE_TYPES
from sonar_synth_ros.messages.encode.detections import detections_message
from sonar_synth_ros.messages.encode.fields import header_message
from sonar_synth_ros.messages.encode.pings import projected_message
from sonar_synth_ros.outputs.overlay import draw_overlay
from sonar_synth_ros.recordings.formats import read_frames
from sonar_synth_ros.settings.options import GeometryOptions
from sonar_synth_ros.sonar import Cfar, Detection, FanGeometry, Frame, PingBuilder, Result

PRODUCERS = producers(spot()) | {"uwsim": UWSIM}
BEAM = 2 * wire.HALF / wire.BEAMS


def decode(kind, fields, **options):
    return PingDecoder(GeometryOptions(**options))(kind, filled(ROS2, kind, fields))


@pytest.mark.parametrize("name", PRODUCERS)
def test_one_scene_has_one_position(name, tmp_path):
    producer = PRODUCERS[name]
    [frame] = read_frames(bag_of(tmp_path, producer), GeometryOptions(**producer.options))
    assert (frame.error, frame.stamp, frame.frame_id) == (None, 100 * 10**9, "head")
    range_m, bearing = brightest(frame.ping)
    assert range_m == pytest.approx(RANGE, abs=BIN)
    assert bearing == pytest.approx(BEARING, abs=BEAM)
    assert isinstance(frame.ping.geometry, FanGeometry) == name.endswith("fan")


@pytest.mark.parametrize("name", ["apl", "ensta", "gemini", "stonefish", "dave's fan"])
def test_mirror_swaps_the_sides(name):
    producer = PRODUCERS[name]
    ping = decode(producer.kind, producer.fields, **producer.options, mirror=True)
    assert brightest(ping)[1] == pytest.approx(-BEARING, abs=BEAM)


@pytest.mark.parametrize("name", ["apl", "dave in ROS 2"])
def test_a_pose_lies_along_the_beam_directions(name):
    fields = PRODUCERS[name].fields
    ping, beam = decode(PROJECTED, fields), 200
    range_m, bearing = ping.geometry.locate(beam + 0.5, 100)
    found = Detection("tyre", 1, (0, 0, 1, 1), range_m, math.degrees(bearing))
    [sent] = detections_message(None, [found], ping.axes).detections
    wanted = {axis: range_m * value for axis, value in fields["beam_directions"][beam].items()}
    assert vars(sent.results[0].pose.pose.position) == pytest.approx(wanted)


@pytest.mark.parametrize("degrees", [0, 30, -30, 55, -55])
def test_uneven_beams(degrees):
    table = np.arcsin(np.linspace(-1, 1, 512) * math.sin(math.radians(65)))
    fields = wire.apl(spot(at_bearing=math.radians(degrees)), bearings=table)
    assert math.degrees(brightest(decode(PROJECTED, fields))[1]) == pytest.approx(degrees, abs=0.2)


def test_a_range_change_in_mid_run(tmp_path):
    settings = [(5, 512), (30, 700), (30, 512)]
    tables = [(np.arange(bins) + 0.5) * reach / bins for reach, bins in settings]
    messages = [("/ping", PROJECTED, wire.apl(spot(2.5, size=0.1), table)) for table in tables]
    frames = read_frames(ros2_bag(tmp_path / "bag", messages), GeometryOptions())
    for frame, (reach, bins) in zip(frames, settings, strict=True):
        assert brightest(frame.ping)[0] == pytest.approx(2.5, abs=reach / bins)


@pytest.mark.parametrize("is_ros1", [False, True])
def test_a_change_of_beams_after_a_steady_run(is_ros1, tmp_path):
    tables = [wire.SINES] * 12 + [wire.EVEN] * 2 + [wire.SINES[::2]] * 12 + [-wire.SINES]
    messages = [("/ping", PROJECTED, wire.apl(spot(), bearings=table)) for table in tables]
    bag = ros1_bag(tmp_path / "a.bag", messages) if is_ros1 else ros2_bag(tmp_path / "a", messages)
    for frame, table in zip(read_frames(bag, GeometryOptions()), tables, strict=True):
        assert frame.ping.geometry.bearings == pytest.approx(table)


def test_a_range_change_on_a_companion_topic_that_lags(tmp_path):
    messages = []
    for seconds, far in enumerate((6.5, 12.5, 6.5)):
        pixels = wire.grid(spot(), np.linspace(0.5, far, 801)[1::2])
        info = {"/aris/sonar_info": (ARIS_INFO, wire.aris_info(far=far))}
        aris = Producer(
            IMAGE, wire.image(pixels, "mono8"), {}, False, "/aris/image/polar/raw", info
        )
        messages += aris.messages(seconds)
    frames = list(read_frames(ros2_bag(tmp_path / "bag", messages), GeometryOptions()))
    assert [brightest(each.ping)[0] for each in frames] == pytest.approx([RANGE] * 3, abs=2 * BIN)


def test_one_scene_in_every_encoding_scales_alike():
    scene = np.random.default_rng(0).rayleigh(0.2, (200, 100)).clip(0, 1)
    scene = (scene * 255).round() / 255
    encodings = [("mono8", "u1", 255), ("8UC1", "u1", 255), ("mono16", "<u2", 65535)]
    encodings += [("16UC1", ">u2", 65535), ("32FC1", "<f4", 1), ("64FC1", ">f8", 1)]
    first, *rest = (
        decode(IMAGE, wire.image((scene * top + (top > 1) / 2).astype(dtype), name)).scaled
        for name, dtype, top in encodings
    )
    assert max(cv2.absdiff(first, each).max() for each in rest) <= 1


@pytest.mark.parametrize("at_range", [0.2, RANGE, 6.35])
@pytest.mark.parametrize("kind", ["uncompensated", "decibels"])
def test_a_target_survives_wide_samples_even_in_the_first_and_last_bins(kind, at_range):
    speckle = np.random.default_rng(0).rayleigh(0.8, (433, 256))

    def scene(ranges, bearings):
        return spot(at_range, size=0.03)(ranges, bearings) * speckle**0.3

    def fading(ranges, bearings):
        return scene(ranges, bearings) / 2 / (1 + (ranges / 0.3) ** 2)

    if kind == "decibels":
        fields = wire.dave(scene, -wire.EVEN, in_decibels=True)
    else:
        fields = wire.apl(fading, bearings=wire.EVEN, dtype="u4", code=4, top=2**20)
    ping = decode(PROJECTED, fields)
    place = at_range * np.array([math.sin(BEARING)]), at_range * np.array([math.cos(BEARING)])
    column, row = (int(each[0]) for each in ping.geometry.from_plane(*place))
    assert Cfar().mask(ping)[row, column] == 255
    assert ping.scaled[row, column] > 200
    assert draw_overlay(Result(Frame(ping))).max() > 200


@given(st.sampled_from(SAMPLE_TYPES), st.booleans(), st.integers(8, 30), st.integers(8, 30))
def test_any_sample_type_and_byte_order(name, big, bins, beams):
    samples = np.random.default_rng(0).integers(100, size=(bins, beams))
    samples = samples.astype(np.dtype(name).newbyteorder("<>"[big]))
    angles = np.linspace(-0.5, 0.5, beams)
    vectors = 0 * angles, -np.sin(angles), np.cos(angles)
    fields = wire.projected(samples, SAMPLE_TYPES.index(name), np.arange(bins), vectors)
    ping = decode(PROJECTED, fields)
    assert np.array_equal(ping.image, samples)
    assert ping.scaled.shape == (bins, beams)
    again = PingDecoder(GeometryOptions())(
        PROJECTED, projected_message(header_message(0, ""), ping)
    )
    assert np.array_equal(again.image, samples)
    assert again.geometry.bearings == pytest.approx(angles)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("apl", {"ranges": []}, "too small"),
        ("apl", {"ranges": np.arange(100)}, "data has"),
        ("apl", {"ranges": np.full(433, np.nan)}, "ranges do not"),
        ("apl", {"ranges": np.ones(433)}, "neither rise nor fall"),
        ("apl", {"beam_directions": []}, "0 directions"),
        ("apl", {"beam_directions": [{}] * 256}, "beam angles"),
        ("apl", {"image": {"dtype": 77}}, "dtype 77"),
        ("apl", {"image": {"beam_count": 2**31}}, "too large"),
        ("gemini", {"rx_angles": []}, "tables"),
        ("ensta", {"step": 3}, "step is 3"),
        ("ensta", {"ping_data": [1, 2]}, "data has 2"),
        ("ensta", {"range_resolution": 0}, "neither rise nor fall"),
        ("argonaut", {"ping": {}}, "not a picture"),
    ],
)
def test_a_bad_message_names_its_fault(name, change, cause):
    with pytest.raises(SonarError, match=cause):
        decode(PRODUCERS[name].kind, PRODUCERS[name].fields | change)


def test_no_range_is_invented_without_a_sound_speed():
    gemini = PRODUCERS["gemini"]
    range_m, bearing = brightest(decode(gemini.kind, gemini.fields | {"ping_info": {}}))
    assert (range_m, bearing) == (None, pytest.approx(BEARING, abs=BEAM))


@pytest.mark.parametrize("surround", [0, 255])
@pytest.mark.parametrize("palette", ["JET", "TURBO", "HOT", "BONE", "VIRIDIS", "OCEAN", "INFERNO"])
def test_a_colour_mapped_fan_keeps_its_order_of_strength_through_jpeg(palette, surround):
    def ramp(ranges, bearings):
        return ranges / wire.FAR * 0.8 + 0.1

    drawn = wire.fan(ramp, getattr(cv2, f"COLORMAP_{palette}"), surround)
    ping = PingBuilder()(cv2.imdecode(wire.jpeg(drawn)["data"], cv2.IMREAD_COLOR))
    assert ping.geometry.half_angle == pytest.approx(wire.HALF, abs=0.02)
    assert (np.diff(ping.image[400:10:-40, 320].astype(int)) > 0).all()
