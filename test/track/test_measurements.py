import cmath
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonar_synth_ros.navigation.earth import moved_on_earth
from sonar_synth_ros.navigation.georeference import DeadReckoning, Georeference
from sonar_synth_ros.navigation.pose import Pose, quaternion_of
from sonar_synth_ros.sonar import X_FORWARD, Z_FORWARD, Detection, FanGeometry, Ping, PolarGeometry
from sonar_synth_ros.track.measurements import echo_points, fan_outline, measurements_of

triples = st.tuples(*[st.floats(-170, 170)] * 3)
poses = st.builds(Pose.from_angles, triples, triples)
GEOMETRIES = [
    PolarGeometry.even((300, 200), fov=2.0, window=(1, 21), near="left", mirror=True),
    FanGeometry((300, 400), "bottom", (200, 300), 20, 290, 0.7, (1, 21), fov=2.0),
]


@given(poses, poses, triples)
def test_poses_compose_invert_and_pass_through_quaternions(first, second, point):
    point = np.array(point)
    assert (first @ second)(point) == pytest.approx(first(second(point)), abs=1e-6)
    assert first.inverse()(first(point)) == pytest.approx(point, abs=1e-6)
    again = Pose.from_quaternion(first.translation, quaternion_of(first.rotation))
    assert again.rotation == pytest.approx(first.rotation, abs=1e-4)
    assert first.interpolate(second, 1)(point) == pytest.approx(second(point), abs=0.05)


def test_pitch_looks_down_and_yaw_to_port():
    ahead = np.array([2.0, 0, 0])
    assert Pose.from_angles((0, 0, 0), (0, 30, 90))(ahead) == pytest.approx((0, 3**0.5, -1))


@pytest.mark.parametrize("axes", [X_FORWARD, Z_FORWARD])
@pytest.mark.parametrize("geometry", GEOMETRIES)
@given(column=st.integers(150, 190), row=st.integers(40, 180))
def test_an_echo_and_a_contact_lie_where_the_geometry_says(geometry, axes, column, row):
    mask = np.zeros(geometry.shape, np.uint8)
    mask[row, column] = 255
    ping, (x, y) = Ping(mask, geometry, axes), (column + 0.5, row + 0.5)
    range_m, bearing = geometry.locate(x, y)
    wanted = range_m * axes.directions(bearing)
    assert echo_points(ping, mask)[0] == pytest.approx([*wanted, 255], abs=1e-3)

    found = Detection("a", 1, (x - 2, y - 2, x + 2, y + 2), range_m, math.degrees(bearing))
    [measurement] = measurements_of(ping, [found], 0.3)
    variances, directions = np.linalg.eigh(measurement.covariance)
    assert measurement.position == pytest.approx(wanted)
    assert directions[:, 2] @ np.array([axes.forward, axes.starboard]).T == pytest.approx([0, 0])
    assert variances[2] - variances[0] == pytest.approx((0.3 * range_m) ** 2 / 12)
    assert np.linalg.norm(fan_outline(ping), axis=1).max() == pytest.approx(21, abs=0.01)


def test_metres_become_degrees_as_on_the_ellipsoid_and_across_the_date_line():
    # A degree at 45 degrees of latitude is 111,132 m northward and 78,847 m eastward.
    wanted = 45 + 100 / 111_132, -180 + 200 / 78_847
    assert moved_on_earth(45, 180, 200 + 100j) == pytest.approx(wanted, abs=1e-7)


@pytest.mark.parametrize("frame", ["odom", "world_ned"])
@given(degrees=st.sampled_from([0, 40, -120, 180]), course=st.floats(0, 6))
def test_fixes_reveal_a_world_frame_that_does_not_point_east(frame, degrees, course):
    earth, turn = Georeference(frame), cmath.rect(1, math.radians(degrees))

    def position(offset):
        east, north = (offset / turn).real, (offset / turn).imag
        return np.array([north, east, 3] if "ned" in frame else [east, north, -3])

    for metres in range(50):
        offset = cmath.rect(metres, course)
        earth.add(*moved_on_earth(-33, 151, offset), 3.0, position(offset), DeadReckoning(metres))
    wanted = moved_on_earth(-33, 151, offset + 8j)
    assert earth.locate(position(offset + 8j), DeadReckoning(50), 0)[:2] == pytest.approx(
        wanted, abs=1e-7
    )
