"""Our field lists are checked against bytes that were made from each package's own .msg files.

`stored/driver_messages.json` holds the bytes, the values that went into them, and the source of
each definition. To add a type, register its package's files with `rosbags` and serialise one
message. Never make the bytes from our own lists.

Every field has a value of its own, so a wrong order shows. Unsigned values have their top bit set
and signed ones are negative, so a wrong sign shows. CDR is also stored big-endian, because in
little-endian order the padding after a field hides a type that is too wide.
"""

import json
from dataclasses import MISSING, fields, is_dataclass

import numpy as np
import pytest
from producers import ROS1
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from support import ROOT

from sonar_synth_ros.messages.definitions import DEFINITIONS
from sonar_synth_ros.messages.typestore import builtin_typestore

STORED = json.loads((ROOT / "test/stored/driver_messages.json").read_text())
SAMPLES = {
    f"{sample['fields']['__msgtype__']}, {encoding}": (bytes.fromhex(data), sample["fields"])
    for sample in STORED["samples"]
    for encoding, data in sample["bytes"].items()
}


def plain(value):
    """Returns a message as dictionaries and lists, with the name of each part's type."""
    if is_dataclass(value):
        names = [each.name for each in fields(value) if each.default is MISSING]  # No constants.
        parts = {name: plain(getattr(value, name)) for name in names}
        return {"__msgtype__": value.__msgtype__} | parts
    if isinstance(value, list):
        return [plain(each) for each in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


def types_in(value):
    """Yields the type of a plain message and those of its parts."""
    if isinstance(value, dict):
        yield value["__msgtype__"]
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from types_in(each)


def assert_reads(store, name):
    data, wanted = SAMPLES[name]
    read = store.deserialize_ros1 if name.endswith("ros1") else store.deserialize_cdr
    found = plain(read(data, wanted["__msgtype__"]))
    # As text, True differs from 1 and the order of the fields counts.
    assert json.dumps(found, indent=1) == json.dumps(wanted, indent=1)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_drivers_bytes_give_every_field_its_value(name):
    assert_reads(ROS1 if name.endswith("ros1") else builtin_typestore(), name)


def test_the_constants_are_the_drivers():
    declared = {kind: builtin_typestore().fielddefs[kind][0] for kind in DEFINITIONS}
    found = {kind: {name: value for name, _, value in each} for kind, each in declared.items()}
    assert found == {kind: STORED["constants"].get(kind, {}) for kind in DEFINITIONS}


def test_every_type_that_we_list_has_a_sample_and_a_source():
    sampled = {kind for _, wanted in SAMPLES.values() for kind in types_in(wanted)}
    for kind in (*DEFINITIONS, "acoustic_msgs/msg/SonarImage"):
        assert kind in sampled
        assert {kind, kind.partition("/")[0]} & STORED["sources"].keys(), kind


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("uint16 n_ranges\nuint16 n_beams", "uint16 n_beams\nuint16 n_ranges"),
        ("float64 pressure", "float64 depth"),
        ("int16[] bearings", "uint16[] bearings"),
        ("uint8 sample_size", "uint32 sample_size"),
        ("bool has_gains", "uint8 has_gains"),
    ],
    ids=["order", "name", "sign", "width", "bool"],
)
def test_a_wrong_list_is_caught(right, wrong):
    kind, store = "oculus_interfaces/msg/Ping", get_typestore(Stores.ROS2_JAZZY)
    store.register(get_types_from_msg(DEFINITIONS[kind].replace(right, wrong), kind))
    with pytest.raises(AssertionError):
        assert_reads(store, f"{kind}, cdr, big-endian")
