"""The pings of a bag."""

from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Any

from ...errors import SonarError
from ...messages.decode.decoder import PING_TYPES, PingDecoder, header_fields
from ...messages.topics import candidates, companions, is_camera, sonar_topics
from ...settings.options import GeometryOptions
from ...sonar import Frame
from .channels import Record
from .directions import MessageParser
from .poses import BagPoses
from .reader import Bag

# A ping's geometry or pose may be recorded this many pings after it.
_MAX_WAITING = 16


def choose_topic(bag: Bag, given: str | None) -> str:
    """The given topic, or the one of a sonar's type, or the one image topic that is no camera."""
    topics, images = bag.topics, candidates(bag.topics)
    if given:
        chosen = [name for name in topics if name.strip("/") == given.strip("/")]
        problem = f"has no messages on {given}"
        if chosen and topics[chosen[0]] not in PING_TYPES:
            chosen, problem = [], f"has {topics[chosen[0]]} on {given}, which is not read"
    else:
        chosen = sonar_topics(topics) or [name for name in images if not is_camera(name, topics)]
        problem = "has several topics that may be a sonar's" if chosen else "has no sonar topic"
    if len(chosen) == 1:
        return chosen[0]
    listed = ", ".join(f"{name} ({topics[name]})" for name in images or topics)
    advice = "choose one with --topic from" if images else "it holds"
    raise SonarError(f"{bag.path} {problem}: {advice} {listed}")


def _parsed(parse: MessageParser, record: Record) -> Any:
    try:
        return parse(record)
    except SonarError as error:
        return error


def read_pings(
    bag: Bag, topic: str, options: GeometryOptions, poses: BagPoses | None = None
) -> Iterator[Frame]:
    decoder, others = PingDecoder(options), companions(topic, bag.topics)
    pose_topics = poses.topics if poses else {}
    waiting: deque[tuple[int, Record, Any]] = deque()

    def frame(index: int, record: Record, message: Any) -> Frame:
        if isinstance(message, SonarError):
            return Frame(None, name=index, received=record.time, error=str(message))
        decode = partial(decoder, record.channel.kind, message)
        read = Frame.read(index, decode, received=record.time, **header_fields(message))
        return poses.placed(read) if poses else read

    def is_ready(message: Any) -> bool:
        if isinstance(message, SonarError):
            return True
        return not (decoder.awaits(message, others.values()) or (poses and poses.awaits(message)))

    parse, count = MessageParser(), 0
    try:
        for record in bag.records([topic, *others, *pose_topics]):
            if poses and record.channel.topic in pose_topics:
                poses.note(record)
            elif record.channel.topic == topic:
                waiting.append((count, record, _parsed(parse, record)))
                count += 1
            elif not isinstance(message := _parsed(parse, record), SonarError):
                decoder.note(record.channel.kind, message)
            while waiting and (len(waiting) > _MAX_WAITING or is_ready(waiting[0][2])):
                yield frame(*waiting.popleft())
        yield from (frame(*each) for each in waiting)
        if poses:
            poses.finish()
    except (AttributeError, KeyError) as error:
        raise SonarError(f"the bag defines the type of {topic} in another way: {error}") from None
