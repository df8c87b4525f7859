"""Opens an SQLite file without changing it or leaving other files beside it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .binary import CutShort

SQLITE_MAGIC = b"SQLite format 3\0"


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens a read-only connection. A database error within the block becomes `CutShort`."""
    address = f"{path.resolve().as_uri()}?immutable=1"
    try:
        with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
            # Without this, a file shorter than its header says is refused whole.
            database.execute("PRAGMA writable_schema = ON")
            yield database
    except (sqlite3.DatabaseError, UnicodeError):
        raise CutShort(path) from None
