"""Message types as `rosbags` knows them, for bytes that are read and written with no ROS."""

import re
from functools import cache, lru_cache
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ..errors import SonarError
from .definitions import DEFINITIONS

DIRECTIONS, DIRECTION_COUNT = "beam_directions", "direction_count"
_IDL_SECTION = re.compile(r"^={80}\nIDL: .*\n", re.MULTILINE)


@cache
def our_types() -> Typestore:
    store, types = get_typestore(Stores.ROS2_JAZZY), {}
    for name, text in DEFINITIONS.items():
        types.update(get_types_from_msg(text, name))
    store.register(types)
    return store


@lru_cache(maxsize=256)
def recorded_types(kind: str, definition: str) -> Typestore:
    """A bag's own definition wins, since drivers change theirs. Older bags hold none."""
    # rosbags generates code around the name.
    if not re.fullmatch(r"\w+/msg/\w+", kind, re.ASCII):
        raise SonarError(f"{kind!r} is not a message type's name")
    if not definition.strip():
        if kind not in our_types().fielddefs:
            raise SonarError(f"the bag has no definition of {kind}")
        return our_types()
    store, types = get_typestore(Stores.EMPTY), {}
    try:
        if re.search(r"^\s*module \w+ \{", definition, re.MULTILINE):
            for section in filter(None, _IDL_SECTION.split(definition)):
                types.update(get_types_from_idl(section))
        else:
            types = get_types_from_msg(definition, kind)
        store.register(types)
        store.get_msgdef(kind)
    except Exception:
        if kind in our_types().fielddefs:  # Writers have stored definitions without their parts.
            return our_types()
        raise SonarError(f"the bag's definition of {kind} is damaged") from None
    return store


@lru_cache(maxsize=256)
def as_ros2(ros1_types: Typestore) -> Typestore:
    """With the header that has no `seq`, as rosbags' conversion from ROS 1 expects."""
    store, header = get_typestore(Stores.EMPTY), "std_msgs/msg/Header"
    store.register(ros1_types.fielddefs | {header: our_types().fielddefs[header]})
    return store


@lru_cache(maxsize=8)
def with_fixed_count(store: Typestore, kind: str, count: int) -> Typestore:
    """On the wire, a sequence of vectors is its length and then their components."""
    constants, fields = store.fielddefs[kind]
    at = [name for name, _ in fields].index(DIRECTIONS)
    flat: list[Any] = [
        (DIRECTION_COUNT, (Nodetype.BASE, ("uint32", 0))),
        (DIRECTIONS, (Nodetype.ARRAY, ((Nodetype.BASE, ("float64", 0)), 3 * count))),
    ]
    fixed = get_typestore(Stores.EMPTY)
    fixed.register(store.fielddefs | {kind: (constants, [*fields[:at], *flat, *fields[at + 1 :]])})
    return fixed


def serialize(kind: str, message: Any) -> bytes:
    """Beam directions may be one array, beside their count."""
    count = getattr(message, DIRECTION_COUNT, 0)
    store = with_fixed_count(our_types(), kind, count) if count else our_types()
    return bytes(store.serialize_cdr(message, kind))
