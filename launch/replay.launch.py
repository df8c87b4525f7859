"""Plays a recording into the detector, in the recording's time and on loopback."""

import os
import subprocess

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    OpaqueFunction,
    SetEnvironmentVariable,
    Shutdown,
    TimerAction,
)
from launch_ros.substitutions import ExecutableInPackage

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.nodes.launching import NAMESPACE, configured_node, declare_arguments
from sonar_synth_ros.nodes.loopback import loopback_settings
from sonar_synth_ros.settings.options import DetectorNodeOptions, PlayOptions

_PLAY_OPTIONS = [each for each in PlayOptions.declared() if each.name not in ("topic", "wait")]
# The seconds that the detector is allowed to start in, and to process the last ping in.
_START_UP, _LAST_PING = 120, 1.0


def _start(context: LaunchContext) -> list[Action]:
    """Returns the actions that start the detector and the player, and stop both when one ends."""
    given = context.launch_configurations
    play = PlayOptions(**{each.name: given[each.name] for each in _PLAY_OPTIONS})
    program = ExecutableInPackage("sonar-synth", "sonar_synth_ros").perform(context)
    command = [program, "play", os.path.abspath(os.path.expanduser(given["input"]))]
    command += [f"--{name}={given[name]}" for name in ("topic", "sonar") if given[name]]
    asked = subprocess.run([*command, "--print-topic"], capture_output=True, text=True)
    if asked.returncode:
        raise SonarError(asked.stderr.strip())
    command += [f"--rate={play.rate}", f"--wait={_START_UP}"]
    command += ["--loop"] * play.loop + ["--network"] * play.network
    settings = {} if play.network else loopback_settings()
    detector = {**given, "topic": asked.stdout.strip(), "use_sim_time": "true"}
    end = TimerAction(period=_LAST_PING, actions=[Shutdown(reason="the recording has ended")])
    return [
        *(SetEnvironmentVariable(name, value) for name, value in settings.items()),
        configured_node("detector_node", DetectorNodeOptions, detector, on_exit=Shutdown()),
        ExecuteProcess(cmd=command, name="play", output="screen", on_exit=[end]),
    ]


def generate_launch_description() -> LaunchDescription:
    """Returns the replay's description, with the arguments of the player and the detector."""
    return LaunchDescription(
        [
            DeclareLaunchArgument("input", description="a bag, or any other recording"),
            *declare_arguments([*_PLAY_OPTIONS, *DetectorNodeOptions.declared(), NAMESPACE]),
            OpaqueFunction(function=_start),
        ]
    )
