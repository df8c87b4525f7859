"""A sonar's own log as a run of records, some of which may be damaged."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from .binary import Cursor, CutShort, Damaged

Header = TypeVar("Header")
# Bytes. A power loss zeroes whole sectors.
_LEAST_ZEROED = 256
# The share of zeros in such a ping, beside the bytes that its header may leave unused.
_SPARSE, _HEADER_ROOM = 0.5, 2048


def _trailing_zeros(data: bytes) -> int:
    return len(data) - len(data.rstrip(b"\0"))


def whole_records(
    cursor: Cursor, read: Callable[[Cursor], tuple[Header, bytes]], magic: bytes, offset: int = 0
) -> Iterator[tuple[Header, bytes]]:
    """Yields each record's header and data, and goes on at the next record after damage.

    `read` raises `CutShort` where no record starts, and each has `magic` at `offset`. A record is
    left out if damage begins within it. That shows as no record after it, and as more zeros at its
    end than the one before it had.
    """
    waiting: tuple[Header, bytes] | None = None
    usual_zeros, skipped, is_lost = 0, False, False

    def is_zeroed(data: bytes) -> bool:
        zeros = _trailing_zeros(data)
        # A ping with a threshold, or with no noise, has zeros all through it.
        is_sparse = data.count(0) - zeros > _SPARSE * (len(data) - zeros) + _HEADER_ROOM
        return zeros > 2 * usual_zeros + _LEAST_ZEROED and not is_sparse

    while cursor.left:
        start = cursor.position
        try:
            record = read(cursor)
        except CutShort:
            if waiting and not is_zeroed(waiting[1]):
                yield waiting
            waiting, is_lost = None, True
            if (found := cursor.find(magic, start + offset + 1)) is None:
                break
            cursor.seek(found - offset)
            continue
        if waiting:
            usual_zeros = _trailing_zeros(waiting[1]) if waiting[1] else usual_zeros
            yield waiting
        waiting, skipped, is_lost = record, skipped or is_lost, False
    if waiting and not is_zeroed(waiting[1]):
        yield waiting
    elif waiting:
        is_lost = True
    if skipped or is_lost:
        raise Damaged(cursor.path) if skipped else CutShort(cursor.path)
