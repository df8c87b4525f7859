"""The pipeline from Python: live frames with stamps and poses, and whole recordings."""

import json
from dataclasses import replace

import numpy as np
import pytest
from support import tyre_ping

from sonar_synth_ros import Pipeline, SonarError
from sonar_synth_ros.sonar import OPTICAL, X_FORWARD, Z_FORWARD

GEOMETRY = {"fov": 90, "range_min": 0.5, "range_max": 6.5}


def test_a_pose_puts_the_track_in_the_world():
    pipeline, image = Pipeline(**GEOMETRY), tyre_ping().ping.image
    facing_north = np.array([[0, -1, 0, 10], [1, 0, 0, 20], [0, 0, 1, 0], [0, 0, 0, 1]])
    ids = [pipeline(image, stamp=n * 10**8, pose=facing_north).ids for n in range(1, 7)]
    assert (ids[0], ids[-1]) == ([None], [1])
    [track] = pipeline.tracks
    # The tyre lies at 4 m, 20 degrees to starboard.
    assert (track.label, track.reference.frame_id) == ("tyre", "odom")
    assert track.position == pytest.approx((11.37, 23.76, 0), abs=0.15)
    assert track.last.ping is None


def test_without_a_pose_the_track_is_in_the_sonars_frame():
    pipeline = Pipeline(**GEOMETRY)
    for _ in range(6):
        pipeline(tyre_ping().ping.image)
    [track] = pipeline.tracks
    assert not track.reference.is_world
    assert track.position == pytest.approx((3.76, -1.37, 0), abs=0.15)


@pytest.mark.parametrize(
    "pose", [np.eye(3), 2 * np.eye(4), np.full((4, 4), np.nan), np.eye(4)[::-1]]
)
def test_what_is_no_pose_is_refused(pose):
    with pytest.raises(SonarError, match="a pose is a 4x4 matrix"):
        Pipeline()(tyre_ping().ping.image, pose=pose)


@pytest.mark.parametrize("stamps", [(12.5,), (12_500, 12_600), (12_500_000, 12_600_000)])
def test_stamps_in_other_units_are_refused(stamps):
    pipeline = Pipeline()
    with pytest.raises(SonarError, match="nanoseconds"):
        for stamp in stamps:
            pipeline(tyre_ping().ping.image, stamp=stamp)


@pytest.mark.parametrize("axes", [X_FORWARD, Z_FORWARD, OPTICAL])
def test_a_pose_is_the_vehicles_with_a_mounting_whatever_the_pings_axes(axes):
    pipeline, ping = Pipeline(mounting="5,0,0,0,0,90"), replace(tyre_ping().ping, axes=axes)
    [track] = pipeline(ping, pose=np.eye(4)).tracks
    assert track.position == pytest.approx((6.37, 3.76, 0), abs=0.15)


def test_scores_by_class_may_be_a_dictionary():
    ping = tyre_ping().ping
    found = (Pipeline(classes="tyre", min_scores={"tyre": score})(ping) for score in (0.5, 1))
    assert [len(result.detections) for result in found] == [1, 0]


def test_a_recording_gives_what_the_command_gives(cli, tmp_path):
    bag, lines = tmp_path / "dive", tmp_path / "found.jsonl"
    assert cli("simulate", "--bag", bag, "--count", 25, "--beams", 192, "--bins", 256)[0] == 0
    assert cli("detect", bag, "--jsonl", lines)[0] == 0
    written = [json.loads(line)["detections"] for line in lines.read_text().splitlines()]
    pipeline = Pipeline()
    assert [result.ids for result in pipeline.run(bag)] == [[d["id"] for d in f] for f in written]
    assert {track.reference.frame_id for track in pipeline.tracks} == {"odom"}


def test_a_frame_that_cannot_be_read_keeps_its_place_and_names_its_cause(tmp_path):
    (tmp_path / "a.png").write_text("no picture")
    [result] = Pipeline().run(tmp_path)
    assert (result.frame.name, result.detections) == ("a.png", ())
    with pytest.raises(SonarError, match=r"frame a\.png: not a picture"):
        _ = result.mask
