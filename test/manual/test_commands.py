"""Runs the manual's commands and code, each page in order, in a folder of its own.

Training takes two steps and simulation makes a few pings. `test_install.py` runs the commands that
install.
"""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import cv2
import producers as wire
import pytest
import trimesh
from bag_writers import bag_of
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from pages import PAGES, section, steps
from ros_support import Rig, launch_command
from support import ROOT, need, tyre_ping

from sonar_synth_ros import read_frames
from sonar_synth_ros.cli import main
from sonar_synth_ros.cli.parser import build_parser
from sonar_synth_ros.system.reading import read_yaml
from sonar_synth_ros.system.writing import write_yaml

INSTALLING = {"install.md": ["With pip"], "README.md": ["On a vehicle"]}
MOST = {"--count": 12, "--pings": 4, "--steps": 2, "--batch": 2}
SMALL = {"steps": 2, "batch": 2, "pings": 4}
SMALL_DETECTOR = {"finishing_batch": 2, "test_scenes": 2, "int8": False, "canvas": [128, 192]}
SMALL_BENCH = "--sizes", "64x32", "--frames", "2", "--rounds", "1"
READY = {
    "detect.launch.py": "model .+ finds",
    "stylize.launch.py": r"style \S+, on",
    "simulate.launch.py": "/sonar/ground_truth",
    "holoocean.launch.py": "/sonar/ping",
}


@pytest.fixture(scope="module")
def desk(tmp_path_factory, data):
    """The files that the pages speak of as the reader's own."""
    folder = tmp_path_factory.mktemp("desk")
    flags = "--count", "6", "--beams", "128", "--bins", "256"
    assert not main(["simulate", "--bag", str(folder / "dive_03"), *flags])
    trimesh.creation.icosphere(1, 0.4).export(folder / "mine.stl")
    images = [frame.ping.image for frame in read_frames(folder / "dive_03")]
    for name in ("frames", "pool", "river"):
        (folder / name).mkdir()
        for index, image in enumerate(images[:2]):
            cv2.imwrite(str(folder / name / f"{index}.png"), image)
    cv2.imwrite(str(folder / "ping.png"), tyre_ping().ping.image)
    video = cv2.VideoWriter(
        str(folder / "screen.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 10, (640, 432)
    )
    video.write(wire.fan(wire.spot(), cv2.COLORMAP_HOT)[1:])
    video.release()
    bag_of(folder, wire.UWSIM).rename(folder / "uwsim.bag")
    links = {"dive.aris": "raw_logs/aris/sample.aris", "lake.aris": "raw_logs/aris/sample.aris"}
    links |= {"frames.npz": "holoocean/frames.npz", "my_scenario.json": "holoocean/Config.json"}
    for name, source in links.items():
        (folder / name).symlink_to(data / source)
    for part in ("train", "val"):
        (labelled := folder / "labelled" / part).mkdir(parents=True)
        boxes = sorted((data / "aris_tank" / part / "boxes").iterdir())
        for path in [path for path in boxes if ">Bottle<" in path.read_text()][:4]:
            shutil.copy(path, labelled)
            shutil.copy(data / "aris_tank" / part / "images" / f"{path.stem}.png", labelled)
    return folder


def small_recipe(args):
    kind = getattr(args, "what", "adapt")
    name = args.recipe or ("default" if kind == "adapt" else None)
    values = read_yaml(ROOT / f"config/recipes/{kind}/{name}.yaml") if name else {}
    values |= SMALL | (SMALL_DETECTOR if kind in ("adapt", "detector") else {})
    values |= {"adapt": {"rounds": 2, "pings": None}, "stylebank": {"centred_crops": 2}}.get(
        kind, {}
    )
    write_yaml(path := Path(f"small-{kind}-{name}.yaml"), values)
    return path


def shortened(words):
    args = build_parser().parse_args(words)
    for flag, most in MOST.items():
        if getattr(args, flag[2:], None):
            words = [*words, flag, str(most)]
    if args.verb in ("train", "adapt"):
        return [*words, "--recipe", str(small_recipe(args)), "--workers", "0"]
    return [*words, *SMALL_BENCH] if args.verb == "bench" else words


class Reader:
    """Does what a page says. What it launches runs until it launches the next thing."""

    def __init__(self, rig):
        self.rig, self.running, self.names = rig, None, {}

    def stop(self):
        if self.running:
            assert self.rig.stop(self.running) == 0, self.rig.log
        self.running = None

    def start(self, command, sign):
        self.stop()
        rig, seen = self.rig, len(self.rig.log)
        self.running = process = rig.run(command)

        def is_ready():
            assert process.poll() is None, rig.log
            return (
                rig.node.count_publishers(sign)
                if sign[0] == "/"
                else re.search(sign, rig.log[seen:])
            )

        rig.wait(is_ready, 120)

    def finish(self, command):
        assert self.rig.run(command).wait(240) == 0, self.rig.log

    def launch(self, name, arguments):
        if name == "holoocean.launch.py":  # Its client cannot be installed without an account.
            arguments = [*arguments, "replay:=frames.npz"]
        if name == "replay.launch.py":
            self.stop()
            self.finish(launch_command(name, *arguments))
        else:
            self.start(launch_command(name, *arguments), READY[name])

    def shell(self, line):
        if line.startswith(("export ", "rviz2 ")):  # Each names a file of ours.
            [path] = re.findall(r"\$\(.*", line)
            return self.finish(["bash", "-c", f"test -f {path}"])
        match shlex.split(os.path.expandvars(line.replace("$PWD", os.getcwd()))):
            case ["sonar-synth", "play", *rest]:
                self.start(["sonar-synth", "play", *rest], "playing")
            case ["sonar-synth" | ".venv/bin/sonar-synth", *rest]:
                assert main(shortened(rest)) == 0
            case ["torchrun", *rest]:
                at = rest.index("sonar-synth") + 1
                local = (
                    "--master-addr",
                    "127.0.0.1",
                    "--master-port",
                    str(20000 + os.getpid() % 9000),
                )
                self.finish(["torchrun", *local, *rest[:at], *shortened(rest[at:])])
            case ["ros2", "launch", "sonar_synth_ros", name, *arguments]:
                self.launch(name, arguments)
            case ["scripts/with-ros", "detector_node", *rest]:
                self.start(
                    [ROOT / "scripts/with-ros", "detector_node", *rest], READY["detect.launch.py"]
                )
            case ["ros2", "param", "set", *rest]:
                seen = len(self.rig.log)
                self.finish(["ros2", "param", "set", "--no-daemon", "--spin-time", "4", *rest])
                assert "Set parameter successful" in self.rig.log[seen:]
            case ["ros2", "lifecycle", "set", node, label]:  # The embedded ROS lacks this verb.
                transition = Transition(label=label)
                assert self.rig.call(
                    ChangeState, f"{node}/change_state", transition=transition
                ).success
            case ["make", target]:  # CI itself runs these, or tests of their own do.
                self.finish(["make", "--dry-run", "-C", ROOT, target])
            case [".venv/bin/python", script, *rest]:  # A study takes an hour.
                self.finish([sys.executable, ROOT / script, *rest, "--help"])
            case _:
                pytest.fail(f"no test runs this command: {line}")

    def follow(self, step):
        if step.language == "bash":
            self.shell(step.text)
        elif step.language == "python":
            exec(step.text, self.names)
        elif named := re.match(r"# (\S+\.yaml)\n", step.text):
            Path(named[1]).write_text(step.text)


def steps_of(page):
    text = section(page)
    for heading in INSTALLING.get(page, ()):
        text = text.replace(section(page, heading), "")
    return list(steps(text))


@pytest.mark.parametrize("page", [page for page in PAGES if steps_of(page)])
def test_a_page_can_be_followed(page, desk, tmp_path, monkeypatch):
    need(shutil.which("ros2"), "the ros2 command: set SONAR_LAUNCH_TOOLS=1")
    shutil.copytree(desk, folder := tmp_path / "my déjà vu", symlinks=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    with Rig(tmp_path) as rig:
        reader = Reader(rig)
        for step in steps_of(page):
            print(step.text)
            reader.follow(step)
        reader.stop()
        assert "Traceback" not in rig.log
    assert not list(folder.rglob("*.partial*"))
