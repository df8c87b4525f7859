"""Builds the `rosbags` type stores that read and write messages' bytes with no ROS installed."""

import re
from functools import cache, lru_cache
from typing import Any

from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ..errors import SonarError
from .definitions import DEFINITIONS

# The field of a ping's beam directions, and the field that `with_fixed_count` puts before it.
DIRECTIONS, DIRECTION_COUNT = "beam_directions", "direction_count"
_IDL_SECTION = re.compile(r"^={80}\nIDL: .*\n", re.MULTILINE)


@cache
def builtin_typestore() -> Typestore:
    """Returns a store of Jazzy's standard types and those in `definitions`."""
    store, types = get_typestore(Stores.ROS2_JAZZY), {}
    for name, text in DEFINITIONS.items():
        types.update(get_types_from_msg(text, name))
    store.register(types)
    return store


@lru_cache(maxsize=256)
def recorded_types(kind: str, definition: str) -> Typestore:
    """Returns the store for a bag's messages of type `kind`, from its `.msg` or IDL definition.

    The bag's own definition is preferred, since drivers change theirs. Ours is used if the bag
    holds none, as older bags do, or a damaged one. With neither, it raises `SonarError`.
    """
    # rosbags puts the name into code that it generates, so the name is checked first.
    if not re.fullmatch(r"\w+/msg/\w+", kind, re.ASCII):
        raise SonarError(f"{kind!r} is not a message type's name")
    if not definition.strip():
        if kind not in builtin_typestore().fielddefs:
            raise SonarError(f"the bag has no definition of {kind}")
        return builtin_typestore()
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
        if (
            kind in builtin_typestore().fielddefs
        ):  # Some writers leave out the definitions of nested types.
            return builtin_typestore()
        raise SonarError(f"the bag's definition of {kind} is damaged") from None
    return store


@lru_cache(maxsize=256)
def as_ros2(ros1_types: Typestore) -> Typestore:
    """Returns ROS 1 types with the `seq`-less header that rosbags' conversion to ROS 2 expects."""
    store, header = get_typestore(Stores.EMPTY), "std_msgs/msg/Header"
    store.register(ros1_types.fielddefs | {header: builtin_typestore().fielddefs[header]})
    return store


@lru_cache(maxsize=8)
def with_fixed_count(store: Typestore, kind: str, count: int) -> Typestore:
    """Returns a store in which `kind` has its `count` beam directions as one flat array.

    The bytes are the same, since a sequence of vectors is serialised as its length and then their
    components.
    """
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
    """Returns the CDR bytes of a message of type `kind`.

    A message with a `direction_count` field gives its beam directions as one flat array.
    """
    count = getattr(message, DIRECTION_COUNT, 0)
    store = with_fixed_count(builtin_typestore(), kind, count) if count else builtin_typestore()
    return bytes(store.serialize_cdr(message, kind))
