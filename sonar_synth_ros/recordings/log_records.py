"""Splits a sonar's own log into records, and skips those that are damaged."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from .binary import Cursor, CutShort, Damaged

Header = TypeVar("Header")
# A power loss zeroes whole sectors, so it adds more than this many trailing zeros to a record.
_MIN_ZEROED = 256
# A ping is sparse if over this share of its bytes are zeros, beyond `_HEADER_ROOM`.
_SPARSE_SHARE = 0.5
# The bytes that a ping's header may leave unused.
_HEADER_ROOM = 2048


def _trailing_zeros(data: bytes) -> int:
    return len(data) - len(data.rstrip(b"\0"))


def whole_records(
    cursor: Cursor, read: Callable[[Cursor], tuple[Header, bytes]], magic: bytes, offset: int = 0
) -> Iterator[tuple[Header, bytes]]:
    """Yields each record's header and data, and resumes at the next record after damage.

    `read` reads one record, and raises `CutShort` where none starts. Every record has the bytes
    `magic` at `offset` from its start. A record is left out if damage begins within it, which shows
    as no record directly after it and more trailing zeros than the record before it had.

    After the last record, it raises `Damaged` if part of the middle was skipped, or else `CutShort`
    if the end was lost.
    """
    pending: tuple[Header, bytes] | None = None
    usual_zeros = 0
    has_gap = is_cut = False

    def is_zeroed(data: bytes) -> bool:
        zeros = _trailing_zeros(data)
        # A thresholded or noise-free ping has zeros all through it, which is not damage.
        is_sparse = data.count(0) - zeros > _SPARSE_SHARE * (len(data) - zeros) + _HEADER_ROOM
        return zeros > 2 * usual_zeros + _MIN_ZEROED and not is_sparse

    while cursor.remaining:
        start = cursor.position
        try:
            record = read(cursor)
        except CutShort:
            if pending and not is_zeroed(pending[1]):
                yield pending
            pending, is_cut = None, True
            if (found := cursor.find(magic, start + offset + 1)) is None:
                break
            cursor.seek(found - offset)
            continue
        if pending:
            usual_zeros = _trailing_zeros(pending[1]) if pending[1] else usual_zeros
            yield pending
        has_gap = has_gap or is_cut
        pending, is_cut = record, False
    if pending and not is_zeroed(pending[1]):
        yield pending
    elif pending:
        is_cut = True
    if has_gap or is_cut:
        raise Damaged(cursor.path) if has_gap else CutShort(cursor.path)
