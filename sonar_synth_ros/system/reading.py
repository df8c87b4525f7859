"""Reads whole files of bytes, text, JSON and YAML, each up to a limit of size."""

import json
from pathlib import Path
from typing import Any

from ..errors import SonarError

KIB, MIB = 2**10, 2**20
# The largest sizes in bytes of a settings file, a text file and a data file.
MAX_SETTINGS, MAX_TEXT, MAX_DATA = 256 * KIB, 32 * MIB, 512 * MIB
# These characters look like spaces, and break YAML.
_BLANKS = {"\t": "a tab", "\xa0": "a no-break space"}


def check_file_size(path: Path, limit: int) -> None:
    """Raises `SonarError` if a file is larger than `limit` bytes."""
    if path.stat().st_size > limit:
        size = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // KIB} KiB"
        raise SonarError(f"{path} is too large: the limit for such a file is {size}")


def read_bytes(path: Path, limit: int) -> bytes:
    """Returns a file's bytes, or raises `SonarError` if there are more than `limit`."""
    check_file_size(path, limit)
    return path.read_bytes()


def read_text(path: Path, limit: int = MAX_TEXT) -> str:
    """Returns a UTF-8 file's text, or raises `SonarError` if it is not UTF-8 or is too large.

    `limit` is in bytes. A byte-order mark is dropped.
    """
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeError:
        raise SonarError(f"{path} is not UTF-8 text: save it as that") from None


def read_json(path: Path, limit: int = MAX_TEXT) -> Any:
    """Returns a JSON file's value. Raises `SonarError` if it is invalid or over `limit` bytes."""
    try:
        return json.loads(read_bytes(path, limit))
    except UnicodeError:
        raise SonarError(f"{path} is not UTF-8 text: save it as that") from None
    except (ValueError, RecursionError) as error:
        raise SonarError(f"{path} is not valid JSON: {error}") from None


def read_yaml(path: Path) -> Any:
    """Returns a YAML file's value, or raises `SonarError` if it is empty, invalid or too large.

    The file is read as YAML 1.2, in which 010 is ten, `no` is a word, and a key may not come twice.
    """
    from ruamel.yaml import YAML, YAMLError
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

    if not (data := read_bytes(path, MAX_SETTINGS)).strip():
        raise SonarError(f"{path} is empty")
    try:
        return YAML(typ="safe", pure=True).load(data)
    except ReaderError:
        raise SonarError(f"{path} is not UTF-8 text: save it as that") from None
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        near = "".join(data.decode(errors="replace").splitlines()[max(line - 2, 0) : line])
        hints = (f"; it has {name}: use plain spaces" for c, name in _BLANKS.items() if c in near)
        cause = f"line {line}: {error.problem}{next(hints, '')}"
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        cause = str(error)
    raise SonarError(f"{path} is not valid YAML: {' '.join(cause.split())[:300]}")
