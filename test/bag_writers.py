"""Real files of each recorded format."""

import sqlite3
import struct
import zlib
from contextlib import closing

import numpy as np
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from producers import ROS1, ROS2, filled, header, image
from rosbags import rosbag1, rosbag2

from sonar_synth_ros.messages.definitions import IMAGE


def numbered(count, shape=(90, 100), first=0, topic="/fls"):
    """Noisy pictures that each hold their number in the first pixel."""
    for number in range(first, first + count):
        pixels = np.random.default_rng(number).integers(1, 256, shape, np.uint8)
        pixels[0, 0] = number % 256
        yield topic, IMAGE, image(pixels, "mono8") | {"header": header(100 + number)}


def _write(writer, store, serialize, messages):
    connections = {}
    with writer:
        for index, (topic, kind, fields) in enumerate(messages):
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            time = 10**18 + index * 10**7
            writer.write(connections[topic], time, serialize(filled(store, kind, fields), kind))
    return writer.path


def ros2_bag(folder, messages, storage="mcap", compression="none"):
    writer = rosbag2.Writer(
        folder, version=8, storage_plugin=rosbag2.StoragePlugin[storage.upper()]
    )
    writer.set_compression(
        rosbag2.CompressionMode[compression.upper()], rosbag2.CompressionFormat.ZSTD
    )
    return _write(writer, ROS2, ROS2.serialize_cdr, messages)


def ros1_bag(path, messages, compression=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 40_000
    if compression:
        writer.set_compression(rosbag1.Writer.CompressionFormat[compression.upper()])
    return _write(writer, ROS1, ROS1.serialize_ros1, messages)


def bag_of(folder, producer, seconds=(100,)):
    messages = [message for each in seconds for message in producer.messages(each)]
    if producer.is_ros1:
        return ros1_bag(folder / "trial.bag", messages)
    return ros2_bag(folder / "trial", messages)


def mcap_file(path, messages, compression="none", **settings):
    """By the format's own writer."""
    with path.open("wb") as file:
        writer = McapWriter(file, 40_000, CompressionType[compression.upper()], **settings)
        writer.start("ros2")
        channels = {}
        for index, (topic, kind, fields) in enumerate(messages):
            if topic not in channels:
                text = ROS2.generate_msgdef(kind, ros_version=2)[0].encode()
                schema = writer.register_schema(kind, "ros2msg", text)
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            data = bytes(ROS2.serialize_cdr(filled(ROS2, kind, fields), kind))
            writer.add_message(channels[topic], index, data, index)
        writer.finish()
    return path


def run_sql(path, *statements):
    with closing(sqlite3.connect(path)) as database, database:
        for statement in statements:
            database.execute(*statement if isinstance(statement, tuple) else [statement])


def oculus_log(path, packets, kind):
    """With a packet that is no ping among them. Their times are 100, 101 and so on."""
    dummy = struct.pack("<HHHHHIH", 0x4F53, 0, 0, 0xFF, 0, 0, 0)
    timed = [(99, dummy), *enumerate(packets, 100)]
    if kind == "sqlite":
        columns = "entryId INTEGER PRIMARY KEY, timestamp INT, type INT, payload BLOB"
        insert = "INSERT INTO data (timestamp, type, payload) VALUES (?, 1, ?)"
        rows = ((insert, (1000 * time, packet)) for time, packet in timed)
        run_sql(path, f"CREATE TABLE data ({columns})", *rows)
        return path

    def item(kind_code, time, packet):
        packed = kind == "compressed"
        payload = struct.pack(">I", len(packet)) + zlib.compress(packet) if packed else packet
        fields = 0xAABBCCDD, 40, kind_code, 2, time, packed, len(packet), len(payload)
        return struct.pack("@IIHHdHII0d", *fields) + payload

    if kind == "packets":
        path.write_bytes(b"".join(packet for _, packet in timed))
    else:
        start = struct.pack("@II16sHHqd", 0x11223344, 48, b"Oculus", 1, 0, 0, 99)
        items = (item(10, time, packet) for time, packet in timed)
        path.write_bytes(start + item(1, 99, b"settings") + b"".join(items))
    return path


def aris_file(path, pictures, start_delay=2000, period=10):
    """48 beams, at 1500 m/s."""
    head = bytearray(1024)
    struct.pack_into("<Q4s", head, 4, 100 * 10**6, b"DDF\x05")
    bins = len(pictures[0])
    for offset, number in {436: 1, 452: period, 468: bins, 476: start_delay, 516: 1}.items():
        struct.pack_into("<I", head, offset, number)
    struct.pack_into("<f", head, 464, 1500)
    frames = b"".join(head + picture.tobytes() for picture in pictures)
    path.write_bytes(b"DDF\x05".ljust(1024, b"\0") + frames)
    return path
