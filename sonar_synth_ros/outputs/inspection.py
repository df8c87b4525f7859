"""What a recording holds, in words: its topics and clocks, and its pings, poses and fixes."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ..errors import SonarError
from ..messages.decode.decoder import stamp_of
from ..navigation.place import Place
from ..recordings.bags import Bag, bag_files
from ..recordings.recording import Recording
from ..sonar import FanGeometry, Frame, Ping, PlainGeometry, UnknownLayout
from .records import text_table

_CLOCK_SAMPLES = 50
_MOST_GEOMETRIES = 5


def _rate(count: int, nanoseconds: int) -> str:
    return f"{(count - 1) / nanoseconds * 1e9:.1f} Hz" if count > 1 and nanoseconds > 0 else "-"


def describe_bag(source: Path) -> Iterator[str]:
    """Yields a table of a bag's topics, with each one's stamps against the bag's own clock."""
    if not (source.exists() and bag_files(source)):
        return
    bag = Bag(source, lambda _: None)  # Reading its pings tells of any damage.
    spans: dict[str, tuple[int, int]] = {}
    offsets: defaultdict[str, list[float]] = defaultdict(list)
    tried = Counter[str]()
    for record in bag.records(bag.topics):
        topic = record.channel.topic
        spans[topic] = spans.get(topic, (record.time,))[0], record.time
        tried[topic] += 1
        if tried[topic] <= _CLOCK_SAMPLES:
            with suppress(SonarError, AttributeError, IndexError):  # Not every type has a stamp.
                message = record.message()
                stamp = stamp_of(getattr(message, "transforms", [message])[0])
                offsets[topic] += [(stamp - record.time) / 1e9] * bool(stamp)
    rows = [("topic", "type", "messages", "rate", "stamp minus bag time")]
    for topic, kind in sorted(bag.topics.items()):
        first, last = spans.get(topic, (0, 0))
        offset = f"{statistics.median(offsets[topic]):+.3f} s" if offsets[topic] else "-"
        rows.append((topic, kind, str(bag.count(topic)), _rate(tried[topic], last - first), offset))
    yield from text_table(rows)
    yield ""


def _axis_name(vector: Sequence[float]) -> str:
    index = int(np.abs(vector).argmax())
    return f"{'+' if vector[index] > 0 else '-'}{'XYZ'[index]}"


def _geometry_words(ping: Ping) -> str:
    geometry, (height, width) = ping.geometry, ping.image.shape
    size = f"{width}x{height} {ping.image.dtype.name}"
    if isinstance(geometry, UnknownLayout):
        return f"unknown layout, {size}"
    near = f"{size}, near edge at the {geometry.near}"
    if isinstance(geometry, PlainGeometry):
        return f"plain, {near}" + (
            ", {:g} to {:g} m".format(*geometry.window) if geometry.window else ""
        )
    inner, outer, first, last = geometry.sector
    distances, bearings = np.array([inner, outer]), np.array([first, last])
    corners = geometry.from_plane(distances * np.sin(bearings), distances * np.cos(bearings))
    (nearest, one_side), (farthest, other_side) = map(geometry.locate, *corners)
    ranges = "range unknown" if nearest is None else f"{nearest:.2f} to {farthest:.2f} m"
    aperture = "aperture unknown"
    if one_side is not None and other_side is not None:
        aperture = f"{abs(math.degrees(other_side - one_side)):.1f} degrees wide"
    if isinstance(geometry, FanGeometry):
        drawn = "apex at {:.0f},{:.0f}".format(*geometry.apex) + f", radius {outer:.0f}"
        return f"fan, {near}, {drawn}, {aperture}, {ranges}"
    side = "port" if first < last else "starboard"
    return f"polar, {near}, first beam to {side}, {aperture}, {ranges}"


def _fix_words(place: Place | None) -> str:
    if not (
        place and place.earth and (here := place.earth.locate(place.pose.shift, place.progress, 0))
    ):
        return "none in use"
    return (
        f"{len(place.earth)} in use; {place.world} is taken as turned "
        f"{math.degrees(place.earth.turn):.1f} degrees from east and north; the last ping is at "
        "{:.6f}, {:.6f}, within {:.1f} m".format(*here)
    )


def describe_frames(recording: Recording) -> tuple[list[str], Frame | None]:
    """Reads the recording. Returns lines about it, and an early frame that holds echoes."""
    geometries, counts = Counter[str](), Counter[str]()
    shown: Frame | None = None
    place: Place | None = None
    first_stamp = last_stamp = None
    error = ""
    for frame in recording.frames:
        counts.update(frames=1, bad=frame.ping is None, placed=frame.place is not None)
        error, place = error or frame.error or "", frame.place or place
        if frame.stamp is not None:
            first_stamp, last_stamp = (
                frame.stamp if first_stamp is None else first_stamp,
                frame.stamp,
            )
        if frame.ping:
            geometries[_geometry_words(frame.ping)] += 1
            shown = shown if shown and shown.ping and not shown.ping.is_blank else frame
    count, timing = counts["frames"], "with no stamps"
    if first_stamp is not None and last_stamp is not None:
        span = last_stamp - first_stamp
        timing = f"in {span / 1e9:.1f} s" + f", at {_rate(count, span)}" * (span > 0)
    rows = [("pings", f"{count}{f' on {recording.topic}' if recording.topic else ''}, {timing}")]
    rows += [("not read", f"{counts['bad']}, such as: {error}")] * bool(error)
    for words, number in geometries.most_common(_MOST_GEOMETRIES):
        rows.append(("geometry", words + f" ({number} pings)" * (len(geometries) > 1)))
    if shown and shown.ping:
        forward, starboard = map(_axis_name, (shown.ping.axes.forward, shown.ping.axes.starboard))
        rows.append(("frame", f"{shown.frame_id}: {forward} forward, {starboard} to starboard"))
    poses = "none"
    if place:
        poses = (
            f"{counts['placed']} pings are placed in {place.world}, over {place.progress.run:.0f} m"
        )
    return list(text_table([*rows, ("poses", poses), ("fixes", _fix_words(place))])), shown
