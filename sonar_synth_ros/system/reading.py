"""Files that are read or written whole: text, JSON and YAML, each up to a stated size."""

import json
from pathlib import Path
from typing import Any

from ..errors import SonarError

KIB, MIB = 2**10, 2**20
MAX_SETTINGS, MAX_TEXT, MAX_DATA = 256 * KIB, 32 * MIB, 512 * MIB
_UNSEEN = {"\t": "a tab", "\xa0": "a no-break space"}


def check_file_size(path: Path, limit: int) -> None:
    if path.stat().st_size > limit:
        told = f"{limit // MIB} MiB" if limit >= MIB else f"{limit // KIB} KiB"
        raise SonarError(f"{path} is too large: the limit for such a file is {told}")


def read_bytes(path: Path, limit: int) -> bytes:
    check_file_size(path, limit)
    return path.read_bytes()


def read_text(path: Path, limit: int = MAX_TEXT) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeError:
        raise SonarError(f"{path} is not UTF-8 text: save it as that") from None


def read_json(path: Path, limit: int = MAX_TEXT) -> Any:
    try:
        return json.loads(read_bytes(path, limit))
    except UnicodeError:
        raise SonarError(f"{path} is not UTF-8 text: save it as that") from None
    except (ValueError, RecursionError) as error:
        raise SonarError(f"{path} is not valid JSON: {error}") from None


def read_yaml(path: Path) -> Any:
    """YAML 1.2, in which 010 is ten, `no` is a word, and a key may not come twice."""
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
        hints = (f"; it has {name}: use plain spaces" for c, name in _UNSEEN.items() if c in near)
        cause = f"line {line}: {error.problem}{next(hints, '')}"
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        cause = str(error)
    raise SonarError(f"{path} is not valid YAML: {' '.join(cause.split())[:300]}")
