"""Each way to install that the manual gives, into a new environment outside the checkout."""

import json
import os
import subprocess
import sys

import pytest
from pages import section, steps
from support import ROOT, copy_of_checkout, tyre_ping

from sonar_synth_ros.sonar.pictures import write_png

EXTRAS = {"torch", "numba", "trimesh", "matplotlib"}
PYTHON = os.path.realpath(sys.executable)
# Nothing of the checkout's own environment, or of ROS.
KEPT = {k: v for k, v in os.environ.items() if not k.startswith(("AMENT", "PYTHON", "VIRTUAL"))}
CLEAN = KEPT | {"PATH": os.defpath, "PIP_NO_COMPILE": "0"}


def run(folder, *lines, status=0):
    script = "\n".join(lines).replace("python3 ", f"{PYTHON} ")
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=CLEAN, capture_output=True, text=True
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture
def folder(tmp_path):
    write_png(tmp_path / "ping.png", tyre_ping().ping.image)
    return tmp_path


def check_main_job(folder, activate, command, prefix):
    where = "import sonar_synth_ros as s; print(s.Detector(model='accurate').model.folder)"
    lines = f"{command} detect ping.png --jsonl found", f'python -c "{where}"'
    assert f"{prefix}/share/sonar_synth_ros/models" in run(folder, activate, *lines)
    assert json.loads((folder / "found").read_text())["detections"][0]["label"] == "tyre"
    (folder / "found").unlink()


def test_pip_installs_only_what_detection_needs_by_each_route(folder):
    source = copy_of_checkout(folder / "sonar_synth_ros")
    git = "git -c user.name=test -c user.email=test@example.org"
    run(source, "git init", "git add .", f"{git} commit -m test")
    create, *routes = (step.text for step in steps(section("install.md", "With pip")))
    assert len(routes) == 3
    run(folder, create)
    activate = "source venv/bin/activate"
    for route in routes:
        run(folder, activate, "pip uninstall --yes sonar_synth_ros", route)
        check_main_job(folder, activate, "sonar-synth", "venv")
    installed = json.loads(
        run(folder, activate, "pip list --format json --disable-pip-version-check")
    )
    assert not EXTRAS & {each["name"].lower() for each in installed}
    run(folder, activate, "sonar-synth stylize ping.png --out styled")
    for verb, extra in (("simulate --out set", "[sim]"), ("export", "[train]")):
        told = run(folder, activate, f"sonar-synth {verb}", status=1)
        assert (extra in told, told.count("\n")) == (True, 1)


def test_colcon_names_the_fix_for_a_wrong_python_and_works_by_the_readme(folder):
    copy_of_checkout(folder / "src/sonar_synth_ros")
    lines = [step.text for step in steps(section("README.md", "On a vehicle"))]
    # These need ROS from apt, which would bring colcon. `test_installed.py` runs the launch files.
    of_ros = "source /opt/ros", "rosdep", "ros2 launch"
    create, install, build, source = (line for line in lines if not line.startswith(of_ros))
    program = "install/sonar_synth_ros/lib/sonar_synth_ros/sonar-synth"

    colcon = "venv/bin/pip install colcon-bash colcon-package-selection colcon-ros"
    run(folder, create.replace(" --system-site-packages", ""), colcon, build)
    told = run(folder, source, f"{program} detect ping.png", status=1)
    assert f"{folder}/venv/bin/python" in told
    assert ("python -m colcon build" in told, told.count("\n")) == (True, 1)

    # Other nodes run under the shell's own Python, which must not see pip's NumPy.
    shell = run(folder, install, build, source, 'echo "paths: $PATH $PYTHONPATH"')
    assert "venv" not in shell.partition("paths: ")[2]
    for flag, prefix in (("", "install/sonar_synth_ros"), ("--symlink-install", None)):
        run(folder, "rm -r build install", f"{build} {flag}")
        if prefix:
            check_main_job(folder, f"source venv/bin/activate; {source}", program, prefix)
        else:
            assert "tyre" in run(folder, source, f"{program} detect ping.png")


def test_a_python_with_no_library_at_all_names_itself_and_the_fix():
    code = "import sys; from sonar_synth_ros.cli import main; sys.exit(main(['detect', '.']))"
    done = subprocess.run([sys.executable, "-S", "-E", "-c", code], cwd=ROOT, capture_output=True)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert f"{sys.executable} -m pip install".encode() in done.stderr
