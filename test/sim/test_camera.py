import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import flat_scene

from sonar_synth_ros.sim.render.camera import Camera
from sonar_synth_ros.sim.shapes.mesh import ball, cuboid, rotation
from sonar_synth_ros.sonar import Pinhole

LENS = Pinhole.centred((240, 320), math.radians(60))


def camera(pitch):
    return Camera((240, 320), LENS, np.array([0, 0, 4.0]), rotation(pitch=pitch), 12)


@given(st.floats(0.8, 1.57), st.floats(-0.4, 0.4), st.floats(-0.3, 0.3))
def test_a_ball_shows_where_the_lens_puts_it(pitch, right, down):
    viewer = camera(pitch)
    centre = viewer.position + viewer.axes @ (3, -3 * right, -3 * down)
    frame = viewer.render(flat_scene(("ball", ball(24).scaled(0.1), centre - (0, 0, 0.1))))
    [truth] = frame.annotations
    middle = np.reshape(truth.box, (2, 2)).mean(axis=0) - 0.5
    assert middle == pytest.approx((LENS.cx + right * LENS.fx, LENS.cy + down * LENS.fy), abs=1)
    assert frame.depth[frame.foreground].min() == pytest.approx(2.9, abs=0.01)


def test_the_floor_is_at_its_depth_along_the_axis_and_ends_in_infinity():
    assert camera(math.pi / 2).render(flat_scene()).depth == pytest.approx(4)
    depth = camera(0.4).render(flat_scene()).depth
    assert np.isposinf(depth[0]).all()
    assert depth[119:121, 0].mean() == pytest.approx(4 / math.sin(0.4), rel=1e-3)


def test_a_mostly_covered_target_is_difficult():
    scene = flat_scene(
        ("low", cuboid((1, 1, 0.1)), (0, 0, 0)), ("lid", cuboid((2, 1, 0.1)), (0, 0.3, 0.2))
    )
    low, lid = camera(math.pi / 2).render(scene).annotations
    assert (low.difficult, low.visibility) == (True, pytest.approx(0.3, abs=0.05))
    assert not lid.difficult
