"""Implements `sonar-synth play`."""

import logging
import os
from argparse import Namespace

from ..errors import SonarError
from ..nodes.loopback import loopback_settings
from ..nodes.messages import installed_class
from ..nodes.player import PlayerNode
from ..nodes.running import spin
from ..recordings.playlist import Playlist
from ..settings.options import PlayOptions
from ..settings.presets import preset_topic
from .flags import given

_log = logging.getLogger(__name__)


def run(args: Namespace) -> None:
    """Publishes a recording to ROS 2, on loopback unless `--network` is given."""
    if not os.environ.get("AMENT_PREFIX_PATH"):
        raise SonarError("play needs ROS 2: source it, or run this through scripts/with-ros")
    options = PlayOptions(**given(args, PlayOptions))
    topic = options.topic or preset_topic(args.sonar)
    playlist = Playlist(args.input, topic, lambda kind: bool(installed_class(kind)))
    if args.print_topic:
        return print(playlist.ping_topic)
    if playlist.skipped:
        _log.warning("not played, for want of a type or name: %s", ", ".join(playlist.skipped))
    if not options.network:
        os.environ.update(loopback_settings())
    reach = "to the network" if options.network else "on loopback"
    kind = playlist.topics[playlist.ping_topic]
    print(f"playing {playlist.ping_topic} ({kind}) {reach}", flush=True)
    spin(lambda: PlayerNode(playlist, options))
