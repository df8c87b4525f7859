"""No flag is ignored, no output is half written, and no worker is left behind."""

import json
import os
import re
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import cv2
import psutil
import pytest
import trimesh
from support import need, tyre_ping

from sonar_synth_ros.cli.adapt import _recipe as adapt_recipe
from sonar_synth_ros.cli.parser import build_parser
from sonar_synth_ros.settings.options import GeometryOptions
from sonar_synth_ros.sonar.pictures import write_png
from sonar_synth_ros.training.detector.recipe import DetectorRecipe
from sonar_synth_ros.training.detector.trainer import DetectorTask, initial_network
from sonar_synth_ros.training.loop import Machine

PROGRAM = Path(sys.executable).with_name("sonar-synth")
SMALL = "--beams", 64, "--bins", 96


@pytest.fixture
def ping(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_png(tmp_path / "ping.png", tyre_ping().ping.image)
    return "ping.png"


def parsed(*words):
    return build_parser().parse_args(list(map(str, words)))


def test_an_option_given_with_its_defaults_value_beats_a_preset():
    assert GeometryOptions(sonar="holoocean").first_beam == "starboard"
    options = GeometryOptions(sonar="holoocean", first_beam="port", layout="auto", near="")
    assert (options.first_beam, options.layout, options.near) == ("port", "auto", "top")


def test_an_adapt_recipe_changes_only_what_it_names(ping):
    Path("mine.yaml").write_text("steps: 7\nsimulation: {wall_share: 0}")
    flags = "adapt", "--recording", ping, "--target", "tyre", "--out", "m"
    usual, mine = (adapt_recipe(parsed(*flags, *more)) for more in ((), ("--recipe", "mine.yaml")))
    assert mine == usual.changed(steps=7, simulation=usual.simulation.changed(wall_share=0))


@pytest.mark.parametrize(("given", "decay"), [({}, 0), ({"weight_decay": 0.001}, 0.001)])
def test_adam_takes_no_weight_decay_from_muon(given, decay):
    recipe = DetectorRecipe(optimiser="adam", preset="paper", **given)
    task = DetectorTask(recipe, Machine("cpu", 0, 60), initial_network(recipe, ["object"]), None)
    assert [part.defaults["weight_decay"] for part in task.optimisers[0].parts] == [decay]


def test_a_second_model_is_refused_and_negative_numbers_are_not(capsys):
    with pytest.raises(SystemExit):
        parsed("evaluate", "set", "--model", "fast", "--model", "accurate")
    assert "--model is given twice" in capsys.readouterr().err
    assert parsed("simulate", "--bag", "b", "--origin", "-33.9,-70.6").origin == "-33.9,-70.6"
    assert parsed("detect", "b", "--mounting", "-.5,0,0,0,0,0").mounting == "-.5,0,0,0,0,0"


def test_the_version_is_printed(capsys):
    with pytest.raises(SystemExit) as stop:
        parsed("--version")
    assert (stop.value.code, capsys.readouterr().out[:14]) == (0, "sonar-synth 0.")


def test_a_previews_folder_takes_other_flags(cli, ping):
    for target in ("boat", "tyre"):
        assert (
            cli("adapt", "--recording", ping, "--target", target, "--preview", "--out", "m")[0] == 0
        )
    assert "targets: [tyre]" in Path("m/recipe.yaml").read_text()


def test_a_large_target_appears_or_is_refused(cli, ping):
    trimesh.creation.box((7, 3, 2)).export("barge.stl")
    flags = "simulate", "--target", "barge=barge.stl", "--count", 12, *SMALL
    assert cli(*flags, "--out", "set", "--range", 0.5, 10, "--fov", 90)[0] == 0
    assert len(json.loads(Path("set/annotations.json").read_text())["annotations"]) >= 8
    status, _, errors = cli(*flags, "--bag", "bag", "--range", 0.5, 5)
    assert (status, "barge is 7 m long, and the range spans 4.5 m" in errors) == (1, True)


def test_a_class_that_never_shows_is_named(cli, ping, caplog):
    Path("empty.yaml").write_text("empty_share: 1")
    assert cli("simulate", "--out", "set", "--config", "empty.yaml", "--count", 2, *SMALL)[0] == 0
    assert "no person or tyre shows" in caplog.text


@pytest.mark.parametrize("name", ["trial/tracks.csv", "trial/../trial/bag/x", "trial"])
def test_jsonl_cannot_name_what_out_writes(cli, ping, name):
    status, _, errors = cli("detect", ping, "--out", "trial", "--jsonl", name)
    assert (status, "--out writes" in errors, Path("trial").exists()) == (1, True, False)


def test_a_bag_onto_an_empty_file_is_refused_at_once(cli, ping):
    Path("bag").touch()
    status, _, errors = cli("simulate", "--bag", "bag", "--count", 10**6)
    assert (status, "is a file" in errors) == (1, True)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_simulate(tmp_path, number):
    need(len(os.sched_getaffinity(0)) > 1, "two cores, or simulate starts no workers")
    with subprocess.Popen([PROGRAM, "simulate", "--out", tmp_path, "--count", "99999"]) as process:
        while not any(tmp_path.glob("images/*")):
            assert process.poll() is None
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(number)
    assert len(workers) >= 2
    _, alive = psutil.wait_procs(workers, 20)
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in alive)


def with_little_room(size, *words):
    """Returns the last line of errors of a command whose files cannot grow past `size` bytes."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    done = subprocess.run(
        [PROGRAM, *map(str, words)], capture_output=True, text=True, preexec_fn=limit
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr.splitlines()[-1]


def test_a_full_disk_is_one_error_and_training_can_start_again(cli, ping):
    Path("small.yaml").write_text("canvas: [96, 96]\ncrop: [96, 96]\ntest_scenes: 0")
    words = "train", "detector", "--recipe", "small.yaml", "--out", "m", "--workers", 0
    words += "--start-from", "fast", "--steps", 0
    assert "recipe.yaml could not be written" in with_little_room(100, *words)
    assert "weights.safetensors could not be written" in with_little_room(10**6, *words)
    assert [path.name for path in Path("m").iterdir()] == ["recipe.yaml"]
    assert cli(*words)[0] == 0


def test_a_bag_or_video_that_cannot_be_written_is_an_error(cli, ping):
    words = "simulate", "--bag", "a", "--storage", "sqlite3", "--count", 60, *SMALL
    assert "could not be written" in with_little_room(200_000, *words)
    video = cv2.VideoWriter("in.avi", cv2.VideoWriter.fourcc(*"MJPG"), 10, (256, 400), False)
    for number in range(24):
        video.write(tyre_ping().ping.image[:: 1 - 2 * (number % 2)].copy())
    video.release()
    error = with_little_room(150_000, "detect", "in.avi", "--out", "trial")
    assert re.search("the video .* could not be written", error)
    assert not Path("trial/video.mp4").exists()


def test_inspect_tells_of_topics_geometry_poses_and_fixes(cli, ping):
    assert cli("simulate", "--bag", "dive", "--count", 11, "--origin", "-33.9,151", *SMALL)[0] == 0
    for _ in range(2):
        status, printed, _ = cli("inspect", "dive")
    words = " ".join(printed.split())
    assert status == 0
    for part in (
        "/sonar/odometry nav_msgs/msg/Odometry 11 10.0 Hz +0.000 s",
        "polar, 64x96 uint8, near edge at the top, first beam to port",
        "90.0 degrees wide, 0.50 to 10.00 m",
        "+Z forward, -Y to starboard",
        "11 pings are placed in odom",
        "-33.900000, 151.0000",
    ):
        assert part in words
    assert [cv2.imread(name).std() > 10 for name in ("inspect.png", "inspect-2.png")] == [True] * 2
    assert "give --fov and --range" in cli("inspect", ping)[1]


@pytest.mark.parametrize(
    "words",
    [["person,tyre"], ["person", "tyre"], ["person,", "tyre"], ["person", "--classes", "tyre"]],
)
def test_evaluate_takes_classes_with_commas_as_detect_does(words):
    args = build_parser().parse_args(["evaluate", "set", "--classes", *words])
    assert args.classes == ["person", "tyre"]
