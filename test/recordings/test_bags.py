import shutil
import sqlite3
from contextlib import closing

import numpy as np
import producers as wire
import pytest
from bag_writers import mcap_file, numbered, ros1_bag, ros2_bag, run_sql
from mcap.writer import IndexType
from producers import ROS2, brightest, filled, spot

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.messages.definitions import ARIS_INFO, CAMERA_INFO, IMAGE, PROJECTED
from sonar_synth_ros.messages.typestore import recorded_types
from sonar_synth_ros.recordings.formats import open_recording
from sonar_synth_ros.settings.options import GeometryOptions

COUNT = 30
WRITERS = {
    "mcap": lambda to, sent: mcap_file(to / "a.mcap", sent),
    "mcap, lz4": lambda to, sent: mcap_file(to / "a.mcap", sent, "lz4"),
    "mcap, zstd": lambda to, sent: mcap_file(to / "a.mcap", sent, "zstd"),
    "mcap, no chunks": lambda to, sent: mcap_file(to / "a.mcap", sent, use_chunking=False),
    "mcap, no message index": lambda to, sent: mcap_file(
        to / "a.mcap", sent, index_types=IndexType.CHUNK
    ),
    "sqlite": lambda to, sent: ros2_bag(to / "a", sent, "sqlite3") / "a.db3",
    "sqlite, zstd messages": lambda to, sent: (
        ros2_bag(to / "a", sent, "sqlite3", "message") / "a.db3"
    ),
    "mcap, zstd file": lambda to, sent: ros2_bag(to / "a", sent, "mcap", "file") / "a.mcap.zstd",
    "ros1": lambda to, sent: ros1_bag(to / "a.bag", sent),
    "ros1, bz2": lambda to, sent: ros1_bag(to / "a.bag", sent, "bz2"),
    "ros1, lz4": lambda to, sent: ros1_bag(to / "a.bag", sent, "lz4"),
}
SENT = [fields["data"].tobytes() for _, _, fields in numbered(COUNT)]


def read(source, topic=None):
    recording = open_recording(source, GeometryOptions(layout="polar"), topic)
    return [frame.ping.image.tobytes() for frame in recording.frames], recording.notes


@pytest.mark.parametrize("kind", WRITERS)
def test_a_whole_bag_gives_every_ping(kind, tmp_path):
    path = WRITERS[kind](tmp_path, numbered(COUNT))
    before = sorted(tmp_path.rglob("*"))
    assert read(path) == (SENT, [])
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("tail", ["lost", "zeroed"])
@pytest.mark.parametrize("kind", WRITERS)
def test_a_cut_bag_gives_every_whole_ping_and_says_so(kind, tail, tmp_path):
    path = WRITERS[kind](tmp_path, numbered(COUNT))
    whole = path.read_bytes()
    for share in (0.55, 0.71, 0.83, 0.95):
        block = 1 if tail == "lost" else 4096
        kept = whole[: int(share * len(whole)) // block * block]
        path.write_bytes(kept if tail == "lost" else kept.ljust(len(whole), b"\0"))
        pings, notes = read(path)
        assert pings == SENT[: len(pings)]
        assert "cut short" in notes[0]
        if "," not in kind or "no " in kind:
            # SQLite writes a row's first bytes after its others.
            ends = [whole.find(each[-64:]) + 64 for each in SENT]
            starts = [
                whole.find(each[:64]) // 4096 * 4096 + 4096 * (kind == "sqlite") for each in SENT
            ]
            assert len(pings) == sum(
                max(pair) <= len(kept) for pair in zip(starts, ends, strict=True)
            )
        else:  # A compressed block is whole or lost.
            assert len(pings) >= share * COUNT - (16 if "file" in kind else 8)


def test_a_cut_database_whose_tree_is_lost(tmp_path):
    path = ros2_bag(tmp_path / "a", numbered(1200, (50, 60)), "sqlite3") / "a.db3"
    sent, _ = read(path)
    path.write_bytes(path.read_bytes()[: 300 * 4096])
    pings, _ = read(path)
    assert len(pings) > 280
    assert pings == sent[: len(pings)]


def test_pings_still_in_the_write_ahead_log_are_read(tmp_path):
    path = ros2_bag(tmp_path / "a", numbered(1), "sqlite3") / "a.db3"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        [_, (_, kind, fields)] = numbered(2)
        data = bytes(ROS2.serialize_cdr(filled(ROS2, kind, fields), kind))
        database.execute("INSERT INTO messages VALUES (2, 1, ?, ?)", (2 * 10**18, data))
        database.commit()
        shutil.copytree(path.parent, tmp_path / "crashed", ignore=shutil.ignore_patterns("*.yaml"))
    pings, [note] = read(tmp_path / "crashed")
    assert (pings, "cut short" in note) == (SENT[:2], True)


def test_a_split_bag_is_read_in_order_and_a_missing_part_is_named(tmp_path):
    folder = tmp_path / "trial #2?"
    folder.mkdir()
    for part in range(12):
        made = ros2_bag(tmp_path / f"trial_{part}", numbered(2, first=2 * part), "sqlite3")
        shutil.move(made / f"trial_{part}.db3", folder)
    listed = "".join(f"    - trial_{part}.db3\n" for part in range(12))
    (folder / "metadata.yaml").write_text(f"info:\n  relative_file_paths:\n{listed}")
    assert read(folder) == read(folder / "metadata.yaml") == (SENT[:24], [])
    (folder / "trial_1.db3").unlink()
    pings, [note] = read(folder)
    assert (pings, "trial_1.db3" in note) == (SENT[:2] + SENT[4:24], True)


def test_a_bag_without_definitions_decodes_and_lists_what_it_skips(tmp_path):
    messages = [("/ping", PROJECTED, wire.apl(spot())), ("/dvl", "std_msgs/msg/Int8", {})]
    folder = ros2_bag(tmp_path / "a", messages, "sqlite3")
    rename = "UPDATE topics SET type = 'acme/msg/Dvl' WHERE name = '/dvl'"
    run_sql(folder / "a.db3", "DROP TABLE message_definitions", rename)
    recording = open_recording(folder, GeometryOptions())
    assert brightest(next(recording.frames).ping)[0] == pytest.approx(4, abs=0.02)
    assert recording.other_topics == ["/dvl"]


def test_a_damaged_message_is_a_bad_frame_among_good_ones(tmp_path):
    folder = ros2_bag(tmp_path / "a", numbered(3), "sqlite3")
    run_sql(folder / "a.db3", "UPDATE messages SET data = substr(data, 1, 99) WHERE id = 2")
    frames = open_recording(folder, GeometryOptions()).frames
    assert [(each.name, each.ping is None) for each in frames] == [(0, 0), (1, 1), (2, 0)]


def test_a_types_name_is_never_run_as_code():
    with pytest.raises(SonarError, match="not a message type"):
        recorded_types("a/msg/B: pass\nraise SystemExit\nclass C", "int8 x")


def test_a_definition_in_idl():
    idl = "module acme { module msg { struct Dvl { int32 speed; }; }; };"
    store = recorded_types("acme/msg/Dvl", f"{'=' * 80}\nIDL: acme/msg/Dvl\n{idl}")
    assert store.deserialize_cdr(b"\0\1\0\0\7\0\0\0", "acme/msg/Dvl").speed == 7


@pytest.mark.parametrize(
    ("topics", "outcome"),
    [
        ({"/a": PROJECTED, "/b": IMAGE}, "/a"),
        ({"/fls": IMAGE, "/camera/image_raw": IMAGE, "/sonar/cfar_mask": IMAGE}, "/fls"),
        ({"/fls": IMAGE, "/bow/image": IMAGE, "/bow/camera_info": CAMERA_INFO}, "/fls"),
        ({"/a/image/polar/raw": IMAGE, "/a/image/fan/raw": IMAGE, "/a/sonar_info": ARIS_INFO},
         "/a/image/polar/raw"),
        ({"/fls": IMAGE, "/fls/compressed": "sensor_msgs/msg/CompressedImage"}, "/fls"),
        ({"/a": PROJECTED, "/b": PROJECTED}, "several .* /a .* /b"),
        ({"/camera/image_raw": IMAGE}, "no sonar topic: choose .* /camera/image_raw"),
        ({"/depth": "std_msgs/msg/Int8"}, "no sonar topic: it holds /depth"),
    ],
)  # fmt: skip
def test_the_choice_of_topic(topics, outcome, tmp_path):
    folder = ros2_bag(tmp_path / "a", [(name, kind, {}) for name, kind in topics.items()])
    if outcome.startswith("/"):
        assert open_recording(folder, GeometryOptions()).topic == outcome
    else:
        with pytest.raises(SonarError, match=outcome):
            open_recording(folder, GeometryOptions())


def test_a_given_topic_needs_no_slash_and_a_wrong_one_is_named(tmp_path):
    folder = ros2_bag(tmp_path / "a", [*numbered(1, topic="/a"), *numbered(1, first=1, topic="/b")])
    assert read(folder, "b")[0] == SENT[1:2]
    with pytest.raises(SonarError, match=r"no messages on /c.* /a .* /b"):
        read(folder, "/c")


def test_bare_pictures_have_no_position_until_the_geometry_is_given(tmp_path):
    folder = ros2_bag(tmp_path / "a", [("/fls", IMAGE, wire.image(wire.grid(spot()), "mono8"))])
    assert brightest(next(open_recording(folder, GeometryOptions()).frames).ping) == (None, None)
    [frame] = open_recording(folder, GeometryOptions(**wire.GEOMETRY)).frames
    assert np.allclose(brightest(frame.ping), (wire.RANGE, wire.BEARING), atol=0.01)
