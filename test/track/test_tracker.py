import math

import numpy as np
import pytest
from track_scores import score_tracking

from sonar_synth_ros.navigation.place import Place
from sonar_synth_ros.navigation.pose import Pose
from sonar_synth_ros.pipeline import Pipeline
from sonar_synth_ros.settings.options import SimulatorNodeOptions, TrackOptions
from sonar_synth_ros.sonar import Detection, Frame, Ping, PolarGeometry, Result
from sonar_synth_ros.track import Tracker
from sonar_synth_ros.track.tracker import MAX_TRACKS

GEOMETRY = PolarGeometry.even((400, 256), fov=math.radians(120), window=(0, 20))


class Flight:
    """Shows a tracker objects at points of the world."""

    def __init__(self, *, has_poses=True, geometry=GEOMETRY):
        self.tracker, self.seconds = Tracker(TrackOptions()), 100.0
        self._has_poses, self._ping = has_poses, Ping(np.empty(0), geometry)

    def _detection(self, pose, point, label="tyre", score=0.9):
        x, y, z = pose.inverse()(np.array(point, float))
        range_m, bearing = math.hypot(x, y, z), -math.atan2(y, x)
        px, py = GEOMETRY.from_plane(range_m * np.sin(bearing), range_m * np.cos(bearing))
        half = 0.4 / range_m * 256 / math.radians(120)
        box, place = (px - half, py - 8, px + half, py + 8), self._ping.geometry.locate(px, py)
        return Detection(label, score, box, place[0], place[1] and math.degrees(place[1]))

    def see(self, *objects, at=(0, 0, 0), angles=(0, 0, 0), after=0.1):
        """Each object is a point, then optionally a class and a score."""
        self.seconds += after
        pose = Pose.from_angles(at, angles)
        found = [self._detection(pose, *each) for each in objects]
        place = Place("odom", pose) if self._has_poses else None
        frame = Frame(self._ping, round(self.seconds * 1e9), place=place)
        sure = [each for each in found if each.score >= 0.5]
        self.last = self.tracker(Result(frame, sure, [e for e in found if e not in sure]))
        return self.last.ids


@pytest.mark.parametrize(
    "settings",
    [{}, {"has_poses": False}, {"has_poses": False, "geometry": PolarGeometry.even((400, 256))}],
)
def test_neighbours_keep_their_ids_through_a_turn_and_a_gap(settings):
    flight, objects, ids = Flight(**settings), [((12, 0.6, 0),), ((12, -0.6, 0),)], []
    for step in range(40):
        shown = [] if 20 <= step < 25 else objects
        ids.append(flight.see(*shown, at=(0.15 * step, 0, 0), angles=(0, 0, 1.2 * step)))
    assert ids[:2] == [[None, None]] * 2
    assert ids[5:] == [[1, 2]] * 15 + [[]] * 5 + [[1, 2]] * 15


def test_flickers_and_what_is_always_faint_are_not_confirmed():
    flight = Flight()
    for step in range(200):
        flight.see(((9, 3, 0), "tyre", 0.45), *[((6, 0, 0), "tyre", 0.7)] * (step % 9 == 0))
    assert not flight.tracker.confirmed


def test_an_object_that_changes_class_is_one_track_of_its_usual_class():
    flight, point = Flight(), (8, 1, 0)
    for step in range(20):
        labels = ("box", "tyre") if step % 4 == 0 else ("tyre", "box")
        ids = flight.see((point, labels[0], 0.9), (point, labels[1], 0.55))
    [track] = flight.tracker.confirmed
    assert (ids, track.label, track.score) == ([1, 1], "tyre", 0.9)


def test_an_object_that_is_named_only_from_close_by_is_one_track_with_that_name():
    flight, point = Flight(), (8, 1, 0)
    far = [flight.see((point, "object", 0.8)) for _ in range(12)]
    assert (far[-1], flight.tracker.confirmed[0].label) == ([1], "object")
    assert flight.see((point, "box", 0.6)) == [1]
    assert flight.tracker.confirmed[0].label == "object"
    assert [flight.see((point, "tyre", 0.8)) for _ in range(4)] == [[1]] * 4
    assert [track.label for track in flight.tracker.confirmed] == ["tyre"]


def test_a_swimmer_stays_one_track():
    flight = Flight()
    ids = [flight.see(((10, -5 + 0.08 * step, 0), "person")) for step in range(120)]
    assert ids[5:] == [[1]] * 115
    assert flight.tracker.confirmed[0].position[1] == pytest.approx(4.5, abs=0.5)


def test_a_contact_is_known_again_from_the_other_side_and_lies_within_its_covariance():
    flight, point = Flight(), np.array([10, 1, -3.0])
    for step in range(30):
        flight.see((point,), at=(0.1 * step, 0, 0), angles=(0, 12, 0))
    [before] = flight.tracker.confirmed
    assert flight.see((point,), at=(18, 0, 0), angles=(0, 25, 180), after=3600) == [1]
    for track in (before, *flight.tracker.confirmed):
        miss = track.position - point
        assert 0.1 < miss @ np.linalg.solve(track.covariance, miss) < 9


def test_without_poses_a_track_ends_when_it_goes_unseen():
    flight = Flight(has_poses=False)
    for _ in range(6):
        flight.see(((8, 0, 0),))
    assert flight.see(((8, 0, 0),), after=60) == [None]
    assert [track.id for track in flight.last.ended_tracks] == [1]


@pytest.mark.parametrize("period", [0, 0.025, 1])
def test_any_ping_rate_confirms_and_time_running_backward_starts_afresh(period):
    flight = Flight()
    for lap in (1, 2):
        assert flight.see(((8, 0, 0),), after=-40) == [None]
        assert [track.id for track in flight.last.ended_tracks] == [1] * (lap - 1)
        assert [flight.see(((8, 0, 0),), after=period) for _ in range(15)][-1] == [lap]


@pytest.mark.parametrize("back", [0.021, 0.5])
def test_a_clock_that_is_set_back_a_little_ends_no_track(back):
    flight = Flight()
    for _ in range(6):
        flight.see(((8, 0, 0),))
    assert (flight.see(((8, 0, 0),), after=-back), flight.last.ended_tracks) == ([1], [])


def test_the_longest_unseen_tracks_make_room():
    flight, ended = Flight(), []
    for leg in range(MAX_TRACKS // 10 + 2):
        row = [((30 * leg + 5 + 1.2 * index, 0, 0), "tyre", 1.0) for index in range(10)]
        for _ in range(4):
            flight.see(*row, at=(30 * leg, 0, 0))
            ended += flight.last.ended_tracks
    assert len(flight.tracker.confirmed) == MAX_TRACKS
    assert sorted(track.id for track in ended) == list(range(1, 21))


def test_on_simulated_surveys_targets_keep_one_id_and_false_contacts_fall():
    flown = (
        SimulatorNodeOptions(seed=seed, pings=150, speed=1.5, beams=256, bins=384)
        for seed in (500, 501)
    )
    first, second = (score_tracking(Pipeline(classes="person,tyre"), each) for each in flown)
    counts = first + second
    assert counts["detected"] >= 8
    assert counts["lost"] + counts["second ids"] <= 0.2 * counts["detected"]
    assert counts["false tracks"] <= counts["false detections"] / 5
