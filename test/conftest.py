import os
import random
from pathlib import Path

import pytest
from hypothesis import settings
from support import need

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Tests run two at a time, and threads that spin would take the other's core.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# DDS stays on loopback, in a domain of this process's own.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
_run = random.Random(os.environ.get("PYTEST_XDIST_TESTRUNUID")).randrange(70)
_worker = int(os.environ.get("PYTEST_XDIST_WORKER", "0").removeprefix("gw"))
os.environ["ROS_DOMAIN_ID"] = str(30 + (_run + _worker) % 70)
if os.environ.get("ROS_DISTRO") == "humble":
    os.environ["ROS_LOCALHOST_ONLY"] = "1"


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("SONAR_DATA")
    need(folder and Path(folder).is_dir(), "SONAR_DATA, the folder of real sonar sets")
    return Path(folder)


@pytest.fixture
def cli(capsys):
    """Runs `sonar-synth`, and returns its status, output and errors."""
    from sonar_synth_ros.cli import main

    def run(*words):
        status = main(list(map(str, words)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def detector():
    from sonar_synth_ros.detect import Detector

    return Detector()
