"""`detect`, `simulate --bag` and `evaluate` on recordings."""

import csv
import json
import math
import subprocess
import sys
import time
from html.parser import HTMLParser
from pathlib import Path

import cv2
import numpy as np
import producers as wire
import pytest
from bag_writers import bag_of, numbered, ros2_bag
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from support import tyre_ping

from sonar_synth_ros.messages.decode.detections import read_detections
from sonar_synth_ros.messages.definitions import PROJECTED
from sonar_synth_ros.recordings.database import open_database
from sonar_synth_ros.settings.options import StyleOptions
from sonar_synth_ros.sonar import Z_FORWARD
from sonar_synth_ros.sonar.pictures import write_png

SMALL = ("--beams", 128, "--bins", 256)


@pytest.fixture(scope="module")
def sonars():
    return wire.producers(wire.sampled(tyre_ping().ping.image))


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def messages_in(folder):
    """By topic, through the MCAP project's own reader and the bag's own definitions."""
    [path], found = folder.glob("*.mcap"), {}
    with path.open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        for schema, channel, _, message in reader.iter_decoded_messages():
            assert schema.name.count("/msg/") == 1
            found.setdefault(channel.topic, []).append(message)
    return found


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def all(self, tag, attribute):
        return [given.get(attribute) for name, given in self.tags if name == tag]


def test_the_detector_puts_one_tyre_in_one_place_from_every_producer(cli, sonars, tmp_path):
    places = {}
    for number, (name, producer) in enumerate(sonars.items()):
        (folder := tmp_path / str(number)).mkdir()
        (folder / "sonar.yaml").write_text(json.dumps(dict(producer.options, sonar=None)))
        flags = ["--sonar", producer.options.get("sonar", folder / "sonar.yaml")]
        if "sonar" in producer.options and "range_min" in producer.options:
            flags += ["--fov", 90, "--range", producer.options["range_min"], wire.FAR]
        assert cli("detect", bag_of(folder, producer), "--jsonl", folder / "log", *flags)[0] == 0
        best = lines(folder / "log")[0]["detections"][0]
        places[name] = best["label"], best["range_m"], best["bearing_deg"]
    wanted = "tyre", pytest.approx(4, abs=0.1), pytest.approx(20, abs=1)
    assert places == dict.fromkeys(places, wanted)
    spread = np.ptp([place[1:] for place in places.values()], axis=0)
    assert (spread < (wire.BIN, 90 / wire.BEAMS)).all()


def test_a_trial_gives_every_output(cli, sonars, tmp_path):
    good, blank = sonars["apl"].fields, wire.apl(lambda r, b: 0 * r * b, wire.RANGES)
    sent = [good, good, good | {"ranges": []}, blank, good]
    stamps = 100, 101, 102, 100, 10
    stamped = (each | {"header": wire.header(s)} for each, s in zip(sent, stamps, strict=True))
    bag = ros2_bag(tmp_path / "<b>trial", [("/ping", PROJECTED, each) for each in stamped])
    status, _, errors = cli("detect", bag, "--out", out := tmp_path / "out")
    assert (status, "frame 2" in errors) == (1, True)
    names = ["bag", "detections.csv", "detections.jsonl", "report.html"]
    names += ["tracks.csv", "tracks.geojson", "video.mp4"]
    assert sorted(path.name for path in out.iterdir()) == names

    log = lines(out / "detections.jsonl")
    assert [(each["frame"], each["stamp"]) for each in log] == list(enumerate(stamps))
    assert [len(each["detections"]) for each in log] == [1, 1, 0, 0, 1]
    rows = list(csv.DictReader((out / "detections.csv").read_text().splitlines()))
    assert [row["frame"] for row in rows] == ["0", "1", "4"]
    assert float(rows[0]["range_m"]) == log[0]["detections"][0]["range_m"]
    assert cv2.VideoCapture(str(out / "video.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 5

    written = messages_in(out / "bag")
    for topic in ("/sonar/detections", "/sonar/cfar_mask"):
        headers = [(each.header.stamp.sec, each.header.frame_id) for each in written[topic]]
        assert headers == [(seconds, "head") for seconds in (100, 101, 100, 10)]
    assert [each.height for each in written["/sonar/cfar_mask"]] == [433, 433, 400, 433]
    [found] = read_detections(written["/sonar/detections"][0], Z_FORWARD)
    assert found.bearing_deg == pytest.approx(log[0]["detections"][0]["bearing_deg"], abs=0.01)

    page = Page(out / "report.html")
    # Time runs backward in between, so the tyre is two contacts.
    assert [each[:15] for each in page.all("img", "src")] == ["data:image/jpeg"] * 2
    rows = set(page.all("tr", "id")) - {None}
    assert ({link[1:] for link in page.all("a", "href")}, len(rows)) == (rows, 2)
    assert "Contacts in <b>trial" in page.text
    assert "1 frames were not read" in page.text


def test_a_survey_gives_a_row_a_point_and_a_pin_for_each_track(cli, tmp_path):
    bag, out = tmp_path / "run", tmp_path / "out"
    flags = "--count", 50, "--speed", 2, "--beams", 256, "--bins", 384, "--origin", "60,5"
    assert cli("simulate", "--bag", bag, "--seed", 21, *flags)[0] == 0
    assert cli("detect", bag, "--out", out, "--classes", "person,tyre")[0] == 0
    rows = list(csv.DictReader((out / "tracks.csv").read_text().splitlines()))
    ids = {each["id"] for line in lines(out / "detections.jsonl") for each in line["detections"]}
    assert [int(row["id"]) for row in rows] == sorted(ids - {None})
    written = messages_in(out / "bag")["/sonar/detections"]
    assert {each.id for array in written for each in array.detections} == {""} | {
        row["id"] for row in rows
    }

    topics = messages_in(bag)
    truths = np.array([point for index in range(50) for point in in_world(topics, index)])
    features = json.loads((out / "tracks.geojson").read_text())["features"]
    misses = []
    for row, feature in zip(rows, features, strict=True):
        x, y = float(row["x"]), float(row["y"])
        assert (row["frame_id"], row["fixed"]) == ("odom", "True")
        wanted = 5 + x / 55_800, 60 + y / 111_412
        assert feature["geometry"]["coordinates"] == pytest.approx(wanted, abs=1e-6)
        misses.append(np.hypot(*(truths - (x, y)).T).min())
    assert len(misses) >= 2 and np.median(misses) < 0.2
    assert sum(miss < 0.1 for miss in misses) >= 3
    page = Page(out / "report.html")
    assert page.all("circle", "r").count("6") == len(rows)
    assert "north up" in page.text
    for row in rows:  # The simulated clock starts at 1 s.
        first, last = (float(row[key]) - 1 for key in ("first_stamp", "last_stamp"))
        assert f"--from:{first:.2f};--to:{last:.2f};" in (out / "report.html").read_text()


def test_without_poses_tracks_are_in_the_sonars_frame_and_not_on_earth(cli, sonars, tmp_path):
    bag, out = bag_of(tmp_path, sonars["apl"], [100, 101, 102, 103] * 2), tmp_path / "out"
    assert cli("detect", bag, "--out", out)[0] == 0
    features = json.loads((out / "tracks.geojson").read_text())["features"]
    assert [(each["id"], each["geometry"]) for each in features] == [(1, None), (2, None)]
    track = features[0]["properties"]
    assert (track["frame_id"], track["fixed"], track["last_frame"]) == ("head", False, 3)
    assert [track[axis] for axis in "xyz"] == pytest.approx([0, -1.37, 3.76], abs=0.15)
    assert track["sigma_x"] > track["sigma_y"]


def test_a_files_name_stays_text(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    write_png(folder / (name := '=1+1,"<script>$x.png'), tyre_ping().ping.image)
    status, _, errors = cli("detect", folder, "--out", tmp_path / "out")
    assert (status, errors.count("give --fov and --range")) == (0, 1)
    [row] = csv.DictReader((tmp_path / "out/detections.csv").read_text().splitlines())
    assert (row["frame"], row["range_m"]) == (f"'{name}", "")
    page = Page(tmp_path / "out/report.html")
    assert (name in page.text, len(page.all("script", "src"))) == (True, 1)


def test_a_cut_is_reported_and_is_no_failure(cli, tmp_path, caplog):
    [path] = ros2_bag(tmp_path / "a", numbered(10)).glob("*.mcap")
    path.write_bytes(path.read_bytes()[:50_000])
    assert cli("detect", path.parent, "--out", tmp_path / "out")[0] == 0
    assert len(lines(tmp_path / "out/detections.jsonl")) == 5
    assert "cut short" in caplog.text
    assert "cut short" in Page(tmp_path / "out/report.html").text


@pytest.mark.parametrize("verb", ["detect", "simulate"])
def test_a_kill_leaves_nothing_that_looks_complete(verb, tmp_path):
    np.save(tmp_path / "in.npy", np.ones((5000, 16, 16), np.uint8))
    (out := tmp_path / "out").mkdir()
    words = {
        "detect": [tmp_path / "in.npy", "--out", out, "--jsonl", out / "log"],
        "simulate": ["--bag", out / "bag", "--count", "5000"],
    }
    command = [Path(sys.executable).with_name("sonar-synth"), verb, *words[verb]]
    with subprocess.Popen(command) as process:
        while process.poll() is None and not list(out.rglob("*.mcap")):
            time.sleep(0.05)
        time.sleep(0.5)
        process.kill()
    assert process.returncode == -9
    assert all(".partial" in path.name for path in out.iterdir())
    assert not list(out.rglob("metadata.yaml"))


def rotated(turn, vector):
    axis = np.array([turn.x, turn.y, turn.z])
    return vector + 2 * np.cross(axis, np.cross(axis, vector) + turn.w * vector)


def in_world(topics, index):
    [mounting] = topics["/tf_static"]
    for found in topics["/sonar/ground_truth"][index].detections:
        point = found.results[0].pose.pose.position
        point = np.array([point.x, point.y, point.z])
        for each in reversed(mounting.transforms):
            point = rotated(each.transform.rotation, point)
        shift = topics["/tf"][index].transforms[0].transform.translation
        yield point[0] + shift.x, point[1] + shift.y


def test_a_synthetic_bag_is_seeded_whole_and_consistent(cli, tmp_path):
    for place, seed in (("a", 8), ("b", 8), ("c", 1)):
        words = "--bag", tmp_path / place / "run", "--count", 12, "--seed", seed
        assert cli("simulate", *words, *SMALL)[0] == 0
    a, b, c = ((tmp_path / place / "run/run.mcap").read_bytes() for place in "abc")
    assert a == b != c
    topics = messages_in(tmp_path / "a/run")
    drifts = [
        min(math.dist(one, other) for other in in_world(topics, 0)) for one in in_world(topics, 11)
    ]
    assert len(topics.pop("/tf_static")) == 1
    names = "ping", "image", "ground_truth", "ground_truth_mask", "odometry"
    assert {topic: len(each) for topic, each in topics.items()} == dict.fromkeys(
        ["/tf", *(f"/sonar/{name}" for name in names)], 12
    )
    ping = topics["/sonar/ping"][0]
    assert (ping.image.dtype, len(ping.ping_info.tx_beamwidths)) == (0, 128)

    # The vehicle moves 1.1 m, and its targets stay where they are.
    assert np.median(drifts) < 0.25


def test_a_styled_bag_keeps_its_truth(cli, tmp_path):
    for name, flags in (("plain", ()), ("styled", ("--style", StyleOptions.style))):
        assert cli("simulate", "--bag", tmp_path / name, "--count", 2, *SMALL, *flags)[0] == 0
    plain, styled = messages_in(tmp_path / "plain"), messages_in(tmp_path / "styled")
    assert styled["/sonar/ping"][1].image.data == styled["/sonar/image"][1].data
    assert styled["/sonar/image"][1].data != plain["/sonar/image"][1].data
    assert styled["/sonar/ground_truth_mask"][1].data == plain["/sonar/ground_truth_mask"][1].data
    assert any(plain["/sonar/ground_truth_mask"][1].data)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_evaluate_scores_a_synthetic_bag(cli, tmp_path, storage):
    bag, out = tmp_path / "run", tmp_path / "scores"
    assert cli("simulate", "--bag", bag, "--count", 20, "--speed", 8, "--storage", storage)[0] == 0
    assert cli("evaluate", bag, "--out", out)[0] == 0
    scores = json.loads((out / "scores.json").read_text())
    assert (scores["frames"], scores["classes"]["person"]["ap25"] > 0.7) == (20, True)
    if storage == "sqlite3":
        with open_database(bag / "run.db3") as database:
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
            assert "MSG: marine_acoustic_msgs/PingInfo" in dict(database.execute(query))[PROJECTED]


def test_evaluate_needs_a_bag_with_truth(cli, tmp_path):
    status, _, errors = cli("evaluate", ros2_bag(tmp_path / "a", numbered(1)))
    assert (status, "/ground_truth" in errors) == (1, True)


def test_reading_a_bag_imports_neither_ros_nor_torch(sonars, tmp_path):
    code = (
        "import sys; from sonar_synth_ros.cli import main; assert main(sys.argv[1:]) == 0;"
        "sys.exit(bool({'rclpy', 'sensor_msgs', 'torch', 'numba'} & sys.modules.keys()))"
    )
    words = ["detect", bag_of(tmp_path, sonars["apl"]), "--device", "cpu", "--out", tmp_path / "o"]
    subprocess.run([sys.executable, "-c", code, *words], check=True)
