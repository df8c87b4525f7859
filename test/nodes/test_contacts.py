"""Contacts, tracks and their places, from a live `detector_node`."""

import json
import math
import re

import numpy as np
import pytest
import yaml
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from ros_support import LATCHED, header
from sensor_msgs.msg import NavSatFix, PointCloud2
from std_msgs.msg import String
from support import GEOMETRY, ROOT, tyre_ping
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import Marker, MarkerArray

from sonar_synth_ros.nodes.messages import native_image

AHEAD, ASIDE = 3.76, -1.37


def ping(seconds):
    return native_image(header(seconds), tyre_ping().ping.image)


def xyz(point):
    return point.x, point.y, point.z


@pytest.mark.distros
def test_a_contact_has_a_covariance_an_id_markers_and_echoes(rig):
    rig.start("detector_node", topic="image", vertical_fov=12, **GEOMETRY)
    heard, masks = rig.detections(), rig.listen("cfar_mask")
    clouds, markers = rig.listen("cfar_points", PointCloud2), rig.listen("markers", MarkerArray)
    tracks = rig.listen("tracks", Detection3DArray)
    publisher = rig.publisher(heard, ping(200))

    # Each lap is a looped bag, which starts its tracks afresh.
    laps = [
        [rig.ask(publisher, ping(100 + step / 4), heard).detections[0] for step in range(8)]
        for _ in range(2)
    ]
    for lap in laps:
        assert [each.id for each in lap[:2]] == ["", ""]
        assert lap[-3].id == lap[-1].id != ""
    assert laps[0][-1].id != laps[1][-1].id
    sigmas = np.sqrt(np.reshape(laps[1][-1].results[0].pose.covariance, (6, 6)).diagonal())
    assert sigmas[:2] == pytest.approx([0.14, 0.14], abs=0.04)
    assert sigmas[2] == pytest.approx(math.hypot(4 * math.radians(12) / 12**0.5, sigmas[0]), 0.05)

    def has_everything():
        rig.ask(publisher, ping(102), heard)
        rig.spin(0.2)
        # Tracks are listed on a timer, so the latest list may be of an earlier ping.
        latest = [heard[-1].header for heard in (clouds, masks, tracks) if heard]
        return markers and [*latest, markers[-1].markers[1].header] == [header(102)] * 4

    rig.wait(has_everything)
    points = np.frombuffer(clouds[-1].data, np.float32).reshape(clouds[-1].width, 4)
    assert [each.name for each in clouds[-1].fields] == ["x", "y", "z", "intensity"]
    assert len(points) == np.count_nonzero(masks[-1].data)
    near = [np.hypot(*(points[:, :2] - (AHEAD, y)).T) < 0.5 for y in (ASIDE, -ASIDE)]
    assert near[0].sum() > 2 * near[1].sum()
    clear, _, spot, label = markers[-1].markers
    assert (clear.action, spot.type) == (Marker.DELETEALL, Marker.SPHERE)
    assert label.text.startswith(f"#{laps[1][-1].id} tyre")
    assert max(xyz(spot.scale)) == pytest.approx(4 * sigmas[2])
    [track] = tracks[-1].detections
    assert (tracks[-1].header.frame_id, track.id) == ("head", laps[1][-1].id)
    assert xyz(track.bbox.center.position) == pytest.approx((AHEAD, ASIDE, 0), abs=0.15)


def transform(seconds, parent, child, shift, yaw=0.0):
    made = TransformStamped(header=header(seconds, parent), child_frame_id=child)
    place, turn = made.transform.translation, made.transform.rotation
    place.x, place.y, place.z = map(float, shift)
    turn.z, turn.w = math.sin(yaw / 2), math.cos(yaw / 2)
    return made


@pytest.mark.parametrize("source", [pytest.param("tf", marks=pytest.mark.distros), "odometry"])
def test_a_track_is_placed_in_the_world_and_on_earth_and_is_known_again(rig, source):
    """The vehicle lies at (100, 50) facing north, with its sonar 1 m ahead."""
    settings = {"mounting": "[1.0, 0.0, 0.0, 0.0, 0.0, 0.0]"} if source == "odometry" else {}
    rig.start("detector_node", topic="image", pose=source, **settings, **GEOMETRY)
    heard, health = rig.detections(), rig.health()
    tracks, features = rig.listen("tracks", Detection3DArray), rig.listen("tracks_geojson", String)
    markers = rig.listen("track_markers", MarkerArray)
    publisher = rig.publisher(heard, ping(1))
    rig.wait(lambda: health and "no pose places" in health[-1]["message"])

    mounting = TFMessage(transforms=[transform(0, "base_link", "head", (1, 0, 0))])
    if source == "tf":
        rig.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(mounting)
    kind, topic = (TFMessage, "/tf") if source == "tf" else (Odometry, "/nav/odometry")
    poses = rig.node.create_publisher(kind, topic, 10)
    fixes = rig.node.create_publisher(NavSatFix, "/nav/fix", 10)
    clock = [10.0]

    def step():
        clock[0] += 0.1
        now = transform(clock[0], "odom", "base_link", (100, 50, -5), math.pi / 2)
        odometry = Odometry(header=now.header, child_frame_id="base_link")
        at = odometry.pose.pose
        at.position.x, at.position.y, at.position.z = xyz(now.transform.translation)
        at.orientation = now.transform.rotation
        poses.publish(odometry if source == "odometry" else TFMessage(transforms=[now]))
        fix = NavSatFix(header=header(clock[0], "base_link"), latitude=60.0, longitude=5.0)
        fix.status.status = 0
        fixes.publish(fix)
        rig.spin(0.1)
        return rig.ask(publisher, ping(clock[0]), heard).detections[0]

    rig.wait(lambda: step() and features and '"Point"' in features[-1].data and markers)
    rig.wait(lambda: step() and tracks and tracks[-1].header.frame_id == "odom")
    [track] = tracks[-1].detections
    east, north = -ASIDE, 1 + AHEAD
    assert xyz(track.bbox.center.position) == pytest.approx((100 + east, 50 + north, -5), abs=0.15)
    [feature] = json.loads(features[-1].data)["features"]
    wanted = 5 + east / 55_800, 60 + north / 111_412
    assert feature["geometry"]["coordinates"] == pytest.approx(wanted, abs=3e-6)

    clock[0] += 600
    rig.wait(lambda: step().id == track.id)
    assert xyz(step().results[0].pose.pose.position) == pytest.approx((AHEAD, ASIDE, 0), abs=0.15)


def test_the_layouts_show_topics_that_the_node_publishes(rig):
    rig.start("detector_node", autostart=False)
    for name, parse in (("sonar.rviz", yaml.safe_load), ("foxglove.json", json.loads)):
        layout = parse((ROOT / "config/layouts" / name).read_text())
        shown = [f"{rig.namespace}/{each}" for each in re.findall(r"/sonar/(\w+)", str(layout))]
        assert len(shown) >= 4
        rig.wait(lambda shown=shown: all(map(rig.node.count_publishers, shown)))
