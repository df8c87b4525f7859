import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonar_synth_ros.sonar import (
    Canvas,
    FanGeometry,
    PlainGeometry,
    PolarGeometry,
    draw_fan,
    from_polar,
    to_polar,
)
from sonar_synth_ros.sonar.geometry import NEAR_EDGES

shapes = st.tuples(st.integers(48, 700), st.integers(48, 700))
edges, fovs = st.sampled_from(NEAR_EDGES), st.floats(math.radians(25), math.radians(130))
windows = st.tuples(st.floats(0, 2), st.floats(4, 60))
polars = st.builds(
    PolarGeometry.even, shapes, fov=fovs, window=windows, near=edges, mirror=st.booleans()
)
fans = st.builds(
    FanGeometry,
    st.just((400, 400)),
    edges,
    st.just((200.0, 200.0)),
    st.floats(0, 50),
    st.floats(120, 200),
    st.floats(0.2, 1.2),
    mirror=st.booleans(),
)
grids = polars | st.builds(PlainGeometry, shapes, edges)


@given(grids | fans, st.floats(0.01, 0.99), st.floats(0.01, 0.99))
def test_pixels_come_back_from_the_canvas(geometry, across, down):
    point = np.array([across * geometry.shape[1]]), np.array([down * geometry.shape[0]])
    canvas = Canvas(geometry, (320, 512))
    assert np.allclose(canvas.to_input(*canvas.from_input(*point)), point, atol=1e-3)


@given(polars)
def test_the_canvas_shows_a_spot_where_its_coordinates_say(geometry):
    height, width = geometry.shape
    image = np.zeros(geometry.shape, np.uint8)
    x, y = int(0.6 * width), int(0.55 * height)
    # In a larger spot, the far cells are wider and pull its centre outward.
    reach = min(geometry.shape) // 120 + 1
    image[y - reach : y + reach + 1, x - reach : x + reach + 1] = 255
    canvas = Canvas(geometry, (320, 512))
    moments = cv2.moments(canvas.draw(image))
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
    assert np.allclose(centre, canvas.from_input(np.array(x + 0.5), np.array(y + 0.5)), atol=0.8)


@given(grids)
def test_turning_to_polar_loses_nothing(geometry):
    image = np.random.default_rng(0).integers(256, size=geometry.shape, dtype=np.uint8)
    polar = to_polar(image, geometry)
    assert np.array_equal(from_polar(polar, geometry), image)
    x, y = geometry.from_cells(np.array(2.5), np.array(7.5))
    assert polar[2, 7] == image[int(y), int(x)]


@given(fovs, windows)
def test_a_fan_unrolls_to_the_ping_it_was_drawn_from(fov, window):
    rows, columns = np.mgrid[:200, :128]
    image = (128 + 60 * np.sin(rows / 12) + 60 * np.cos(columns / 9)).astype(np.uint8)
    picture, fan = draw_fan(image, PolarGeometry.even(image.shape, fov=fov, window=window), 600)
    polar = to_polar(picture, fan)
    assert np.abs(cv2.resize(polar, (128, 200)) - image.astype(int))[40:-3, 6:-6].mean() < 2
    assert np.abs(from_polar(polar, fan) - picture.astype(int)).mean() < 3


def test_starboard_is_positive_and_on_the_right():
    geometry = PolarGeometry.even((100, 60), fov=math.radians(60), window=(1, 11))
    assert geometry.locate(50, 30) == pytest.approx((4, math.radians(20)))
    image = np.zeros((100, 60), np.uint8)
    image[29:31, 49:51] = 255
    picture, fan = draw_fan(image, geometry)
    y, x = np.argwhere(picture > 128).mean(axis=0) + 0.5
    assert x > picture.shape[1] / 2
    assert fan.locate(x, y) == pytest.approx((4, math.radians(20)), abs=0.02)


def test_uneven_beams_follow_their_table():
    bearings = np.arcsin(np.linspace(-0.9, 0.9, 512))
    geometry = PolarGeometry((64, 512), "top", tuple(range(1, 65)), tuple(bearings))
    assert geometry.locate(100.5, 9.5) == pytest.approx((10, bearings[100]))


def test_what_was_not_given_is_not_reported():
    assert PolarGeometry.even((100, 60)).locate(5, 5) == (None, None)
    assert PolarGeometry.even((100, 60), fov=1.0).locate(30, 5) == (None, pytest.approx(0))
    assert PlainGeometry((100, 60), "left", (0, 30)).locate(20, 5) == (10, None)
