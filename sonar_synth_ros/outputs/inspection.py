"""Describes what a recording holds: its topics and clocks, and its pings, poses and fixes."""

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

# The offset of a topic's stamps from the bag's clock is measured on this many of its messages.
_CLOCK_SAMPLES = 50
# The most distinct geometries that are listed.
_MAX_GEOMETRIES = 5


def _rate(count: int, nanoseconds: int) -> str:
    """Formats the rate of `count` messages whose first and last are this far apart."""
    return f"{(count - 1) / nanoseconds * 1e9:.1f} Hz" if count > 1 and nanoseconds > 0 else "-"


def describe_bag(source: Path) -> Iterator[str]:
    """Yields the lines of a table of a bag's topics, or nothing if the source is not a bag.

    Each row has a topic's type, count and rate, and the offset of its stamps from the bag's clock.
    """
    if not (source.exists() and bag_files(source)):
        return
    bag = Bag(source, lambda _: None)  # Any damage is reported when the pings are read.
    spans: dict[str, tuple[int, int]] = {}
    offsets: defaultdict[str, list[float]] = defaultdict(list)
    counts = Counter[str]()
    for record in bag.records(bag.topics):
        topic = record.channel.topic
        spans[topic] = spans.get(topic, (record.time,))[0], record.time
        counts[topic] += 1
        if counts[topic] <= _CLOCK_SAMPLES:
            with suppress(SonarError, AttributeError, IndexError):  # Not every type has a stamp.
                message = record.message()
                stamp = stamp_of(getattr(message, "transforms", [message])[0])
                offsets[topic] += [(stamp - record.time) / 1e9] * bool(stamp)
    rows = [("topic", "type", "messages", "rate", "stamp minus bag time")]
    for topic, kind in sorted(bag.topics.items()):
        first, last = spans.get(topic, (0, 0))
        offset = f"{statistics.median(offsets[topic]):+.3f} s" if offsets[topic] else "-"
        rate = _rate(counts[topic], last - first)
        rows.append((topic, kind, str(bag.count(topic)), rate, offset))
    yield from text_table(rows)
    yield ""


def _axis_name(vector: Sequence[float]) -> str:
    """Returns the axis that is nearest to a vector, such as +X."""
    index = int(np.abs(vector).argmax())
    return f"{'+' if vector[index] > 0 else '-'}{'XYZ'[index]}"


def _describe_geometry(ping: Ping) -> str:
    geometry, (height, width) = ping.geometry, ping.image.shape
    size = f"{width}x{height} {ping.image.dtype.name}"
    if isinstance(geometry, UnknownLayout):
        return f"unknown layout, {size}"
    near = f"{size}, near edge at the {geometry.near}"
    if isinstance(geometry, PlainGeometry):
        window = ", {:g} to {:g} m".format(*geometry.window) if geometry.window else ""
        return f"plain, {near}{window}"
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


def _describe_fixes(place: Place | None) -> str:
    here = place and place.earth and place.earth.locate(place.pose.translation, place.progress, 0)
    if not (place and place.earth and here):
        return "none in use"
    return (
        f"{len(place.earth)} in use; {place.world} is rotated "
        f"{math.degrees(place.earth.turn):.1f} degrees from east-north-up; the last ping is at "
        "{:.6f}, {:.6f}, within {:.1f} m".format(*here)
    )


def describe_frames(recording: Recording) -> tuple[list[str], Frame | None]:
    """Reads the whole recording, and returns lines of text about it and a sample frame.

    The sample is the first frame that holds echoes, or else the last readable one, or else None.
    """
    geometries, counts = Counter[str](), Counter[str]()
    sample: Frame | None = None
    place: Place | None = None
    first_stamp = last_stamp = None
    error = ""
    for frame in recording.frames:
        counts.update(frames=1, bad=frame.ping is None, placed=frame.place is not None)
        error, place = error or frame.error or "", frame.place or place
        if frame.stamp is not None:
            first_stamp = frame.stamp if first_stamp is None else first_stamp
            last_stamp = frame.stamp
        if frame.ping:
            geometries[_describe_geometry(frame.ping)] += 1
            sample = sample if sample and sample.ping and not sample.ping.is_blank else frame
    count, timing = counts["frames"], "with no stamps"
    if first_stamp is not None and last_stamp is not None:
        span = last_stamp - first_stamp
        timing = f"in {span / 1e9:.1f} s" + f", at {_rate(count, span)}" * (span > 0)
    rows = [("pings", f"{count}{f' on {recording.topic}' if recording.topic else ''}, {timing}")]
    rows += [("not read", f"{counts['bad']}, such as: {error}")] * bool(error)
    for text, number in geometries.most_common(_MAX_GEOMETRIES):
        rows.append(("geometry", text + f" ({number} pings)" * (len(geometries) > 1)))
    if sample and sample.ping:
        forward, starboard = map(_axis_name, (sample.ping.axes.forward, sample.ping.axes.starboard))
        rows.append(("frame", f"{sample.frame_id}: {forward} forward, {starboard} to starboard"))
    poses = "none"
    if place:
        distance = place.progress.run
        poses = f"{counts['placed']} pings are placed in {place.world}, over {distance:.0f} m"
    return list(text_table([*rows, ("poses", poses), ("fixes", _describe_fixes(place))])), sample
