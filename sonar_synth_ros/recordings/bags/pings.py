"""Chooses a bag's sonar topic, and reads its pings as frames."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

from ...errors import SonarError
from ...messages.decode.decoder import PING_TYPES, PingDecoder, header_fields
from ...messages.topics import candidates, info_topics, is_camera, sonar_topics
from ...settings.options import GeometryOptions
from ...sonar import Frame
from .channels import Record
from .directions import MessageParser
from .poses import BagPoses
from .reader import Bag

# A ping's geometry or pose may be recorded up to this many pings after it.
_MAX_WAITING = 16


def choose_topic(bag: Bag, requested: str | None) -> str:
    """Returns the topic to read pings from.

    That is the requested topic, or else the only one of a sonar's type, or else the only image
    topic that is not a camera's. Without exactly one, it raises `SonarError` and lists the choices.
    """
    topics, images = bag.topics, candidates(bag.topics)
    if requested:
        chosen = [name for name in topics if name.strip("/") == requested.strip("/")]
        problem = f"has no messages on {requested}"
        if chosen and topics[chosen[0]] not in PING_TYPES:
            chosen, problem = [], f"has {topics[chosen[0]]} on {requested}, which is not read"
    else:
        chosen = sonar_topics(topics) or [name for name in images if not is_camera(name, topics)]
        problem = "has several topics that may be a sonar's" if chosen else "has no sonar topic"
    if len(chosen) == 1:
        return chosen[0]
    listed = ", ".join(f"{name} ({topics[name]})" for name in images or topics)
    advice = "choose one with --topic from" if images else "it holds"
    raise SonarError(f"{bag.path} {problem}: {advice} {listed}")


def _message_or_error(parse: MessageParser, record: Record) -> Any:
    try:
        return parse(record)
    except SonarError as error:
        return error


def read_pings(
    bag: Bag, topic: str, options: GeometryOptions, poses: BagPoses | None = None
) -> Iterator[Frame]:
    """Yields a frame for each message on `topic`, with its pose if `poses` is given.

    A ping is held back until its geometry and pose have been read, since those may be recorded
    after it. A message that cannot be decoded gives a frame with an error.
    """
    decoder, infos = PingDecoder(options), info_topics(topic, bag.topics)
    pose_topics = poses.topics if poses else {}
    waiting: deque[tuple[int, Record, Any]] = deque()

    def frame(index: int, record: Record, message: Any) -> Frame:
        if isinstance(message, SonarError):
            return Frame(None, name=index, received=record.time, error=str(message))
        decode = partial(decoder, record.channel.kind, message)
        read = Frame.read(index, decode, received=record.time, **header_fields(message))
        return poses.with_pose(read) if poses else read

    def is_ready(message: Any) -> bool:
        if isinstance(message, SonarError):
            return True
        return not (decoder.awaits(message, infos.values()) or (poses and poses.awaits(message)))

    parse, count = MessageParser(), 0
    try:
        for record in bag.records([topic, *infos, *pose_topics]):
            if poses and record.channel.topic in pose_topics:
                poses.add(record)
            elif record.channel.topic == topic:
                waiting.append((count, record, _message_or_error(parse, record)))
                count += 1
            elif not isinstance(message := _message_or_error(parse, record), SonarError):
                decoder.note(record.channel.kind, message)
            while waiting and (len(waiting) > _MAX_WAITING or is_ready(waiting[0][2])):
                yield frame(*waiting.popleft())
        yield from (frame(*each) for each in waiting)
        if poses:
            poses.finish()
    except (AttributeError, KeyError) as error:
        raise SonarError(f"the bag defines the type of {topic} in another way: {error}") from None
