import itertools

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.settings.options import SimulatorNodeOptions
from sonar_synth_ros.sim import SimConfig, Simulator
from sonar_synth_ros.sim.shapes.catalogue import SHAPES
from sonar_synth_ros.sim.shapes.person import POSES, person
from sonar_synth_ros.sim.shapes.targets import load_mesh
from sonar_synth_ros.sim.survey import survey


def test_the_seed_decides_the_ping():
    first, again, other = (Simulator().ping(seed).ping.image for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@given(st.floats(25, 130), st.integers(16, 600), st.integers(32, 700), st.floats(1, 100))
def test_any_sonar_gives_a_ping_with_tight_boxes(fov, beams, bins, far):
    frame = Simulator(SimConfig(fov=fov, beams=beams, bins=bins, range=(0, far))).ping(beams)
    assert frame.ping.image.shape == (bins, beams)
    assert frame.ping.image.std() > 1
    for truth in frame.annotations:
        rows, columns = np.nonzero(truth.full_mask((bins, beams)))
        assert truth.box == (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_can_be_a_class(shape):
    simulator = Simulator(SimConfig(targets=(shape,), clutter_per_scene=(0, 0)))
    assert {a.label for seed in range(6) for a in simulator.ping(seed).annotations} == {shape}


def test_clutter_is_labelled_on_request_and_walls_and_rubble_fields_never_are():
    def labels(**settings):
        simulator = Simulator(SimConfig(targets=("tyre",), label_clutter=True, **settings))
        return {a.label for seed in range(8) for a in simulator.ping(seed).annotations}

    assert labels() == {"tyre", "object"}
    bare = {"clutter_per_scene": (0, 0), "strays_per_scene": (0, 0), "empty_share": 1}
    assert not labels(wall_share=1, rubble_share=1, **bare)


@pytest.mark.parametrize("pose", POSES)
def test_people_are_of_human_size_and_lie_or_stand(pose):
    sizes = np.array([person(np.random.default_rng(seed), pose).extent for seed in range(30)])
    assert 1.5 < np.median(sizes.max(axis=1)) < 2.3
    assert sizes.std(axis=0).min() > 0.05
    assert (np.median(sizes, axis=0).argmax() == 2) == (pose == "standing")


@pytest.mark.parametrize("suffix", ["stl", "obj", "PLY", "glb"])
def test_mesh_files_become_targets(tmp_path, suffix):
    path = tmp_path / f"my crate.{suffix}"
    trimesh.creation.box((1, 0.2, 0.5) if suffix == "glb" else (1, 0.5, 0.2)).export(path)
    assert load_mesh(path).extent == pytest.approx((1, 0.5, 0.2))
    simulator = Simulator(SimConfig(targets=(f"crate={path}",)))
    assert {a.label for seed in range(4) for a in simulator.ping(seed).annotations} == {"crate"}


def test_bad_meshes_are_named(tmp_path):
    trimesh.creation.box((800, 500, 200)).export(tmp_path / "millimetres.stl")
    (tmp_path / "junk.ply").write_text("junk")
    causes = {"millimetres.stl": "in metres", "junk.ply": "cannot be read", "no.obj": "no mesh"}
    for name, cause in causes.items():
        with pytest.raises(SonarError, match=cause):
            load_mesh(tmp_path / name)


def test_a_survey_closes_on_its_targets_and_keeps_meeting_them():
    options = SimulatorNodeOptions(beams=128, bins=200, speed=2.0)
    frames = list(itertools.islice(survey(options), 150))
    assert sum(bool(frame.annotations) for frame in frames[75:]) > 50
    moves = [
        after.annotations[0].box[1] - before.annotations[0].box[1]
        for before, after in itertools.pairwise(frames)
        if before.annotations and after.annotations
    ]
    assert -5 <= np.median(moves) <= -2
