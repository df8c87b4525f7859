import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import SENSOR, flat_scene

from sonar_synth_ros.sim.render.echoes import render_echoes
from sonar_synth_ros.sim.shapes.mesh import ball, cuboid


def bin_at(distance):
    return round((distance - SENSOR.window[0]) / SENSOR.length * SENSOR.bins)


@given(st.floats(25, 130), st.floats(-0.4, 0.4), st.floats(2, 3.5), st.integers(64, 512))
def test_a_ball_in_mid_water_echoes_from_where_it_is(fov, share, distance, beams):
    sensor = replace(SENSOR, fov=math.radians(fov), beams=beams)
    bearing = share * sensor.fov
    centre = sensor.position + sensor.axes @ [math.cos(bearing), -math.sin(bearing), 0] * distance
    scene = flat_scene(("ball", ball(24).scaled(0.05), centre - (0, 0, 0.05)))
    [(truth, _)] = render_echoes(scene, sensor).targets
    x0, y0, x1, _ = truth.box
    near, seen_at = sensor.geometry.locate((x0 + x1) / 2, y0)
    assert near == pytest.approx(distance - 0.05, abs=2 * sensor.length / sensor.bins)
    assert seen_at == pytest.approx(bearing, abs=sensor.fov / beams)


def test_a_shadow_is_as_long_as_similar_triangles_say():
    ahead = render_echoes(flat_scene(("box", cuboid((0.2, 1, 0.5)), (3, 0, 0))), SENSOR).power[
        :, 128
    ]
    top_edge, end = bin_at(math.hypot(3.1, 1)), bin_at(math.hypot(3.1 * 1.5 / 1, 1.5))
    foot = bin_at(math.hypot(2.9, 1.5))
    assert not ahead[max(top_edge, foot) + 2 : end - 2].any()
    assert ahead[end + 2 :].all()


def test_a_target_in_mid_water_has_floor_between_it_and_its_shadow():
    ahead = render_echoes(flat_scene(("box", cuboid(0.2), (2.5, 0, 0.5))), SENSOR).power[:, 128]
    assert ahead[bin_at(3.2) : bin_at(3.8)].all()
    assert not ahead[bin_at(4.1) : bin_at(4.9)].any()


def test_a_hidden_target_has_no_label_and_a_half_hidden_one_says_so():
    behind = ("behind", cuboid((0.3, 0.6, 0.2)), (4, 0, 0))

    def visibility(screen_y):
        scene = flat_scene(("screen", cuboid((0.05, 2, 1)), (3, screen_y, 0)), behind)
        return {truth.label: truth.visibility for truth, _ in render_echoes(scene, SENSOR).targets}

    assert "behind" not in visibility(0)
    assert visibility(1)["behind"] == pytest.approx(0.5, abs=0.1)


def test_a_wall_that_passes_behind_the_sonar_stays_on_its_side():
    power = render_echoes(flat_scene(("wall", cuboid((40, 0.1, 3)), (0, 2, 0))), SENSOR).power
    bare = render_echoes(flat_scene(), SENSOR).power
    assert np.array_equal(power[:, 140:], bare[:, 140:])
    assert not power[bin_at(3.3) :, 0].any()
